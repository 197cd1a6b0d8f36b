"""Crossover on the notes of any two songs: swapping in a track, and joining them."""

import numpy as np

from descant.arranging.joining import in_turn, with_joins
from descant.measures.copy_guard import CopyGuard
from descant.measures.fingerprint import line
from descant.score import (
    PAN,
    VOLUME,
    Controls,
    Ints,
    Score,
    Tempos,
    Track,
    apply_pedal,
    compass,
    cut,
    rescale,
)
from descant.score.swing import apply_swing, straighten
from descant.theory import Section, find_key, find_roles, find_sections
from descant.theory.fitting import fit_track, in_note_values_for, into_key, without_overlaps
from descant.theory.playability import made_playable

_GROWTH = 1.2  # a joined song aims to be this much longer than the longer of the two


def matching_tracks(host: Score, donor: Score) -> list[tuple[int, int]]:
    """The pairs of a host's and a donor's track that have one role; failing that, any pitched."""
    ours, theirs = find_roles(host), find_roles(donor)
    pairs = [
        (host_index, index)
        for host_index, own in enumerate(host.tracks)
        for index, other in enumerate(donor.tracks)
        if len(own) and len(other) and own.is_drum == other.is_drum
    ]
    return [
        (host_index, index) for host_index, index in pairs if ours[host_index] == theirs[index]
    ] or pairs


def swapped_track(
    host: Score, host_index: int, donor: Score, index: int, *, own_instrument: bool
) -> Track:
    """Track `index` of `donor`, to play in place of track `host_index` of `host`.

    It follows the host's form, key, chords, tempo and swing, rests in the bars where the old track
    rested, and has its name, level and last bar. With `own_instrument` it brings its instrument.
    """
    old = host.tracks[host_index]
    donor = rescale(straighten(apply_pedal(donor)), host.ticks_per_quarter)
    donor = in_note_values_for(donor, host.tempo).replace(tempos=Tempos.of((0, host.tempo)))
    rest = host.replace(tracks=[track for track in host.tracks if track is not old])
    new = fit_track(_mapped_to_form(donor, index, host), index, rest)
    (new,) = apply_swing(host.replace(tracks=[new])).tracks
    last = host.bar_at(old.start[-1]) if host.bar_at(old.start[-1]) >= host.bars > 4 else -1
    bar, played = (
        host.bar_at(new.start),
        host.bar_at(np.append(old.start, old.start + old.duration // 2)),
    )
    notes = new.notes[np.isin(bar, played) & (bar != last)]
    if not len(notes):
        return old
    program = new.program if own_instrument else old.program
    if not old.is_drum:
        notes[:, 2] = _in_register(notes[:, 2], old.pitch, program, own_instrument)
    level = np.median(old.velocity) / np.median(notes[:, 3])
    notes[:, 3] = np.rint(notes[:, 3] * level).clip(1, 127)
    notes = np.concatenate([notes, old.notes[host.bar_at(old.start) == last]])
    controls: Controls = old.controls[np.isin(old.controls.number, (VOLUME, PAN))]
    settings = {"name": old.name, "program": program, "is_drum": old.is_drum, "controls": controls}
    return made_playable(without_overlaps(Track.of(notes.tolist(), **settings)), host)


def joined(first: Score, second: Score) -> Score:
    """`first` up to its ending, and then the later sections of `second` in its key and tempo."""
    length = _GROWTH * max(first.seconds, second.seconds)
    second = rescale(second, first.ticks_per_quarter)
    second = into_key(second, find_key(second), find_key(first))
    second = in_note_values_for(second, first.tempo)
    tempos = Tempos(second.tempos.tick, second.tempos.bpm * first.tempo / second.tempo)
    second = second.replace(tempos=tempos, keys=first.keys[:1])
    sections = find_sections(first)
    leave = sections[-1].start if len(sections) > 2 else int(first.barlines[-1])
    needed = length - first.to_seconds(leave)
    starts = [each.start for each in find_sections(second)]
    enter = max((s for s in starts if second.seconds - second.to_seconds(s) >= needed), default=0)
    if second.seconds < needed:
        leave = int(first.barlines[-1])
    head = cut(first, 0, leave).replace(end_tick=leave)
    tail = cut(second, enter, int(second.barlines[-1]))
    halves = [with_joins(head, crash=False, fill=True), with_joins(tail, crash=True, fill=False)]
    return in_turn([apply_pedal(half) for half in halves], [0, 0])


def without_copies(track: Track, guard: CopyGuard, ticks_per_quarter: int) -> Track:
    """`track` without the onsets that would complete a copy of training music."""
    while not track.is_drum:
        ticks, pitches = line(track, ticks_per_quarter)
        if not (copies := guard.copies(pitches)).any():
            break
        first = np.flatnonzero(copies & ~np.roll(copies, 1))
        track = track.select(~np.isin(ticks.searchsorted(track.start, side="right") - 1, first))
    return track


def _mapped_to_form(donor: Score, index: int, host: Score) -> Score:
    """`donor` laid out bar by bar in the sections of `host`, so that it returns where they do."""
    starts = donor.tracks[index].start

    def busy(section: Section) -> float:
        inside = starts[(starts >= section.start) & (starts < section.end)]
        return len(np.unique(donor.bar_at(inside))) / section.bars

    offered = find_sections(donor)
    most = max(map(busy, offered), default=0)
    offered = [section for section in offered if busy(section) >= 0.4 * most]
    sections = find_sections(host) if offered else []
    # A section takes the donor's longest of its name, or else the one that is taken least.
    by_name = {each.name: each for each in sorted(offered, key=lambda each: each.bars)}
    chosen = {each.name: by_name[each.name] for each in sections if each.name in by_name}
    source = np.arange(host.bars) % max(donor.bars, 1) + 1
    for section in sections:
        spare = min(by_name.values(), key=lambda s: ([*chosen.values()].count(s), -s.bars))
        taken = chosen.setdefault(section.name, spare)
        own = source[max(int(host.bar_at(section.start)), 1) - 1 :][: section.bars]
        own[:] = max(donor.bar_at(taken.start), 1) + np.arange(len(own)) % taken.bars
    lines = host.barlines[1 - host.first_bar :]
    old = donor.barlines[(source - donor.first_bar).clip(0, len(donor.barlines) - 2)]
    tracks = []
    for track in donor.tracks:
        first = track.start.searchsorted(old)
        counts = track.start.searchsorted(old + np.diff(lines)) - first
        notes = track.notes[
            np.arange(counts.sum()) + (first - counts.cumsum() + counts).repeat(counts)
        ]
        notes[:, :2] += (lines[:-1] - old).repeat(counts)[:, None]
        tracks.append(track.with_notes(*notes.T))
    return donor.replace(tracks=tracks, meters=host.meters, pickup=host.pickup, end_tick=0)


def _in_register(pitch: Ints, old: Ints, program: int, own_instrument: bool) -> Ints:
    """Move a part by octaves to where the `old` one lay, and single notes into the compass."""
    if not own_instrument:
        pitch = pitch + 12 * round(float(np.median(old) - np.median(pitch)) / 12)
    low, high, _ = compass(program)
    middle = int(np.median(pitch))
    low, high = min(low, middle - 6), max(high, middle + 6)
    octaves = np.ceil(np.maximum(low - pitch, 0) / 12) - np.ceil(np.maximum(pitch - high, 0) / 12)
    return np.asarray((pitch + 12 * octaves).clip(0, 127), np.int64)
