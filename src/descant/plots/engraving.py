"""Engraved pages: Verovio draws them as SVG, and Typst makes a PDF or a PNG of that."""

import re
from pathlib import Path

from descant.errors import DescantError, require

_PURPOSE = "engraving (--view staff, the default for .pdf)"
_PAGE = {"pageWidth": 2400, "pageHeight": 3394}  # on A4, a staff is then 6.3 mm high
_SCROLL = _PAGE | {"pageHeight": 30_000, "adjustPageHeight": True}
_SETTINGS = {
    **{f"pageMargin{side}": 140 for side in ("Left", "Right", "Top", "Bottom")},
    "footer": "none",
    "lyricWordSpace": 3.5,
    "shrinkToFit": True,
    "smuflTextFont": "none",
    "staffLineWidth": 0.2,
    "svgFormatRaw": True,
    "svgViewBox": True,
    "xmlIdSeed": 1,
}
# Verovio sets signs within text in a web font, which only browsers load. Unicode has them too.
_SIGNS = str.maketrans("\ueca5\ueca7\uecb7\uea64\uea65\uea66\ue260\ue261\ue262\ue551", "♩♪.♭♮♯♭♮♯‿")


def staff(musicxml: str, suffix: str = ".svg") -> list[bytes]:
    """Engrave `musicxml`: the content of a .pdf of A4 pages, or of one tall .png or .svg.

    Only a piece too long for one picture gives more than one.
    """
    verovio = require("verovio", "notation", _PURPOSE)
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit(False)
    # Verovio knows the place of its fonts only in the thread that imported it.
    toolkit.setResourcePath(str(Path(str(verovio.__file__)).with_name("data")))
    toolkit.setOptions(_SETTINGS | (_PAGE if suffix == ".pdf" else _SCROLL))
    if not toolkit.loadData(_with_credits(musicxml)):
        raise DescantError("the score cannot be engraved. Draw it with --view roll.")
    pages = [_portable(toolkit.renderToSVG(page + 1)) for page in range(toolkit.getPageCount())]
    return pages if suffix == ".svg" else _typeset(pages, suffix)


def _with_credits(musicxml: str) -> str:
    """`musicxml` with its title and authors as credits: Verovio's heading has no names."""
    head, mark, rest = musicxml.partition("<part-list>")
    authors = re.findall(r'<creator type="(\w+)">([^<]*)<', head)
    if not authors or "<credit" in head:
        return musicxml
    words = [
        ('justify="center" valign="top"', title)
        for title in re.findall("<work-title>([^<]*)<", head)
    ]
    for role, name in authors:
        side = "left" if role == "lyricist" else "right"
        words.append((f'justify="{side}" valign="bottom"', "arr. " * (role == "arranger") + name))
    credit = '<credit page="1"><credit-words default-y="2000" {}>{}</credit-words></credit>'
    return head + "".join(credit.format(*each) for each in words) + mark + rest


def _portable(svg: str) -> bytes:
    """`svg` as any viewer draws it right: no private font, and no tooltips inside text."""
    svg = re.sub(r'<title class="labelAttr">[^<]*</title>', "", svg)
    svg = re.sub(
        r'<tspan font-family="Leipzig" font-size="(\d+)px"',
        lambda found: f'<tspan font-family="DejaVu Sans" font-size="{int(found[1]) * 2 // 3}px"',
        svg,
    )
    # A title that came as a credit is centred, and would be no larger than the names.
    title = r'(class="pgHead"><text[^>]*><tspan[^>]*"middle"><tspan[^>]*><tspan font-size=)"405px"'
    svg = re.sub(title, r'\1"607px"', svg)
    return svg.translate(_SIGNS).encode()


def _typeset(pages: list[bytes], suffix: str) -> list[bytes]:
    import matplotlib

    typst = require("typst", "notation", _PURPOSE)
    # Verovio spaces words for Times. Matplotlib's STIX has its widths, and other fonts run wider.
    pages = [
        page.replace(b'font-family="Times', b'font-family="STIXGeneral, Times') for page in pages
    ]
    sources = {f"{number}.svg": page for number, page in enumerate(pages)}
    page = '#page(margin: 0pt, height: auto, image("{}", width: 100%))\n'
    sources["main.typ"] = "".join(map(page.format, sources)).encode()
    fonts = Path(matplotlib.get_data_path(), "fonts", "ttf")
    result = typst.compile(sources, format=suffix[1:], ppi=170, font_paths=[str(fonts)])
    return result if isinstance(result, list) else [result]
