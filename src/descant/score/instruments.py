"""General MIDI instruments, by the names that musicians use."""

import re
from functools import cache

from descant.errors import DescantError
from descant.score.general_midi import DRUMS, PROGRAM_NAMES

_EVERYDAY = {
    "drums": DRUMS, "drum": DRUMS, "drum kit": DRUMS, "kit": DRUMS, "percussion": DRUMS,
    "piano": 0, "keys": 0, "keyboard": 0, "grand piano": 0, "electric piano": 4, "rhodes": 4,
    "vibes": 11, "bells": 14, "organ": 16, "hammond": 16, "pipe organ": 19,
    "guitar": 25, "acoustic guitar": 25, "classical guitar": 24, "electric guitar": 27,
    "distorted guitar": 30, "overdrive guitar": 29, "lead guitar": 29, "rhythm guitar": 30,
    "bass": 33, "bass guitar": 33, "electric bass": 33, "upright bass": 32, "double bass": 43,
    "synth bass": 38, "harp": 46, "strings": 48, "synth strings": 50, "choir": 52,
    "voice": 53, "vocals": 53, "horn": 60, "brass": 61, "sax": 65, "saxophone": 65,
    "cor anglais": 69, "violoncello": 42, "synth": 81, "synth lead": 81, "lead": 80,
    "ukulele": 24, "congas": DRUMS, "bongos": DRUMS, "pad": 89, "synth pad": 89,
    "cajon": DRUMS, "djembe": DRUMS, "bodhran": DRUMS, "mandolin": 25, "dobro": 25,
    "pedal steel": 27, "lap steel": 27, "wurlitzer": 4, "cornet": 56, "flugelhorn": 56,
    "tin whistle": 78, "concertina": 23, "melodica": 22,
}  # fmt: skip


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z]+|[0-9]+", text.lower().replace("saxophone", "sax"))


@cache
def _named_programs() -> list[list[str]]:
    return [_words(name) for name in PROGRAM_NAMES]


def instrument_name(program: int) -> str:
    """The General MIDI name of `program`, counted from 0."""
    return "Drums" if program == DRUMS else PROGRAM_NAMES[program]


def parse_instrument(text: str) -> int:
    """The program of a name or number (counted from 0), or `DRUMS`.

    >>> parse_instrument("Electric bass"), parse_instrument("nylon guitar"), parse_instrument("73")
    (33, 24, 73)
    """
    words = _words(text)
    plain = " ".join(words)
    if re.fullmatch("[0-9]{1,3}", text.strip()) and int(plain) < 128:
        return int(plain)
    if plain in _EVERYDAY:
        return _EVERYDAY[plain]
    named = _named_programs()
    if words and not plain.isdecimal():
        for wanted in (set(words), {word.removesuffix("s") for word in words}):
            if fits := [program for program, name in enumerate(named) if wanted <= set(name)]:
                return min(fits, key=lambda program: len(named[program]))
    if len(words) > 1 and all(word in _EVERYDAY or [word] in named for word in words):
        raise DescantError(f'"{text}" is several instruments. Separate them by commas.')
    import difflib

    near = difflib.get_close_matches(plain, [*_EVERYDAY, *map(" ".join, named)], n=1)
    raise DescantError(
        f'"{text}" is not an instrument. '
        + (f'Did you mean "{near[0]}"?' if near else "Give a General MIDI name or number (0-127).")
    )
