"""Spoken syllables moved to the pitch and length of their notes, by Praat's overlap-add."""

from itertools import pairwise
from typing import Any

import numpy as np

from descant import progress
from descant.audio.playing import frame_count
from descant.audio.samples import RATE, Samples, mix_into, silence
from descant.audio.singing.speech import Spoken
from descant.audio.singing.syllables import Syllable
from descant.errors import require
from descant.score import Floats, Score, Track

# All times are in seconds.
_LEGATO = 0.15  # a shorter rest is sung through
_CONSONANT_SHARE = 0.6  # the most of the time between two vowels that consonants may take
_FIRST_CONSONANTS = 0.05  # at time zero there is no room for them before the beat
_LAST_CONSONANTS = 0.35  # how far they may run past the last note
_HELD_PART = (0.25, 0.55)  # of a vowel; a diphthong keeps its glide for the end
_GLIDE, _FADE = 0.04, 0.012
_VIBRATO_HZ, _VIBRATO_SEMITONES, _VIBRATO_ONSET = 5.5, 0.18, (0.2, 0.55)
_SPOKEN_HZ = (60, 400)
# Low notes have their harmonics close together, which outlines a vowel. This is G3.
_BEST_PITCH = 55
_LOWEST_MIDDLE = 43  # the lowest mean pitch of a part: a bass's G2
_PHRASE_SYLLABLES = 40
_LEVEL, _CONSONANT_GAIN = 0.1, 1.4


def suited_octave(melodies: list[Track]) -> int:
    """The octaves by which to move `melodies` together, so that their words are clearest.

    The first, which leads, is brought near `_BEST_PITCH`, unless that takes one too low to sing.
    """
    middles = [np.average(each.pitch, weights=each.duration + 1) for each in melodies]
    nearest = round((_BEST_PITCH - middles[0]) / 12)
    return int(max(nearest, np.ceil((_LOWEST_MIDDLE - min(middles)) / 12)))


def sing_syllables(syllables: list[Syllable], score: Score, melody: Track) -> Samples:
    """The voice alone, from the time zero of `score`. `melody` has one note at a time."""
    sound = silence(frame_count(score) + RATE)
    if not syllables:
        return sound[:-RATE]
    notes = np.column_stack(
        [*map(score.to_seconds, (melody.start, melody.end)), melody.pitch, melody.velocity]
    )
    spoken = [syllable.spoken for syllable in syllables]
    times = _times(spoken, notes[[(s.notes[0], s.notes[-1]) for s in syllables], [0, 1]])
    breaks = np.append(True, times[1:, 0] - times[:-1, -1] > 1e-6)
    breaks[::_PHRASE_SYLLABLES] = True
    phrases = list(pairwise([*np.flatnonzero(breaks).tolist(), len(syllables)]))
    length = frame_count(score)
    for first, last in progress.tracked(phrases, "Singing", len(phrases)):
        own = notes[syllables[first].notes[0] : syllables[last - 1].notes[-1] + 1]
        phrase = _phrase(
            spoken[first:last], times[first:last] - times[first, 0], own, times[first, 0]
        )
        at = round(times[first, 0] * RATE)
        sound = mix_into(sound, phrase.astype(np.float32)[:, None], at)
        length = max(length, at + len(phrase))
    return sound[:length]


def _marks(spoken: list[Spoken]) -> Floats:
    """For each syllable: its start, its vowel's start, held part and end, and its own end."""
    start, end, size = np.array([(s.start, s.end, len(s.sound)) for s in spoken]).T / RATE
    held = [start + share * (end - start) for share in _HELD_PART]
    return np.column_stack([np.zeros(len(spoken)), start, *held, end, size])


def _times(spoken: list[Spoken], spans: Floats) -> Floats:
    """When each of `_marks` is sung, given the start and end of each syllable's notes.

    The vowel starts on the beat, so the consonants before it take their time from the last note.
    """
    opening, head, held, tail, closing = np.diff(_marks(spoken), axis=1).T
    beat, end = spans.T.copy()
    beat[0] = max(beat[0], min(opening[0], _FIRST_CONSONANTS, (end[0] - beat[0]) / 4))
    following = np.append(beat[1:], np.inf)
    end = np.where(following - end < _LEGATO, following, np.maximum(end, beat + _LEGATO / 2))
    end = np.minimum(end, following)
    room = _CONSONANT_SHARE * (end - beat) + np.append(beat[1:] - end[:-1], _LAST_CONSONANTS)
    haste = np.minimum(room / (closing + np.append(opening[1:], 0) + 1e-9), 1)
    start = beat - np.append(min(opening[0], beat[0]), opening[1:] * haste[:-1])
    closing = closing * haste
    earliest = beat + (1 - _CONSONANT_SHARE) * (end - beat) + closing
    stop = np.minimum(np.maximum(end, earliest), np.append(start[1:], np.inf))
    pace = np.minimum((stop - closing - beat) / (head + held + tail), 1)
    release = stop - closing
    return np.column_stack([start, beat, beat + head * pace, release - tail * pace, release, stop])


