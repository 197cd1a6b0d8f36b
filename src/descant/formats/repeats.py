"""The order in which written bars are played."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from descant import limits
from descant.errors import DescantError


@dataclass
class Signs:
    """The signs of one bar that steer the player. Jumps are taken at its end."""

    opens: bool = False
    times: int | None = None
    """How often the passage that a repeat sign closes here is played."""
    after_jump: bool = False
    """Whether that repeat is also taken after D.C. or D.S."""
    ending: frozenset[int] = frozenset()
    """The passes in which the bar is played, if it lies under a bracket."""
    segno: str | None = None
    coda: str | None = None
    dal_segno: str | None = None
    to_coda: str | None = None
    da_capo: bool = False
    fine: bool = False

    def mark(self, words: str) -> None:
        """Heed a sign or instruction that is given in words only, such as "D.S. al Coda".

        Of two coda signs, the first is where the player leaves.
        """
        plain = re.sub(r"[\W_]", "", words.lower())
        tail = "(al(fine|coda|segno).*)?"
        self.da_capo |= bool(re.fullmatch(f"(dc|dacapo){tail}", plain))
        self.fine |= plain == "fine"
        if re.fullmatch(f"(ds|dalsegno){tail}", plain):
            self.dal_segno = self.dal_segno or ""
        if plain in ("tocoda", "dacoda", "alcoda", "coda"):
            self.to_coda = self.to_coda or ""
        if plain in ("segno", "coda"):
            setattr(self, plain, getattr(self, plain) or "")


def check_length(bars: int) -> None:
    """Refuse a piece that is too long as it is played."""
    if bars > limits.BARS:
        raise DescantError(f"as played it has more than {limits.BARS:,} bars. Repeat less often.")


def play_order(bars: Sequence[Signs]) -> list[int]:
    """The indexes of `bars` as they are played.

    A repeat without an opening sign goes back to the end of the one before. After D.C. or D.S.,
    repeats are taken again only if they say so, and last endings are.

    >>> play_order([Signs(), Signs(times=2, ending=frozenset([1])), Signs(ending=frozenset([2]))])
    [0, 1, 0, 2]
    """
    last_pass = _last_passes(bars)
    codas = {index: bar.coda for index, bar in enumerate(bars) if bar.coda is not None}
    segnos = {index: bar.segno for index, bar in enumerate(bars) if bar.segno is not None}
    order: list[int] = []
    jumps_taken: set[int] = set()
    index, opening, turn, returning = 0, 0, 1, -1  # `returning` is the bar of the latest jump
    while index < len(bars):
        bar = bars[index]
        again = index <= returning
        past_endings = index > 0 and bool(bars[index - 1].ending) and not bar.ending
        if (bar.opens or past_endings) and index != opening:
            opening, turn = index, 1
        if bar.ending and (last_pass[index] if again else turn) not in bar.ending:
            index += 1
            continue
        order.append(index)
        check_length(len(order))
        target = None
        if bar.times is not None and (bar.after_jump or not again):
            if turn < max(bar.times, last_pass[index]):
                index, turn = opening, turn + 1
                continue
            if not bar.ending:
                opening, turn = index + 1, 1
        if again and bar.fine:
            break
        if again and bar.to_coda is not None:
            target = _find(codas, bar.to_coda, range(index + 1, len(bars)))
            returning = returning if target is None else -1
        jumps = bar.da_capo or bar.dal_segno is not None
        if jumps and target is None and index not in jumps_taken:
            target = _find(segnos, bar.dal_segno, range(index + 1)) or 0
            jumps_taken.add(index)
            returning = index
        if target is not None:
            opening, turn = target, 1
        index = index + 1 if target is None else target
    return order


def _find(labels: dict[int, str], wanted: str | None, among: range) -> int | None:
    """The first bar `among` those that has the label `wanted`, or else any label."""
    marked = [index for index in labels if index in among and wanted is not None]
    return min(marked, key=lambda index: labels[index] != wanted, default=None)


def _last_passes(bars: Sequence[Signs]) -> list[int]:
    """For each bar under a bracket, the last pass that its group of brackets provides for."""
    passes = [0] * len(bars)
    first = 0
    for index, bar in enumerate([*bars, Signs()]):
        if not bar.ending or bar.opens:
            group = bars[first:index]
            brackets = {each.ending for each in group}
            last = max(map(max, brackets), default=0)
            last += len(brackets) == 1 and group[-1].times is not None  # a pass without one
            passes[first:index] = [last] * len(group)
            first = index + (not bar.ending)
    return passes
