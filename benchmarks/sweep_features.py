"""The table of features that the sweep times. A new feature is one row."""

from collections.abc import Callable
from typing import NamedTuple

import sweep_peers as peers
from sweep_inputs import (
    ABC,
    BARS,
    BOOK,
    CHOIR,
    CHOIRS,
    CHORDPRO,
    FILES,
    GUITAR_PRO,
    MELODY,
    MUSICXML,
    NOTHING,
    PIANO,
    SCORE,
    SONG,
    SONGS,
    SOUND,
    STYLES,
    Input,
    tokens,
)

KINDS = ("band", "hmm", "chorale", "riff", "transformer", "critic")
LYRICS = "Over the hills and far away the river runs to meet the day"


class Feature(NamedTuple):
    name: str
    input: Input
    command: str
    """As typed, with IN for the input and N for its size. The library's call follows from it."""
    studio: str = ""
    """The name of the studio's request, in `sweep_doors`."""
    peer: tuple[str, Callable] | None = None
    """A peer that does only a part of the job says so in its name."""
    growth: float = 10
    """How many times the work a ten-times input needs."""
    call: bool = True
    """False where the library has no such call, or would only repeat seconds of the same work."""


def _convert(name, source, output, peer=None):
    opens = source.suffix != ".mid" and output == "x.mid"
    return Feature(name, source, f"convert IN -o {output}", "open" if opens else "export", peer)


def _both_ways(name, source, peer=None):
    yield Feature(f"encode {name}", source, f"encode IN --as {name} -o x.npz", peer=peer)
    yield Feature(f"decode {name}", tokens(source, name), "decode IN -o x.mid")


def _generate(kind, source=BARS):
    command = f"generate {kind} --bars N --seed 1 -o x.mid"
    return Feature(f"generate {kind}", source, command, "task")


def _edit(name, command, source=SONG, growth=3):
    """A few bars of a long song need little more than it takes to read and write the rest."""
    return Feature(name, source, f"{command} --seed 1 -o x.mid", "task", growth=growth)


def _train(kind, source, options=""):
    command = f"train {kind} IN {options} -o x.descant"
    return Feature(f"train {kind}", source, command, call=len(source.sizes) > 1)


_FLUIDSYNTH = ("FluidSynth", peers.fluidsynth)
_VEROVIO = ("Verovio", peers.verovio_midi)
_ONE_TUNE = ("music21", peers.music21_tune)
_ROLL = ("Pypianoroll", peers.pypianoroll_picture)
_PAGES = ("Verovio, to SVG only", peers.verovio_pages)
_MUSIC21 = ("music21", peers.music21_musicxml)
_VIEWS = ("lead", "chart", "tab", "words")
_CLIP = SOUND.sized(2, 10, 100)
_FEW = SONGS.sized(20)

