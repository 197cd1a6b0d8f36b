"""The final cadences that a melody admits, ranked from the most conclusive."""

from collections.abc import Iterator
from dataclasses import dataclass

from descant.models.chorale.time_slices import TimeSlice
from descant.score import Chord, Key

_EARLIEST = 4  # pulses before the last note at which the closing chord may arrive
# Costs that rank the cadences.
_PLAGAL, _SUBTONIC = 1.3, 1.4  # beside 0 for the authentic cadence
_MODAL_SUBTONIC, _BORROWED_DOMINANT = 0.1, 2.5  # in a mode without a leading note
_OTHER_FINAL = 1.5  # for each place down the list of final chords
_EARLY_ARRIVAL = 0.3  # for each pulse before the last note
_NO_APPROACH = 9  # the final chord fills the piece, though a later arrival was possible
_PASSING_NOTE, _FOREIGN_NOTE = 0.2, 4  # in the melody, over the approaching chord


@dataclass(frozen=True)
class Cadence:
    """The chord `before` fills the slices from `approach`, and `last` those from `arrival` on."""

    approach: int
    arrival: int
    before: Chord
    last: Chord


def cadences(slices: list[TimeSlice], key: Key) -> Iterator[Cadence]:
    """The cadences that the given voices admit, the most final first.

    Perfect cadences come before plagal, modal and imperfect ones, and at last comes the dominant
    even under a note that is foreign to it.
    """
    ends = slices[-1].notes
    closing = {notes[-1][2] % 12 for notes in ends.values()}
    lasts = [
        chord
        for chord in _final_chords(ends[max(ends)][-1][2] % 12, key)
        if _contains(chord, closing)
    ]
    if 3 in ends:
        lasts = [chord for chord in lasts if chord.root == ends[3][-1][2] % 12]
    starts = [index for index, time_slice in enumerate(slices) if time_slice.on_pulse][
        -1 - _EARLIEST :
    ]
    options = []
    for rank, last in enumerate(lasts):
        for back, arrival in enumerate(reversed(starts)):
            if back and not _contains(last, _given_classes(slices[arrival])):
                break
            pulse = max((start for start in starts if start < arrival), default=arrival - 1)
            for weakness, before in _approaches(last, key):
                cost = weakness + _OTHER_FINAL * rank + _EARLY_ARRIVAL * back
                if not arrival:
                    options.append((cost + _NO_APPROACH * bool(back), Cadence(0, 0, before, last)))
                elif _contains(before, _given_classes(slices[arrival - 1])):
                    options.append((cost, Cadence(arrival - 1, arrival, before, last)))
                elif _contains(before, _given_classes(slices[pulse])):
                    options.append((cost + _PASSING_NOTE, Cadence(pulse, arrival, before, last)))
                elif not weakness:
                    options.append(
                        (cost + _FOREIGN_NOTE, Cadence(arrival - 1, arrival, before, last))
                    )
    return (cadence for _, cadence in sorted(options, key=lambda option: option[0]))


def _final_chords(note: int, key: Key) -> list[Chord]:
    """The chords that a tune in `key` may end on, if its last pitch class is `note`."""
    tonic, dominant = diatonic_triad(key.tonic, key), Chord((key.tonic + 7) % 12)
    relative = diatonic_triad(Key(key.major_or_minor.sharps, not key.minor).tonic, key)
    first = [relative] if note == relative.root and key.minor else []
    others = [diatonic_triad(root, key) for root in (note, *key.scale)]
    return list(dict.fromkeys([*first, tonic, dominant, *others, Chord(note)]))


def _approaches(last: Chord, key: Key) -> list[tuple[float, Chord]]:
    """The chords that lead to `last`, each with how much weaker a close it makes."""
    fourth, below = (diatonic_triad((last.root + step) % 12, key) for step in (5, 10))
    dominant = Chord((last.root + 7) % 12, "7")
    if key.is_modal and not set(dominant.pitch_classes[:3]) <= set(key.scale):
        return [(_MODAL_SUBTONIC, below), (_PLAGAL, fourth), (_BORROWED_DOMINANT, dominant)]
    return [(0, dominant), (_PLAGAL, fourth), (_SUBTONIC, below)]


def diatonic_triad(root: int, key: Key) -> Chord:
    """The major or minor triad on `root` whose third is in `key`; major if both or neither are."""
    minor = (root + 3) % 12 in key.scale and (root + 4) % 12 not in key.scale
    return Chord(root, "m" * minor)


def _given_classes(time_slice: TimeSlice) -> set[int]:
    return {time_slice.main(voice) % 12 for voice in time_slice.notes}


def _contains(chord: Chord, classes: set[int]) -> bool:
    return classes <= set(chord.pitch_classes)
