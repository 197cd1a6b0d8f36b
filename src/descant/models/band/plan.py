"""What is decided before any note: the line-up, meter, key, tempo and length of a song."""

from dataclasses import dataclass, replace

import numpy as np

from descant.arranging.catalog import load_style
from descant.arranging.style import LineUp, Part, Style
from descant.models.band.grid import PERIOD
from descant.models.band.length import bars_in, fits_loop, length_and_tempo
from descant.models.band.request import Request
from descant.models.sampling import sample_weighted
from descant.score import Key, Meter, parse_progression
from descant.score import general_midi as gm

# Of a style's meters and modes, each is this much less likely than the one before it.
_NEXT_METER, _NEXT_MODE = 0.1, 0.45
_ANY_MODE = ("major", "minor")
_SHARPS_SPREAD = 2.2  # around one sharp for guitars, and half a flat for other bands
_ENERGY_SPREAD = 0.3  # each way, which for half of all songs is a level of intensity
_REGISTER_SPREAD = 4  # semitones each way, which for some moves the tune by an octave
_SMALL_BAND = 0.3  # the share of a style's songs, if it has one
_SHORTEST_STING = 1.75  # bars; a sting that would have fewer is written in 2/4
_FOREIGN_METER = 0.02  # the weight of a line-up that was learned in another meter
_TEMPO_TOLERANCE = 0.2  # in natural logarithms


@dataclass(frozen=True)
class Plan:
    """The frame of one song."""

    style: Style
    """With only the line-up that plays."""
    meter: Meter
    key: Key
    tempo: float
    bars: int | None
    """None where the form decides."""
    progression: str | None
    """The one of the style's own progressions that the song has, if it has any."""

    @property
    def bar_seconds(self) -> float:
        """How long a bar lasts."""
        return 60 * self.meter.quarters / self.tempo

    @property
    def phrase(self) -> int:
        """The bars of a verse, where the user gives no chords."""
        return _bars_of(self.progression)


def draw_plan(request: Request, style: Style, rng: np.random.Generator) -> Plan:
    """A plan in `style` that keeps to `request`."""
    options = request.options
    line_up = _line_up(request, style, rng)
    meters = (line_up.meters if line_up else ()) or style.meters
    meter = request.meter or meters[_ranked(len(meters), _NEXT_METER, rng)]
    low, high = (line_up.tempo if line_up else None) or style.tempo
    tempo = float(round(rng.uniform(low, high)))
    if not request.meter:
        if not fits_loop(options, meter):
            meter = Meter(4, 4)  # which the user most likely counted in
        elif options.seconds and not (options.loop or options.tempo or request.chords):
            short = bars_in(options.seconds, tempo, meter) < _SHORTEST_STING
            meter = Meter(2, 4) if short else meter
    style = replace(style, line_ups=(line_up,)) if line_up else style
    style = _varied(request, style, rng)
    style = _as_blues(request, style) if request.is_blues else style
    key = request.key or _key(request, style, rng)
    own = [
        text for text in style.song.progression if parse_progression(text).key.minor == key.minor
    ]
    progression = str(rng.choice(own)) if own and not request.chords else None
    phrase = request.round_of("") or _bars_of(progression)
    bars, tempo = length_and_tempo(options, meter, tempo, phrase * max(PERIOD // phrase, 1))
    return Plan(style, meter, key, tempo, bars, progression)


def _varied(request: Request, style: Style, rng: np.random.Generator) -> Style:
    """`style` with an energy, a register and a size of band for this song, unless those are set."""
    options = request.options
    energy, register, chance = rng.uniform(-1, 1), rng.integers(-1, 2), rng.random()
    if options.mood or options.energy is not None:
        return style
    if request.chords:  # a thinner band might not spell them
        energy, chance = abs(energy), 1
    style = replace(
        style,
        energy=float(np.clip(style.energy + _ENERGY_SPREAD * energy, 0, 1)),
        register=style.register + _REGISTER_SPREAD * int(register),
    )
    is_open = not (request.players or options.loop or options.intensity)
    if not (is_open and style.song.small_band and chance < _SMALL_BAND):
        return style
    first_of_role = {part.role: part.name for part in reversed(playing(style))}
    names = (first_of_role[role] for role in style.song.small_band if role in first_of_role)
    line_up = style.line_ups[0] if style.line_ups else LineUp("")
    return replace(style, line_ups=(replace(line_up, parts=tuple(names)),))


def _as_blues(request: Request, style: Style) -> Style:
    """`style` with the forms of a blues, and with its tunes unless `--key` rules out blue notes."""
    blues = load_style("blues").song
    scale = style.song.scale if request.options.key and not style.chromatic else blues.scale
    return replace(style, song=replace(style.song, form=blues.form, scale=scale))


def playing(style: Style) -> list[Part]:
    """The parts of a style that has one line-up at most."""
    if not style.line_ups:
        return list(style.parts)
    return [part for name in style.line_ups[0].parts for part in style.parts if part.name == name]


def _bars_of(progression: str | None) -> int:
    return len(parse_progression(progression).sections[""]) if progression else PERIOD


def _ranked(count: int, ratio: float, rng: np.random.Generator) -> int:
    return sample_weighted(np.array([ratio**rank for rank in range(count)]), rng)


def _line_up(request: Request, style: Style, rng: np.random.Generator) -> LineUp | None:
    """A line-up that suits the meter and the tempo, as far as those are given."""
    if not style.line_ups:
        return None
    weights, tempo = np.ones(len(style.line_ups)), request.options.tempo
    for index, line_up in enumerate(style.line_ups):
        if request.meter and line_up.meters and request.meter not in line_up.meters:
            weights[index] *= _FOREIGN_METER
        if tempo and line_up.tempo:
            distance = np.log(tempo / np.clip(tempo, *line_up.tempo)) / _TEMPO_TOLERANCE
            weights[index] *= np.exp(-min(distance**2, 30))
    return style.line_ups[sample_weighted(weights, rng)]


def _key(request: Request, style: Style, rng: np.random.Generator) -> Key:
    """A key in one of the style's modes, near those that its players like."""
    modes = style.modes or _ANY_MODE
    mode = modes[_ranked(len(modes), _NEXT_MODE, rng)]
    chordal = [part for part in playing(style) if part.role == "chords" and part.instruments]
    centre = 1.5 if any(part.instruments[0] in gm.GUITARS for part in chordal) else -0.5
    keys = [Key(sharps, mode=mode) for sharps in range(-6, 6)]
    weights = np.exp(
        -0.5 * ((np.array([key.sharps for key in keys]) - centre) / _SHARPS_SPREAD) ** 2
    )
    silent = request.avoid.pitch_classes
    weights *= [(key.tonic not in silent) * 1e-3 ** len(silent & set(key.scale)) for key in keys]
    return keys[sample_weighted(weights, rng)]
