"""Layer 1: which sections follow which, how long each lasts, and the tempo."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from descant import limits
from descant.errors import DescantError, warn
from descant.models.band.brief import Brief
from descant.models.band.grid import STEPS, UNIT, Meter
from descant.models.band.library import Library
from descant.models.band.options import Options
from descant.models.band.study import NAMES
from descant.models.chain.backoff import Chain, contexts, history
from descant.models.sampling import sample
from descant.score import Floats, Ints
from descant.text import listing

_DEFAULT_SECONDS = (130, 170)
_INTRO, _VERSE, _CHORUS, _BRIDGE, _ENDING = range(5)


@dataclass(frozen=True)
class Slot:
    """A section of the song. Slots of one name have the same music."""

    name: str
    kind: str
    bars: int


def fits_loop(options: Options, meter: Meter) -> bool:
    """False for a loop whose given length and tempo are not whole bars of `meter`."""
    if not (options.loop and options.seconds and options.tempo):
        return True
    bars = options.seconds * options.tempo * STEPS / (60 * meter.bar)
    return abs(bars - round(bars)) <= 1e-3


def length_and_tempo(
    brief: Brief, meter: Meter, tempo: float, rng: np.random.Generator
) -> tuple[int | None, float]:
    """The song's bars, unless its form decides them, and its tempo.

    A length in seconds bends a drawn tempo so that whole bars fill it.
    """
    options = brief.options
    tempo = options.tempo or tempo
    bars_a_second = tempo * STEPS / (60 * meter.bar)
    if options.bars or (brief.form and not options.seconds):
        return options.bars, tempo
    if not options.seconds:
        low, high = (seconds * bars_a_second for seconds in _DEFAULT_SECONDS)
        spare = 0 if options.loop else 1  # the closing bar
        bars = min(
            4 * round(rng.uniform(low, high) / 4), 4 * int(high / 4), limits.GENERATED_BARS - 4
        )
        bars = max(bars, 4)
        if (cycle := brief.chords.get("")) and brief.key and spare and len(cycle) <= UNIT:
            # A list of chords runs through the whole song, so stop where it is on the tonic.
            homes = [
                n
                for n in range(len(cycle))
                if cycle[(bars - n) % len(cycle)][-1].root == brief.key.tonic
            ]
            bars -= min(homes, default=0) * (bars > UNIT)
        return bars + spare, tempo
    exact = options.seconds * bars_a_second
    if exact > limits.GENERATED_BARS:
        raise DescantError(
            f"--seconds {options.seconds:g} needs {exact:.0f} bars, and the limit is "
            f"{limits.GENERATED_BARS}. Ask for less, or for a slower --tempo."
        )
    if not options.tempo:
        # Whole phrases where that moves the tempo little; a loop needs them more.
        leeway = 0.3 if options.loop else 0.1
        spare = 0 if options.loop or brief.form else 1
        fits = [size * round((exact - spare) / size) + spare for size in (8, 4, 2)]
        bars = next((n for n in fits if n and abs(n / exact - 1) <= leeway), max(round(exact), 1))
        return bars, tempo * bars / exact
    if exact < 1 - 1e-3:
        raise DescantError(
            f"one bar at tempo {tempo:g} lasts {1 / bars_a_second:g} seconds, more than --seconds "
            f"{options.seconds:g}. Ask for more, or leave out --tempo."
        )
    if not fits_loop(options, meter):
        near = [f"{n / bars_a_second:g}" for n in (int(exact), int(exact) + 1) if n]
        raise DescantError(
            f"a loop needs whole bars, and {options.seconds:g} seconds at tempo {tempo:g} are "
            f"{exact:.2f} bars of {meter.numerator}/{meter.denominator}. Leave out --tempo, or "
            f"give --seconds {listing(near, 'or')}."
        )
    return max(round(exact) if options.loop else int(exact + 1e-3), 1), tempo


def draw_form(
    library: Library, weights: Floats, brief: Brief, bars: int | None, rng: np.random.Generator
) -> list[Slot]:
    """The sections of a song of `bars` bars. `weights` says how much each training song counts."""
    if brief.form:
        slots = _given(brief, bars)
    else:
        assert bars
        slots = _drawn(library, weights, brief, bars, rng)
    names = list(dict.fromkeys(slot.name for slot in slots))
    if unknown := brief.chords.keys() - {"", *(name.lower() for name in names)}:
        raise DescantError(
            f'--chords has a list for "{min(unknown)}", and the sections are {listing(names)}. '
            "Name one of these, give it in --form, or ask for a longer song."
        )
    if len(cycle := brief.chords.get("", ())) > (total := sum(slot.bars for slot in slots)):
        warn(
            f"the song has {total} bars, so the last {len(cycle) - total} of --chords go unplayed."
        )
    return slots


def _phrase(brief: Brief, name: str) -> int:
    """The bars of one section: eight, or the nearest that holds whole rounds of its chords."""
    chords = len(brief.chords.get(name.lower()) or brief.chords.get("") or [0])
    return chords * max(round(UNIT / chords), 1)


def _given(brief: Brief, bars: int | None) -> list[Slot]:
    assert brief.form
    short = [kind in ("intro", "ending") for _, kind in brief.form]
    usual = [_phrase(brief, name) for name, _ in brief.form]
    usual = [n // 2 if s and not brief.chords else n for n, s in zip(usual, short, strict=True)]
    lengths = np.array(usual)
    if bars:
        if bars < len(lengths):
            raise DescantError(
                f"--form has {len(lengths)} sections for only {bars} bars. Make the song longer."
            )
        lengths = _shared_out(bars, lengths, brief)
    if lengths.sum() > limits.GENERATED_BARS:
        raise DescantError(f"--form needs over {limits.GENERATED_BARS} bars. Give fewer sections.")
    return [Slot(*section, n) for section, n in zip(brief.form, lengths.tolist(), strict=True)]


def _shared_out(bars: int, usual: Ints, brief: Brief) -> Ints:
    """`bars` shared among the sections in whole phrases, with equal lengths for equal names."""
    assert brief.form
    names = np.array([name for name, _ in brief.form])
    groups = [names == name for name in dict.fromkeys(names.tolist())]
    most = np.array([UNIT if kind in ("intro", "ending") else bars for _, kind in brief.form])
    cycle = len(brief.chords.get("", ()))
    for unit in (n for n in (cycle * (cycle > 2), 4, 2, 1) if 0 < n * len(names) <= bars):
        lengths = np.full(len(names), unit)
        while fits := [
            group
            for group in groups
            if unit * group.sum() <= bars - lengths.sum() and lengths[group][0] < most[group][0]
        ]:
            lengths[min(fits, key=lambda group: ((lengths + unit) / usual)[group][0])] += unit
        if unit in (cycle, 4) or bars - lengths.sum() < unit:
            break
    lengths[-1] += bars - lengths.sum()
    return lengths


def _drawn(
    library: Library, weights: Floats, brief: Brief, bars: int, rng: np.random.Generator
) -> list[Slot]:
    loop = brief.options.loop
    size = {name: _phrase(brief, name) for name in NAMES}
    named = [name for name in NAMES[_VERSE:_ENDING] if name in brief.chords]
    if not brief.chords and bars < 2 * UNIT:
        size = dict.fromkeys(NAMES, UNIT if bars < UNIT + 4 else 4)
    ending = 0 if loop or bars < 3 else bars % 4 or min(4, bars // 8)
    intro = 0
    if not loop and (bars >= 28 or "intro" in brief.chords):
        opening = np.diff(library.forms.song, prepend=-1) > 0
        long = weights[library.forms.song] @ (opening & (library.forms.bars >= UNIT))
        share = (long + 1) / (weights[library.forms.song] @ opening + 2)
        intro = UNIT if bars >= 68 and rng.random() < share else 4
        if size["intro"] != UNIT or len(brief.chords.get("", ())) == UNIT:
            intro = size["intro"]
        intro = min(intro, bars // 3)
    if bars >= 48 and not loop and ending < 4:
        ending += 4  # the last line of the chorus once more

    left = bars - intro - ending
    count = max(round(left / size["verse"] - 0.01), min(len(named), left), 1)
    kinds = _sequence(library, weights, count, loop, rng)
    kinds = kinds if set(named) <= set(kinds) else (named * count)[:count]
    slots = [Slot("intro", "intro", intro)]
    for index, kind in enumerate(kinds, 1):
        length = left if index == count else min(size[kind], left - (count - index))
        if slots[-1].kind == kind:
            slots[-1] = Slot(kind, kind, slots[-1].bars + length)
        else:
            slots.append(Slot(kind, kind, length))
        left -= length
    return [slot for slot in [*slots, Slot("ending", "ending", ending)] if slot.bars]


def _sequence(
    library: Library, weights: Floats, count: int, loop: bool, rng: np.random.Generator
) -> list[str]:
    """`count` phrases from the chain over the training songs' forms, masked to a song's shape."""
    if count <= 4:
        short = ["verse", "verse chorus", "verse chorus chorus", "verse chorus verse chorus"]
        return short[count - 1].split()
    forms = library.forms
    rows = np.arange(len(forms.name)).repeat(-(-forms.bars // UNIT))
    name, song = forms.name[rows], forms.song[rows]
    position = np.arange(len(song)) - song.searchsorted(song)
    keys = contexts([], [history(name, 1, position)], [history(name, 2, position)])
    chain = Chain.count(keys, name, len(NAMES), weights[song], smoothing=4)

    drawn = [_INTRO, _VERSE]
    while (left := count + 1 - len(drawn)) > 0:
        last, twice = drawn[-1], drawn[-1] == drawn[-2]
        starts = [b for a, b in pairwise(drawn) if a != b][-5:]
        allowed = np.zeros(len(NAMES), bool)
        bridge_due = (
            last == _CHORUS and starts.count(_CHORUS) >= 2 and _BRIDGE not in starts and left > 1
        )
        room = len(starts) >= 4 or left > 6 - len(starts)  # for a second verse, and a bridge
        allowed[last] = (
            not twice and room and (left > 1 + bridge_due or (left == 1 and last == _CHORUS))
        )
        allowed[_CHORUS] |= last != _CHORUS
        allowed[_VERSE] |= last != _VERSE and left > 1 and not bridge_due
        allowed[_BRIDGE] |= bridge_due
        allowed[_CHORUS] |= not allowed.any()
        chances = chain.probabilities(contexts([], [last], [drawn[-2]]))
        drawn.append(
            sample(np.log(chances) + 1.0 * (np.arange(len(NAMES)) == last), rng, allowed=allowed)
        )
    return [NAMES[name] for name in drawn[1:]]
