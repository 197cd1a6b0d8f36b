"""The zip around a compressed MusicXML file."""

import codecs
import io
import re
import zipfile
from xml.etree import ElementTree

from descant import files, limits
from descant.errors import DescantError

_INDEX = "META-INF/container.xml"
_ASIDE = re.compile("META-INF/|__MACOSX/")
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
        listed = _member(archive, _INDEX).iterfind(".//{*}rootfile") if _INDEX in names else ()
        scores = [entry.get("full-path", "") for entry in listed]
        scores += [
            name for name in names if name.lower().endswith("xml") and not _ASIDE.search(name)
        ]
        for name in filter(names.__contains__, scores):
            return _member(archive, name)
    except files.DAMAGE as error:
        raise DescantError(f"its zip is damaged ({error}). Download or export it again.") from error
    raise DescantError("it is a zip without a score. Export it again as MusicXML.")


def _member(archive: zipfile.ZipFile, name: str) -> ElementTree.Element:
    if archive.getinfo(name).file_size > limits.NOTATION_BYTES:
        raise DescantError(
            f"it unpacks to more than the limit of {limits.NOTATION_BYTES // limits.MIB} MiB. "
            "Split it into movements."
        )
    return _parse(archive.read(name))


def _parse(xml: bytes) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(xml.removeprefix(codecs.BOM_UTF8).lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        cause = f"it is not whole XML ({error})" if xml.strip() else "it is empty"
        raise DescantError(f"{cause}. Download or export it again.") from error
