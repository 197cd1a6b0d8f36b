"""A song made of a tune: its rounds with their verses, an intro and an ending on the tonic."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from descant import limits
from descant.arranging.patterns import QUARTER
from descant.arranging.style import Style
from descant.errors import DescantError
from descant.score import Chord, Key, Keys, Meters, Score, Tempos, Texts, Track, cut, parse_roman
from descant.score.chord import NO_CHORD
from descant.score.form import FormSection, section_kind
from descant.score.lead_sheet import LeadSheet, SheetSection
from descant.score.marks import Marks
from descant.text import listing, printable

_FRAMES = ("intro", "ending")
_INSTRUMENTAL = ("solo", "interlude")
_SHORT_TUNE_SECONDS = 100  # a longer one is a song already, and is played once
_INTRO_BARS, _LONGEST_INTRO_SECONDS = 4, 14
_TAG_BARS = 2
_SHORTEST_LAST_CHORD_SECONDS = 2.2
_LEADS_HOME = (5, 7, 10)  # IV, V and bVII, from which the tonic can follow at once
_LONGEST_LEAD_IN = 0.75  # of a bar


class _Passage(NamedTuple):
    """The ticks of the tune that a section of the song takes, or chords of its own."""

    name: str
    start: int
    end: int
    verse: int | None = 0
    """Which line of words is sung, from 0; None if the melody rests."""
    closing: tuple[tuple[int, Chord], ...] = ()
    """Chords that replace the tune's from their ticks on, which count from `start`."""


def song_form(
    tune: Score,
    style: Style,
    rng: np.random.Generator,
    form: Sequence[FormSection] | None = None,
    *,
    turnarounds: bool = False,
) -> Score:
    """The lead sheet of a whole song, from that of `tune`, which has `QUARTER` ticks a quarter.

    With `turnarounds`, the style's turnaround may replace the tune's last chord before a return.
    """
    sheet = LeadSheet(_trimmed(tune))
    if not sheet.harmony:
        raise DescantError("its chords all lie outside its bars. Give some with --chords.")
    passages = _as_asked(sheet, form, style, rng) if form else _by_default(sheet, style, rng)
    if turnarounds and style.turnaround:
        passages[:-1] = [_with_turnaround(sheet, style, *pair) for pair in pairwise(passages)]
    bars = sum(np.diff(sheet.score.bar_at([each.start, each.end]))[0] for each in passages)
    if bars > limits.GENERATED_BARS:
        raise DescantError(
            f"the song would have {bars:,} bars, and the limit is {limits.GENERATED_BARS:,}. "
            "Give a shorter --form, or cut the tune with `convert --span`."
        )
    return _assembled(sheet, passages)


