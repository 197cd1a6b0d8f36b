"""What a musician expects of each style, on the notes, over many seeds and keys."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest

import descant
from descant.arranging.catalog import load_style, style_names
from descant.score import PEDAL
from descant.score import general_midi as gm
from descant.score.lead_sheet import LeadSheet
from descant.score.swing import straighten
from descant.theory.fretboard import shapes
from tests.arranging import promises
from tests.arranging.promises import EIGHTH, QUARTER, bass_of, notes_of, parts

SIXTEENTH = EIGHTH // 2
KEYS = ("C", "Eb", "A", "F#", "G", "Bb", "E", "Db")
CHORDS = "I | vi | IV | V | I | IV | ii V | I"
TUNES = {
    "4/4": "E4 G4 A4 G4 | C5:3 r | A4 C5 D5 C5 | B4:2 r:2 | E5 D5 C5 G4 | A4:2 C5:2 "
    "| D5:2 B4:2 | C5:4",
    "3/4": "E4 G4 G4 | C5:3 | A4 C5 D5 | B4 r:2 | E5 D5 C5 | A4:2 C5 | D5:2 B4 | C5:3",
    "6/8": "E4 G4:0.5 G4:1.5 | C5:3 | A4 C5:0.5 A4:1.5 | B4:1.5 r:1.5 | E5:1.5 C5:1.5 | A4:3 "
    "| D5:1.5 B4:1.5 | C5:3",
}
SEEDS = range(len(KEYS))


@cache
def song(style, seed, meter="4/4"):
    return descant.arrange(
        notes=TUNES[meter],
        chords=CHORDS,
        meter=meter,
        key=KEYS[seed],
        style=style,
        form="intro verse chorus verse chorus ending",
        seed=seed,
    )


def songs(style, meter="4/4"):
    return [song(style, seed, meter) for seed in SEEDS]


def bars_of(score, notes, section):
    """The notes of each bar of a section but its last two, straight and on sixteenths from 0."""
    (start, end), *_ = [(s.start, s.end) for s in LeadSheet(score).sections if s.name == section]
    length = score.meter_at().bar_length(QUARTER)
    on_grid = notes.copy()
    on_grid[:, 0] = (notes[:, 0] + 15) // 40 * 40 // SIXTEENTH * SIXTEENTH
    return [
        on_grid[(on_grid[:, 0] >= line) & (on_grid[:, 0] < line + length)] - (line, line, 0, 0)
        for line in range(start, end - 2 * length, length)
    ]


def part_bars(score, label, section="Verse 1", index=0):
    return bars_of(score, parts(straighten(score), label)[index].notes, section)


def beats(bar, *pitches, above=0, below=128):
    """The beats, from 1, on which a bar has any of those pitches, or any note."""
    chosen = np.isin(bar[:, 2], pitches) if pitches else np.ones(len(bar), bool)
    chosen &= (bar[:, 3] >= above) & (bar[:, 3] < below)
    return set((1 + bar[chosen, 0] / QUARTER).tolist())


def chords_in(bar):
    return [sorted(bar[bar[:, 0] == tick, 2].tolist()) for tick in np.unique(bar[:, 0])]


def roots(score, section="Verse 1"):
    start = next(s.start for s in LeadSheet(score).sections if s.name == section)
    length = score.meter_at().bar_length(QUARTER)
    harmony = LeadSheet(score).harmony
    return [harmony[score.chords.row_at(start + bar * length)].chord.root for bar in range(7)]


def has_backbeat(score, section):
    snares = (*gm.SNARES, gm.SIDE_STICK, gm.CLAP)
    bars = part_bars(score, "Drums", section)
    return all(beats(bar, *snares, above=55) == {2, 4} for bar in bars)


def fullness(score, section):
    notes = np.concatenate(bars_of(score, notes_of(score.tracks[1:]), section))
    return notes[:, 3].sum()


def test_pop():
    pushed = 0
    for score in songs("pop"):
        assert has_backbeat(score, "Verse 1") and has_backbeat(score, "Chorus 1")
        assert parts(score, "Chords")[0].program in (*gm.PIANOS, *gm.GUITARS)
        assert fullness(score, "Chorus 1") > 1.15 * fullness(score, "Verse 1")
        bars, chords = part_bars(score, "Chords", "Chorus 1"), roots(score, "Chorus 1")
        pushed += any(
            after != root and bar[bar[:, 0] == 7 * EIGHTH, 2][:1] % 12 == after
            for bar, root, after in zip(bars, chords, chords[1:], strict=False)
            if 4.5 in beats(bar)
        )
    assert pushed >= len(SEEDS) // 2


def test_ballad():
    for score in songs("ballad"):
        piano = parts(score, "Chords")[0]
        assert piano.program == 0 and PEDAL in piano.controls.number
        for bar, root in zip(part_bars(score, "Chords"), roots(score), strict=False):
            assert bar[0, 2] < 50 and bar[0, 2] % 12 == root
            assert sum(len(chord) == 1 for chord in chords_in(bar)) >= 3
        chorus = LeadSheet(score).sections[2].start
        for later in parts(score, "Pad", "Drums"):
            assert later.start[0] >= chorus - QUARTER - 15


def test_rock():
    for score in songs("rock"):
        assert has_backbeat(score, "Verse 1") and has_backbeat(score, "Chorus 1")
        assert all(len(beats(bar)) == 8 for bar in part_bars(score, "Bass"))
        assert parts(score, "Chords")[0].program in gm.DISTORTED_GUITARS
        for bar in part_bars(score, "Chords"):
            assert all(np.diff(chord).tolist() == [7, 5] for chord in chords_in(bar))


def test_blues():
    for seed in SEEDS:
        twelve = "I | I | I | I | IV | IV | I | I | V | IV | I | I"
        score = descant.arrange(chords=twelve, key=KEYS[seed], style="blues", seed=seed)
        tonic, drums = score.key.tonic, parts(score, "Drums")[0]
        off_beats = drums.start[np.isin(drums.pitch, (*gm.HI_HATS, gm.RIDE))] % QUARTER
        assert 305 < np.median(off_beats[(off_beats > 100) & (off_beats < 400)]) < 330
        bass = part_bars(score, "Bass")
        assert ((bass[0][:, 2] - tonic) % 12).tolist() == [0, 4, 7, 9]
        for bar, root in zip(part_bars(score, "Chords"), roots(score), strict=False):
            assert {4, 10} <= set((bar[:, 2] - root) % 12)
        verses = LeadSheet(score).sections[1:3]
        assert score.chords.text[score.chords.row_at(verses[0].start - 1)].endswith("7")
        last_bar = bass_of(score)[bass_of(score)[:, 0] < verses[1].start - 15][-3:, 2]
        assert ((last_bar - tonic) % 12).tolist() == [5, 6, 7]


def test_a_bare_tune_gets_a_turnaround_in_the_blues():
    score = descant.arrange(notes=TUNES["4/4"], style="blues", seed=1)
    again = LeadSheet(score).sections[2].start
    assert list(score.chords.between(again - 2 * QUARTER, again).text) == ["G7"]


def test_jazz():
    for score in songs("jazz"):
        assert list(score.swing.share) == [0.64]
        for bar in part_bars(score, "Drums"):
            assert beats(bar, gm.PEDAL_HI_HAT) == {2, 4} and {2, 3, 4} < beats(bar, gm.RIDE)
        bass, chords = part_bars(score, "Bass"), roots(score)
        for bar, after, root in zip(bass, bass[1:], chords[1:], strict=False):
            assert beats(bar) == {1, 2, 3, 4} and after[0, 2] % 12 == root
            assert abs(after[0, 2] - bar[-1, 2]) in (1, 2, 5, 7)
        comping = part_bars(score, "Chords")
        assert len({frozenset(beats(bar)) for bar in comping}) >= 3
        rootless = [
            root not in bar[bar[:, 0] < 3 * QUARTER, 2] % 12
            for bar, root in zip(comping, chords, strict=False)
        ]
        assert sum(rootless) >= len(rootless) / 2  # the melody may rule out a ninth


def test_bossa():
    for score in songs("bossa"):
        for bar, root in zip(part_bars(score, "Bass"), roots(score), strict=False):
            assert ((bar[bar[:, 0] % (2 * QUARTER) == 0, 2] - root) % 12).tolist() == [0, 7]
        assert parts(score, "Chords")[0].program == 24
        first, second, *_ = map(beats, part_bars(score, "Chords"))
        assert first != second
        drums = part_bars(score, "Drums")
        assert [beats(bar, gm.SIDE_STICK) for bar in drums[:2]] == [{1, 2.5, 4}, {2, 3.5}]


def test_funk():
    for score in songs("funk"):
        drums, bass = part_bars(score, "Drums"), part_bars(score, "Bass")
        assert all(beats(d, gm.KICK) <= beats(b) for d, b in zip(drums, bass, strict=True))
        assert all(beats(bar, gm.SNARE, below=65) - {2, 4} for bar in drums)
        stabs = part_bars(score, "Chords")
        assert all(any(beat % 0.5 for beat in beats(bar)) for bar in stabs)
        assert np.median(parts(score, "Chords")[0].duration) < SIXTEENTH
        ninths = [
            2 in (bar[:, 2] - root) % 12 for bar, root in zip(stabs, roots(score), strict=False)
        ]
        assert sum(ninths) >= len(ninths) / 2


def test_reggae():
    for score in songs("reggae"):
        for bar in part_bars(score, "Drums"):
            assert beats(bar, gm.KICK) == beats(bar, gm.SIDE_STICK) == {2, 4}
        assert all(beats(bar) == {1.5, 2.5, 3.5, 4.5} for bar in part_bars(score, "Chords"))


def test_country():
    walk_ups = 0
    for score in songs("country"):
        for bar, root in zip(part_bars(score, "Bass"), roots(score), strict=False):
            if len(bar) == 2:
                assert ((bar[:, 2] - root) % 12).tolist() == [0, 7]
            walk_ups += len(bar) == 4 and 1 <= abs(bar[3, 2] - bar[2, 2]) <= 2
        for bar in part_bars(score, "Chords"):
            booms = [bar[bar[:, 0] == beat * QUARTER] for beat in range(4)]
            assert [len(notes) > 1 for notes in booms] == [False, True, False, True]
    assert walk_ups >= len(SEEDS)


@pytest.mark.parametrize("meter", TUNES)
def test_folk(meter):
    for score in songs("folk", meter):
        assert not any(track.is_drum for track in score.tracks)
        assert parts(score, "Chords")[0].program in (24, 25)
    in_g = descant.arrange(chords="G C D Em", style="folk", meter=meter, form="chorus", seed=1)
    strums = [chord for bar in part_bars(in_g, "Chords", "Chorus") for chord in chords_in(bar)]
    for chord in strums:
        assert any(max(fret for _, fret in shape) <= 3 for shape in shapes(tuple(chord)))
    assert [43, 47, 50, 55, 59, 67] in strums


def test_waltz():
    for score in songs("waltz", "3/4"):
        assert all(beats(bar) == {1} for bar in bars_of(score, bass_of(score), "Verse 1"))
        assert all(beats(bar) == {2, 3} for bar in part_bars(score, "Chords"))


def test_dance():
    for score in songs("dance"):
        for bar in part_bars(score, "Drums"):
            assert beats(bar, gm.KICK) == {1, 2, 3, 4}
            assert beats(bar, *gm.HI_HATS) == {1.5, 2.5, 3.5, 4.5}
        assert all(beats(bar) == {1.5, 2.5, 3.5, 4.5} for bar in part_bars(score, "Bass"))
        drop, drums = LeadSheet(score).sections[2].start, parts(score, "Drums")[0]
        roll = drums.select((drums.pitch == gm.SNARE) & (abs(drums.start - drop + 1920) < 1920))
        assert len(roll) > 16 and roll.velocity[-1] > 2 * roll.velocity[0]
        assert not any(drop - 4 * QUARTER < start < drop for start in bass_of(score)[:, 0])


def test_lofi():
    for score in songs("lofi"):
        assert score.tempo < 90 and list(score.swing) == [(0, 0.6, 16)]
        assert has_backbeat(score, "Verse 1") and parts(score, "Chords")[0].program == 4
        keys = part_bars(score, "Chords")
        ninths = [
            2 in (bar[:, 2] - root) % 12 for bar, root in zip(keys, roots(score), strict=False)
        ]
        assert sum(ninths) >= len(ninths) / 2


def test_cinematic():
    for score in songs("cinematic"):
        assert not any(track.is_drum for track in score.tracks)
        assert parts(score, "Chords")[0].program == 48
        ostinato = part_bars(score, "Chords")
        assert len({frozenset(beats(bar)) for bar in ostinato}) == 1 and len(ostinato[0]) >= 8
        assert any(track.program in gm.BRASS for track in parts(score, "Pad"))
        (timpani,), harmony = parts(score, "Timpani"), LeadSheet(score).harmony
        under = [harmony[row].chord.root for row in score.chords.row_at(timpani.start)]
        assert (timpani.pitch % 12).tolist() == under and len(set(timpani.pitch)) <= 3


def test_chiptune():
    for score in songs("chiptune"):
        voices = [track for track in score.tracks if not track.is_drum]
        assert len(voices) == 3 and all((t.end[:-1] <= t.start[1:]).all() for t in voices)
        assert all(len(bar) == 16 for bar in part_bars(score, "Chords"))
        assert all(len(bar) <= 6 for bar in part_bars(score, "Drums"))


def test_classical_has_no_kit():
    assert not any(track.is_drum for score in songs("classical") for track in score.tracks)


@pytest.mark.parametrize("style", style_names())
def test_every_style_keeps_the_promises_in_every_usual_meter(style):
    for meter in TUNES:
        for seed in SEEDS[:3]:
            score = song(style, seed, meter)
            assert {check.__name__: check(score) for check in promises.CHECKS} == {
                check.__name__: [] for check in promises.CHECKS
            }
            assert LeadSheet(score).harmony[-1].chord.root == score.key.tonic


@pytest.mark.parametrize("style", style_names())
def test_every_style_is_steady_in_other_meters(style):
    for meter in ("2/4", "2/2", "5/4", "7/8", "9/8", "12/8", "3/8", "6/4", "5/16", "1/4"):
        score = descant.arrange(chords="Am Dm E7 Am", style=style, meter=meter, seed=2)
        assert not promises.unplayable(score) and not promises.crowded_crashes(score)
        assert not promises.missing_tones(score)
        notes = score.all_notes(drums=False)
        lines = score.barlines[score.barlines >= LeadSheet(score).sections[1].start][:17]
        for start, end in pairwise(lines):
            assert ((notes[:, 0] < end) & (notes[:, 1] > start)).any()


@pytest.mark.parametrize("name", style_names())
def test_every_shipped_pattern_is_well_written(name):
    style = load_style(name)
    patterns = [pattern for part in style.parts for pattern in part.patterns]
    assert style.about and all(each.strokes for each in patterns)
    assert len({each.levels for each in patterns}) >= 3
