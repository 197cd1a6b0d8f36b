"""Reading and writing notation, and inspecting a folder, beside music21, Verovio and pretty_midi.

Every fourth file of musicxml/ is read, and written again from each program's own score. Verovio,
which is written in C++, only loads the files, and its score has no sounding times yet. The ABC
tunes are a book of reels that comes with music21. Imports are done beforehand.
"""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import pretty_midi
import verovio
from harness import DATA, DESCANT, compare, data_files, figure, process, race
from music21 import common, converter

import descant
from descant.formats import parse


def each(job, items):
    return lambda: [job(item) for item in items]


def main():
    warnings.simplefilter("ignore")
    verovio.enableLog(verovio.LOG_OFF)
    parse_with_music21 = partial(converter.parse, forceSource=True)
    paths = [str(path) for path in sorted(DATA.glob("musicxml/*.mxl"))[::4]]
    jobs = (descant.read, parse_with_music21, verovio.toolkit().loadFile)
    ours, slow, fast = race(*(each(job, paths) for job in jobs), rounds=2)
    compare("Read MusicXML", ours, "music21", slow)
    compare("Read MusicXML", ours, "Verovio", fast)

    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out.musicxml")
        ours, theirs = race(
            each(partial(descant.write, path=out), each(descant.read, paths)()),
            each(lambda score: score.write("musicxml", out), each(parse_with_music21, paths)()),
            rounds=1,
        )
        compare("Write MusicXML", ours, "music21", theirs)
        (seconds,) = race(process(DESCANT, "convert", paths[0], "-o", out))
        figure("`descant convert song.mxl -o song.musicxml`, whole process", f"{seconds:.2f} s")

    tunes = sorted(Path(common.getCorpusFilePath(), "ryansMammoth").glob("*Reel.abc"))[:40]
    read = each(lambda path: parse(path.read_bytes(), path.name), tunes)
    ours, theirs = race(read, each(parse_with_music21, tunes), rounds=2)
    compare(f"Read {len(tunes)} ABC tunes", ours, "music21", theirs)

    songs = [str(path) for path in data_files("band/")[::5]]
    load = each(pretty_midi.PrettyMIDI, [s for s in songs if opens_in_pretty_midi(s)])
    ours, theirs = race(partial(descant.inspect, songs, jobs=1), load, rounds=1)
    compare(f"Inspect {len(songs)} songs", ours, "pretty_midi, reading only", theirs)


def opens_in_pretty_midi(path):
    try:
        return bool(pretty_midi.PrettyMIDI(path))
    except (OSError, ValueError, EOFError):
        return False


if __name__ == "__main__":
    main()
