"""Guitar Pro files, through PyGuitarPro: versions 3 to 5 are read, and version 5 is written."""

import io
from pathlib import Path

from descant import files, limits
from descant.errors import DescantError, require
from descant.formats.options import WriteOptions
from descant.formats.sheet import perform
from descant.formats.tab import parse_tuning
from descant.garbage import collector_paused
from descant.score import Piece, Score

_NEWER = (b"BCFZ", b"BCFS", b"PK")  # how files of Guitar Pro 6, and of 7 and later, begin


@collector_paused()
def read(data: bytes, name: str) -> list[Piece]:
    """The one piece of a Guitar Pro file, as it sounds."""
    guitarpro = require("guitarpro", "notation", "reading Guitar Pro")
    from descant.formats.guitar_pro.reader import sheet_of

    if len(data) > limits.GUITAR_PRO_BYTES:
        raise DescantError(
            f"it is larger than the limit of {limits.GUITAR_PRO_BYTES // limits.MIB} MiB. "
            "Split it into songs."
        )
    if data.startswith(_NEWER):
        raise DescantError("it is from Guitar Pro 6 or later. Export it as .gp5 or MusicXML.")
    if b"GUITAR" not in data[:31]:
        cause = "it is not a Guitar Pro file" if data else "it is empty"
        raise DescantError(f"{cause}. Download or export it again.")
    try:
        song = guitarpro.parse(io.BytesIO(data), encoding="latin-1")  # which keeps every byte
    except Exception as error:  # the library lets through whatever a wrong byte leads to
        raise DescantError(f"{_damage(error)}. Download or export it again.") from error
    try:
        sheet = sheet_of(song)
    except ValueError as error:
        raise DescantError(f"it is damaged: it has {error}. Export it again.") from error
    return [Piece(perform(sheet), name)]


def _damage(error: Exception) -> str:
    message = " ".join(str(error).split())
    place = message.partition(", got ")[0].removeprefix("reading ") if ", got " in message else ""
    if message.startswith("unsupported version"):
        return "its version is not 3, 4 or 5"
    cause = "it is cut short" if "unpack requires" in message else "it is damaged"
    return cause + f" at {place}" * bool(place)


@collector_paused()
def write(score: Score, path: Path, options: WriteOptions) -> list[Path]:
    """Write every track, with the guitars and basses fingered as in tablature."""
    guitarpro = require("guitarpro", "notation", "writing Guitar Pro")
    from descant.formats.guitar_pro.writer import song_of

    song = song_of(score, parse_tuning(options.tuning) if options.tuning else None)
    content = io.BytesIO()
    guitarpro.write(song, content, version=(5, 1, 0))
    files.write_bytes(path, content.getvalue())
    return [path]
