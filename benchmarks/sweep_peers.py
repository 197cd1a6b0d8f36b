"""Each feature as the fastest installed peer does it: a function of an input and an output."""

import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path


def symusic_copy(source, output):
    import symusic

    symusic.Score(source).dump_midi(output)


def symusic_folder(source, output):
    import symusic

    for path in Path(source).iterdir():
        with suppress(RuntimeError):  # it refuses some
            symusic.Score(path).note_num()


def symusic_roll(source, output):
    import numpy as np
    import symusic

    score = symusic.Score(source).resample(24, min_dur=1)
    np.savez_compressed(output, score.pianoroll(["frame"], encode_velocity=True))


def mido_events(source, output):
    import mido

    return [str(message) for message in mido.MidiFile(source)]


@cache
def _verovio():
    import verovio

    verovio.enableLog(verovio.LOG_OFF)
    return verovio.toolkit()


def verovio_midi(source, output):
    _verovio().setOptions({"breaks": "none"})
    _verovio().loadFile(source)
    _verovio().renderToMIDIFile(str(output))


def verovio_pages(source, output):
    _verovio().loadFile(source)
    return [_verovio().renderToSVG(page + 1) for page in range(_verovio().getPageCount())]


def music21_musicxml(source, output):
    from music21 import converter

    converter.parse(source, forceSource=True).write("musicxml", output)


def music21_tune(source, output):
    from music21 import converter

    converter.parse(source, number=3, forceSource=True).write("midi", output)


def pypianoroll_picture(source, output):
    import pypianoroll
    from matplotlib import pyplot

    pypianoroll.plot_pianoroll(pyplot.gca(), pypianoroll.read(source).blend(), xtick="off")
    pyplot.savefig(output)
    pyplot.close()


def fluidsynth(source, output):
    from descant.audio.fonts import small_soundfont

    kind = {".ogg": "oga"}.get(output.suffix, output.suffix[1:])
    options = ["-niq", "-r", "48000", "-T", kind, "-F", output]
    subprocess.run(
        ["fluidsynth", *options, small_soundfont(), source], check=True, capture_output=True
    )


@cache
def _remi():
    import miditok

    config = miditok.TokenizerConfig(use_programs=True, use_tempos=True, use_time_signatures=True)
    return miditok.REMI(config)


def miditok_remi(source, output):
    return _remi().encode(Path(source)).ids


def miditok_folder(source, output):
    paths = sorted(Path(source).resolve().iterdir())
    _remi().tokenize_dataset(paths, output, verbose=False, parallel_workers_size=1)


def muspy_measures(source, output):
    import muspy

    measures = muspy.pitch_range, muspy.pitch_class_entropy, muspy.scale_consistency
    for path in Path(source).iterdir():
        with suppress(OSError, ValueError, EOFError):  # it refuses some
            song = muspy.read_midi(path)
            for measure in (*measures, muspy.polyphony, muspy.empty_beat_rate):
                measure(song)
