"""Who plays: one of a style's line-ups, or the user's instruments on the style's parts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from descant.arranging.catalog import load_style
from descant.arranging.lineup import DEFAULT_PROGRAMS, LineupEntry
from descant.arranging.style import LineUp, Part, Style
from descant.score import DRUMS, Floats, Meter, Score, compass, instrument_name
from descant.score import general_midi as gm
from descant.theory.playability import check_playability

CHORDAL_ROLES = ("chords", "pad")
_SPARE_PARTS = "pop"  # has a part for every role, for styles that lack one
_RANGES = {"chords": (55, 76), "pad": (55, 79), "counter": (55, 84)}
_GUITAR_RANGE = (52, 76)  # chords on the upper four strings
_LEAST_RANGE = 17  # semitones, in which every chord has a few voicings
_LEAD_REGISTER = 71  # the mean pitch at which a tune is clear of the chords, and not yet shrill
_LEAD_LEEWAY = 8  # semitones by which it may lie lower
_FIRST_CHOICE = 2.0  # how much likelier a part's first instrument is than each other
_FOREIGN_METER = 0.05  # the weight of a line-up that was learned in another meter
_TEMPO_TOLERANCE = 0.2  # in natural logarithms: a line-up still suits a tempo that is a fifth off
_SAFE_LEAD = 0  # the piano, which needs no breath and reaches every note


@dataclass(frozen=True)
class Player:
    """A part of a style, on one instrument."""

    part: Part
    program: int
    """A General MIDI program, or `DRUMS`."""
    name: str = ""
    """What the user called the instrument, if the user chose it."""
    always: bool = False
    """Whether to play at levels for which the part has no pattern, too."""
    limits: tuple[int, int] | None = None
    """The user's lowest and highest pitch."""

    @property
    def role(self) -> str:
        """One of `ROLES`."""
        return self.part.role

    @property
    def label(self) -> str:
        """The name of the track."""
        if self.role == "lead":
            return "Melody"
        if self.name:
            return self.name.title()
        if self.role == "bass" and self.program not in gm.BASS_INSTRUMENTS:
            return instrument_name(self.program)
        return {"counter": "Counter-line"}.get(self.role, self.role.title())

    @property
    def is_guitar(self) -> bool:
        """Whether chords have to be fingered on six strings."""
        return self.program in gm.GUITARS

    @cached_property
    def polyphony(self) -> int:
        """The most notes that may sound at once."""
        return min(compass(self.program)[2], self.part.polyphony or 16)

    @property
    def compass(self) -> tuple[int, int]:
        """The lowest and highest pitch that may be played."""
        return self.limits or compass(self.program)[:2]

    def within_compass(self, pitch: int) -> int:
        """`pitch`, moved by as few octaves as bring it into the compass."""
        lowest, highest = self.compass
        if pitch > highest:
            pitch = highest - (highest - pitch) % 12
        return lowest + (pitch - lowest) % 12 if pitch < lowest else pitch

    @cached_property
    def register(self) -> tuple[int, int]:
        """Where the part's chords or line lie: the part's range, moved into the compass."""
        usual = _GUITAR_RANGE if self.is_guitar and self.role != "counter" else _RANGES[self.role]
        (low, high), (lowest, highest) = self.part.range or usual, self.compass
        width = max(high - low, _LEAST_RANGE)
        low = max(min(low, highest - width), lowest)
        return low, min(low + width, highest)


def choose_line_up(style: Style, meter: Meter, tempo: float, rng: np.random.Generator) -> LineUp:
    """One of the line-ups of `style`, by how well each suits `meter` and `tempo`."""
    if not style.line_ups:
        return LineUp("", tuple(part.name for part in style.parts))
    weights = []
    for line_up in style.line_ups:
        distance = np.log(tempo / np.clip(tempo, *line_up.tempo)) if line_up.tempo else 0
        suits_meter = not line_up.meters or meter in line_up.meters
        weights.append(
            np.exp(-min((distance / _TEMPO_TOLERANCE) ** 2, 30))
            * (1 if suits_meter else _FOREIGN_METER)
        )
    return style.line_ups[_draw(np.array(weights), rng)]


