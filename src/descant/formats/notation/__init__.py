"""A score as it is printed, in no file format's terms: bars, repeat signs, voices and values."""

from descant.formats.notation.grid import QUARTER, Bar
from descant.formats.notation.layout import Layout, Part, lay_out, lay_out_parts
from descant.formats.notation.rhythm import Value, spell
from descant.formats.notation.staves import Stack, Staff

__all__ = [
    "QUARTER", "Bar", "Layout", "Part", "Stack", "Staff", "Value", "lay_out", "lay_out_parts",
    "spell",
]  # fmt: skip
