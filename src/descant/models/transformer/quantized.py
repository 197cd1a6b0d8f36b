"""A score quantized to the network's steps: its parts as note rows, with key and chords."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from descant.models.transformer.step_grid import StepGrid
from descant.score import DRUMS, Chord, Floats, Ints, Key, Score, Track, apply_pedal
from descant.score.pitch_sets import pitch_set
from descant.theory import TRIADS, find_chords, find_key, find_roles

LENGTHS = np.array([0, *range(1, 25), 27, 30, 33, 36, 42, 48, 60, 72, 96, 144, 192])
"""The lengths that a note can have, in steps. The first marks a rest."""
VELOCITY_STEP = 4

_LENGTH_OF = 1 + np.abs(np.arange(LENGTHS[-1] + 1)[:, None] - LENGTHS[1:]).argmin(1)


@dataclass
class QuantizedPart:
    """The notes, instrument and role of one track."""

    notes: Ints
    """Rows of step, pitch, index in `LENGTHS` and velocity over `VELOCITY_STEP`, in order."""
    program: int
    """General MIDI's number, or `DRUMS`."""
    role: str

    def between(self, start: int, end: int) -> Ints:
        """The notes that start from step `start` up to step `end`."""
        low, high = self.notes[:, 0].searchsorted((start, end))
        return self.notes[low:high]

    def plus(self, notes: Ints) -> "QuantizedPart":
        """The part with `notes` added."""
        return replace(self, notes=in_order(np.concatenate([self.notes, notes])))


@dataclass
class QuantizedScore:
    """A piece and what the network is conditioned on. A field that is None or empty is unknown."""

    parts: list[QuantizedPart]
    lines: Ints
    beats: Ints
    tempos: Floats
    """Each bar's quarters a minute."""
    free: bool
    solo: bool
    pickup: bool = False
    """Whether bar 0 is a pickup."""
    key: Key | None = None
    chords: Ints = field(default_factory=lambda: np.zeros((0, 3), np.int64))
    """Rows of step, pitch classes as bits, and the bass as a bit."""
    chords_enforced: bool = True
    """Whether masks enforce the chords, which otherwise only condition the network."""
    modal_tones: tuple[int, ...] = ()
    """In a church mode, the pitch classes by which it differs from major or minor."""
    style: int = 0
    """The number of the style, from 1."""
    ends: bool = False
    """Whether the last bar is the piece's ending."""
    closes: bool = False
    """Whether new parts hold one chord through that bar."""
    repeated_bars: dict[int, int] = field(default_factory=dict)
    """For some bars, counted from 0, the earlier bar whose notes a new part repeats."""

    @property
    def bars(self) -> int:
        """How many bars there are, a pickup included."""
        return len(self.beats)

    @property
    def note_count(self) -> int:
        """How many notes all parts have."""
        return sum(len(part.notes) for part in self.parts)

    def notes_before(self) -> Ints:
        """For each barline, how many notes start before it."""
        counts = (part.notes[:, 0].searchsorted(self.lines) for part in self.parts)
        return sum(counts, np.zeros(len(self.lines), np.int64))


def chord_rows(steps: Ints, chords: Sequence[Chord | None]) -> Ints:
    """`chords`, which start at `steps`, in the form of `QuantizedScore.chords`."""
    sets = {c: (pitch_set(c.pitch_classes), 1 << c.lowest) if c else (0, 0) for c in set(chords)}
    return np.column_stack([steps, np.array([sets[c] for c in chords], np.int64).reshape(-1, 2)])


def in_order(notes: Ints) -> Ints:
    """`notes` by step and then by pitch, with only the first of any that share both."""
    return notes[np.unique(notes[:, 0] * 128 + notes[:, 1], return_index=True)[1]]


def quantize_track(track: Track, role: str, grid: StepGrid) -> QuantizedPart:
    """The notes of `track` on the steps of `grid`."""
    steps = grid.steps(track.start).clip(max=grid.lines[-1] - 1)
    # Sequencers release a note a little early, so its end is rounded up.
    lengths = (grid.exact(track.end) - steps + 0.75).astype(np.int64).clip(1, LENGTHS[-1])
    kinds = np.full(len(track), 3) if track.is_drum else _LENGTH_OF[lengths]
    notes = np.column_stack([steps, track.pitch, kinds, track.velocity // VELOCITY_STEP])
    return QuantizedPart(in_order(notes), DRUMS if track.is_drum else track.program, role)


def quantize_score(
    score: Score, grid: StepGrid, roles: Sequence[str] | None = None
) -> QuantizedScore:
    """The notes of `score`, a part a track, without key or chords."""
    tracks = apply_pedal(score).tracks
    roles = find_roles(score) if roles is None else roles
    return QuantizedScore(
        [quantize_track(track, role, grid) for track, role in zip(tracks, roles, strict=True)],
        grid.lines,
        grid.beats,
        tempos=score.tempos.bpm[score.tempos.row_at(grid.barlines[:-1].clip(0))],
        free=grid.free,
        pickup=score.pickup > 0,
        solo=sum(len(track) > 0 for track in tracks) == 1,
    )


def analyse_score(score: Score) -> QuantizedScore:
    """A piece to learn from: its sounding tracks, with the key and chords that they spell."""
    score = score.replace(tracks=[track for track in score.tracks if len(track)], end_tick=0)
    grid = StepGrid(score)
    music = replace(quantize_score(score, grid), ends=True)
    if not all(track.is_drum for track in score.tracks):
        music.key = find_key(score)
        harmony = find_chords(score, key=music.key, vocabulary=TRIADS).changes()
        music.chords = chord_rows(grid.steps(harmony.tick), harmony.chords())
    return music
