"""The built-in synthesizer beside FluidSynth, with the small soundfont and the best installed.

    python benchmarks/quality/sound.py [programs] [pieces] [--pictures FOLDER]

Programs: each of the 128 plays three notes across its range at three velocities, and the standard
kit each of its drums. The level is the RMS of all its notes. The pitch is the shift that best
lines up the two spectra of a note, which also serves for bells and noises. FluidSynth's chorus
can be several times as loud as its input, so a second run is without the font's chorus sends.
Pieces: 30 seconds from the middle of band, piano and orchestral files of the test split. Both
play as they come, with their own reverb. The spectrograms have 128 mel bands to 16 kHz, and reach
80 dB under their peak.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import librosa
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from harness import data_files

import descant
from descant import audio
from descant.audio import RATE
from descant.audio.fonts import default_soundfont, small_soundfont
from descant.audio.synth import open_soundfont
from descant.audio.synth.generators import CHORUS_SEND
from descant.score import Score, Track, cut, join
from descant.score.general_midi import compass

SYNTHS = ("builtin", "fluidsynth")
FOLDERS = {"band": "band/", "piano": "piano/", "orchestra": "classical/orchestra/"}
PIECES, SECONDS = 4, 30
NOTE_TICKS, NOTE_SECONDS = 1920, 2
BATCH = 16  # programs in one score


def both(score, font):
    return [audio.excerpt(score, 0, score.seconds, soundfont=font, synth=s) for s in SYNTHS]


def decibels_apart(ours, theirs):
    return 10 * np.log10((np.square(ours).sum() + 1e-12) / (np.square(theirs).sum() + 1e-12))


def cents_apart(ours, theirs):
    hertz = 30 * 2 ** (np.arange(9 * 1200) / 1200)
    spectra = []
    for sound in (ours, theirs):
        spectrum = np.abs(np.fft.rfft(sound.mean(axis=1) * np.hanning(len(sound)), 8 * RATE))
        spectra.append(np.interp(hertz, np.arange(len(spectrum)) / 8, spectrum))
    shifts = np.arange(-150, 151)
    return shifts[np.correlate(np.pad(spectra[0], 150), spectra[1], "valid").argmax()]


def in_turn(notes, **settings):
    rows = [(n * NOTE_TICKS, n * NOTE_TICKS + 960, *note) for n, note in enumerate(notes)]
    return Score([Track.of(rows, **settings)], end_tick=len(notes) * NOTE_TICKS)


def without_chorus(font, folder):
    """A copy of `font` in which no zone sends to the chorus."""
    data = bytearray(font.read_bytes())
    for name in ("pgen", "igen"):
        table = open_soundfont(font).tables[name]
        dry = table.copy()
        dry["amount"][dry["number"] == CHORUS_SEND] = 0
        data = data.replace(table.tobytes(), dry.tobytes())
    (path := Path(folder, f"{font.stem}-without-chorus{font.suffix}")).write_bytes(data)
    return path


def trial(program):
    keys = np.rint(np.interp([0.25, 0.5, 0.75], [0, 1], compass(program)[:2])).astype(int)
    return list(zip(keys, (110, 60, 90), strict=True))


def programs(font):
    levels, pitches = [], []
    for first in range(0, 128, BATCH):
        batch = range(first, first + BATCH)
        sounds = both(join([in_turn(trial(program), program=program) for program in batch]), font)
        by_note = (sound.reshape(BATCH, -1, NOTE_SECONDS * RATE, 2) for sound in sounds)
        for ours, theirs in zip(*by_note, strict=True):
            levels.append(decibels_apart(ours, theirs))
            held = zip(ours[:, :RATE], theirs[:, :RATE], strict=True)
            pitches.append(max((cents_apart(a, b) for a, b in held if b.max() > 1e-3), key=abs))
    kit = both(in_turn([(key, 100) for key in range(35, 82)], is_drum=True), font)
    drums = list(map(decibels_apart, *(sound.reshape(-1, NOTE_SECONDS * RATE, 2) for sound in kit)))
    for name, values, limit in (("dB", levels, 3), ("cents", pitches, 10), ("dB, drums", drums, 3)):
        beyond = {n: round(float(v), 1) for n, v in enumerate(values) if abs(v) > limit}
        median, worst = np.percentile(np.abs(values), [50, 100])
        print(f"{font.name}: median {median:.2f}, worst {worst:.1f} {name}; past {limit}: {beyond}")


def spectrogram(sound):
    power = librosa.feature.melspectrogram(y=sound.mean(axis=1), sr=RATE, fmax=16_000)
    return librosa.power_to_db(power, top_db=80)


def pieces(font, pictures):
    for kind, folder in FOLDERS.items():
        paths = data_files(folder, split="test")
        found = []
        for path in paths[:: len(paths) // PIECES][:PIECES]:
            score = descant.read(path)
            start = max(score.seconds - SECONDS, 0) / 2
            sounds = both(cut(score, *score.to_ticks([start, start + SECONDS]).tolist()), font)
            found.append(np.corrcoef(*(spectrogram(sound).ravel() for sound in sounds))[0, 1])
            if pictures:
                draw(sounds, pictures / f"{font.stem}-{kind}-{len(found)}.png")
        print(f"{font.name}, {kind}: correlations {np.round(found, 3).tolist()}")


def draw(sounds, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(16, 9), layout="constrained")
    shown = [spectrogram(sound[: 8 * RATE]) for sound in sounds]
    for axes, name, image in zip(figure.subplots(2), SYNTHS, shown, strict=True):
        axes.imshow(image, origin="lower", aspect="auto", vmin=shown[1].min(), vmax=shown[1].max())
        axes.set_title(name)
    figure.savefig(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["programs", "pieces"])
    parser.add_argument("--pictures", type=Path)
    arguments = parser.parse_args()
    for font in dict.fromkeys([small_soundfont(), default_soundfont()]):
        if "programs" in arguments.parts:
            programs(font)
            with tempfile.TemporaryDirectory() as folder:
                programs(without_chorus(font, folder))
        if "pieces" in arguments.parts:
            pieces(font, arguments.pictures)
