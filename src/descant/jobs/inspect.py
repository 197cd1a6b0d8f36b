"""What a file, a collection or a model holds."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from descant import corpus, files, formats, models, progress
from descant.corpus.executor import mapped
from descant.corpus.reading import Skips, content
from descant.errors import DescantError
from descant.files import StrPath
from descant.jobs.inspect_options import InspectOptions
from descant.jobs.outputs import Paths, as_score
from descant.midi import encode_midi
from descant.models.base import Model
from descant.options import build, flag
from descant.score import DRUMS, Key, Piece, Score, instrument_name, pitch_name
from descant.theory import find_key, find_roles, guess_sections, has_grid

Report = dict[str, Any]
_DEFAULT_TOP = 10


def inspect(inputs: corpus.Inputs | Model, *, output: Paths = None, **options: Any) -> Report:
    """Summarise a piece, a collection or a model, as plain values and lists of dicts.

    `options` are the fields of `InspectOptions`. For a model, `output` names pictures of its
    tables. With `events`, the report lists the MIDI messages of one piece instead.
    """
    if options.get("piece") is not None:
        options["piece"] = str(options["piece"])
    settings = build(InspectOptions, options, "inspect")
    given, pictures = corpus.as_list(inputs), corpus.as_list(output)
    if len(given) == 1 and _is_model(given[0]):
        _refuse(settings, ("events", "piece"), "a file of music")
        files.check_outputs(pictures, given)
        report: Report = models.load(given[0]).describe(settings.top or _DEFAULT_TOP)
        _draw(report, pictures)
        return report
    if pictures:
        raise DescantError("-o draws a model's tables. For a picture of music, use convert.")

    with corpus.gathered(given) as sources:
        source = sources[0]
        is_folder = not source.piece and os.path.isdir(given[0])
        if len(sources) > 1 or (is_folder and not (settings.events or settings.piece)):
            _refuse(settings, ("events", "piece"), "one file")
            return _collection(sources, settings)
        if settings.events and not settings.piece and _is_midi(source):
            return _events(source.shown, content(source))
        if source.path and (settings.piece or settings.events):
            pieces = [Piece(as_score(source.path, settings.piece, settings.seed))]
        else:
            pieces = corpus.pieces_of(source)
    if len(pieces) > 1:
        rows = [_row(piece.name, piece.score) for piece in pieces]
        return _totals(rows, 1, [], settings.top or _DEFAULT_TOP)
    _refuse(settings, ("top",), "a model or a collection")
    score = pieces[0].score
    if settings.events:
        return _events(source.shown, encode_midi(score))
    return {"file": source.shown} | _summary(score)


def _is_model(item: object) -> bool:
    if not isinstance(item, str | os.PathLike):
        return isinstance(item, Model)
    name = os.fspath(item).lower()
    # A folder called band is inspected as band/ or ./band.
    return name.endswith(".descant") or (isinstance(item, str) and name in models.KINDS)


def _is_midi(source: corpus.Source) -> bool:
    reader = formats.READERS.get(Path(source.name).suffix.lower(), "midi:read")
    return not source.piece and reader == "midi:read"


def _refuse(settings: InspectOptions, names: Sequence[str], needed: str) -> None:
    for name in names:
        if getattr(settings, name):
            raise DescantError(f"{flag(name)} needs {needed}. Leave it out, or give that.")


def _events(name: str, data: bytes) -> Report:
    from descant.midi.listing import list_messages

    try:
        return {"file": name, "events": list_messages(data)}
    except DescantError as error:
        raise DescantError(f"cannot read {name}: {error}") from error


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


def _summary(score: Score) -> Report:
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


def _collection(sources: list[corpus.Source], settings: InspectOptions) -> Report:
    rows: list[Report] = []
    skips = Skips(len(sources))
    results = mapped(_rows, sources, jobs=settings.jobs, batch=16)
    for result in progress.tracked(results, "Reading", len(sources)):
        if isinstance(result, str):
            skips.add(result)
        else:
            rows += result
    return _totals(rows, len(sources), skips.causes, settings.top or _DEFAULT_TOP)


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


def _draw(report: Report, pictures: list[StrPath]) -> None:
    """Draw each table that has names and numbers: its first column of each."""
    if not pictures:
        return
    from descant.plots import bar_chart, save_figure

    panels = {}
    for title, rows in report.items():
        if isinstance(rows, list) and rows and isinstance(rows[0], dict):
            names = [name for name, value in rows[0].items() if isinstance(value, str)]
            numbers = [name for name, value in rows[0].items() if type(value) in (int, float)]
            if names and numbers:
                heading = f"{title}: {numbers[0]}".replace("_", " ").capitalize()
                panels[heading] = {row[names[0]]: row[numbers[0]] for row in rows}
    if not panels:
        raise DescantError(f"a {report['kind']} model has no table to draw. Leave out -o.")
    figure = bar_chart(panels)
    for path in pictures:
        progress.wrote(save_figure(figure, path))
