"""Nudges to the network's logits, in nats: against clashes, and towards register and groove.

A drawn note errs more often than a composer's does, and each error misleads the notes after it.
These take the edge off the errors that are heard most. They promise nothing; `rules` does.
"""

import math

import numpy as np

from descant.models.transformer.canvas import Canvas, Passage
from descant.models.transformer.examples import is_band
from descant.models.transformer.features import CUE, ONSETS, VELOCITIES, WAIT, pace_of
from descant.models.transformer.grid import QUARTER
from descant.models.transformer.players import Player
from descant.models.transformer.sheet import LENGTHS, Sheet
from descant.score import DRUMS, Bools, Floats, Ints
from descant.theory import CLASHES

_PITCHES = np.arange(128)
_TONES = _PITCHES % 12
_STRUCK_COST = 2.0  # for a clash with all that sounds in a note's first eighth
_HELD_COST = 1.0  # a quarter, for holding such a clash
_ROOT_GAIN = 1.5  # for a bass note under the lowest note of the others
_STATIC_COST = 1.0  # for a tune that stays on its pitch, or doubles the top part
_KICK_GAIN = 1.0
_LEFT_HAND_GAIN = 4.0  # for a bass note with a new low note of a free performance
_PACE_GAIN = 4.0
_NEW_DRUM_COST = 3.0
_LEGATO_GAIN = 1.5
_OFF_GRID_COST = 2.0
_STRAIGHT_COST = 10.0  # for a straight off-beat in a song that swings
_GRIP = {"drums": 3.0, "bass": 2.0, "chords": 2.0, "pad": 1.5, "lead": 1.5, "counter": 1.5}
"""How hard each role leans to what it played in a like bar."""
_LAGS = {4: 0.06, 8: 0.05, 2: 0.04, 1: 0.03, 16: 0.02, 3: 0.0, 6: 0.0, 12: 0.0}
_CHORD_SIZES = (0, 1, 0, 2, 2, 3, 4, 5)  # by `Habits.voices`
_KICK, _SNARE, _HAT = 36, 38, 42


