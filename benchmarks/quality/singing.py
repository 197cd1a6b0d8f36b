"""How well `sing` holds the pitch, and how many of its words a speech recogniser gets.

Melodies are the first notes of the lead of band songs and of the voice of Lieder, from one split
(test, unless another is named). Each gets one of the lines below, a syllable a note.

Pitch: librosa's pYIN on the voice alone. A note is right if the median of the voiced frames
between its start and end lies within 50 cents of the written pitch; with none, it is wrong.

Words: openai/whisper-base transcribes the line sung alone, sung with the band, and spoken by
eSpeak NG. A word counts if it is in the longest common subsequence of line and transcript.
"""

import re
import sys
from pathlib import Path

import librosa
import numpy as np
from transformers import pipeline

import descant
from descant.audio import RATE
from descant.audio.singing import Speaker
from descant.score import cut
from descant.theory import find_roles
from descant.theory.top_line import top_line

sys.path.insert(0, str(Path(__file__).parents[1]))
from harness import data_files, figure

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


def excerpts(split, speaker):
    """Yield a line, a score with just enough melody for it, and the index of that melody."""
    rng = np.random.default_rng(0)
    for folder in ("band/", "classical/lieder/"):
        lines = list(LINES)
        for path in rng.permutation(data_files(folder, split=split)):
            score = descant.read(path)
            roles = find_roles(score)
            if not lines or "lead" not in roles:
                continue
            index = roles.index("lead")
            count = sum(len(speaker.syllables(word)) for word in lines[-1].split())
            track = score.tracks[index]
            tune = track.select(top_line(track, score.ticks_per_quarter)[:count])
            first = max(int(tune.start[0]) - score.ticks_per_quarter, 0)
            tracks = [tune if i == index else other for i, other in enumerate(score.tracks)]
            part = cut(score.replace(tracks=tracks), first, int(tune.end[-1]))
            if len(tune) == count and part.seconds < 28:  # the recogniser hears 30 seconds
                yield lines.pop(), part, index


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


def main(split="test"):
    recognise = pipeline("automatic-speech-recognition", "openai/whisper-base")
    settings = {"language": "en", "task": "transcribe", "max_new_tokens": 40, "num_beams": 1}
    speaker = Speaker("en-us")
    in_tune, words, recognised = [], 0, {"sung alone": 0, "sung with the band": 0, "spoken": 0}
    for line, score, index in excerpts(split, speaker):
        solo, mix = (
            descant.sing(score, lyrics=line, track=index + 1, solo=solo).mean(axis=1)
            for solo in (True, False)
        )
        spoken = speaker.speak(line)[0]
        sounds = [librosa.resample(s, orig_sr=RATE, target_sr=16_000) for s in (solo, mix, spoken)]
        in_tune += notes_in_tune(sounds[0], score, score.tracks[index])
        words += len(line.split())
        for way, sound in zip(recognised, sounds, strict=True):
            recognised[way] += shared_words(
                line, recognise(sound, generate_kwargs=settings)["text"]
            )
    figure(f"Sung notes within 50 cents, of {len(in_tune)}", f"{np.mean(in_tune):.1%}", "90%")
    for way, count in recognised.items():
        figure(f"Words recognised, {way}, of {words}", f"{count / words:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
