"""Ranked candidates, drafts, rests and the real beat of a song, in the transformer's parts."""

import numpy as np
import pytest

import descant
from descant import Score, Track
from descant.arranging.catalog import load_style
from descant.arranging.tune import found_chords
from descant.models.transformer import drafts, ranking
from descant.models.transformer.chord_symbols import with_detected_chords
from descant.models.transformer.feature_builder import PartSpan
from descant.models.transformer.generation_context import _scale_in_use
from descant.models.transformer.quantized import quantize_score
from descant.models.transformer.repetition_cache import RepetitionCache
from descant.models.transformer.rests import resting_bars
from descant.models.transformer.steady_beat import find_steady_beat
from descant.models.transformer.step_grid import StepGrid
from descant.score import parse_key, retime
from descant.score.pitch_sets import pitch_set
from descant.theory import find_roles, has_grid

BAR = 1920
ROOTS = (45, 41, 48, 43)


@pytest.fixture(scope="module")
def model():
    return descant.load("transformer")


def bass(bars):
    starts = [(bar * BAR + at, ROOTS[bar % 4] - 12) for bar in bars for at in range(0, BAR, 240)]
    return Track.of([(t, t + 220, pitch, 90) for t, pitch in starts], program=33, name="Bass")


def guitar(bars):
    notes = [
        (bar * BAR + at, bar * BAR + at + 460, ROOTS[bar % 4] + above, 80)
        for bar in bars
        for at in (0, 720, 1440)
        for above in (0, 7, 12)
    ]
    return Track.of(notes, program=29, name="Rhythm guitar")


def drums(bars):
    beat = [(0, 36), (480, 38), (840, 36), (1440, 38), *((at, 42) for at in range(0, BAR, 240))]
    notes = [(bar * BAR + at, bar * BAR + at + 60, p, 90) for bar in bars for at, p in beat]
    return Track.of(notes, is_drum=True)


def tune(bars):
    notes = [
        (bar * BAR + 480 * n, pitch) for bar in bars for n, pitch in enumerate((76, 74, 72, 69))
    ]
    return Track.of([(t, t + 460, pitch, 95) for t, pitch in notes], program=73, name="Melody")