class Leanings:
    """The nudges for one passage, which follow its notes as they come."""

    def __init__(self, sheet: Sheet, passage: Passage, player: Player) -> None:
        canvas = _company(sheet, passage)
        self.canvas, self.origin, self.player = canvas, canvas.origin, player
        drums = player.program == DRUMS
        heard = (canvas.sounding[:, None] >> np.arange(12) & 1) * float(not drums)
        shares = heard @ CLASHES / heard.sum(1, keepdims=True).clip(1)
        self.clashes = np.vstack([np.zeros(12), shares.cumsum(0)])
        eighth = QUARTER // 2
        self.tones = (self.clashes[:-eighth] - self.clashes[eighth:]) * (_STRUCK_COST / eighth)
        if player.role == "bass":
            under = np.flatnonzero(canvas.lowest[: len(self.tones)] < 60)
            self.tones[under, canvas.lowest[under] % 12] += _ROOT_GAIN
        if sheet.solo:  # a soloist is their own bass
            changes = np.flatnonzero(canvas.cues & (CUE["barline"] | CUE["change"]))
            self.tones[changes] += _ROOT_GAIN * (canvas.chords[changes, 1:] >> np.arange(12) & 1)
        self.register = _register(player, sheet.solo)

        self.notes: dict[int, list[tuple[int, int]]] = {}
        """By the canvas's step, the pitch and length of the part's notes."""
        self.last = self.repeats = 0
        self.struck = np.zeros(len(canvas.cues), bool)
        self.loudness: dict[tuple[int, int], int] = {}
        """By the canvas's step and pitch, the velocity of the part's notes."""
        before = sheet.parts[passage.part].between(self.origin, passage.start)
        for note in before.tolist():
            self.play(*note)
        usual = 4 * (player.habits.loudness or 6) - 2.5
        self.level = float(before[:, 3].mean()) if len(before) else usual
        if drums and len(self.notes) > 16:
            used = [pitch for notes in self.notes.values() for pitch, _ in notes]
            self.register = np.where(np.isin(_PITCHES, used), 0.0, -_NEW_DRUM_COST)
        self.grip = (
            _GRIP[player.role]
            * (1 if drums or sheet.solo or is_band(sheet) else 0.5)
            * (not sheet.free)
        )
        self.source, self.likeness = _like_steps(canvas, self.struck, passage.start - self.origin)
        self.beat = _plain_beat(canvas) if drums and not self.notes else {}
        plain = canvas.cues & ~CUE["triplet"] > 0
        cost = _OFF_GRID_COST
        if _swings(canvas):
            cost = _STRAIGHT_COST
            plain = canvas.cues & ~(CUE["eighth"] | CUE["sixteenth"]) > 0
            self.beat = {at + 2 * (not plain[at]): hits for at, hits in self.beat.items()}
        self.by_step = -cost * (~plain & (not sheet.free) & ~self.struck[self.source])
        if player.role == "bass":
            self.by_step += _KICK_GAIN * (canvas.cues & CUE["kick"] > 0)
        if player.role == "bass" and sheet.free:
            fallen = (np.diff(canvas.lowest, prepend=128) < 0) & (canvas.lowest < 60)
            self.by_step += _LEFT_HAND_GAIN * fallen
        self.start, self.pace = passage.start - self.origin, pace_of(player.habits)
        self.by_step[list(self.beat)] += 2 * self.grip * (self.source[list(self.beat)] < 0)

    def play(self, step: int, pitch: int, length: int, velocity: int) -> None:
        """Take note of a note that was chosen."""
        self.notes.setdefault(step - self.origin, []).append((pitch, length))
        self.struck[step - self.origin] = True
        self.loudness[step - self.origin, pitch] = velocity
        self.last, self.repeats = pitch, min(self.repeats + 1, 3) * (pitch == self.last)

    def _model(self, at: int) -> list[tuple[int, int]]:
        """The notes of the like step, less as many as have been played on this one."""
        source = int(self.source[at])
        model = self.beat.get(at, []) if source < 0 else self.notes.get(source, [])
        return model[len(self.notes.get(at, ())) :]

    def pitches(self, step: int) -> Floats:
        """For each pitch of a note on `step`."""
        at = step - self.origin
        nudges: Floats = self.tones[at, _TONES] + self.register
        if model := self._model(at):
            likeness = 1 if self.player.program == DRUMS else self.likeness[at]
            nudges[model[0][0]] += 1.5 * self.grip * likeness
        if self.player.role in ("lead", "counter"):
            nudges -= _STATIC_COST * (self.canvas.highest[at] == _PITCHES)
            nudges[self.last] -= _STATIC_COST * (1 + self.repeats)
        return nudges

    def onsets(self, step: int, sounds: bool) -> Floats:
        """For an onset on each step from `step`, on which a note is being played if it `sounds`."""
        at = step - self.origin
        source = self.source[at : at + WAIT]
        known = (source >= 0) & (source <= at)
        nudges: Floats = (
            self.by_step[at : at + WAIT] + known * (2 * self.struck[source] - 1) * self.grip
        )
        if self.pace:
            # Busier or calmer, by how far the passage has strayed from the player's density.
            count = int(self.struck[self.start : at + 1].sum())
            nudges += _PACE_GAIN * math.log((self.pace * (at - self.start) + 4) / (count + 4))
        if sounds:
            size, model = _CHORD_SIZES[self.player.habits.voices], self._model(at)
            more = len(model) > 1 if model else len(self.notes.get(at, ())) + 1 < size
            nudges[0] = (2 * more - 1) * self.grip * bool(model or size)
        return nudges

    def lengths(self, step: int, pitch: int, gap: int) -> Floats:
        """For each length of that note, which the next follows after `gap` steps."""
        at = step - self.origin
        nudges: Floats = self.clashes[at + LENGTHS, pitch % 12] * (-_HELD_COST / QUARTER)
        if model := self._model(at):
            nudges[model[0][1]] += self.grip
        elif self.player.program != DRUMS:
            nudges += _LEGATO_GAIN * (max(gap, 3) <= LENGTHS)
        return nudges

    def velocities(self, step: int, pitch: int) -> Floats:
        """For each velocity of that note: towards the like note's, or else the part's level."""
        like = self.loudness.get((int(self.source[step - self.origin]), pitch), self.level)
        return np.asarray(-((np.arange(VELOCITIES) - like) ** 2) / 2)


