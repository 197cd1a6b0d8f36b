"""The singers of a hymn, whose file often names no voice and has the words under one."""

from itertools import pairwise

from descant.formats.notation.views import is_hymn, melody_of
from descant.score import Score, Texts, Track, Verses
from descant.theory.voices import four_voices, voice_named

_VOICES = ("Soprano", "Alto", "Tenor", "Bass")


def with_voice_names(score: Score) -> Score:
    """`score` with its voices named, if it is a hymn for four unnamed tracks of one instrument."""
    kinds = {(track.name.strip(), track.program, track.is_drum) for track in score.tracks}
    if kinds != {("", track.program, False) for track in score.tracks[:1]} or not is_hymn(score):
        return score
    names = {voice.track: name for voice, name in zip(four_voices(score), _VOICES, strict=True)}
    tracks = [track.replace(name=names.get(index, "")) for index, track in enumerate(score.tracks)]
    return score.replace(tracks=tracks)


def with_words_for_all(score: Score) -> Score:
    """`score` with the words of the tune under each voice that has none, if it is a hymn."""
    named = {voice_named(track.name) for track in score.tracks if len(track)}
    if named != set(range(len(_VOICES))) or not is_hymn(score):
        return score
    tune = melody_of(score)
    tracks = [track if len(track.lyrics) else _singing(track, tune) for track in score.tracks]
    return score.replace(tracks=tracks)


def _singing(voice: Track, tune: Track) -> Track:
    """`voice` with every verse of `tune`."""
    verses = [
        (tick, number, text)
        for number in sorted({number for _, number, _ in tune.verses})
        for tick, text in _underlay([(t, text) for t, n, text in tune.verses if n == number], voice)
    ]
    lyrics = Texts.of(*_underlay(list(tune.lyrics), voice))
    return voice.replace(lyrics=lyrics, verses=Verses.of(*sorted(verses)))


def _underlay(syllables: list[tuple[int, str]], voice: Track) -> list[tuple[int, str]]:
    """Each syllable on the first note that `voice` starts during it, or else on the one it holds.

    Those that fall in a rest are left out.
    """
    placed: dict[int, str] = {}
    for (tick, text), (following, _) in pairwise([*syllables, (voice.end.max(initial=0), "")]):
        note = int(voice.start.searchsorted(tick))
        if note == len(voice) or voice.start[note] >= following:
            note -= 1
        if note >= 0 and voice.end[note] > tick:
            start = int(voice.start[note])
            before = placed.get(start, "-")
            placed[start] = (before[:-1] if before.endswith("-") else f"{before} ") + text
    return list(placed.items())
