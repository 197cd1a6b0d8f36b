"""The lines of one ABC tune as a score, with warnings of what does not add up."""

import re

import numpy as np

from descant.errors import DescantError, warn
from descant.formats.abc.fields import named_form
from descant.formats.abc.lines import TextLine
from descant.formats.abc.tune import Tune
from descant.formats.alignment import Line, perform_lines
from descant.formats.sheet import section_label
from descant.score import Score, Track
from descant.text import listing, printable

_FURTHER_VOICE = re.compile(r"(T[0-9]+)v[0-9]+")  # as `to_abc` names those of one track


def read_tune(lines: list[TextLine], name: str) -> Score:
    """The tune as it sounds. Warnings start with `name`."""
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
    tune.sheet.form = named_form(tune.order, tune.labels) or tune.sheet.form
    _check_form(tune, name)
    _check_bars(sounding, name)
    silent = [line for key, line in written.items() if key not in sounding]
    score = perform_lines(tune.sheet, [*sounding.values(), *silent])
    if len(score.tracks) != len(sounding):  # an order has left out all of a voice's parts
        return score
    tracks: dict[str, Track] = {}
    for key, track in zip(sounding, score.tracks, strict=True):
        further = _FURTHER_VOICE.fullmatch(key)
        owner = further[1] if further and further[1] in tracks else key
        tracks[owner] = _joined(tracks[owner], track) if owner in tracks else track
    return score.replace(tracks=list(tracks.values()))


def _joined(track: Track, voice: Track) -> Track:
    """`track` with the notes, words and marks of a further `voice`."""
    tables = {name: rows.chained([rows, voice.events[name]]) for name, rows in track.events.items()}
    both = track.with_notes(*np.concatenate([track.notes, voice.notes]).T)
    return both.replace(fermatas=tuple(sorted({*track.fermatas, *voice.fermatas})), **tables)


def _check_form(tune: Tune, name: str) -> None:
    """Warn where the header's P: order and the parts that are written do not match."""
    ordered = set(tune.sheet.form)
    written = {section_label(label, ordered) for label in tune.labels} - {""}
    mentioned = set(tune.order.casefold().replace(",", " ").split())
    if not written & ordered and len(mentioned & set(map(str.casefold, tune.labels))) > 1:
        warn(f"{name}: its P: order is not followed, because it has words that name no part.")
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
