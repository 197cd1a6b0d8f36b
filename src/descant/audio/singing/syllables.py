"""Which syllable is sung on which notes."""

from dataclasses import dataclass
from itertools import cycle, pairwise

import numpy as np

from descant.audio.singing.lyrics import Word
from descant.audio.singing.speech import Speaker, Spoken
from descant.errors import DescantError, warn
from descant.score import Track

# Words whose sound in a sentence is not the one that eSpeak NG gives them alone.
_IN_A_SENTENCE = {"a": "uh", "o": "oh"}


@dataclass(frozen=True)
class Syllable:
    """A spoken syllable, and the notes of the melody that it is held through."""

    spoken: Spoken
    notes: range


def set_typed(words: list[Word], note_count: int, speaker: Speaker) -> list[Syllable]:
    """Deal `words` out to the notes in turn. Too few repeat, and those left over are reported."""
    sung: list[Syllable] = []
    note = 0
    for used, word in enumerate(cycle(words)):
        if note >= note_count:
            if left := [word.text for word in words[used:]]:
                shown = " ".join(left[:8]) + " ..." * (len(left) > 8)
                count = f"{len(left)} word{'s' * (len(left) > 1)}"
                warn(f'the melody ends with {count} left over: "{shown}".')
            break
        if used == len(words) and not sung:
            break
        sizes = [1 + holds for holds in word.numbers]
        if len(sizes) == 1:
            sizes = [1] * (len(speaker.syllables(_said(word, speaker))) - 1) + sizes
        edges = np.unique(np.minimum(note + np.cumsum([0, *sizes]), note_count)).tolist()
        if syllables := _on_notes(word, [range(*pair) for pair in pairwise(edges)], speaker):
            sung += syllables
            note = edges[-1]
    return _some(sung)


def set_written(words: list[Word], melody: Track, rest: int, speaker: Speaker) -> list[Syllable]:
    """Give each of `words` the notes from its tick to the next word's, or to a `rest` in ticks."""
    ticks = np.array([tick for word in words for tick in word.numbers], np.int64)
    firsts = ((melody.start[:-1] + melody.start[1:]) / 2).searchsorted(ticks).tolist()
    stops = [*np.flatnonzero(melody.start[1:] - melody.end[:-1] >= rest) + 1, len(melody)]
    limits = np.array(stops)[np.searchsorted(stops, firsts, side="right")].tolist()
    spans = map(range, firsts, map(min, limits, [*firsts[1:], len(melody)]))
    sung: list[Syllable] = []
    waiting: list[str] = []  # words that share a note with the next
    for word in words:
        places = [notes for notes in (next(spans) for _ in word.parts) if notes]
        if not places:
            waiting.append(word.text)
            continue
        if waiting:
            word = Word([" ".join([*waiting[-8:], word.parts[0]]), *word.parts[1:]], word.numbers)
            waiting = []
        if len(word.parts) == 1:
            (notes,) = places
            count = min(len(notes), len(speaker.syllables(_said(word, speaker))))
            places = [range(*pair) for pair in pairwise([*notes[:count], notes.stop])]
        sung += _on_notes(word, places, speaker)
    return _some(sung)


def follow(syllables: list[Syllable], lead: Track, part: Track) -> tuple[list[Syllable], Track]:
    """The `syllables` of `lead` for another `part` of a choir, and the notes that it sings them on.

    A note that lasts through several syllables is divided among them. Where the part rests, it
    leaves the syllable out.
    """
    starts = lead.start[[syllable.notes[0] for syllable in syllables]]
    under = np.maximum(part.start.searchsorted(starts, side="right") - 1, 0)
    is_inside = (part.start[under] < starts) & (starts < part.end[under])
    # A part that is only a little early or late with its own note keeps that note whole.
    slack = np.diff(starts, append=lead.end[-1]) / 4
    is_inside &= np.minimum(starts - part.start[under], part.end[under] - starts) > slack
    added = part.notes[under[is_inside]]
    added[:, 0] = starts[is_inside]
    notes = part.with_notes(*np.concatenate([part.notes, added]).T)
    notes = notes.replace(end=np.minimum(notes.end, np.append(notes.start[1:], notes.end[-1])))
    early = np.minimum(slack, np.append(slack[0], slack[:-1]))
    firsts = notes.start.searchsorted(starts - early)
    ends = lead.end[[syllable.notes[-1] for syllable in syllables]]
    lasts = np.minimum(
        np.append(firsts[1:], len(notes)), notes.start.searchsorted(ends + 4 * slack)
    )
    spans = map(range, firsts.tolist(), lasts.tolist())
    pairs = zip(syllables, spans, strict=True)
    return [Syllable(syllable.spoken, span) for syllable, span in pairs if span], notes


def _said(word: Word, speaker: Speaker) -> str:
    english = speaker.voice.startswith("en")
    return _IN_A_SENTENCE.get(word.text, word.text) if english else word.text


def _on_notes(word: Word, places: list[range], speaker: Speaker) -> list[Syllable]:
    """A syllable for each of `places`. A word that has too few holds its last."""
    spoken = speaker.syllables(_said(word, speaker), len(places))
    if len(spoken) < len(places) and word.parts[-1] == "ed":  # bless-ed
        spoken = speaker.syllables(word.text[:-2], len(places) - 1) + speaker.syllables("ed")
    if not spoken:
        return []
    last = range(places[len(spoken) - 1].start, places[-1].stop)
    return list(map(Syllable, spoken, [*places[: len(spoken) - 1], last]))


def _some(sung: list[Syllable]) -> list[Syllable]:
    if not sung:
        raise DescantError("the lyrics have no words to sing. Give --lyrics some, or a text file.")
    return sung
