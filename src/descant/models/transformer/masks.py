"""Hard constraints on each sampled pitch, gap and length, as Boolean masks."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from descant.arranging.constraints import PITCHES, PITCHES_IN_SET, apply_masks, in_range, mask_of
from descant.measures.copy_guard import CopyGuards
from descant.models.transformer.feature_builder import FeatureBuilder, PartSpan
from descant.models.transformer.features import CUE, ONSETS, STRONG, WAIT, voices_label
from descant.models.transformer.part_specs import PartSpec
from descant.models.transformer.playable import Playability
from descant.models.transformer.quantized import LENGTHS
from descant.models.transformer.step_grid import QUARTER
from descant.models.transformer.voicing import melody_between, voicings
from descant.score import DRUMS, Bools, Ints
from descant.score.pitch_sets import CHROMATIC

_MOST_SILENT_BARS = {0: 1, 1: 8, 2: 3, 3: 1}  # the longest silence, by `ControlAttributes.cover`
# How many bars in a row may equal the bar one, or two, before them.
_REPEATS = {"lead": (2, 6), "counter": (3, 6)}
_OTHER_REPEATS = (7, 14)
_MOST_REPEATED_NOTES = {"lead": 8, "counter": 8, "bass": 16}  # the most in a row
_DRONE_BARS = 2  # so many bars of one pitch are enough for a bass
_PEDAL = 3  # so many notes of one pitch may a bass play before the others must have it too
_ACCOMPANIMENT = ("chords", "pad", "bass")
_MIDDLE_C = 60
_NEVER = 2**62

Bars = dict[int, list[tuple[int, int]]]
"""By the number of a bar, the place in it and the pitch of each note."""


@dataclass(frozen=True)
class SamplingSettings:
    """The constraints and sampling parameters that hold for every part of one call."""

    guards: CopyGuards
    scale: int = CHROMATIC
    """The pitch classes allowed beside those of the chord symbols, as bits."""
    strict: bool = False
    """Whether the scale also rules out doubling what another part plays."""
    typed_chords: bool = False
    """Whether the chords are those of --chords, under whose "N.C." the accompaniment rests."""
    density: float | None = None
    temperature: float = 1.0
    top_p: float = 1.0


class Masks:
    """The masks for one passage, updated note by note. Steps count from the piece's start."""

    def __init__(
        self,
        builder: FeatureBuilder,
        passage: PartSpan,
        spec: PartSpec,
        settings: SamplingSettings,
        opening: bool,
    ) -> None:
        """In a job's `opening` passage, the notes that ring in are the user's and stay whole."""
        self.builder, self.spec, self.settings = builder, spec, settings
        self.origin, (_, self.start, self.end) = builder.origin, passage
        self.lines, part = builder.music.lines, builder.music.parts[passage.part]
        self.drums = spec.program == DRUMS
        self.in_range = in_range(spec.low, spec.high)
        self.playability = Playability(builder.music, part, spec, self.start)
        self.chords = builder.chords * builder.music.chords_enforced
        self.tones = _allowed_classes(builder, self.chords, spec, settings)
        before = part.between(0, self.start)[-512:]
        self.played = self._by_bar(before)
        self.old = (
            self._by_bar(spec.replaced.between(self.start, self.end)) if spec.replaced else {}
        )
        self.top_line = list(dict(before[:, :2].tolist()).values())
        ends = (before[:, 0] + LENGTHS[before[:, 2]]).tolist() * (opening and not self.drums)
        held = zip(before[:, 1].tolist(), ends, strict=False)
        self.ringing = {pitch: end for pitch, end in held if end > self.start + 1}
        """By pitch, where a note from before the passage ends."""
        self.step, self.together, self.choice = -1, 0, self.in_range
        last_ends = (before[-8:, 0] + LENGTHS[before[-8:, 2]]).tolist() * (not opening)
        self.silent_from, self.length = min(max(last_ends, default=self.start), self.start), 0
        bars = range(self._bar(self.start), self._bar(self.end - 1) + 1)
        self.rests = [self.lines[bar : bar + 2].tolist() for bar in bars if bar in spec.rests]
        """The first step of each bar of rest, and of the bar after it."""
        self.plays_chords = (
            spec.role in ("chords", "pad")
            and spec.attributes.voices >= voices_label(3)
            and not builder.music.solo
        )
        self.chord_voicings: Ints = np.zeros((0, 0), np.int64)
        """The ways to finish the chord that is being struck, if it has to be whole."""

        joins = builder.music.free and not spec.continues and not settings.density
        self.shortest = QUARTER // 4 if joins and spec.is_new else 1
        """The least gap between onsets, so that a pianist's spread chord counts as one."""
        self.open = _joining_steps(builder, passage) if joins else np.ones(len(builder.cues), bool)
        self.copied: dict[int, list[tuple[int, int]]] = {}
        """By step, the pitch and length of each note copied from an earlier bar."""
        for low, high in self.rests:
            self.open[low - self.origin : high - self.origin] = False
        for bar in bars:
            source = builder.music.repeated_bars.get(bar)
            is_known = source is not None and self.lines[source + 1] <= self.start
            if source is not None and is_known and not {bar, source} & spec.rests:
                self._copy_bar(part.between(*self.lines[source : source + 2]), source, bar)
        lyric_onsets = sorted(step for step in spec.lyric_onsets if self.start <= step < self.end)
        if spec.lyric_onsets:
            self.open = np.isin(np.arange(len(self.open)) + self.origin, lyric_onsets)
        # Held notes take up voices, and a note that the user played early takes up its step.
        busy = max(sorted(self.ringing.values(), reverse=True)[spec.voices - 1 :], default=0)
        self.open[: max(busy - self.origin, 0)] = False
        self.open[part.between(self.start, self.end)[:, 0] - self.origin] = False
        if settings.typed_chords and spec.role in _ACCOMPANIMENT and not builder.music.solo:
            self.open &= self.chords[:, 0] > 0
            self.copied = {
                s: notes for s, notes in self.copied.items() if self.open[s - self.origin]
            }
        closing = builder.music.closes and self.end == self.lines[-1]
        self.close = int(self.lines[-2]) if closing else _NEVER
        self.open[self.close + 1 - self.origin :] = False
        self.required_onsets = np.unique(
            [*(lyric_onsets or [*self.copied, *self._changes()]), self.close, _NEVER]
        )
        """The steps on which a note has to start."""

    def _changes(self) -> list[int]:
        """Where a new bass or chord part marks the harmony: on each barline and change."""
        spec, here = self.spec, slice(self.start - self.origin, self.end - self.origin)
        if not spec.is_new or self.settings.density or self.builder.music.free:
            return []
        cues = {"bass": STRONG, "chords": STRONG, "pad": CUE["change"]}.get(spec.role, 0)
        marked = (self.builder.cues[here] & cues > 0) & (self.chords[here, 0] > 0) & self.open[here]
        return list(self.start + marked.nonzero()[0])

    def _bar(self, step: int) -> int:
        return self.builder.first + int(self.builder.bar[step - self.origin])

    def _by_bar(self, notes: Ints) -> Bars:
        found: Bars = {}
        bars = self.lines.searchsorted(notes[:, 0], side="right") - 1
        rows = np.column_stack([bars, notes[:, 0] - self.lines[bars], notes[:, 1]])
        for bar, place, pitch in rows.tolist():
            found.setdefault(bar, []).append((place, pitch))
        return found

    def _copy_bar(self, notes: Ints, source: int, bar: int) -> None:
        low, high = self.lines[bar : bar + 2].tolist()
        self.open[low - self.origin : high - self.origin] = False
        for step, pitch, length, _ in notes.tolist():
            if (step := step + low - int(self.lines[source])) < high:
                self.copied.setdefault(step, []).append((pitch, length))
                self.open[step - self.origin] = True

    def pitches(self, step: int) -> Bools:
        """The pitches that a note on `step` may have."""
        if step != self.step:
            self.choice, self.together = apply_masks(self.in_range, self._pitch_masks(step)), 0
            self.chord_voicings = self._voicings(step)
        if self.chord_voicings.size:
            return mask_of(self.chord_voicings[:, 0])
        if self.together or self.spec.left_hand:
            playable = mask_of(self.playability.additions(step, self.choice))
            self.choice = apply_masks(self.choice, [playable])
        if copied := self.copied.get(step, [])[self.together :]:
            return apply_masks(self.choice, [np.equal(PITCHES, copied[0][0])])
        return self.choice

    def _voicings(self, step: int) -> Ints:
        """The whole chords that may be struck on `step`; none where the part is free."""
        at, voices = step - self.origin, self.spec.voices - self._held(step)
        chord = self.chords[at]
        if (
            not self.plays_chords
            or step in self.copied
            or min(voices, int(chord[0]).bit_count()) < 3
        ):
            return self.chord_voicings[:0]
        ahead = self.builder.cues[at + 1 : at + int(LENGTHS[-1])]
        lasts = 1 + int(np.append(ahead & STRONG > 0, True).argmax())
        melody = melody_between(self.builder.music, step, step + lasts)
        last_top = self.top_line[-1] if self.top_line else 0
        return voicings(chord, self.choice, voices, melody, last_top, self.playability.can_strike)

    def _held(self, step: int) -> int:
        return sum(end > step for end in self.ringing.values())

    def _pitch_masks(self, step: int) -> Iterable[Bools]:
        """Masks for a new note or chord, in order of priority."""
        if self.drums:
            yield from self.playability.available(step)
        else:
            permitted, preferred = self.tones[step - self.origin].tolist()
            yield PITCHES_IN_SET[permitted]
            yield self.settings.guards.original(self.top_line)
            yield from self.playability.available(step)
            if preferred != permitted:
                yield PITCHES_IN_SET[preferred]
            if step == self.close and self.spec.role == "lead":
                yield PITCHES_IN_SET[self.chords[step - self.origin, 1]]
        for pitch, end in self.ringing.items():
            if end > step:
                yield np.not_equal(PITCHES, pitch)
        bar = self._bar(step)
        for earlier in self._bars_not_to_repeat(bar):
            if earlier and earlier[-1][0] == step - self.lines[bar]:
                yield np.not_equal(PITCHES, earlier[-1][1])
        if self._is_drone(bar):
            yield np.not_equal(PITCHES % 12, self.top_line[-1] % 12)
            yield np.not_equal(PITCHES, self.top_line[-1])
        if self.spec.role == "bass" and not self.chords[step - self.origin, 0]:
            yield from self._bass_masks(step - self.origin)

    def _repeats(self, times: int) -> bool:
        return self.top_line[-times:] == self.top_line[-1:] * times and bool(self.top_line)

    def _is_drone(self, bar: int) -> bool:
        """Whether a line has been on one pitch for as long as its role allows."""
        role = self.spec.role
        if role == "bass" and self._repeats(_PEDAL):
            bars = [self.played.get(n, []) for n in range(bar - _DRONE_BARS, bar + 1)]
            if all(bars[:-1]) and len({pitch for notes in bars for _, pitch in notes}) == 1:
                return True
        return role in _MOST_REPEATED_NOTES and self._repeats(_MOST_REPEATED_NOTES[role])

    def _bass_masks(self, at: int) -> Iterable[Bools]:
        """Masks by which a bass without chord symbols moves with what the others play."""
        sounding, lowest = PITCHES_IN_SET[self.builder.sounding[at]], int(self.builder.lowest[at])
        if self.builder.music.free:
            yield sounding
            if lowest < _MIDDLE_C:
                yield PITCHES_IN_SET[1 << lowest % 12]
        elif sounding.any() and self._repeats(_PEDAL):
            yield sounding | np.not_equal(PITCHES, self.top_line[-1])

    def _bars_not_to_repeat(self, bar: int) -> Iterable[list[tuple[int, int]] | None]:
        """The bars that `bar` must not repeat to the last note: a loop, or what it replaces."""
        played = self.played.get
        for period, most in enumerate(_REPEATS.get(self.spec.role, _OTHER_REPEATS), 1):
            if all(played(n) == played(n - period) for n in range(bar - most, bar)):
                yield played(bar - period)
        if (old := self.old.get(bar)) and (so_far := played(bar, [])) == old[: len(so_far)]:
            yield old

    def record(self, step: int, pitch: int) -> None:
        """Update the state with a sampled pitch."""
        self.top_line[len(self.top_line) - (step == self.step) :] = [pitch]
        self.step, self.together = step, self.together + 1
        bar = self._bar(step)
        self.played.setdefault(bar, []).append((step - int(self.lines[bar]), pitch))
        self.playability.record(step, pitch)
        self.choice = self.choice & (pitch < PITCHES)
        if self.chord_voicings.size:
            self.chord_voicings = self.chord_voicings[self.chord_voicings[:, 0] == pitch, 1:]

    def record_length(self, step: int, length: int) -> None:
        """Update the state with the length of the last note."""
        self.silent_from = max(self.silent_from, step + length)
        self.length = length

    def gaps(self, step: int) -> Bools:
        """The gaps that may follow an event on `step`. The last is to wait, or to end."""
        struck = step == self.step
        earliest, latest = self._onset_window(step, step + struck * self.shortest)
        allowed = np.zeros(WAIT + 1, bool)
        due = int(self.required_onsets[self.required_onsets.searchsorted(earliest)])
        if not self.open[earliest - self.origin : latest + 1 - self.origin].any():
            latest = max(latest, due)
        stop = min(latest + 1, due + 1, self.end, step + WAIT)
        if earliest < stop:
            reach = slice(earliest - self.origin, stop - self.origin)
            allowed[earliest - step : stop - step] = self.open[reach]
        may_wait = latest >= min(self.end, step + WAIT + QUARTER // 2) and due >= stop
        allowed[WAIT] = may_wait or not allowed.any()
        if struck and len(self.chord_voicings):
            return np.asarray(np.arange(WAIT + 1) == 0) if self.chord_voicings.size else allowed
        if struck and self.together + self._held(step) < self.spec.voices and self._can_add(step):
            if step not in self.copied:
                allowed[0] = True
            elif len(self.copied[step]) > self.together:
                return np.asarray(np.arange(WAIT + 1) == 0)
        return allowed

    def _can_add(self, step: int) -> bool:
        return next(self.playability.additions(step, self.choice), None) is not None

    def _onset_window(self, step: int, earliest: int) -> tuple[int, int]:
        """The first and last step on which the next note or chord may start."""
        bar, density = self._bar(step), self.settings.density
        low, high = self.lines[bar : bar + 2].tolist()
        if not density:
            longest = _MOST_SILENT_BARS[self.spec.attributes.cover] * (high - low) + QUARTER
            latest = max(self.silent_from + longest, self.start + QUARTER)
            for rest_start, rest_end in self.rests:
                if rest_start <= latest and self.silent_from < rest_end:
                    latest = max(latest, rest_end + (high - low) // 2)
            return earliest, min(latest, self.end - 1) if self.step < 0 else latest
        count = len(dict(self.played.get(bar, ())))
        fewest = min(int(np.ceil(0.75 * density)), round(density))
        # The notes still due are left room at the pace of the density, on a plain grid.
        pace = max((n for n in (2, 3, 6, 12) if n * density <= high - low), default=1)
        if count < fewest:
            return earliest, max(high - pace * (fewest - count), earliest)
        following = int(self.lines[min(bar + 2, len(self.lines) - 1)])
        full = count >= max(int(1.25 * density), fewest)
        return high if full else earliest, max(following - pace * fewest, high)

    def lengths(self, step: int, pitch: int) -> Bools:
        """The lengths that a note may have: it does not ring into a chord that lacks it."""
        allowed, at = LENGTHS > 0, step - self.origin
        ahead = slice(at + 1, at + int(LENGTHS[-1]))
        if not self.drums and self.chords[at, 0]:
            lacking = self.chords[ahead, 0] >> pitch % 12 & 1 == 0
            if (ends := lacking & (self.builder.cues[ahead] & CUE["change"] > 0)).any():
                allowed &= ends.argmax() + 1 >= LENGTHS
        elif self.spec.role == "bass" and self.builder.music.free:
            lowest = self.builder.lowest[ahead]
            if (ends := (lowest < _MIDDLE_C) & (lowest % 12 != pitch % 12)).any():
                allowed &= ends.argmax() + 1 >= LENGTHS
        if rest := next((low for low, _ in self.rests if low > step), 0):
            allowed &= rest + QUARTER - step >= LENGTHS
        if step == self.close and not self.drums:
            longest = LENGTHS[allowed & (self.end - step >= LENGTHS)].max()
            return np.asarray(longest == LENGTHS)
        if copied := self.copied.get(step, [])[self.together - 1 :]:
            return apply_masks(allowed, [LENGTHS[copied[0][1]] == LENGTHS])
        if len(self.chord_voicings) and self.together > 1:
            return apply_masks(allowed, [np.equal(LENGTHS, self.length)])
        return allowed


def _allowed_classes(
    builder: FeatureBuilder, chords: Ints, spec: PartSpec, settings: SamplingSettings
) -> Ints:
    """For each step, as bits: the pitch classes of key and chord, and those that suit the role."""
    chord, bass = chords.T
    scale = settings.scale | builder.sounding * (not settings.strict)
    strong = builder.cues & STRONG > 0
    # A scale tone beside a chord tone that is foreign to the key would contradict it.
    foreign = chord & ~scale
    scale_or_chord = chord | scale & ~(foreign << 1 | foreign >> 1 | foreign << 11 | foreign >> 11)
    if spec.role == "bass":
        suited = np.where(strong, bass, np.where(builder.cues & CUE["beat"], chord, scale_or_chord))
    elif spec.role in ("lead", "counter"):
        suited = np.where(strong, chord, scale_or_chord)
    else:
        suited = np.where(
            (builder.cues & CUE["beat"] > 0) | strong | (not builder.music.solo),
            chord,
            scale_or_chord,
        )
    return np.column_stack([scale | chord, np.where(chord > 0, suited, scale)])


def _joining_steps(builder: FeatureBuilder, passage: PartSpan) -> Bools:
    """Where a new part may join a free performance: with its notes, or in a long gap."""
    struck = builder.cues & ONSETS > 0
    struck[: passage.start - builder.origin] = struck[passage.end - builder.origin :] = False
    return np.asarray(struck | (np.convolve(struck, np.ones(4 * QUARTER + 1), "same") == 0))
