"""Typed words, set under the notes of a track."""

import re
from collections.abc import Callable
from importlib.util import find_spec

from descant.errors import warn
from descant.jobs.sing_options import SingOptions
from descant.score import Texts, Track
from descant.theory.top_line import top_line

_HEADING = re.compile(r"\[[^][\n]*\]")  # such as "[Chorus]"
_SYLLABLE = re.compile(r"(_)|([^\s_-]+)(?:[^\S\n]*(-))?")


def set_words(track: Track, text: str, ticks_per_quarter: int) -> tuple[Texts, list[str]]:
    """`text` as lyrics for the top line of `track`, and the syllables that are left over.

    A hyphen divides a word, and "_" leaves a note without a syllable. With the `vocals` extra, a
    word without hyphens gets as many notes as it has syllables in English.

    >>> tune = Track.of([(480 * n, 480 * n + 480, 60, 80) for n in range(4)])
    >>> list(set_words(tune, "Glo- _ ry be", 480)[0])
    [(0, 'Glo-'), (960, 'ry'), (1440, 'be')]
    """
    starts = track.start[top_line(track, ticks_per_quarter)].tolist()
    count = _syllable_counter()
    rows, note, free_from, within_word = [], 0, 0, False
    for hold, letters, hyphen in _SYLLABLE.findall(_HEADING.sub(" ", text)):
        if not hold:
            note = max(note, free_from)
            rows.append((note, letters + hyphen))
            free_from = note + (1 if hyphen or within_word else count(letters))
            within_word = bool(hyphen)
        note += 1
    if left := [syllable for note, syllable in rows if note >= len(starts)]:
        warn(f'{track.label} has no notes for the words from "{" ".join(left[:4])}" on.')
    sung = ((starts[note], syllable) for note, syllable in rows if note < len(starts))
    return Texts.of(*sung), left


def _syllable_counter() -> Callable[[str], int]:
    if not find_spec("espeakng_loader"):
        return lambda word: 1
    from descant.audio import singing

    speaker = singing.Speaker(SingOptions.voice)
    return lambda word: sum(len(speaker.syllables(w.text)) for w in singing.typed_words(word))
