"""A voice for a song."""

import os
import re
from functools import reduce
from itertools import chain
from typing import Any

import numpy as np

from descant import audio, files, limits, progress
from descant.audio import singing
from descant.audio.mixing import master_stems
from descant.audio.playing import refuse_strays
from descant.audio.samples import mix_into, peaks, silence
from descant.errors import DescantError, require
from descant.files import StrPath
from descant.formats import sound
from descant.jobs.outputs import Outputs, Paths, as_score
from descant.jobs.sing_options import SingOptions
from descant.options import build
from descant.score import Score, Track
from descant.text import decode, listing

_ABOVE_THE_BAND = 6.0  # decibels
_CHOIR_WIDTH, _CHOIR_GAIN = 0.6, 0.7
_Line = tuple[list[singing.Syllable], Track]
_PATH = re.compile(
    r"\S*[/\\]\S*|(\.{1,2}|~|[a-z]:)[/\\].*|.*\w\.(txt|text|md|lrc|rtf|docx?|odt|pdf)",
    re.IGNORECASE,
)


def sing(
    song: Score | StrPath,
    *,
    lyrics: StrPath | None = None,
    track: str | int | None = None,
    piece: str | int | None = None,
    seed: int | None = None,
    output: Paths = None,
    **options: Any,
) -> audio.Samples:
    """Sing the melody of `song`, or `track`, with the band. Returns the sound, at `audio.RATE`.

    `lyrics` are words or the path of a text file; without them the score's own are sung, in
    every verse. `track` may name several, or be "all" for a choir. The voice takes the place of the
    notes that it sings. `options` are those of `SingOptions`, and `soundfont`, `synth` and `stems`.
    """
    require("parselmouth", "vocals", "singing")
    synth = {name: options.pop(name) for name in ("soundfont", "synth") if options.get(name)}
    stems = options.pop("stems", False)
    paths = Outputs(output, {}, inputs=[song, lyrics]).files
    for path in paths:
        if path.suffix.lower() not in sound.ENCODINGS:
            kinds = listing(sound.ENCODINGS, "or")
            raise DescantError(f"cannot write a voice to {path}. End it in {kinds}.")
    settings = build(SingOptions, options, "sing")
    speaker = singing.Speaker(settings.voice)
    text = None if lyrics is None else _text(lyrics)
    score = as_score(song, piece, seed)
    name = "the score" if isinstance(song, Score) else os.fspath(song)
    if settings.verse is not None:
        if text is not None:
            raise DescantError("--verse picks from the score's own words. Leave out --lyrics.")
        score = singing.one_verse(score, settings.verse, name)
    elif text is None:
        score = singing.every_verse(score)
    refuse_strays(score)
    sound.warn_of_gap(score, paths)

    parts = singing.find_parts(score, track, name)
    lines = _set_words(score, parts, text, speaker, name)
    melodies = [melody for _, melody in lines]
    octave = singing.suited_octave(melodies) if settings.octave is None else settings.octave
    _say_what_is_sung(score, parts, track is None, octave if settings.octave is None else 0)
    voices = (
        _placed(singing.sing_syllables(syllables, score, _moved(melody, octave)), n, len(lines))
        for n, (syllables, melody) in enumerate(lines)
    )
    band = score.replace(tracks=[] if settings.solo else _unsung(score, parts, lines))
    sung = list(voices) if stems else [reduce(mix_into, voices)]
    mix = audio.play(band, **synth)
    _lift_above(sung, mix)
    if stems:
        played = (audio.play(band.replace(tracks=[each]), **synth) for each in band.tracks)
        sounds = master_stems(chain(sung, played), score)
    else:
        sounds = iter([audio.master(mix_into(mix, sung[0]), score)])
    mix = next(sounds)
    singers = [f"voice {n}" for n in range(1, len(sung) + 1)] if len(sung) > 1 else ["voice"]
    names = [*singers, *(each.label for each in band.tracks)] if stems else []
    formats = [[path, *sound.stem_paths(path, names)] for path in paths]
    for path in sound.write_sounds(chain([mix], sounds), *formats, loop=score.loop):
        progress.wrote(path)
    return mix


