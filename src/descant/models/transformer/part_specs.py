"""The specification of a part to write: its role, instrument, range and control attributes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from descant import limits
from descant.arranging.constraints import role_range
from descant.arranging.lineup import DEFAULT_PROGRAMS, assign_roles, parse_lineup
from descant.errors import DescantError
from descant.models.transformer.features import ControlAttributes
from descant.models.transformer.quantized import QuantizedPart
from descant.score import DRUMS, PAN, VOLUME, Controls, Floats, Score, Track, instrument_name
from descant.score import general_midi as gm
from descant.theory.fretboard import STANDARD, Tuning

ORDER = ("drums", "chords", "bass", "pad", "lead", "counter")
"""The order in which parts are written, so that each can lean on those before it."""
ORDER_ON_CHORDS = ("drums", "lead", "chords", "bass", "pad", "counter")
"""Where chords hold the parts together, the tune comes early: after the others it traces them."""

_LIMBS = 4
_MIX = {
    "drums": (96, 64), "bass": (100, 64), "chords": (84, 50), "lead": (104, 64), "pad": (70, 76),
    "counter": (86, 82),
}  # fmt: skip


@dataclass(frozen=True)
class PartSpec:
    """How one track is to be written."""

    role: str
    program: int
    low: int
    high: int
    voices: int
    """The most notes at once."""
    attributes: ControlAttributes = ControlAttributes()
    is_new: bool = True
    """Whether the track is new, and so has no earlier bars to imitate."""
    requested: Mapping[str, int] = field(default_factory=dict)
    """The control attributes that the user's options set."""
    replaced: QuantizedPart | None = None
    """The notes being rewritten. The new ones keep their attributes, but must differ."""
    lyric_onsets: Mapping[int, int] = field(default_factory=dict)
    """Where words fix the rhythm: the tick of each step on which a note must start."""
    tuning: Tuning = STANDARD
    """The open strings, if it is a guitar."""
    left_hand: bool = False
    """Whether the same pianist plays the lead part too."""
    name: str = ""
    """The name of a new track, if it is not to be the instrument's."""
    rests: frozenset[int] = frozenset()
    """The bars, counted from 0, in which no note starts."""
    draft: QuantizedPart | None = None
    """The arranger's notes for the part. Without a `deviation`, it plays them while they last."""
    deviation: Floats | None = None
    """If each passage is to be the best of several candidates: see `ranking.draw_deviation`."""

    @property
    def continues(self) -> bool:
        """Whether it carries a track on into bars where that had no notes."""
        return not self.is_new and self.replaced is None

    @classmethod
    def new(cls, role: str, program: int) -> "PartSpec":
        """A spec for `role`, within the instrument's range and polyphony."""
        voices = _LIMBS if program == DRUMS else gm.compass(program)[2]
        is_line = role in ("bass", "lead", "counter")
        return cls(role, program, *role_range(role, program), 1 if is_line else voices)


def with_tracks(score: Score, specs: Sequence[PartSpec]) -> Score:
    """`score` with an empty track for each of `specs`, mixed so that a tune is heard."""
    tracks = list(score.tracks)
    for spec in specs:
        drums = spec.program == DRUMS
        bass = spec.program in gm.BASSES
        name = spec.name or ("Bass" if bass else instrument_name(spec.program))
        taken = {track.label for track in tracks}
        names = (f"{name} {n}" if n > 1 else name for n in count(1))
        volume, pan = _MIX[spec.role] if len(score.tracks) + len(specs) > 1 else _MIX["lead"]
        track = Track.of(
            name=next(each for each in names if each not in taken),
            program=0 if drums else spec.program,
            is_drum=drums,
            controls=Controls.of((0, VOLUME, volume), (0, PAN, pan)),
        )
        tracks.append(track)
    if len(tracks) > limits.TRACKS:
        raise DescantError(
            f"that makes {len(tracks)} tracks, and the limit is {limits.TRACKS}. Add fewer."
        )
    return score.replace(tracks=tracks)


def parse_specs(text: str | Sequence[str], present: Sequence[str], option: str) -> list[PartSpec]:
    """A spec for each player of a typed line-up, beside the roles that are `present`.

    >>> [(p.role, p.program) for p in parse_specs("flute, cello, pad:choir", [], "--add")]
    [('lead', 73), ('bass', 42), ('pad', 52)]
    """
    specs = []
    for entry in assign_roles(parse_lineup(text, option), present):
        role = str(entry.role)
        if entry.program is None:
            spec = PartSpec.new(role, DEFAULT_PROGRAMS[role])
            specs.append(replace(spec, name="Chords") if role == "chords" else spec)
        else:
            specs.append(PartSpec.new(role, entry.program))
    return specs
