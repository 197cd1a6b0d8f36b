"""A song's sections and their lengths: from counted or written forms, or from `--form`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, product
from typing import NamedTuple

import numpy as np

from descant import limits
from descant.arranging.songwriting import TUNELESS
from descant.errors import DescantError, warn
from descant.models.band.grid import PERIOD, PHRASE
from descant.models.band.plan import Plan
from descant.models.band.request import Request
from descant.models.sampling import sample_weighted
from descant.score import Ints
from descant.score.form import FormSection, parse_form, section_kinds
from descant.text import listing

STOCK_FORMS = {
    "verse chorus verse chorus bridge chorus": 1,
    "verse chorus verse chorus solo chorus chorus": 1,
    "verse pre-chorus chorus verse pre-chorus chorus bridge chorus": 1,
    "verse chorus interlude verse chorus bridge chorus chorus": 1,
}
"""For a corpus whose own songs have no usable form."""
FRAMES = ("intro", "ending")
_DEFAULT_SECONDS = (120, 176)  # a ritardando may add a few
_LOOP_FORM = ("verse", "chorus", "verse", "chorus", "bridge", "chorus")
_LONGEST_CUE_SECONDS, _LONGEST_CUE_BARS = 60, 27
_FORMS_TRIED = 16
_SECTION_SECONDS, _SECTION_SPREAD = 20.0, 0.35  # of a verse or chorus; the spread is logarithmic
_CUT_SHORT = 1e-3  # the weight of a form that stops at an earlier return of its last section
_INTRO_WEIGHTS = {4: 1.0, 8: 0.25, 2: 0.3, 0: 1e-3}  # by bars
_ENDING_WEIGHTS = {1: 0.7, 2: 0.5, 3: 1.0, 4: 0.3, 5: 1.0}
_BLUES_ENDING_WEIGHTS = {
    1: 1.0,
    2: 0.5,
    3: 1.0,
    4: 0.3,
}  # a tag of two bars, and one or two at home
_LONGEST_INTRO_SECONDS = 18


class Section(NamedTuple):
    """A section of the song. Those of one `material` have the same music."""

    name: str
    kind: str
    bars: int
    material: str = ""


def form_of(kinds: Sequence[str]) -> str | None:
    """The form to count for a song with these `kinds` of section, if a new song could have it.

    >>> form_of("intro verse verse chorus other verse chorus chorus chorus ending".split())
    'verse chorus verse chorus chorus'
    """
    body = [kind for kind in kinds if kind not in (*FRAMES, "other")]
    form = [kind for kind, _ in groupby(body)]
    while form and form[-1] in TUNELESS:
        form.pop()
    whole = form.count("chorus") >= 2 and form.count("verse") >= 2 and form.count("bridge") <= 2
    leads_on = all(after == "chorus" for kind, after in pairwise(form) if kind == "pre-chorus")
    if not whole or not leads_on or form[-1] != "chorus" or form[0] not in ("verse", "chorus"):
        return None
    return " ".join(form + ["chorus"] * (body[-2:] == ["chorus", "chorus"]))


def draw_form(
    request: Request, plan: Plan, forms: Mapping[str, int], rng: np.random.Generator
) -> list[Section]:
    """The sections of a song. `forms` are the style's, each with its weight."""
    lengths = _Lengths(request, plan)
    if request.form:
        sections = _given(request.form, lengths)
    elif request.options.loop:
        sections = _loop(lengths, rng)
    elif plan.bars and lengths.is_cue(plan.bars):
        sections = _cue(plan.bars, lengths)
    else:
        sections = _song(lengths, forms, rng)
    sections = [s._replace(material=s.material or s.name) for s in sections if s.bars]
    total = sum(section.bars for section in sections)
    if total > limits.GENERATED_BARS:
        raise DescantError(
            f"the song needs over {limits.GENERATED_BARS} bars. Give a shorter form."
        )
    names = list(dict.fromkeys(section.name for section in sections))
    if unknown := set(lengths.named) - {name.lower() for name in names}:
        raise DescantError(
            f'--chords has a list for "{min(unknown)}", and the sections are {listing(names)}. '
            "Name one of these, give it in --form, or ask for a longer song."
        )
    if (unplayed := request.round_of("") - total) > 0:
        warn(f"the song has {total} bars, so the last {unplayed} of --chords go unplayed.")
    return sections


