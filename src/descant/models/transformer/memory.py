"""Guesses at each coming note, from the earlier notes that stood in a like spot.

Most notes of a song repeat something. Attention takes long to learn to find it, and a table finds
it at once, so the network only has to learn when to trust which guess.
"""

from collections.abc import Hashable, Sequence

from descant.models.transformer.features import GUESSES, PITCH_GUESSES, SETS, WAIT

Guess = tuple[int, int, int, int]
"""Pitch, length, velocity and gap."""
_Note = list[int]  # a `Guess`, and the leap to its pitch

_NONE: _Note = [-1, -1, -1, -1, 0]
_MOVED = ("shape", "beside")  # these guess a leap, and the others a pitch
_BY_LEAP = tuple(name in _MOVED for name in GUESSES[:PITCH_GUESSES])
_KEPT = 0o3333  # a record has an octal digit an attribute, and a bit for each of three notes
_LONGEST = 16
_CHORD = SETS.index("chord")


class Memory:
    """The notes of all parts so far, under the keys by which they are found again."""

    def __init__(self) -> None:
        self.shared: dict[Hashable, _Note] = {}
        self.own: dict[int, dict[Hashable, _Note]] = {}
        self.ends: dict[tuple[int, int], Line] = {}

    def line(self, part: int, start: int, end: int, drums: bool) -> "Line":
        """The line for a passage, which goes on from the one that ends at `start`, if any does."""
        line = self.ends.pop((part, start), None)
        line = line or Line(self.own.setdefault(part, {}), self.shared, drums)
        self.ends[part, end] = line
        return line


class Line:
    """Follows one part. For each note, call `guess`, `given` and `learn`."""

    def __init__(
        self, own: dict[Hashable, _Note], shared: dict[Hashable, _Note], drums: bool
    ) -> None:
        self.own, self.drums = own, drums
        self.tables = (own, own if drums else shared, own, own, shared)
        self.last, self.step, self.place, self.voice = _NONE, -1, 0, 0
        # The latest notes as text, which slices and hashes fastest.
        self.pitches = self.leaps = self.gaps = ""
        self.keys: Sequence[Sequence[Hashable]] = ()
        self.guesses: list[Guess] = []
        self.records = [0] * len(GUESSES)

    def guess(self, step: int, place: int, around: Sequence[int]) -> tuple[list[int], list[Guess]]:
        """The hints and guesses for a note on `step`, at `place` in its bar, among `SETS`."""
        last, gap = self.last, min(step - self.step, WAIT)
        self.voice = voice = (self.voice + 1) * (step == self.step)
        self.step, self.place = step, place
        if last is not _NONE:
            last[3] = gap  # the end of a passage may have hidden it
            self.pitches = self.pitches[-_LONGEST:] + chr(last[0] << 6 | gap)
            self.leaps = self.leaps[-_LONGEST:] + chr(last[4] % 256 << 6 | gap)
            self.gaps = self.gaps[-_LONGEST:] + chr(gap)
        pitches, leaps, gaps = self.pitches, self.leaps, self.gaps
        beside = step, voice, self.drums
        sounding, struck, chord = around[0], around[1], around[_CHORD]
        # For each guess, from the most telling key to the least.
        self.keys = (
            (pitches[-16:], pitches[-8:], pitches[-4:], pitches[-2:], pitches[-1:]),
            ((leaps[-12:],), (leaps[-6:],), (leaps[-3:],), (leaps[-2:],), (leaps[-1:],)),
            ((place, gaps[-12:]), (place, gaps[-5:]), (place, gaps[-2:]), (-1, gaps[-3:])),
            ((place, voice, *around), (place, voice, sounding), (place, voice)),
            ((beside, leaps[-4:]), (beside, leaps[-1:]), (beside, gaps[-3:], 0), beside),
        )
        hints: list[int] = []
        self.guesses = guesses = []
        for table, keys, by_leap in zip(self.tables, self.keys, _BY_LEAP, strict=True):
            note, surety = _NONE, len(keys)
            for key in keys:
                if key in table:
                    note = table[key]
                    break
                surety -= 1
            pitch = note[0]
            if by_leap and surety and last is not _NONE and not self.drums:
                pitch = last[0] + note[4] if 0 <= last[0] + note[4] < 128 else -1
            guesses.append((pitch, note[1], note[2], note[3]))
            tone = pitch % 12
            fit = sounding >> tone & 1 | (struck >> tone & 1) << 1 | (chord >> tone & 1) << 2
            fit |= (pitch == guesses[0][0]) << 3 | (pitch == last[0]) << 4 | (note[3] == 0) << 5
            hints.append(surety and (1 << surety) - 1 | fit << 5)
        guesses.append((last[0], last[1], last[2], last[3]))
        return hints + self.records, guesses

    def given(self, pitch: int) -> list[Guess]:
        """The guesses, with the last one: how the part has played this `pitch`."""
        note = self.own.get(~(self.place << 7 | pitch)) or self.own.get(pitch, _NONE)
        self.guesses.append((note[0], note[1], note[2], note[3]))
        return self.guesses

    def learn(self, pitch: int, length: int, velocity: int, gap: int) -> None:
        """Keep the note that was played, and the record of each guess at it."""
        self.records = [
            (record & _KEPT) << 1 | (a == pitch) | (b == length) << 3 | (c == velocity) << 6
            | (d == gap) << 9
            for record, (a, b, c, d) in zip(self.records, self.guesses, strict=True)
        ]  # fmt: skip
        leap = 0 if self.last is _NONE else pitch - self.last[0]
        self.own[pitch] = self.own[~(self.place << 7 | pitch)] = self.last = note = [
            pitch, length, velocity, gap, leap,
        ]  # fmt: skip
        for table, keys in zip(self.tables, self.keys, strict=True):
            for key in keys:
                table[key] = note
