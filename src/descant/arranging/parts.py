"""The notes of a whole band: who plays in which bars, and each player's part in straight time."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from descant.arranging.bass import bass_line, with_kick
from descant.arranging.comping import comp
from descant.arranging.context import Context
from descant.arranging.counter_line import counter_line
from descant.arranging.drums import drum_part
from descant.arranging.instrumentation import CHORDAL_ROLES, Player
from descant.arranging.intensity import PlannedBar
from descant.arranging.patterns import EIGHTH, QUARTER, VELOCITIES, Stroke
from descant.arranging.sequencing import Note, Sequencer, pushed, under_chords, with_density
from descant.score import general_midi as gm
from descant.score.lead_sheet import ChordSpan

_ROLE_ORDER = ("drums", "chords", "pad", "bass", "counter")  # each listens to those before it
_TAG_BARS = 2  # an ending this short has no room for a fill on both sides
_FINAL_STROKES = {"chords": "x+1", "pad": "x", "bass": "1", "counter": "g"}


class Band:
    """Writes the parts of `players`.

    `intro` is one of `INTROS`. From the bar `close` on, if there is one, the band plays only the
    last chord, which is short if `stop`. Otherwise its last bar may lead into a `following` one.
    """

    def __init__(
        self,
        players: Sequence[Player],
        context: Context,
        tempo: float,
        *,
        intro: str = "band",
        close: PlannedBar | None = None,
        stop: bool = False,
        following: PlannedBar | None = None,
        temperature: float = 1.0,
        density: float | None = None,
    ) -> None:
        self.players, self.context = players, context
        self.intro, self.close, self.stop, self.density = intro, close, stop, density
        self.bars = [bar for bar in context.bars if not close or bar.start < close.start]
        self._following = dict(zip(self.bars, context.bars[1:], strict=False))
        if following and self.bars:
            self._following[self.bars[-1]] = following
        self._sequencers = [Sequencer(each, tempo, context.rng, temperature) for each in players]
        self._harmony = context.harmony
        """The chords as the band plays them, which is early where the main player pushes."""

    def write(self, left_hand: Player | None = None) -> list[list[Note]]:
        """The notes of each player. The main keyboard also plays the bass part `left_hand`."""
        parts: list[list[Note]] = [[] for _ in self.players]
        order = sorted(
            range(len(self.players)), key=lambda n: _ROLE_ORDER.index(self.players[n].role)
        )
        with_bass = (
            bar.start
            for bar in self.bars
            for index, player in enumerate(self.players)
            if player.role == "bass" and self._is_in(index, bar)
        )
        self.context.bass_from = 0 if left_hand else next(with_bass, math.inf)
        for index in order:
            player, sequencer = self.players[index], self._sequencers[index]
            bars = [bar for bar in self.bars if self._is_in(index, bar)]
            strokes = self._strokes(sequencer, bars)
            if player.role == "drums":
                ends = self.close if self._ends(sequencer) else None
                parts[index] = drum_part(bars, strokes, ends)
                self.context.kicks = sorted(n.start for n in parts[index] if n.pitch in gm.KICKS)
            elif player.role == "counter":
                parts[index] = self._counter_line(index, bars, strokes)
            elif player.role == "bass":
                parts[index] = self._bass_line(sequencer, bars, strokes)
            else:
                parts[index] = self._chords(index, bars, strokes, left_hand)
        return parts

    def _main(self, bar: PlannedBar) -> int | None:
        """The player who answers for the chords of `bar`: the first of them who plays."""
        playing = [
            index
            for role in CHORDAL_ROLES
            for index, player in enumerate(self.players)
            if player.role == role and self._sequencers[index].plays(bar)
        ]
        return playing[0] if playing else None

    def _is_in(self, index: int, bar: PlannedBar) -> bool:
        """Whether a player is in `bar`. Some intros start with the chords alone."""
        if bar.kind != "intro" or self.intro == "band" or self._main(bar) in (None, index):
            return True
        if self.players[index].role == "pad" and not self._states_chords(self._main(bar), bar):
            return True
        bars = sum(other.kind == "intro" for other in self.bars)
        if self.players[index].role in ("drums", "counter") and bar.turn == "section":
            return True
        return self.intro == "build" and bar.place >= bars // 2

    def _states_chords(self, index: int | None, bar: PlannedBar) -> bool:
        """Whether a player's grooves in `bar` are made of voicings, not of riffs or bare fifths."""
        if index is None or self.players[index].part.voicing == "power":
            return False
        strokes = [s for each in self._sequencers[index].pool("groove", bar) for s in each.strokes]
        return all(stroke.symbol[0] in "xdutv" for stroke in strokes if stroke.lane == 0)

    def _ends(self, sequencer: Sequencer) -> bool:
        return self.close is not None and sequencer.plays(self.close)

    def _strokes(self, sequencer: Sequencer, bars: list[PlannedBar]) -> list[list[Stroke]]:
        player = sequencer.player
        strokes = sequencer.grooves(bars, self.context.changes)
        if player.role == "drums" and self.intro == "solo":  # only a fill leads the band in
            strokes = [[] if b.kind == "intro" else s for b, s in zip(bars, strokes, strict=True)]
        turning = [self._for_drummer(bar) for bar in bars] if player.role == "drums" else bars
        sequencer.add_fills(turning, strokes, [self._following.get(bar) for bar in bars])
        for index, bar in enumerate(bars):
            if player.part.with_kick and strokes[index]:
                strokes[index] = with_kick(strokes[index], self.context.kicks, bar.start, bar.end)
            if self.density:
                strokes[index] = with_density(strokes[index], bar, self.density)
        return strokes

    def _for_drummer(self, bar: PlannedBar) -> PlannedBar:
        """`bar`, turning where a drummer fills: into the last chord, and not into a short tag."""
        after = self._following.get(bar)
        if not self.close or not after:
            return bar
        if after == self.close:
            return bar._replace(turn="section")
        starts_tag = after.kind == "ending" and not after.place and self.close.place <= _TAG_BARS
        return bar._replace(turn="") if starts_tag else bar

    def _line(self, sequencer: Sequencer, strokes: list[list[Stroke]]) -> list[Stroke]:
        """The strokes of all bars in one list, with the last chord."""
        line = [stroke for bar in strokes for stroke in bar]
        if self.close and self._ends(sequencer):
            start, player = self.close.start, sequencer.player
            end = start + QUARTER if self.stop else self.context.bars[-1].end
            symbol = "d" if player.is_guitar and player.role == "chords" else None
            line = [
                stroke if stroke.end <= start else stroke._replace(end=start) for stroke in line
            ]
            velocity = VELOCITIES["!" if self.stop else ""]
            symbol = symbol or _FINAL_STROKES[player.role]
            line.append(
                Stroke(start, end, symbol if player.program in gm.PIANOS else symbol[0], velocity)
            )
        return line

    def _bass_line(
        self, sequencer: Sequencer, bars: list[PlannedBar], strokes: list[list[Stroke]]
    ) -> list[Note]:
        player, harmony = sequencer.player, self.context.harmony
        strikes = player.part.changes == "strike"
        groups = under_chords(self._line(sequencer, strokes), harmony, harmony, strike=True)
        if player.program != gm.TIMPANI:
            sounding = [
                bar
                for bar, own, before in zip(bars, strokes, [[], *strokes], strict=False)
                if own or any(stroke.end > bar.start for stroke in before)
            ]
            _mark_changes(groups, harmony, sounding, "1", at_once=strikes)
        return bass_line(player, groups, self.context)

    def _chords(
        self,
        index: int,
        bars: list[PlannedBar],
        strokes: list[list[Stroke]],
        left_hand: Player | None,
    ) -> list[Note]:
        player, sequencer, written = (
            self.players[index],
            self._sequencers[index],
            self.context.harmony,
        )
        line = self._line(sequencer, strokes)
        chordal = [
            n for role in CHORDAL_ROLES for n, p in enumerate(self.players) if p.role == role
        ]
        if index == chordal[0] and not self.density:
            last = self.close.start if self.close else None
            self._harmony = pushed(written, [s for s in line if s.end != last])
        strikes = player.part.changes == "strike" or player.role == "pad"
        groups = under_chords(line, self._harmony, written, strike=strikes)
        # Power chords leave the quality to someone else, so every other player helps with it.
        plain = any(self.players[n].part.voicing == "power" for n in chordal)
        answering = [b for b in bars if self._main(b) == index or (plain and sequencer.plays(b))]
        if self.close and self._ends(sequencer) and not self.stop:
            answering += self.context.bars[len(self.bars) :]
        _mark_changes(groups, self._harmony, answering, "x", at_once=False)
        plays_bass = left_hand is not None and index == chordal[0]
        notes = comp(player, groups, self._harmony, self.context, left_hand=not plays_bass)
        if left_hand and plays_bass:
            hand = Sequencer(left_hand, sequencer.tempo, self.context.rng)
            notes += self._bass_line(hand, bars, self._strokes(hand, bars))
        return notes

    def _counter_line(
        self, index: int, bars: list[PlannedBar], strokes: list[list[Stroke]]
    ) -> list[Note]:
        player, sequencer = self.players[index], self._sequencers[index]
        # Unasked, a counter-line is saved for the climax, and only a melody has one.
        wanted = [player.always or (bar.climax and len(self.context.melody) > 0) for bar in bars]
        kept = [own if is_wanted else [] for own, is_wanted in zip(strokes, wanted, strict=True)]
        line = self._line(sequencer, kept) if player.always else [s for own in kept for s in own]
        is_first = index == next(n for n, p in enumerate(self.players) if p.role == "counter")
        answers = is_first and not self.density
        return counter_line(player, sequencer, bars, self.context, line, answers=answers)


def _mark_changes(
    groups: list[list[Stroke]],
    harmony: list[ChordSpan],
    bars: list[PlannedBar],
    symbol: str,
    *,
    at_once: bool,
) -> None:
    """Add a stroke to each chord in `bars` that has none; with `at_once`, none as it starts."""
    starts = [span.start for span in harmony]
    for bar in bars:
        for index in range(bisect_left(starts, bar.start), bisect_right(starts, bar.end - 1)):
            span, group = harmony[index], groups[index]
            own = [s for s in group if symbol == "1" or s.symbol[0] in "xdutv"] or group
            if not own or (at_once and own[0].start > span.start):
                end = min(own[0].start if own else span.end, span.start + 3 * EIGHTH)
                group.insert(0, Stroke(span.start, end, symbol, VELOCITIES[""]))
