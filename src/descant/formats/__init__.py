"""`read` and `write`: a table from file type to function."""

import os
import pkgutil
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from descant import files, progress
from descant.errors import DescantError, require
from descant.files import StrPath
from descant.formats.options import PICTURE_VIEWS, WriteOptions
from descant.options import build, flag
from descant.score import Piece, Score
from descant.text import listing

# Each is `(data: bytes, name: str) -> Sequence[Piece]`.
READERS = {
    ".mid": "midi:read",
    ".midi": "midi:read",
    ".kar": "midi:read",
    ".rmi": "midi:read",
    ".smf": "midi:read",
    ".musicxml": "musicxml:read",
    ".xml": "musicxml:read",
    ".mxl": "musicxml:read",
    ".abc": "abc:read",
    ".gp3": "guitar_pro:read",
    ".gp4": "guitar_pro:read",
    ".gp5": "guitar_pro:read",
    ".cho": "chordpro:read",
    ".chopro": "chordpro:read",
    ".chordpro": "chordpro:read",
    ".json": "jsb:read_json",
    ".pkl": "jsb:read_pickle",
}

# Each is `(score, path, options: WriteOptions) -> list[Path]`, with the options that it heeds.
# That of sound takes all its paths at once, so that the score is played only once.
_SOUND = ("sound:write", ("soundfont", "synth", "stems"))
_PAGES = ("view", "parts", "paper", "tuning")
_PICTURE = ("picture:write", (*_PAGES, "soundfont", "synth"))
_MUSICXML = ("musicxml:write", _PAGES)
WRITERS: dict[str, tuple[str, tuple[str, ...]]] = {
    ".mid": ("midi:write", ()),
    ".midi": ("midi:write", ()),
    ".musicxml": _MUSICXML,
    ".xml": _MUSICXML,
    ".mxl": _MUSICXML,
    ".abc": ("abc:write", ()),
    ".gp5": ("guitar_pro:write", ("tuning",)),
    ".cho": ("chordpro:write", ()),
    ".wav": _SOUND,
    ".flac": _SOUND,
    ".ogg": _SOUND,
    ".mp3": _SOUND,
    ".png": _PICTURE,
    ".svg": _PICTURE,
    ".pdf": _PICTURE,
    ".tab": ("tab:write", ("tuning",)),
    ".json": ("recipe:write", ()),
}


def _function(place: str) -> Any:
    return pkgutil.resolve_name(f"{__name__}.{place}")


def parse(data: bytes, name: str) -> Sequence[Piece]:
    """Every piece in the content of a file called `name`."""
    suffix = os.path.splitext(name)[1].lower()
    if suffix not in READERS and not data.startswith(b"MThd"):
        raise DescantError(
            f"cannot read {name}: it is not a kind of score that Descant knows. "
            f"Give a {listing(READERS, 'or')} file."
        )
    pieces: Sequence[Piece] = _read_with(READERS.get(suffix, "midi:read"), data, name)
    return pieces


def _read_with(reader: str, data: bytes, name: str, *more: Any) -> Any:
    try:
        return _function(reader)(data, name, *more)
    except DescantError as error:
        raise DescantError(f"cannot read {name}: {error}") from error


def read(path: StrPath, *, piece: int | str | None = None, seed: int | None = None) -> Score:
    """Read a MIDI, MusicXML, ABC, Guitar Pro, ChordPro or JSB chorale file.

    From a file of several pieces, `piece` picks one: its number from 1, or "random" by `seed`.
    """
    data, name, wanted = files.read_bytes(path), os.fspath(path), str(piece).strip().lower()
    number = int(wanted) if wanted.isdecimal() and len(wanted) < 10 else 0
    if number and name.lower().endswith(".abc"):  # a book may hold thousands of tunes
        tune: Score | None = _read_with("abc:read_one", data, name, number)
        if tune is not None:
            return tune
    pieces = parse(data, name)
    if piece is None and len(pieces) == 1:
        return pieces[0].score
    if wanted == "random":
        return random.Random(seed).choice(pieces).score
    if 1 <= number <= len(pieces):
        return pieces[number - 1].score
    raise DescantError(
        f"{path} holds {len(pieces)} piece{'s' * (len(pieces) != 1)}. "
        f"Give --piece a number from 1 to {len(pieces)}, or random."
    )


