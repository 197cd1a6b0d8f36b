"""How well `sing` holds the pitch, and how many of its words a speech recogniser gets.

    python benchmarks/quality/singing.py [SPLIT] [generated] [leadsheets] [instrumental]

Generated: the first notes of the tune of songs in the styles below, with the lines below, a
syllable a note. The test split has seeds from 1000, and any other from 0.
Lead sheets: those of the split with English words. Each is arranged with the defaults, and its own
first words are sung, up to 24 words or 24 seconds.
Instrumental: the lines again, on the leads of game music and the voice of Lieder, at any speed.

Pitch: librosa's pYIN on the voice alone. A note is right if the median of the voiced frames
between its start and end lies within 50 cents of the written pitch, in the octave that is sung.

Words: openai/whisper-base transcribes the sound. A word counts if it is in the longest common
subsequence of the words and the transcript.
"""

import csv
import re
import sys
from pathlib import Path

import librosa
import numpy as np
from transformers import logging, pipeline

import descant
from descant.audio import RATE
from descant.audio.singing import Speaker, suited_octave, written_words
from descant.score import cut
from descant.theory import find_roles
from descant.theory.top_line import top_line

sys.path.insert(0, str(Path(__file__).parents[1]))
from harness import DATA, data_files, figure

LINES = (
    "the morning light is on the water and the boats are coming home",
    "we walked along the empty street until the rain began to fall",
    "hold my hand and tell me that the summer never has to end",
    "my mother had a little garden full of roses red and white",
    "when the night is cold and dark I will keep a candle burning",
    "take me back to where the river runs between the mountains",
    "all the children in the town are singing on the bridge today",
    "you and I will dance together long after the music stops",
)
SONG_STYLES = ("pop", "rock", "ballad", "folk", "country", "jazz", "blues", "waltz", "reggae")
ENGLISH = {"the", "and", "you", "my", "of", "to", "is", "that"}
HEARD_SECONDS, MOST_WORDS = 28, 24  # the recogniser hears 30 seconds


def shared_words(line, heard):
    """The length of the longest common subsequence of the words of two texts."""
    wanted, got = (re.findall(r"[a-z']+", text.lower()) for text in (line, heard))
    table = np.zeros((len(wanted) + 1, len(got) + 1), int)
    for i, word in enumerate(wanted):
        for j, other in enumerate(got):
            table[i + 1, j + 1] = max(
                table[i, j] + (word == other), table[i, j + 1], table[i + 1, j]
            )
    return table[-1, -1]


def opening(score, index, count):
    """`score` from a beat before the first `count` notes of a track's top line, to their end."""
    track = score.tracks[index]
    tune = track.select(top_line(track, score.ticks_per_quarter)[:count])
    tune = tune.replace(lyrics=tune.lyrics.between(0, tune.start[-1] + 1))
    tracks = [tune if i == index else other for i, other in enumerate(score.tracks)]
    first = max(int(tune.start[0]) - score.ticks_per_quarter, 0)
    return cut(score.replace(tracks=tracks), first, int(tune.end[-1]))


def syllable_count(line):
    return sum(len(Speaker("en-us").syllables(word)) for word in line.split())


def generated(split):
    """Yield the words, the words again if the score lacks them, a score, and its melody's index."""
    for number, line in enumerate(LINES * 4):
        style = SONG_STYLES[number % len(SONG_STYLES)]
        score = descant.generate(style=style, seed=number + 1000 * (split == "test"))
        index = find_roles(score).index("lead")
        yield line, line, opening(score, index, syllable_count(line)), index


def leadsheets(split):
    with open(DATA / "leadsheets" / "MANIFEST.csv", encoding="utf-8") as file:
        names = [row["file"] for row in csv.DictReader(file) if row["split"] == split]
    for name in names:
        song = descant.arrange(DATA / "leadsheets" / name, seed=1)
        index = max(range(len(song.tracks)), key=lambda i: len(song.tracks[i].lyrics))
        tune = song.tracks[index]
        words = written_words(tune.lyrics)
        if len({word.text for word in words} & ENGLISH) < 2:
            continue
        starts = song.to_seconds([word.numbers[0] for word in words])
        count = min(int((starts - starts[0] < HEARD_SECONDS - 4).sum()), MOST_WORDS + 1) - 1
        notes = (tune.start < words[count].numbers[0] - song.ticks_per_quarter // 8).sum()
        line = " ".join(word.text for word in words[:count])
        yield line, None, opening(song, index, notes), index


def instrumental(split):
    rng = np.random.default_rng(0)
    for folder in ("band/", "classical/lieder/"):
        lines = list(LINES)
        for path in rng.permutation(data_files(folder, split=split)):
            if not lines or "lead" not in (roles := find_roles(score := descant.read(path))):
                continue
            index, count = roles.index("lead"), syllable_count(lines[-1])
            part = opening(score, index, count)
            if len(part.tracks[index]) == count and part.seconds < HEARD_SECONDS:
                line = lines.pop()
                yield line, line, part, index


def notes_in_tune(voice, score, track):
    """For each note of `track`, whether `voice` (at 16 kHz) has its pitch."""
    hertz, _, _ = librosa.pyin(
        voice, fmin=55, fmax=2200, sr=16_000, frame_length=768, hop_length=160
    )
    clock = np.arange(len(hertz)) / 100
    starts = score.to_seconds(track.start)
    ends = np.minimum(score.to_seconds(track.end), np.append(starts[1:], np.inf))
    for start, end, pitch in zip(starts, ends, track.pitch, strict=True):
        heard = hertz[(clock >= start) & (clock < end) & ~np.isnan(hertz)]
        yield len(heard) > 0 and abs(librosa.hz_to_midi(np.median(heard)) - pitch) <= 0.5


def main(split="test", *kinds):
    logging.set_verbosity_error()
    recognise = pipeline("automatic-speech-recognition", "openai/whisper-base")
    settings = {"language": "en", "task": "transcribe", "max_new_tokens": 60, "num_beams": 1}
    for source in (generated, leadsheets, instrumental):
        if kinds and source.__name__ not in kinds:
            continue
        in_tune, words, recognised = [], 0, 0
        for number, (line, lyrics, score, index) in enumerate(source(split)):
            mix = at_16_khz(descant.sing(score, lyrics=lyrics, track=index + 1))
            words += len(line.split())
            recognised += shared_words(line, recognise(mix, generate_kwargs=settings)["text"])
            if lyrics and number < len(LINES):
                voice = at_16_khz(descant.sing(score, lyrics=lyrics, track=index + 1, solo=True))
                tune = score.tracks[index]
                tune = tune.replace(pitch=tune.pitch + 12 * suited_octave([tune]))
                in_tune += notes_in_tune(voice, score, tune)
        share = f"{recognised / words:.0%}"
        figure(f"{source.__name__}: words recognised with the band, of {words}", share)
        if in_tune:
            share = f"{np.mean(in_tune):.1%}"
            figure(f"{source.__name__}: notes within 50 cents, of {len(in_tune)}", share)


def at_16_khz(sound):
    return librosa.resample(sound[: 30 * RATE].mean(axis=1), orig_sr=RATE, target_sr=16_000)


if __name__ == "__main__":
    main(*sys.argv[1:])
