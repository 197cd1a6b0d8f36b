"""The sweep's inputs: three sizes of each kind, from music that no other benchmark singles out.

A long piece is a shorter one played again and again, a semitone higher each time, so that ten
times the length is ten times the same work. A folder is an even sample of the data.
"""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from harness import DATA, data_files

import descant

BAND = DATA / "band/freedoom/d_e3m6.mid"
QUARTET = DATA / "musicxml/Mayer_String_Quartet_in_G_minor_Op_14_sq7070319.mxl"
CHORALES = DATA / "chorales/Jsb16thSeparated.json"
TUNE = "|: d2fd Adfa | g2eg fdBd | (3cde ac Bdgf | e>c A<G F2D2 | [DA]2 ^G>A B=cde | f4 d3z :|"


class Input(NamedTuple):
    name: str
    unit: str
    sizes: tuple[int, ...]
    suffix: str = ""
    make: Callable[[Path, int], object] | None = None
    """Without this there is no file, and the size is the value of an option."""

    def at(self, size):
        """The name of the file or folder of this size, made in the working folder if it is new."""
        if not self.make:
            return None
        path = Path(f"{self.name}-{size}{self.suffix}")
        if not path.exists():
            self.make(path, size)
        return str(path)

    def sized(self, *sizes):
        return self._replace(sizes=sizes)


def _bars(passage, bars):
    """`bars` bars of `passage`, over and over."""
    rounds = range(-(-bars // passage.bars))
    long = descant.score.join([descant.score.transpose(passage, n % 7) for n in rounds])
    return descant.score.cut(long, 0, long.bar_start(bars + 1))


def _passage(path, first, last, **options):
    return descant.convert(path, span=f"{first}-{last}", **options)


def _song(path, bars):
    descant.write(_bars(_passage(BAND, 9, 58), bars), path)


def _seconds(path, seconds, **options):
    """A bar lasts two seconds."""
    descant.write(_bars(_passage(BAND, 17, 31, tempo=120, **options), seconds // 2), path)


def _quartet(path, bars):
    descant.write(_bars(_passage(QUARTET, 1, 50), bars), path)


def _performance(path, minutes):
    whole = descant.read(data_files("piano/giantmidi/")[9])
    minute = descant.score.cut(whole, 0, whole.to_ticks(60))
    descant.write(descant.score.join([minute] * minutes), path)


def _hymn(path, bars, voices):
    hymn = descant.score.join([descant.read(CHORALES, piece=piece) for piece in (11, 12)])
    descant.write(_bars(hymn.replace(tracks=hymn.tracks[:voices]), bars), path)


def _tunes(path, bars, count=1):
    tune = "\n".join(["M:4/4", "L:1/8", "K:D", *[TUNE] * (bars // 6)])
    path.write_text("".join(f"X:{number + 1}\n{tune}\n\n" for number in range(count)))


def _folder(path, count, folders):
    files = data_files(*folders)
    path.mkdir()
    for index in range(count):
        shutil.copy(files[index * len(files) // count], path / f"{index}.mid")


def _styles(path, count):
    path.mkdir()
    for style in ("band", "classical"):
        _folder(path / style, count // 2, [f"{style}/"])


def _chorales(path, count):
    for piece in range(1, count + 1):
        descant.convert(CHORALES, piece=piece, output=path / f"{piece}.mid")


def tokens(source, name):
    """`source` in the encoding called `name`."""

    def make(path, size):
        descant.encode(source.at(size), name, output=path)

    return source._replace(name=f"{source.name}-{name}", suffix=".npz", make=make)


NOTHING = Input("nothing", "", (1,))
BARS = Input("bars", "bars", (8, 64, 640))
SONG = Input("song", "bars of a band", (8, 100, 1000), ".mid", _song)
SOUND = Input("sound", "s of a band", (4, 30, 300), ".mid", _seconds)
SCORE = Input("quartet", "bars of a quartet", (8, 50, 500), ".mid", _quartet)
MUSICXML = SCORE._replace(suffix=".musicxml")
GUITAR_PRO = SONG._replace(suffix=".gp5")
CHORDPRO = SONG._replace(suffix=".cho")
ABC = Input("tune", "bars of a tune", (6, 60, 600), ".abc", _tunes)
BOOK = Input("book", "tunes", (10, 100, 1000), ".abc", lambda path, n: _tunes(path, 18, n))
PIANO = Input("piano", "min of a pianist", (1, 6, 60), ".mid", _performance)
MELODY = Input("melody", "bars of a tune", (4, 16, 160), ".mid", partial(_hymn, voices=1))
CHOIR = Input("choir", "bars of a choir", (8, 50, 500), ".mid", partial(_hymn, voices=4))
FILES = Input(
    "files", "files", (5, 50, 500), "", partial(_folder, folders=("band/", "classical/", "piano/"))
)
STYLES = Input("styles", "files in two styles", (12,), "", _styles)
CHOIRS = Input("chorales", "chorales", (8,), "", _chorales)
SONGS = Input("songs", "band songs", (3, 20, 200), "", partial(_folder, folders=("band/",)))
