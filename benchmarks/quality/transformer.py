"""The figures of the transformer's model card.

    python benchmarks/quality/transformer.py [--model M] [--split test] [TABLE ...]

parts
    From the middle 32 bars of each band song the busiest track of a role is taken out (for bass and
    drums, every track of the role), and `accompany` adds one. It is set beside the real track and
    beside a rule: the commonest pitch class of the other tracks on each beat, or for drums a plain
    rock beat. For bass and drums, the forest of `part_realism` tries to tell it from the real one.
music
    `evaluate`'s measures of 16 new bars after the first half of each band song, beside the real
    16 bars, and of pieces from nothing. Also the longest runs copied from the train split.
tunes
    The longest silence of the lead that played last, in 16 new bars and in the real ones.
groove
    Each band song is moved off its barlines by a random ratio of tempo, and continued by 8 bars.
    The figure is the share of the new notes that lie on the song's real grid.
playing
    Faults of playability and crashes, in the drums of the band songs, added drums and new pieces.
loss
    Nats a note, for the notes that a copy candidate predicts whole and for the others, beside two
    count-based models of the same events: an n-gram, and one that has the same copy candidates.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from copying import print_copies
from harness import data_files
from part_realism import forest_auc

import descant
from descant.measures.pitch_rhythm import pitch_measures, rhythm_measures
from descant.measures.windows import song_measures
from descant.models.chain.backoff import Chain, contexts
from descant.models.neural.runtime import Session
from descant.models.transformer import features
from descant.models.transformer.decoder import Decoder
from descant.models.transformer.examples import evaluation_examples
from descant.models.transformer.likelihood import negative_log_likelihood
from descant.models.transformer.quantized import quantize_score
from descant.models.transformer.step_grid import StepGrid
from descant.score import Meters, Track, cut, rescale, retime, stretch
from descant.score.general_midi import CRASHES
from descant.theory import chroma, find_roles, has_grid
from descant.theory.grid import grid_share
from descant.theory.playability import check_playability
from descant.theory.playability.check import drum_strokes

FOLDERS = ("band", "drums", "piano", "classical")
CLASHES = np.isin((np.arange(12)[:, None] - np.arange(12)) % 12, (1, 6, 11))
ESCAPE = len(features.CANDIDATES)
EXCERPT = 32  # bars
OCTAVES = {"bass": 36, "chords": 48, "lead": 60}


def print_table(title, rows):
    """Print dicts of numbers, by name, as Markdown."""
    columns = list(next(iter(rows.values())))
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(f'{row[column]:.3g}' for column in columns)} |", flush=True)


def onsets(score, track, pitches=range(128)):
    starts = track.start[np.isin(track.pitch, pitches)]
    return set(np.rint(starts * 12 / score.ticks_per_quarter).astype(int).tolist())


def jaccard(one, other):
    return len(one & other) / len(one | other) if one and other else np.nan


def clash(rest, track):
    """The share of the pairs of a note of `track` and a note of `rest` that clash, by time."""
    others = rest.all_notes(drums=False)
    edges = np.unique(np.concatenate([others[:, :2].ravel(), track.start, track.end]))
    own, theirs = chroma(track.notes, edges) / np.diff(edges)[:, None], chroma(others, edges)
    return (own @ CLASHES * theirs).sum() / max(own.sum(1) @ theirs.sum(1), 1)


def intervals(track):
    """The shares of the leaps of the top line, from a repeated note up to an octave or more."""
    tops = track.pitch[np.append(np.diff(track.start) > 0, True)]
    return np.bincount(np.abs(np.diff(tops)).clip(max=12), minlength=13) / max(len(tops) - 1, 1)


def by_rule(rest, role):
    beat = rest.ticks_per_quarter
    edges = np.arange(0, rest.end_tick + beat, beat)
    if role == "drums":
        hats = [(t, t + 10, 42, 80) for t in range(0, rest.end_tick, beat // 2)]
        hits = [(t, t + 10, 36 + n % 2 * 2, 80) for n, t in enumerate(edges[:-1])]
        return Track.of(hats + hits, is_drum=True)
    heard = chroma(rest.all_notes(drums=False), edges)
    pitches = OCTAVES[role] + heard.argmax(1)
    track = Track(edges[:-1], edges[1:], pitches, np.full(len(pitches), 80))
    return track.select(heard.any(1))


def sounding_bars(score, track):
    """For each bar, whether `track` sounds in it."""
    starts, ends = score.barlines[:-1, None], score.barlines[1:, None]
    return ((track.start < ends) & (track.end - score.ticks_per_quarter // 4 > starts)).any(1) | (
        np.diff(track.start.searchsorted(score.barlines)) > 0
    )


def part_measures(rest, track, real):
    """`track` in the place of `real`."""
    own, ratio = onsets(rest, track), len(track) / len(real)
    found = {"notes within 2×": 0.5 <= ratio <= 2, "rhythm": jaccard(own, onsets(rest, real))}
    found["bars at rest"] = 1 - sounding_bars(rest, track).mean()
    if real.is_drum:
        kicks = [onsets(rest, each, (35, 36)) for each in (track, real)]
        grooves = [song_measures(rest.replace(tracks=[each]))["groove"] for each in (track, real)]
        miss = abs(grooves[0] - grooves[1])
        return found | {"kicks": jaccard(*kicks), "groove": grooves[0], "groove miss": miss}
    kicks = set().union(*(onsets(rest, each, (35, 36)) for each in rest.tracks if each.is_drum))
    lock = jaccard(own, kicks)
    return found | {
        "clash": clash(rest, track),
        "intervals": np.minimum(intervals(track), intervals(real)).sum(),
        "lock": lock,
        "lock miss": abs(lock - jaccard(onsets(rest, real), kicks)),
    }


def excerpt(song):
    """The `EXCERPT` bars nearest the middle of `song` that start a phrase of eight."""
    first = max(song.bars - EXCERPT, 0) // 16 * 8 + 1
    return cut(song, song.bar_start(first), song.bar_start(min(first + EXCERPT, song.bars + 1)))


def without_role(songs, role):
    """For each song that has `role`: its number, the rest of the band, and the real track."""
    for number, song in enumerate(songs):
        playing = [t for t, r in zip(song.tracks, find_roles(song), strict=True) if r == role]
        if len(real := max(playing, key=len, default=())) >= 16:
            gone = playing if role in ("bass", "drums") else [real]
            rest = song.replace(tracks=[t for t in song.tracks if t not in gone])
            if len(rest.all_notes(drums=False)):
                yield number, rest, real


def added_parts(model, songs, role):
    """The band, the real track and the added one, for each song that has `role`."""
    cases = []
    for seed, rest, real in without_role(songs, role):
        add = role if role in ("bass", "drums") else f"{role}:{real.program}"
        cases.append((rest, real, model.accompany(rest, add=add, seed=seed).tracks[-1]))
    return cases


def print_parts(role, cases):
    tracks = {
        "real": [real for _, real, _ in cases],
        "transformer": [added for _, _, added in cases],
        "rule": [by_rule(rest, role) for rest, _, _ in cases],
    }
    means = {}
    for name, column in tracks.items():
        rows = [part_measures(c[0], track, c[1]) for c, track in zip(cases, column, strict=True)]
        means[name] = {measure: np.nanmean([row[measure] for row in rows]) for measure in rows[0]}
    print_table(f"{role}, {len(cases)} songs", means)
    if role in ("bass", "drums"):
        auc, windows, telling = forest_auc(cases)
        print(f"\nforest: AUC {auc:.3f} over {windows} pairs of windows. Real and added means:")
        print("; ".join(f"{name} {real:.2f}, {own:.2f}" for name, (real, own) in telling.items()))


def parts(model, split):
    songs = [excerpt(descant.read(path)) for path in data_files("band", split=split)]
    for role in ("bass", "chords", "lead", "drums"):
        print_parts(role, added_parts(model, songs, role))


def spread(scores):
    """The 10th, 50th and 90th percentile of each measure."""
    rows = [song_measures(s) | pitch_measures(s) | rhythm_measures(s) for s in scores]
    return {name: np.nanpercentile([row[name] for row in rows], (10, 50, 90)) for name in rows[0]}


def music(model, split, **options):
    real, continued = [], []
    for seed, song in enumerate(map(descant.read, data_files("band", split=split))):
        if song.bars >= 32:
            start = song.bar_start(song.bars // 16 * 8 + 1)
            longer = descant.continue_(
                cut(song, 0, start), bars=16, model=model, seed=seed, **options
            )
            continued.append(cut(longer, start, longer.end_tick))
            real.append(cut(song, start, longer.end_tick))
    is_new = descant.generate(model, count=20, seed=0, **options)
    theirs, ours, new = spread(real), spread(continued), spread(is_new)
    names = ("real 10%", "real", "real 90%", "continued", "from nothing")
    rows = {n: dict(zip(names, (*theirs[n], ours[n][1], new[n][1]), strict=True)) for n in theirs}
    print_table(f"medians, {len(real)} songs", rows)
    train = [descant.read(path) for path in data_files(*FOLDERS, split="train")]
    print_copies(train, [*continued, *is_new])


def longest_silence(score, track):
    """The most bars in a row in which `track` does not sound."""
    edges = np.flatnonzero(np.concatenate([[True], sounding_bars(score, track), [True]]))
    return np.diff(edges).max() - 1


def tunes(model, split):
    silences = {"real": [], "continued": []}
    for seed, song in enumerate(map(descant.read, data_files("band", split=split))):
        start = song.bar_start(song.bars // 16 * 8 + 1)
        if song.bars < 32:
            continue
        opening = cut(song, 0, start)
        last_bars = start - 16 * song.ticks_per_quarter
        counts = [
            (track.start >= last_bars).sum() * (role == "lead")
            for track, role in zip(opening.tracks, find_roles(opening), strict=True)
        ]
        if max(counts):
            longer = model.continue_(opening, bars=16, seed=seed)
            for rows, score in zip(silences.values(), (song, longer), strict=True):
                new = cut(score, start, longer.end_tick)
                rows.append(longest_silence(new, new.tracks[np.argmax(counts)]))
    rows = {
        name: {"silent for 2 bars": np.mean(np.array(each) >= 2), "longest": max(each)}
        for name, each in silences.items()
    }
    print_table(f"{len(silences['real'])} tunes", rows)


def groove(model, split):
    shares = {"real": [], "continued": []}
    for seed, song in enumerate(map(descant.read, data_files("band", split=split))):
        if song.bars < 32 or not has_grid(song):
            continue
        song, factor = rescale(song, 480), np.random.default_rng(seed).uniform(1.05, 1.45)
        start = song.bar_start(song.bars // 16 * 8 + 1)
        shifted = retime(cut(song, 0, start), partial(scaled, factor), meters=Meters.none())
        shifted = stretch(shifted, 1 / factor)
        longer = retime(model.continue_(shifted, bars=8, seed=seed), partial(scaled, 1 / factor))
        for rows, score in zip(shares.values(), (song, longer), strict=True):
            rows.append(grid_share(cut(score, start, longer.end_tick)))
    rows = {name: {"on the real grid": np.nanmean(each)} for name, each in shares.items()}
    print_table(f"{len(shares['real'])} songs off their barlines", rows)


def scaled(factor, ticks):
    return np.rint(ticks * factor).astype(np.int64)


def playing(model, split):
    songs = [descant.read(path) for path in data_files("band", split=split)]
    songs = [song for song in songs if {t.is_drum for t in song.tracks if len(t)} == {True, False}]
    songs = [cut(song, 0, song.bar_start(min(song.bars, 32) + 1)) for song in songs]
    bands = [song.replace(tracks=[t for t in song.tracks if not t.is_drum]) for song in songs]
    added = [model.accompany(b, add="drums", seed=n) for n, b in enumerate(bands) if b.note_count]
    fresh = descant.generate(model, count=10, seed=0, style="rock")
    rows = {}
    for name, scores in {"real": songs, "added": added, "from nothing": fresh}.items():
        kits = [s.replace(tracks=[t]) for s in scores for t in s.tracks if t.is_drum and len(t)]
        strokes = sum(len([*drum_strokes(k.tracks[0], k.ticks_per_quarter)]) for k in kits)
        crashes = [
            np.bincount(k.bar_at(k.tracks[0].start), np.isin(k.tracks[0].pitch, CRASHES))
            for k in kits
        ]
        rows[name] = {
            "kits": len(kits),
            "unplayable strokes": sum(len(check_playability(kit)) for kit in kits) / strokes,
            "crashes a bar": sum(map(sum, crashes)) / sum(kit.bars for kit in kits),
            "most in five bars": max(np.convolve(each, np.ones(5)).max() for each in crashes),
        }
    print_table("drums", rows)
    print("\nfaults in all parts from nothing:", sum(len(check_playability(s)) for s in fresh))


def windows_of(paths):
    scores = (score for score in map(descant.read, paths) if score.note_count)
    return [w for s in scores for w in evaluation_examples(quantize_score(s, StepGrid(s)))]


def events(paths):
    """For every note and rest of these files: the labels by name, and the other rows."""
    columns = {name: [] for name in ("labels", "answers", "candidates", "hints")}
    for path in paths:
        for window in windows_of([path]):
            for name, column in columns.items():
                column.append(getattr(window, name).astype(np.int16))
    labels, *others = map(np.concatenate, columns.values())
    names = [*features.EVENT, *features.MOMENT, *features.PASSAGE]
    return dict(zip(names, labels.T, strict=True)), *others


def questions(told, answers):
    """For pitch, gap, length and velocity: context keys, symbols, their count, and their rows."""
    pitch, length, velocity, gap, hit = answers.T.astype(np.int64)
    gap = np.where(hit, gap, features.WAIT)
    drums = told["program"] == 128
    place = told["quarter"] * 12 + told["slot"]

    def back(name, count):
        return [np.roll(told[name], n) for n in range(count)]

    gaps, lengths, loud = (back(n, 6) for n in ("gap", "length", "velocity"))
    leap = (pitch - told["pitch"] * ~drums) % 128
    leaps = [np.roll(leap, n) for n in range(1, 7)]
    chord = gaps[0] == 0
    place_then_gaps = [[told["slot"]], [drums, gaps[0]], gaps[1:2], gaps[2:3], [place], gaps[3:]]
    asked = [
        (leap, 128, [[drums, chord], [told["role"]], *([each] for each in leaps)]),
        (gap, features.WAIT + 1, place_then_gaps),
        (length, 36, [[drums], [gap], lengths[:1], gaps[:1], lengths[1:2], lengths[2:4]]),
        (velocity, 32, [loud[:1], [drums, chord], loud[1:2], [pitch * drums], loud[2:4]]),
    ]
    for symbols, size, levels in asked:
        rows = answers.any(1) if symbols is gap else length > 0
        keys = contexts(*([each[rows].astype(np.int64) for each in level] for level in levels))
        yield keys, symbols[rows], size, rows


def copy_questions(answers, candidates, hints):
    """For the same four: context keys, and the first candidate that is right, or else `ESCAPE`."""
    pitch, length, velocity, gap, hit = answers.T
    truth = np.column_stack([pitch, length, velocity, np.where(hit, gap, features.WAIT)])
    is_right = candidates == truth[:, None]  # (events, candidates, attributes)
    history = hints[:, features.PITCH_CANDIDATES :].astype(np.int64)  # three bits an attribute
    confidence = hints[:, : features.PITCH_CANDIDATES].astype(np.int64) & 31
    bits = 1 << np.arange(ESCAPE)
    right_so_far = np.zeros(len(answers), np.int64)
    for attribute in (0, 3, 1, 2):
        # The last candidate is looked up by the note's pitch, so it cannot predict that.
        usable = np.arange(ESCAPE) < (ESCAPE if attribute else ESCAPE - 1)
        right, proposed = is_right[..., attribute] & usable, candidates[..., attribute]
        agree_with_first = ((proposed == proposed[:, :1]) & usable) @ bits
        recent = history >> 3 * attribute & 7
        levels = [
            [confidence[:, 0], right_so_far & 1, length > 0],
            [recent[:, 0], agree_with_first],
            [(recent == 7) @ bits],
            [right_so_far],
            [(recent & 1) @ bits, confidence[:, 1], confidence[:, 3]],
        ]
        yield contexts(*levels), np.where(right.any(1), right.argmax(1), ESCAPE)
        right_so_far = right @ bits if not attribute else right_so_far & right @ bits


def count_baselines(paths):
    """For each attribute: an n-gram, and a chain over which candidate is right."""
    told, answers, candidates, hints = events(paths)
    pairs = zip(questions(told, answers), copy_questions(answers, candidates, hints), strict=True)
    return [
        (
            Chain.count(keys, symbols, size, smoothing=16),
            Chain.count([key[rows] for key in copy_keys], source[rows], ESCAPE + 1, smoothing=4),
        )
        for (keys, symbols, size, rows), (copy_keys, source) in pairs
    ]


def baseline_losses(baselines, told, answers, candidates, hints):
    """The nats of each event under the n-gram, and under the copy model that escapes to it."""
    plain, copying = np.zeros((2, len(answers)))
    asked = questions(told, answers), copy_questions(answers, candidates, hints)
    for (ngram, copier), (keys, symbols, _, rows), (copy_keys, source) in zip(
        baselines, *asked, strict=True
    ):
        copy_keys, source = [key[rows] for key in copy_keys], source[rows]
        nats = ngram.negative_log_likelihood(keys, symbols)
        escaped = nats + copier.negative_log_likelihood(copy_keys, np.full_like(source, ESCAPE))
        copied = np.where(
            source < ESCAPE, copier.negative_log_likelihood(copy_keys, source), np.inf
        )
        plain[rows] += nats
        copying[rows] -= np.logaddexp(-escaped, -copied)
    return plain, copying


def loss(model, split):
    # Every fourth piece but for the band songs: the events of all would not fit in memory.
    others = data_files(*FOLDERS[1:], split="train")[::4]
    baselines = count_baselines([*data_files("band", split="train"), *others])
    graphs = {name: Session(graph) for name, graph in model.content.graphs.items()}
    rows = {}
    for folder in FOLDERS:
        paths = data_files(folder, split=split)[:: 4 if folder == "classical" else 1]
        told, answers, candidates, hints = events(paths)
        network = np.concatenate(
            [
                negative_log_likelihood(
                    Decoder(graphs["advance"], model.layers), graphs["after_pitch"], window
                ).sum(1)
                for window in windows_of(paths)
            ]
        )
        plain, copying = baseline_losses(baselines, told, answers, candidates, hints)
        losses = {"transformer": network, "copy model": copying, "n-gram": plain}
        is_note = answers[:, 1] > 0
        truth = np.column_stack(
            [answers[:, :3], np.where(answers[:, 4], answers[:, 3], features.WAIT)]
        )
        is_copy = is_note & (candidates == truth[:, None]).all(2).any(1)
        # The whole includes the rests, which belong to neither kind of note.
        kinds = {"all": np.ones_like(is_note), "copies": is_copy, "others": is_note & ~is_copy}
        for kind, chosen in kinds.items():
            notes = (chosen & is_note).sum()
            rows[f"{folder}, {kind}"] = {"share of notes": notes / is_note.sum()} | {
                name: nats[chosen].sum() / notes for name, nats in losses.items()
            }
    print_table("nats a note", rows)


def main():
    tables = {
        "parts": parts,
        "music": music,
        "tunes": tunes,
        "groove": groove,
        "playing": playing,
        "loss": loss,
    }
    parser = argparse.ArgumentParser()
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("--model", default="transformer")
    parser.add_argument("--split", default="test")
    given = parser.parse_args()
    for name in given.tables:
        tables[name](descant.load(given.model), given.split)


if __name__ == "__main__":
    main()
