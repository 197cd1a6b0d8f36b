"""The default `evolve`, beside FluidSynth and librosa on the same candidates and seconds.

Ours is the whole command: it writes and breeds the songs, judges them, and saves the best with
audio and plots. The peer only renders and measures. For each candidate it gets one MIDI file of
the very passages that the critic heard, and takes the same features on the same frames, in as
many processes as there are cores. Its time is that of every tenth candidate, scaled by seconds of
audio, without the start of its processes or the import of librosa. It runs twice: with
FluidSynth's own defaults, and set like our sketch, at 16 kHz without reverb or chorus.
"""

import json
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from harness import DESCANT, compare, figure, process, race
from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

import descant
from descant.audio.features import BANDS, COEFFICIENTS, FRAME, HOP
from descant.audio.fonts import small_soundfont
from descant.audio.sketch import SKETCH_RATE
from descant.models.critic.audio_features import score_times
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


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "out")
        start = time.perf_counter()
        memory = process(DESCANT, "evolve", "--seed", "1", "-o", folder)()
        ours = time.perf_counter() - start
        songs = json.loads((folder / "evolution.json").read_text())["songs"]
        scores = [heard(descant.read(folder / song["file"])) for song in songs]
        sample = [descant.write(s, Path(name, f"{n}.mid"))[0] for n, s in enumerate(scores[::10])]
        seconds = sum(score.seconds for score in scores)
        scale = seconds / sum(score.seconds for score in scores[::10])
        job = f"Evolve: {len(songs)} songs, {seconds / 3600:.1f} hours of audio judged"
        one_thread = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        with ProcessPoolExecutor(cpu_count(), env=one_thread) as pool:

            def peer(settings, paths):
                list(pool.map(partial(measure, settings), paths))

            peer(SETTINGS["dry at 16 kHz"], sample[: 2 * cpu_count()])
            for label, settings in SETTINGS.items():
                (theirs,) = race(partial(peer, settings, sample), rounds=1)
                compare(job, ours, f"FluidSynth {label}, and librosa", theirs * scale, target=5)
        figure("Peak memory of a process, evolve", f"{memory:.0f} MB", "under 1 GB")


if __name__ == "__main__":
    main()
