"""Layer 4: a part's rhythm, from a chain over beats, and which of its beats return."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from descant.models.band.grid import STEPS, UNIT, Meter
from descant.models.band.manner import Manners
from descant.models.chain.backoff import history
from descant.models.sampling import sample
from descant.score import Chord

_KIN = 20
_ORDER = 3
_LOYALTY = {"drums": 0.93, "lead": 0.75}  # how often a new beat is the guiding passage's own
_TO_COMPOUND = (0, 0, 3, 6, 6, 9, 12, 12, 12, 15, 15, 15)


@dataclass(eq=False)
class Hit:
    """A note or chord, first as rhythm alone. Writing the part fills in `pitches` and `chord`."""

    step: int
    length: int
    velocities: tuple[int, ...]
    shape: tuple[int, ...]
    """Semitones above the lowest note, as the source voiced it; for drums, the drums."""
    legato: bool = False
    ring: int = 0
    """For how many steps the source let it ring, if on under the notes after it."""
    reach: int | None = None
    """How far the source moved to get here, in semitones either way."""
    model: "Hit | None" = None
    """The earlier hit that this one repeats."""
    closes: bool = False
    """Whether it ends a phrase."""
    pitches: tuple[int, ...] = ()
    chord: Chord | None = None

    def repeated(self, step: int, *, figure: bool = True) -> "Hit":
        """This hit again at `step`: the same figure, or only the same rhythm."""
        rhythm = self.length, self.velocities, self.shape, self.legato, self.ring, self.reach
        return Hit(step, *rhythm, model=self if figure else None, closes=self.closes)


class Beats:
    """Every beat of a passage and of its kin. The passage's own come first."""

    def __init__(self, manners: Manners, passage: int) -> None:
        self.library, self.passage = manners.library, passage
        self.meter = meter = self.library.meter(int(self.library.passages.song[passage]))
        self.drums = self.library.passages.role[passage] == 0
        kin, weights = manners.kin(passage, _KIN, same_meter=True)
        self.onsets = onsets = self.library.onsets(kin)
        counts = self.library.passages.bars[kin] * meter.beats
        self.own = int(counts[0])
        starts = counts.cumsum() - counts
        owner = np.arange(len(kin)).repeat(counts)
        self.position = np.arange(len(owner)) - starts[owner]
        self.logits = np.log(weights[owner])

        bar, place = np.divmod(onsets.step, meter.bar)
        beat, self.offset = np.divmod(place, meter.beat)
        self.beat = starts[onsets.owner] + bar * meter.beats + beat
        self.bounds = self.beat.searchsorted(np.arange(len(owner) + 1))
        self.mask = np.bincount(self.beat, 1 << self.offset, len(owner)).astype(np.int64)
        sound = (onsets.low * 131 + onsets.top * 7 + onsets.size) * (self.offset + 1) * self.drums
        self.cell = self.mask + 2**18 * np.bincount(self.beat, sound, len(owner)).astype(np.int64)

    @cached_property
    def strangers(self) -> np.ndarray:
        """For each beat of drums, how many strokes are on drums that the passage does not use."""
        pitch, onsets = self.library.notes.pitch, self.onsets
        rows = np.arange(onsets.size.sum()) + (
            onsets.first - onsets.size.cumsum() + onsets.size
        ).repeat(onsets.size)
        beat = self.beat.repeat(onsets.size)
        foreign = ~np.isin(pitch[rows], pitch[rows[beat < self.own]]) & self.drums
        return np.bincount(beat, foreign, len(self.cell))

    @cached_property
    def before(self) -> np.ndarray:
        """The cells one, two and three beats before each."""
        return np.array([history(self.cell, back + 1, self.position) for back in range(_ORDER)])

    def hits(self, beat: int, start: int, meter: Meter, room: int) -> list[Hit]:
        """The hits of `beat`, from step `start`, in a beat of `meter` with `room` steps."""
        onsets, notes = self.onsets, self.library.notes
        hits: list[Hit] = []
        for row in range(self.bounds[beat], self.bounds[beat + 1]):
            offset = int(self.offset[row])
            if meter.beat != self.meter.beat:
                offset = _TO_COMPOUND[offset] if meter.beat > STEPS else offset * 2 // 3
            if offset < room and (not hits or hits[-1].step < start + offset):
                rows = slice(onsets.first[row], onsets.first[row] + onsets.size[row])
                pitches = notes.pitch[rows].tolist()
                length, gap = int(onsets.length[row]), int(onsets.gap[row])
                reach = abs(pitches[0] - int(onsets.low[row - 1])) if onsets.position[row] else None
                hits.append(
                    Hit(
                        start + offset,
                        max(length * meter.beat // self.meter.beat, 1),
                        tuple(notes.velocity[rows].tolist()),
                        tuple(pitch - (0 if self.drums else pitches[0]) for pitch in pitches),
                        legato=length >= 0.8 * gap,
                        ring=length if length >= 1.5 * gap else 0,
                        reach=reach,
                    )
                )
        return hits

    def holds_its_figure(self) -> bool:
        """Whether the passage repeats short notes at the same pitch while its chords change."""
        own = self.beat < self.own
        step, top = self.onsets.step[own], self.onsets.top[own]
        root = self.library.chords_at(np.full(len(step), self.passage), step)[0]
        before = step.searchsorted(step - self.meter.bar)
        moved = (step[before] == step - self.meter.bar) & (root[before] != root)
        return bool(moved.sum() >= 8 and (top[before] == top)[moved].mean() >= 0.6)

    def returns(self) -> dict[int, tuple[int, bool]]:
        """For each beat of the passage that repeats one: which, and whether in pitch too."""
        size = self.meter.beats
        cells = self.cell[: self.own].tolist()
        tops = [
            self.onsets.top[self.bounds[b] : self.bounds[b + 1]].tolist() for b in range(self.own)
        ]
        found: dict[int, tuple[int, bool]] = {}
        for start in range(0, self.own, size):
            best: tuple[float, dict[int, tuple[int, bool]]] = (0, {})
            for lag in (n * size for n in (4, 2, 1, 3, 6, 5, 7) if n * size <= start):
                same = [b for b in range(start, start + size) if cells[b] == cells[b - lag]]
                moves = {
                    b: [x - y for x, y in zip(tops[b], tops[b - lag], strict=False)] for b in same
                }
                every = sorted(move for beat in moves.values() for move in beat)
                if every and 2 * len(same) >= size:
                    shift = every[len(every) // 2]
                    figure = {b: all(abs(m - shift) <= 1 for m in moves[b]) for b in same}
                    likeness = len(same) + sum(figure.values()) + 0.5 * (not any(every))
                    if likeness > best[0]:
                        best = (likeness, {b: (b - lag, figure[b]) for b in same})
            found |= best[1]
            for beat in range(start + 1, start + size):
                for lag in (n for n in (2, 1) if beat - n >= start and beat not in found):
                    if cells[beat] == cells[beat - lag] and tops[beat] == tops[beat - lag]:
                        found[beat] = (beat - lag, True)
        return found


def draw_rhythm(
    beats: Beats,
    role: str,
    meter: Meter,
    kicks: set[int],
    temperature: float,
    rng: np.random.Generator,
) -> list[Hit]:
    """Eight bars in `meter` in the manner of the passage of `beats`, leaning on the steps `kicks`.

    Beats return where the passage's do. A new beat is the passage's own, or one that follows
    the same last beats somewhere among its kin.
    """
    size = beats.meter.beats
    places = [beat % size if beat < meter.beats - 1 else size - 1 for beat in range(meter.beats)]
    places = places if meter.beats > 1 else [0]
    returns = beats.returns()
    loyalty = _LOYALTY.get(role, 0.88) ** temperature
    # By guiding beat: its cell, start, room and hits.
    written: dict[int, tuple[int, int, int, list[Hit]]] = {}
    recent = [-1] * _ORDER
    hits: list[Hit] = []
    for bar in range(UNIT):
        for index, place in enumerate(places):
            start = bar * meter.bar + index * meter.beat
            room = min(meter.beat, meter.bar - index * meter.beat)
            own = (bar * size + place) % beats.own
            earlier, figure = (own, True) if own in written else returns.get(own, (-1, False))
            if earlier in written and written[earlier][2] >= room:
                cell, then, _, model = written[earlier]
                fresh = [
                    h.repeated(h.step - then + start, figure=figure)
                    for h in model
                    if h.step - then < room
                ]
            else:
                kicked = sum(1 << step - start for step in kicks if start <= step < start + room)
                loyal = rng.random() < loyalty or not beats.mask[own]
                locked = not kicked & ~beats.mask[own] or rng.random() < 0.5
                beat = (
                    own
                    if loyal and locked
                    else _following(beats, own, recent, kicked, temperature, rng)
                )
                cell, fresh = int(beats.cell[beat]), beats.hits(beat, start, meter, room)
            if own not in written or written[own][2] < room:
                written[own] = (cell, start, room, fresh)
            recent = [cell, *recent[:-1]]
            hits += fresh
    if not hits:  # the passage sounds only on beats that this meter leaves out
        first = beats.hits(int(beats.beat[0]), 0, beats.meter, beats.meter.beat)[0]
        hits = [replace(first, step=bar * meter.bar) for bar in range(UNIT)]
    return hits


def _following(
    beats: Beats,
    own: int,
    recent: list[int],
    kicked: int,
    temperature: float,
    rng: np.random.Generator,
) -> int:
    """A beat for the place of `own`: likelier the longer the past that it shares."""
    shared = np.cumprod(beats.before == np.array(recent)[:, None], axis=0).sum(0)
    logits = beats.logits + 1.2 * shared - 4 * beats.strangers
    logits -= 1.2 * np.bitwise_count(beats.mask ^ beats.mask[own])
    logits -= 2.0 * np.bitwise_count(kicked & ~beats.mask)
    allowed = (beats.position - own) % beats.meter.beats == 0
    if beats.mask[own] & 1 and own % beats.meter.beats == 0:
        allowed &= beats.mask & 1 > 0
    return sample(logits, rng, allowed=allowed, temperature=temperature)


def phrased(hits: list[Hit], meter: Meter) -> list[Hit]:
    """`hits` as a tune: its opening returns in bar 5, and every fourth bar ends in a breath."""
    half = UNIT // 2 * meter.bar
    if sum(hit.model is not None for hit in hits) < 0.4 * len(hits):
        motif = [hit.repeated(hit.step + half) for hit in hits if hit.step < half // 2]
        hits = (
            [h for h in hits if h.step < half] + motif + [h for h in hits if h.step >= half * 1.5]
        )
    for hit in hits:
        hit.length, hit.ring = max(hit.length, STEPS // 2), 0
    for end in (half, 2 * half):
        last_bar = [hit for hit in hits if end - meter.bar <= hit.step < end]
        # Notes after a long one lead into the next phrase, and stay.
        steps = [*(hit.step for hit in hits if end - 2 * meter.bar <= hit.step < end), end]
        gaps = np.diff(steps)
        if len(gaps) and gaps[-max(len(last_bar), 1) :].max() >= 2 * meter.beat:
            rest = len(gaps) - 1 - int((gaps[::-1] >= 2 * meter.beat).argmax())
            stop, resume = steps[rest], steps[rest + 1] if end == half else end
        else:
            early = [h.step for h in last_bar if h.step <= end - meter.bar + meter.bar // 2]
            stop, resume = max(early, default=steps[max(len(steps) - 2, 0)]), end
        hits = [hit for hit in hits if not stop < hit.step < resume]
        for hit in hits:
            if hit.step == stop:
                hit.length = min(max(resume - stop - meter.beat // 2, 3), meter.bar)
                hit.legato, hit.closes = False, True
    kept = set(hits)
    for hit in hits:
        hit.model = hit.model if hit.model in kept else None
    return hits
