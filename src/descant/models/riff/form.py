"""A riff's form: a figure that is picked from several, repeated, varied and answered."""

from collections.abc import Callable, Sequence
from itertools import cycle

import numpy as np

from descant import progress
from descant.encodings.steps import Array
from descant.models.riff.player import Player, Rules, Wish
from descant.models.riff.takes import BASS, BASS_PITCH, GUITAR, HOLD, MUTE, ROOT, STRIKE
from descant.score import Key
from descant.theory.fretboard import STANDARD

# A letter is a figure of two bars, and a prime gives it another ending. The first cycle states
# the riff, the second answers it and returns; further cycles have a new B.
_STATEMENTS = ("A A A A'", "A A' A A'", "A A' A A''", "A A A A'")
_ANSWERS = ("B B A A'", "B B' A A'", "B B A A")
_ANSWER_DEGREES = {False: (3, 4, 5), True: (2, 3, 5, 6)}  # by mode, from 0 for the tonic
_FIGURES, _ENDINGS = 16, 5  # how many are tried


def perform(player: Player, key: Key, figure: Array | None = None) -> Player:
    """Fill the rest of the player's take. A `figure` that the user has just played is the riff."""
    rng, places = player.rules.rng, player.take.places
    bar = int(places[-1, 1])
    size = 2 * bar * max(round(14 / bar), 1) if bar <= 32 else 32
    size = size if figure is None else len(figure)
    known = {} if figure is None else {"A": figure}
    count = -(-(len(places) - player.step) // size)
    statement = str(rng.choice(_STATEMENTS)).split()
    if figure is not None:
        plan = ["A", "A'"][-count:]
    else:
        plan = statement if count >= len(statement) else ["A", "A'", "A"]
    while len(plan) < count:
        plan = [*plan, *str(rng.choice(_ANSWERS)).split(), *statement]

    closes = figure is None and count >= 4
    for index, name in enumerate(progress.tracked(plan[:count], "Playing", count)):
        start, steps = player.step, min(size, len(places) - player.step)
        if name == "B" and plan[index - 1][0] == "A":
            known = {name: rows for name, rows in known.items() if name[0] == "A"}
        if closes and index == count - 1:
            _close(player, known["A"][:steps], min(bar, 32), key)
        elif name in known:
            _repeat(player, known[name][:steps])
        elif name[0] in known:
            player = _vary(player, known[name[0]][:steps], key)
        else:
            player = _invent(player, steps, key, known.get("A"))
        if figure is None or name != "A":  # a change that the copy guard made stays
            known[name] = player.take.fields[start : player.step].copy()
    return player


def _best(
    player: Player, count: int, write: Callable[[Player], None], worth: Callable[[Array], float]
) -> Player:
    """The best of `count` attempts. Each loses worth for choices that surprise the network."""
    attempts = [player.fork() for _ in range(count)]
    for attempt in attempts:
        write(attempt)

    def rank(attempt: Player) -> float:
        rows = attempt.take.fields[player.step : attempt.step]
        return worth(rows) - max(attempt.nats / len(rows) - 1.0, 0)

    return max(attempts, key=rank)


def _repeat(player: Player, rows: Array) -> None:
    for row in rows:
        player.play(Wish(row))


def _invent(player: Player, steps: int, key: Key, riff: Array | None) -> Player:
    """The riff, on the tonic, or an answer to `riff` that starts on another degree."""
    degree = 0 if riff is None else player.rules.rng.choice(_ANSWER_DEGREES[key.minor])

    def write(attempt: Player) -> None:
        attempt.play(Wish(roots=(key.scale[degree],)))
        for _ in range(steps - 1):
            attempt.play()

    def worth(rows: Array) -> float:
        if riff is None:
            return _catchiness(rows) + _homing(rows, key) + _on_open_string(rows, player.rules, key)
        unlike = _outside(_likeness(rows, riff[:steps]), 0, 0.25)
        unused = 0.5 * len(set(key.scale) - _classes(rows) - _classes(riff))
        return _catchiness(rows) - 4 * unlike - unused - abs(_thickness(rows) - _thickness(riff))

    return _best(player, _FIGURES, write, worth)


def _vary(player: Player, rows: Array, key: Key) -> Player:
    """`rows` with another last quarter or three eighths, which starts on another root."""
    kept = len(rows) - max(len(rows) * int(player.rules.rng.choice([2, 2, 3])) // 8, 1)
    kept += int(np.append(rows[kept:-1, GUITAR] == STRIKE, False).argmax())
    _repeat(player, rows[:kept])
    others = tuple(set(player.rules.classes) - {key.tonic, int(rows[kept, ROOT]) % 12})
    heard = _classes(player.take.fields[max(player.step - 8 * len(rows), 0) : player.step])
    roots = cycle([tuple(set(others) - heard) or others, others])  # an ending may bring a new note

    def write(attempt: Player) -> None:
        attempt.play(Wish(roots=next(roots)))
        for _ in rows[kept + 1 :]:
            attempt.play()

    def worth(ending: Array) -> float:
        fresh = bool(_classes(ending) - heard)
        whole = np.concatenate([rows[:kept], ending])
        return _catchiness(whole) - _likeness(ending, rows[kept:]) + fresh

    return _best(player, _ENDINGS, write, worth)


def _close(player: Player, rows: Array, bar: int, key: Key) -> None:
    """The riff, with its opening chord left to ring through the last half bar."""
    kept = len(rows) - max(bar // 8 * 4 if bar % 6 else bar // (2 if bar % 12 else 1), 1)
    _repeat(player, rows[:kept])
    player.play(Wish(rows[0], roots=(key.tonic,)))
    ringing = player.take.fields[player.step - 1].copy()
    ringing[[GUITAR, BASS]] = HOLD
    _repeat(player, np.tile(ringing, (len(rows) - kept - 1, 1)))


def _likeness(rows: Array, others: Array) -> float:
    return float((rows[:, ROOT] == others[:, ROOT]).mean())


def _classes(rows: Array) -> set[int]:
    """The pitch classes that the guitar and the bass play."""
    pitches = np.append(rows[:, ROOT:BASS].cumsum(axis=1), rows[:, BASS_PITCH])
    return set((pitches % 12).tolist())


def _thickness(rows: Array) -> float:
    """The guitar's notes to a chord."""
    return float((rows[:, ROOT:BASS] > 0).sum(axis=1).mean())


def _outside(value: float, low: float, high: float) -> float:
    return max(low - value, value - high, 0)


def _homing(rows: Array, key: Key) -> float:
    """0 where the tonic carries the figure, and less where it does not."""
    shares = [(rows[:, field] % 12 == key.tonic).mean() for field in (ROOT, BASS_PITCH)]
    return -5 * sum(_outside(share, 0.35, 0.8) for share in shares)


def _on_open_string(rows: Array, rules: Rules, key: Key) -> float:
    """Below 0 where the guitar is retuned to the tonic, and the figure neglects that string."""
    string = rules.tuning[0] - rules.shift
    if rules.tuning == STANDARD or string % 12 != key.tonic:
        return 0.0
    roots = rows[rows[:, GUITAR] == STRIKE, ROOT]
    return -15 * _outside(float((roots == string).mean()), 0.35, 1)


def _catchiness(rows: Array) -> float:
    """How much a figure is like a riff that one would keep: about 0 at best."""
    struck, bass = (rows[:, field] == STRIKE for field in (GUITAR, BASS))
    roots, lows = rows[struck, ROOT].astype(np.int64), rows[bass, BASS_PITCH].astype(np.int64)
    if len(roots) < 2 or len(lows) < 2:
        return -10.0
    moves, half = np.diff(roots, append=roots[0]), len(rows) // 2
    gaps = np.diff(struck.nonzero()[0], append=len(rows))
    sizes = (rows[struck, ROOT:BASS] > 0).sum(axis=1)
    sounds = rows[:, GUITAR] != MUTE
    unison = (rows[:, ROOT] % 12 == rows[:, BASS_PITCH] % 12)[sounds].mean()
    faults: Sequence[float] = (
        0.7 * _outside(len(set(roots % 12)), 3, 5),  # a few roots
        0.4 * _outside(len(set(lows % 12)), 3, 5),
        4 * _outside((moves != 0).mean(), 0.3, 0.8),
        3 * _outside((np.abs(moves) > 7).mean(), 0, 0.1),  # within a hand's reach
        0.2 * _outside(np.ptp(roots), 0, 12),
        0.1 * _outside(roots.mean(), 0, 53),  # on the low strings
        5 * _outside(struck.mean(), 0.3, 0.8),  # drive, and room to breathe
        3 * _outside(bass.mean(), 0.3, 0.8),
        3 * _outside(sounds.mean(), 0.7, 1),
        0.4 * _outside(len(set(gaps)), 2, 3),  # a rhythm, which the second half takes up
        4 * _outside((struck[:half] == struck[half : 2 * half]).mean(), 0.8, 1),
        2 * _outside(_likeness(rows[:half], rows[half : 2 * half]), 0, 0.85),
        0.4 * _outside(len(set(sizes)), 1, 2),
        3 * _outside((struck & bass).sum() / (struck | bass).sum(), 0.7, 1),  # the bass goes along
        3 * _outside(unison, 0.7, 1),
    )
    return -float(sum(faults))
