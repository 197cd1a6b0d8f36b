"""The user's options, read and checked against each other."""

from dataclasses import dataclass
from itertools import permutations

from descant import limits
from descant.arranging.lineup import LineupEntry, assign_roles, parse_lineup
from descant.errors import DescantError
from descant.models.band.avoid import Avoid, parse_avoid
from descant.models.band.grid import QUARTER
from descant.models.band.options import Options
from descant.score import Chord, Key, Meter, parse_key, parse_meter, parse_progression
from descant.score.form import FormSection, parse_form
from descant.score.progression import Progression, foreignness, key_of_chords

# By bar from 0, in semitones above the tonic: I, then IV and back, then V, ii or bVI.
_BLUES_ROOTS = {0: (0,), 2: (0,), 4: (5,), 6: (0,), 8: (7, 2, 8)}


@dataclass(frozen=True)
class Request:
    """The options as musical values. What is None is left to the model."""

    options: Options
    key: Key | None
    """The one given, or the one that the chords suggest."""
    meter: Meter | None
    form: list[FormSection] | None
    chords: Progression | None
    players: list[LineupEntry] | None
    avoid: Avoid

    def round_of(self, name: str) -> int:
        """How many bars of chords were given for the section `name`, or 0."""
        lists = self.chords.sections if self.chords else {}
        return len(lists.get(name.lower()) or lists.get("", ()))

    @property
    def is_blues(self) -> bool:
        """Whether the chords are one list, and that a twelve-bar blues."""
        if not self.chords or list(self.chords.sections) != [""] or self.round_of("") != 12:
            return False
        bars, tonic = self.chords.sections[""], self.chords.key.tonic
        openings = {bar: bars[bar].placed(Meter(4, 4), QUARTER)[0][1] for bar in _BLUES_ROOTS}
        return all(
            chord and (chord.root - tonic) % 12 in _BLUES_ROOTS[bar]
            for bar, chord in openings.items()
        )


def read_request(options: Options) -> Request:
    """Read `options`, and refuse those that conflict."""
    if options.bars and options.seconds:
        raise DescantError("--bars and --seconds both give the length. Leave one out.")
    key = None if options.key is None else parse_key(options.key)
    chords = None if options.chords is None else parse_progression(options.chords, key)
    request = Request(
        options,
        key=chords.key if chords else key,
        meter=None if options.meter is None else parse_meter(options.meter),
        form=None if options.form is None else parse_form(options.form),
        chords=chords,
        players=None if options.instruments is None else _players(options.instruments),
        avoid=parse_avoid(options.avoid or ""),
    )
    if options.loop and any(section.kind == "ending" for section in request.form or ()):
        raise DescantError("--loop has no ending, and --form asks for one. Leave one out.")
    if request.key and request.players and all(p.role == "drums" for p in request.players):
        raise DescantError("drums alone cannot play --key or --chords. Add an instrument.")
    if key and chords:
        _refuse_foreign_key(key, chords.chords)
    _refuse_what_is_avoided(request)
    return request


def _players(text: str) -> list[LineupEntry]:
    players = assign_roles(parse_lineup(text))
    if len(players) > limits.BAND_PLAYERS:
        raise DescantError(
            f"--instruments names {len(players)}. Give 1 to {limits.BAND_PLAYERS}, "
            "separated by commas."
        )
    return players


def _refuse_foreign_key(key: Key, chords: list[Chord]) -> None:
    if 2 * sum(foreignness(chord, key) >= 1 for chord in chords) > len(chords):
        raise DescantError(
            f"most of --chords lie outside {key}; they suggest {key_of_chords(chords)}. "
            "Change --key, or leave it out."
        )


def _refuse_what_is_avoided(request: Request) -> None:
    silent = request.avoid.pitch_classes
    if len(silent) == 12 or (request.key and request.key.tonic in silent):
        raise DescantError("--avoid rules out the tonic. Allow it, or give another --key.")
    for chord in request.chords.chords if request.chords else ():
        if not can_voice(chord, request.avoid):
            raise DescantError(
                f"--avoid rules out a note or an interval of {chord.symbol(request.key)}, which is "
                'in --chords. Change one, or avoid only a "melodic" interval.'
            )


def can_voice(chord: Chord, avoid: Avoid) -> bool:
    """Whether `avoid` allows each tone of `chord`, and each of its intervals or its inversion."""
    gaps = {(high - low) % 12 for low, high in permutations(chord.pitch_classes, 2)}
    intervals_allowed = all({gap, 12 - gap} - avoid.harmonic for gap in gaps)
    return intervals_allowed and not avoid.pitch_classes & set(chord.pitch_classes)
