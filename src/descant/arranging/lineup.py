"""The grammar of `--instruments` and `--add`, and the role that an instrument takes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from descant.errors import DescantError
from descant.score import DRUMS, parse_instrument
from descant.score import general_midi as gm
from descant.text import listing
from descant.theory import ROLES

BAND = "band"
"""Stands, as a name, for whichever roles of a band are lacking."""
DEFAULT_PROGRAMS = {"drums": DRUMS, "bass": 33, "chords": 0, "lead": 73, "pad": 48, "counter": 71}
"""Who plays a role where neither the user nor a style says."""

_ROLE_NAMES = {role: role for role in ROLES} | {
    "melody": "lead", "tune": "lead", "chord": "chords", "harmony": "chords", "rhythm": "chords",
    "pads": "pad", "counter line": "counter", "counterline": "counter", "countermelody": "counter",
    "counter melody": "counter", "basses": "bass", "leads": "lead",
}  # fmt: skip
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4}
_COUNT_FIRST = re.compile(rf"(?P<count>[1-9]|{'|'.join(_COUNTS)})(?: ?[x×] ?| )(?P<name>\D.*)")
_COUNT_LAST = re.compile(r"(?P<name>.+?)(?: x| ?×) ?(?P<count>[1-9])")
# Cello, trombone, baritone sax and bassoon take the bass if no one else has it.
_LOW_INSTRUMENTS = (gm.CELLO, 57, 67, 70)
_TREMOLO_STRINGS = 44


@dataclass(frozen=True)
class LineupEntry:
    """One player as the user named it. What the user left open is None."""

    name: str
    role: str | None = None
    """One of `ROLES`."""
    program: int | None = None
    """A General MIDI program, or `DRUMS`."""


def parse_lineup(text: str | Sequence[str], option: str = "--instruments") -> list[LineupEntry]:
    """Read instruments ("2 violins"), roles ("bass"), both ("lead:flute"), and "band".

    `option` is the name to give in an error. `assign_roles` settles what is left open.

    >>> [(each.role, each.program) for each in parse_lineup("2 violins, pad:choir and bass")]
    [(None, 40), (None, 40), ('pad', 52), ('bass', None)]
    """
    whole = text if isinstance(text, str) else ",".join(map(str, text))
    # "+" parts players, but for the brackets of "Lead 8 (bass + lead)".
    pieces = re.split(r"[,;&\n]|\band\b|\+(?![^(),]{0,20}\))", whole.lstrip("\ufeff").lower())
    names = [" ".join(piece.split()) for piece in pieces if piece.strip()]
    if not names:
        raise DescantError(f'{option} is empty. Give roles or instruments, such as "bass, drums".')
    return [entry for name in names for entry in _entries(name, option)]


def assign_roles(lineup: Sequence[LineupEntry], present: Sequence[str] = ()) -> list[LineupEntry]:
    """`lineup` with a role for everyone, beside the roles that are `present`, and "band" filled in.

    >>> [each.role for each in assign_roles(parse_lineup("flute, cello, band"))]
    ['lead', 'bass', 'chords', 'drums']
    """
    taken = [*present, *(entry.role for entry in lineup if entry.role)]
    settled = list(lineup)
    for index, entry in enumerate(lineup):
        if entry.role is None and entry.program is not None:
            taken.append(role := usual_role(entry.program, taken))
            settled[index] = replace(entry, role=role)
    result: list[LineupEntry] = []
    for entry in settled:
        if entry.role:
            result.append(entry)
        else:
            lacking = missing_roles(taken)
            result += [_open(role, role) for role in lacking]
            taken += lacking
    return result


def missing_roles(present: Sequence[str]) -> list[str]:
    """The roles that make a band of those that are `present`."""
    roles = [role for role in ("chords", "bass", "drums") if role not in present]
    return roles if {"lead", "counter", "chords"} & set(present) else [*roles, "lead"]


def usual_role(program: int, present: Sequence[str] = ()) -> str:
    """The role that suits `program` beside the roles that are `present`."""
    if program == DRUMS:
        return "drums"
    if program in gm.BASS_INSTRUMENTS or (program in _LOW_INSTRUMENTS and "bass" not in present):
        return "bass"
    if program in gm.PADS or program == _TREMOLO_STRINGS:
        return "pad"
    if program in gm.COMPING_INSTRUMENTS:
        return "lead" if "chords" in present and "lead" not in present else "chords"
    return "counter" if "lead" in present else "lead"


def _entries(name: str, option: str) -> list[LineupEntry]:
    """The players that one item of the list stands for."""
    count, name = _counted(name)
    first, colon, instrument = (piece.strip() for piece in name.partition(":"))
    role = _ROLE_NAMES.get(first.replace("-", " "))
    if name == BAND:
        return [LineupEntry(BAND)]
    if role and not colon:
        return [_open(name, role)] * count
    if colon and not role:
        raise DescantError(
            f'{option} has "{first}", which is no role. Give {listing(ROLES, "or")}.'
        )
    times, instrument = _counted(instrument) if colon else (1, name)
    try:
        program = parse_instrument(instrument)
    except DescantError as error:
        raise DescantError(f"{option}: {error} The roles are {listing(ROLES)}.") from error
    if role and (role == "drums") != (program == DRUMS):
        raise DescantError(f'{option} has "{name}", but only drums play drums. Give "drums" alone.')
    if not role and "lead" in instrument.split():
        role = "lead"
    if count * times > 1 and program not in (DRUMS, *gm.STRING_ENSEMBLES):
        instrument = re.sub(r"(?<=ss)es$|(?<!s)s$", "", instrument)  # each of "2 flutes" is a flute
    return [LineupEntry(instrument, "drums" if program == DRUMS else role, program)] * count * times


def _open(name: str, role: str) -> LineupEntry:
    """A role whose instrument is left open."""
    return LineupEntry(name, role, DRUMS if role == "drums" else None)


def _counted(name: str) -> tuple[int, str]:
    found = _COUNT_FIRST.fullmatch(name) or _COUNT_LAST.fullmatch(name)
    if not found:
        return 1, name
    return _COUNTS.get(found["count"]) or int(found["count"]), found["name"]
