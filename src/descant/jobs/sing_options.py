"""The options of `sing`, apart from the job so that its command starts quickly."""

from dataclasses import dataclass
from typing import Annotated

from descant.options import Help


@dataclass(frozen=True)
class SingOptions:
    """Who sings, and with whom."""

    solo: Annotated[bool, Help("Write the voice alone.")] = False
    voice: Annotated[str, Help("Language and variant, such as de or en-us+f3.")] = "en-us"
    octave: Annotated[
        int | None, Help("Octaves above the written pitch. Default: what suits the voice.", -3, 3)
    ] = None
    verse: Annotated[int | None, Help("The one verse to sing. Default: all.", 1, 1000)] = None
