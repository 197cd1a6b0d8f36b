"""What a part may do at each step: the masks behind every promise."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from descant.measures.copy_guard import LONGEST_COPY, CopyGuard
from descant.models.transformer.canvas import Canvas, Passage
from descant.models.transformer.features import CUE, ONSETS, STRONG, WAIT, voices_label
from descant.models.transformer.grid import QUARTER
from descant.models.transformer.players import Player
from descant.models.transformer.sheet import LENGTHS
from descant.models.transformer.voicing import narrowed, tune_between, voicings
from descant.score import DRUMS, Bools, Ints

_ANY = 0xFFF
_PITCHES = np.arange(128)
_MEMBERS = (np.arange(_ANY + 1)[:, None] >> np.arange(12) & 1).astype(bool)[:, _PITCHES % 12]
_REST_BARS = {0: 1, 1: 8, 2: 3, 3: 1}  # the longest silence, by `Habits.cover`
# How many bars in a row may equal the bar one, or two, before them.
_REPEATS = {"lead": (2, 6), "counter": (3, 6)}
_OTHER_REPEATS = (7, 14)
_SAME_PITCH = {"lead": 8, "counter": 8, "bass": 16}  # the most in a row
_DRONE_BARS = 2  # so many bars of one pitch are enough for a bass
_PEDAL = 3  # so many notes of one pitch may a bass play before the others must have it too
_MIDDLE_C = 60
_NEVER = 2**62

Bars = dict[int, list[tuple[int, int]]]
"""By the number of a bar, the place in it and the pitch of each note."""


@dataclass(frozen=True)
class Limits:
    """What holds for every part of one job."""

    guards: Sequence[CopyGuard]
    scale: int = _ANY
    """The pitch classes allowed beside those of the chord symbols, as bits."""
    strict: bool = False
    """Whether the scale also rules out doubling what another part plays."""
    density: float | None = None
    temperature: float = 1.0
    top_p: float = 1.0
    _known: dict[tuple[int, ...], Bools] = field(default_factory=dict)

    def original(self, tops: list[int]) -> Bools:
        """The pitches that, after these top notes, copy no training piece."""
        recent = tuple(tops[-LONGEST_COPY:])
        if recent not in self._known:  # riffs ask the same question again and again
            banned = [guard.banned(recent) for guard in self.guards]
            self._known[recent] = ~reduce(np.logical_or, banned, _PITCHES < 0)
        return self._known[recent]


class Rules:
    """The masks for one passage, which follow its notes as they come. Steps are the sheet's."""

    def __init__(
        self, canvas: Canvas, passage: Passage, player: Player, limits: Limits, opening: bool
    ) -> None:
        """In a job's `opening` passage, the notes that ring in are the user's and stay whole."""
        self.canvas, self.player, self.limits = canvas, player, limits
        self.origin, (_, self.start, self.end) = canvas.origin, passage
        self.lines, part = canvas.sheet.lines, canvas.sheet.parts[passage.part]
        self.drums = player.program == DRUMS
        self.in_range = (player.low <= _PITCHES) & (player.high >= _PITCHES)
        self.chords = canvas.chords * canvas.sheet.binding
        self.tones = _tones(canvas, self.chords, player, limits)
        before = part.between(0, self.start)[-512:]
        self.played = self._by_bar(before)
        self.old = self._by_bar(player.was.between(self.start, self.end)) if player.was else {}
        self.tops = list(dict(before[:, :2].tolist()).values())
        ends = (before[:, 0] + LENGTHS[before[:, 2]]).tolist() * (opening and not self.drums)
        held = zip(before[:, 1].tolist(), ends, strict=False)
        self.ringing = {pitch: end for pitch, end in held if end > self.start + 1}
        """By pitch, where a note from before the passage ends."""
        self.step, self.together, self.choice = -1, 0, self.in_range
        self.silent_from, self.length = self.start, 0
        self.comps = (
            player.role in ("chords", "pad")
            and player.habits.voices >= voices_label(3)
            and not canvas.sheet.solo
        )
        self.shapes: Ints = np.zeros((0, 0), np.int64)
        """The ways to finish the chord that is being struck, if it has to be whole."""

        joins = canvas.sheet.free and not player.goes_on and not limits.density
        self.shortest = QUARTER // 4 if joins and player.fresh else 1
        """The least gap between onsets, so that a pianist's spread chord counts as one."""
        self.open = _joining_steps(canvas, passage) if joins else np.ones(len(canvas.cues), bool)
        self.echo: dict[int, list[tuple[int, int]]] = {}
        """By step, the pitch and length of each note that is brought back."""
        for bar in range(self._bar(self.start), self._bar(self.end - 1) + 1):
            source = canvas.sheet.echoes.get(bar)
            if source is not None and self.lines[source + 1] <= self.start:
                self._bring_back(part.between(*self.lines[source : source + 2]), source, bar)
        sung = sorted(step for step in player.sung if self.start <= step < self.end)
        if player.sung:
            self.open = np.isin(np.arange(len(self.open)) + self.origin, sung)
        # Held notes take up voices, and a note that the user played early takes up its step.
        busy = max(sorted(self.ringing.values(), reverse=True)[player.voices - 1 :], default=0)
        self.open[: max(busy - self.origin, 0)] = False
        self.open[part.between(self.start, self.end)[:, 0] - self.origin] = False
        closing = canvas.sheet.closes and self.end == self.lines[-1]
        self.close = int(self.lines[-2]) if closing else _NEVER
        self.open[self.close + 1 - self.origin :] = False
        self.due = np.unique([*(sung or [*self.echo, *self._changes()]), self.close, _NEVER])
        """The steps on which a note has to start."""

    def _changes(self) -> list[int]:
        """Where a new bass or chord part marks the harmony: on each barline and change."""
        player, here = self.player, slice(self.start - self.origin, self.end - self.origin)
        if not player.fresh or self.limits.density or self.canvas.sheet.free:
            return []
        cues = {"bass": STRONG, "chords": STRONG, "pad": CUE["change"]}.get(player.role, 0)
        marked = (self.canvas.cues[here] & cues > 0) & (self.chords[here, 0] > 0) & self.open[here]
        return list(self.start + marked.nonzero()[0])

    def _bar(self, step: int) -> int:
        return self.canvas.first + int(self.canvas.bar[step - self.origin])

    def _by_bar(self, notes: Ints) -> Bars:
        found: Bars = {}
        bars = self.lines.searchsorted(notes[:, 0], side="right") - 1
        rows = np.column_stack([bars, notes[:, 0] - self.lines[bars], notes[:, 1]])
        for bar, place, pitch in rows.tolist():
            found.setdefault(bar, []).append((place, pitch))
        return found

    def _bring_back(self, notes: Ints, source: int, bar: int) -> None:
        low, high = self.lines[bar : bar + 2].tolist()
        self.open[low - self.origin : high - self.origin] = False
        for step, pitch, length, _ in notes.tolist():
            if (step := step + low - int(self.lines[source])) < high:
                self.echo.setdefault(step, []).append((pitch, length))
                self.open[step - self.origin] = True

    def pitches(self, step: int) -> Bools:
        """The pitches that a note on `step` may have."""
        if step != self.step:
            self.choice, self.together = narrowed(self.in_range, self._wishes(step)), 0
            self.shapes = self._shapes(step)
        if self.shapes.size:
            return np.isin(_PITCHES, self.shapes[:, 0])
        if echo := self.echo.get(step, [])[self.together :]:
            return narrowed(self.choice, [np.equal(_PITCHES, echo[0][0])])
        return self.choice

    def _shapes(self, step: int) -> Ints:
        """The whole chords that may be struck on `step`; none where the part is free."""
        at, voices = step - self.origin, self.player.voices - self._held(step)
        chord = self.chords[at]
        if not self.comps or step in self.echo or min(voices, int(chord[0]).bit_count()) < 3:
            return self.shapes[:0]
        ahead = self.canvas.cues[at + 1 : at + int(LENGTHS[-1])]
        lasts = 1 + int(np.append(ahead & STRONG > 0, True).argmax())
        tune = tune_between(self.canvas.sheet, step, step + lasts)
        return voicings(chord, self.choice, voices, tune, self.tops[-1] if self.tops else 0)

    def _held(self, step: int) -> int:
        return sum(end > step for end in self.ringing.values())

    def _wishes(self, step: int) -> Iterable[Bools]:
        """Masks for a new note or chord, the weightiest first."""
        if not self.drums:
            permitted, preferred = self.tones[step - self.origin].tolist()
            yield _MEMBERS[permitted]
            yield self.limits.original(self.tops)
            if preferred != permitted:
                yield _MEMBERS[preferred]
            if step == self.close and self.player.role == "lead":
                yield _MEMBERS[self.chords[step - self.origin, 1]]
        for pitch, end in self.ringing.items():
            if end > step:
                yield np.not_equal(_PITCHES, pitch)
        bar = self._bar(step)
        for model in self._worn_out(bar):
            if model and model[-1][0] == step - self.lines[bar]:
                yield np.not_equal(_PITCHES, model[-1][1])
        if self._stuck(bar):
            yield np.not_equal(_PITCHES % 12, self.tops[-1] % 12)
            yield np.not_equal(_PITCHES, self.tops[-1])
        if self.player.role == "bass" and not self.chords[step - self.origin, 0]:
            yield from self._grounded(step - self.origin)

    def _repeats(self, times: int) -> bool:
        return self.tops[-times:] == self.tops[-1:] * times and bool(self.tops)

    def _stuck(self, bar: int) -> bool:
        """Whether a line has been on one pitch for as long as its role allows."""
        role = self.player.role
        if role == "bass" and self._repeats(_PEDAL):
            bars = [self.played.get(n, []) for n in range(bar - _DRONE_BARS, bar + 1)]
            if all(bars[:-1]) and len({pitch for notes in bars for _, pitch in notes}) == 1:
                return True
        return role in _SAME_PITCH and self._repeats(_SAME_PITCH[role])

    def _grounded(self, at: int) -> Iterable[Bools]:
        """Masks by which a bass without chord symbols moves with what the others play."""
        sounding, lowest = _MEMBERS[self.canvas.sounding[at]], int(self.canvas.lowest[at])
        if self.canvas.sheet.free:
            yield sounding
            if lowest < _MIDDLE_C:
                yield _MEMBERS[1 << lowest % 12]
        elif sounding.any() and self._repeats(_PEDAL):
            yield sounding | np.not_equal(_PITCHES, self.tops[-1])

    def _worn_out(self, bar: int) -> Iterable[list[tuple[int, int]] | None]:
        """The bars that `bar` must not repeat to the last note: a loop, or what it replaces."""
        played = self.played.get
        for period, most in enumerate(_REPEATS.get(self.player.role, _OTHER_REPEATS), 1):
            if all(played(n) == played(n - period) for n in range(bar - most, bar)):
                yield played(bar - period)
        if (old := self.old.get(bar)) and (so_far := played(bar, [])) == old[: len(so_far)]:
            yield old

    def play(self, step: int, pitch: int) -> None:
        """Take note of a pitch that was chosen."""
        self.tops[len(self.tops) - (step == self.step) :] = [pitch]
        self.step, self.together = step, self.together + 1
        bar = self._bar(step)
        self.played.setdefault(bar, []).append((step - int(self.lines[bar]), pitch))
        self.choice = self.choice & (pitch < _PITCHES)
        if self.shapes.size:
            self.shapes = self.shapes[self.shapes[:, 0] == pitch, 1:]

    def hold(self, step: int, length: int) -> None:
        """Take note of how long the last note lasts."""
        self.silent_from = max(self.silent_from, step + length)
        self.length = length

    def gaps(self, step: int) -> Bools:
        """The gaps that may follow an event on `step`. The last is to wait, or to end."""
        struck = step == self.step
        earliest, latest = self._window(step, step + struck * self.shortest)
        allowed = np.zeros(WAIT + 1, bool)
        due = int(self.due[self.due.searchsorted(earliest)])
        if not self.open[earliest - self.origin : latest + 1 - self.origin].any():
            latest = max(latest, due)
        stop = min(latest + 1, due + 1, self.end, step + WAIT)
        if earliest < stop:
            reach = slice(earliest - self.origin, stop - self.origin)
            allowed[earliest - step : stop - step] = self.open[reach]
        patient = latest >= min(self.end, step + WAIT + QUARTER // 2) and due >= stop
        allowed[WAIT] = patient or not allowed.any()
        if struck and len(self.shapes):
            return np.asarray(np.arange(WAIT + 1) == 0) if self.shapes.size else allowed
        if struck and self.together + self._held(step) < self.player.voices and self.choice.any():
            if step not in self.echo:
                allowed[0] = True
            elif len(self.echo[step]) > self.together:
                return np.asarray(np.arange(WAIT + 1) == 0)
        return allowed

    def _window(self, step: int, earliest: int) -> tuple[int, int]:
        """The first and last step on which the next note or chord may start."""
        bar, density = self._bar(step), self.limits.density
        low, high = self.lines[bar : bar + 2].tolist()
        if not density:
            latest = (
                self.silent_from + _REST_BARS[self.player.habits.cover] * (high - low) + QUARTER
            )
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
            if (ends := lacking & (self.canvas.cues[ahead] & CUE["change"] > 0)).any():
                allowed &= ends.argmax() + 1 >= LENGTHS
        elif self.player.role == "bass" and self.canvas.sheet.free:
            lowest = self.canvas.lowest[ahead]
            if (ends := (lowest < _MIDDLE_C) & (lowest % 12 != pitch % 12)).any():
                allowed &= ends.argmax() + 1 >= LENGTHS
        if step == self.close and not self.drums:
            longest = LENGTHS[allowed & (self.end - step >= LENGTHS)].max()
            return np.asarray(longest == LENGTHS)
        if echo := self.echo.get(step, [])[self.together - 1 :]:
            return narrowed(allowed, [LENGTHS[echo[0][1]] == LENGTHS])
        if len(self.shapes) and self.together > 1:
            return narrowed(allowed, [np.equal(LENGTHS, self.length)])
        return allowed


def _tones(canvas: Canvas, chords: Ints, player: Player, limits: Limits) -> Ints:
    """For each step, as bits: the pitch classes of key and chord, and those that suit the role."""
    chord, bass = chords.T
    scale = limits.scale | canvas.sounding * (not limits.strict)
    strong = canvas.cues & STRONG > 0
    # A scale tone beside a chord tone that is foreign to the key would contradict it.
    foreign = chord & ~scale
    loose = chord | scale & ~(foreign << 1 | foreign >> 1 | foreign << 11 | foreign >> 11)
    if player.role == "bass":
        suited = np.where(strong, bass, np.where(canvas.cues & CUE["beat"], chord, loose))
    elif player.role in ("lead", "counter"):
        suited = np.where(strong, chord, loose)
    else:
        suited = np.where(
            (canvas.cues & CUE["beat"] > 0) | strong | (not canvas.sheet.solo), chord, loose
        )
    return np.column_stack([scale | chord, np.where(chord > 0, suited, scale)])


def _joining_steps(canvas: Canvas, passage: Passage) -> Bools:
    """Where a new part may join a free performance: with its notes, or in a long gap."""
    struck = canvas.cues & ONSETS > 0
    struck[: passage.start - canvas.origin] = struck[passage.end - canvas.origin :] = False
    return np.asarray(struck | (np.convolve(struck, np.ones(4 * QUARTER + 1), "same") == 0))
