"""Engraved pages: Verovio draws them as SVG, and Typst makes a PDF or a PNG of that."""

import re
import textwrap
from html import escape, unescape
from pathlib import Path
from typing import Any

from descant.errors import DescantError, require
from descant.plots.paper import PAPERS
from descant.plots.typesetting import PURPOSE, join_pdfs, typeset

_UNITS_A_MILLIMETER = 2400 / 210  # a staff is then 6.3 mm high
_TALL = {"pageHeight": 30_000, "adjustPageHeight": True}
_SETTINGS = {
    **{f"pageMargin{side}": 140 for side in ("Left", "Right", "Top", "Bottom")},
    "defaultBottomMargin": 1.0,  # so that the box of a section clears the chord under it
    "footer": "none",
    "lyricLineThickness": 0.15,
    "lyricWordSpace": 3.5,
    "shrinkToFit": True,
    "smuflTextFont": "none",
    "staffLineWidth": 0.2,
    "svgFormatRaw": True,
    "svgViewBox": True,
    "systemDivider": "none",
    "xmlIdSeed": 1,
}
# Where the document breaks the lines, notes start out close, so that a line is only ever widened.
_OWN_LINES = {"breaks": "line", "spacingLinear": 0.15, "minLastJustification": 0.2}
_VIEWS: dict[str, dict[str, Any]] = {
    "lead": _OWN_LINES | {"spacingSystem": 6},
    "chart": _OWN_LINES | {"spacingSystem": 6, "lyricSize": 6},
    "hymn": _OWN_LINES | {"spacingSystem": 6},
}
_REDUCTIONS = (1.08, 1.2)  # down to a staff of 5.3 mm
_HEADING_LETTERS = 110  # across the page
_PAGES_AT_ONCE = 16  # Typst holds up to 7 MB for each page of SVG until it has set them all
_GAP = "\N{NO-BREAK SPACE}"
_TEMPO = re.compile(
    r'<direction placement="above"><direction-type>(?:<words[^>]*>([^<]*)</words></direction-type>'
    r"<direction-type>)?<metronome><beat-unit>quarter</beat-unit>(<beat-unit-dot/>)?"
    r"<per-minute>(\d+)</per-minute>.*?</direction>"
)
# Verovio sets signs within text in a web font, which only browsers load. Unicode has them too.
_SIGNS = str.maketrans("\ueca5\ueca7\uecb7\uea64\uea65\uea66\ue260\ue261\ue262\ue551", "♩♪.♭♮♯♭♮♯‿")


def staff(
    musicxml: str, suffix: str = ".svg", *, paper: str = "a4", view: str = "staff"
) -> list[bytes]:
    """Engrave `musicxml`: the content of a .pdf on `paper`, or of one tall .png or .svg.

    Only a piece too long for one picture gives more than one. `view` chooses the spacing.
    """
    pages = _drawn(musicxml, suffix, paper, view)
    return pages if suffix == ".svg" else _typeset(pages, suffix, PAPERS[paper][0])


def _drawn(musicxml: str, suffix: str, paper: str, view: str) -> list[bytes]:
    """The pages as SVG. Verovio's memory is free again on return, for Typst to use."""
    verovio = require("verovio", "notation", PURPOSE)
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit(False)
    # Verovio knows the place of its fonts only in the thread that imported it.
    toolkit.setResourcePath(str(Path(str(verovio.__file__)).with_name("data")))
    width, height = (round(length * _UNITS_A_MILLIMETER) for length in PAPERS[paper])
    page = {"pageWidth": width, "pageHeight": height} | ({} if suffix == ".pdf" else _TALL)
    toolkit.setOptions(_SETTINGS | page | _VIEWS.get(view, {}))
    if not toolkit.loadData(_with_heading(_for_verovio(musicxml), view)):
        raise DescantError("the score cannot be engraved. Draw it with --view roll.")
    if view == "tab" and "<lyric" in musicxml:  # barlines would run through the words
        toolkit.loadData(toolkit.getMEI().replace('bar.thru="true"', 'bar.thru="false"'))
    if suffix == ".pdf" and view in _VIEWS:
        _save_a_page(toolkit, width, height)
    return [_portable(toolkit.renderToSVG(page + 1)) for page in range(toolkit.getPageCount())]


