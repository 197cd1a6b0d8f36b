"""A style from songs: each song's accompaniment becomes a line-up, with its commonest patterns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from descant.arranging.feel import played_swing, swing_table
from descant.arranging.patterns import LEVELS, QUARTER, SIXTEENTH, Stroke
from descant.arranging.style import STRAIGHT, Style, Swing
from descant.arranging.style_text import parse_style
from descant.arranging.transcription import (
    degree_of,
    drum_notes,
    drum_text,
    on_grid,
    pitched_text,
)
from descant.arranging.tune import melody_index
from descant.errors import DescantError
from descant.score import Chord, Ints, Meter, Score, Track, compass, pitch_name, rescale
from descant.score import general_midi as gm
from descant.score.lead_sheet import LeadSheet
from descant.score.swing import straighten
from descant.text import printable
from descant.theory.chord_scores import TRIADS
from descant.theory.chords import find_chords
from descant.theory.grid import has_grid
from descant.theory.keys import find_key
from descant.theory.roles import find_roles

_MOST_BARS = 256  # that are read of a song
_MOST_PARTS = {"chords": 3, "pad": 1, "bass": 1}
_LEAST_PRESENCE = 0.12  # the share of the bars in which a track must play to count
_PRESENT_AT_LEVEL = 0.4  # the share of a level's bars in which a part must play to be in it
_PATTERNS_A_LEVEL, _MOST_FILLS = 3, 3
_LEAST_TYPICAL = 0.7  # of the best pattern's likeness to its level's average bar
_ARPEGGIO = 0.85  # a line with this share of chord tones is accompaniment, not a tune
_POWER_CHORDS = 0.6  # the share of a part's chords that must be bare fifths
_LEFT_HAND = 53  # a keyboard's notes below F3 are its left hand's
_HIGHEST_ROOTS = (72, 33)  # of an arpeggio, and of a bass: A1
_ROOT_BELOW = 4  # semitones by which a bass figure's root may lie under its lowest note
_DRUM_VELOCITY = 104  # the loud strokes of every drummer are brought to this
_PIANO, _WARM_PAD, _FINGER_BASS = 0, 89, 33
_SOUND_EFFECTS = (55, *gm.SYNTH_EFFECTS)  # the orchestra hit and the synth effects
_TEMPO_SPREAD = 0.06
_FILL_DRUMS = (*gm.SNARES, *gm.TOMS)

Bars = dict[int, list[Stroke]]
"""The strokes of each bar that has any, from its barline."""


@dataclass(frozen=True)
class Accompaniment:
    """What one song teaches: its feel, and the text of each part without its heading."""

    meter: Meter
    tempo: float
    swing: Swing
    parts: tuple[tuple[str, str], ...]
    """Each part's role and lines."""
    bars: int
    regularity: float
    """From 0 to 1: how like the patterns its bars are. An irregular song is poorly imitated."""

    @property
    def roles(self) -> set[str]:
        """The roles of its band."""
        return {role for role, _ in self.parts}


