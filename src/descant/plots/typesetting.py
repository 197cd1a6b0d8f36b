"""Typst, which makes PDF and PNG pages, and the printed form of a chord's name."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from descant.errors import require
from descant.score import chord_or_none

PURPOSE = "engraving (a .pdf, or a --view other than roll and wave)"
_FLAT = re.compile(r"(?<=^[A-G])b+|(?<=/[A-G])b+|b(?=\d)")


def chord_signs(symbol: str) -> str:
    """`symbol` with real sharps and flats, if it is a chord.

    >>> chord_signs("Bbm7b5/Ab"), chord_signs("F#7#9"), chord_signs("About")
    ('B♭m7♭5/A♭', 'F♯7♯9', 'About')
    """
    if not chord_or_none(symbol):
        return symbol
    return _FLAT.sub(lambda flats: "♭" * len(flats[0]), symbol).replace("#", "♯")


def typeset(sources: dict[str, bytes], suffix: str) -> list[bytes]:
    """Compile `sources`, by name with a "main.typ", to a .pdf, or to a .png or .svg a page."""
    typst = require("typst", "notation", PURPOSE)
    result = typst.compile(sources, format=suffix[1:], ppi=170, font_paths=_fonts())
    return result if isinstance(result, list) else [result]


@cache
def _fonts() -> Any:
    """The system's fonts and Matplotlib's. Finding them takes as long as setting a page."""
    matplotlib = find_spec("matplotlib")  # importing it takes longer still
    folder = Path(str(matplotlib and matplotlib.origin)).parent / "mpl-data" / "fonts" / "ttf"
    return require("typst", "notation", PURPOSE).Fonts(font_paths=[str(folder)])


def join_pdfs(pages: list[bytes], millimeters: float) -> bytes:
    """One PDF of `pages`, each a PDF of one page that is `millimeters` wide."""
    typst = require("typst", "notation", PURPOSE)
    lines = [f"#set page(margin: 0pt, width: {millimeters}mm, height: auto)"]
    with TemporaryDirectory() as folder:  # sources in memory have to be text
        for number, page in enumerate(pages):
            Path(folder, f"{number}.pdf").write_bytes(page)
            lines.append(f'#page(image("{number}.pdf", width: 100%))')
        main = Path(folder, "main.typ")
        main.write_text("\n".join(lines), encoding="utf-8")
        return bytes(typst.compile(str(main), format="pdf", font_paths=_fonts()))
