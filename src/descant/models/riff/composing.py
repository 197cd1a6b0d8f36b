"""`generate riff` and `continue`: from options, or the user's bars, to a finished score."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from descant import encodings
from descant.arranging.lineup import BAND, parse_lineup
from descant.encodings.steps import SIXTEENTHS, Array, Groups
from descant.errors import DescantError, warn
from descant.formats.tab import parse_tuning
from descant.measures.copy_guard import LONGEST_COPY, CopyGuards
from descant.measures.fingerprint import line
from descant.models.riff import fields as riff_fields
from descant.models.riff import form
from descant.models.riff.copy_candidates import REACH
from descant.models.riff.drums import drums_for
from descant.models.riff.fields import BASS, BASS_PITCH, FIELDS, GUITAR, ROOT, RiffSequence
from descant.models.riff.predictors import RowPredictor
from descant.models.riff.sampler import HIGHEST, RiffConstraints, RowSampler
from descant.score import (
    DRUMS,
    Key,
    Meters,
    Score,
    Tempos,
    Track,
    parse_key,
    parse_meter,
)
from descant.score.general_midi import BASS_INSTRUMENTS, GUITARS
from descant.score.marks import PALM_MUTE, Marks
from descant.text import listing
from descant.theory import find_key, semitones_to
from descant.theory.dynamics import natural_dynamics
from descant.theory.fretboard import STANDARD, Tuning
from descant.theory.strings import basses, guitars

_BARS = 16
_GUITAR, _BASS = 30, 34
_KEYS = ("Em", "Em", "Em", "Am", "Am", "F#m", "Gm", "Bm", "E", "G", "A")  # those that guitars like
_STEP_TICKS = 120
_LEVEL = 96


@dataclass(frozen=True)
class RiffComposer:
    """A predictor, its copy guards, the options and the random stream of one piece."""

    predictor: RowPredictor
    guards: CopyGuards
    options: Any
    rng: np.random.Generator

    def riff(self, slow: float, fast: float) -> Score:
        """A piece from nothing. Unless a tempo is asked for, it lies between these two."""
        options, rng = self.options, self.rng
        tuning = parse_tuning(options.tuning) if options.tuning else STANDARD
        keys = _KEYS if tuning == STANDARD else (f"{Key().spell(tuning[0])}m",)
        key = parse_key(options.key or str(rng.choice(keys)))
        meter = parse_meter(options.meter or "4/4")
        tempo = options.tempo or round(rng.uniform(slow, fast))
        guitar, bass, drums = _programs(options.instruments)
        # The tonic falls on the lowest string, where the riffs that were learned have theirs.
        shift = tuning[0] + (key.tonic - tuning[0]) % 12 - (45 if key.minor else 48)
        barlines = np.arange((options.bars or _BARS) + 1) * meter.bar_length(SIXTEENTHS)
        places, condition = (
            riff_fields.positions_of(barlines),
            riff_fields.condition_of(key, guitar),
        )
        sequence = RiffSequence(np.zeros((len(places), FIELDS), np.uint8), places, condition)
        fields = self._sample(sequence, 0, key, shift, [Track.of(), Track.of()], tuning=tuning)

        pairs = zip(_tracks(fields, shift), (guitar, bass), strict=True)
        tracks = [track.replace(program=program) for track, program in pairs]
        if guitar not in GUITARS:
            tracks[0] = tracks[0].replace(name=tracks[0].instrument)
        if options.drums or drums:
            tracks.append(drums_for(fields, places, meter, _STEP_TICKS))
        score = Score(
            tuple(tracks),
            tempos=Tempos.of((0, tempo)),
            meters=Meters.of((0, *meter)),
            title=f"Riff in {key}",
            end_tick=len(fields) * _STEP_TICKS,
        )
        score = natural_dynamics(score.with_key(key), _LEVEL)
        if guitar not in GUITARS:
            return score
        return score.replace(tracks=[_palm_muted(score.tracks[0], tuning), *score.tracks[1:]])

    def continuation(self, score: Score, bars: int) -> Score:
        """`score` with `bars` more bars."""
        track_groups = [guitars(score)[:1], basses(score)[:1]]
        if not any(track_groups):
            raise DescantError(
                "the riff model continues a guitar or a bass, and this song has neither. "
                "Give a track one of these instruments, or use --model transformer."
            )
        start = _end_of(score)
        meter = score.meter_at(start)
        if (bar := meter.bar_length(SIXTEENTHS)) != meter.quarters * SIXTEENTHS:
            raise DescantError(f"a riff cannot fill {meter} with sixteenths. Re-bar the song.")
        named = score.key if score.mode else None
        key = parse_key(self.options.key) if self.options.key else named or find_key(score)
        shift = -semitones_to(key.major_or_minor, Key())
        given = _last_bars(riff_fields.sequence_of(score, track_groups, key))
        places = riff_fields.positions_of(np.arange(bars + 1) * bar)
        sequence = RiffSequence(
            np.concatenate([given.fields, np.zeros((len(places), FIELDS), np.uint8)]),
            np.concatenate([given.places, places + np.array([0, 0, given.places[-1, 2] + 1])]),
            given.condition,
        )
        figure = _figure(given, bar)
        if self.options.key and figure is not None:  # the user's riff may lie in another
            pitches = riff_fields.rows_of(figure)[:, : len(STANDARD) + 1]
            figure = figure if set(pitches[pitches >= 0] % 12) <= set(_home(key).scale) else None
        user_tracks = [score.tracks[each[0]] if each else Track.of() for each in track_groups]
        fields = self._sample(
            sequence, len(given), key, shift, user_tracks, score.ticks_per_quarter, figure
        )

        new = _tracks(fields, shift)
        if self.options.drums:
            new.append(drums_for(fields, places, meter, _STEP_TICKS))
            track_groups.append([i for i, track in enumerate(score.tracks) if track.is_drum][:1])
        shaped = natural_dynamics(Score(tuple(new), meters=Meters.of((0, *meter))), _LEVEL)
        return _appended(score, shaped, track_groups, start, len(fields))

    def _sample(
        self,
        sequence: RiffSequence,
        first: int,
        key: Key,
        shift: int,
        user_tracks: Iterable[Track],
        ticks_per_quarter: int = 480,
        figure: Array | None = None,
        tuning: Tuning = STANDARD,
    ) -> Array:
        """The fields of `sequence` from step `first` on, after the user's guitar and bass."""
        home, free = _home(key), self.options.free
        top_lines, ranges = [], []
        for track, low, high in zip(user_tracks, (tuning[0], tuning[0] - 12), HIGHEST, strict=True):
            top_lines.append((line(track, ticks_per_quarter)[1][-LONGEST_COPY:] - shift).tolist())
            ranges.append((int(track.pitch.min(initial=low)), high))
        classes = tuple(range(12)) if free else home.scale
        temperature = self.options.temperature
        constraints = RiffConstraints(
            self.predictor, self.guards, self.rng, temperature, shift, classes, ranges, free, tuning
        )
        sampler = RowSampler(constraints, sequence, first, top_lines)
        while free and sampler.step < len(sequence):
            sampler.write_row()
        return (sampler if free else form.write_form(sampler, home, figure)).sequence.fields[first:]


