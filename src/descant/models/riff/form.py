"""The form of a riff: two-bar figures, each the best of several samples, repeated and answered."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import cycle

import numpy as np

from descant import progress
from descant.encodings.steps import Array
from descant.models.riff.fields import BASS, BASS_PITCH, GUITAR, HOLD, MUTE, ROOT, STRIKE
from descant.models.riff.sampler import RiffConstraints, RowRequest, RowSampler
from descant.score import Key
from descant.theory.fretboard import STANDARD

# A letter is a figure of two bars, and a prime gives it another ending. The first cycle states
# the riff, the second answers it and returns; further cycles have a new B.
_STATEMENTS = ("A A A A'", "A A' A A'", "A A' A A''", "A A A A'")
_ANSWERS = ("B B A A'", "B B' A A'", "B B A A")
# Where there is no room for both cycles, by the number of figures:
_SHORT_FORMS = {4: ("A A' B A", "A A B A"), 5: ("A A' B B' A",), 6: ("A A' B B' A A",)}
_ANSWERED_BARS = 8  # a riff this long always has its answer
_ANSWER_DEGREES = {False: (3, 4, 5), True: (2, 3, 5, 6)}  # by the third; from 0 for the tonic
# A figure is a beam search by halves: so many first halves are tried, and the best few of them
# each get so many second halves.
_FIRST_HALVES, _BEAM, _SECOND_HALVES = 8, 4, 3
_PEDAL_HALVES, _PEDAL_STEPS = 2, 6  # so many first halves strike the tonic in a 3+3+2 rhythm
_ENDINGS = 5  # how many are tried
_USUAL_FIGURE_STEPS, _LONGEST_BAR = 28, 32  # sixteenths

# Weights of the scores by which figures are ranked, each on the distance outside a good range.
_OFF_TONIC = 5  # the tonic should carry the riff
_OFF_OPEN_STRING = 15  # a guitar is retuned for the sake of its lowest string
_LIKE_THE_RIFF, _ANSWER_ON_TONIC = 8, 8  # an answer has to go somewhere else
_ONE_CHORD = 10  # a figure that hardly leaves one root is a drone
_UNUSED_DEGREE = 0.5  # the two figures together should spell the scale


def write_form(sampler: RowSampler, key: Key, figure: Array | None = None) -> RowSampler:
    """Fill the rest of the sampler's sequence. The user's last `figure`, if any, is the riff."""
    rng, places = sampler.constraints.rng, sampler.sequence.places
    bar, total = int(places[-1, 1]), len(places) - sampler.step
    size = _figure_steps(bar, total) if figure is None else len(figure)
    known = {} if figure is None else {"A": figure}
    count = -(-total // size)
    statement = str(rng.choice(_STATEMENTS)).split()
    if figure is not None:
        is_long = count == 2 and total >= _ANSWERED_BARS * bar
        plan = ["B", "A'"] if is_long else ["A", "A'"][-count:]
    elif count in _SHORT_FORMS:
        plan = str(rng.choice(_SHORT_FORMS[count])).split()
    else:
        plan = statement if count >= len(statement) else ["A", "A'", "A"]
    while len(plan) < count:
        plan = [*plan, *str(rng.choice(_ANSWERS)).split(), *statement]

    closes = figure is None and count >= 4
    for index, name in enumerate(progress.tracked(plan[:count], "Playing", count)):
        start, steps = sampler.step, min(size, len(places) - sampler.step)
        if name == "B" and plan[index - 1][0] == "A":
            known = {name: rows for name, rows in known.items() if name[0] == "A"}
        if closes and index == count - 1:
            _close(sampler, known["A"][:steps], min(bar, _LONGEST_BAR), key)
        elif name in known:
            _repeat(sampler, known[name][:steps])
        elif name[0] in known:
            sampler = _vary(sampler, known[name[0]][:steps], key)
        else:
            sampler = _new_figure(sampler, steps, key, known.get("A"))
        if figure is None or name != "A":  # a change that the copy guard made stays
            known[name] = sampler.sequence.fields[start : sampler.step].copy()
    return sampler


def _figure_steps(bar: int, total: int) -> int:
    """The length of a figure: two bars, or more of short ones where four such figures fit."""
    if bar > _LONGEST_BAR:
        return _LONGEST_BAR
    pairs = round(_USUAL_FIGURE_STEPS / (2 * bar))
    if total >= _ANSWERED_BARS * bar:
        pairs = min(pairs, total // (_ANSWERED_BARS * bar))
    return 2 * bar * max(pairs, 1)


def _answer_roots(key: Key, riff: Array) -> list[int]:
    """The pitch classes on which an answer may start: those that bear a power chord.

    Where `riff` lacks the note that sets its mode apart, the answer starts on that.
    """
    if unheard := set(key.scale) - set(key.major_or_minor.scale) - _classes(riff):
        return sorted(unheard)
    degrees = _ANSWER_DEGREES[key.minor]
    roots = [key.scale[degree] for degree in (*degrees, *[1] * key.is_modal)]
    return [root for root in roots if (root + 7) % 12 in key.scale]


def _attempts(
    sampler: RowSampler, plans: Iterable[Mapping[int, RowRequest]], end: int
) -> list[RowSampler]:
    """A fork of `sampler` for each plan, written up to step `end`. A plan has requests by step."""
    attempts = []
    for plan in plans:
        attempts.append(attempt := sampler.fork())
        while attempt.step < end:
            attempt.write_row(plan.get(attempt.step, RowRequest()))
    return attempts


def _ranked(
    attempts: list[RowSampler], start: int, score_of: Callable[[Array], float]
) -> list[RowSampler]:
    """Best first: by `score_of` the rows from `start`, less their loss above one nat a row."""

    def rank(attempt: RowSampler) -> float:
        rows = attempt.sequence.fields[start : attempt.step]
        return score_of(rows) - max(attempt.nats[start:].sum() / len(rows) - 1.0, 0)

    return sorted(attempts, key=rank, reverse=True)


def _repeat(sampler: RowSampler, rows: Array) -> None:
    for row in rows:
        sampler.write_row(RowRequest(row))


def _new_figure(sampler: RowSampler, steps: int, key: Key, riff: Array | None) -> RowSampler:
    """The riff, on the tonic, or an answer to `riff` that starts on another degree."""
    root = (
        key.tonic if riff is None else int(sampler.constraints.rng.choice(_answer_roots(key, riff)))
    )

    def score_of(rows: Array) -> float:
        rows = np.resize(rows, (steps, rows.shape[1]))  # a first half is judged as played twice
        if riff is None:
            return (
                _figure_score(rows)
                + _tonic_score(rows, key)
                + _open_string_score(rows, sampler.constraints, key)
            )
        on_tonic = float((rows[:, ROOT] % 12 == key.tonic).mean())
        # The network likes to copy the bar before, so the riff's halves are compared both ways.
        swapped = np.roll(riff, len(riff) // 2, axis=0)
        similarity = max(_root_similarity(rows, each[:steps]) for each in (riff, swapped))
        penalties = (
            _LIKE_THE_RIFF * _outside(similarity, 0, 0.25),
            _ANSWER_ON_TONIC * _outside(on_tonic, 0, 0.3),
            _UNUSED_DEGREE * len(set(key.scale) - _classes(rows) - _classes(riff)),
            abs(_chord_size(rows) - _chord_size(riff)),
        )
        return _figure_score(rows) - sum(penalties)

    start, half_steps, on_root = sampler.step, (steps + 1) // 2, RowRequest(roots=(root,))
    plans = [{start: on_root}] * _FIRST_HALVES
    if riff is None:  # the network may wander off in every attempt, so some return to the tonic
        pedal = dict.fromkeys(range(start, start + half_steps, _PEDAL_STEPS), on_root)
        plans[:_PEDAL_HALVES] = [pedal] * _PEDAL_HALVES
    halves = _attempts(sampler, plans, start + half_steps)
    figures = [
        figure
        for half in _ranked(halves, start, score_of)[:_BEAM]
        for figure in _attempts(half, [{}] * _SECOND_HALVES, start + steps)
    ]
    return _ranked(figures, start, score_of)[0]


def _vary(sampler: RowSampler, rows: Array, key: Key) -> RowSampler:
    """`rows` with another last quarter or three eighths, which starts on another root."""
    kept = len(rows) - max(len(rows) * int(sampler.constraints.rng.choice([2, 2, 3])) // 8, 1)
    kept += int(np.append(rows[kept:-1, GUITAR] == STRIKE, False).argmax())
    _repeat(sampler, rows[:kept])
    others = tuple(set(sampler.constraints.classes) - {key.tonic, int(rows[kept, ROOT]) % 12})
    used = _classes(sampler.sequence.fields[max(sampler.step - 8 * len(rows), 0) : sampler.step])
    roots = cycle([tuple(set(others) - used) or others, others])  # an ending may bring a new note

    def score_of(ending: Array) -> float:
        has_new_note = bool(_classes(ending) - used)
        whole = np.concatenate([rows[:kept], ending])
        return _figure_score(whole) - _root_similarity(ending, rows[kept:]) + has_new_note

    plans = [{sampler.step: RowRequest(roots=next(roots))} for _ in range(_ENDINGS)]
    endings = _attempts(sampler, plans, sampler.step + len(rows) - kept)
    return _ranked(endings, sampler.step, score_of)[0]


def _close(sampler: RowSampler, rows: Array, bar: int, key: Key) -> None:
    """The riff, with its opening chord left to ring through the last half bar."""
    kept = len(rows) - max(bar // 8 * 4 if bar % 6 else bar // (2 if bar % 12 else 1), 1)
    _repeat(sampler, rows[:kept])
    sampler.write_row(RowRequest(rows[0], roots=(key.tonic,)))
    ringing = sampler.sequence.fields[sampler.step - 1].copy()
    ringing[[GUITAR, BASS]] = HOLD
    _repeat(sampler, np.tile(ringing, (len(rows) - kept - 1, 1)))


def _root_similarity(rows: Array, others: Array) -> float:
    return float((rows[:, ROOT] == others[:, ROOT]).mean())


def _classes(rows: Array) -> set[int]:
    """The pitch classes that the guitar and the bass play."""
    pitches = np.append(rows[:, ROOT:BASS].cumsum(axis=1), rows[:, BASS_PITCH])
    return set((pitches % 12).tolist())


def _chord_size(rows: Array) -> float:
    """The guitar's notes to a chord."""
    return float((rows[:, ROOT:BASS] > 0).sum(axis=1).mean())