def choose_players(
    style: Style,
    line_up: LineUp,
    tune: Score,
    rng: np.random.Generator,
    asked: Sequence[LineupEntry] | None = None,
    pairings: Floats | None = None,
) -> list[Player]:
    """The band. Its lead comes first, if `tune` has a melody for one.

    `asked` are the user's players, each with a role, in place of the line-up's. `pairings`
    (129, 129) says how much each program makes each other likelier, and 0 rules a pair out.
    """
    parts = [part for name in line_up.parts for part in style.parts if part.name == name]
    has_melody = bool(tune.note_count)
    if asked is None:
        seats: list[tuple[Part, LineupEntry | None]] = [(part, None) for part in parts]
    else:
        seats = []
        for wanted in _seated(asked, has_melody=has_melody):
            taken = [part for part, _ in seats]
            seats.append((_part_for(wanted, [*parts, *style.parts], taken), wanted))
    leads = [seat for seat in seats if seat[0].role == "lead"][:1] or [(_spare("lead"), None)]
    players: list[Player] = []
    for part, entry in leads * has_melody + [seat for seat in seats if seat[0].role != "lead"]:
        if entry and entry.program is not None:
            name = "" if entry.name.isdecimal() else entry.name
            players.append(Player(part, entry.program, name, always=True))
            continue
        programs = list(part.instruments or (DEFAULT_PROGRAMS[part.role],))
        if part.role == "lead":
            programs = [p for p in programs if _can_play_tune(p, tune, style.register)]
            programs = programs or [_SAFE_LEAD]
        weights = np.ones(len(programs))
        weights[0] = _FIRST_CHOICE
        others = [player.program for player in players]
        # Answers are best told from the tune on another instrument.
        weights[[part.role == "counter" and each in others for each in programs]] *= 1e-3
        if pairings is not None:
            chosen = [each.program for each in asked or () if each.program is not None]
            weights *= pairings[np.ix_(programs, others + chosen)].prod(axis=1)
        if weights.any():
            players.append(Player(part, programs[_draw(weights, rng)], always=entry is not None))
        elif entry or part.role == "lead":
            players.append(Player(part, programs[0], always=True))
    return players


def lead_shift(program: int, pitches: np.ndarray, register: int = 0) -> int:
    """The octaves, in semitones, that put a tune where `program` plays it best."""
    low, high, _ = compass(program)
    centre = min(_LEAD_REGISTER, (low + high) / 2 + 7) + register

    def misfit(shift: int) -> tuple[int, float]:
        outside = max(low - pitches.min() - shift, 0) + max(pitches.max() + shift - high, 0)
        # A tune that lies nearly right stays where its writer put it.
        return int(outside), abs(pitches.mean() + shift - centre) - 3 * (shift == 0)

    shifts = range(-(int(pitches.min()) // 12) * 12, 128 - int(pitches.max()), 12)
    return min(shifts, key=misfit)


def _can_play_tune(program: int, tune: Score, register: int) -> bool:
    """Whether `program` has the range and the breath for the tune, above the chords."""
    lowest_mean = _LEAD_REGISTER - _LEAD_LEEWAY + register
    melody = tune.tracks[0]
    pitch = melody.pitch + lead_shift(program, melody.pitch, register)
    low, high, _ = compass(program)
    if pitch.min() < low or pitch.max() > high or pitch.mean() < lowest_mean:
        return False
    if program not in gm.WINDS:
        return True
    return not check_playability(tune.replace(tracks=[melody.replace(program=program)]))


def _seated(asked: Sequence[LineupEntry], *, has_melody: bool) -> list[LineupEntry]:
    """`asked` with one lead for a melody, and other leads on a counter-line.

    Where nobody has the lead, an accompanist's instrument doubles.
    """
    leads = [index for index, entry in enumerate(asked) if entry.role == "lead"]
    entries = [
        replace(entry, role="counter") if index in leads[has_melody:] else entry
        for index, entry in enumerate(asked)
    ]
    if leads or not has_melody:
        return entries
    able = [e for role in ("counter", *CHORDAL_ROLES) for e in asked if e.role == role]
    return [replace(able[0], role="lead"), *entries] if able else entries


def _part_for(entry: LineupEntry, parts: list[Part], taken: list[Part]) -> Part:
    """The part in the role of `entry`: a free one, and one for its kind of instrument if any."""

    def misfit(part: Part) -> tuple[bool, ...]:
        own = part.instruments or (DEFAULT_PROGRAMS[part.role],)
        if entry.program is None or entry.program == DRUMS:
            return (gm.TIMPANI in own, part in taken)
        return (
            (gm.TIMPANI in own) != (entry.program == gm.TIMPANI),
            part in taken,
            entry.program not in own,
            (own[0] in gm.GUITARS) != (entry.program in gm.GUITARS),
        )

    assert entry.role is not None
    part = min((p for p in parts if p.role == entry.role), key=misfit, default=_spare(entry.role))
    if entry.role == "counter" and not any(each.use == "groove" for each in part.patterns):
        lines = [each for each in _spare("counter").patterns if each.use == "groove"]
        return replace(part, patterns=(*part.patterns, *lines))
    return part


def _spare(role: str) -> Part:
    return next(part for part in load_style(_SPARE_PARTS).parts if part.role == role)


def _draw(weights: Floats, rng: np.random.Generator) -> int:
    return int(weights.cumsum().searchsorted(rng.random() * weights.sum(), side="right"))
