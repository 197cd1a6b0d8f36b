"""Chord progressions as they are typed for `--chords`, and the key that they suggest."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle, groupby, pairwise

from descant.errors import DescantError
from descant.score.chord import NO_CHORD, Chord, parse_chord
from descant.score.columns import Texts
from descant.score.key import Key, plain_accidentals
from descant.score.meter import Meter
from descant.score.roman import is_nashville, is_roman, nashville_as_roman, parse_roman
from descant.score.score import Score
from descant.text import listing, printable

_NO_CHORD = re.compile(r"\(?N\.?C\.?\)?", re.IGNORECASE)
_NEXT_LIST = re.compile(r";|[,\r\n](?= *[A-Za-z][\w -]{0,30}:(?!\|))")
_REPEAT = re.compile(r"\|:([^:]*):\|")
_DASH = re.compile(r"\s[-–—]\s|[-–—](?!add|aug|alt|dim|b[0-9])(?=[A-Ga-gNn]|[#♯♭]?[IViv])")
_DASHED_NUMBERS = re.compile(r"[1-7]m?(?:-b?[1-7]m?){2,}")
_SYMBOL = re.compile(r"(?:\([^()]*\)|[^\s,])+")
_BEAT = re.compile(r"[1-9][0-9]?(?:\.[0-9]{1,4})?")
_HOLDS = ("/", ".")
# How much a chord's root, third, fifth and seventh count against a key that lacks them.
_FOREIGN_WEIGHTS = (2, 1, 1, 0.4)
_FLAT_SEVEN = 0.7  # the foreignness of bVII in major, which rock and folk borrow freely
# Against the share of chords that are the tonic, which counts 1.
_FOREIGN_COST, _OPENING_BONUS, _CLOSING_BONUS, _CADENCE_BONUS = 2, 0.8, 0.4, 0.7


@dataclass(frozen=True)
class ChordBar:
    """The chords of one bar as typed. None is "N.C.", and a held chord comes again."""

    chords: tuple[Chord | None, ...]
    beats: tuple[float, ...] = ()
    """Where each starts, from 1 in the meter's own unit, if that was typed."""

    def placed(self, meter: Meter, ticks_per_quarter: int) -> list[tuple[int, Chord | None]]:
        """The bar's first chord and each change, with its ticks from the barline.

        >>> bar, = parse_progression("C G@4.5").sections[""]
        >>> [(tick, str(chord)) for tick, chord in bar.placed(Meter(4, 4), 480)]
        [(0, 'C'), (1680, 'G')]
        """
        if not self.beats:
            ticks = meter.divide(len(self.chords), ticks_per_quarter)
        elif self.beats[-1] < meter.numerator + 1:
            unit = 4 * ticks_per_quarter / meter.denominator
            ticks = [int((beat - 1) * unit + 1e-6) for beat in self.beats]
        else:
            raise DescantError(
                f"--chords has a chord on beat {self.beats[-1]:g}, and a bar of {meter} has "
                f"{meter.numerator}. Give an earlier beat, or another --meter."
            )
        rows = list(zip(ticks, self.chords, strict=True))
        return rows[:1] + [row for before, row in pairwise(rows) if row[1] != before[1]]


