"""Audio files: WAV, FLAC, OGG and MP3."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from descant import audio, files
from descant.errors import warn
from descant.formats import loop_points
from descant.formats.options import WriteOptions
from descant.score import Score
from descant.threads import one_blas_thread

ENCODINGS: dict[str, dict[str, Any]] = {
    ".wav": {"format": "WAV", "subtype": "PCM_16"},
    ".flac": {"format": "FLAC", "subtype": "PCM_16"},
    ".ogg": {"format": "OGG", "subtype": "VORBIS", "compression_level": 0.4},
    ".mp3": {"format": "MP3", "subtype": "MPEG_LAYER_III", "compression_level": 0.2},
}
_BLOCK = 2**15  # libsndfile crashes on one large write of OGG
_NAME_BYTES = 60
_SPARE_BYTES = 2**16


def write(score: Score, paths: Sequence[Path], options: WriteOptions) -> list[Path]:
    """Write the mix to each of `paths`, and with `stems` a file for each track beside it."""
    return write_layers([score], [paths], options)


def write_layers(
    scores: Sequence[Score], paths: Sequence[Sequence[Path]], options: WriteOptions
) -> list[Path]:
    """`write` for versions of one piece, at one length and gain. Each has a list of `paths`."""

    def sounds() -> Iterator[audio.Samples]:
        font, synth = options.soundfont, options.synth
        if options.stems or len(scores) > 1:
            yield from audio.render_layers(scores, stems=options.stems, soundfont=font, synth=synth)
        else:
            yield audio.render(scores[0], soundfont=font, synth=synth)

    formats: list[list[Path]] = [[] for _ in paths[0]]
    for score, own in zip(scores, paths, strict=True):
        names = [track.label for track in score.tracks] if options.stems else []
        for places, path in zip(formats, own, strict=True):
            places += [path, *stem_paths(path, names)]
    warn_of_gap(scores[0], paths[0])
    with one_blas_thread():  # so that the library and the command write the same bytes
        return write_sounds(sounds(), *formats, loop=scores[0].loop)


def warn_of_gap(score: Score, paths: Iterable[Path]) -> None:
    """Warn if `score` is a loop and one of `paths` an MP3, which is padded to whole frames."""
    for path in paths:
        if score.loop and path.suffix.lower() == ".mp3":
            warn(f"{path} will loop with a gap in most players. Write .ogg, .flac or .wav.")


def stem_paths(path: Path, names: Sequence[str]) -> list[Path]:
    """Where the stems of the mix at `path` go. Only letters and digits of a name are kept.

    >>> [path.name for path in stem_paths(Path("song.wav"), ["../Lead Guitar", "?"])]
    ['song-01-lead-guitar.wav', 'song-02.wav']
    """
    paths = []
    for number, name in enumerate(names, 1):
        short = name.lower().encode()[:_NAME_BYTES].decode(errors="ignore")
        words = [path.stem, f"{number:02}", *re.findall(r"[^\W_]+", short)]
        paths.append(path.with_name("-".join(words) + path.suffix))
    return paths


def write_sounds(
    sounds: Iterable[audio.Samples], *formats: Sequence[Path], loop: bool = False
) -> list[Path]:
    """Write `sounds` to each list of paths in `formats`: all the files, or after a failure none.

    The places are tried first, so `sounds` that are made on demand cost nothing if one is bad.
    With `loop`, the files carry loop points.
    """
    paths = list(dict.fromkeys(path for group in formats for path in group))
    with ExitStack() as stack:
        scratches = {path: stack.enter_context(files.atomic(path)) for path in paths}
        pending = iter(sounds)
        for places in zip(*formats, strict=True):
            sound = next(pending)
            for path in places:
                _encode_to_disk(sound, scratches[path], path.suffix.lower(), loop)
            del sound
    return paths


def _encode_to_disk(sound: audio.Samples, path: Path, suffix: str, loop: bool) -> None:
    """libsndfile does not name a full disk, and overlooks it as it closes a FLAC or OGG file."""
    comments = loop_points.placeholders(len(sound)) if loop and suffix in (".ogg", ".flac") else {}
    try:
        # soundfile's own encoding of a name fails on one that is not valid UTF-8.
        encode(sound, path if os.name == "nt" else os.fsencode(path), suffix, **comments)
    finally:
        with open(path, "r+b") as file:  # so see that there is still room
            end = file.seek(0, os.SEEK_END)
            file.write(bytes(_SPARE_BYTES))
            file.truncate(end)
    if loop and suffix != ".mp3":
        loop_points.mark_loop(path, suffix, len(sound))


def encode(sound: audio.Samples, target: Any, suffix: str, **comments: str) -> None:
    """Write `sound` to a path or a buffer, in the format of the extension `suffix`."""
    import soundfile

    try:
        with soundfile.SoundFile(target, "w", audio.RATE, 2, **ENCODINGS[suffix.lower()]) as file:
            for name, text in comments.items():
                setattr(file, name, text)
            for start in range(0, len(sound), _BLOCK):
                block = sound[start : start + _BLOCK]
                if file.subtype == "PCM_16":  # NumPy rounds three times as fast as libsndfile
                    file.write(np.rint(block * 2**15).clip(-(2**15), 2**15 - 1).astype(np.int16))
                else:
                    file.write(block)
    except soundfile.LibsndfileError as error:
        raise OSError(0, error.error_string.rstrip(".")) from error
