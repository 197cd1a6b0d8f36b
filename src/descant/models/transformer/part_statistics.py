"""Statistics of a passage of one part, and of the band around it, by which candidates are ranked.

`part_ranker.npz` depends on their order and meaning: run `training/fit_part_ranker.py` on a change.
"""

import numpy as np

from descant.models.transformer.quantized import LENGTHS, QuantizedPart, QuantizedScore
from descant.models.transformer.step_grid import QUARTER
from descant.score import DRUMS, Bools, Floats, Ints
from descant.score import general_midi as gm
from descant.theory import CLASHES

RHYTHM = (
    "log_onset_rate", "log_chord_size", "on_barline", "on_beat", "on_eighth", "on_sixteenth",
    "gap_entropy", "rhythm_repeat", "note_repeat", "with_band", "like_a_part",
)  # fmt: skip
LEAPS = 13
"""The bins of the top line's leaps: from a repeated note up to an octave or more."""
PITCHED = (
    *RHYTHM, "mean_pitch", "pitch_spread", "log_length", "length_entropy", "legato", "clash",
    "doubling", "doubling_lowest", "with_kick", *(f"leap_{size}" for size in range(LEAPS)),
)  # fmt: skip
_KIT = {
    "kick": gm.KICKS,
    "snare": (*gm.SNARES, gm.SIDE_STICK, gm.CLAP),
    "timekeeper": (gm.CLOSED_HI_HAT, gm.PEDAL_HI_HAT, gm.OPEN_HI_HAT, gm.RIDE),
    "crash": gm.CRASHES,
    "tom": gm.TOMS,
}
_KIT_GROUP = np.array(
    [next((n for n, kit in enumerate(_KIT.values()) if p in kit), len(_KIT)) for p in range(128)]
)
_KICK, _SNARE = 0, 1
DRUMMED = (*RHYTHM, *_KIT, "other_drum", "drums_used", "backbeat", "kick_on_beat", "kick_with_low")
_FAMILIES = (gm.DISTORTED_GUITARS, gm.GUITARS, gm.PIANOS, gm.SYNTH_LEADS, gm.SYNTH_PADS)
_FEWEST_NOTES = 3  # for a part of the band to have statistics