def _home(key: Key) -> Key:
    """`key` as the network sees it: on A if its third is minor, and else on C."""
    return Key(0, key.minor).parallel(key.mode)


def _end_of(score: Score) -> int:
    """The barline after the music. A late release may ring over it."""
    latest = max(int(track.start.max(initial=0)) for track in score.tracks)
    return int(
        score.barlines_to(max(score.end_tick - score.ticks_per_quarter // 8, latest + 1))[-1]
    )


def _last_bars(sequence: RiffSequence) -> RiffSequence:
    """The part of `sequence` in the network's reach, up to its last bar with an onset."""
    last = (sequence.fields[:, [GUITAR, BASS]] == riff_fields.STRIKE).any(axis=1).nonzero()[0][-1]
    end = int(last - sequence.places[last, 0] + sequence.places[last, 1])
    return sequence.part(max(end - REACH, 0), end)


def _figure(given: RiffSequence, bar: int) -> Array | None:
    """The user's last riff: two bars, or four if those are what repeats or all that there is."""
    whole = int(np.append(given.places[::-1, 1] == bar, False).argmin()) // bar
    rows = given.fields[len(given) - min(whole, 8) * bar :]
    if not whole:
        return None
    roots = rows[:, [ROOT, BASS_PITCH]]
    two, four = ((roots[n * bar :] == roots[: -n * bar])[-4 * bar :] for n in (2, 4))
    long = whole >= 4 and two.mean() < (four.mean() - 0.1 if whole >= 8 else 0.7 * (whole == 4))
    last = given.part(len(given) - (4 if long else min(whole, 2)) * bar, len(given)).fields
    return np.tile(last, (2 if whole == 1 else 1, 1))


def _programs(instruments: str | None) -> tuple[int, int, bool]:
    """The guitar's and the bass's programs, and whether drums are asked for."""
    lineup = [] if instruments is None else parse_lineup(instruments)
    drums = any(each.program == DRUMS or each.name == BAND for each in lineup)
    pitched = [each for each in lineup if each.program != DRUMS and each.name != BAND]
    low, high = [], []
    for each in pitched:
        if each.role == "bass" or (each.role is None and each.program in BASS_INSTRUMENTS):
            low.append(_BASS if each.program is None else each.program)
        else:
            high.append(_GUITAR if each.program is None else each.program)
    if len(low) > 1 or len(high) > 1:
        raise DescantError(
            f'--instruments is "{instruments}", and a riff has one guitar and one bass. '
            'Give, for example, "clean guitar, fretless bass".'
        )
    return (*high, _GUITAR)[0], (*low, _BASS)[0], drums


def _tracks(fields: Array, shift: int) -> list[Track]:
    """The guitar and the bass. Eighths and sixteenths are damped early, as a palm mutes them."""
    tracks = []
    for track in encodings.encoding("riff").decode(riff_fields.rows_of(fields)).tracks:
        damped = track.duration // 4 * (track.duration <= 2 * _STEP_TICKS)
        tracks.append(track.replace(pitch=track.pitch + shift, end=track.end - damped))
    return tracks


def _palm_muted(guitar: Track, tuning: Tuning) -> Track:
    """`guitar` with each damped note at its written length and marked, which sounds the same."""
    written = -(-guitar.duration // _STEP_TICKS) * _STEP_TICKS
    damped = guitar.select(guitar.duration < written)
    marks = Marks(damped.start, damped.pitch, damped.start, [PALM_MUTE] * len(damped))
    return guitar.replace(end=guitar.start + written, marks=marks, tuning=tuning)


def _appended(score: Score, new: Score, track_groups: Groups, start: int, steps: int) -> Score:
    """`score` with the tracks of `new` from tick `start`, in `track_groups` and as loud."""

    def moved(ticks: Any) -> Any:
        return start + ticks * score.ticks_per_quarter // (SIXTEENTHS * _STEP_TICKS)

    tracks = list(score.tracks)
    for track, group in zip(new.tracks, track_groups, strict=True):
        added = track.replace(start=moved(track.start), end=moved(track.end))
        if group and len(old := tracks[group[0]]) and len(added):
            louder = round(old.velocity[-64:].mean() - added.velocity.mean())
            added = added.replace(velocity=(added.velocity + louder).clip(1, 127))
        if group:
            old = tracks[group[0]]
            tracks[group[0]] = old.with_notes(*np.concatenate([old.notes, added.notes]).T)
        elif track.is_drum:
            tracks.append(added)
    playing = [index for group in track_groups for index in group]
    if others := [t.label for i, t in enumerate(score.tracks) if len(t) and i not in playing]:
        warn(f"the riff model does not continue {listing(others)}. The transformer does.")
    return score.replace(tracks=tracks, end_tick=moved(steps * _STEP_TICKS))
