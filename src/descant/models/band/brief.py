"""The user's controls, read and checked against each other."""

import re
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from descant import limits
from descant.errors import DescantError
from descant.models.band.avoid import Avoid, parse_avoid
from descant.models.band.grid import Meter
from descant.models.band.options import Options
from descant.score import (
    DRUMS,
    Chord,
    Key,
    key_of_chords,
    parse_instrument,
    parse_key,
    parse_meter,
    parse_progression,
)
from descant.score.progression import foreignness
from descant.text import listing

Bar = list[Chord]
_SECTION_WORDS = {
    "intro": "intro", "verse": "verse", "chorus": "chorus", "bridge": "bridge", "ending": "ending",
    "outro": "ending", "coda": "ending", "refrain": "chorus", "hook": "chorus", "solo": "bridge",
    "break": "bridge", "interlude": "bridge", "prechorus": "bridge", "pre-chorus": "bridge",
}  # fmt: skip
ROLE_WORDS = {"lead": "lead", "melody": "lead", "chords": "chords", "pad": "pad"}
ROLE_WORDS |= dict.fromkeys(("counter", "counter-line", "counterline"), "counter")


@dataclass(frozen=True)
class Brief:
    """The options as musical values."""

    options: Options
    style: int | None
    key: Key | None
    meter: Meter | None
    form: list[tuple[str, str]] | None
    """Each section's name, and which of intro, verse, chorus, bridge and ending it behaves as."""
    chords: dict[str, list[Bar]]
    instruments: list[tuple[str, int | None]]
    """Each as named, with its program; none for a role such as "lead", which leaves that open."""
    avoid: Avoid


def read_brief(options: Options, styles: list[str]) -> Brief:
    """Read `options` for a model that knows `styles`."""
    if options.bars and options.seconds:
        raise DescantError("--bars and --seconds both give the length. Leave one out.")
    key = None if options.key is None else parse_key(options.key)
    typed = {} if options.chords is None else parse_progression(options.chords, key).sections
    if any(None in bar.chords or bar.beats for bars in typed.values() for bar in bars):
        raise DescantError('--chords has "N.C." or "@", and band needs plain bars. Use % or /.')
    chords = {
        name: [list(filter(None, bar.chords)) for bar in bars] for name, bars in typed.items()
    }
    every = [chord for bars in chords.values() for bar in bars for chord in bar]
    if key and every and 2 * sum(foreignness(chord, key) >= 1 for chord in every) > len(every):
        raise DescantError(
            f"most of --chords lie outside {key}; they suggest {key_of_chords(every)}. "
            "Change --key, or leave it out."
        )
    brief = Brief(
        options,
        style=None if options.style is None else _style(options.style, styles),
        key=key or (key_of_chords(every) if every else None),
        meter=None if options.meter is None else Meter(*parse_meter(options.meter)),
        form=None if options.form is None else _form(options.form, options.loop),
        chords=chords,
        instruments=[] if options.instruments is None else _instruments(options.instruments),
        avoid=parse_avoid(options.avoid or ""),
    )
    _refuse_conflicts(brief, every)
    return brief


def _refuse_conflicts(brief: Brief, chords: list[Chord]) -> None:
    if brief.key and brief.instruments and all(p == DRUMS for _, p in brief.instruments):
        raise DescantError("drums alone cannot play --key or --chords. Add an instrument.")
    silent = np.asarray(brief.avoid.beside([])[: 12 * 10].reshape(-1, 12).all(axis=0))
    if silent.all() or (brief.key and silent[brief.key.tonic]):
        raise DescantError("--avoid rules out the tonic. Allow it, or give another --key.")
    for chord in chords:
        gaps = {(high - low) % 12 for low, high in permutations(chord.pitch_classes, 2)}
        voiceable = all({gap, 12 - gap} - brief.avoid.harmonic for gap in gaps)
        if silent[list(chord.pitch_classes)].any() or not voiceable:
            raise DescantError(
                f"--avoid rules out a note or an interval of {chord.symbol(brief.key)}, which is "
                'in --chords. Change one, or avoid only a "melodic" interval.'
            )


def _style(name: str, styles: list[str]) -> int:
    known = [style.casefold() for style in styles]
    if name.strip().casefold() in known:
        return known.index(name.strip().casefold())
    if len(styles) == 1:
        raise DescantError(
            "this model has no styles to choose from. Leave out --style, or train it on subfolders."
        )
    raise DescantError(f'this model has no style "{name}". Give {listing(styles, "or")}.')


def _instruments(text: str) -> list[tuple[str, int | None]]:
    names = [name.strip() for name in re.split(r"[,;]|\band\b", text.lower()) if name.strip()]
    counted = [re.fullmatch(r"([1-9])\s*x?\s+(\D+)", name) for name in names]
    names = [
        each
        for name, found in zip(names, counted, strict=True)
        for each in ([found[2].removesuffix("s")] * int(found[1]) if found else [name])
    ]
    if not 1 <= len(names) <= limits.BAND_PLAYERS:
        raise DescantError(
            f"--instruments names {len(names)}. Give 1 to {limits.BAND_PLAYERS}, "
            "separated by commas."
        )
    return [(name, None if name in ROLE_WORDS else parse_instrument(name)) for name in names]


def _form(text: str, loop: bool) -> list[tuple[str, str]]:
    plain = re.sub(r"(\w+)\s*[x×]\s*([1-9])\b", lambda m: f"{m[1]} " * int(m[2]), text.lower())
    plain = re.sub(r"[0-9'′’]", "", plain)  # "verse 2" and A' are that section again
    words = [word for word in re.split(r"[\s,;|>]+|(?<!pre)-", plain) if word]
    if words and all(word in _SECTION_WORDS for word in words):
        form = [(word, _SECTION_WORDS[word]) for word in words]
    elif re.fullmatch(r"[a-h]+", "".join(words)):
        letters = "".join(words).upper()
        order = list(dict.fromkeys(letters))
        # In AABA the B is a bridge; a second section that returns is a chorus.
        returning = [letter for letter in order[1:] if letters.count(letter) > 1]
        chorus = returning[0] if returning else order[-1] if letters[-1] != order[0] else None
        kinds = {letter: "chorus" if letter == chorus else "bridge" for letter in order}
        form = [(letter, "verse" if letter == order[0] else kinds[letter]) for letter in letters]
    else:
        raise DescantError(
            f'"{text}" is not a form. Write letters from A to H, like AABA, or names from '
            f"{listing(_SECTION_WORDS)}."
        )
    if len(form) > limits.SECTIONS:
        raise DescantError(f"--form has {len(form)} sections. Give {limits.SECTIONS} at most.")
    if loop and any(kind == "ending" for _, kind in form):
        raise DescantError("--loop has no ending, and --form asks for one. Leave one out.")
    return form
