"""Line-ups of the training pieces and their parts' attributes: starting points for new music."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from descant.arranging.constraints import role_range
from descant.models.transformer.examples import is_band
from descant.models.transformer.features import ControlAttributes, attributes_of
from descant.models.transformer.part_specs import PartSpec
from descant.models.transformer.quantized import QuantizedScore
from descant.score import DRUMS, Floats, Ints
from descant.score import general_midi as gm
from descant.theory import ROLES

_BARS = 8
_MOST_PARTS = 5
# Logits in the choice of a line-up. They are large beside its Gumbel noise, and so nearly strict.
_PITCHED, _USUAL_METER, _USUAL_TEMPO = 8.0, 4.0, 4.0
_SHARED_FAMILY, _OTHER_SIZE = 6, 2  # for each instrument asked for, and each part more or fewer
_BAND_SONG, _BAND_PART, _UNPLAYABLE_PART = 8, 1.5, 4  # where no instrument is asked for
_FURTHER_PIANO = 4  # in a band, where it mostly stands for an instrument that the file did not name
# Log weights of a training part, as a model of the attributes of a new one.
_SAME_FAMILY, _SAME_PROGRAM, _SAME_SETTING = 2.0, 1.0, 4.0
_OTHER_TEMPO = 8  # times the square of the tempo ratio in octaves
_PIECE, _STYLE, _BAND, _TEMPO, _BAR, _BEAT, _MINOR, _ROLE, _PROGRAM, _ATTRIBUTES = range(10)


def ensemble_rows(corpus: Sequence[QuantizedScore]) -> Ints:
    """A row for each main part of each piece, in the eight bars in which most parts play."""
    rows = [np.zeros(_ATTRIBUTES + len(ControlAttributes()), np.int64)]
    for number, music in enumerate(corpus):
        parts = [part for part in music.parts if part.program not in gm.EFFECTS] or music.parts
        if all(part.program in gm.PIANOS for part in parts):
            notes = np.concatenate([part.notes for part in parts])
            parts = [replace(parts[0].plus(notes), role="chords")]
        playing = sum(np.diff(part.notes[:, 0].searchsorted(music.lines)) > 0 for part in parts)
        totals = np.add.reduceat(playing, np.arange(0, music.bars, _BARS))
        first = _BARS * int(totals.argmax())
        lines = music.lines[first : first + _BARS + 1]
        frame = (
            number, music.style, is_band(music), round(music.tempos[first]), lines[1] - lines[0],
            music.beats[first], bool(music.key and music.key.minor),
        )  # fmt: skip
        found = [(attributes_of(p.between(lines[0], lines[-1]), lines), p) for p in parts]
        found.sort(key=lambda each: (-each[0].cover, -each[0].density))
        roles = [part.role for _, part in found]
        # One of each role first, and then the second violins and guitars.
        ranked = sorted(range(len(found)), key=lambda n: roles[:n].count(roles[n]))
        for attributes, part in [
            found[n]
            for n in ranked
            if found[n][0].cover > 1 and (roles[n] != "drums" or roles.index("drums") == n)
        ][: _MOST_PARTS * (not music.free)]:
            rows.append(np.array([*frame, ROLES.index(part.role), part.program, *attributes]))
    return np.array(rows[1:], np.int64).reshape(-1, len(rows[0]))


@dataclass(frozen=True)
class Ensemble:
    """The line-up, style, tempo, meter and mode of one training piece."""

    style: int
    tempo: float
    meter: tuple[int, int]
    minor: bool
    band: bool
    specs: list[PartSpec]


_PLAIN = Ensemble(0, 110, (4, 4), False, False, [PartSpec.new("chords", 0)])
_METERS = {(48, 12): (4, 4), (36, 12): (3, 4), (24, 12): (2, 4), (36, 18): (6, 8), (48, 24): (2, 2)}


class Ensembles:
    """The `ensemble_rows` of a model."""

    def __init__(self, rows: Ints) -> None:
        self.rows = rows.astype(np.int64).reshape(-1, _ATTRIBUTES + len(ControlAttributes()))

    def draw(self, style: int, wanted: Sequence[PartSpec], rng: np.random.Generator) -> Ensemble:
        """A piece of `style`, or of any, whose instruments are most like those `wanted`."""
        rows = self.rows[(self.rows[:, _STYLE] == style) | (style == 0)]
        if not len(rows):
            return replace(_PLAIN, style=style)
        _, first, piece, size = np.unique(
            rows[:, _PIECE], return_index=True, return_inverse=True, return_counts=True
        )
        first_rows, families = rows[first], [spec.program // 8 for spec in wanted]
        pitched = np.bincount(piece, rows[:, _PROGRAM] != DRUMS) > 0
        usual = [(bar, beat) in _METERS for bar, beat in first_rows[:, [_BAR, _BEAT]].tolist()]
        usual_tempo = abs(first_rows[:, _TEMPO] - 120) <= 60
        logits = _PITCHED * pitched + _USUAL_METER * np.array(usual) + _USUAL_TEMPO * usual_tempo
        if wanted:
            shared = sum(np.bincount(piece, rows[:, _PROGRAM] // 8 == f) > 0 for f in families)
            logits += _SHARED_FAMILY * shared - _OTHER_SIZE * abs(size - len(wanted))
        else:
            logits += (
                _BAND_SONG * first_rows[:, _BAND] * (style == 0)
                + _BAND_PART * size.clip(max=4) * first_rows[:, _BAND]
            )
            # A line-up is as likely as its programs are usual in the style, and its parts playable.
            program_counts = np.bincount(rows[:, _PROGRAM])[rows[:, _PROGRAM]]  # (parts,)
            logits += np.bincount(piece, np.log(program_counts)) / size
            logits -= _UNPLAYABLE_PART * np.bincount(
                piece, [not _playable(row) for row in rows.tolist()]
            )
            pianos = np.bincount(piece, np.isin(rows[:, _PROGRAM], gm.PIANOS))
            logits -= _FURTHER_PIANO * (pianos - 1).clip(0) * first_rows[:, _BAND]
        chosen = int((logits + rng.gumbel(size=len(logits))).argmax())
        _, style, band, tempo, bar, beat, minor = first_rows[chosen, :_ROLE].tolist()
        specs = [_spec(row) for row in rows[piece == chosen].tolist()]
        meter = _METERS.get((bar, beat), (4, 4))
        return Ensemble(style, min(max(tempo, 50), 200), meter, bool(minor), bool(band), specs)

    def attributes(self, spec: PartSpec, tempo: float, band: bool, solo: bool) -> ControlAttributes:
        """The weighted median attributes of training parts like `spec`, at about `tempo`."""
        rows = self.rows[self.rows[:, _ROLE] == ROLES.index(spec.role)]
        if not len(rows):
            return ControlAttributes()
        alone = np.bincount(self.rows[:, _PIECE])[rows[:, _PIECE]] == 1
        weights = np.exp(
            _SAME_FAMILY * (rows[:, _PROGRAM] // 8 == spec.program // 8)
            + _SAME_PROGRAM * (rows[:, _PROGRAM] == spec.program)
            + _SAME_SETTING * (rows[:, _BAND] == band)
            + _SAME_SETTING * (alone == solo)
            - _OTHER_TEMPO * np.log2(rows[:, _TEMPO].clip(1) / tempo) ** 2
        )
        return ControlAttributes(*(_median(column, weights) for column in rows[:, _ATTRIBUTES:].T))


def _median(values: Ints, weights: Floats) -> int:
    total = np.bincount(values, weights).cumsum()
    return int(total.searchsorted(total[-1] / 2))


def _playable(row: list[int]) -> bool:
    """Whether a training part is for an instrument, not an effect, and lies within its range."""
    low, high = role_range(ROLES[row[_ROLE]], row[_PROGRAM])
    middle = 4 * row[_ATTRIBUTES + ControlAttributes._fields.index("register")] - 2
    return low + 2 <= middle <= high - 4 and row[_PROGRAM] not in gm.SYNTH_EFFECTS


def _spec(row: list[int]) -> PartSpec:
    spec, attributes = (
        PartSpec.new(ROLES[row[_ROLE]], row[_PROGRAM]),
        ControlAttributes(*row[_ATTRIBUTES:]),
    )
    return replace(spec, attributes=attributes._replace(cover=3))
