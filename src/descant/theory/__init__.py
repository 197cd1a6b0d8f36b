"""Music analysis: key, chords, roles, sections, the beat, voice leading and playability."""

from descant.theory.chord_scores import QUALITIES, SEVENTHS, TRIADS
from descant.theory.chords import CLASHES, Harmony, find_chords
from descant.theory.chroma import chroma
from descant.theory.form import guess_sections
from descant.theory.grid import grid_share, has_grid
from descant.theory.keys import find_key, semitones_to
from descant.theory.roles import ROLES, find_roles
from descant.theory.sections import Section, bar_similarity, find_sections

__all__ = [
    "CLASHES", "QUALITIES", "ROLES", "SEVENTHS", "TRIADS", "Harmony", "Section", "bar_similarity",
    "chroma", "find_chords", "find_key", "find_roles", "find_sections", "grid_share",
    "guess_sections", "has_grid", "semitones_to",
]  # fmt: skip