def _save_a_page(toolkit: Any, width: int, height: int) -> None:
    """Set a short piece a little smaller, if that spares the player a page."""
    count = toolkit.getPageCount()
    for factor in (*_REDUCTIONS, 1) if 1 < count <= 3 else ():
        toolkit.setOptions(
            {"pageWidth": round(width * factor), "pageHeight": round(height * factor)}
        )
        toolkit.redoLayout()
        if toolkit.getPageCount() < count:
            return


def _for_verovio(musicxml: str) -> str:
    """`musicxml` without what Verovio would print although it is only there for other programs."""
    musicxml = re.sub(r'<degree print-object="no">.*?</degree>', "", musicxml)
    musicxml = re.sub(r'(?<=<kind text=")[^"]+(?=">(?!none))', _with_signs, musicxml)
    if "<sign>TAB</sign>" not in musicxml:
        musicxml = re.sub(r"<(staff-details|technical)\b.*?</\1>", "", musicxml)
    return re.sub(r"<note.*<tie .*<stem>none</stem>.*</note>", _untied_fret, musicxml)


def _untied_fret(note: re.Match[str]) -> str:
    """Tablature has a fret only where the string is struck."""
    untied = re.sub("<tied? [^>]*>", "", note[0])
    if '<tie type="stop"/>' not in note[0]:
        return untied
    rest = re.sub("<note.*</pitch>", '<note print-object="no"><rest/>', untied)
    return "" if "<chord/>" in untied else re.sub("<technical>.*</technical>", "", rest)


def _with_signs(quality: re.Match[str]) -> str:
    return re.sub(r"b(?=\d)", "♭", re.sub(r"#(?=\d)", "♯", quality[0]))


def _with_heading(musicxml: str, view: str) -> str:
    """`musicxml` with its title, authors and remarks as credits: Verovio's heading lacks those.

    The style and tempo of a lead sheet or a chart go there too, clear of the first chords.
    """
    head, mark, rest = musicxml.partition("<part-list>")
    if "<credit" in head:
        return musicxml
    remarks = re.findall(r'<miscellaneous-field name="remark">([^<]*)<', head)
    left = [line for each in remarks for line in each.split("; ")]
    right: list[str] = []
    for role, name in re.findall(r'<creator type="(\w+)">([^<]*)<', head):
        (left if role == "lyricist" else right).append("arr. " * (role == "arranger") + name)
    right += re.findall("<rights>([^<]*)<", head)
    if view in ("lead", "chart") and (tempo := _TEMPO.search(rest)):
        style, dot, per_minute = tempo.groups("")
        left.append(f"{style}♩{'.' * bool(dot)} = {per_minute}")
        rest = rest.replace(tempo[0], "", 1)
    titles = re.findall("<work-title>([^<]*)<", head)
    words = [("center", "top", title) for title in titles]
    words += [("center", "middle", _GAP)] * bool(titles)
    width = _HEADING_LETTERS // (bool(left) + bool(right) or 1)
    for side, texts in (("left", left), ("right", right)):
        lines = [line for text in texts for line in textwrap.wrap(unescape(text), width)]
        words += [(side, "bottom", escape(line)) for line in [*lines, _GAP]]
    credit = (
        '<credit page="1"><credit-words default-y="2000" justify="{}" valign="{}">{}'
        "</credit-words></credit>"
    )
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


def _typeset(pages: list[bytes], suffix: str, millimeters: float) -> list[bytes]:
    if len(pages) > (_PAGES_AT_ONCE if suffix == ".pdf" else 1):
        singles = [_typeset([page], suffix, millimeters)[0] for page in pages]
        return [join_pdfs(singles, millimeters)] if suffix == ".pdf" else singles
    # Verovio spaces words for Times. Matplotlib's STIX has its widths, and other fonts run wider.
    pages = [
        page.replace(b'font-family="Times', b'font-family="STIXGeneral, Times') for page in pages
    ]
    sources = {f"{number}.svg": page for number, page in enumerate(pages)}
    page = f'#page(margin: 0pt, width: {millimeters}mm, height: auto, image("{{}}", width: 100%))\n'
    sources["main.typ"] = "".join(map(page.format, sources)).encode()
    return typeset(sources, suffix)