@dataclass(frozen=True)
class _Lengths:
    """The usual lengths of sections, which hold whole rounds of any given chords."""

    request: Request
    plan: Plan

    @property
    def named(self) -> list[str]:
        """The sections that have chords of their own."""
        return (
            [name for name in self.request.chords.sections if name] if self.request.chords else []
        )

    def usual(self, name: str, kind: str) -> int:
        bars = PHRASE if kind in (*FRAMES, "pre-chorus", "interlude") else self.plan.phrase
        one_round = self.request.round_of(name)
        return one_round * max(round(bars / one_round), 1) if one_round else bars

    def is_cue(self, bars: int) -> bool:
        seconds = self.request.options.seconds
        return bars <= _LONGEST_CUE_BARS or bool(seconds and seconds <= _LONGEST_CUE_SECONDS)

    def intros(self) -> dict[int, float]:
        """The lengths that an intro may have, with their weights."""
        if one_round := self.request.round_of("intro"):
            wanted = "intro" in self.named or one_round <= PERIOD
            return {
                self.usual("intro", "intro"): 1.0 if wanted else 1e-3,
                0: 1e-3 if wanted else 1.0,
            }
        longest = max(_LONGEST_INTRO_SECONDS / self.plan.bar_seconds, 2)
        return {
            bars: weight * (1 if bars <= longest else 1e-3)
            for bars, weight in _INTRO_WEIGHTS.items()
        }

    def endings(self) -> dict[int, float]:
        """The same for an ending. After given chords, it is a bar at home."""
        if "ending" in self.named:
            return {self.request.round_of("ending") + 1: 1.0}
        if self.request.round_of(""):
            return {1: 1.0}
        return _BLUES_ENDING_WEIGHTS if self.plan.progression else _ENDING_WEIGHTS


def _song(lengths: _Lengths, forms: Mapping[str, int], rng: np.random.Generator) -> list[Section]:
    """An intro, one of `forms` and an ending, as long as was asked or else two to three minutes."""
    plan = lengths.plan
    low, high = (seconds / plan.bar_seconds for seconds in _DEFAULT_SECONDS)
    high = min(high, limits.GENERATED_BARS)
    low, high = (plan.bars, plan.bars) if plan.bars else (min(low, high - 2 * PERIOD), high)
    frames = [
        (intro, ending, intro_weight * ending_weight)
        for intro, intro_weight in lengths.intros().items()
        for ending, ending_weight in lengths.endings().items()
    ]
    intros, endings, frame_weights = np.array(frames).T
    bodies, weights = zip(*_bodies(lengths, forms, high, rng), strict=True)
    totals = np.array([sum(s.bars for s in body) for body in bodies])[:, None] + intros + endings
    # Any length that is too short is better than one that is too long, which cannot be mended.
    misfit = np.maximum(low - totals, 0) + 1e3 * np.maximum(totals - high, 0)
    chances = np.outer(weights, frame_weights) * (misfit == misfit.min())
    body, frame = divmod(sample_weighted(chances.ravel(), rng), len(frames))
    sections = [Section("intro", "intro", int(intros[frame])), *bodies[body]]
    ending = int(endings[frame])
    if plan.bars and (spare := plan.bars - int(totals[body, frame])):
        if spare < 0:
            return _cue(plan.bars, lengths)
        if spare + ending > PERIOD:
            sections.append(sections[-1]._replace(bars=spare))
        else:
            ending += spare
    return [*sections, Section("ending", "ending", ending)]