def _set_words(
    score: Score, parts: list[singing.Part], text: str | None, speaker: singing.Speaker, name: str
) -> list[_Line]:
    """The syllables of each part, and its notes. A part without words follows the first."""
    lead, *others = (part.melody(score) for part in parts)
    rest = score.ticks_per_quarter
    if text is not None:
        syllables = singing.set_typed(singing.typed_words(text), len(lead), speaker)
    elif words := singing.written_words(lead.lyrics):
        syllables = singing.set_written(words, lead, rest, speaker)
    else:
        raise DescantError(f"{lead.label} in {name} has no lyrics. Give --lyrics words or a file.")
    lines = [(syllables, lead)]
    for melody in others:
        if text is None and melody.lyrics != lead.lyrics and singing.written_words(melody.lyrics):
            words = singing.written_words(singing.overlaid(melody.lyrics, lead.lyrics))
            lines.append((singing.set_written(words, melody, rest, speaker), melody))
        else:
            lines.append(singing.follow(syllables, lead, melody))
    return lines


def _say_what_is_sung(score: Score, parts: list[singing.Part], found: bool, octave: int) -> None:
    if found or len(parts) > 1:
        indexes = sorted({part.track for part in parts})
        tracks = listing(f"{index + 1} {score.tracks[index].label}" for index in indexes)
        others = "; --track picks another" * (found and len(score.tracks) > 1)
        progress.note(f"singing track{'s' * (len(indexes) > 1)} {tracks}{others}")
    if octave:
        far = "an octave" if abs(octave) == 1 else f"{abs(octave)} octaves"
        way = "lower" if octave < 0 else "higher"
        progress.note(f"singing {far} {way}, which suits the voice; --octave 0 sings as written")


def _moved(melody: Track, octave: int) -> Track:
    return melody.replace(pitch=(melody.pitch + 12 * octave).clip(0, 127))


def _placed(voice: audio.Samples, index: int, count: int) -> audio.Samples:
    """The first voice stays in the centre. The others stand to its sides, a little softer."""
    if index:
        angle = np.pi / 4 * (1 + _CHOIR_WIDTH * (-1) ** index * index / (count - 1))
        voice *= _CHOIR_GAIN * np.sqrt(2) * np.array([np.cos(angle), np.sin(angle)], np.float32)
    return voice


def _unsung(score: Score, parts: list[singing.Part], lines: list[_Line]) -> list[Track]:
    """The tracks of `score` without the notes that a voice takes."""
    kept = [np.ones(len(track), bool) for track in score.tracks]
    for part, (syllables, melody) in zip(parts, lines, strict=True):
        starts = melody.start[[note for syllable in syllables for note in syllable.notes]]
        is_sung = np.isin(score.tracks[part.track].start[part.notes], starts)
        kept[part.track][part.notes[is_sung]] = False
    return [track.select(own) for track, own in zip(score.tracks, kept, strict=True) if own.any()]


def _lift_above(voices: list[audio.Samples], band: audio.Samples) -> None:
    """Scale `voices` so that together they lie above the `band` as it plays while they sing."""
    together = reduce(mix_into, voices, silence(0)) if len(voices) > 1 else voices[0]
    frames = min(len(together), len(band))
    is_sung = np.repeat(peaks(together[:frames], audio.RATE) > 0, audio.RATE)[:frames]
    levels = audio.loudness(band[:frames][is_sung]), audio.loudness(together)
    if not np.isfinite(levels[0]):  # the band plays only between the lines
        levels = audio.loudness(band), levels[1]
    if np.isfinite(levels).all():
        for voice in voices:
            voice *= 10 ** ((levels[0] + _ABOVE_THE_BAND - levels[1]) / 20)


def _text(lyrics: StrPath) -> str:
    """The words themselves, or those of the file that `lyrics` names."""
    if isinstance(lyrics, str) and not os.path.isfile(os.path.expanduser(lyrics)):
        folder = os.path.dirname(lyrics)
        if not (_PATH.fullmatch(lyrics) or (folder.strip("/") and os.path.isdir(folder))):
            return lyrics
        raise DescantError(
            f"there is no file {lyrics}. Check the path, or give the words with spaces."
        )
    data = files.read_bytes(os.path.expanduser(lyrics), limits.LYRICS_BYTES)
    try:
        return decode(data)
    except DescantError as error:
        raise DescantError(f"cannot read {lyrics}: {error}") from error
