"""New notes for parts of a sheet, a few bars at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from descant import progress
from descant.models.neural.runtime import Session
from descant.models.sampling import sample
from descant.models.transformer import features
from descant.models.transformer.canvas import Canvas, Passage, Rows
from descant.models.transformer.decoder import Decoder
from descant.models.transformer.examples import MOST_PARTS
from descant.models.transformer.features import CONTEXT, OPEN, WAIT, habits_of
from descant.models.transformer.grid import QUARTER
from descant.models.transformer.leanings import Leanings
from descant.models.transformer.players import ORDER, ORDER_ON_CHORDS, Player
from descant.models.transformer.rules import Limits, Rules
from descant.models.transformer.sheet import LENGTHS, Sheet
from descant.models.transformer.staging import stage
from descant.score import DRUMS, Floats, Ints

_CHUNK_BARS = (8, 4, 2, 1)
_CHUNK_NOTES = 520
_ROOM = CONTEXT - 96
_BARS_AFTER = 4
_REMEMBERED = 64  # bars
_AT_ONCE = 8  # parts; a larger ensemble is written in groups
_GAPS = np.arange(WAIT + 1)
_NO_HINTS = np.zeros((1, features.HINTS), np.int64)
_NO_GUESSES = np.full((1, len(features.GUESSES), 4), -1)


def gap_logits(onsets: Floats, steps_left: int) -> Floats:
    """Log probabilities of each gap, from the odds of an onset on each step. The last is none."""
    onsets = onsets[:steps_left]
    quiet = -np.logaddexp(0, onsets).cumsum()
    logs = np.full(WAIT + 1, -np.inf)
    logs[: len(onsets)], logs[WAIT] = onsets + quiet, quiet[-1]
    return logs


class Writer:
    """Fills parts of a sheet, which it changes in place."""

    def __init__(
        self, decoder: Decoder, after_pitch: Session, limits: Limits, rng: np.random.Generator
    ) -> None:
        self.decoder, self.after_pitch, self.limits, self.rng = decoder, after_pitch, limits, rng

    def fill(
        self, sheet: Sheet, players: Mapping[int, Player], start: int, end: int
    ) -> dict[int, Ints]:
        """Write the parts of `players` from step `start` up to `end`, and return the notes."""
        roles = ORDER_ON_CHORDS if sheet.binding and len(sheet.chords) else ORDER
        order = sorted(players, key=lambda part: roles.index(players[part].role))
        written = {part: [np.zeros((0, 4), np.int64)] for part in order}
        low = start
        while low < end:
            progress.report("Writing notes", low - start, end - start)
            high = min(self._chunk_end(sheet, players, low), end)
            now = {n: p for n in order if (p := _playing(players[n], sheet, low, high))}
            for at in range(0, len(now), _AT_ONCE):
                targets = [Passage(part, low, high) for part in list(now)[at : at + _AT_ONCE]]
                for part, notes in self._chunk(sheet, now, targets, (start, end)).items():
                    written[part].append(notes)
            low = high
        progress.report("Writing notes", 1, 1)
        return {part: np.concatenate(notes) for part, notes in written.items()}

    def _chunk_end(self, sheet: Sheet, players: Mapping[int, Player], low: int) -> int:
        """Where to stop so that the bars before still fit into the network's context."""
        first = int(sheet.lines.searchsorted(low, side="right")) - 1
        for bars in _CHUNK_BARS:
            high = int(sheet.lines[min(first + bars, sheet.bars)])
            known = sorted(len(part.between(low, high)) for part in sheet.parts)[-MOST_PARTS:]
            if (
                sum(known) + _expected(list(players.values())[:_AT_ONCE], high - low)
                <= _CHUNK_NOTES
            ):
                break
        return high

    def _chunk(
        self,
        whole: Sheet,
        players: Mapping[int, Player],
        targets: list[Passage],
        span: tuple[int, int],
    ) -> dict[int, Ints]:
        """Write `targets`, which share their steps, among the busiest other parts."""
        _, low, high = targets[0]
        chosen = [target.part for target in targets]
        reach = _BARS_AFTER * WAIT
        busy = {n: len(p.between(low - reach, high + reach)) for n, p in enumerate(whole.parts)}
        others = sorted((n for n in busy if busy[n] and n not in chosen), key=lambda n: -busy[n])
        sheet = replace(whole, parts=[whole.parts[n] for n in [*chosen, *others][:MOST_PARTS]])
        targets = [Passage(n, low, high) for n in range(len(chosen))]
        room = _ROOM - _expected([players[part] for part in chosen], high - low)
        remembered = _REMEMBERED * all(players[part].was is None for part in chosen)
        canvas, unread = stage(sheet, targets, room, _BARS_AFTER * (high == span[1]), remembered)
        self.decoder.length, written = 0, {}
        for target, part in zip(targets, chosen, strict=True):
            if unread:
                rows = Rows._make(column[-_ROOM:] for column in Rows.joined(unread))
                self.decoder.read(**rows.read())
            rules = Rules(canvas, target, players[part], self.limits, opening=low == span[0])
            written[part] = self._passage(canvas, target, rules)
            whole.parts[part] = sheet.parts[target.part] = whole.parts[part].plus(written[part])
            canvas.paint(target.part, written[part])
            unread = []
        return written

    def _passage(self, canvas: Canvas, passage: Passage, rules: Rules) -> Ints:
        """Draw the notes of one passage, an event at a time."""
        player = rules.player
        table = canvas.context(passage, player.habits, np.arange(*passage[1:]) - canvas.origin)
        sets, drums = table.sets.tolist(), player.program == DRUMS
        line, first = canvas.line(passage), passage.start - canvas.origin
        draw = partial(
            sample, rng=self.rng, temperature=self.limits.temperature, top_p=self.limits.top_p
        )
        lean = Leanings(canvas, passage, player)
        earlier = canvas.neighbours(passage)[0]
        event, row, last = (earlier, 0, 0, OPEN), 0, 0
        notes: list[tuple[int, int, int, int]] = []
        while True:
            # After the last event comes one more step, which only puts it into the cache.
            done = row >= len(sets)
            now = slice(last, last + 1) if done else slice(row, row + 1)
            labels, clocks = table.labels[now], table.clocks[now].copy()
            labels[0, : len(features.EVENT)] = features.event_labels(
                event, earlier, sets[last], drums
            )
            clocks[0, 1], clocks[0, :, 2] = table.clocks[last, 0], canvas.events
            canvas.events += 1
            sounds = event[3] < WAIT and not done
            hints, guesses = _NO_HINTS, _NO_GUESSES
            if sounds:
                found, guessed = line.guess(first + row, int(canvas.places[first + row]), sets[row])
                hints, guesses = np.array([found]), np.array([guessed])
            logits, rest = self.decoder.step(
                labels=labels,
                sets=table.sets[now],
                clocks=clocks,
                hints=hints,
                guessed=guesses[:, : features.PITCH_GUESSES, 0],
            )
            if done:
                return np.array(notes, np.int64).reshape(-1, 4)

            step = rules.start + row
            earlier = pitch = event[0]
            if sounds:
                nudges = lean.pitches(step, guesses[0, :, 0])
                pitch = draw(logits[0] + nudges, allowed=rules.pitches(step))
                rules.play(step, pitch)
                lean.play(step, pitch)
                guesses = np.array([line.given(pitch)])
            velocities, onsets, lengths = self.after_pitch(
                rest=rest, pitch=np.array([pitch]), cues=table.cues[now], guesses=guesses, gap=_GAPS
            )
            odds = gap_logits(onsets[0] + lean.onsets(step), rules.end - step)
            gap = draw(odds, allowed=rules.gaps(step))
            length = velocity = 0
            if sounds:
                length = draw(
                    lengths[gap] + lean.lengths(step, pitch, gap),
                    allowed=rules.lengths(step, pitch),
                )
                velocity = draw(velocities[0])
                line.learn(pitch, length, velocity, gap)
                rules.hold(step, int(LENGTHS[length]))
                notes.append((step, pitch, length, velocity))
            event, last, row = (pitch, length, velocity, gap), row, row + gap


def _playing(player: Player, sheet: Sheet, low: int, high: int) -> Player | None:
    """`player` with the habits of the notes to be rewritten here, or None where it rested."""
    if player.was is None:
        return player
    notes = player.was.between(low, high)
    lines = np.unique(sheet.lines.clip(low, high))
    habits = habits_of(notes, lines)._replace(**player.wishes)
    return replace(player, habits=habits) if len(notes) else None


def _expected(players: Sequence[Player], steps: int) -> int:
    """About how many notes `players` will write in so many steps."""
    rates = (
        2 ** (((p.habits.density or 9) - 8) / 2)
        * max(1, 0.6 * (p.habits.voices or min(p.voices, 4)))
        for p in players
    )
    return int(sum(rates) * steps / QUARTER)
