"""Nudges to the network's logits, in nats: against clashes, and towards register and pace.

A drawn note errs more often than a composer's does, and each error misleads the notes after it.
These take the edge off the errors that are heard most. They promise nothing; `rules` does.
"""

import math

import numpy as np

from descant.models.transformer.canvas import Canvas, Passage
from descant.models.transformer.features import CUE, GUESSES, ONSETS, STRONG, WAIT, pace_of
from descant.models.transformer.grid import QUARTER
from descant.models.transformer.players import Player
from descant.models.transformer.sheet import LENGTHS, Sheet
from descant.score import DRUMS, Floats, Ints
from descant.theory import CLASHES

_PITCHES = np.arange(128)
_TONES = _PITCHES % 12
_STRUCK_COST = 2.0  # for a clash with all that sounds in a note's first eighth
_HELD_COST = 1.0  # a quarter, for holding such a clash
_STATIC_COST = 1.0  # for a tune that stays on its pitch, or doubles the top part
_PEDAL_COST = 5.0  # for a new bass that stays on its pitch, by how far over half its notes have
_OLD_COST = 1.0  # for each note in a row that is the one which it replaces
_STALE_COST = 0.4  # for each note by which a tune's echoes of itself pass `_STALE`
_STALE = 8
_REFRESHED = 2  # echoes that a new note makes up for
_ECHOES = [GUESSES.index("same"), GUESSES.index("place")]
_CRASH_COST = 4.0  # for a new drummer's accent anywhere but on a barline
_CRASHES = [49, 52, 55, 57, 58]
_GENTLE_KIT = (36, 37, 38, 42, 51)  # kick, side stick, snare, closed hi-hat and ride
_LEFT_HAND_GAIN = 4.0  # for a bass note with a new low note of a free performance
_CLIPPED_COST = 0.7  # for each halving of a free performer's usual length
_PACE_GAIN = 6.0
_MOST_PUSH = 1.5  # of that; more would make bursts
_ENTRY_GAIN = 4.0  # for a passage's first note where the last bars have one
_ROOT_GAIN = 3.0  # for the chord's bass note, from the bass or else from the chords
_LEGATO_GAIN = 1.5  # for a new part's chord that lasts until the next
_BEAT_GAIN = 3.0  # for kick and snare in turn and eighths, in a new drummer's first bars
_KICK, _SNARE, _HAT = 36, 38, 42
_STRAIGHT_COST = 10.0  # for a straight off-beat in a song that swings


