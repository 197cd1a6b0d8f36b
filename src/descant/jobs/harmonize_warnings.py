"""The warnings of `harmonize`: faults in the given voices, and chords that clash with the tune."""

from collections.abc import Iterable

import numpy as np

from descant.errors import warn
from descant.score import Ints, Score, chord_or_none
from descant.text import listing
from descant.theory.keys import find_key
from descant.theory.voice_leading import RANGES, find_faults
from descant.theory.voices import VOICES

_CLASHING, _FITTING = 1 / 2, 1 / 3  # shares of a bar; passing notes leave more to the chord


def report_own_faults(choir: Score, voices_given: list[int]) -> None:
    """Warn of the faults among `voices_given`, of which the first has the melody."""
    written = {VOICES[given_voice] for given_voice in voices_given}
    own = [fault for fault in find_faults(choir) if set(fault.voices) <= written]
    # With the tune alone, a leading note or seventh is a fault only by the chords put under it.
    own = [fault for fault in own if len(fault.voices) > 1 or fault.kind == "range"]
    for kind in dict.fromkeys(fault.kind for fault in own):
        found = [fault for fault in own if fault.kind == kind]
        voices = listing(dict.fromkeys(voice for fault in found for voice in fault.voices))
        fault = "notes out of range" if kind == "range" else kind
        alone = kind == "range" and len(voices_given) == 1
        remedy = _remedy(choir.tracks[voices_given[0]].pitch, voices_given[0]) if alone else ""
        warn(f"kept as written: {fault} in the {voices}, in {_bars(f.bar for f in found)}.{remedy}")


def _remedy(pitch: Ints, given_voice: int) -> str:
    """The voice and the transposition that bring a tune into range, where there are any."""

    def room(voice: int, semitones: int = 0) -> int:
        low, high = RANGES[voice]
        return int(min(pitch.min() + semitones - low, high - pitch.max() - semitones))

    ways = []
    if suited := [voice for voice in (0, 3, 2, 1) if room(voice) >= 0]:  # outer voices set best
        ways.append(f"give --voice {VOICES[suited[0]]}")
    if moves := [move for move in range(-48, 49) if room(given_voice, move) >= 0]:
        move = min(moves, key=lambda move: (move % 12 != 0, abs(move)))
        ways.append(f"move the tune first with `descant convert --transpose {move}`")
    return f" To bring it into range, {', or '.join(ways)}." if ways else ""


def report_clashes(score: Score) -> None:
    """Warn of the bars in which the first track mostly lies a semitone from its chord."""
    tune = score.tracks[0]
    clashes, fits = np.zeros((2, len(score.chords) + 1, 12), bool)
    for row, chord in enumerate(map(chord_or_none, score.chords.text), 1):
        if chord:
            tones = np.array(chord.pitch_classes)
            clashes[row, (tones + 1) % 12] = clashes[row, (tones - 1) % 12] = True
            clashes[row, tones], fits[row, tones] = False, True
    onsets = tune.start + np.minimum(score.ticks_per_quarter // 8, tune.duration // 2)
    cells = score.chords.row_at(onsets) + 1, tune.pitch % 12
    bar = score.bar_at(onsets)
    whole, clashing, fitting = (
        np.bincount(bar, tune.duration * counts) for counts in (1, clashes[cells], fits[cells])
    )
    worst = (clashing >= _CLASHING * whole) & (fitting < _FITTING * whole)
    if worst.any():
        warn(
            f"--chords clash with the melody in {_bars(np.flatnonzero(worst).tolist())}, and are "
            f"kept. The melody seems to be in {find_key(score)}: check their key and their bars."
        )


def _bars(numbers: Iterable[int]) -> str:
    bars = list(dict.fromkeys(numbers))
    where = listing([*bars[:5], *([f"{len(bars) - 5} more"] * (len(bars) > 5))])
    return f"bar{'s' * (len(bars) > 1)} {where}"
