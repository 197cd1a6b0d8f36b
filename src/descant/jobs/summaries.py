"""What `inspect` says of one score, and of many."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from descant import corpus, progress
from descant.corpus.executor import mapped
from descant.corpus.reading import Skips
from descant.errors import DescantError
from descant.score import DRUMS, Key, Piece, Score, instrument_name, pitch_name
from descant.theory import find_key, find_roles, guess_sections, has_grid

Report = dict[str, Any]


def _meter(score: Score) -> str:
    """The meter that holds for longest."""
    spans = np.diff(score.meters.tick, append=score.end_tick).tolist()
    lengths: Counter[str] = Counter()
    for (_, beats, unit), span in zip(score.meters, spans, strict=True):
        lengths[f"{beats}/{unit}"] += span
    return lengths.most_common(1)[0][0]


def _key(score: Score) -> Key | None:
    pitched = any(len(track) and not track.is_drum for track in score.tracks)
    return find_key(score) if pitched else None


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


def of_score(score: Score) -> Report:
    """The key, tempo, meter, length, tracks and sections of `score`."""
    key, bpm, signature = _key(score), score.tempos.bpm, score.key_signature
    meters = dict.fromkeys(f"{beats}/{unit}" for _, beats, unit in score.meters)
    tracks = [
        {
            "track": number,
            "name": track.name,
            "instrument": track.instrument,
            "role": role,
            "notes": len(track),
            "range": "-".join(pitch_name(int(f(track.pitch)), key) for f in (np.min, np.max))
            if len(track) and not track.is_drum
            else None,
        }
        | ({"syllables": len(track.lyrics)} if len(track.lyrics) else {})
        for number, (track, role) in enumerate(zip(score.tracks, find_roles(score), strict=True), 1)
    ]
    return {
        "title": score.title,
        "copyright": score.copyright,
        "key": key and str(key),
        "key_signature": str(signature) if signature and signature != key else None,
        "tempo": round(score.tempo, 2),
        "tempo_range": [round(float(f(bpm)), 2) for f in (np.min, np.max)] * (len(bpm) > 1),
        "meter": _meter(score),
        "meters": list(meters) * (len(meters) > 1),
        "length": _clock(score.seconds),
        "seconds": round(score.seconds, 3),
        "bars": score.bars,
        "pickup_quarters": score.pickup / score.ticks_per_quarter or None,
        "on_a_beat_grid": has_grid(score),
        "notes": score.note_count,
        "chord_symbols": len(score.chords) or None,
        "tracks": tracks,
        "sections": [
            {"section": name, "bar": bar}
            for name, bar in zip(
                score.markers.text, score.bar_at(score.markers.tick).tolist(), strict=True
            )
        ],
        "guessed_sections": _guessed_sections(score),
    }


def _guessed_sections(score: Score) -> list[Report]:
    """The sections that the repeats of a song without markers suggest, named as in `--span`."""
    rows = []
    times: Counter[str] = Counter()
    for section in guess_sections(score) if score.note_count and not len(score.markers) else ():
        times[section.name] += 1
        name = section.name + f" {times[section.name]}" * (times[section.name] > 1)
        first = int(score.bar_at(section.start))
        rows.append({"section": name, "bars": f"{first}-{first + section.bars - 1}"})
    return rows


def _row(name: str, score: Score) -> Report:
    key = _key(score)
    return {
        "piece": name,
        "tracks": len(score.tracks),
        "notes": score.note_count,
        "key": key and str(key),
        "tempo": round(score.tempo, 1),
        "meter": _meter(score),
        "bars": score.bars,
        "seconds": round(score.seconds, 1),
        "programs": sorted({DRUMS if t.is_drum else t.program for t in score.tracks}),
    }


def _rows(source: corpus.Source) -> list[Report] | str:
    """A row for each piece of a file, or why there is none."""
    try:
        pieces = corpus.pieces_of(source)
    except DescantError as error:
        return str(error)
    try:
        return [_row(piece.name, piece.score) for piece in pieces]
    except DescantError as error:
        return f"cannot read {source.shown}: {error}"


def of_collection(sources: list[corpus.Source], top: int, jobs: int | None) -> Report:
    """A row for each piece of `sources`, the `top` keys, meters and instruments, and totals."""
    rows: list[Report] = []
    skips = Skips(len(sources))
    results = mapped(_rows, sources, jobs=jobs, batch=16)
    for result in progress.tracked(results, "Reading", len(sources)):
        if isinstance(result, str):
            skips.add(result)
        else:
            rows += result
    return _totals(rows, len(sources), skips.causes, top)


def of_pieces(pieces: Sequence[Piece], top: int) -> Report:
    """`of_collection`, for the pieces of one file."""
    return _totals([_row(piece.name, piece.score) for piece in pieces], 1, [], top)


def _totals(rows: list[Report], file_count: int, skipped: list[str], top: int) -> Report:
    programs = Counter(program for row in rows for program in row.pop("programs"))
    tallies = {
        "key": Counter(row["key"] for row in rows if row["key"]),
        "meter": Counter(row["meter"] for row in rows),
        "instrument": Counter({instrument_name(p): count for p, count in programs.items()}),
    }
    seconds = sum(row["seconds"] for row in rows)
    return {
        "contents": rows,
        **{
            f"{name}s": [{name: value, "pieces": count} for value, count in tally.most_common(top)]
            for name, tally in tallies.items()
        },
        "skipped": [{"cause": cause} for cause in skipped],
        "files": file_count - len(skipped),
        "pieces": len(rows),
        "notes": sum(row["notes"] for row in rows),
        "length": _clock(seconds),
        "seconds": round(seconds, 1),
    }
