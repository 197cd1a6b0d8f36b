"""Fitting a track to another song's bars, tempo, key and chords."""

import numpy as np

from descant.score import (
    Chord,
    Controls,
    Floats,
    Ints,
    Key,
    Score,
    Track,
    apply_pedal,
    cut,
    rescale,
    retime,
    transpose,
)
from descant.score.controllers import CHORUS, EXPRESSION, PAN, REVERB, VOLUME
from descant.theory.chord_scores import TRIADS
from descant.theory.chords import CLASHES, Harmony, find_chords
from descant.theory.chroma import chroma
from descant.theory.grid import grid_share
from descant.theory.keys import find_key, semitones_to
from descant.theory.roles import find_roles

_TRIADS = np.array([Chord(0, quality).intervals[:3] for quality in TRIADS])
_STEPS = np.array([0, -1, 1, -2, 2])
_STEP_COSTS = np.array([0, 0.2, 0.21, 0.3, 0.31])  # the smallest move wins, and then the lower
_MIX_CONTROLS = (VOLUME, PAN, EXPRESSION, REVERB, CHORUS)


def fit_track(donor: Score, index: int, host: Score, *, key: Key | None = None) -> Track:
    """Track `index` (from 0) of `donor`, made to go with `host`, for the whole of its length.

    The part is laid bar on bar, and repeats if it is the shorter. A tune keeps its line, in the
    host's key; a bass or an accompaniment moves with the host's chords. Notes that would still
    clash with the host's move by a step. Bends, lyrics and moving controllers are lost. Give `key`
    where both scores are known to be in it; otherwise each one's is found from its notes.

    >>> c_major = Score([Track.of([(0, 1920, pitch, 80) for pitch in (48, 52, 55)])])
    >>> d_minor = Score([Track.of([(0, 1920, pitch, 80) for pitch in (50, 53, 57)])])
    >>> fit_track(c_major, 0, d_minor).pitch.tolist()
    [50, 53, 57]
    """
    follows_chords = find_roles(donor)[index] in ("bass", "chords", "pad")
    donor = in_note_values_for(rescale(apply_pedal(donor), host.ticks_per_quarter), host.tempo)
    track = donor.tracks[index]
    which, start = _bar_by_bar(track.start, donor, host)
    end = np.minimum(start + track.duration[which], host.barlines[-1])
    pitch, velocity = track.pitch[which], track.velocity[which]
    part = _settings(donor, index)
    if track.is_drum or not len(which) or not len(host.all_notes(drums=False)):
        return part.with_notes(start, end, pitch, velocity)

    old_key, key = key or find_key(donor), key or find_key(host)
    if follows_chords:
        old = find_chords(donor, key=old_key, vocabulary=TRIADS)
        new = find_chords(host, key=key, vocabulary=TRIADS).changes()
        early = host.ticks_per_quarter // 8  # a note played just ahead belongs to the next chord
        was = old.row_at(track.start[which] + early)
        note, start, end = _split(start, end, new.tick, host.ticks_per_quarter)
        pitch = _on_chords(pitch[note], old, was[note], new, new.row_at(start + early))
        velocity = velocity[note]
    else:
        pitch = pitch + semitones_to(old_key, key)
    return avoid_clashes(part.with_notes(start, end, pitch.clip(0, 127), velocity), host, key)


def avoid_clashes(track: Track, host: Score, key: Key) -> Track:
    """`track` with each note that clashes with `host`, or is foreign to `key`, moved a step.

    A short note gets more leeway, since it only passes.
    """
    notes = host.all_notes(drums=False)
    if track.is_drum or not len(track) or not len(notes):
        return track
    heard = _chroma_under(track, notes)
    foreign = ~np.isin(range(12), key.scale) & (heard < 0.15)
    weight = np.clip(track.duration / host.ticks_per_quarter, 0.5, 1)[:, None]
    cost = 3 * weight * (heard @ CLASHES) + 0.5 * foreign
    choices = (track.pitch[:, None] + _STEPS).clip(0, 127)
    best = (np.take_along_axis(cost, choices % 12, axis=1) + _STEP_COSTS).argmin(axis=1)
    return without_overlaps(track.replace(pitch=choices[np.arange(len(track)), best]))


