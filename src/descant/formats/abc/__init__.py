"""Tunes in ABC 2.1."""

import codecs
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from descant import files
from descant.errors import DescantError, warn
from descant.formats.abc.lines import TextLine, tunes
from descant.formats.abc.tune import Tune
from descant.formats.alignment import Line, perform_lines
from descant.formats.options import WriteOptions
from descant.formats.sheet import section_label
from descant.score import Piece, Score, Track
from descant.text import decode, listing, printable

_CHARSET = re.compile(rb"(?im)^(?:I:|%%) *abc-charset +(utf-8|(?:iso-8859-|windows-|cp)[0-9]+)")


def read(data: bytes, name: str) -> list[Piece]:
    """Every tune of an ABC file, as it sounds. Among several, one that is damaged is left out."""
    written, pieces = _written(data), []
    for count, lines in enumerate(written, 1):
        try:
            score = _read_tune(lines, name)
        except DescantError as error:
            if len(written) == 1:
                raise
            warn(f"{name}: tune {count} is left out, because {error}")
        else:
            pieces.append(Piece(score, f"{name}#{count}" if count > 1 else name))
    if not pieces:
        raise DescantError("none of its tunes can be read. Put them right.")
    return pieces


def read_one(data: bytes, name: str, number: int) -> Score | None:
    """The tune at this place in the file, from 1, if there is one. No other is read."""
    written = _written(data)
    return _read_tune(written[number - 1], name) if 1 <= number <= len(written) else None


def write(score: Score, path: Path, options: WriteOptions) -> list[Path]:
    """Write one tune, with its chord symbols, words and repeats."""
    from descant.formats.abc.writer import to_abc

    files.write_bytes(path, to_abc(score).encode())
    return [path]


def _written(data: bytes) -> list[list[TextLine]]:
    declared = None if data.startswith(codecs.BOM_UTF8) else _CHARSET.search(data)
    text = decode(data, declared[1].decode() if declared else None)
    if not text.strip():
        raise DescantError("it is empty. Download or save it again.")
    return tunes(text)


def _read_tune(lines: list[TextLine], name: str) -> Score:
    tune = Tune()
    for number, line in lines:
        try:
            tune.read_line(line)
        except (ArithmeticError, LookupError, ValueError) as error:
            raise DescantError(
                f'line {number}, "{line[:40]}", is not ABC ({error}). Put it right.'
            ) from error
        if tune.unsung:
            words, tune.unsung = printable(" ".join(tune.unsung))[:40], []
            warn(f'{name}: line {number} has more syllables than notes, so "{words}" is left out.')
    if not tune.in_body:
        raise DescantError("it is not an ABC tune: it has no K: line. Add one, such as K:C.")
    written = {key: voice.line() for key, voice in tune.voices.items()}
    sounding = {key: line for key, line in written.items() if tune.voices[key].track is not None}
    if not sounding and not any(bar.chords for line in written.values() for bar in line.bars):
        raise DescantError("it has no notes after its K: line. Add some.")
    _check_form(tune, name)
    _check_bars(sounding, name)
    silent = [line for key, line in written.items() if key not in sounding]
    score = perform_lines(tune.sheet, [*sounding.values(), *silent])
    return score.replace(tracks=_players(score.tracks))


def _players(voices: Sequence[Track]) -> list[Track]:
    """A voice without a name joins the one before, if both are given the same MIDI channel."""
    tracks: list[Track] = []
    for voice in voices:
        if (
            tracks
            and not voice.name
            and voice.channel is not None
            and voice.channel == tracks[-1].channel
        ):
            player = tracks.pop()
            tables = {
                name: table.chained([table, voice.events[name]])
                for name, table in player.events.items()
            }
            fermatas = tuple(sorted({*player.fermatas, *voice.fermatas}))
            both = player.with_notes(*np.concatenate([player.notes, voice.notes]).T)
            voice = both.replace(fermatas=fermatas, **tables)
        tracks.append(voice)
    return tracks


def _check_form(tune: Tune, name: str) -> None:
    """Warn where the header's P: order and the parts that are written do not match."""
    written, ordered = set(map(section_label, tune.labels)) - {""}, set(tune.sheet.form)
    if written & ordered and (missing := sorted(ordered - written)):
        warn(f"{name}: its P: order names {listing(missing)}, which no P: line starts.")
    if written & ordered and (unplayed := sorted(written - ordered)):
        warn(f"{name}: part {listing(unplayed)} is not played, because its P: order lacks it.")


def _check_bars(voices: dict[str, Line], name: str) -> None:
    """Warn of a miscounted bar, from which on a voice is out of step with the first."""
    first = next(iter(voices), "")
    for key, line in voices.items():
        lead = voices[first]
        if len(line.bars) == len(lead.bars) and line.starts[-3:] != lead.starts[-3:]:
            pairs = enumerate(zip(line.starts[:-2], lead.starts, strict=False))
            if bar := next((number for number, (own, other) in pairs if own != other), 0):
                warn(
                    f"{name}: written bar {bar} is not as long in voice {printable(key)} as in "
                    f"voice {printable(first)}, so they are out of step after it."
                )
