"""What a player can play, and what sounds clear.

`rules` has the predicates and masks that a generator asks before it writes a note, `repair` mends
a finished track, and `check` lists the faults of a whole score by the same rules.
"""

from descant.theory.playability.check import FAULT_KINDS, PlayabilityFault, check_playability
from descant.theory.playability.repair import made_playable, with_breaths, within_drummers_limbs
from descant.theory.playability.rules import (
    BREATH_SECONDS,
    LONGEST_PHRASE_SECONDS,
    TIMPANI_DRUMS,
    can_add,
    can_play,
    chord_faults,
    drummer_can_play,
    guitarist_can_play,
    has_cluster,
    is_muddy,
    pianist_can_play,
)

__all__ = [
    "BREATH_SECONDS", "FAULT_KINDS", "LONGEST_PHRASE_SECONDS", "TIMPANI_DRUMS", "PlayabilityFault",
    "can_add", "can_play", "check_playability", "chord_faults", "drummer_can_play",
    "guitarist_can_play", "has_cluster", "is_muddy", "made_playable", "pianist_can_play",
    "with_breaths", "within_drummers_limbs",
]  # fmt: skip
