"""The options of `sing`, apart from the job so that its command starts quickly."""

from dataclasses import dataclass
from typing import Annotated

from descant.options import Help


@dataclass(frozen=True)
class SingOptions:
    """Who sings, and with whom."""

    solo: Annotated[bool, Help("Write the voice alone.")] = False
    voice: Annotated[str, Help("Language and variant, such as de or en-us+f3.")] = "en-us"
    octave: Annotated[int, Help("Sing this many octaves above the written pitch.", -3, 3)] = 0