def _company(sheet: Sheet, passage: Passage) -> Canvas:
    """The other parts that play in `passage`, from further back than the network can read."""
    first = int(sheet.lines.searchsorted(passage.start, side="right")) - 1
    bars = range(max(first - max(_LAGS), 0), int(sheet.lines.searchsorted(passage.end)))
    canvas = Canvas(sheet, bars)
    for index, part in enumerate(sheet.parts):
        if index != passage.part and len(part.between(passage.start, passage.end)):
            canvas.paint(index, part.between(canvas.origin, passage.end))
    return canvas


def _register(player: Player, solo: bool) -> Floats:
    """Nothing near the middle of the player's register, and more and more against the rest."""
    if player.program == DRUMS or not player.habits.register:
        return np.zeros(128)
    reach = 16 if solo else 6 if player.voices == 1 else 9
    middle = min(max(4 * player.habits.register - 2, player.low + 5), player.high - 5)
    beyond = (abs(_PITCHES - middle) - reach).clip(0)
    return np.asarray(-np.minimum((beyond / 3) ** 2, 12))


def _like_steps(canvas: Canvas, struck: Bools, start: int) -> tuple[Ints, Floats]:
    """For each step, its place in the earlier bar whose surroundings are most like, or -1.

    The second result is how far the pitches around the two agree, from 0 to 1.
    """
    source, likeness = np.full(len(struck), -1), np.zeros(len(struck))
    harmony = np.where(canvas.chords[:, 0] > 0, canvas.chords[:, 0] << 12, canvas.sounding)
    bars = [np.arange(*edges) for edges in zip(canvas.lines[:-1], canvas.lines[1:], strict=True)]
    for bar in range(int(canvas.bar[start]), len(bars)):
        here, best = bars[bar], -1.0
        for lag, liking in _LAGS.items():
            there = bars[max(bar - lag, 0)]
            if (
                lag > bar
                or len(there) != len(here)
                or not (there[0] >= start or struck[there].any())
            ):
                continue
            same = float((harmony[here] == harmony[there]).mean())
            if (merit := same + (canvas.cues[here] == canvas.cues[there]).mean() + liking) > best:
                best, source[here], likeness[here] = merit, there, same
    return source, likeness


def _swings(canvas: Canvas) -> bool:
    """Whether the other parts play their off-beats on the last triplet far more than halfway."""
    slots = canvas.moments[:, 0][canvas.cues[: len(canvas.moments)] & ONSETS > 0]
    return bool((slots == 2 * QUARTER // 3).sum() > 3 * (slots == QUARTER // 2).sum() + 2)


def _plain_beat(canvas: Canvas) -> dict[int, list[tuple[int, int]]]:
    """What a drummer with nothing to go on leans to: kick and snare in turn, and eighths."""
    beat, count = {}, 0
    for at in np.flatnonzero(canvas.cues & (CUE["eighth"] | CUE["barline"])).tolist():
        cues = canvas.cues[at]
        count = 0 if cues & CUE["barline"] else count + bool(cues & CUE["beat"])
        drum = [(_KICK, _SNARE)[count % 2]] * bool(cues & CUE["beat"])
        beat[at] = [(pitch, 3) for pitch in (*drum, _HAT)]
    return beat
