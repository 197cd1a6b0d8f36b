"""A training song as a lead sheet: its key, sections, chords and melody."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from descant.models.band.grid import PERIOD
from descant.models.band.melody.windows import Windows, cut_windows
from descant.score import Chord, Ints, Key, Score, Texts, chord_or_none
from descant.score.form import section_kind, section_kinds
from descant.theory import QUALITIES, TRIADS, find_chords, find_key, find_roles
from descant.theory.sections import repeated_sections
from descant.theory.top_line import top_line
from descant.theory.tune_chords import chords_under, tune_key

_RIFF_INERTIA = 2.5  # a band's riffs pass through notes that are no chords
_symbol = lru_cache(maxsize=256)(Chord.symbol)
_chord = lru_cache(maxsize=1024)(chord_or_none)


@dataclass(frozen=True)
class Analysis:
    """A song on a beat grid. What it does not say itself is found from its notes."""

    song: Score

    @cached_property
    def _pitched(self) -> list[int]:
        return [n for n, track in enumerate(self.song.tracks) if len(track) and not track.is_drum]

    @cached_property
    def _is_bare(self) -> bool:
        """Whether it is one line, which spells too little for `find_key` and `find_chords`."""
        if len(self._pitched) != 1:
            return False
        track = self.song.tracks[self._pitched[0]]
        return bool(np.mean(np.diff(track.start, prepend=-1) == 0) < 0.1)

    @property
    def is_pitched(self) -> bool:
        """Whether it has more than drums."""
        return bool(self._pitched)

    @cached_property
    def key(self) -> Key:
        """The key. A signature often lacks its mode, and is trusted only in a marked-up song."""
        has_symbols = len(self.song.chords) and len(self.song.markers)
        if (written := self.song.key) and (written.is_modal or has_symbols):
            return written
        return tune_key(self.song) if self._is_bare else find_key(self.song)

    @cached_property
    def marked(self) -> Score:
        """The song with its key, chord symbols and sections marked."""
        song, found = self.song, dict[str, Texts]()
        if not any(map(_chord, set(song.chords.text))):
            found["chords"] = self._found_chords()
        # A sequencer's markers, such as "loop start", say nothing of the form.
        if not any(map(section_kind, set(song.markers.text))):
            found["markers"] = Texts.of(*((s.start, s.name) for s in repeated_sections(song)))
        return song.replace(**found).with_key(self.key)

    def _found_chords(self) -> Texts:
        if self._is_bare:
            return chords_under(self.song, self.key)
        inertia = _RIFF_INERTIA if any(track.is_drum for track in self.song.tracks) else 1
        found = find_chords(self.song, key=self.key, inertia=inertia, vocabulary=TRIADS).changes()
        numbers = 12 * found.quality + found.root
        _, first, which = np.unique(numbers, return_index=True, return_inverse=True)
        symbols = [_symbol(Chord(int(found.root[n]), QUALITIES[found.quality[n]])) for n in first]
        return Texts(found.tick, np.array(symbols, object)[which])

    @cached_property
    def _section_bars(self) -> list[tuple[str, Ints]]:
        """Each section's kind and barlines."""
        marked = self.marked
        lines = marked.barlines[1 - marked.first_bar :]
        firsts = lines.searchsorted(marked.markers.tick).tolist()
        spans = zip(firsts, [*firsts[1:], len(lines) - 1], strict=False)
        kinds = section_kinds(marked.markers.text.tolist())
        return [(kind, lines[a : b + 1]) for kind, (a, b) in zip(kinds, spans, strict=True)]

    @property
    def kinds(self) -> list[str]:
        """The kind of each section."""
        return [kind for kind, _ in self._section_bars]

    def chart(self) -> list[tuple[str, list[Chord | None]]]:
        """Each section's kind, and the chord of each of its half bars with C as the tonic."""
        symbols = self.marked.chords
        read = {text: _chord(text) for text in set(symbols.text)}
        relative = {text: c and c.transposed(-self.key.tonic) for text, c in read.items()}
        chords = [*(relative[text] for text in symbols.text), None]
        lines = self.marked.barlines
        halves = np.column_stack([lines[:-1], (lines[:-1] + lines[1:]) // 2]).ravel()
        heard = [chords[row] for row in symbols.row_at(halves).tolist()]
        first_half = {tick: 2 * bar for bar, tick in enumerate(lines.tolist())}
        return [
            (kind, heard[first_half[own[0]] : first_half[own[-1]]] if len(own) else [])
            for kind, own in self._section_bars
        ]

    def windows(self, *, any_line: bool = False) -> Windows | None:
        """The eight-bar windows of the lead, counted from the start of each section.

        With `any_line` they need not be tuneful or whole, and a song without a lead gives its top.
        """
        roles = ["lead"] * len(self.song.tracks) if self._is_bare else find_roles(self.song)
        leads = [self.song.tracks[index] for index in self._pitched if roles[index] == "lead"]
        if not leads and not any_line:
            return None
        others = (self.song.tracks[index] for index in self._pitched)
        track = leads[0] if leads else max(others, key=lambda other: other.pitch.mean())
        sheet = self.marked.replace(
            tracks=[track.select(top_line(track, self.song.ticks_per_quarter))]
        )
        starts = [lines[: max(len(lines) - PERIOD, 0) : PERIOD] for _, lines in self._section_bars]
        starts = [sheet.barlines[:-1:PERIOD]] if any_line else starts
        return cut_windows(
            sheet, self.key, np.concatenate([np.zeros(0, np.int64), *starts]), any_line=any_line
        )