class Leanings:
    """The nudges for one passage, which follow its notes as they come. Steps are the sheet's."""

    def __init__(self, canvas: Canvas, passage: Passage, player: Player) -> None:
        self.canvas, self.player, self.start = canvas, player, passage.start
        here = slice(passage.start - canvas.origin, passage.end - canvas.origin + int(LENGTHS[-1]))
        sounding, cues, lowest = canvas.sounding[here], canvas.cues[here], canvas.lowest[here]
        heard = (sounding[:, None] >> np.arange(12) & 1) * float(player.program != DRUMS)
        shares = heard @ CLASHES / heard.sum(1, keepdims=True).clip(1)
        self.clashes = np.vstack([np.zeros(12), shares.cumsum(0)])
        eighth = QUARTER // 2
        self.tones = (self.clashes[:-eighth] - self.clashes[eighth:]) * (_STRUCK_COST / eighth)
        self.roots = np.zeros(len(cues), np.int64)
        roles = [part.role for part in canvas.sheet.parts]
        if player.role == ("bass" if "bass" in roles else "chords"):
            self.roots = canvas.chords[here, 1] * (cues & STRONG > 0)
        self.register = _register(player, canvas.sheet)

        self.by_step = np.zeros(len(cues))
        if _swings(canvas):
            self.by_step -= _STRAIGHT_COST * (cues & ~(CUE["eighth"] | CUE["sixteenth"]) == 0)
        if player.role == "bass" and canvas.sheet.free:
            self.by_step += _LEFT_HAND_GAIN * ((np.diff(lowest, prepend=128) < 0) & (lowest < 60))
        self.beat = _plain_beat(canvas, passage) if player.program == DRUMS and player.fresh else {}
        self.by_step[[step - self.start for step in self.beat]] += _BEAT_GAIN
        self.entry = _ENTRY_GAIN * _usual_onsets(canvas, passage)
        # A part that goes on in time keeps its pace by itself.
        self.pace = pace_of(player.habits) * (canvas.sheet.free or not player.goes_on)

        old = player.was.between(*passage[1:])[:, :2].tolist() if player.was else []
        self.old: dict[int, list[int]] = {}
        for step, pitch in old:
            self.old.setdefault(step, []).append(pitch)
        self.struck: set[int] = set()
        self.last = self.repeats = self.unchanged = self.stale = 0
        earlier = canvas.sheet.parts[passage.part].between(0, passage.start)[-400:]
        self.by_length = np.zeros(len(LENGTHS))
        if canvas.sheet.free and len(earlier) and player.program != DRUMS:
            shortness = np.log2(np.median(LENGTHS[earlier[:, 2]]) / LENGTHS.clip(1))
            self.by_length -= _CLIPPED_COST * shortness.clip(0)
        self.staying = float(np.append(np.diff(earlier[-64:, 1]) == 0, 0.5).mean())
        """The share of the latest notes that repeat the one before."""
        soloist = canvas.sheet.solo and player.role == "chords"
        self.tuneful = soloist or player.role in ("lead", "counter")
        self.expected: list[int] = []

    def play(self, step: int, pitch: int) -> None:
        """Take note of a pitch that was chosen."""
        self.unchanged = (self.unchanged + 1) * (pitch in self.old.get(step, ()))
        if step not in self.struck:
            self.stale = max(self.stale + (1 if pitch in self.expected else -_REFRESHED), 0)
        self.struck.add(step)
        self.staying += ((pitch == self.last) - self.staying) / 16
        self.last, self.repeats = pitch, min(self.repeats + 1, 3) * (pitch == self.last)

    def pitches(self, step: int, guessed: Ints) -> Floats:
        """For each pitch of a note on `step`, for which `GUESSES` have `guessed` these."""
        self.expected = [pitch for pitch in guessed[_ECHOES].tolist() if pitch >= 0]
        nudges: Floats = self.tones[step - self.start, _TONES] + self.register
        if self.player.role in ("lead", "counter"):
            nudges -= _STATIC_COST * (self.canvas.highest[step - self.canvas.origin] == _PITCHES)
            nudges[self.last] -= _STATIC_COST * (1 + self.repeats)
        if self.player.role == "bass" and self.player.fresh and self.struck:
            nudges[self.last] -= _PEDAL_COST * (self.staying - 0.5)
        if self.tuneful and self.stale > _STALE and step not in self.struck:
            nudges[self.expected] -= _STALE_COST * (self.stale - _STALE)
        if (root := self.roots[step - self.start]) and step not in self.struck:
            nudges += _ROOT_GAIN * (root >> _TONES & 1)
        if self.player.program == DRUMS and self.player.fresh:
            nudges[_CRASHES] -= _CRASH_COST * (self.canvas.places[step - self.canvas.origin] > 0)
        if step in self.beat and step not in self.struck:
            nudges[self.beat[step]] += _BEAT_GAIN
        if step in self.old and step not in self.struck and self.player.program != DRUMS:
            nudges[self.old[step]] -= _OLD_COST * (1 + self.unchanged)
        return nudges

    def onsets(self, step: int) -> Floats:
        """For an onset on each step from `step`."""
        at = step - self.start
        nudges: Floats = self.by_step[at : at + WAIT].copy()
        if self.pace:
            # Busier or calmer, by how far the passage has strayed from the player's density.
            lag = math.log((self.pace * at + 4) / (len(self.struck) + 4))
            nudges[1:] += min(_PACE_GAIN * lag, _MOST_PUSH)
        if not at and not self.struck:
            nudges += self.entry
        return nudges

    def lengths(self, step: int, pitch: int, gap: int) -> Floats:
        """For each length of a note, which the next follows after `gap` steps."""
        at = step - self.start
        nudges: Floats = self.clashes[at + LENGTHS, pitch % 12] * (-_HELD_COST / QUARTER)
        nudges += self.by_length
        if self.player.fresh and self.player.role in ("chords", "pad"):
            nudges += _LEGATO_GAIN * (max(gap, QUARTER // 2) <= LENGTHS)
        return nudges


def _register(player: Player, sheet: Sheet) -> Floats:
    """Nothing near the middle of the player's register, and more and more against the rest."""
    if player.program == DRUMS and player.fresh and sheet.free:  # or every hit would be a crash
        return np.where(np.isin(_PITCHES, _GENTLE_KIT), 0.0, -12)
    if player.program == DRUMS or not player.habits.register:
        return np.zeros(128)
    reach = 20 if sheet.solo else 9 if player.voices == 1 else 12
    middle = min(max(4 * player.habits.register - 2, player.low + 5), player.high - 5)
    beyond = (abs(_PITCHES - middle) - reach).clip(0)
    return np.asarray(-np.minimum((beyond / 4) ** 2, 8))


def _swings(canvas: Canvas) -> bool:
    """Whether the known parts play their off-beats on the last triplet far more than halfway."""
    slots = canvas.moments[:, 0][canvas.cues[: len(canvas.moments)] & ONSETS > 0]
    return bool((slots == 2 * QUARTER // 3).sum() > 3 * (slots == QUARTER // 2).sum() + 2)


def _plain_beat(canvas: Canvas, passage: Passage) -> dict[int, int]:
    """By step, the drum on each eighth of two bars, if the part has not played before them."""
    if len(canvas.sheet.parts[passage.part].between(0, passage.start)):
        return {}
    first = passage.start - canvas.origin
    steps = np.arange(first, passage.end - canvas.origin)
    cues, late = canvas.cues[steps], canvas.moments[steps, 0] == 2 * QUARTER // 3
    played = (cues & CUE["beat"] > 0) | (late if _swings(canvas) else cues & CUE["eighth"] > 0)
    steps = steps[played & (canvas.bar[steps] < canvas.bar[first] + 2)]
    beats = canvas.sheet.beats[canvas.first + canvas.bar[steps]]
    count, off = np.divmod(canvas.places[steps], beats)
    drums = np.select([off > 0, count % 2 > 0], [_HAT, _SNARE], _KICK)
    return dict(zip((steps + canvas.origin).tolist(), drums.tolist(), strict=True))


def _usual_onsets(canvas: Canvas, passage: Passage) -> Floats:
    """For each step of the passage's first `WAIT`, the share of the last bars with a note there."""
    first = passage.start - canvas.origin
    lines = canvas.origin + canvas.lines[: canvas.bar[first] + 1][-5:]
    steps = canvas.sheet.parts[passage.part].between(lines[0], lines[-1])[:, 0]
    places = canvas.places[np.unique(steps) - canvas.origin] - canvas.places[first]
    counts = np.bincount(places[places >= 0], minlength=WAIT)[:WAIT]
    return np.asarray(counts / max(len(lines) - 1, 1) * (not canvas.sheet.free))
