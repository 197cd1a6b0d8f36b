"""Joining passages of existing songs into one piece: an intro, fills, an ending, shared tracks."""

from collections.abc import Sequence

import numpy as np

from descant.score import VOLUME, Controls, Key, Score, Track, Values, cut, join
from descant.score import general_midi as gm
from descant.score.controllers import AT_REST, PARAMETERS, PEDALS
from descant.theory.fitting import without_overlaps
from descant.theory.roles import find_roles

_FILL = (gm.SNARE, gm.SNARE, gm.MID_TOM, gm.FLOOR_TOM)
_CHANNELS = 15
_CHORDAL = range(29)  # keyboards, mallets, organs and clean guitars
_LOWEST_THIRD = 55
_MIX = {number: value for number, value in AT_REST.items() if number not in PEDALS}
_BEND_RANGE = {101: 0, 100: 0, 6: 2}  # two semitones
_DEFAULT_CONTROLS = Controls.of(*((0, *control) for control in (_MIX | _BEND_RANGE).items()))


def opening(music: Score) -> Score:
    """The first half of `music`, without its tunes and drums where something else is left."""
    half = cut(music, 0, music.bar_start(max(music.bars // 2, 1) + 1))
    playing = [(t, role) for t, role in zip(half.tracks, find_roles(music), strict=True) if len(t)]
    harmony = any(role in ("chords", "pad") for _, role in playing)
    kept = ("bass", "chords", "pad") if harmony else ("bass", "counter")
    backing = [track for track, role in playing if role in kept]
    on_time = any(track.start[0] < music.ticks_per_quarter for track in backing)
    return half.replace(tracks=backing) if on_time else half


def ending(music: Score, key: Key) -> Score:
    """A bar in which the players of `music` hold the tonic chord, each in its own register."""
    last = cut(music, music.bar_start(music.bars), music.end_tick)
    length = music.end_tick - music.bar_start(music.bars)
    tracks: list[Track] = []
    for track, whole, role in zip(last.tracks, music.tracks, find_roles(music), strict=True):
        middle, velocity = int(np.median(whole.pitch)), int(np.median(whole.velocity))
        root = middle + (key.tonic - middle + 6) % 12 - 6
        pitches = [root]
        if role == "drums":
            pitches = [] if any(other.is_drum for other in tracks) else [gm.KICK, gm.CRASH]
        elif role == "counter" and len(music.tracks) > 3:
            pitches = []
        elif role in ("chords", "pad"):
            thin = track.program in gm.DISTORTED_GUITARS or root < 48
            pitches = [root, root + 7] if thin else [root - 5, root, root + 4 - key.minor]
        if notes := [(0, length, pitch, velocity) for pitch in pitches if 0 <= pitch < 128]:
            settings = {"controls": track.controls.between(0, 1), "is_drum": track.is_drum}
            tracks.append(Track.of(notes, program=track.program, **settings))
    return last.replace(tracks=_with_whole_triad(tracks, key), end_tick=length)


def _with_whole_triad(tracks: list[Track], key: Key) -> list[Track]:
    """`tracks`, with any missing third or fifth added to the one best suited to chords."""
    pitched = [track for track in tracks if not track.is_drum]
    heard = {pitch % 12 for track in pitched for pitch in track.pitch.tolist()}
    missing = {(key.tonic + step) % 12 for step in (4 - key.minor, 7)} - heard
    if not pitched or not missing:
        return tracks
    player = max(
        pitched,
        key=lambda t: (t.program in _CHORDAL, t.program not in gm.DISTORTED_GUITARS, t.pitch[-1]),
    )
    start, end, top, velocity = player.notes[-1].tolist()
    floor = max(top - 12, _LOWEST_THIRD)
    added = [(start, end, floor + (note - floor) % 12, velocity) for note in missing]
    fuller = player.with_notes(*np.concatenate([player.notes, added]).T)
    return [fuller if track is player else track for track in tracks]


def with_joins(music: Score, *, crash: bool, fill: bool) -> Score:
    """`music` with a cymbal on its first beat and a fill for its last, if it has a drum kit."""
    hits = [int(np.isin(t.pitch, gm.KICKS + gm.SNARES).sum()) * t.is_drum for t in music.tracks]
    if not any(hits):
        return music
    index = int(np.argmax(hits))
    kit, step = music.tracks[index], music.ticks_per_quarter // 4
    level = int(np.percentile(kit.velocity, 75))
    added = [(0, step, gm.CRASH, level)] * crash
    if fill and (first := music.end_tick - len(_FILL) * step) > 0:
        kit = kit.select((kit.start < first) | (kit.pitch <= gm.KICK))
        added += [
            (first + n * step, first + (n + 1) * step, drum, level) for n, drum in enumerate(_FILL)
        ]
    kit = without_overlaps(kit.with_notes(*np.concatenate([kit.notes, Track.of(added).notes]).T))
    return music.replace(tracks=[kit if i == index else t for i, t in enumerate(music.tracks)])


def in_turn(sections: Sequence[Score], decibels: Sequence[float]) -> Score:
    """`sections` one after another, each changed in level, on as few tracks as MIDI has channels.

    An instrument keeps its track from section to section. When the channels run out, the track
    that has rested longest changes instrument.
    """
    outputs: list[Track] = []  # the tracks of the result, without notes
    playing: list[tuple[int, int]] = []  # each output's last section and program
    placed = []
    for number, (section, change) in enumerate(zip(sections, decibels, strict=True)):
        tracks = []
        for track in sorted(filter(len, section.tracks), key=lambda track: track.is_drum):
            free = [
                i
                for i, s in enumerate(outputs)
                if s.is_drum == track.is_drum and playing[i][0] < number
            ]
            same = [i for i in free if playing[i][1] == track.program or track.is_drum]
            if same or (free and sum(not output.is_drum for output in outputs) >= _CHANNELS):
                index = same[0] if same else min(free, key=playing.__getitem__)
            else:
                index, twins = len(outputs), sum(s.instrument == track.instrument for s in outputs)
                name = track.instrument + f" ({twins + 1})" * (twins > 0)
                outputs.append(Track.of(name=name, program=track.program, is_drum=track.is_drum))
                playing.append((number, track.program))
            playing[index] = (number, track.program)
            tracks.append(_on_track(track, outputs[index], change))
        placed.append(section.replace(tracks=_one_kit(tracks)))
    whole = join(placed)
    return whole.replace(tracks=sorted(whole.tracks, key=lambda track: track.is_drum))


def _one_kit(tracks: list[Track]) -> list[Track]:
    """`tracks` with all drums on the first drum track, since MIDI has one channel for them."""
    kits = [track for track in tracks if track.is_drum]
    if len(kits) < 2:
        return tracks
    kit = max(kits, key=len).with_notes(*np.concatenate([kit.notes for kit in kits]).T)
    kit = without_overlaps(kit.replace(name=kits[0].name, program=kits[0].program))
    return [*(track for track in tracks if not track.is_drum), kit]


def _on_track(track: Track, output: Track, decibels: float) -> Track:
    """`track` under the name of `output`, starting with every control as it needs it."""
    own = track.controls[np.isin(track.controls.number, [*_MIX, *PARAMETERS])]
    tick, number, value = Controls.chained([_DEFAULT_CONTROLS, own]).columns
    volume = np.rint(value * 10 ** (decibels / 40)).clip(0, 127)  # level goes by its square
    programs = [Values.of((0, track.program))] * (track.program != output.program)
    return output.with_notes(*track.notes.T).replace(
        controls=Controls(tick, number, np.where(number == VOLUME, volume, value)),
        program_changes=Values.chained([*programs, track.program_changes]),
        bends=track.bends,
    )
