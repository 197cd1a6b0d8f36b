"""Engraved pages: Verovio draws them as SVG, and Typst makes a PDF or a PNG of that."""

from descant.errors import DescantError, require

_PURPOSE = "engraving (--view staff, the default for .pdf)"
_A4 = {"pageWidth": 2100, "pageHeight": 2970}  # tenths of a millimetre
_SCROLL = _A4 | {"pageHeight": 30_000, "adjustPageHeight": True}
_MARGINS = {f"pageMargin{side}": 130 for side in ("Left", "Right", "Top", "Bottom")}


def staff(musicxml: str, suffix: str = ".svg") -> list[bytes]:
    """Engrave `musicxml`: the content of a .pdf of A4 pages, or of one tall .png or .svg.

    Only a piece too long for one picture gives more than one.
    """
    verovio = require("verovio", "notation", _PURPOSE)
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    paper = _A4 if suffix == ".pdf" else _SCROLL
    toolkit.setOptions({**paper, **_MARGINS, "footer": "none", "svgViewBox": True, "xmlIdSeed": 1})
    if not toolkit.loadData(musicxml):
        raise DescantError("the score cannot be engraved. Draw it with --view roll.")
    pages = [toolkit.renderToSVG(page + 1).encode() for page in range(toolkit.getPageCount())]
    if suffix == ".svg":
        return pages
    typst = require("typst", "notation", _PURPOSE)
    sources = {f"{number}.svg": page for number, page in enumerate(pages)}
    page = '#page(margin: 0pt, height: auto, image("{}", width: 100%))\n'
    main = "".join(map(page.format, sources))
    result = typst.compile({"main.typ": main.encode(), **sources}, format=suffix[1:], ppi=150)
    return result if isinstance(result, list) else [result]