def write(score: Score, path: StrPath, **options: Any) -> list[Path]:
    """Write `score` in the format of `path`'s extension, and return the files written.

    The options are those of `WriteOptions`. A failure leaves no partial file.
    """
    return write_each(score, [path], **options)


def write_each(score: Score, paths: Sequence[StrPath], **options: Any) -> list[Path]:
    """Write `score` to all `paths`. An option has to apply to one of them at least."""
    settings = _settings(paths, options)
    if not isinstance(score, Score):
        raise DescantError(f"cannot write a {type(score).__name__}. Give one Score at a time.")
    written: list[Path] = []
    targets = [(path, WRITERS[path.suffix.lower()]) for path in dict.fromkeys(map(Path, paths))]
    sounds = [path for path, writer in targets if writer is _SOUND]
    for path, (function, _) in (each for each in targets if each[0] not in sounds[1:]):
        for file in _function(function)(score, sounds if path in sounds else path, settings):
            progress.wrote(file)
            written.append(file)
    return written


def check_outputs(paths: Sequence[StrPath], **options: Any) -> WriteOptions:
    """Refuse, before any work is done, what writing `paths` with `options` would."""
    settings = _settings(paths, options)
    for path in map(Path, paths):
        if WRITERS[path.suffix.lower()] is _PICTURE:
            _function("picture:check")(path, settings)
        elif path.suffix.lower() == ".gp5":
            require("guitarpro", "notation", "writing Guitar Pro")
    if settings.tuning is not None:
        _function("tab:parse_tuning")(settings.tuning)
    if settings.soundfont is not None or settings.synth != WriteOptions.synth:
        from descant.audio.playing import open_synth

        open_synth(settings.synth, settings.soundfont)
    return settings


def heeded_by(paths: Sequence[StrPath], view: str | None) -> set[str]:
    """The options of `write` that have an effect on one of `paths` when pages are in `view`."""
    heeded: set[str] = set()
    for path in paths:
        names = set(WRITERS.get(Path(path).suffix.lower(), ("", ()))[1])
        heeded |= names - {"tuning"} if "view" in names and view != "tab" else names
    return heeded


def _settings(paths: Sequence[StrPath], options: dict[str, Any]) -> WriteOptions:
    """`options`, unless an extension is unknown or an option has no effect on any of `paths`."""
    for path in map(Path, paths):
        if path.suffix.lower() not in WRITERS:
            read_only = path.suffix.lower() in READERS
            cause = "that format can only be read" if read_only else "its extension names no format"
            raise DescantError(f"cannot write {path}: {cause}. End it in {listing(WRITERS, 'or')}.")
    settings = build(WriteOptions, options, "writing")
    pictures = any(WRITERS[Path(path).suffix.lower()] is _PICTURE for path in paths)
    if settings.view in PICTURE_VIEWS and not pictures:
        raise DescantError(
            f"--view {settings.view} needs an output that ends in .png, .svg or .pdf."
        )
    heeded = heeded_by(paths, settings.view)
    if settings.tuning is not None and "tuning" not in heeded:
        raise DescantError(
            "--tuning is for tablature. Give an output that ends in .tab or .gp5, "
            "or a page with --view tab."
        )
    for name, value in options.items():
        if name not in heeded and value not in (None, False):
            kinds = [suffix for suffix, (_, names) in WRITERS.items() if name in names]
            raise DescantError(f"{flag(name)} needs an output that ends in {listing(kinds, 'or')}.")
    return settings