def _outside(value: float, low: float, high: float) -> float:
    return max(low - value, value - high, 0)


def _tonic_score(rows: Array, key: Key) -> float:
    """0 where the tonic carries the figure, and less where it does not."""
    shares = [(rows[:, field] % 12 == key.tonic).mean() for field in (ROOT, BASS_PITCH)]
    return -_OFF_TONIC * sum(_outside(share, 0.35, 0.8) for share in shares)


def _open_string_score(rows: Array, constraints: RiffConstraints, key: Key) -> float:
    """Below 0 where the guitar is retuned to the tonic, and the figure neglects that string."""
    string = constraints.tuning[0] - constraints.shift
    if constraints.tuning == STANDARD or string % 12 != key.tonic:
        return 0.0
    roots = rows[rows[:, GUITAR] == STRIKE, ROOT]
    return -_OFF_OPEN_STRING * _outside(float((roots == string).mean()), 0.35, 1)


def _figure_score(rows: Array) -> float:
    """A rule-based score of a figure as a riff: 0 at best, and negative otherwise."""
    struck, bass = (rows[:, field] == STRIKE for field in (GUITAR, BASS))
    roots, lows = rows[struck, ROOT].astype(np.int64), rows[bass, BASS_PITCH].astype(np.int64)
    if len(roots) < 2 or len(lows) < 2:
        return -10.0
    moves, half = np.diff(roots, append=roots[0]), len(rows) // 2
    gaps = np.diff(struck.nonzero()[0], append=len(rows))
    sizes = (rows[struck, ROOT:BASS] > 0).sum(axis=1)
    sounds = rows[:, GUITAR] != MUTE
    unison = (rows[:, ROOT] % 12 == rows[:, BASS_PITCH] % 12)[sounds].mean()
    penalties: Sequence[float] = (
        0.7 * _outside(len(set(roots % 12)), 3, 5),  # a few roots
        _ONE_CHORD * _outside(np.bincount(roots).max() / len(roots), 0, 0.7),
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
        2 * _outside(_root_similarity(rows[:half], rows[half : 2 * half]), 0, 0.85),
        0.4 * _outside(len(set(sizes)), 1, 2),
        3 * _outside((struck & bass).sum() / (struck | bass).sum(), 0.7, 1),  # the bass goes along
        3 * _outside(unison, 0.7, 1),
    )
    return -float(sum(penalties))
