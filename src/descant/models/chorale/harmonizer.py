"""Harmonization: from a score with some voices written to one with all four."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from descant import limits
from descant.errors import DescantError
from descant.models.chorale.beam_search import DeadEndError, search
from descant.models.chorale.cadence import Cadence, cadences
from descant.models.chorale.harmonic_rhythm import find_pulses
from descant.models.chorale.lyrics import struck_at, with_lyrics
from descant.models.chorale.predictors import Predictor
from descant.models.chorale.search_space import search_space
from descant.models.chorale.styles import DEFAULT_STYLE, STYLES, Style
from descant.models.chorale.time_slices import TimeSlice, cut_slices
from descant.score import EXPRESSION, VOLUME, Ints, Key, Keys, Score, Track, chord_or_none
from descant.theory.voice_leading import keys_at
from descant.theory.voices import VOICES, sung_line

CHOIR = 52
_CADENCES_TRIED = 4


def set_voices(
    predictor: Predictor,
    score: Score,
    written: Mapping[int, Track],
    rng: np.random.Generator,
    *,
    temperature: float = 1.0,
    key: Key | None = None,
    firm_chords: bool = False,
    style: Style = STYLES[DEFAULT_STYLE],
) -> Score:
    """`score` with four tracks: those `written`, by voice and the tune first, and the others new.

    The score's chord symbols fix the harmony. Without one at the end, it closes in a cadence.
    """
    score = score.replace(tracks=tuple(written.values()))
    quarter, tune = score.ticks_per_quarter, next(iter(written))
    if score.bars > limits.GENERATED_BARS:
        raise DescantError(
            f"the melody has {score.bars:,} bars, and the limit is {limits.GENERATED_BARS:,}. "
            "Harmonize it in parts."
        )
    lines = {voice: sung_line(track, quarter) for voice, track in written.items()}
    pulses = find_pulses(score, lines[tune], style)
    slices = cut_slices(score, lines, pulses)
    starts = np.array([time_slice.start for time_slice in slices])
    keys = [key] * len(slices) if key else keys_at(score, starts)
    symbols = [None, *map(chord_or_none, score.chords.text)]
    chords = [symbols[row + 1] for row in score.chords.row_at(starts + quarter // 8).tolist()]
    space = search_space(slices, lines, tune, keys, style)
    space.apply_chords(chords, keys, firm=firm_chords)

    endings: Sequence[Cadence | None] = (
        [] if chords[-1] else list(islice(cadences(slices, keys[-1]), _CADENCES_TRIED))
    )
    for cadence in endings or [None]:
        try:
            pitches = search(
                predictor, space.closing_with(cadence) if cadence else space, rng, temperature
            )
            break
        except DeadEndError as dead_end:
            stuck = dead_end.index
            if not cadence or cadence is endings[-1] or stuck < cadence.approach:
                changeable = "the chord" if chords[stuck] else "the notes"
                raise DescantError(
                    f"no harmony keeps the rules in bar {score.bar_at(slices[stuck].start)}: "
                    "a voice would have to cross, move in parallel fifths or octaves, or leave "
                    f"its range or its neighbour. Change {changeable} there, or keep fewer voices."
                ) from None

    tracks = [
        written[voice].replace(name=name.title(), program=written[voice].program or CHOIR)
        if voice in written
        else _track(voice, slices, pitches, written[tune])
        for voice, name in enumerate(VOICES)
    ]
    if style.homorhythmic and not len(written[tune].lyrics):
        ticks = _likely_syllables(lines[tune], slices)
        tracks = [
            track if voice in written else struck_at(track, ticks, quarter // 10)
            for voice, track in enumerate(tracks)
        ]
    tracks = [
        with_lyrics(track, written[tune], quarter, restrike=voice not in written)
        for voice, track in enumerate(tracks)
    ]
    marked = score.with_key(key) if key else score.replace(keys=_signatures(score, keys[0]))
    return marked.replace(tracks=tuple(tracks))


def _likely_syllables(tune: Track, slices: list[TimeSlice]) -> Ints:
    """Where a tune without words would begin a syllable, be it between pulses.

    That is at a repeated pitch, and at a note that is much shorter than the one before it.
    """
    repeats = np.diff(tune.pitch) == 0
    after_dotted = tune.duration[:-1] > 2 * tune.duration[1:]
    on_pulse = np.isin(tune.start[1:], [each.start for each in slices if each.on_pulse])
    return np.asarray(tune.start[1:][(repeats | after_dotted) & ~on_pulse])


def _signatures(score: Score, found: Key) -> Keys:
    """The score's own, unless it has none, or only a C major that its notes do not bear out."""
    found = Key(found.sharps) if found.is_modal else found
    written, classes = score.key_signature, score.all_notes()[:, 2] % 12
    fits = np.isin(classes, Key().scale).sum() >= np.isin(classes, found.scale).sum()
    if written and (written != Key() or len(score.keys) > 1 or (fits and found.sharps)):
        return score.keys
    return Keys.of((0, found.sharps, found.minor))


def _track(voice: int, slices: list[TimeSlice], pitches: Ints, tune: Track) -> Track:
    """An added voice. It repeats a pitch with the tune's syllables, but for a suspension."""
    line = [*pitches[:, voice].tolist(), -1]
    onsets = set(tune.start.tolist())
    notes: list[list[int]] = []
    for index, time_slice in enumerate(slices):
        pitch = line[index]
        if notes and notes[-1][1:] == [time_slice.start, pitch]:
            falls = 0 < pitch - line[index + 1] <= 2 and not slices[index + 1].on_pulse
            chord = pitches[index].tolist()
            if not (time_slice.on_pulse and time_slice.start in onsets) or (
                falls and _is_dissonant(pitch, chord)
            ):
                notes[-1][1] = time_slice.end
                continue
        notes.append([time_slice.start, time_slice.end, pitch])
    start, end, sung = np.array(notes).T
    loudness = tune.velocity[np.maximum(tune.start.searchsorted(start, side="right") - 1, 0)]
    return Track(
        start,
        end,
        sung,
        np.maximum(loudness * 9 // 10, 1),
        name=VOICES[voice].title(),
        program=CHOIR,
        controls=tune.controls[np.isin(tune.controls.number, (VOLUME, EXPRESSION))],
        fermatas=tuple(np.intersect1d(start, tune.fermatas).astype(int).tolist()),
    )


def _is_dissonant(pitch: int, chord: list[int]) -> bool:
    """Whether `pitch` makes a second or seventh with another voice, or a fourth with the bass."""
    seconds = any((pitch - other) % 12 in (1, 2, 10, 11) for other in chord if other >= 0)
    return seconds or (pitch - chord[3]) % 12 == 5