class Surroundings:
    """The other parts of `music` during a passage of part `index`. Steps count from `start`."""

    def __init__(self, music: QuantizedScore, index: int, start: int, end: int) -> None:
        self.part, self.start, self.steps = music.parts[index], start, end - start
        steps = np.arange(start, end)
        bar = music.lines.searchsorted(steps, side="right") - 1
        self.place, self.beat = steps - music.lines[bar], music.beats[bar]
        self.bar_steps = int(np.diff(music.lines)[bar[0]])
        self.tempo = float(music.tempos[bar[0]])
        self.others = [
            QuantizedPart(notes, part.program, part.role)
            for n, part in enumerate(music.parts)
            if n != index and len(notes := part.between(start, end)) >= _FEWEST_NOTES
        ]
        self.pitched = sorted(
            (part for part in self.others if part.program != DRUMS),
            key=lambda part: part.notes[:, 1].mean(),
        )
        """From the lowest part to the highest."""
        self.onsets = np.zeros((len(self.others) + 1, self.steps), bool)  # one row stays empty
        self.kicks = np.zeros(self.steps, bool)
        self.sounding, self.lowest = np.zeros((self.steps, 12)), np.full(self.steps, 128)
        for row, part in enumerate(self.others):
            at, pitch = part.notes[:, 0] - start, part.notes[:, 1]
            self.onsets[row, at] = True
            if part.program == DRUMS:
                self.kicks[at[_KIT_GROUP[pitch] == _KICK]] = True
                continue
            lengths = np.minimum(LENGTHS[part.notes[:, 2]], self.steps - at)
            held = np.repeat(at - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
            self.sounding[held, np.repeat(pitch, lengths) % 12] = 1
            np.minimum.at(self.lowest, held, np.repeat(pitch, lengths))

    def predictors(self) -> Floats:
        """What the band says about the part: the statistics of five other parts, NaN for none."""
        part, pitched = self.part, self.pitched
        by_size = sorted(pitched, key=lambda other: -len(other.notes))
        references = (
            pitched,
            by_size,
            [other for other in by_size if other.role == part.role],
            [other for other in by_size if other.program == part.program],
        )
        drums = [other for other in self.others if other.program == DRUMS]
        columns = [self._of_first(parts, len(PITCHED)) for parts in references]
        frame = (
            np.log2(self.tempo),
            len(pitched),
            np.log2(1 + self.onsets.any(0).sum() * QUARTER / self.steps),
            *(bool(parts) for parts in (*references, drums)),
            *(part.program in family for family in _FAMILIES),
        )
        return np.concatenate([*columns, self._of_first(drums, len(DRUMMED)), frame])

    def roots(self, low: int) -> Ints:
        """By step, the band's usual lowest note in that half bar, in the octave from `low`."""
        half = np.cumsum(self.place % max(self.bar_steps // 2, 1) == 0)
        counts = np.zeros((half[-1] + 1, 12))
        np.add.at(counts, (half, self.lowest % 12), self.lowest < 128)
        counts += counts.sum(0) / (counts.sum() + 1)  # decides ties and silences
        return np.asarray(low + (counts.argmax(1)[half] - low) % 12)

    def _of_first(self, parts: list[QuantizedPart], size: int) -> Floats:
        if not parts:
            return np.full(size, np.nan)
        return self.statistics(parts[0].notes, drums=parts[0].program == DRUMS)

    def statistics(self, notes: Ints, *, drums: bool) -> Floats:
        """The `DRUMMED` or `PITCHED` statistics of `notes`, of which there is at least one."""
        at, pitch = notes[:, 0] - self.start, notes[:, 1]
        struck = np.zeros(self.steps, bool)
        struck[at] = True
        particular = self._drummed(at, pitch) if drums else self._pitched(notes, struck)
        return np.array([*self._rhythm(at, pitch, struck), *particular])

    def _rhythm(self, at: Ints, pitch: Ints, struck: Bools) -> list[float]:
        onsets, place = struck.nonzero()[0], self.place[at]
        codes, later = at * 128 + pitch, at >= self.bar_steps
        return [
            np.log2(len(onsets) * QUARTER / self.steps),
            np.log2(len(at) / len(onsets)),
            _share(place == 0),
            _share(place % self.beat[at] == 0),
            _share(place % QUARTER == QUARTER // 2),
            _share(place % (QUARTER // 2) == QUARTER // 4),
            _entropy(np.diff(onsets)),
            _share(struck[at[later] - self.bar_steps]),
            _share(np.isin(codes[later] - 128 * self.bar_steps, codes)),
            _share(np.asarray(self.onsets[:, onsets].any(0))),
            ((self.onsets & struck).sum(1) / (self.onsets | struck).sum(1)).max(),
        ]

    def _pitched(self, notes: Ints, struck: Bools) -> list[float]:
        top = notes[np.append(np.diff(notes[:, 0]) > 0, True)]
        at, pitch, lengths = top[:, 0] - self.start, top[:, 1], LENGTHS[top[:, 2]]
        heard, tone = self.sounding[at], pitch % 12
        leaps = np.bincount(np.abs(np.diff(pitch)).clip(max=LEAPS - 1), minlength=LEAPS)
        return [
            notes[:, 1].mean(),
            pitch.std(),
            np.log2(lengths).mean(),
            _entropy(lengths),
            _share(lengths[:-1] >= np.diff(at)),
            (heard * CLASHES[tone]).sum() / max(heard.sum(), 1),
            _share(self.sounding[at, tone] > 0),
            _share((self.lowest[at] < 128) & (self.lowest[at] % 12 == tone)),
            (self.kicks & struck).sum() / (self.kicks | struck).sum(),
            *leaps / max(len(top) - 1, 1),
        ]

    def _drummed(self, at: Ints, pitch: Ints) -> list[float]:
        group = _KIT_GROUP[pitch]
        kicks, snares = at[group == _KICK], at[group == _SNARE]
        low = self.pitched[0].notes[:, 0] - self.start if self.pitched else at[:0]
        return [
            *np.bincount(group, minlength=len(_KIT) + 1) / len(at),
            len(np.unique(pitch)),
            _share(self.place[snares] % (2 * self.beat[snares]) == self.beat[snares]),
            _share(self.place[kicks] % self.beat[kicks] == 0),
            _share(np.isin(kicks, low)),
        ]


def _share(flags: Bools) -> float:
    return np.count_nonzero(flags) / max(len(flags), 1)


def _entropy(values: Ints) -> float:
    counts = np.bincount(values)
    shares = counts[counts > 0] / max(len(values), 1)
    return float(-(shares * np.log(shares)).sum())
