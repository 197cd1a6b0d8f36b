"""A voice for a song."""

import os
import re
from itertools import chain
from typing import Any

import numpy as np

from descant import audio, files, limits, progress
from descant.audio import singing
from descant.audio.mixing import master_stems
from descant.audio.playing import refuse_strays
from descant.audio.samples import mix_into
from descant.errors import DescantError, require
from descant.files import StrPath
from descant.formats import sound
from descant.jobs.outputs import Outputs, Paths, as_score
from descant.jobs.sing_options import SingOptions
from descant.options import build
from descant.score import Score, Track, find_track
from descant.text import decode, listing
from descant.theory import find_roles
from descant.theory.top_line import top_line

_ABOVE_THE_BAND = 6.0  # decibels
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

    `lyrics` are words or the path of a text file; without them the score's own are sung. The
    voice takes the place of the notes that it sings. `options` are those of `SingOptions`, and
    `soundfont`, `synth` and `stems`.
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
    refuse_strays(score)
    sound.warn_of_gap(score, paths)
    name = "the score" if isinstance(song, Score) else os.fspath(song)

    index = _singer(score, name) if track is None else find_track(score, track)
    part = score.tracks[index]
    if part.is_drum or not len(part):
        raise DescantError(f"{part.label} in {name} has no melody. Give --track another track.")
    top = top_line(part, score.ticks_per_quarter)
    melody = _melody(part.select(top), settings.octave)
    if text is not None:
        syllables = singing.set_typed(singing.typed_words(text), len(melody), speaker)
    elif words := singing.written_words(part.lyrics):
        syllables = singing.set_written(words, melody, score.ticks_per_quarter, speaker)
    else:
        raise DescantError(f"{part.label} in {name} has no lyrics. Give --lyrics words or a file.")

    if track is None:
        others = "; --track picks another" * (len(score.tracks) > 1)
        progress.note(f"singing track {index + 1} {part.label}{others}")
    voice = singing.sing_syllables(syllables, score, melody)
    sung = top[[note for syllable in syllables for note in syllable.notes]]
    rest = part.select(np.setdiff1d(range(len(part)), sung))
    tracks = [rest if i == index else other for i, other in enumerate(score.tracks)]
    band = score.replace(tracks=[] if settings.solo else [t for t in tracks if len(t)])
    mix = audio.play(band, **synth)
    if mix.any() and voice.any():
        voice *= 10 ** ((audio.loudness(mix) + _ABOVE_THE_BAND - audio.loudness(voice)) / 20)
    if stems:
        parts = (audio.play(band.replace(tracks=[each]), **synth) for each in band.tracks)
        sounds = master_stems(chain([voice], parts), score)
    else:
        sounds = iter([audio.master(mix_into(mix, voice), score)])
    mix = next(sounds)
    names = ["voice", *(each.label for each in band.tracks)] if stems else []
    formats = [[path, *sound.stem_paths(path, names)] for path in paths]
    for path in sound.write_sounds(chain([mix], sounds), *formats, loop=score.loop):
        progress.wrote(path)
    return mix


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


def _singer(score: Score, name: str) -> int:
    """The track with the most lyrics, or else the lead, or else the highest."""
    roles = find_roles(score)
    able = [i for i, track in enumerate(score.tracks) if len(track) and not track.is_drum]
    if not able:
        raise DescantError(f"{name} has no melody to sing. Give a song with pitched notes.")
    tracks = score.tracks
    return max(
        able, key=lambda i: (len(tracks[i].lyrics), roles[i] == "lead", tracks[i].pitch.mean())
    )


def _melody(line: Track, octave: int) -> Track:
    end = np.minimum(line.end, np.append(line.start[1:], line.end[-1]))
    return line.replace(end=end, pitch=(line.pitch + 12 * octave).clip(0, 127))
