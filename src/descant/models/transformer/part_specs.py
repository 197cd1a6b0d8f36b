"""The specification of a part to write: its role, instrument, range and control attributes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from descant import limits
from descant.errors import DescantError
from descant.models.transformer.features import ControlAttributes
from descant.models.transformer.quantized import QuantizedPart
from descant.score import (
    DRUMS,
    PAN,
    VOLUME,
    Controls,
    Score,
    Track,
    compass,
    instrument_name,
    parse_instrument,
)
from descant.text import listing
from descant.theory import ROLES

ORDER = ("drums", "chords", "bass", "pad", "lead", "counter")
"""The order in which parts are written, so that each can lean on those before it."""
ORDER_ON_CHORDS = ("drums", "lead", "chords", "bass", "pad", "counter")
"""Where chords hold the parts together, the tune comes early: after the others it traces them."""

_ROLE_NAMES = {role: role for role in ROLES} | {
    "melody": "lead", "tune": "lead", "chord": "chords", "harmony": "chords", "rhythm": "chords",
    "pads": "pad", "counter line": "counter", "countermelody": "counter",
    "counter melody": "counter",
}  # fmt: skip
_PROGRAMS = {"drums": DRUMS, "bass": 33, "chords": 0, "lead": 73, "pad": 48, "counter": 71}
_MIX = {
    "drums": (96, 64), "bass": (100, 64), "chords": (84, 50), "lead": (104, 64), "pad": (70, 76),
    "counter": (86, 82),
}  # fmt: skip
_BASSES = frozenset([*range(32, 40), 43, 58])
_LOW = frozenset([42, 57, 67, 70])
_PADS = frozenset([44, *range(48, 55), *range(88, 104)])
_COMPING = frozenset([*range(8), *range(16, 22), 23, *range(24, 32), 46, 105])
_KIT = (35, 59)  # the drum kit proper, without General MIDI's whistles and hand drums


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
    name: str = ""
    """The name of a new track, if it is not to be the instrument's."""

    @property
    def continues(self) -> bool:
        """Whether it carries a track on into bars where that had no notes."""
        return not self.is_new and self.replaced is None

    @classmethod
    def new(cls, role: str, program: int) -> "PartSpec":
        """A spec for `role`, within the instrument's range and polyphony."""
        low, high, voices = (*_KIT, 4) if program == DRUMS else compass(program)
        if role == "bass":
            high = min(high, max(low + 24, 60))
        elif role == "lead":
            low = max(low, min(high - 24, 55))
        return cls(role, program, low, high, 1 if role in ("bass", "lead", "counter") else voices)


def with_tracks(score: Score, specs: Sequence[PartSpec]) -> Score:
    """`score` with an empty track for each of `specs`, mixed so that a tune is heard."""
    tracks = list(score.tracks)
    for spec in specs:
        drums = spec.program == DRUMS
        bass = 32 <= spec.program < 40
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


def missing(present: Sequence[str]) -> list[PartSpec]:
    """The players who make a band of the roles that are `present`."""
    roles = [role for role in ("chords", "bass", "drums") if role not in present]
    if not {"lead", "counter", "chords"} & set(present):
        roles.append("lead")
    return [_usual(role) for role in roles]


def _usual(role: str) -> PartSpec:
    return replace(PartSpec.new(role, _PROGRAMS[role]), name="Chords" if role == "chords" else "")


def parse_specs(text: str | Sequence[str], present: Sequence[str], option: str) -> list[PartSpec]:
    """Read roles ("bass"), instruments ("cello"), both ("lead:flute"), or "band" for what lacks.

    An instrument takes the role that suits it beside the roles that are `present`.

    >>> [(p.role, p.program) for p in parse_specs("flute, cello, pad:choir", [], "--add")]
    [('lead', 73), ('bass', 42), ('pad', 52)]
    """
    entries = text.replace(";", ",").split(",") if isinstance(text, str) else text
    names = [name for entry in entries if (name := str(entry).strip())]
    if not names:
        raise DescantError(f'{option} is empty. Give roles or instruments, such as "bass, drums".')
    specs: list[PartSpec] = []
    for name in names:
        roles = [*present, *(spec.role for spec in specs)]
        specs += missing(roles) if name.lower() == "band" else [_spec(name, roles, option)]
    return specs


def _spec(name: str, present: Sequence[str], option: str) -> PartSpec:
    first, colon, instrument = name.partition(":")
    role = _ROLE_NAMES.get(" ".join(first.lower().replace("-", " ").split()))
    if role and not colon:
        return _usual(role)
    if colon and not role:
        raise DescantError(
            f'{option} has "{first}", which is no role. Give {listing(ROLES, "or")}.'
        )
    try:
        program = parse_instrument(instrument if colon else name)
    except DescantError as error:
        raise DescantError(f"{option}: {error} The roles are {listing(ROLES)}.") from error
    if role and (role == "drums") != (program == DRUMS):
        raise DescantError(f'{option} has "{name}", but only drums play drums. Give "drums" alone.')
    return PartSpec.new(role or _role_of(program, name, present), program)


def _role_of(program: int, name: str, present: Sequence[str]) -> str:
    if program == DRUMS:
        return "drums"
    if program in _BASSES or (program in _LOW and "bass" not in present):
        return "bass"
    if program in _PADS:
        return "pad"
    if program in _COMPING and "lead" not in name.lower():
        return "lead" if "chords" in present and "lead" not in present else "chords"
    return "counter" if "lead" in present else "lead"
