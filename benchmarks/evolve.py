"""The default `evolve`, beside FluidSynth and librosa on the same candidates and seconds.

All times are CPU times, on one core. Ours is the whole command: it writes and breeds the songs,
judges them, and saves the best with audio and plots. The peer only renders and measures. For each
candidate it gets one MIDI file of the very passages that the critic heard, and takes the same
features on the same frames. Its time is that of every tenth candidate, scaled by seconds of audio,
without the import of librosa. It runs twice: with FluidSynth's own defaults, and set like our
sketch, at 16 kHz without reverb or chorus. The last ratio is that of the same work on both sides:
our rendering and features alone, on those candidates.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from harness import DESCANT, compare, figure, usage
from threadpoolctl import threadpool_limits

import descant
from descant.audio.features import BANDS, COEFFICIENTS, FRAME, HOP
from descant.audio.fonts import small_soundfont
from descant.audio.sketch import SKETCH_RATE
from descant.models.critic.audio_features import (
    audio_features,
    levelled,
    score_passages,
    score_times,
)
from descant.score import cut, join

SETTINGS = {"as it comes": [], "dry at 16 kHz": ["-r", str(SKETCH_RATE), "-R", "0", "-C", "0"]}


def measure(settings, midi):
    import librosa
    import numpy as np

    wav = midi.with_suffix(".wav")
    command = ["fluidsynth", "-niq", *settings, "-F", wav, small_soundfont(), midi]
    subprocess.run(command, check=True, capture_output=True)
    sound, rate = librosa.load(wav, sr=SKETCH_RATE)
    wav.unlink()
    magnitude = np.abs(librosa.stft(sound, n_fft=FRAME, hop_length=HOP))
    mel = librosa.power_to_db(librosa.feature.melspectrogram(S=magnitude**2, sr=rate, n_mels=BANDS))
    librosa.feature.mfcc(S=mel, n_mfcc=COEFFICIENTS)
    centroid = librosa.feature.spectral_centroid(S=magnitude, sr=rate)
    librosa.feature.spectral_bandwidth(S=magnitude, sr=rate, centroid=centroid)
    librosa.feature.spectral_rolloff(S=magnitude, sr=rate)
    librosa.feature.spectral_flatness(S=magnitude)
    librosa.feature.rms(y=sound, frame_length=FRAME, hop_length=HOP)
    librosa.feature.chroma_stft(S=magnitude**2, sr=rate, tuning=0)
    librosa.autocorrelate(librosa.onset.onset_strength(S=mel, sr=rate))


def heard(score):
    starts, seconds = score_times(score)
    return join([cut(score, *score.to_ticks([start, start + seconds])) for start in starts])


def listen(score):
    for sound in score_passages(levelled(score)):
        audio_features(sound)


def cpu_seconds(job, *arguments, items):
    """The time of `job` on each of `items`, with that of the processes that it starts."""
    with threadpool_limits(1):
        job(*arguments, items[-1])  # for the imports
        before = sum(os.times()[:4])
        for item in items:
            job(*arguments, item)
        return sum(os.times()[:4]) - before


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "out")
        ours, memory = usage(DESCANT, "evolve", "--seed", "1", "--jobs", "1", "-o", folder)
        songs = json.loads((folder / "evolution.json").read_text())["songs"]
        scores = [descant.read(folder / song["file"]) for song in songs]
        passages = [heard(score) for score in scores]
        sample = [descant.write(s, Path(name, f"{n}.mid"))[0] for n, s in enumerate(passages[::10])]
        seconds = sum(score.seconds for score in passages)
        scale = seconds / sum(score.seconds for score in passages[::10])
        job = f"Evolve: {len(songs)} songs, {seconds / 3600:.1f} hours of audio judged"
        for label, settings in SETTINGS.items():
            peer = f"FluidSynth {label}, and librosa"
            theirs = scale * cpu_seconds(measure, settings, items=sample)
            compare(job, ours, peer, theirs, target=5)
        listening = scale * cpu_seconds(listen, items=scores[::10])
        compare("Evolve: its rendering and features alone", listening, peer, theirs)
        figure("Peak memory of a process, evolve", f"{memory:.0f} MB", "under 1 GB")


if __name__ == "__main__":
    main()
