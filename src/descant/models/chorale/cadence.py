"""How a tune can close."""

from collections.abc import Iterator
from dataclasses import dataclass

from descant.models.chorale.slots import Slot
from descant.score import Chord, Key

_EARLIEST = 4  # pulses before the last note at which the closing chord may arrive


@dataclass(frozen=True)
class Cadence:
    """The chord `before` fills the slots from `approach`, and `last` those from `arrival` on."""

    approach: int
    arrival: int
    before: Chord
    last: Chord


def cadences(slots: list[Slot], key: Key) -> Iterator[Cadence]:
    """The cadences that the given voices admit, the most final first.

    Perfect cadences come before plagal, modal and imperfect ones, and at last comes the dominant
    even under a note that is foreign to it.
    """
    ends = slots[-1].notes
    closing = {notes[-1][2] % 12 for notes in ends.values()}
    lasts = [chord for chord in _closes(ends[max(ends)][-1][2] % 12, key) if _holds(chord, closing)]
    if 3 in ends:
        lasts = [chord for chord in lasts if chord.root == ends[3][-1][2] % 12]
    starts = [index for index, slot in enumerate(slots) if slot.on_pulse][-1 - _EARLIEST :]
    options = []
    for rank, last in enumerate(lasts):
        for back, arrival in enumerate(reversed(starts)):
            if back and not _holds(last, _sung(slots[arrival])):
                break
            pulse = max((start for start in starts if start < arrival), default=arrival - 1)
            for weakness, before in _approaches(last, key):
                cost = weakness + 1.5 * rank + 0.3 * back
                if not arrival:
                    options.append((cost + 9 * bool(back), Cadence(0, 0, before, last)))
                elif _holds(before, _sung(slots[arrival - 1])):
                    options.append((cost, Cadence(arrival - 1, arrival, before, last)))
                elif _holds(before, _sung(slots[pulse])):
                    options.append((cost + 0.2, Cadence(pulse, arrival, before, last)))
                elif not weakness:
                    options.append((cost + 4, Cadence(arrival - 1, arrival, before, last)))
    return (cadence for _, cadence in sorted(options, key=lambda option: option[0]))


def _closes(note: int, key: Key) -> list[Chord]:
    """The chords that a tune in `key` may end on, if its last pitch class is `note`."""
    tonic, dominant = _triad(key.tonic, key), Chord((key.tonic + 7) % 12)
    relative = _triad(Key(key.major_or_minor.sharps, not key.minor).tonic, key)
    first = [relative] if note == relative.root and key.minor else []
    others = [_triad(root, key) for root in (note, *key.scale)]
    return list(dict.fromkeys([*first, tonic, dominant, *others, Chord(note)]))


def _approaches(last: Chord, key: Key) -> list[tuple[float, Chord]]:
    """The chords that lead to `last`, each with how much weaker a close it makes."""
    fourth, below = (_triad((last.root + step) % 12, key) for step in (5, 10))
    dominant = Chord((last.root + 7) % 12, "7")
    if key.is_modal and not set(dominant.pitch_classes[:3]) <= set(key.scale):
        return [(0.1, below), (1.3, fourth), (2.5, dominant)]  # it has no leading note of its own
    return [(0, dominant), (1.3, fourth), (1.4, below)]


def _triad(root: int, key: Key) -> Chord:
    minor = (root + 3) % 12 in key.scale and (root + 4) % 12 not in key.scale
    return Chord(root, "m" * minor)


def _sung(slot: Slot) -> set[int]:
    return {slot.main(voice) % 12 for voice in slot.notes}


def _holds(chord: Chord, classes: set[int]) -> bool:
    return classes <= set(chord.pitch_classes)