def _bodies(
    lengths: _Lengths, forms: Mapping[str, int], most: float, rng: np.random.Generator
) -> Iterator[tuple[list[Section], float]]:
    """Sections from first verse to last chorus, each list with a weight.

    They are some of `forms` with verses and choruses of one or two periods, and for other lengths
    the same cut short or played again with new verses.
    """
    needed = {name for name in lengths.named if name not in FRAMES}
    texts = [text for text in forms if needed <= set(text.lower().split())]
    weights = np.array([forms[text] for text in texts], float)
    if not texts:  # the user's own names, in the order given
        texts, weights = (
            [" ".join([name for name in lengths.named if name in needed] * 2)],
            np.ones(1),
        )
    drawn = rng.choice(len(texts), _FORMS_TRIED, p=weights / weights.sum())
    for index, times in zip(*np.unique(drawn, return_counts=True), strict=True):
        names = texts[index].split() if needed else [s.name for s in parse_form(texts[index])]
        form = [s for s in zip(names, section_kinds(names), strict=True) if s[1] not in FRAMES]
        stretches = (1,) if lengths.plan.style.song.form else (1, 2)
        for verse, chorus in product(stretches, repeat=2):
            stretch = {"verse": verse, "chorus": chorus}
            once = [Section(*s, lengths.usual(*s) * stretch.get(s[1], 1)) for s in form]
            once = once[:-1] if chorus > 1 and once[-2:-1] == once[-1:] else once
            seconds = np.array([verse, chorus]) * PERIOD * lengths.plan.bar_seconds
            distance = np.log(seconds / _SECTION_SECONDS) / _SECTION_SPREAD
            weight = times * np.exp(-0.5 * np.minimum(distance**2, 8).sum())
            yield once, weight
            rounds = int(most // sum(section.bars for section in once))
            again = [
                s._replace(material=f"{s.name} {n}") if n and s.kind != "chorus" else s
                for n in range(rounds + 1)
                for s in once
            ]
            for stop in range(max(len(again) - 2 * len(once), 1), len(again) + 1):
                last = again[stop - 1]
                closes = last.name == once[-1].name and needed <= {
                    s.name.lower() for s in again[:stop]
                }
                # Of the A A B A that starts again, only the last A can close.
                doubled = stop < len(again) and again[stop].name == last.name
                if closes and not (doubled and "bridge" in names and "chorus" not in names):
                    yield again[:stop], weight * _CUT_SHORT


def _cue(bars: int, lengths: _Lengths) -> list[Section]:
    """A short piece: a statement, a climax if there is room, and a last chord."""
    if bars == 1:
        return [Section("verse", "verse", 1)]
    timed = bool(lengths.request.options.seconds) and not lengths.named
    names = [name for name in lengths.named if name != "ending"] or ["verse", "chorus"]
    phrase = lengths.usual(names[0], "verse")
    whole_rounds = lengths.request.chords or lengths.plan.progression
    unit = phrase if whole_rounds and phrase < bars else PHRASE
    if one_round := lengths.request.round_of(""):
        unit = one_round * max(PHRASE // one_round, 1)
    units, spare = divmod(bars - 1, unit)
    if lengths.named:
        shares = np.diff(np.arange(len(names) + 1) * (units or bars - 1) // len(names))
        sizes = (shares[::-1] * (unit if units else 1)).tolist()
        if not all(sizes):
            sizes = np.diff(np.arange(len(names) + 1) * (bars - 1) // len(names)).tolist()
        body = [Section(*each) for each in zip(names, section_kinds(names), sizes, strict=True)]
    elif timed and not whole_rounds and PHRASE + 2 < bars <= PERIOD:
        body = [Section("theme", "verse", PHRASE), Section("climax", "chorus", bars - 1 - PHRASE)]
    elif units < 2 or (units == 2 and not timed and unit == PHRASE):
        body = [Section("theme" if timed else "verse", "verse", units * unit or bars - 1)]
    else:
        intro = 2 if spare >= 2 and not lengths.request.chords else 0
        # Twelve bars are a period and a phrase, and in twenty a phrase builds between two periods.
        build = unit if units % 2 and units >= 5 and unit == PHRASE else 0
        second = (units * unit - build) // (2 * unit) * unit
        second = PERIOD * max(second // PERIOD, 1) if unit == PHRASE and units > 3 else second
        first = units * unit - build - second
        theme, climax = ("theme", "climax") if timed else ("verse", "chorus")
        body = [
            Section("intro", "intro", intro),
            Section(theme, "verse", first),
            Section("build" if timed else "pre-chorus", "pre-chorus", build),
            Section(climax, "chorus", second),
        ]
    return [*body, Section("ending", "ending", bars - sum(section.bars for section in body))]


def _loop(lengths: _Lengths, rng: np.random.Generator) -> list[Section]:
    """Sections in turn until the loop is full."""
    plan = lengths.plan
    names = lengths.named or (["verse"] if plan.progression else list(_LOOP_FORM))
    kinds = section_kinds(names)
    wanted = min(rng.uniform(*_DEFAULT_SECONDS) / plan.bar_seconds, limits.GENERATED_BARS / 2)
    sections: list[Section] = []
    while (left := (plan.bars or wanted) - sum(section.bars for section in sections)) > 0:
        index = len(sections) % len(names)
        bars = lengths.usual(names[index], kinds[index])
        if plan.bars:
            still_named = max(len(lengths.named) - len(sections), 1)
            bars = min(bars, max(int(left) // still_named, 1))
        sections.append(Section(names[index], kinds[index], bars))
    return sections


def _given(form: list[FormSection], lengths: _Lengths) -> list[Section]:
    """The user's form. Given chords go home in one more bar, unless the length is given too."""
    sizes = np.array([lengths.usual(*section) for section in form])
    request, bars = lengths.request, lengths.plan.bars
    if bars and bars < len(form):
        raise DescantError(
            f"--form has {len(form)} sections for only {bars} bars. Make the song longer."
        )
    if bars:
        own_round = lengths.plan.phrase if lengths.plan.progression else 0
        sizes = _shared_out(bars, sizes, form, request.round_of("") or own_round)
    elif (one_round := request.round_of(form[-1].name)) and not request.options.loop:
        too_long = (
            form[-1].kind == "ending" and one_round > PERIOD and "ending" not in lengths.named
        )
        sizes[-1] = 1 if too_long else sizes[-1] + 1
    return [Section(*section, size) for section, size in zip(form, sizes.tolist(), strict=True)]


def _shared_out(bars: int, usual: Ints, form: list[FormSection], one_round: int) -> Ints:
    """`bars` shared among the sections in whole phrases, with equal lengths for equal names."""
    names = np.array([section.name for section in form])
    groups = [names == name for name in dict.fromkeys(names.tolist())]
    most = np.array([PERIOD if section.kind in FRAMES else bars for section in form])
    units = (one_round * (one_round > 2), PHRASE, 2, 1)
    for unit in (size for size in units if 0 < size * len(names) <= bars):
        lengths = np.full(len(names), unit)
        while fits := [
            group
            for group in groups
            if unit * group.sum() <= bars - lengths.sum() and lengths[group][0] < most[group][0]
        ]:
            lengths[min(fits, key=lambda group: ((lengths + unit) / usual)[group][0])] += unit
        if unit in (one_round, PHRASE) or bars - lengths.sum() < unit:
            break
    lengths[-1] += bars - lengths.sum()
    return lengths
