"""The order in which written bars are played."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from descant import limits
from descant.errors import DescantError

_DA_CAPO = re.compile(r"\b(d\. ?c|dc|da ?capo)\b")
_DAL_SEGNO = re.compile(r"\b(d\. ?s|ds|dal ?segno)\b")
# "Tacet on D.S." and "D.C. only" say what to do after a jump, and are none themselves.
_ABOUT_A_JUMP = re.compile(r"\b(on|after|for|at|in|bei|nach|dopo|nel)( the| dem| il)? \W?d|only")
_TO_CODA = re.compile(r"(go |jump )?(to|al|alla|da|zur) ?(the )?coda( \w{1,2})?")
_WITH_REPEATS = re.compile(r"\b(con|with|take|mit|avec) (the |all |la )?(rep|rip|wied)")
_SYMBOLS = str.maketrans({"𝄋": " segno ", "𝄌": " coda ", "⊕": " coda "})


@dataclass
class Signs:
    """The signs of one bar that steer the player. Jumps are taken at its end."""

    opens: bool = False
    times: int | None = None
    """How often the passage that a repeat sign closes here is played."""
    after_jump: bool = False
    """Whether that repeat is also taken after D.C. or D.S. Beside a jump, it counts for all."""
    ending: frozenset[int] = frozenset()
    """The passes in which the bar is played, if it lies under a bracket."""
    segno: str | None = None
    coda: str | None = None
    dal_segno: str | None = None
    to_coda: str | None = None
    da_capo: bool = False
    fine: bool = False

    @property
    def jumps(self) -> bool:
        """Whether the bar ends in D.C. or D.S."""
        return self.da_capo or self.dal_segno is not None

    def mark(self, words: str) -> None:
        """Heed a sign or instruction that is given in words only, such as "Menuetto D.C."

        Of two coda signs, the first is where the player leaves.
        """
        text = re.sub(r"\.?al(?=fine|coda)", " al ", words[:200].lower().translate(_SYMBOLS))
        plain = " ".join(dict.fromkeys(re.findall(r"[^\W_]+", text)))
        if _DAL_SEGNO.search(text) or _DA_CAPO.search(text):
            if not _ABOUT_A_JUMP.search(text):
                self.dal_segno = self.dal_segno or ("" if _DAL_SEGNO.search(text) else None)
                self.da_capo |= self.dal_segno is None
                self.after_jump |= bool(_WITH_REPEATS.search(text))
        elif plain in ("fine", "fin", "il fine"):
            self.fine = True
        elif plain == "segno":
            self.segno = self.segno or ""
        elif plain == "coda" or _TO_CODA.fullmatch(plain):
            self.to_coda = self.to_coda or ""
            self.coda = self.coda or ("" if plain == "coda" else self.coda)


def ending_passes(text: str) -> frozenset[int]:
    """The passes that the label of a bracket names.

    >>> sorted(ending_passes("1.-3., 5."))
    [1, 2, 3, 5]
    """
    spans = re.findall(r"([0-9]{1,2})(?:\.? ?[-–] ?([0-9]{1,2}))?", text)
    passes = (n for first, last in spans for n in range(int(first), int(last or first) + 1))
    return frozenset(passes) - {0}


def check_length(bars: int) -> None:
    """Refuse a piece that is too long as it is played."""
    if bars > limits.BARS:
        raise DescantError(f"as played it has more than {limits.BARS:,} bars. Repeat less often.")


@dataclass
class _Bracket:
    """An ending: the bars from `first` to `last`, and the passes that play them."""

    first: int
    last: int
    passes: frozenset[int]


@dataclass
class _Passage:
    """Bars that are repeated, from `first` on. `turn` is the pass that is being played."""

    first: int
    passes: int
    turn_after_jump: int
    brackets: list[_Bracket] = field(default_factory=list)
    turn: int = 1
    finished: bool = False


def play_order(bars: Sequence[Signs]) -> list[int]:
    """The indexes of `bars` as they are played.

    A repeat without an opening sign goes back to the end of the one before. After D.C. or D.S.,
    repeats are taken again only if they say so, and last endings are. Music that stands after
    the jump follows the Fine.

    >>> play_order([Signs(), Signs(times=2, ending=frozenset([1])), Signs(ending=frozenset([2]))])
    [0, 1, 0, 2]
    """
    closed = _passages(bars)
    opened = {passage.first: passage for passage in closed.values()}
    bracket_at = {b.first: (b, passage) for passage in closed.values() for b in passage.brackets}
    codas, segnos = _places(bar.coda for bar in bars), _places(bar.segno for bar in bars)
    order: list[int] = []
    jumps_taken: set[int] = set()
    index, beginning, returning = 0, 0, -1  # `returning` is the bar of the jump under way
    unplayed = 0  # the bar after the furthest one that has been played
    repeating = None
    while index < len(bars):
        bar, again = bars[index], index <= returning
        if (passage := opened.get(index)) and passage is not repeating:
            taken = again and not bars[returning].after_jump and passage.finished
            passage.turn = passage.turn_after_jump if taken else 1
        repeating = None
        if index in bracket_at:
            bracket, passage = bracket_at[index]
            if passage.turn not in bracket.passes and index < unplayed:
                index = bracket.last + 1
                continue
            if passage.turn not in bracket.passes:  # the first time here, by a jump
                passage.turn = min(bracket.passes)
        order.append(index)
        check_length(len(order))
        unplayed = max(unplayed, index + 1)
        passage = closed.get(index)
        more_passes = passage is not None and passage.turn < passage.passes
        jumps = bar.jumps and index not in jumps_taken
        repeats = more_passes and (bar.times is not None or not jumps)
        may_leave = again and (bar.ending or not repeats)
        if passage and not repeats:
            passage.finished = True
        if may_leave and bar.fine:
            index, beginning, returning = unplayed, unplayed, -1
        elif may_leave and (coda := _coda(bar, codas, range(unplayed, len(bars)))) is not None:
            index, returning = coda, -1
        elif passage and repeats:
            index, repeating = passage.first, passage
            passage.turn += 1
        elif jumps:
            if passage and more_passes:  # an ending that leads back by D.C. or D.S.
                passage.turn = passage.turn_after_jump = passage.turn + 1
            jumps_taken.add(index)
            segno = _find(segnos, bar.dal_segno, range(index, -1, -1))
            index, returning = beginning if segno is None else segno, index
        else:
            index += 1
    return order


def _coda(bar: Signs, codas: dict[str | None, list[int]], ahead: range) -> int | None:
    """Where `bar` sends the player. "To Coda" with no sign ahead means what follows the jump."""
    found = _find(codas, bar.to_coda, ahead)
    unmarked = found is None and bar.to_coda is not None and not codas[None]
    return next(iter(ahead), None) if unmarked else found


def _find(places: dict[str | None, list[int]], wanted: str | None, among: range) -> int | None:
    """The nearest bar `among` those that has the label `wanted`, or else any label."""
    for bars in (places.get(wanted, []), places[None]) if wanted is not None else ():
        at = bisect_left(bars, among.start + (among.step < 0)) - (among.step < 0)
        if 0 <= at < len(bars) and bars[at] in among:
            return bars[at]
    return None


def _places(labels: Iterable[str | None]) -> dict[str | None, list[int]]:
    """The bars that have each label, and under None those that have any."""
    places: dict[str | None, list[int]] = {None: []}
    for index, label in enumerate(labels):
        for key in (label, None) if label is not None else ():
            places.setdefault(key, []).append(index)
    return places


def _passages(bars: Sequence[Signs]) -> dict[int, _Passage]:
    """The repeated passages, by each bar at whose end the player may go back."""
    groups = {group[0].first: group for group in _bracket_groups(bars)}
    closed: dict[int, _Passage] = {}
    openings: list[int] = []
    after_last = 0
    for index, bar in enumerate(bars):
        if bar.opens:
            openings.append(index)
        if group := groups.get(index):
            passage = _with_endings(openings.pop() if openings else after_last, group, bars)
            closed |= {bracket.last: passage for bracket in group}
            after_last = group[-1].last + 1
        reopened = bool(openings) and index in closed and openings[-1] > closed[index].first
        if bar.times is not None and (
            index not in closed or (reopened and index >= after_last - 1)
        ):
            first = openings.pop() if openings else min(after_last, index)
            closed[index] = _Passage(first, bar.times, 1 if bar.after_jump else bar.times)
            after_last = max(after_last, index + 1)
    return closed


def _with_endings(first: int, group: list[_Bracket], bars: Sequence[Signs]) -> _Passage:
    """The passage that has these endings. A pass that none names takes that of the pass before."""
    passes = max(max(bracket.passes) for bracket in group)
    times = bars[group[0].last].times
    numbered = passes if len(group) > 1 or times is None else max(passes, times - 1)
    check_length(numbered)
    owners = {turn: bracket for bracket in group for turn in bracket.passes}
    missing: dict[int, list[int]] = {bracket.first: [] for bracket in group}
    owner = group[0]
    for turn in range(1, numbered + 1):
        owner = owners.get(turn, owner)
        missing[owner.first].append(turn)
    for bracket in group:
        bracket.passes = frozenset(missing[bracket.first])
    passes = numbered + (len(group) == 1 and times is not None)  # the last pass has no bracket
    exits = [
        max(bracket.passes, default=passes)
        for bracket in group
        if any(b.fine or b.to_coda is not None for b in bars[bracket.first : bracket.last + 1])
    ]
    retaken = any(bars[bracket.last].after_jump for bracket in group)
    return _Passage(
        min(first, group[0].first), passes, 1 if retaken else max(exits or [passes]), group
    )


def _bracket_groups(bars: Sequence[Signs]) -> list[list[_Bracket]]:
    """The endings of each passage. Those that lack a first ending are played as plain bars.

    A bracket that is drawn short reaches to the repeat sign or jump before the next one.
    """
    groups: list[list[_Bracket]] = []
    for index, bar in enumerate(bars):
        if not bar.ending:
            continue
        last = groups[-1][-1] if groups else None
        if last and (last.last, last.passes) == (index - 1, bar.ending):
            if bars[last.last].times is None:
                last.last = index
                continue
        elif last and _follows(bar.ending, groups[-1]):
            between = bars[last.last : index]
            inner_signs = any(b.times for b in between[:-1]) or any(b.opens for b in between[1:])
            if len(between) == 1 or ((between[-1].times or between[-1].jumps) and not inner_signs):
                last.last = index - 1
                groups[-1].append(_Bracket(index, index, bar.ending))
                continue
        groups.append([_Bracket(index, index, bar.ending)])
    return [group for group in groups if any(1 in bracket.passes for bracket in group)]


def _follows(passes: frozenset[int], group: list[_Bracket]) -> bool:
    return min(passes) > min(group[-1].passes) and not any(b.passes & passes for b in group)


def form_order(bars: Sequence[Signs], labels: dict[int, str], form: Sequence[str]) -> list[int]:
    """The indexes of `bars`, where the sections that start at `labels` are played as in `form`.

    What stands before the first label opens the piece. A label that returns goes on its section.

    >>> form_order([Signs(), Signs(), Signs(times=2)], {1: "A", 2: "B"}, "ABA")
    [0, 1, 2, 2, 1]
    """
    firsts = sorted(labels)
    sections: dict[str, list[int]] = {}
    for first, end in zip(firsts, [*firsts[1:], len(bars)], strict=True):
        played = sections.setdefault(labels[first], [])
        played += [first + index for index in play_order(bars[first:end])]
        check_length(len(played))
    check_length(sum(len(sections.get(name, ())) for name in form))
    opening = play_order(bars[: firsts[0]])
    return opening + [index for name in form for index in sections.get(name, ())]