def without_overlaps(track: Track) -> Track:
    """`track` with no two notes of one pitch at once: the earlier ends where the later starts."""
    strikes = track.next_strike()
    return track.replace(end=np.minimum(track.end, strikes)).select(strikes > track.start)


def into_key(score: Score, source: Key, target: Key) -> Score:
    """`score` moved by `semitones_to`, without the pitches that might leave MIDI's range."""
    tracks = [track.select((track.pitch >= 6) & (track.pitch < 122)) for track in score.tracks]
    return transpose(score.replace(tracks=tracks), semitones_to(source, target))


def in_note_values_for(score: Score, tempo: float) -> Score:
    """`score` in doubled or halved note values, if that keeps it nearer its own speed at `tempo`.

    Values are halved only where they then stay on the grid of sixteenths.
    """
    if tempo > score.tempo * 2**0.5:
        return retime(score, lambda tick: tick * 2)
    if tempo < score.tempo / 2**0.5:
        halved = retime(score, lambda tick: tick // 2)
        if grid_share(halved) >= 0.98 * grid_share(score):
            return halved
    return score


def _bar_by_bar(ticks: Ints, donor: Score, host: Score) -> tuple[Ints, Ints]:
    """Which of the donor's sorted `ticks` sound in the host, and when. Bars are taken in turn."""
    old, new = (score.barlines[1 - score.first_bar :] for score in (donor, host))
    if len(old) < 2 or not len(ticks):
        return ticks[:0], ticks[:0]
    bar = np.arange(len(new) - 1)
    entry = max(int(old.searchsorted(ticks[0], side="right")) - 1, 0)
    waits_too_long = entry > len(bar) // 2
    source = (bar + entry * waits_too_long) % (len(old) - 1)
    first = ticks.searchsorted(old[source])
    counts = ticks.searchsorted(np.minimum(old[source + 1], old[source] + np.diff(new))) - first
    which = np.arange(counts.sum()) + (first - counts.cumsum() + counts).repeat(counts)
    return which, ticks[which] + (new[:-1] - old[source]).repeat(counts)


def _settings(donor: Score, index: int) -> Track:
    """The track without notes, with the instrument and mix that its middle note has."""
    track = donor.tracks[index]
    tick = int(track.start[len(track) // 2]) if len(track) else 0
    then = cut(donor.replace(tracks=[track]), tick, tick + 1).tracks[0]
    controls: Controls = then.controls[np.isin(then.controls.number, _MIX_CONTROLS)]
    return Track.of(name=track.name, program=then.program, is_drum=track.is_drum, controls=controls)


def _split(start: Ints, end: Ints, changes: Ints, beat: int) -> tuple[Ints, Ints, Ints]:
    """Strike notes anew at the `changes` that they outlast by a beat: note, start and end."""
    first = changes.searchsorted(start + beat // 2)
    counts = 1 + np.maximum(changes.searchsorted(end - beat, side="right") - first, 0)
    note = np.arange(len(start)).repeat(counts)
    nth = np.arange(len(note)) - (counts.cumsum() - counts)[note]
    padded = np.append(changes, 0)
    return (
        note,
        np.where(nth == 0, start[note], padded[first[note] + nth - 1]),
        np.where(nth == counts[note] - 1, end[note], padded[first[note] + nth]),
    )


def _on_chords(pitch: Ints, old: Harmony, was: Ints, new: Harmony, now: Ints) -> Ints:
    """Move each pitch with the root, from row `was` to row `now`. Thirds and fifths adapt."""
    before, after = _TRIADS[old.quality[was]], _TRIADS[new.quality[now]]
    is_member = (pitch - old.root[was])[:, None] % 12 == before
    step = (new.root[now] - old.root[was] + 5) % 12 - 5
    moved = pitch + step + ((after - before) * is_member).sum(axis=1)
    return np.asarray(moved + 12 * (moved < min(pitch.min(), 28)))


def _chroma_under(track: Track, notes: Ints) -> Floats:
    """The share that each pitch class has of `notes`, while each note of `track` sounds."""
    edges = np.union1d(track.start, track.end)
    total = np.vstack([np.zeros(12), chroma(notes, edges).cumsum(axis=0)])
    heard = total[edges.searchsorted(track.end)] - total[edges.searchsorted(track.start)]
    return np.asarray(heard / (heard.sum(axis=1, keepdims=True) + 1e-9))