FEATURES = [
    Feature("help", NOTHING, "--help", call=False),
    Feature("help of generate", NOTHING, "generate --help", call=False),
    Feature("help of train", NOTHING, "train --help", call=False),
    *(Feature(f"load {kind}", NOTHING, f"inspect {kind}") for kind in KINDS),
    Feature("MIDI to MIDI", SONG, "convert IN -o x.mid", "open", ("symusic", peers.symusic_copy)),
    Feature("transpose a part", SONG, "convert IN --transpose 3 --span 3-6 -o x.mid"),
    _convert("MusicXML in", MUSICXML, "x.mid", _VEROVIO),
    _convert("ABC in", ABC, "x.mid", _VEROVIO),
    Feature("ABC, one tune of a book", BOOK, "convert IN --piece 3 -o x.mid", peer=_ONE_TUNE),
    _convert("MusicXML out", SCORE, "x.musicxml", _MUSIC21),
    _convert("MusicXML of a band", SONG, "x.mxl"),
    _convert("MusicXML of a pianist", PIANO, "x.musicxml"),
    _convert("ABC out", SCORE, "x.abc"),
    _convert("ABC of a band", SONG, "x.abc"),
    _convert("Guitar Pro out", SONG, "x.gp5"),
    _convert("Guitar Pro in", GUITAR_PRO, "x.mid"),
    _convert("ChordPro out", SONG, "x.cho"),
    _convert("ChordPro in", CHORDPRO, "x.mid"),
    _convert("tablature", SONG, "x.tab"),
    _convert("piano roll, PNG", SONG, "x.png", _ROLL),
    _convert("piano roll, SVG", SONG, "x.svg", _ROLL),
    _convert("waveform", _CLIP, "x.png --view wave"),
    _convert("staff, PNG", MUSICXML.sized(8, 20, 200), "x.png --view staff"),
    _convert("PDF", MUSICXML.sized(8, 20, 200), "x.pdf", _PAGES),
    _convert("hymn, MusicXML", CHOIR, "x.musicxml --view hymn", _MUSIC21),
    _convert("lead sheet, MusicXML", SONG, "x.musicxml --view lead"),
    _convert("chart, MusicXML", SONG, "x.musicxml --view chart"),
    _convert("tablature, MusicXML", SONG, "x.musicxml --view tab"),
    _convert("parts, MusicXML", SCORE, "x.musicxml --parts", _MUSIC21),
    _convert("hymn, PDF", CHOIR.sized(8, 20, 200), "x.pdf --view hymn"),
    *(_convert(f"{view}, PDF", SONG.sized(8, 50, 500), f"x.pdf --view {view}") for view in _VIEWS),
    _convert("WAV", SOUND, "x.wav", _FLUIDSYNTH),
    _convert("FLAC", _CLIP, "x.flac", _FLUIDSYNTH),
    _convert("OGG", _CLIP, "x.ogg", _FLUIDSYNTH),
    _convert("MP3", _CLIP, "x.mp3"),
    Feature("WAV and FLAC at once", _CLIP, "convert IN -o x.wav -o x.flac"),
    _convert("stems", _CLIP, "x.wav --stems"),
    Feature("play a bar", SONG, "", "sound", growth=3),
    Feature("save a project", SONG, "", "save"),
    Feature("inspect a song", SONG, "inspect IN"),
    Feature("inspect events", SONG, "inspect IN --events", peer=("mido", peers.mido_events)),
    Feature(
        "inspect a folder",
        FILES,
        "inspect IN",
        peer=("symusic, reading only", peers.symusic_folder),
    ),
    *_both_ways("remi", SONG, ("MidiTok", peers.miditok_remi)),
    *_both_ways("roll", SONG, ("symusic", peers.symusic_roll)),
    *_both_ways("musegan", SONG),
    *_both_ways("performance", PIANO),
    Feature("prepare", FILES, "prepare IN --as remi -o x", peer=("MidiTok", peers.miditok_folder)),
    Feature("evaluate", FILES, "evaluate IN", peer=("MusPy", peers.muspy_measures)),
    Feature("evaluate against", SONGS, "evaluate IN --against IN"),
    *(
        Feature(f"evaluate by {kind}", SONG, f"evaluate IN --model {kind}")
        for kind in ("band", "hmm", "riff", "transformer", "critic")
    ),
    Feature("evaluate by chorale", CHOIR, "evaluate IN --model chorale"),
    Feature("check", CHOIR, "check IN", "check"),
    _edit("harmonize", "harmonize IN", MELODY, growth=10),
    _generate("band"),
    _generate("hmm"),
    *(_generate(kind, BARS.sized(4, 16, 160)) for kind in ("chorale", "riff", "transformer")),
    _edit("continue", "continue IN --bars 4"),
    _edit("continue a riff", "continue IN --bars 4 --model riff"),
    _edit("redo four bars", "redo IN --track 4 --span 3-6"),
    Feature("arrange", MELODY.sized(8, 80, 800), "arrange IN --style pop --seed 1 -o x.mid"),
    Feature("arrange like a song", SONG, "arrange --chords C --like IN --seed 1 -o x.mid"),
    _edit("accompany", "accompany IN --add bass,drums", MELODY, growth=10),
    Feature("remix", SONGS.sized(2, 10, 100), "remix IN --seed 1 -o x.mid"),
    Feature("sing", MELODY.sized(2, 8, 80), f"sing IN --lyrics '{LYRICS}' -o x.mp3", "sing"),
    Feature(
        "evolve",
        Input("population", "songs", (4, 5, 50)),
        "evolve --population N --generations 1 --count 1 --bars 8 --seed 1 -o x",
    ),
    _train("band", SONGS),
    _train("hmm", FILES),
    _train("critic", STYLES),
    _train("chorale", CHOIRS, "--steps 2 --seed 1"),
    _train("riff", _FEW, "--steps 2 --seed 1"),
    _train("transformer", _FEW, "--from transformer --steps 2 --seed 1"),
]
