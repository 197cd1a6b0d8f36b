"""Which notes and chords each view shows, and what its parts are called."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from descant.errors import DescantError, warn
from descant.formats.notation.folding import restated
from descant.score import Score, Texts, Track, Verses
from descant.theory import find_chords, find_key, find_roles
from descant.theory.texture import is_line, is_lone_line
from descant.theory.top_line import top_line
from descant.theory.tune_chords import chords_under
from descant.theory.voices import four_voices

FOUND_CHORDS = "Chords found from the notes"
_OWN_WORDS = 0.2  # the share of a voice's syllables that a hymn book may leave out


def tracks_in(view: str, score: Score) -> list[Track]:
    """The tracks that `view` prints. A chart, like a song of chords alone, has an empty one."""
    if view == "hymn":
        return _four_voices(score)
    if view == "lead" and score.note_count:
        tune = melody_of(score)
        return [tune.select(top_line(tune, score.ticks_per_quarter))]
    if view in ("lead", "chart"):
        return [Track.of(name="Rhythm")]
    return list(score.tracks) or [Track.of()]


def melody_of(score: Score) -> Track:
    """The track that has the words, or else the lead, or else the highest."""
    pitched = [track for track in score.tracks if len(track) and not track.is_drum]
    if not pitched:
        raise DescantError("it has no pitched notes, and so no tune. Give --view staff.")
    if any(len(track.lyrics) for track in pitched):
        return _most_worded(pitched)
    roles = find_roles(score)
    if "lead" in roles:
        return score.tracks[roles.index("lead")]
    return max(pitched, key=lambda track: track.pitch.mean())


def _most_worded(tracks: Sequence[Track]) -> Track:
    """The highest of the tracks that have most of the words."""
    counts = [len(track.lyrics) + len(track.verses) for track in tracks]
    worded = [t for t, n in zip(tracks, counts, strict=True) if n >= (1 - _OWN_WORDS) * max(counts)]
    return max(worded, key=lambda track: track.pitch.mean())


def with_chords(score: Score) -> Score:
    """`score` with the chord symbols that its notes suggest, and a warning that they are found."""
    if not any(len(track) and not track.is_drum for track in score.tracks):
        raise DescantError("it has neither chord symbols nor pitched notes. Give --view staff.")
    warn("the song has no chord symbols, so those on the page are found from its notes.")
    key = find_key(score)
    if is_lone_line(score):
        found = chords_under(score, key)
    else:
        harmony = find_chords(score, key=key)
        found = Texts(harmony.tick, [chord.symbol(key) for chord in harmony.chords()])
    found = found.retimed(lambda ticks: np.maximum(ticks, min(score.pickup, score.end_tick - 1)))
    found = found.changes()
    first_pass = Texts.none()
    for start, end, turn in score.repeats:  # so that each pass has the chords of the first
        if turn == 1:
            found = restated(found, score.barlines[score.barlines >= max(start, score.pickup)][:1])
            first_pass = found.between(start, end).retimed(partial(np.add, -start))
        else:
            found = restated(found, score.barlines[score.barlines >= end][:1])
            others = found[(found.tick < start) | (found.tick >= end)]
            found = Texts.chained([others, first_pass.retimed(partial(np.add, start))])
    return score.replace(chords=found.between(0, score.end_tick))


def is_hymn(score: Score) -> bool:
    """Whether `score` is four voices that sing the same words."""
    tracks = [track for track in score.tracks if len(track)]
    if len(tracks) != 4 or not all(map(is_line, tracks)) or not any(len(t.lyrics) for t in tracks):
        return False
    printed = set(_most_worded(tracks).lyrics.text)
    return all(
        sum(text not in printed for text in track.lyrics.text) <= _OWN_WORDS * len(track.lyrics)
        for track in tracks
    )


def _four_voices(score: Score) -> list[Track]:
    """Soprano, alto, tenor and bass, with the words once, under the soprano."""
    try:
        voices = four_voices(score)
    except DescantError as error:
        raise DescantError(f"--view hymn cannot print it: {error}") from error
    apart = len({voice.track for voice in voices}) == 4
    lines = [score.tracks[voice.track] if apart else voice.line for voice in voices]
    worded = _most_worded(lines)
    lines = [line.replace(lyrics=Texts.none(), verses=Verses.none()) for line in lines]
    return [lines[0].replace(lyrics=worded.lyrics, verses=worded.verses), *lines[1:]]


def labels(tracks: Sequence[Track]) -> list[str]:
    """What each of `tracks` is called on a page. Program 0 often means that none was chosen."""
    names = []
    for track in tracks:
        if track.name.strip() or track.is_drum:
            names.append(track.label)
        elif len(track.lyrics):
            names.append("Voice")
        elif track.program:
            names.append(track.label)
        else:
            tune = "Melody" not in names and (is_line(track) or not len(track))
            names.append("Melody" if tune else "Piano")
    return names
