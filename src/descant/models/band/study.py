"""What one training song teaches: its form, and the chords and parts of its main sections."""

from dataclasses import dataclass

import numpy as np

from descant.models.band.grid import STEPS, UNIT, Meter
from descant.score import DRUMS, Ints, Meters, Score, Track, apply_pedal
from descant.theory import ROLES, TRIADS, Section, find_chords, find_key, find_roles
from descant.theory.sections import repeated_sections

NAMES = ("intro", "verse", "chorus", "bridge", "ending")
_KEYBOARDS = (*range(8), *range(16, 24), 46)
_EFFECTS = (47, *range(112, 128))  # timpani too: their pitches follow no chord
_LONGEST = 255
_GRIDS = np.array([3, 4, 2])  # sixteenths, triplet eighths, triplet sixteenths
_GRID_COSTS = np.array([0, 0.3, 0.75])


@dataclass(frozen=True)
class Study:
    """A song as rows for the tables of `Library`. Row numbers count within the song."""

    song: dict[str, float]
    form: dict[str, Ints]
    sections: dict[str, Ints]
    passages: dict[str, Ints]
    notes: dict[str, Ints]


def study(score: Score) -> Study:
    """Take apart a song that has notes and a beat grid."""
    score = _in_usual_bars(score)
    key = find_key(score)
    lengths = np.diff(np.minimum(score.meters.tick, score.end_tick), append=score.end_tick)
    meter = Meter(*list(score.meters)[int(lengths.argmax())][1:])
    form = repeated_sections(score)
    chosen = _main_sections(score, form, meter)
    starts = np.array([section.start for section in chosen])
    bars = np.array([UNIT if section.bars >= UNIT else UNIT // 2 for section in chosen])

    # A band's riffs pass through notes that are no chords.
    harmony = find_chords(
        score,
        key=key,
        inertia=2.5 if any(t.is_drum for t in score.tracks) else 1,
        vocabulary=TRIADS,
    )
    halves = starts[:, None] + np.arange(2 * UNIT) * meter.bar * score.ticks_per_quarter // 24
    rows = harmony.row_at(halves + 1)
    tracks, roles = _parts(score)
    passages, notes = _passages(tracks, starts, bars * meter.bar, score.ticks_per_quarter)
    letters = [section.letter for section in form]
    tempos = (
        score.tempos.bpm[score.tempos.row_at([*starts, score.all_notes()[-1, 0]])] / score.tempo
    )
    return Study(
        song={
            "tonic": key.tonic,
            "minor": key.minor,
            "tempo": score.tempo,
            "last_tempo": tempos[-1],
            "numerator": meter.numerator,
            "denominator": meter.denominator,
        },
        form={
            "name": np.array([NAMES.index(section.name) for section in form], np.int64),
            "bars": np.array([section.bars for section in form], np.int64),
        },
        sections={
            "name": np.array([NAMES.index(section.name) for section in chosen]),
            "bars": bars,
            "returns": np.array([max(letters.count(section.letter), 1) for section in chosen]),
            "tempo": np.rint(100 * tempos[:-1].clip(0.1, 10)).astype(np.int64),
            "root": harmony.root[rows],
            "quality": harmony.quality[rows],
        },
        passages=passages
        | {
            "role": np.array([ROLES.index(role) for role in roles], np.int64)[passages["track"]],
            "program": np.array([DRUMS if t.is_drum else t.program for t in tracks], np.int64)[
                passages["track"]
            ],
        },
        notes=notes,
    )


def _in_usual_bars(score: Score) -> Score:
    """`score` in bars of three to seven quarters, so that 2/4, 2/2 and 8/4 all count as 4/4."""
    meters = []
    for tick, numerator, denominator in score.meters:
        eighths = 8 * numerator / denominator
        eighths *= 2 ** max(np.ceil(np.log2(6 / eighths)), min(np.floor(np.log2(14 / eighths)), 0))
        compound = denominator >= 8 and numerator % 3 == 0 and eighths % 3 == 0
        eighths = int(eighths) if eighths % 1 == 0 else 8
        meters.append((tick, eighths, 8) if compound or eighths % 2 else (tick, eighths // 2, 4))
    return score.replace(meters=Meters.of(*meters))


def _main_sections(score: Score, form: list[Section], meter: Meter) -> list[Section]:
    """The fullest time of each section that is in `meter`; of many, those that return most."""
    starts = score.all_notes()[:, 0]
    bar_ticks = meter.bar * score.ticks_per_quarter / STEPS

    def fullness(section: Section) -> float:
        return float(np.diff(starts.searchsorted([section.start, section.end]))[0] / section.bars)

    regular = [s for s in form if s.bars >= 4 and abs(s.end - s.start - s.bars * bar_ticks) < 2]
    best = {s.letter: s for s in sorted(regular, key=lambda s: (s.bars >= UNIT, fullness(s)))}
    letters = [section.letter for section in form]
    ranked = sorted(
        (section for section in best.values() if fullness(section)),
        key=lambda s: (s.bars < UNIT, -letters.count(s.letter), s.name == "ending", s.start),
    )
    # Band songs are few, and each of their sections is worth keeping.
    most = 8 if any(track.is_drum for track in score.tracks) and len(score.tracks) < 24 else 3
    opening = int(score.barlines[score.barlines.searchsorted(starts[0], "right") - 1])
    return sorted(ranked[:most], key=lambda s: s.start) or [Section(opening, 0, 4, 0, "verse")]


def _parts(score: Score) -> tuple[list[Track], list[str]]:
    """The tracks with their roles: all drums as one, and a keyboard's outer lines on their own."""
    roles = find_roles(score)
    tracks, parts = [], []
    if drums := [track for track in score.tracks if track.is_drum]:
        tracks, parts = (
            [drums[0].with_notes(*np.concatenate([t.notes for t in drums]).T)],
            ["drums"],
        )
    for track, role in zip(apply_pedal(score).tracks, roles, strict=True):
        if track.is_drum or not len(track) or track.program in _EFFECTS:
            continue
        if track.program in _KEYBOARDS and role != "bass" and np.ptp(track.pitch) > 30:
            lowest = (np.diff(track.start, prepend=-1) > 0) & (track.pitch < 53)
            highest = (np.diff(track.start, append=-1) != 0) & (track.pitch > 62)
            rest = np.ones(len(track), bool)
            for line, notes in (("bass", lowest), ("lead", highest)):
                if line not in roles + parts and notes.mean() > 0.1:
                    tracks.append(track.select(notes))
                    parts.append(line)
                    rest &= ~notes
            track, role = track.select(rest), role if rest.all() or role == "pad" else "chords"
        tracks.append(track)
        parts.append(role)
    return tracks, parts


def _passages(
    tracks: list[Track], starts: Ints, lengths: Ints, ticks_per_quarter: int
) -> tuple[dict[str, Ints], dict[str, Ints]]:
    """What each track plays in each section, on the grid: the passages, and their notes in turn."""
    start, end, pitch, velocity, track = Score(tuple(tracks)).all_notes().T
    section = starts.searchsorted(start + ticks_per_quarter // 8, "right") - 1
    time = (start - starts[section]) * STEPS / ticks_per_quarter
    inside = (section >= 0) & (time < lengths[section] - 1.5)
    length = np.rint((end - start) * STEPS / ticks_per_quarter).clip(1, _LONGEST).astype(np.int64)
    time, length, pitch, velocity = (c[inside] for c in (time, length, pitch, velocity))
    passage = (section * len(tracks) + track)[inside]

    # Each beat of a passage takes the one grid that it misses least.
    near = np.rint(time[:, None] / _GRIDS) * _GRIDS
    beat = np.unique(passage * 128 + (time + 1) // STEPS, return_inverse=True)[1]
    misses = np.abs(near - time[:, None]) + _GRID_COSTS
    costs = np.array([np.bincount(beat, misses[:, n]) for n in range(len(_GRIDS))])
    step = near[np.arange(len(time)), costs.argmin(0)[beat]].astype(np.int64) if len(time) else beat
    step = step.clip(0, lengths[passage // max(len(tracks), 1)] - 2)

    kept = np.unique((passage * 1024 + step) * 128 + pitch, return_index=True)[1]
    ids, sizes = np.unique(passage[kept], return_counts=True)
    columns = {"step": step, "length": length, "pitch": pitch, "velocity": velocity}
    return (
        {"section": ids // max(len(tracks), 1), "track": ids % max(len(tracks), 1), "size": sizes},
        {name: column[kept] for name, column in columns.items()},
    )
