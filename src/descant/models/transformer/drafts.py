"""Drafts of a new part that are written without the network, which then plays them under its masks.

A draft is a candidate like those that the network samples: the arranger's part, a doubling of the
band's lowest line, or a stored pattern of drums or bass. Where a mask forbids a note, the
network picks another.
"""

from collections.abc import Sequence

import numpy as np

from descant.arranging import tune as tunes
from descant.arranging.accompanying import new_parts
from descant.arranging.catalog import suitable_style
from descant.arranging.constraints import PITCHES, apply_masks, mask_of
from descant.arranging.lineup import LineupEntry
from descant.models.transformer.features import WAIT
from descant.models.transformer.masks import Masks
from descant.models.transformer.part_specs import PartSpec
from descant.models.transformer.quantized import LENGTHS, QuantizedPart, quantize_track
from descant.models.transformer.ranking import PATTERN_BARS, Target, stored_patterns
from descant.models.transformer.step_grid import QUARTER, StepGrid
from descant.score import Bools, Ints, Score, Texts

_OPENING_BARS = 2
_PATTERNS_DRAWN = 64  # of the stored ones, so that takes differ
_GAPS = np.arange(WAIT + 1)


def arranged_parts(
    score: Score,
    grid: StepGrid,
    specs: Sequence[PartSpec],
    span: tuple[int, int],
    rng: np.random.Generator,
) -> list[QuantizedPart]:
    """The arranger's part for each of `specs`, in the style that suits `score`."""
    melody = tunes.melody_of(score, tunes.melody_index(score))
    sheet = tunes.with_found_key(score.replace(chords=tunes.chord_symbols(score)), melody)
    style = suitable_style(sheet, score.tempo)
    if not len(sheet.chords) and len(score.all_notes(drums=False)):
        sheet = sheet.replace(chords=tunes.found_chords(sheet, style))
    entries = [LineupEntry("", spec.role, spec.program) for spec in specs]
    parts = new_parts(sheet, melody, entries, style, rng, span)
    return [quantize_track(track, player.role, grid) for player, track in parts]


def opening_beat(
    score: Score, grid: StepGrid, spec: PartSpec, start: int, rng: np.random.Generator
) -> QuantizedPart:
    """The arranger's first bars from tick `start`, for a new drummer who is not ranked."""
    end = int(score.barlines[score.barlines > start][:_OPENING_BARS][-1])
    sheet = score.replace(chords=Texts.of((0, "C")))  # the band plays only where there are chords
    return arranged_parts(sheet, grid, [spec], (start, end), rng)[0]


def best_draft(
    spec: PartSpec, target: Target, swings: bool, rng: np.random.Generator
) -> Ints | None:
    """The draft nearest to `target`, for the first passage of a ranked part. Only it is played."""
    band = target.band
    drafts = [spec.draft.between(band.start, band.start + band.steps)] if spec.draft else []
    is_bass_in_band = spec.role == "bass" and len(band.pitched) > 1
    if is_bass_in_band:
        drafts.append(_doubling(band.pitched[0].notes, target.mean_pitch))
    is_plain_time = band.bar_steps == 4 * QUARTER and band.beat[0] == QUARTER and not swings
    if (target.drums or is_bass_in_band) and is_plain_time and band.place[0] == 0:
        patterns = stored_patterns(spec.role)
        drawn = rng.choice(len(patterns), _PATTERNS_DRAWN, replace=False)
        looped = [_looped(patterns[n], band.start, band.steps) for n in drawn]
        if is_bass_in_band:
            roots = band.roots(spec.low)
            looped = [_on_roots(notes, roots[notes[:, 0] - band.start], spec) for notes in looped]
        drafts += looped
    return min((notes for notes in drafts if len(notes)), key=target.cost, default=None)


