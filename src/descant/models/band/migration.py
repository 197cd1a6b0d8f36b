"""Model files of Descant 0.2.0, which hold passages of their songs where later ones hold counts."""

from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from descant.models.band.grid import QUARTER
from descant.score import DRUMS, Chord, Key, Meter, Meters, Piece, Score, Tempos, Texts, Track

_COLUMNS = {
    "songs": ("style", "tonic", "minor", "tempo", "numerator", "denominator"),
    "sections": ("song", "name", "bars", "root", "quality"),
    "passages": ("section", "track", "role", "program", "size"),
    "notes": ("step", "length", "pitch", "velocity"),
}
_STEP = QUARTER // 12
_SECTIONS = ("intro", "verse", "chorus", "bridge", "ending")
_QUALITIES = ("", "m", "dim", "7")
_LEAD = 3  # among the roles


def stored_pieces(styles: list[str], arrays: Mapping[str, NDArray[Any]]) -> Iterator[Piece]:
    """Each song of such a file, as a score of the sections that it kept, with their chords."""
    songs, sections, passages, notes = (_table(arrays, name) for name in _COLUMNS)
    bar_ticks = (4 * QUARTER * songs.numerator // songs.denominator)[sections.song]
    lengths = sections.bars * bar_ticks
    offsets = lengths.cumsum() - lengths
    section_start = offsets - offsets[sections.song.searchsorted(sections.song)]
    passage = np.arange(len(passages.size)).repeat(passages.size)
    start = section_start[passages.section[passage]] + _STEP * notes.step
    rows = np.column_stack([start, start + _STEP * notes.length, notes.pitch, notes.velocity])
    song_of_note = sections.song[passages.section[passage]]

    for song, style in enumerate(songs.style.tolist()):
        own = slice(*song_of_note.searchsorted([song, song + 1]))
        track_of_note = passages.track[passage[own]]
        tracks = []
        for track, first in zip(*np.unique(track_of_note, return_index=True), strict=True):
            program, role = (int(c[passage[own][first]]) for c in (passages.program, passages.role))
            name, played = "Melody" * (role == _LEAD), rows[own][track_of_note == track]
            tracks.append(
                Track(*played.T, name=name, program=program % DRUMS, is_drum=program == DRUMS)
            )
        kept = (sections.song == song).nonzero()[0].tolist()
        symbols = [
            (
                section_start[row] + half * bar_ticks[row] // 2,
                str(Chord(int(sections.root[row, half]), _QUALITIES[sections.quality[row, half]])),
            )
            for row in kept
            for half in range(2 * sections.bars[row])
        ]
        score = Score(
            tuple(tracks),
            ticks_per_quarter=QUARTER,
            tempos=Tempos.of((0, float(songs.tempo[song]))),
            meters=Meters.of((0, *Meter(songs.numerator[song], songs.denominator[song]))),
            markers=Texts(section_start[kept], [_SECTIONS[name] for name in sections.name[kept]]),
            chords=Texts.of(*symbols).changes(),
            end_tick=int(lengths[kept].sum()),
        )
        key = Key.on(int(songs.tonic[song]), bool(songs.minor[song]))
        yield Piece(score.with_key(key), name=f"song {song + 1}", style=styles[style])


def _table(arrays: Mapping[str, NDArray[Any]], name: str) -> SimpleNamespace:
    columns = {column: arrays[f"{name}.{column}"] for column in _COLUMNS[name]}
    if len({len(column) for column in columns.values()}) > 1:
        raise ValueError(f"the columns of its {name} differ in length")
    wide = {"f": np.float64, "u": np.int64}
    return SimpleNamespace(
        **{k: column.astype(wide[column.dtype.kind]) for k, column in columns.items()}
    )
