"""The model's time: twelve steps a quarter, in bars of whole beats."""

from dataclasses import dataclass

STEPS = 12
TICKS = 40  # a step, in the scores that the model writes
UNIT = 8  # the bars of music that are learned and written in one piece


@dataclass(frozen=True)
class Meter:
    """A time signature, measured in steps."""

    numerator: int
    denominator: int

    @property
    def bar(self) -> int:
        """The steps of a bar."""
        return 4 * STEPS * self.numerator // self.denominator

    @property
    def beat(self) -> int:
        """The steps of a beat: a dotted quarter in 6/8 and its kin, otherwise a quarter."""
        return 18 if self.denominator == 8 and self.numerator % 3 == 0 else STEPS

    @property
    def beats(self) -> int:
        """The beats of a bar. The last may be short, as in 7/8."""
        return -(-self.bar // self.beat)

    @property
    def middle(self) -> int:
        """The step at which a second chord of the bar most naturally starts."""
        return -(-self.beats // 2) * self.beat if self.beats > 1 else self.bar // 2