def _phrase(spoken: list[Spoken], times: Floats, notes: Floats, begins: float) -> Floats:
    """Syllables that follow without a break. `times` count from `begins`, and `notes` from 0."""
    offsets = np.cumsum([0, *(len(s.sound) for s in spoken[:-1])]) / RATE
    source, target = (_marks(spoken) + offsets[:, None]).ravel(), times.ravel()
    lasting = np.append(True, np.diff(source) > 1e-4)
    source, target = source[lasting], np.maximum.accumulate(target[lasting])
    moments = np.arange(0, target[-1] + 0.01, 0.01)
    pitch = _pitch_line(notes, moments + begins)
    speech = np.concatenate([s.sound for s in spoken])
    sound = _moved(speech, source, target, np.interp(moments, target, source), pitch)

    # Overlap-add changes the level with the pitch, so each note is levelled to its velocity.
    clock = np.arange(len(sound)) / RATE
    energy = np.append(0, np.cumsum(sound**2))
    in_vowel = np.searchsorted(times[:, [1, 4]].ravel(), moments, side="right") % 2 == 1
    low, high = (np.clip((moments + d) * RATE, 0, len(sound)).astype(int) for d in (-0.025, 0.025))
    level = np.sqrt((energy[high] - energy[low]).clip(0) / np.maximum(high - low, 1))
    even = np.clip(_LEVEL / (level + 1e-9), 0.25, 4)
    gain = np.convolve(
        np.pad(np.where(in_vowel, even, _CONSONANT_GAIN), 2, "edge"), np.ones(5) / 5, "valid"
    )
    gain *= np.interp(moments + begins, notes[:, 0], notes[:, 3] / 100)
    fade = np.minimum(np.minimum(clock * 4, clock[::-1]) / _FADE, 1)
    return np.asarray(sound * np.interp(clock, moments, gain) * fade)


def _pitch_line(notes: Floats, moments: Floats) -> Floats:
    """Hertz at `moments`: each note is reached by its beat, and a long one grows a vibrato."""
    start, _, pitch, _ = notes.T
    leave = start[1:] - np.minimum(_GLIDE, np.diff(start) / 4)
    corners = np.column_stack([start, np.append(leave, start[-1] + 1)]).ravel()
    age = moments - start[np.maximum(start.searchsorted(moments, side="right") - 1, 0)]
    vibrato = np.interp(age, _VIBRATO_ONSET, (0, _VIBRATO_SEMITONES))
    line = np.interp(moments, corners, pitch.repeat(2))
    line += vibrato * np.sin(2 * np.pi * _VIBRATO_HZ * moments)
    return np.asarray(440 * 2 ** ((line - 69) / 12))


def _adding(times: Floats, values: Floats) -> str:
    """A Praat script that adds points to a tier, far more quickly than a call for each."""
    return "".join(map("Add point: {}, {}\n".format, times.tolist(), values.tolist()))


def _moved(speech: Floats, source: Floats, target: Floats, when: Floats, hertz: Floats) -> Floats:
    """`speech` with each time of `source` at its `target`, and the pitch `hertz` at `when`."""
    parselmouth = require("parselmouth", "vocals", "singing")
    call: Any = parselmouth.praat.call
    frames = max(round(target[-1] * RATE), 1)
    # Praat makes a sound three times as long at most, and needs a few periods to analyse.
    padded = np.pad(speech, (0, max(frames // 3 - len(speech), 0) + RATE // 10))
    seconds = len(padded) / RATE
    durations = call("Create DurationTier", "durations", 0, seconds)
    factors = np.maximum(np.diff(target) / np.diff(source), 1e-3)
    edges = np.column_stack([source[:-1] + 1e-7, source[1:] - 1e-7]).ravel()
    parselmouth.praat.run(durations, _adding(edges, factors.repeat(2)))
    pitches = call("Create PitchTier", "pitches", 0, seconds)
    parselmouth.praat.run(pitches, _adding(when, hertz))
    manipulation = call(parselmouth.Sound(padded, RATE), "To Manipulation", 0.01, *_SPOKEN_HZ)
    call([manipulation, durations], "Replace duration tier")
    call([manipulation, pitches], "Replace pitch tier")
    parselmouth.praat.run("random_initializeWithSeedUnsafelyButPredictably (1)")
    return np.asarray(call(manipulation, "Get resynthesis (overlap-add)").values[0, :frames])