def _trimmed(tune: Score) -> Score:
    """`tune` from its first bar to its last. A late entry, or one with no chord, is a pickup."""
    melody = LeadSheet(tune).melody
    if not len(melody):
        return tune.replace(end_tick=int(tune.barlines[-1]))
    lines = tune.barlines
    last = max(int(melody.end.max()) - QUARTER // 4, int(melody.start[-1]) + 1)
    has_sections = len(tune.markers) > 1
    end = int(
        lines[-1] if has_sections else lines[lines.searchsorted(last).clip(max=len(lines) - 1)]
    )
    if len(tune.chords):
        last_chord = int(tune.chords.tick[-1])
        end = max(end, int(lines[lines.searchsorted(last_chord, "right").clip(max=len(lines) - 1)]))
    first, start = int(melody.start[0]), 0
    if first >= tune.pickup and not has_sections:
        bar = int(lines.searchsorted(first, side="right")) - 1
        start, following = lines[bar : bar + 2].tolist()
        before_chords = first > start and len(tune.chords) and tune.chords.tick[0] >= following
        if (before_chords or 2 * (first - start) >= following - start) and following < end:
            start = first - (first - start) % (QUARTER // 4)
    return cut(tune, start, end).replace(end_tick=end - start)


def _by_default(sheet: LeadSheet, style: Style, rng: np.random.Generator) -> list[_Passage]:
    """The tune's own sections, once a verse and twice if short, with an intro and an ending."""
    sections = list(sheet.sections)
    has_body = any(section.kind not in _FRAMES for section in sections)
    intro = [sections.pop(0)] if has_body and sections[0].kind == "intro" else []
    ending = [sections.pop()] if has_body and sections[-1].kind == "ending" else []
    seconds = float(np.diff(sheet.score.to_seconds([sections[0].start, sections[-1].end]))[0])
    is_short = seconds <= _SHORT_TUNE_SECONDS and not (intro and ending)
    rounds = max(_verses(sheet.melody), 1 + is_short)
    body = [
        _Passage(
            f"Verse {verse + 1}" if _is_plain(sheet) else each.name, each.start, each.end, verse
        )
        for verse in range(rounds)
        for each in sections
    ]
    opening = [_Passage(each.name, each.start, each.end) for each in intro]
    closing = [_Passage(each.name, each.start, each.end) for each in ending]
    song = (opening or [_intro(sheet, style, body[0], rng)]) + body + closing
    if (
        closing
        and _chord_before(sheet, closing[0].end).root == _key_at(sheet, closing[0].end).tonic
    ):
        return song
    return song + _ending(sheet, style, song[-1], rng)


def _as_asked(
    sheet: LeadSheet, form: Sequence[FormSection], style: Style, rng: np.random.Generator
) -> list[_Passage]:
    """A passage for each section of `form`. Each return of the same music takes the next verse."""
    played: Counter[tuple[SheetSection, ...]] = Counter()
    totals, numbers = Counter(each.name for each in form), Counter[str]()
    body = [each for each in sheet.sections if each.kind not in _FRAMES] or sheet.sections
    passages: list[_Passage | None] = []
    for section in form:
        numbers[section.name] += 1
        name = section.name.title()
        name += f" {numbers[section.name]}" * (totals[section.name] > 1 and len(name) > 1)
        own = _sections_named(sheet, section)
        if own:
            verse, index = divmod(played[own], len(own))
            passages.append(_Passage(name, own[index].start, own[index].end, verse))
            played[own] += 1
        elif section.kind in _FRAMES:
            passages.append(None)
        elif section.kind in _INSTRUMENTAL:
            passages.append(_Passage(name, body[0].start, body[0].end, None))
        elif len(body) == 1 or section.kind == "verse":
            passages.append(_Passage(name, body[0].start, body[-1].end, played[tuple(body)]))
            played[tuple(body)] += 1
        else:
            names = listing(dict.fromkeys(printable(each.name) for each in sheet.sections))
            raise DescantError(f'--form has "{section.name}", and its sections are {names}.')
    first = next(filter(None, passages), _Passage("", body[0].start, body[-1].end))
    song: list[_Passage] = []
    for section, passage in zip(form, passages, strict=True):
        if passage:
            song.append(passage)
        elif section.kind == "intro":
            song.append(_intro(sheet, style, first, rng))
        else:
            song += _ending(sheet, style, song[-1] if song else first, rng)
    return song


def _sections_named(sheet: LeadSheet, wanted: FormSection) -> tuple[SheetSection, ...]:
    """The marked sections that a name or a letter of a form stands for."""
    if _is_plain(sheet):
        return ()
    named = tuple(s for s in sheet.sections if s.name.strip().lower() == wanted.name.lower())
    if section_kind(wanted.name) is None and named:
        return named
    return tuple(section for section in sheet.sections if section.kind == wanted.kind)


def _is_plain(sheet: LeadSheet) -> bool:
    """Whether the tune is one section."""
    return len(sheet.sections) == 1


def _intro(sheet: LeadSheet, style: Style, first: _Passage, rng: np.random.Generator) -> _Passage:
    """The chords of the opening bars of `first`, or of its last ones, leading into it."""
    score = sheet.score
    lines = score.barlines[(score.barlines >= first.start) & (score.barlines <= first.end)].tolist()
    bar_seconds = float(np.diff(score.to_seconds(lines[:2]))[0])
    bars = _INTRO_BARS // (1 + (_INTRO_BARS * bar_seconds > _LONGEST_INTRO_SECONDS))
    from_the_end = style.turnaround is not None or rng.random() < 0.5
    lines = lines[-bars - 1 :] if from_the_end else lines[: bars + 1]
    key, opening = _key_at(sheet, first.start + 1), _chord_before(sheet, first.start + 1)
    intro = _Passage("Intro", lines[0], lines[-1], None)
    last = _chord_before(sheet, lines[-1])
    leads_in = last.root != opening.root and (from_the_end or _degree(last, key) in _LEADS_HOME)
    if leads_in or opening.root != key.tonic or len(lines) < 3:
        return intro
    # If the last bar is where the tonic arrives, the tonic keeps its first half.
    arrives = last.root == key.tonic and _chord_before(sheet, lines[-2]).root != key.tonic
    middle = score.meter_at(lines[-2]).divide(2, QUARTER)[1]
    return intro._replace(
        closing=((lines[-2] - lines[0] + middle * arrives, _dominant(key, style)),)
    )


def _ending(
    sheet: LeadSheet, style: Style, last: _Passage, rng: np.random.Generator
) -> list[_Passage]:
    """A last tonic chord after `last`: at once, after the dominant, or after the cadence again."""
    score, key = sheet.score, _key_at(sheet, last.end)
    lines = score.barlines[(score.barlines >= last.start) & (score.barlines <= last.end)].tolist()
    tonics = Counter(s.chord for s in sheet.harmony if s.chord.lowest == s.chord.root == key.tonic)
    plain = Chord(key.tonic, "m" * key.minor)
    is_blues = sum(s.chord.family == "dominant" for s in sheet.harmony) > 0.8 * len(sheet.harmony)
    at_rest = ("major", "minor", "dominant" if is_blues else "")
    tonic = next((chord for chord, _ in tonics.most_common() if chord.family in at_rest), plain)
    final = _Passage("", lines[-2], lines[-1], None, ((0, tonic),))
    seconds = float(np.diff(score.to_seconds(lines[-2:]))[0])
    rings = seconds < _SHORTEST_LAST_CHORD_SECONDS and style.endings != ("stop",)
    passages = [final] * (1 + (rings and ("stop" not in style.endings or rng.random() < 0.6)))
    degree = _degree(_chord_before(sheet, last.end), key)
    cadences = [
        index
        for index in range(_TAG_BARS, len(lines))[-3:]
        if _degree(_chord_before(sheet, lines[index]), key) in _LEADS_HOME
    ]
    if degree == 0 and cadences:
        passages.insert(0, _Passage("", lines[cadences[-1] - _TAG_BARS], lines[cadences[-1]], None))
    elif degree not in _LEADS_HOME:
        passages.insert(0, final._replace(closing=((0, _dominant(key, style)),)))
    return [passages[0]._replace(name="Ending"), *passages[1:]]


def _with_turnaround(
    sheet: LeadSheet, style: Style, passage: _Passage, after: _Passage
) -> _Passage:
    """`passage` with the style's turnaround in its last half bar, if it rests on the tonic."""
    score, key = sheet.score, _key_at(sheet, passage.end)
    line = int(score.barlines[score.barlines.searchsorted(passage.end) - 1])
    tick = line + score.meter_at(line).divide(2, QUARTER)[1]
    at_home = all(_chord_before(sheet, t).root == key.tonic for t in (tick, passage.end))
    if passage.verse is None or after.verse is None or not at_home or not style.turnaround:
        return passage
    return passage._replace(closing=((tick - passage.start, parse_roman(style.turnaround, key)),))


def _dominant(key: Key, style: Style) -> Chord:
    """The chord that leads to the tonic: V, or in most modes the one a step below it."""
    if key.is_modal and key.mode != "lydian":
        root = key.scale[-1]
        return Chord(root, "" if (root + 4) % 12 in key.scale else "m")
    return Chord(key.scale[4], "" if style.chords == "triads" or key.is_modal else "7")


def _degree(chord: Chord, key: Key) -> int:
    return (chord.root - key.tonic) % 12


def _chord_before(sheet: LeadSheet, tick: int) -> Chord:
    return next((s for s in reversed(sheet.harmony) if s.start < tick), sheet.harmony[0]).chord


def _key_at(sheet: LeadSheet, tick: int) -> Key:
    return next((s for s in reversed(sheet.harmony) if s.start < tick), sheet.harmony[0]).key


def _verses(melody: Track) -> int:
    return int(melody.verses.line.max(initial=1))


def _lead_in(sheet: LeadSheet, line: int) -> int:
    """The tick from which the melody belongs to the section that starts at barline `line`."""
    score, starts = sheet.score, sheet.melody.start
    if line <= score.pickup:
        return 0
    if line >= score.end_tick:
        return line
    reach = int(_LONGEST_LEAD_IN * score.meter_at(line - 1).bar_length(QUARTER))
    first, last = starts.searchsorted([line - reach, line]).tolist()
    gaps = np.diff(starts[:last], prepend=-4 * QUARTER)[first:]
    if len(gaps) and gaps.max() >= 2 * QUARTER:
        return int(starts[first + gaps.argmax()])
    return line - score.pickup


def _assembled(sheet: LeadSheet, passages: list[_Passage]) -> Score:
    """The passages in turn. A lead-in sounds over the end of the passage before."""
    score, melody = sheet.score, sheet.melody
    tables: dict[str, list[tuple]] = {"meters": [], "keys": [], "chords": [], "markers": []}  # type: ignore[type-arg]
    pieces: list[Track] = []
    first = passages[0]
    pickup = first.start - _lead_in(sheet, first.start) if first.verse is not None else 0
    offset = pickup = pickup * bool(len(melody))
    for passage, before in zip(passages, [None, *passages], strict=False):
        start, end = passage.start, passage.end
        if passage.verse is not None and len(melody):
            low, high = _lead_in(sheet, start), _lead_in(sheet, end)
            follows_on = before and before.verse is not None and before.end == start
            if pieces and not follows_on and low < start:
                # The tune's last note keeps at least a beat, or else gets a bar more.
                taken = int(pieces[-1].start.max(initial=-QUARTER)) + QUARTER
                if taken > offset - (start - low):
                    offset += score.meter_at(start).bar_length(QUARTER)
            pieces.append(_sung(sheet, low, high, passage.verse, offset - start))
        for name in ("meters", "keys", "chords"):
            table = getattr(score, name)
            rows = list(table[max(table.row_at(start), 0) :].between(0, end))
            if name == "chords" and table.row_at(start) < 0:
                rows.insert(0, (start, NO_CHORD))
            tables[name] += [(max(tick - start, 0) + offset, *rest) for tick, *rest in rows]
        for tick, chord in passage.closing:
            tables["chords"] = [row for row in tables["chords"] if row[0] < offset + tick]
            tables["chords"].append((offset + tick, chord.symbol(_key_at(sheet, end))))
        tables["markers"] += [(offset, passage.name)] * bool(passage.name)
        offset += end - start
    for name in ("meters", "keys"):
        tables[name][:1] = [(0, *row[1:]) for row in tables[name][:1]]
    return Score(
        (_joined(pieces),) if pieces else (),
        ticks_per_quarter=QUARTER,
        tempos=Tempos.of((0, score.tempo)),
        meters=Meters.of(*tables["meters"]),
        keys=Keys.of(*tables["keys"]),
        markers=Texts.of(*tables["markers"]),
        chords=Texts.of(*tables["chords"]).changes(),
        texts=score.texts.between(0, 1),
        title=score.title,
        copyright=score.copyright,
        pickup=pickup,
        end_tick=offset,
    )


def _sung(sheet: LeadSheet, start: int, end: int, verse: int, shift: int) -> Track:
    """The melody's notes that start in those ticks, moved by `shift`, with the words of `verse`.

    Bars for which that verse has no words, such as a refrain's, keep those of the first.
    """
    melody, bar_at = sheet.melody, sheet.score.bar_at
    words = melody.lyrics
    if line := verse % _verses(melody):
        own = melody.verses[melody.verses.line == line + 1]
        refrain = words[~np.isin(bar_at(words.tick), bar_at(own.tick))]
        words = Texts.chained([Texts(own.tick, own.text), refrain])
    notes = melody.notes[(melody.start >= start) & (melody.start < end)] + (shift, shift, 0, 0)
    return Track(
        *notes.T,
        lyrics=words.between(start, end).retimed(lambda tick: tick + shift),
        marks=melody.marks.between(start, end).retimed(lambda tick: tick + shift),
    )


def _joined(pieces: list[Track]) -> Track:
    """The pieces as one melody. A last note gives way to the lead-in of the next round."""
    rows = []
    for piece, after in zip(pieces, [*pieces[1:], None], strict=True):
        rows.append(notes := piece.notes)
        if after is not None and len(after):
            notes[:, 1] = np.maximum(np.minimum(notes[:, 1], after.start[0]), notes[:, 0])
    return Track(
        *np.concatenate(rows).T,
        lyrics=Texts.chained([piece.lyrics for piece in pieces]),
        marks=Marks.chained([piece.marks for piece in pieces]),
    )