def bars_of(track):
    return set((track.start // BAR).tolist())


def test_only_the_pretrained_network_is_ranked(model):
    assert ranking.is_fitted_for(model.content.checksum)
    assert not ranking.is_fitted_for(descant.load("riff").content.checksum)


def test_a_real_bass_outranks_its_own_notes_at_random_pitches(data):
    song = descant.read(data / "band/cc0_midis/arena_rock.mid")
    music, index = quantize_score(song, StepGrid(song)), find_roles(song).index("bass")
    start, end = music.lines[[16, 24]].tolist()
    real = music.parts[index].between(start, end)
    scrambled = real.copy()
    scrambled[:, 1] = np.random.default_rng(0).integers(28, 52, len(real))

    target = ranking.Target(music, PartSpan(index, start, end), 0)

    assert target.cost(real) < target.cost(scrambled) < target.cost(real[:0])


def test_a_trial_leaves_the_cache_as_it_was():
    def play(reader, steps):
        for step in steps:
            reader.look_up(step, step % 48, [0] * 14)
            reader.with_pitch(60 + step % 5)
            reader.update(60 + step % 5, 3, 20, 3)

    cache = RepetitionCache()
    play(reader := cache.cache_reader(0, 0, 12, False), range(0, 12, 3))
    before = dict(cache.shared), dict(cache.own[0]), reader.pitches

    play(trial := cache.trial_reader(0, 12, False), range(12, 24, 3))

    assert (cache.shared, cache.own[0], reader.pitches) == before
    assert trial.pitches.startswith(reader.pitches)
    assert len(trial.own) > len(cache.own[0])


def test_the_best_candidate_is_played_and_may_be_a_draft(model, monkeypatch):
    pattern = np.array([(step, 36 + step % 24 // 6, 3, 20) for step in range(0, 96, 12)])
    monkeypatch.setattr(drafts, "stored_patterns", lambda _: [pattern] * 64)
    monkeypatch.setattr(ranking.Target, "cost", lambda _, notes: abs(len(notes) - len(pattern)))

    added = model.accompany(Score([bass(range(2)), guitar(range(2))]), add="drums", seed=1)

    played = added.tracks[-1].notes[: len(pattern), [0, 2]]  # after that, the network goes on
    assert played.tolist() == (pattern[:, :2] * (40, 1)).tolist()


def test_a_stored_bass_pattern_follows_the_roots_of_the_band(model, monkeypatch):
    octaves = np.array([(step, step % 24, 6, 20) for step in range(0, 96, 12)])
    monkeypatch.setattr(drafts, "stored_patterns", lambda _: [octaves] * 64)
    monkeypatch.setattr(
        ranking.Target, "cost", lambda _, notes: -(np.abs(np.diff(notes[:, 1])) == 12).sum()
    )

    added = model.accompany(Score([tune(range(4)), guitar(range(4))]), add="bass", seed=1)

    bars = added.tracks[-1].pitch.reshape(4, 4)
    assert (bars % 12 == np.array(ROOTS)[:, None] % 12).all()
    assert (np.diff(bars) == (12, -12, 12)).all()


def test_a_lead_answers_the_tune(model):
    calls = [bar for bar in range(8) if bar % 4 < 2]
    song = Score([tune(calls), bass(range(8)), guitar(range(8))])

    lead = model.accompany(song, add="lead:violin", seed=1).tracks[-1]

    assert {2, 6} <= bars_of(lead) <= {2, 3, 6, 7}


def test_a_lead_plays_on_under_a_tune_of_long_notes():
    slow = Track.of([(bar * BAR, (bar + 1) * BAR, 76 - bar % 3, 90) for bar in range(12)])
    song = Score([slow, bass(range(12)), guitar(range(12))])
    music = quantize_score(song, StepGrid(song), ["lead", "bass", "chords"])

    assert resting_bars(music, "lead", range(12)) == {7}


def test_chords_sit_out_a_thin_intro_unless_given_a_span(model):
    song = Score([tune(range(4, 16)), bass(range(16)), drums(range(4, 16))])

    chords = model.accompany(song, add="chords", seed=1).tracks[-1]
    asked = model.accompany(song, add="chords", span=(0, 4 * BAR), seed=1).tracks[-1]

    assert bars_of(chords) == set(range(4, 16))
    assert bars_of(asked) == set(range(4))


@pytest.mark.parametrize(("role", "expected"), [("lead", {7, 15}), ("chords", set())])
def test_in_a_steady_band_without_a_tune_only_a_lead_rests(role, expected):
    song = Score([each(range(24)) for each in (bass, guitar, drums)])

    assert resting_bars(quantize_score(song, StepGrid(song)), role, range(24)) == expected


@pytest.mark.parametrize("seed", range(3))
def test_a_tune_that_came_in_late_does_not_fall_silent(model, seed):
    song = Score([tune(range(6, 8)), guitar(range(8))])

    new = model.continue_(song, bars=8, seed=seed).tracks[0]

    assert (new.start[1:] - new.end[:-1]).max() < 2 * BAR
    assert new.end[-1] > 14 * BAR


@pytest.mark.parametrize(("ratio", "delay"), [(0.87, 0), (1.137, 333)])
def test_a_song_off_its_barlines_keeps_its_groove(model, ratio, delay):
    band = Score([each(range(8)) for each in (drums, bass, guitar)])
    song = retime(band, lambda ticks: np.rint(ticks * ratio + delay * (ticks >= 0)).astype(int))
    song = song.replace(tempos=band.tempos, meters=band.meters)
    assert not has_grid(song)

    longer = model.continue_(song, bars=4, seed=1)

    assert longer.bars == song.bars + 4
    for old, new in zip(song.tracks, longer.tracks, strict=True):
        assert new.select(slice(len(old))) == old
    kit = longer.tracks[0].select(slice(len(song.tracks[0]), None))
    beats = (kit.start - delay) / ratio / 480
    assert np.abs(4 * beats - np.rint(4 * beats)).max() < 0.05
    assert {33, 35, 37, 39} <= set(beats[kit.pitch == 38].round(1))
    assert {32, 36} <= set(beats[kit.pitch == 36].round(1))


def test_rubato_has_no_steady_beat(data):
    song = descant.read(next((data / "piano/giantmidi").glob("Chopin_Etudes_Op10*no_9*")))

    assert find_steady_beat(song) is None


def held(*triads, first_bar=0):
    """A pad with a bar of each of `triads`."""
    bars = enumerate(triads, first_bar)
    return Track.of([(n * BAR, (n + 1) * BAR, p, 70) for n, t in bars for p in t], program=48)


G_DORIAN = (55, 58, 62), (60, 64, 67), (57, 60, 64), (58, 62, 65)


def test_an_intro_of_drums_is_no_part_of_the_chords_that_come_round(model):
    song = Score([held(*G_DORIAN * 3, first_bar=4), drums(range(16))])

    pad = model.continue_(song, bars=4, seed=1).tracks[0]

    assert {*(pad.pitch[pad.start // BAR == 17] % 12).tolist()} == {0, 4, 7}


def test_a_degree_that_the_song_only_plays_altered_stays_altered():
    song = Score([held(*G_DORIAN)])

    assert _scale_in_use(song, parse_key("G minor")) == pitch_set(parse_key("G dorian").scale)


def test_a_brief_minor_third_outweighs_a_major_key():
    riff = [(240 * n, 240 * n + 100, p, 90) for n, p in enumerate([36, 36, 36, 39, 36, 43, 36, 36])]
    song = Score([Track.of(riff, program=33), held((48, 55))])
    key = parse_key("C major")

    assert list(with_detected_chords(song, 0, BAR, key).chords.text) == ["Cm"]
    assert list(found_chords(song.with_key(key), load_style("pop")).text) == ["Cm"]


def test_a_new_drummer_treads_the_hi_hat_once_a_beat_at_most(model, monkeypatch):
    pattern = np.array([(step, 44, 3, 20) for step in range(0, 96, 3)])
    monkeypatch.setattr(drafts, "stored_patterns", lambda _: [pattern] * 64)
    monkeypatch.setattr(ranking.Target, "cost", lambda _, notes: -(notes[:, 1] == 44).sum())

    kit = model.accompany(Score([bass(range(2)), guitar(range(2))]), add="drums", seed=1).tracks[-1]

    assert np.diff(kit.start[kit.pitch == 44]).min() == BAR // 4


def test_a_range_that_the_instrument_lacks_is_named(model):
    with pytest.warns(descant.DescantWarning, match="C2-C3 lies outside that of the Flute"):
        model.accompany(Score([bass(range(2))]), add="lead:flute", range="C2-C3", seed=1)
