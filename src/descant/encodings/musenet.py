"""MuseNet's text (Payne, 2019)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

import numpy as np

from descant.encodings import events
from descant.encodings.base import Decoded
from descant.encodings.metadata import Metadata, TrackInfo, assemble, instrument_of
from descant.encodings.options import Resolution
from descant.encodings.steps import Array, Grid, Groups, Notes, count, firsts, gather
from descant.encodings.tokens import PITCHES, EventEncoding
from descant.errors import DescantError
from descant.options import Help
from descant.score import DRUMS, Score, Tempos
from descant.score import general_midi as gm

COMPOSER, ENSEMBLE, START, END, TEMPO, WAIT, NOTE = range(7)
COMPOSERS = (
    "unknown", "bach", "beethoven", "brahms", "chopin", "debussy", "dvorak", "handel", "haydn",
    "liszt", "mendelssohn", "mozart", "rachmaninoff", "ravel", "scarlatti", "schubert", "schumann",
    "tchaikovsky", "vivaldi", "blues", "country", "electronic", "folk", "game", "jazz", "pop",
    "rock",
)  # fmt: skip
FAMILIES = ("piano", "strings", "winds", "harp", "guitar", "bass", "drums")
# Each instrument's program, its family, and the General MIDI programs that it stands in for.
INSTRUMENTS = {
    "piano": (0, "piano", []),
    "violin": (40, "strings", [40, 41, 44, 45, *range(48, 56), *range(88, 96), 110]),
    "cello": (42, "strings", [42, 43]),
    "flute": (73, "winds", gm.PIPES),
    "clarinet": (71, "winds", [21, 22, 23, *gm.REEDS, 109, 111]),
    "trumpet": (56, "winds", [*gm.BRASS, *gm.SYNTH_BRASS]),
    "harp": (46, "harp", [46, 107]),
    "guitar": (27, "guitar", [*gm.GUITARS, 104, 105, 106]),
    "bass": (33, "bass", gm.BASSES),
    "drums": (DRUMS, "drums", [DRUMS]),
}
VELOCITIES = np.array([*range(0, 128, 8), 127])
_PER_INSTRUMENT = 128 * len(VELOCITIES)
_LEVEL = np.abs(np.arange(128)[:, None] - VELOCITIES[1:]).argmin(axis=1) + 1
_SUBSTITUTE = {
    p: index for index, (*_, programs) in enumerate(INSTRUMENTS.values()) for p in programs
}
_FAMILY_BIT = np.array([1 << FAMILIES.index(family) for _, family, _ in INSTRUMENTS.values()])
_PARTS = [TrackInfo.of(program, name) for name, (program, *_) in INSTRUMENTS.items()]


@cache
def _note_words() -> list[str]:
    heads = [f"{name}:v{velocity}:" for name in INSTRUMENTS for velocity in VELOCITIES]
    return [head + pitch for head in heads for pitch in PITCHES]


@dataclass(frozen=True)
class Options:
    """The options of `musenet`."""

    resolution: Resolution = 24
    composer: Annotated[str, Help("The composer or style that the header names.")] = "unknown"


class MuseNet(EventEncoding):
    """A composer, an ensemble and `start`; then tempos, notes and waits; then `end`.

    A note with `v0` ends an earlier one of its instrument and pitch. A header token among the
    notes is ill-formed. The last composer's id stands for any name that has none of its own.
    """

    declaration = Options
    holds = frozenset(["velocity", "tempo", "instruments"])

    def __init__(self, name: str, options: Any) -> None:
        self.composer = "_".join(options.composer.lower().split())
        super().__init__(name, options)
        taken = any(self.composer in block for block in self.blocks[ENSEMBLE:NOTE])
        if taken or not re.fullmatch(r"[\w.'-]+", self.composer):
            raise DescantError(f'--composer is "{options.composer}". Give a name, such as bach.')

    def words(self) -> Sequence[Sequence[str]]:
        ensembles = [
            "_".join(family for bit, family in enumerate(FAMILIES) if bits >> bit & 1) or "silence"
            for bits in range(1 << len(FAMILIES))
        ]
        return [
            [*COMPOSERS, "other" if self.composer in COMPOSERS else self.composer],
            ensembles,
            ["start"],
            ["end"],
            [f"tempo{tempo}" for tempo in events.TEMPOS],
            [f"wait:{ticks}" for ticks in range(1, 4 * self.options.resolution + 1)],
            _note_words(),
        ]

    def token_id(self, word: str) -> int:
        """As for other encodings, but a velocity between two levels goes to the nearest."""
        if (stated := re.search(r":[vV]([0-9]{1,3}):", word)) and 0 < int(stated[1]) < 128:
            word = word.replace(stated[0], f":v{VELOCITIES[_LEVEL[int(stated[1])]]}:")
        return super().token_id(word)

    def from_tokens(self, words: Array) -> tuple[Array, int]:
        header = [self.token_id(word) for word in words[:3]] if words.ndim == 1 else []
        if self.first[START] in header and header[0] < 0:  # a composer without an id
            words = np.array([self.blocks[COMPOSER][-1], *words[1:]], object)
        return super().from_tokens(words)

    def to_array(self, score: Score) -> tuple[Array, Groups]:
        first, grid = self.first, Grid(score, self.options.resolution, whole_bars=False)
        stand_ins = [_SUBSTITUTE.get(instrument_of(track), 0) for track in score.tracks]
        instruments, groups = events.by_instrument(score, stand_ins)
        notes = grid.snap(gather(score, groups))
        off = instruments[notes.row] * _PER_INSTRUMENT + notes.pitch + first[NOTE]
        tempo = events.tempo_ids(score.tempos) + first[TEMPO]
        changed, length = firsts(tempo), grid.length(notes)
        tempo_step = np.minimum(grid.steps(score.tempos.tick[changed]), length)
        step = np.concatenate([tempo_step, notes.end, notes.start, [length]])
        ids = np.concatenate(
            [tempo[changed], off, off + 128 * _LEVEL[notes.velocity], [first[END]]]
        )
        order = step.argsort(kind="stable")
        header = [
            self.blocks[COMPOSER].index(self.composer),
            first[ENSEMBLE] + np.bitwise_or.reduce(_FAMILY_BIT[instruments]),
            first[START],
        ]
        body = events.with_waits(step[order], first[WAIT], len(self.blocks[WAIT]), ids[order])
        return np.concatenate([header, body], dtype=np.int32), groups

    def to_score(self, array: Array, metadata: Metadata) -> Decoded:
        kind, grid = self.kinds[array], metadata.grid(self.options.resolution, whole_bars=False)
        step = ((array - (self.first[WAIT] - 1)) * (kind == WAIT)).cumsum()
        last = int(step[-1]) if len(step) else 0
        keyed, tempos = (kind == NOTE).nonzero()[0], (kind == TEMPO).nonzero()[0]
        code, when = array[keyed] - self.first[NOTE], step[keyed]
        instrument, level = np.divmod(code >> 7, len(VELOCITIES))
        at, end, skipped = events.pair_note_events(
            instrument << 7 | code & 127, level > 0, when, last
        )
        notes = Notes(when[at], end, code[at] & 127, VELOCITIES[level[at]], instrument[at])
        notes, parts = events.without_empty_rows(notes, _PARTS)
        skipped += count(kind[3:] <= START) + count(kind[:-1] == END)
        size = grid.score.ticks_per_quarter // grid.resolution
        stated = Tempos(step[tempos] * size, array[tempos] - self.first[TEMPO] + events.TEMPOS[0])
        score = assemble(
            notes, metadata.track_infos(parts), grid, last, tempos=stated or grid.score.tempos
        )
        return Decoded(score, skipped)
