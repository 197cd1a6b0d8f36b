"""A melody typed as text."""

import re
from collections import Counter
from fractions import Fraction

from descant import limits
from descant.errors import DescantError
from descant.score.columns import Meters
from descant.score.key import parse_pitch
from descant.score.meter import parse_meter
from descant.score.score import Score
from descant.score.track import Track

_TICKS, _VELOCITY = 480, 80
_WORD = re.compile(r"(?P<name>[^:~]+)(?P<early>~)?(?::(?P<length>[^:~]+))?(?P<tie>~)?")
_LENGTH = re.compile(r"[0-9]{1,4}(?:/[1-9][0-9]{0,3})?|[0-9]{0,4}[.,][0-9]{1,20}")


def parse_notes(text: str, meter: str | None = None) -> Score:
    """Read notes such as "G4 | C5:1.5 B4:1/2 r A4~ | A4:4".

    A length is in quarters and defaults to 1, `r` rests, `~` ties a note to the next, and a short
    first bar is a pickup. Without `meter` the bars give it, and without bars it is 4/4.

    >>> score = parse_notes("G4 | C5:1.5 B4:1/2 r A4~ | A4:4")
    >>> score.pickup, score.tracks[0].pitch.tolist(), score.tracks[0].duration.tolist()
    (480, [67, 72, 71, 69], [480, 720, 240, 2400])
    """
    spaced = re.sub(r"[,;](?![0-9])", " ", re.sub(r"(?<!\s)\s*+([:/~])", r"\1", text))
    spaced = re.sub(r"(?<=[:/])\s+", "", spaced).replace("~|", "~ |")
    spaced = re.sub(r"~(?=[A-Ga-g])", "~ ", spaced)
    bars = list(filter(None, map(str.split, spaced.lstrip("\ufeff").split("|"))))
    if sum(map(len, bars)) > limits.NOTES:
        raise DescantError(f"--notes has over {limits.NOTES:,} notes, the limit. Give fewer.")
    notes: list[tuple[int, int, int, int]] = []
    lengths: list[Fraction] = []
    time, tied = Fraction(0), ""
    for words in bars:
        began = time
        for word in words:
            pitch, length, ties = _read(word)
            start, time = round(time * _TICKS), time + length
            if tied and pitch != notes[-1][2]:
                raise DescantError(f'--notes ties "{tied}" to "{word}". Tie only equal pitches.')
            if pitch is not None:
                notes.append(
                    (notes.pop()[0] if tied else start, round(time * _TICKS), pitch, _VELOCITY)
                )
            tied = word if ties and pitch is not None else ""
        lengths.append(time - began)
    if not notes:
        raise DescantError('--notes has no notes. Write them like "G4 | C5:1.5 B4:1/2 r A4".')
    if tied:
        raise DescantError(f'--notes ends with the tie "{tied}". Add the note that it leads to.')
    numerator, denominator = parse_meter(meter) if meter else _meter_of(lengths)
    return Score(
        (Track.of(notes, name="Melody"),),
        ticks_per_quarter=_TICKS,
        meters=Meters.of((0, numerator, denominator)),
        pickup=round(_pickup(lengths, numerator, denominator) * _TICKS),
        end_tick=round(time * _TICKS),
    )


def _read(word: str) -> tuple[int | None, Fraction, bool]:
    """A word's pitch (None for a rest), its length in quarters and whether it ties on."""
    found = _WORD.fullmatch(word)
    if not found or not _LENGTH.fullmatch(found["length"] or "1"):
        raise DescantError(
            f'--notes has "{word}". Write a pitch and a length in quarters, like C5:1.5 or B4:1/2.'
        )
    length = Fraction((found["length"] or "1").replace(",", "."))
    thirds = Fraction(round(length * 6), 6)
    if "/" not in word and abs(length - thirds) < 0.007:  # 0.33 and 0.67 mean triplets
        length = thirds
    if length < Fraction(1, 120):
        raise DescantError(f'--notes has "{word}", which is too short. Give it 1/120 or more.')
    pitch = None if found["name"].lower() in ("r", "rest") else parse_pitch(found["name"])
    return pitch, length, bool(found["tie"] or found["early"])


def _meter_of(lengths: list[Fraction]) -> tuple[int, int]:
    if len(lengths) == 1:
        return 4, 4
    inner, outer = Counter(lengths[1:-1]), (lengths[0], lengths[-1])
    # The length that leaves the fewest bars wrong. The first and the last may be short.
    bar = max([*inner, *outer], key=lambda bar: inner[bar] + sum(end <= bar for end in outer))
    for denominator in (4, 8, 16):
        if (numerator := bar * denominator / 4).denominator == 1 and numerator <= 32:
            return int(numerator), denominator
    raise DescantError(f"--notes has a bar of {float(bar):g} quarters, which is no meter. Mend it.")


def _pickup(lengths: list[Fraction], numerator: int, denominator: int) -> Fraction:
    """The length of a short first bar, once the others are found to fit the meter."""
    bar = Fraction(4 * numerator, denominator)
    if len(lengths) == 1:
        return Fraction(0)
    short = lengths[0] < bar
    for index, length in enumerate(lengths):
        if length > bar or (length < bar and 0 < index < len(lengths) - 1):
            raise DescantError(
                f"bar {index + 1 - short} of --notes has {float(length):g} quarters, and "
                f"{numerator}/{denominator} has {float(bar):g}. Mend it, or give another --meter."
            )
    return lengths[0] if short else Fraction(0)
