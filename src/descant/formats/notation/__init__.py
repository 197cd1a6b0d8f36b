"""A score as it is printed, in no file format's terms: bars, repeat signs, voices and values."""

from descant.formats.notation.grid import QUARTER, PrintedBar
from descant.formats.notation.layout import Layout, PrintedPart, lay_out, lay_out_parts
from descant.formats.notation.rhythm import Value, spell
from descant.formats.notation.staves import Stack, Staff

__all__ = [
    "QUARTER",
    "Layout",
    "PrintedBar",
    "PrintedPart",
    "Stack",
    "Staff",
    "Value",
    "lay_out",
    "lay_out_parts",
    "spell",
]  # fmt: skip
