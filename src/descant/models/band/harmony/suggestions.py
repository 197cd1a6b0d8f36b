"""The chords that the chain expects next, for an editor to offer."""

from collections.abc import Sequence

from descant.models.band.harmony.counts import identity
from descant.models.band.harmony.sampler import ChordSampler
from descant.score import Chord

_START = -1  # the chain's index for the start of a section


def likeliest_next(sampler: ChordSampler, before: Sequence[Chord], count: int) -> list[Chord]:
    """The `count` likeliest changes after the chords `before`, all with C as their tonic."""

    def state(chord: Chord) -> int:
        """The chord's own, or that of the commonest of its function; a stranger starts afresh."""
        if chord in sampler.chords:
            return sampler.chords.index(chord)
        alike = (n for n, each in enumerate(sampler.chords) if identity(each) == identity(chord))
        return next(alike, _START)

    before_last, last = [_START, _START, *map(state, before[-2:])][-2:]
    ranked = (-sampler.chain[before_last, last]).argsort(kind="stable").tolist()
    offered = {identity(chord): chord for chord in before[-1:]}
    held = len(offered)
    for index in ranked:
        offered.setdefault(identity(sampler.chords[index]), sampler.chords[index])
    return list(offered.values())[held : held + count]