class _Song(NamedTuple):
    """A song's bars in its main meter, and its chords."""

    meter: Meter
    starts: Ints
    chord_ticks: Ints
    chords: list[Chord]

    @property
    def length(self) -> int:
        return self.meter.bar_length(QUARTER)

    def locate(self, ticks: Ints) -> tuple[Ints, Ints]:
        """The bar of each of `ticks`, or -1 outside them all, and its place on that bar's grid."""
        bar = (self.starts.searchsorted(ticks + SIXTEENTH // 2, side="right") - 1).clip(0)
        place = on_grid(ticks - self.starts[bar])
        return np.where((place >= 0) & (place < self.length), bar, -1), place

    def chord_rows(self, ticks: Ints) -> Ints:
        return np.asarray(
            (self.chord_ticks.searchsorted(ticks + SIXTEENTH // 2, "right") - 1).clip(0)
        )


def learn_song(score: Score, name: str) -> Style:
    """The style of one song's band. Its tune is left out."""
    return learn_style(name, [accompaniment_of(score)])


def learn_style(name: str, songs: Sequence[Accompaniment], header: str = "") -> Style:
    """The style whose line-ups are those of `songs`. `header` has further lines of settings."""
    name = printable(name)
    meters = [meter for meter, _ in Counter(song.meter for song in songs).most_common()]
    low, high = np.percentile([song.tempo for song in songs], (15, 85))
    lines = [
        f"meters: {', '.join(map(str, meters))}",
        f"tempo: {low:.0f}-{high:.0f}",
        header or f"about: Learned from {len(songs)} song{'s' * (len(songs) > 1)}.",
    ]
    for number, song in enumerate(songs, 1):
        prefix = f"song {number} " * (len(songs) > 1)
        roles = [role for role, _ in song.parts]
        names = [
            prefix + role + f" {roles[: index + 1].count(role)}" * (roles.count(role) > 1)
            for index, role in enumerate(roles)
        ]
        low, high = np.clip(song.tempo * (1 + _TEMPO_SPREAD * np.array([-1, 1])), 10, 600)
        lines += ["", f"[line-up {prefix.strip() or 'band'}]", f"parts: {', '.join(names)}"]
        lines += [f"meters: {song.meter}", f"tempo: {low:.0f}-{high:.0f}"]
        lines += [f"swing: {song.swing.percent:.0f}"] * (song.swing.percent != STRAIGHT)
        for part_name, (role, text) in zip(names, song.parts, strict=True):
            lines += ["", f"[{part_name}]", f"role: {role}", text]
    return parse_style("\n".join(lines), name)


def accompaniment_of(score: Score, *, drums: bool = True) -> Accompaniment:
    """The patterns of the band in `score`; without `drums`, of its pitched players alone."""
    if score.note_count and not has_grid(score):
        raise DescantError(
            "it has no steady beat to learn patterns from. Give a song that was sequenced, or "
            "played to a click."
        )
    score = rescale(score, QUARTER)
    swing = played_swing(score) or Swing()
    score = straighten(
        score if len(score.swing) else score.replace(swing=swing_table(score, swing))
    )
    song = _song(score)
    roles, lead = find_roles(score), melody_index(score)
    if lead is not None and roles[lead] in _MOST_PARTS and len(score.tracks[lead].lyrics) == 0:
        lead = None  # a soloist who plays chords is the accompaniment
    kits = [drum_notes(track) for track in score.tracks if track.is_drum and drums]
    kit = _drum_bars(np.concatenate([np.zeros((0, 3), np.int64), *kits]), song)
    players = _players(score, roles, lead, song)
    if not kit and not players:
        raise DescantError(
            "it has no accompaniment to learn from: no drums, bass or chords. Give a band's song."
        )
    levels = _bar_levels([kit, *(bars for _, _, bars, _ in players)])
    parts = [("lead", f"instruments: {_lead_program(score, lead)}")]
    likeness = []
    for index, (role, track, bars, settings) in enumerate(players):
        is_core = role == "bass" or index == 0
        lines, typical = _grooves(bars, levels, song, float(np.median(track.velocity)), is_core)
        parts.append((role, "\n".join([*settings, *lines])))
        likeness.append(typical)
    # Riffs and bare fifths leave a new song's chords unsaid, so there a soft pad says them.
    chordal = [text for role, text in parts if role in ("chords", "pad")]
    if unsaid := [n for n in LEVELS if not any(_plays_whole_chords(text, n) for text in chordal)]:
        grooves = [f"groove {level}: x?" for level in unsaid]
        parts.append(("pad", "\n".join([f"instruments: {_WARM_PAD}", "volume: -3", *grooves])))
    if kit:
        lines, typical = _grooves(kit, levels, song, None, not players)
        parts.append(("drums", "\n".join(["vary: 0.2", "fastest: 12", *lines, *_fills(kit, song)])))
        likeness.append(typical)
    tempo = float(np.clip(score.tempo, 10, 600))
    regularity = float(np.mean(likeness))
    return Accompaniment(song.meter, tempo, swing, tuple(parts), len(levels), regularity)


def _song(score: Score) -> _Song:
    lines = score.barlines[1 - score.first_bar :][: _MOST_BARS + 1]
    meters = [score.meter_at(tick) for tick in lines[:-1].tolist()] if len(score.meters) > 1 else []
    meter = Counter(meters).most_common(1)[0][0] if meters else score.meter_at()
    if meter.denominator not in (1, 2, 4, 8, 16) or meter.numerator > 32 or meter.quarters > 16:
        raise DescantError(f"its meter, {meter}, is none that a style can have. Give another song.")
    starts = lines[:-1][np.diff(lines) == meter.bar_length(QUARTER)]
    starts = starts if len(starts) else lines[:1]
    if spans := LeadSheet(score).harmony:
        return _Song(meter, starts, np.array([s.start for s in spans]), [s.chord for s in spans])
    found = find_chords(score, key=find_key(score), vocabulary=TRIADS).changes()
    return _Song(meter, starts, found.tick, found.chords() or [Chord(0)])


def _lead_program(score: Score, lead: int | None) -> int:
    program = _PIANO if lead is None else int(np.bincount(score.tracks[lead].programs).argmax())
    unfit = (*_SOUND_EFFECTS, *gm.EFFECTS, *gm.BASS_INSTRUMENTS, *gm.SYNTH_PADS, gm.TIMPANI)
    return _PIANO if program in unfit else program


def _players(
    score: Score, roles: list[str], lead: int | None, song: _Song
) -> list[tuple[str, Track, Bars, list[str]]]:
    """The role, track, bars and settings of the accompanists who play most, chords first."""
    roots = np.array([chord.root for chord in song.chords])
    members = np.array([np.isin(range(12), chord.pitch_classes) for chord in song.chords])
    candidates = []
    for index, (role, track) in enumerate(zip(roles, score.tracks, strict=True)):
        if index == lead or track.is_drum or not len(track) or track.program in gm.EFFECTS:
            continue
        bar, _ = song.locate(track.start)
        track = track.select(bar >= 0)
        presence = len(np.unique(bar[bar >= 0])) / len(song.starts)
        if presence < _LEAST_PRESENCE or track.program == gm.TIMPANI:
            continue
        if role in ("counter", "lead"):
            if members[song.chord_rows(track.start), track.pitch % 12].mean() < _ARPEGGIO:
                continue
            if np.median(track.pitch) < _LEFT_HAND:  # a second bass
                continue
            role, presence = "chords", presence / 2
        candidates.append((-presence, index, role, track))
    players: list[tuple[str, Track, Bars, list[str]]] = []
    for _, _, role, track in sorted(candidates, key=lambda each: each[:2]):
        same_role = [each for each in players if each[0] == role]
        # A doubled track adds nothing.
        if len(same_role) < _MOST_PARTS[role] and not any(
            np.array_equal(on_grid(track.start), on_grid(other.start)) for _, other, *_ in same_role
        ):
            players.append((role, track, *_pitched_bars(role, track, roots, song)))
    order = list(_MOST_PARTS)
    return sorted(players, key=lambda each: order.index(each[0]))


def _pitched_bars(role: str, track: Track, roots: Ints, song: _Song) -> tuple[Bars, list[str]]:
    """The strokes of `track` by bar, and the settings of its part."""
    program = int(np.bincount(track.programs).argmax())
    if program in (*_SOUND_EFFECTS, *gm.EFFECTS):
        program = _FINGER_BASS if role == "bass" else _WARM_PAD
    bar, place = song.locate(track.start)
    rows = song.chord_rows(song.starts[bar] + place)
    has_hands = role != "bass" and program in gm.KEYBOARDS and track.pitch.max() > _LEFT_HAND + 7
    lane = (track.pitch < _LEFT_HAND) & has_hands
    onsets: dict[tuple[int, int, int], list[int]] = {}
    for note, key in enumerate(zip(bar.tolist(), place.tolist(), lane.tolist(), strict=True)):
        onsets.setdefault(key, []).append(note)

    pitch, length, velocity = (c.tolist() for c in (track.pitch, track.duration, track.velocity))
    is_chord = {
        key: role != "bass" and not key[2] and len({pitch[n] % 12 for n in notes}) > 1
        for key, notes in onsets.items()
    }
    singles = [notes[0] for key, notes in onsets.items() if not is_chord[key]]
    stacked = [notes for key, notes in onsets.items() if is_chord[key]]
    # Degrees count from a root in the octave where the part's low notes lie.
    lowest_root = int(np.percentile(track.pitch[singles], 10)) if singles else 36
    lowest_root = int(np.clip(lowest_root, compass(program)[0], _HIGHEST_ROOTS[role == "bass"]))
    lowest_in_bar = np.full(len(song.starts), 127)
    np.minimum.at(lowest_in_bar, bar, track.pitch)
    bars: Bars = {}
    for key in sorted(onsets):
        notes, (index, start, hand) = onsets[key], key
        symbol, first = "x", notes[0]
        if not is_chord[key]:
            row = rows[first]
            low = lowest_in_bar[index] - _ROOT_BELOW if role == "bass" else lowest_root
            root = low + (roots[row] - low) % 12
            is_stable = length[first] >= QUARTER or role == "pad"
            symbol = degree_of(pitch[first] - root, song.chords[row], stable=is_stable)
        end = start + max(length[note] for note in notes)
        bars.setdefault(index, []).append(Stroke(start, end, symbol, velocity[first], int(hand)))

    settings = [f"instruments: {program}", "fastest: 12"]
    settings += [f"roots: {pitch_name(lowest_root)}"] * bool(singles)
    if stacked:
        fifths = [
            {(pitch[n] - pitch[notes[0]]) % 12 for n in notes} in ({0, 7}, {0, 5})
            for notes in stacked
        ]
        middle = int(np.clip(np.median([pitch[n] for notes in stacked for n in notes]), 57, 72))
        kind = "power" if np.mean(fifths) >= _POWER_CHORDS and program in gm.GUITARS else "close"
        settings += [
            f"voicing: {kind}",
            f"range: {pitch_name(middle - 9)}-{pitch_name(middle + 9)}",
        ]
    return bars, settings


def _plays_whole_chords(text: str, level: int) -> bool:
    """Whether a part has chords in every bar at `level`, on an instrument that can hold them."""
    grooves = re.findall(r"^groove (\d)(?:-(\d))? .*: ([^;\n]*)", text, re.MULTILINE)
    bars = [
        bar
        for low, high, steps in grooves
        if int(low) <= level <= int(high or low)
        for bar in steps.split("|")
    ]
    program = int(text.split()[1])
    has_chords = bool(bars) and all("x" in bar for bar in bars)
    return has_chords and "voicing: close" in text and compass(program)[2] >= 4


def _drum_bars(notes: Ints, song: _Song) -> Bars:
    if not len(notes):
        return {}
    bar, place = song.locate(notes[:, 0])
    velocity = (notes[:, 2] * _DRUM_VELOCITY / np.percentile(notes[:, 2], 85)).astype(np.int64)
    rows = np.column_stack([bar, place, notes[:, 1], velocity])
    rows = rows[(bar >= 0) & ~np.isin(notes[:, 1], gm.CRASHES)]
    bars: Bars = {}
    for index, start, drum, loudness in rows[np.lexsort(rows.T[::-1])].tolist():
        bars.setdefault(index, []).append(Stroke(start, start, str(drum), loudness))
    return bars


def _bar_levels(parts: list[Bars]) -> dict[int, int]:
    """A level from 2 to 4 for each bar that has notes, by how many play and how busily."""
    fullness: Counter[int] = Counter()
    for bars in parts:
        most = max(map(len, bars.values()), default=1)
        for index, strokes in bars.items():
            fullness[index] += 100 + 50 * len(strokes) // most
    # Whole groups of four bars share a level, so that a fill does not make one of its own.
    groups = {n // 4: np.mean([fullness[n // 4 * 4 + b] for b in range(4)]) for n in fullness}
    thirds = np.percentile(list(groups.values()), (33, 66))
    return {n: 2 + int((groups[n // 4] >= thirds).sum()) for n in fullness}


def _grooves(
    bars: Bars, levels: dict[int, int], song: _Song, velocity: float | None, is_core: bool
) -> tuple[list[str], float]:
    """The lines of a part's typical pairs of bars at each level, and how typical the best are.

    `velocity` is a pitched part's usual one, and None for drums. A core part plays at level 1 too.
    """
    found: dict[str, list[list[int]]] = {}  # by pattern: lowest level, highest and count
    likeness = []
    meter = f" in {song.meter}" * (song.meter != Meter(4, 4))
    for level in LEVELS[1:]:
        at_level = [index for index, own in levels.items() if own == level]
        played = [index for index in at_level if index in bars]
        is_absent = len(played) < _PRESENT_AT_LEVEL * len(at_level) or not played
        if is_absent and not (is_core or velocity is None or level == LEVELS[-1]):
            continue
        firsts = sorted({index // 2 * 2 for index in (bars if is_absent else played)})
        pairs = [(bars.get(first, []), bars.get(first + 1, [])) for first in firsts]
        typical = _typical(pairs, by_symbol=velocity is None)
        likeness.append(typical[0][2])
        for pair, count, _ in typical:
            same = [s[:1] + s[2:3] for s in pair[0]] == [s[:1] + s[2:3] for s in pair[1]]
            kept = pair[:1] if same else pair
            text = (
                pitched_text(kept, song.length, velocity)
                if velocity
                else drum_text(kept, song.length)
            )
            runs = found.setdefault(text, [])
            if runs and runs[-1][1] == level - 1:
                runs[-1][1:] = level, max(count, runs[-1][2])
            else:
                runs.append([1 if level == 2 and is_core else level, level, count])
    lines = [
        f"groove {low}{f'-{high}' * (high > low)}{meter} weight {count}: {text}"
        for text, runs in found.items()
        for low, high, count in runs
    ]
    return lines, float(np.mean(likeness))


def _typical(
    pairs: list[tuple[list[Stroke], list[Stroke]]], *, by_symbol: bool
) -> list[tuple[tuple[list[Stroke], list[Stroke]], int, float]]:
    """The few `pairs` that best stand for all, each with its count and its likeness to the mean."""
    rhythms: dict[frozenset[tuple[int, int, str]], list[int]] = {}
    for index, pair in enumerate(pairs):
        onsets = ((n, s.start, s.symbol if by_symbol else "") for n in (0, 1) for s in pair[n])
        rhythms.setdefault(frozenset(onsets), []).append(index)
    mean: Counter[tuple[int, int, str]] = Counter()
    for rhythm, indexes in rhythms.items():
        mean.update(dict.fromkeys(rhythm, len(indexes)))
    norm = sum(count**2 for count in mean.values()) ** 0.5
    likeness = {r: sum(mean[onset] for onset in r) / (norm * len(r) ** 0.5) for r in rhythms}
    ranked = sorted(rhythms, key=lambda r: -likeness[r] * len(rhythms[r]) ** 0.5)
    chosen = []
    for rhythm in ranked[:_PATTERNS_A_LEVEL]:
        if likeness[rhythm] >= _LEAST_TYPICAL * likeness[ranked[0]]:
            figures = [tuple(s.symbol for bar in pairs[n] for s in bar) for n in rhythms[rhythm]]
            commonest = rhythms[rhythm][figures.index(Counter(figures).most_common(1)[0][0])]
            chosen.append((pairs[commonest], len(figures), likeness[rhythm]))
    return chosen


def _fills(kit: Bars, song: _Song) -> list[str]:
    """The second halves of fourth bars with snares and toms that the bar before lacks."""
    middle = song.meter.divide(2, QUARTER)[1] // SIXTEENTH * SIXTEENTH
    meter = f" in {song.meter}" * (song.meter != Meter(4, 4))
    found: Counter[str] = Counter()
    for before, index in pairwise(sorted(kit)):
        tail = [stroke for stroke in kit[index] if stroke.start >= middle]
        usual = {(stroke.start, stroke.symbol) for stroke in kit[before]}
        fresh = [
            s for s in tail if int(s.symbol) in _FILL_DRUMS and (s.start, s.symbol) not in usual
        ]
        if index % 4 == 3 and len(fresh) >= 3:
            found[drum_text([tail], song.length)] += 1
    return [f"fill{meter}: {text}" for text, _ in found.most_common(_MOST_FILLS)]
