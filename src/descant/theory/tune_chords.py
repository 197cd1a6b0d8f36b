"""Chords for a bare tune, which spells too little for `find_chords`: the key has to say more."""

import numpy as np

from descant.score import Chord, Floats, Ints, Key, Score
from descant.theory.chords import QUALITIES, Harmony, chroma, half_bars

# By mode, each chord's root above the tonic, its quality, and the nats against it in a half bar.
_CHORDS = {
    False: (
        (0, "", 0), (7, "", 0.15), (5, "", 0.35), (7, "7", 0.5), (2, "m", 0.6), (9, "m", 0.6),
        (4, "m", 1.1), (2, "", 1.5), (10, "", 1.5), (4, "", 1.7), (9, "", 1.8), (5, "m", 2),
    ),
    True: (
        (0, "m", 0), (7, "", 0.4), (10, "", 0.4), (3, "", 0.5), (5, "m", 0.5), (8, "", 0.6),
        (7, "m", 0.8), (7, "7", 0.8), (5, "", 1.4), (1, "", 2),
    ),
}  # fmt: skip
_PASSING, _GRATING, _FOREIGN, _CROSS = 4.0, 5.0, 7.0, 14.0  # for a half bar of such a note
_ACCENT = 0.3  # the share of a half bar's say that its first moment has
_ON_A_BARLINE, _WITHIN_A_BAR = 0.2, 0.9  # for a change
_BY_A_FIFTH, _BACKWARDS = -0.3, 0.6  # for falling a fifth, and for V going back to IV or ii
_OPENING, _CLOSE = 0.7, 2.0  # for a tune that starts or ends away from the tonic


def chords_under(tune: Score, key: Key) -> Harmony:
    """A chord of `key` for each half bar of `tune`, as a songbook would have them.

    >>> from descant.score.typed import parse_notes
    >>> tune = parse_notes("C5 C5 G5 G5 | A5 A5 G5:2 | F5 F5 E5 E5 | D5 D5 C5:2")
    >>> " ".join(map(str, chords_under(tune, Key()).chords()))
    'C C F C F C G C'
    """
    degrees, qualities, rarity = map(np.array, zip(*_CHORDS[key.minor], strict=True))
    roots = (key.tonic + degrees) % 12
    edges, notes = half_bars(tune), tune.all_notes(drums=False)
    heard = chroma(notes, edges) / np.diff(edges)[:, None]
    moment = edges[:-1] + tune.ticks_per_quarter // 16  # just after the beat, for a late player
    latest = notes[(notes[:, 0].searchsorted(moment, side="right") - 1).clip(0)]
    accented = np.eye(12)[latest[:, 2] % 12] * (latest[:, :2] > moment[:, None]).any(1)[:, None]
    heard = (1 - _ACCENT) * heard + _ACCENT * accented * heard.any(1, keepdims=True)
    chords = [Chord(int(root), str(each)) for root, each in zip(roots, qualities, strict=True)]
    costs = heard @ np.array([_misfit(chord, key) for chord in chords]).T + rarity
    if len(sounding := heard.any(1).nonzero()[0]):
        costs[sounding[0], 1:] += _OPENING
        costs[sounding[-1], 1:] += _CLOSE

    moves = _BY_A_FIFTH * ((roots - roots[:, None]) % 12 == 5)
    moves += _BACKWARDS * np.outer(degrees == 7, np.isin(degrees, (2, 5)))
    changes = np.where(np.isin(edges[:-1], tune.barlines), _ON_A_BARLINE, _WITHIN_A_BAR)
    path = _cheapest(costs, moves, changes)
    return Harmony(edges[:-1], roots[path], [QUALITIES.index(each) for each in qualities[path]])


def _misfit(chord: Chord, key: Key) -> Floats:
    """The cost of each pitch class over `chord`."""
    member, in_key = (np.isin(range(12), each) for each in (chord.pitch_classes, key.scale))
    raised = chord.quality != "m" and in_key[chord.root]  # its third; otherwise a note is lowered
    contradicts = np.roll(member & ~in_key, -1 if raised else 1) & in_key
    kinds = [member, contradicts, ~in_key, np.roll(member, 1)]
    return np.select(kinds, [0, _CROSS, _FOREIGN, _GRATING], _PASSING)


def _cheapest(costs: Floats, moves: Floats, changes: Floats) -> Ints:
    """The path through `costs` (spans, chords), where a change costs its move and its span's."""
    total, sources, other = costs[0], [], 1 - np.eye(len(moves))
    for cost, change in zip(costs[1:], changes[1:], strict=True):
        ways = total[:, None] + moves + change * other
        sources.append(ways.argmin(0))
        total = ways.min(0) + cost
    path = [int(total.argmin())]
    for source in reversed(sources):
        path.append(int(source[path[-1]]))
    return np.array(path[::-1])
