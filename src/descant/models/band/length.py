"""A song's length in bars, and the tempo at which it lasts as long as was asked."""

from descant import limits
from descant.errors import DescantError
from descant.models.band.options import Options
from descant.score import Meter
from descant.text import listing

_WHOLE = 1e-3  # of a bar
# How far a drawn tempo may be bent for the sake of whole phrases, which a loop needs more.
_LEEWAY, _LOOP_LEEWAY = 0.1, 0.3


def bars_in(seconds: float, tempo: float, meter: Meter) -> float:
    """How many bars of `meter` pass in `seconds`."""
    return seconds * tempo / (60 * meter.quarters)


def fits_loop(options: Options, meter: Meter) -> bool:
    """False for a loop whose given length and tempo are not whole bars of `meter`."""
    if not (options.loop and options.seconds and options.tempo):
        return True
    bars = bars_in(options.seconds, options.tempo, meter)
    return abs(bars - round(bars)) <= _WHOLE


def length_and_tempo(
    options: Options, meter: Meter, tempo: float, phrase: int
) -> tuple[int | None, float]:
    """The song's bars, if the options decide them, and its tempo.

    A length in seconds bends a drawn `tempo` so that whole bars fill it, and if possible whole
    sections of `phrase` bars.
    """
    tempo = options.tempo or tempo
    if not options.seconds:
        return options.bars, tempo
    exact = bars_in(options.seconds, tempo, meter)
    if exact > limits.GENERATED_BARS:
        raise DescantError(
            f"--seconds {options.seconds:g} needs {exact:.0f} bars, and the limit is "
            f"{limits.GENERATED_BARS}. Ask for less, or for a slower --tempo."
        )
    if not options.tempo:
        leeway = _LOOP_LEEWAY if options.loop else _LEEWAY
        closing = 0 if options.loop or options.form else 1
        fits = (size * round((exact - closing) / size) + closing for size in (phrase, 4, 2))
        nearest = max(round(exact), 1 + closing)
        bars = next((n for n in fits if n > closing and abs(n / exact - 1) <= leeway), nearest)
        bars = min(bars, limits.GENERATED_BARS)
        return bars, tempo * bars / exact
    bar_seconds = options.seconds / exact
    if exact < 1 - _WHOLE:
        raise DescantError(
            f"one bar at tempo {tempo:g} lasts {bar_seconds:g} seconds, more than --seconds "
            f"{options.seconds:g}. Ask for more, or leave out --tempo."
        )
    if not fits_loop(options, meter):
        near = [f"{bars * bar_seconds:g}" for bars in (int(exact), int(exact) + 1)]
        raise DescantError(
            f"a loop needs whole bars, and {options.seconds:g} seconds at tempo {tempo:g} are "
            f"{exact:.2f} bars of {meter}. Leave out --tempo, or give --seconds "
            f"{listing(near, 'or')}."
        )
    return int(exact + _WHOLE), tempo
