"""From written voices to all four."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from descant import limits
from descant.errors import DescantError
from descant.models.chorale.cadence import Cadence, cadences
from descant.models.chorale.predictors import Predictor
from descant.models.chorale.problem import pose
from descant.models.chorale.pulses import find_pulses
from descant.models.chorale.search import DeadEndError, search
from descant.models.chorale.slots import Slot, cut_slots
from descant.models.chorale.words import with_words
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
    slots = cut_slots(score, lines, find_pulses(score, lines[tune]))
    starts = np.array([slot.start for slot in slots])
    keys = [key] * len(slots) if key else keys_at(score, starts)
    symbols = [None, *map(chord_or_none, score.chords.text)]
    chords = [symbols[row + 1] for row in score.chords.row_at(starts + quarter // 8).tolist()]
    problem = pose(slots, lines, tune, keys)
    problem.fix(chords, keys, firm=firm_chords)

    closes: Sequence[Cadence | None] = (
        [] if chords[-1] else list(islice(cadences(slots, keys[-1]), _CADENCES_TRIED))
    )
    for close in closes or [None]:
        try:
            pitches = search(
                predictor, problem.closing_with(close) if close else problem, rng, temperature
            )
            break
        except DeadEndError as dead_end:
            stuck = dead_end.index
            if not close or close is closes[-1] or stuck < close.approach:
                changeable = "the chord" if chords[stuck] else "the notes"
                raise DescantError(
                    f"no harmony keeps the rules in bar {score.bar_at(slots[stuck].start)}: "
                    "a voice would have to cross, move in parallel fifths or octaves, or leave "
                    f"its range or its neighbour. Change {changeable} there, or keep fewer voices."
                ) from None

    tracks = [
        written[voice].replace(name=name.title(), program=written[voice].program or CHOIR)
        if voice in written
        else _track(voice, slots, pitches, written[tune])
        for voice, name in enumerate(VOICES)
    ]
    tracks = [
        with_words(track, written[tune], quarter, restrike=voice not in written)
        for voice, track in enumerate(tracks)
    ]
    marked = score.with_key(key) if key else score.replace(keys=_signatures(score, keys[0]))
    return marked.replace(tracks=tuple(tracks))


def _signatures(score: Score, found: Key) -> Keys:
    """The score's own, unless it has none, or only a C major that its notes do not bear out."""
    found = Key(found.sharps) if found.is_modal else found
    written, classes = score.key_signature, score.all_notes()[:, 2] % 12
    fits = np.isin(classes, Key().scale).sum() >= np.isin(classes, found.scale).sum()
    if written and (written != Key() or len(score.keys) > 1 or (fits and found.sharps)):
        return score.keys
    return Keys.of((0, found.sharps, found.minor))


def _track(voice: int, slots: list[Slot], pitches: Ints, tune: Track) -> Track:
    """An added voice. It repeats a pitch with the tune's syllables, but for a suspension."""
    line = [*pitches[:, voice].tolist(), -1]
    onsets = set(tune.start.tolist())
    notes: list[list[int]] = []
    for index, slot in enumerate(slots):
        pitch = line[index]
        if notes and notes[-1][1:] == [slot.start, pitch]:
            falls = 0 < pitch - line[index + 1] <= 2 and not slots[index + 1].on_pulse
            chord = pitches[index].tolist()
            if not (slot.on_pulse and slot.start in onsets) or (falls and _grates(pitch, chord)):
                notes[-1][1] = slot.end
                continue
        notes.append([slot.start, slot.end, pitch])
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


def _grates(pitch: int, chord: list[int]) -> bool:
    """Whether `pitch` makes a second or seventh with another voice, or a fourth with the bass."""
    seconds = any((pitch - other) % 12 in (1, 2, 10, 11) for other in chord if other >= 0)
    return seconds or (pitch - chord[3]) % 12 == 5
