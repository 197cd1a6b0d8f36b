"""How the marks of notation sound."""

import numpy as np

from descant.score.columns import Bools, Controls, Floats, Ints, Values
from descant.score.controllers import EXPRESSION
from descant.score.marks import DYNAMICS, HAIRPINS, PALM_MUTE, SUDDEN_DYNAMICS
from descant.score.score import Score
from descant.score.track import Track

_SOUNDING_SHARES = {PALM_MUTE: 0.75, "staccato": 0.5, "staccatissimo": 0.3}  # the shortest counts
_PORTATO = 0.75  # a staccato with a tenuto
_STRESSES = {"accent": 16, "marcato": 24} | dict.fromkeys(SUDDEN_DYNAMICS, 32)  # in velocity
_OPEN_HAIRPIN = 20  # in velocity: a little over a level, where no dynamic says where it leads
_SWELL_STEPS = 16


def carries(track: Track, *names: str) -> Bools:
    """Which notes of `track` carry one of the marks `names`."""
    marks = track.marks.named(*names)
    own = np.isin(
        track.start * 128 + track.pitch, (marks.tick * 128 + marks.pitch)[marks.pitch >= 0]
    )
    return np.asarray(own | np.isin(track.start, marks.tick[marks.pitch < 0]))


def articulate(score: Score) -> Score:
    """Return `score` with staccato and palm-muted notes as short as they sound.

    Those marks are gone from the result, so a second call changes nothing.

    >>> from descant.score.marks import Marks
    >>> track = Track.of([(0, 480, 60, 80)], marks=Marks.of((0, 60, 0, "staccato")))
    >>> articulate(articulate(Score([track]))).tracks[0].end.tolist()
    [240]
    """
    if not any(len(track.marks) for track in score.tracks):
        return score
    return score.replace(tracks=list(map(_shortened, score.tracks)), recipe=score.recipe)


def _shortened(track: Track) -> Track:
    if not len(track.marks.named(*_SOUNDING_SHARES)):
        return track
    share = np.ones(len(track))
    for name, sounding in _SOUNDING_SHARES.items():
        share[carries(track, name)] = sounding
    share[carries(track, "tenuto") & carries(track, "staccato")] = _PORTATO
    others = [text not in _SOUNDING_SHARES for text in track.marks.text]
    return track.replace(
        end=track.start + np.ceil(track.duration * share).astype(np.int64),
        marks=track.marks[np.array(others)],
    )


def apply_dynamics(track: Track, levels: Values, ticks_per_quarter: int) -> Track:
    """`track` as loud as `levels`, the velocity from each tick on, and its marks say.

    A hairpin leads to the level that follows it. Over one held note or chord it moves the
    expression controller, since a velocity cannot change. Accents and sforzandos stand out.
    """
    ticks = np.append(0, levels.tick)
    values = np.append(DYNAMICS["mf"], levels.value).astype(float)
    velocity: Floats = values[ticks.searchsorted(track.start, "right") - 1]
    swells: list[tuple[int, int, int]] = []
    reached, reached_at = 0.0, -1
    for start, _, end, name in track.marks.named(*HAIRPINS):
        row = int(ticks.searchsorted(start, "right")) - 1
        level = reached if reached_at > ticks[row] else values[row]
        sign = 1 if name == "crescendo" else -1
        after = max(int(ticks.searchsorted(end)), row + 1)
        stated = after < len(ticks) and ticks[after] <= end + ticks_per_quarter
        if stated and sign * (values[after] - level) > 0:
            reached = values[after]
        else:
            reached = min(max(level + sign * _OPEN_HAIRPIN, DYNAMICS["ppp"]), 127)
        reached_at = end
        until = ticks[row + 1] if row + 1 < len(ticks) else np.iinfo(np.int64).max
        notes = slice(*track.start.searchsorted([start, until]))
        velocity[notes] = np.interp(track.start[notes], [start, end], [level, reached])
        first, last = track.start.searchsorted([start, end])
        if first < last and track.start[last - 1] == start and not track.is_drum:
            velocity[first:last] = max(level, reached)
            release = track.start[last] if last < len(track) else end
            swells += [*_swell(start, end, level, reached), (int(release), EXPRESSION, 127)]
    for name in _STRESSES.keys() & set(track.marks.text):
        velocity += _STRESSES[name] * carries(track, name)
    return track.replace(
        velocity=np.rint(velocity).clip(1, 127).astype(np.int64),
        controls=Controls.chained([track.controls, Controls.of(*swells)]),
    )


def marks_give_velocities(track: Track, ticks_per_quarter: int) -> bool:
    """Whether `track` has marks, and they alone give each note the velocity that it has."""
    if not len(track.marks):
        return False
    written = track.marks.named(*DYNAMICS)
    levels = Values(written.tick, [DYNAMICS[name] for name in written.text])
    return np.array_equal(apply_dynamics(track, levels, ticks_per_quarter).velocity, track.velocity)


def _swell(start: int, end: int, level: float, reached: float) -> list[tuple[int, int, int]]:
    """Expression that takes a note, struck at the louder of two levels, from one to the other."""
    ticks: Ints = np.linspace(start, end - 1, _SWELL_STEPS).astype(np.int64)
    values = np.linspace(level, reached, _SWELL_STEPS) * 127 / max(level, reached)
    return [(t, EXPRESSION, round(v)) for t, v in zip(ticks.tolist(), values.tolist(), strict=True)]
