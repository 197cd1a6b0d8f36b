"""The promises that only a whole arranged song can show: `--avoid`, and the limit on copying."""

from collections.abc import Iterator

import numpy as np

from descant.measures.copy_guard import LONGEST_COPY, CopyGuard
from descant.measures.fingerprint import line
from descant.models.band.avoid import Avoid
from descant.models.band.grid import EIGHTH, QUARTER
from descant.score import Score, Track, compass
from descant.theory.playability import chord_faults

_LOOKAHEAD = 256  # notes, so that a repair does not cost a pass over the rest of a long track
_STRAY = 10  # semitones from a part's usual top, past which a moved note would stick out
_BRIEF = EIGHTH // 2  # an overlap that is cut off, and the least that is worth keeping of a note


def constrained(score: Score, guard: CopyGuard, avoid: Avoid) -> Score:
    """`score` without a note that `avoid` rules out, or that would complete a copy."""
    if avoid.harmonic or avoid.notes:
        score = _without_clashes(score, avoid)
    tracks = [
        track if track.is_drum else constrained_line(track, guard, avoid, loop=score.loop)
        for track in score.tracks
    ]
    return score.replace(tracks=[track for track in tracks if len(track)])


def _without_clashes(score: Score, avoid: Avoid) -> Score:
    """Of two notes that may not sound together, the melody's or else the bass's stays whole."""
    rank = [0 if t.name == "Melody" else 1 if t.name == "Bass" else 2 for t in score.tracks]
    banned = np.array([avoid.beside([pitch]) for pitch in range(128)]).tolist()
    silent = avoid.beside([]).tolist()
    kept: list[list[int]] = []
    sounding: list[list[int]] = []
    for note in score.all_notes(drums=False).tolist():
        start, _, pitch, _, track = note
        sounding = [other for other in sounding if other[1] > start]
        clashes = [other for other in sounding if banned[pitch][other[2]]]
        yields = any(rank[o[4]] <= rank[track] and o[1] - start > _BRIEF for o in clashes)
        if not (silent[pitch] or yields):
            for other in clashes:
                other[1] = start if start - other[0] >= _BRIEF else other[0]
            sounding.append(note)
            kept.append(note)
    rows = np.array([note for note in kept if note[1] > note[0]], np.int64).reshape(-1, 5)
    return score.replace(
        tracks=[
            track if track.is_drum else track.with_notes(*rows[rows[:, 4] == index, :4].T)
            for index, track in enumerate(score.tracks)
        ]
    )


def constrained_line(track: Track, guard: CopyGuard, avoid: Avoid, *, loop: bool = False) -> Track:
    """`track` without any top note that would complete a copy, or a pattern to `avoid`.

    The note moves to another octave, or else is left out, as a repeated one or the melody's is.
    In a `loop` the first notes follow the last.
    """
    ticks, tops = line(track, QUARTER)
    if not avoid and not guard.copies(tops).any():
        return track
    bounds = [*track.start.searchsorted(ticks).tolist(), len(track)]
    pitch, kept = track.pitch.copy(), np.ones(len(track), bool)
    usual_top = float(np.median(tops))
    played: list[int] = []
    if loop and avoid:
        played = line(constrained_line(track, guard, avoid), QUARTER)[1][-LONGEST_COPY:].tolist()
    at = 0
    while at < len(tops):
        recent, ahead = played[-LONGEST_COPY:], tops[at : at + _LOOKAHEAD]
        copies = guard.copies(np.append(recent, ahead).astype(np.int64))[len(recent) :]
        for top, copied in zip(ahead.tolist(), copies.tolist(), strict=True):
            at += 1
            if not copied and not (avoid and avoid.after(played)[top]):
                played.append(top)
                continue
            notes = np.arange(bounds[at - 1], bounds[at])
            banned = guard.banned(played[-LONGEST_COPY:]) | avoid.after(played) | avoid.beside([])
            is_repeat = at > 1 and top == tops[at - 2] and len(notes) == 1
            movable = at == len(tops) or not (is_repeat or track.name == "Melody")
            if movable and not avoid.harmonic:
                voicings = _other_voicings(pitch[notes].tolist(), track.program, usual_top)
                pitch[notes] = next((v for v in voicings if not banned[max(v)]), pitch[notes])
            new_top = int(pitch[notes][~banned[pitch[notes]]].max(initial=-1))
            kept[notes] = pitch[notes] <= new_top
            played += [new_top] * (new_top >= 0)
            break
    moved = track.with_notes(track.start[kept], track.end[kept], pitch[kept], track.velocity[kept])
    return moved.replace(end=np.minimum(moved.end, moved.next_strike()))


def _other_voicings(chord: list[int], program: int, usual_top: float) -> Iterator[list[int]]:
    """`chord` with one note moved by octaves to give it another top, the most usual first."""
    low, high, _ = compass(program)
    top = max(chord)
    moves = [(chord.index(top), top - 12)]
    moves += [(index, note + 12 * ((top - note) // 12 + 1)) for index, note in enumerate(chord)]
    voicings = [
        [*chord[:index], moved, *chord[index + 1 :]]
        for index, moved in moves
        if low <= moved <= high and moved not in chord
    ]
    for voicing in sorted(voicings, key=lambda each: abs(max(each) - usual_top)):
        if abs(max(voicing) - usual_top) <= _STRAY and not chord_faults(
            program, (*sorted(voicing),)
        ):
            yield voicing
