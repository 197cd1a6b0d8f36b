"""The zip around a compressed MusicXML file."""

import html
import io
import re
import zipfile
from xml.etree import ElementTree

from descant import files, limits
from descant.errors import DescantError
from descant.text import decode

_INDEX = "META-INF/container.xml"
_ASIDE = re.compile("META-INF/|__MACOSX/")
# A quotation mark ends the path only where the tag ends or another attribute follows.
_FULL_PATH = re.compile(r"""full-path\s*=\s*(["'])(.{1,1000}?)\1(?=\s*/?>|\s+[\w-]+\s*=)""")
# A declaration that can be read as ASCII is not in UTF-16, whatever it says.
_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!(?i:utf-?16))([\w.:-]{1,40})""")
_INDEX_TEXT = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<container><rootfiles><rootfile '
    'full-path="score.musicxml" media-type="application/vnd.recordare.musicxml+xml"/>'
    "</rootfiles></container>\n"
)


def pack(xml: bytes) -> bytes:
    """The bytes of a .mxl file that holds `xml`."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("mimetype"), "application/vnd.recordare.musicxml")
        archive.writestr(zipfile.ZipInfo(_INDEX), _INDEX_TEXT, zipfile.ZIP_DEFLATED)
        archive.writestr(zipfile.ZipInfo("score.musicxml"), xml, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def unpack(data: bytes) -> ElementTree.Element:
    """The root element of a MusicXML file, whether it is compressed or not."""
    if not data.startswith(b"PK"):
        return _parse(data)
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        names = archive.namelist()
        scores = [
            name for name in names if name.lower().endswith("xml") and not _ASIDE.search(name)
        ]
        if _INDEX in names:
            scores = _listed(_member(archive, _INDEX)) + scores
        for name in filter(names.__contains__, scores):
            return _parse(_member(archive, name))
    except files.DAMAGE as error:
        raise DescantError(f"its zip is damaged ({error}). Download or export it again.") from error
    raise DescantError("it is a zip without a score. Export it again as MusicXML.")


def _listed(index: bytes) -> list[str]:
    """The file names in a container's index, where exporters often fail to escape them."""
    paths = _FULL_PATH.findall(index.decode(errors="replace"))
    return [html.unescape(path) for _, path in paths]


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > limits.NOTATION_BYTES:
        raise DescantError(
            f"it unpacks to more than the limit of {limits.NOTATION_BYTES // limits.MIB} MiB. "
            "Split it into movements."
        )
    return archive.read(name)


def _parse(xml: bytes) -> ElementTree.Element:
    declared = _DECLARATION.match(xml)
    text = decode(xml, declared[1].decode() if declared else None).lstrip()
    try:
        return ElementTree.fromstring(text)
    except (ElementTree.ParseError, ValueError) as error:
        cause = f"it is not whole XML ({error})" if text else "it is empty"
        raise DescantError(f"{cause}. Download or export it again.") from error