@dataclass(frozen=True)
class Progression:
    """Typed chords, and their key."""

    sections: dict[str, list[ChordBar]]
    """The bars by the lower-case name of their section; "" stands for every other section."""
    key: Key
    """The key that was given, or else the one that the chords suggest."""

    @property
    def chords(self) -> list[Chord]:
        """Every chord in the order typed, without the "N.C."."""
        return _chords_of(self.sections)

    def symbols(self, score: Score, start: int = 0, end: int | None = None) -> Texts:
        """The chords as symbols, repeated over the bars of `score` from tick `start` up to `end`.

        A section that has a list of its own starts it anew. A pickup gets no chord.
        """
        end = score.end_tick if end is None else end
        names = [printable(name).strip().lower() for name in score.markers.text]
        if unknown := [name for name in self.sections if name and name not in names]:
            known = listing(dict.fromkeys(names))
            raise DescantError(
                f'--chords names the section "{unknown[0]}", and the song has {known or "none"}. '
                'Give chords for its sections, or one list for all, such as "Am F C G".'
            )
        key = score.key or self.key
        rows, bars, section = [], None, None
        for low, high in pairwise(score.barlines[1 - score.first_bar :].tolist()):
            if high <= start or low >= end:
                continue
            marker = int(score.markers.row_at(low))
            name = names[marker] if marker >= 0 and names[marker] in self.sections else ""
            if name not in self.sections:
                lacking = names[marker] if marker >= 0 else "the bars before the first section"
                raise DescantError(f"--chords has none for {lacking}. Add a list without a name.")
            if bars is None or section != (marker if name else None):
                bars, section = cycle(self.sections[name]), marker if name else None
            rows += [
                (low + offset, chord.symbol(key) if chord else NO_CHORD)
                for offset, chord in next(bars).placed(score.meter_at(low), score.ticks_per_quarter)
                if low + offset < min(high, end)
            ]
        return Texts.of(*rows)

    def written_into(self, score: Score, start: int, end: int) -> Score:
        """`score` with these chords in place of its symbols from tick `start` up to `end`.

        After that its own chord holds again, or else none.
        """
        own, typed = score.chords, list(self.symbols(score, start, end))
        first = typed[0][0] if typed else end
        resumed = []
        if end < score.end_tick and end not in own.tick:
            row = own.row_at(end)
            resumed = [(end, own.text[row] if row >= 0 else NO_CHORD)]
        kept = [row for row in own if not first <= row[0] < end]
        return score.replace(chords=Texts.of(*kept, *typed, *resumed))


def parse_progression(text: str, key: Key | None = None) -> Progression:
    """Read typed chords: names, numerals or numbers, "N.C.", "/" to hold and "@" for a beat.

    Numerals count in `key`. Without one they are in C major, or in A minor if the tonic is "i".

    >>> progression = parse_progression("i | VI VII; chorus: N.C. | F G@4")
    >>> progression.key, list(progression.sections), " ".join(map(str, progression.chords))
    (Key('A minor'), ['', 'chorus'], 'Am F G F G')
    """
    typed = _with_numerals(_sections(text))
    numerals = [s for bars in typed.values() for bar in bars for s in bar if is_roman(s)]
    if numerals and not key:
        tonics = (s for s in map(plain_accidentals, numerals) if re.match("[Ii](?![IViv])", s))
        key = Key(0, minor=bool(re.match("i|Im(?!aj)", next(tonics, "I"))))
    sections: dict[str, list[ChordBar]] = {}
    for name, symbols_by_bar in typed.items():
        bars = sections[name] = []
        for symbols in symbols_by_bar:
            bars.append(
                bars[-1] if bars and symbols == ["%"] else _bar(symbols, bars, key or Key())
            )
    if not (chords := _chords_of(sections)):
        raise DescantError('--chords has only "N.C.". Name at least one chord.')
    return Progression(sections, key or key_of_chords(chords))


def _with_numerals(typed: dict[str, list[list[str]]]) -> dict[str, list[list[str]]]:
    """`typed` with Roman numerals for its Nashville numbers, if those are all that it has."""
    names = [s.partition("@")[0] for bars in typed.values() for bar in bars for s in bar]
    chords = [name for name in names if name not in (*_HOLDS, "%") and not _NO_CHORD.match(name)]
    if not all(map(is_nashville, chords)) or not any(name[0].isdigit() for name in chords):
        return typed
    return {
        name: [list(map(nashville_as_roman, bar)) for bar in bars] for name, bars in typed.items()
    }


def _chords_of(sections: dict[str, list[ChordBar]]) -> list[Chord]:
    return [chord for bars in sections.values() for bar in bars for chord in bar.chords if chord]


def _sections(text: str) -> dict[str, list[list[str]]]:
    """The symbols of each bar of each named list."""
    sections: dict[str, list[list[str]]] = {}
    for part in filter(str.strip, _NEXT_LIST.split(text.lstrip("\ufeff"))):
        unfolded = re.sub(r"\|:|:\|", "|", _REPEAT.sub(r"|\1|\1|", part))
        label, _, body = unfolded.rpartition(":")
        if _DASHED_NUMBERS.fullmatch(body.strip()):
            body = body.replace("-", " ")
        name, bars = label.strip().lower(), _symbols_by_bar(_DASH.sub(" ", body))
        if not bars or name in sections:
            raise DescantError(
                f"--chords has {'two lists' if bars else 'no chords'} for {name or 'the song'}. "
                'Write "Am F C G", or "verse: Am F C G; chorus: F G C C".'
            )
        sections[name] = bars
    if not sections:
        raise DescantError('--chords is empty. Write chords like "Am | F G | C".')
    return sections


