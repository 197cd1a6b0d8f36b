"""A cache of earlier notes by their context, which proposes copy candidates for the next note.

Most notes of a song repeat something. Attention is slow to learn to find the source, and a hash
table finds it at once, so the network only has to learn how much weight each candidate deserves.
"""

import copy
from collections.abc import Hashable, Sequence

from descant.models.transformer.features import CANDIDATES, PITCH_CANDIDATES, SETS, WAIT

Candidate = tuple[int, int, int, int]
"""Pitch, length, velocity and gap."""
_Note = list[int]  # a `Candidate`, and the leap to its pitch

_NONE: _Note = [-1, -1, -1, -1, 0]
_TRANSPOSING = ("shape", "beside")  # these predict an interval, and the others a pitch
_BY_LEAP = tuple(name in _TRANSPOSING for name in CANDIDATES[:PITCH_CANDIDATES])
_HISTORY_MASK = (
    0o3333  # an octal digit for each attribute, with a bit for each of the last three notes
)
_LONGEST = 16
_CHORD = SETS.index("chord")


class RepetitionCache:
    """The notes of all parts so far, under the keys by which they are found again."""

    def __init__(self) -> None:
        self.shared: dict[Hashable, _Note] = {}
        self.own: dict[int, dict[Hashable, _Note]] = {}
        self.ends: dict[tuple[int, int], CacheReader] = {}

    def cache_reader(self, part: int, start: int, end: int, drums: bool) -> "CacheReader":
        """The reader for a passage. It resumes the one that ends at `start`, if there is one."""
        line = self.ends.pop((part, start), None)
        line = line or CacheReader(self.own.setdefault(part, {}), self.shared, drums)
        self.ends[part, end] = line
        return line

    def trial_reader(self, part: int, start: int, drums: bool) -> "CacheReader":
        """A reader like `cache_reader`'s, whose notes leave this cache as it is."""
        own, shared = dict(self.own.get(part, {})), dict(self.shared)
        line = copy.copy(self.ends.get((part, start))) or CacheReader(own, shared, drums)
        line.use_tables(own, shared)
        return line


class CacheReader:
    """Follows one part. For each note, call `look_up`, `with_pitch` and `update`."""

    def __init__(
        self, own: dict[Hashable, _Note], shared: dict[Hashable, _Note], drums: bool
    ) -> None:
        self.drums = drums
        self.use_tables(own, shared)
        self.last, self.step, self.place, self.voice = _NONE, -1, 0, 0
        # The latest notes as text, which slices and hashes fastest.
        self.pitches = self.leaps = self.gaps = ""
        self.keys: Sequence[Sequence[Hashable]] = ()
        self.candidates: list[Candidate] = []
        self.hit_history = [0] * len(CANDIDATES)

    def use_tables(self, own: dict[Hashable, _Note], shared: dict[Hashable, _Note]) -> None:
        """Look notes up, and store them, in the part's `own` table and in that of all parts."""
        self.own, self.tables = own, (own, own if self.drums else shared, own, own, shared)

    def look_up(
        self, step: int, place: int, sets: Sequence[int]
    ) -> tuple[list[int], list[Candidate]]:
        """The hints and candidates for a note on `step`, at `place` in its bar, with its `SETS`."""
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
        sounding, struck, chord = sets[0], sets[1], sets[_CHORD]
        # For each candidate, its keys from the most specific to the least.
        self.keys = (
            (pitches[-16:], pitches[-8:], pitches[-4:], pitches[-2:], pitches[-1:]),
            ((leaps[-12:],), (leaps[-6:],), (leaps[-3:],), (leaps[-2:],), (leaps[-1:],)),
            ((place, gaps[-12:]), (place, gaps[-5:]), (place, gaps[-2:]), (-1, gaps[-3:])),
            ((place, voice, *sets), (place, voice, sounding), (place, voice)),
            ((beside, leaps[-4:]), (beside, leaps[-1:]), (beside, gaps[-3:], 0), beside),
        )
        hints: list[int] = []
        self.candidates = candidates = []
        for table, keys, by_leap in zip(self.tables, self.keys, _BY_LEAP, strict=True):
            note, confidence = _NONE, len(keys)
            for key in keys:
                if key in table:
                    note = table[key]
                    break
                confidence -= 1
            pitch = note[0]
            if by_leap and confidence and last is not _NONE and not self.drums:
                pitch = last[0] + note[4] if 0 <= last[0] + note[4] < 128 else -1
            candidates.append((pitch, note[1], note[2], note[3]))
            # A hint is six bits of fit, above five that count the confidence in unary.
            tone = pitch % 12
            fit = sounding >> tone & 1 | (struck >> tone & 1) << 1 | (chord >> tone & 1) << 2
            fit |= (pitch == candidates[0][0]) << 3 | (pitch == last[0]) << 4 | (note[3] == 0) << 5
            hints.append(confidence and (1 << confidence) - 1 | fit << 5)
        candidates.append((last[0], last[1], last[2], last[3]))
        return hints + self.hit_history, candidates

    def with_pitch(self, pitch: int) -> list[Candidate]:
        """The candidates, completed by the part's last note of this `pitch`."""
        note = self.own.get(~(self.place << 7 | pitch)) or self.own.get(pitch, _NONE)
        self.candidates.append((note[0], note[1], note[2], note[3]))
        return self.candidates

    def update(self, pitch: int, length: int, velocity: int, gap: int) -> None:
        """Store the note that was played, and which candidates predicted it."""
        self.hit_history = [
            (history & _HISTORY_MASK) << 1
            | (a == pitch) | (b == length) << 3 | (c == velocity) << 6 | (d == gap) << 9
            for history, (a, b, c, d) in zip(self.hit_history, self.candidates, strict=True)
        ]  # fmt: skip
        leap = 0 if self.last is _NONE else pitch - self.last[0]
        self.last = note = [pitch, length, velocity, gap, leap]
        self.own[pitch] = self.own[~(self.place << 7 | pitch)] = note
        for table, keys in zip(self.tables, self.keys, strict=True):
            for key in keys:
                table[key] = note
