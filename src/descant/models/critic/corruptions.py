"""Random corruptions of a piece, the critic's negative examples. Each keeps the instruments."""

from collections.abc import Callable

import numpy as np

from descant.score import Ints, Score, Track
from descant.theory.texture import is_lone_line

Corruption = Callable[[Score, np.random.Generator], Score]
_WRONG_KEYS = (-1, 1, -1, 1, -2, 2, -3, 3, 6, -6)  # semitones


def in_parts(score: Score) -> Score:
    """`score` without empty tracks, and with a lone pitched track split into two hands."""
    tracks = [track for track in score.tracks if len(track)]
    pitched = [track for track in tracks if not track.is_drum]
    if len(pitched) == 1 and (upper := pitched[0].pitch > np.median(pitched[0].pitch)).any():
        drums = [track for track in tracks if track.is_drum]
        tracks = [pitched[0].select(upper), pitched[0].select(~upper), *drums]
    return score.replace(tracks=tracks)


def wrong_notes(score: Score, rng: np.random.Generator) -> Score:
    """A tenth to a third of the pitched notes miss by a semitone or two."""
    share, most = rng.uniform(0.1, 1 / 3), rng.integers(1, 3)

    def missed(track: Track) -> Track:
        steps = rng.choice([-1, 1], len(track)) * rng.integers(1, most + 1, len(track))
        return _moved(track, steps * (rng.random(len(track)) < share))

    return score.replace(tracks=[t if t.is_drum else missed(t) for t in score.tracks])


def out_of_key(score: Score, rng: np.random.Generator) -> Score:
    """Some of the pitched tracks play in other keys than the rest; of a line, some bars."""
    if is_lone_line(score):
        line, chosen = _line_and_some_bars(score, rng)
        return score.replace(tracks=[_moved(line, chosen * rng.choice(_WRONG_KEYS))])
    score = in_parts(score)
    tracks = list(score.tracks)
    for index in _some([0 if track.is_drum else len(track) for track in tracks], rng):
        tracks[index] = _moved(tracks[index], rng.choice(_WRONG_KEYS))
    return score.replace(tracks=tracks)


def out_of_time(score: Score, rng: np.random.Generator) -> Score:
    """Some of the tracks come late by a part of a beat; of a line, some bars."""
    if is_lone_line(score):
        line, chosen = _line_and_some_bars(score, rng)
        delays = chosen * _delay(score, rng)
        line = line.replace(start=line.start + delays, end=line.end + delays)
        ends = np.minimum(line.end, np.append(line.start[1:], line.end[-1]))
        return score.replace(tracks=[line.replace(end=ends).select(ends > line.start)])
    score = in_parts(score)
    tracks = list(score.tracks)
    for index in _some([len(track) for track in tracks], rng):
        late = _delay(score, rng)
        tracks[index] = tracks[index].replace(
            start=tracks[index].start + late, end=tracks[index].end + late
        )
    return score.replace(tracks=tracks)


def shuffled_bars(score: Score, rng: np.random.Generator) -> Score:
    """The bars change places with others of their length."""
    lengths = np.diff(score.barlines)
    source = np.empty(len(lengths), np.int64)
    source[lengths.argsort(kind="stable")] = np.lexsort([rng.random(len(lengths)), lengths])
    return _from_bars(score, source, clipped=rng.random() < 0.5)


def looped_bar(score: Score, rng: np.random.Generator) -> Score:
    """One bar goes round from start to end."""
    bar = score.bar_at(rng.choice(score.all_notes()[:, 0])) - score.first_bar
    count = len(score.barlines) - 1
    return _from_bars(score, np.full(count, min(bar, count - 1)), clipped=True)


def silences(score: Score, rng: np.random.Generator) -> Score:
    """A quarter to two thirds of the bars fall silent, in runs of any length."""
    count = len(score.barlines) - 1
    run = np.arange(count) // max(int(2 ** rng.uniform(0, np.log2(max(count / 3, 1)))), 1)
    lost = rng.permutation(run[-1] + 1)[: max(round(rng.uniform(1 / 4, 2 / 3) * (run[-1] + 1)), 1)]
    return _from_bars(score, np.where(np.isin(run, lost), -1, np.arange(count)), clipped=False)


CORRUPTIONS: dict[str, Corruption] = {
    "wrong notes": wrong_notes,
    "out of key": out_of_key,
    "out of time": out_of_time,
    "shuffled bars": shuffled_bars,
    "looped bar": looped_bar,
    "silences": silences,
}


def on_piano(score: Score) -> Score:
    """`score` without drums and all on the piano: an augmentation, not a corruption."""
    tracks = [t for t in score.tracks if not t.is_drum]
    return score.replace(tracks=[Track(*t.notes.T, controls=t.controls) for t in tracks])


def _moved(track: Track, semitones: Ints) -> Track:
    return track.replace(pitch=(track.pitch + semitones).clip(0, 127))


def _delay(score: Score, rng: np.random.Generator) -> int:
    beats = rng.uniform(0.1, 0.9) if rng.random() < 0.6 else rng.choice([0.25, 0.5, 0.75])
    return round(float(beats) * score.ticks_per_quarter)


def _line_and_some_bars(score: Score, rng: np.random.Generator) -> tuple[Track, Ints]:
    """The track of a lone line, and 1 for its notes in a quarter to a half of its bars, else 0."""
    line = max(score.tracks, key=len)
    _, run = np.unique(score.bar_at(line.start) // rng.integers(1, 4), return_inverse=True)
    return line, np.isin(run, _some(np.bincount(run).tolist(), rng)).astype(np.int64)


def _some(sizes: list[int], rng: np.random.Generator) -> Ints:
    """Indexes at random whose `sizes` make a quarter to a half of the total, or nearly."""
    order = rng.permutation(np.flatnonzero(sizes))
    shares = np.cumsum(np.take(sizes, order)) / max(sum(sizes), 1)
    count = 1 + int(shares.searchsorted(rng.uniform(0.25, 0.5)))
    return order[: max(min(count, len(order) - 1), 1)]


def _from_bars(score: Score, source: Ints, *, clipped: bool) -> Score:
    """`score` with the notes of bar `source[n]` (from 0) in each bar `n`, or none for -1."""
    lines, tracks = score.barlines, []
    for track in score.tracks:
        edges = track.start.searchsorted(lines)
        counts = np.where(source < 0, 0, np.diff(edges)[source])
        bar = np.arange(len(source)).repeat(counts)
        which = np.arange(len(bar)) + (edges[source] - counts.cumsum() + counts)[bar]
        start, end = track.notes[which, :2].T + (lines[:-1] - lines[source])[bar]
        end = np.minimum(end, lines[bar + 1]) if clipped else end
        notes = np.column_stack([start, end, track.pitch[which], track.velocity[which]])
        tracks.append(track.with_notes(*notes[start < lines[bar + 1]].T))
    return score.replace(tracks=tracks)