def bass_variants(notes: Ints, spec: PartSpec, target: Target) -> list[Ints]:
    """A first passage as it is and detached, in each octave that lies in range under the band."""
    if not len(notes):
        return [notes]
    gaps = np.diff(notes[:, 0], append=target.band.start + target.band.steps)
    detached = notes.copy()
    halved = LENGTHS.searchsorted(np.maximum(gaps // 2, QUARTER // 4), side="right") - 1
    detached[:, 2] = np.minimum(notes[:, 2], halved)
    pitches = notes[:, 1]
    ceiling = min((part.notes[:, 1].mean() for part in target.band.pitched), default=0)
    shifts = [0, *[-12] * int(pitches.min() - 12 >= spec.low)]
    shifts += [12] * int(pitches.max() + 12 <= spec.high and pitches.mean() + 12 < ceiling)
    return [np.add(each, (0, shift, 0, 0)) for shift in shifts for each in (notes, detached)]


def _looped(pattern: Ints, start: int, steps: int) -> Ints:
    offsets = range(0, steps, PATTERN_BARS * 4 * QUARTER)
    notes = np.concatenate([np.add(pattern, (start + offset, 0, 0, 0)) for offset in offsets])
    return np.asarray(notes[notes[:, 0] < start + steps])


def _on_roots(notes: Ints, roots: Ints, spec: PartSpec) -> Ints:
    """`notes`, whose pitches count from `roots`. One under the range goes up an octave."""
    pitches = roots + notes[:, 1]
    return np.column_stack([notes[:, 0], pitches + 12 * (pitches < spec.low), notes[:, 2:]])


def _doubling(notes: Ints, mean_pitch: float) -> Ints:
    """The bottom line of `notes`, moved by octaves to lie around `mean_pitch`."""
    line = notes[np.diff(notes[:, 0], prepend=-1) > 0].copy()
    line[:, 1] += 12 * round((mean_pitch - line[:, 1].mean()) / 12)
    return line


class Draft:
    """Narrows each of the sampler's `masks` to the choice that `notes` make, until they run out."""

    def __init__(self, notes: Ints, masks: Masks) -> None:
        self.masks, self.drums, self.onsets = masks, masks.drums, np.unique(notes[:, 0])
        self.pending: dict[int, list[tuple[int, int]]] = {}
        """By step, the pitch and length of each note that is still to be played, lowest first."""
        for step, pitch, length, _ in notes.tolist():
            self.pending.setdefault(step, []).append((pitch, length))
        self.length = 0

    def pitches(self, step: int) -> Bools:
        """The draft's next pitch on `step`, or else its other octaves."""
        allowed, self.length = self.masks.pitches(step), 0
        if not (pending := self.pending.get(step)):
            return allowed
        while self.drums and len(pending) > 1 and not allowed[pending[0][0]]:
            del pending[0]
        pitch, self.length = pending.pop(0)
        octaves = [] if self.drums else [np.equal(PITCHES % 12, pitch % 12)]
        return apply_masks(allowed, [np.equal(PITCHES, pitch), *octaves])

    def gaps(self, step: int) -> Bools:
        """The gap to the draft's next note."""
        allowed, pending = self.masks.gaps(step), self.pending.get(step, [])
        if not len(self.onsets) or step > self.onsets[-1]:
            return allowed
        if self.drums and allowed[0]:  # a stroke that cannot be played is left out, not replaced
            playable = set(self.masks.playability.additions(step, mask_of(p for p, _ in pending)))
            pending[:] = [note for note in pending if note[0] in playable]
        if allowed[0] and pending:
            return np.asarray(_GAPS == 0)
        gaps = np.minimum(self.onsets[self.onsets > step] - step, WAIT)
        gaps = gaps[allowed[gaps]]
        later = [_GAPS > 0] * (step == self.masks.step)
        return apply_masks(allowed, [*later, np.equal(_GAPS, gaps[0] if len(gaps) else -1)])

    def lengths(self, step: int, pitch: int) -> Bools:
        """The allowed length that is nearest to that of the note just played."""
        allowed = self.masks.lengths(step, pitch)
        if not self.length:
            return allowed
        misses = np.where(allowed, np.abs(LENGTHS - LENGTHS[self.length]), np.inf)
        return np.asarray(misses == misses.min())