def _symbols_by_bar(text: str) -> list[list[str]]:
    """With barlines, the end of a line is one too. Without them, each symbol has a bar.

    A chord on a later beat than the one before it then shares that one's bar.
    """
    text = "@".join(piece.strip(" ") for piece in text.split("@"))
    if "|" in text:
        return list(filter(None, map(_SYMBOL.findall, re.split(r"[|\r\n]", text))))
    symbols = _SYMBOL.findall(text)
    if len(symbols) % 2 and set(symbols[1::2]) == {"/"} and "/" not in symbols[::2]:
        raise DescantError(
            "--chords has / between its chords, which may part them or hold one. Write | between "
            'bars, as in "Am | F G | C / / G".'
        )
    bars: list[list[str]] = []
    for symbol in symbols:
        if bars and (_beat(symbol) or 1) > (_beat(bars[-1][-1]) or 1):
            bars[-1].append(symbol)
        else:
            bars.append([symbol])
    return bars


def _beat(symbol: str) -> float | None:
    """The beat after a symbol's "@", if it has one."""
    _, at, beat = symbol.partition("@")
    if at and not _BEAT.fullmatch(beat):
        raise DescantError(
            f'--chords has "{symbol}". After @ write a beat from 1, like G@3 or G@4.5.'
        )
    return float(beat) if at else None


def _bar(symbols: list[str], before: list[ChordBar], key: Key) -> ChordBar:
    held = before[-1].chords[-1] if before else None
    chords: list[Chord | None] = []
    for symbol in symbols:
        name = symbol.partition("@")[0]
        if name in _HOLDS and (chords or before):
            chords.append(chords[-1] if chords else held)
        elif _NO_CHORD.fullmatch(name):
            chords.append(None)
        else:
            chords.append(parse_roman(name, key) if is_roman(name) else parse_chord(name))
    given = [_beat(symbol) for symbol in symbols]
    if not any(given):
        return ChordBar(tuple(chords))
    beats = [beat or 1.0 for beat in given]
    if any(later <= earlier for earlier, later in pairwise(beats)):
        raise DescantError(
            f'--chords has the bar "{" ".join(symbols)}". Give each chord after its first a later '
            'beat, as in "C F@3 G@4".'
        )
    if beats[0] > 1:
        chords, beats = [held, *chords], [1.0, *beats]
    return ChordBar(tuple(chords), tuple(beats))


def foreignness(chord: Chord, key: Key) -> float:
    """How far `chord` lies outside `key`: 2 for its root, 1 for a third or fifth, less for more."""
    scale = {*key.scale, (key.tonic + 11) % 12} if key.mode == "minor" else set(key.scale)
    tones = zip(_FOREIGN_WEIGHTS, chord.pitch_classes, strict=False)
    return sum(weight for weight, tone in tones if tone not in scale)


def key_of_chords(chords: Sequence[Chord]) -> Key:
    """The major or minor key that holds `chords`, and on whose tonic they open, close or cadence.

    >>> key_of_chords([parse_chord(name) for name in ("F", "G", "Em", "Am")])
    Key('A minor')
    """

    counts = Counter(chords)
    changes = [chord for chord, _ in groupby(chords)]
    # The goal of each ii–V–I: two falls of a fifth, from a minor third through a dominant seventh.
    goals = {
        one
        for two, five, one in zip(changes, changes[1:], changes[2:], strict=False)
        if (five.root - two.root) % 12 == (one.root - five.root) % 12 == 5
        and (two.third, five.family) == (3, "dominant")
    }

    def cost(key: Key) -> float:
        def is_tonic(chord: Chord) -> bool:
            return chord.root == key.tonic and chord.third != (4 if key.minor else 3)

        def share(test: Callable[[Chord], float]) -> float:
            return sum(test(chord) * count for chord, count in counts.items()) / len(chords)

        def misfit(chord: Chord) -> float:
            flat_seven = not key.minor and (chord.root - key.tonic) % 12 == 10 and chord.third == 4
            return _FLAT_SEVEN if flat_seven else foreignness(chord, key)

        return (
            _FOREIGN_COST * share(misfit)
            - share(is_tonic)
            - _OPENING_BONUS * is_tonic(chords[0])
            - _CLOSING_BONUS * is_tonic(chords[-1])
            - _CADENCE_BONUS * any(map(is_tonic, goals))
        )

    return min((Key.on(tonic, minor) for minor in (False, True) for tonic in range(12)), key=cost)
