"""The pretrained riff model's promises."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import descant
from descant import DescantError, DescantWarning, Score, Track, encoding
from descant.measures.copy_guard import CopyGuard, CopyGuards, guarded_runs
from descant.measures.originality import lines_of, longest_copies
from descant.measures.windows import song_measures
from descant.models.riff import fields as riff_fields
from descant.models.riff.copy_candidates import copy_features
from descant.score import Controls, Key, Meters, Tempos, parse_key
from descant.theory.fretboard import shapes


@pytest.fixture(scope="module")
def model():
    return descant.load("riff")


def users_riff(bars=2, quarter=480, **fields):
    """Power chords in eighths, in D minor and drop D, played a little late."""
    roots = np.resize([38, 38, 41, 38, 43, 38, 46, 45, 38, 38, 41, 38, 48, 46, 45, 41], 8 * bars)
    start = np.arange(len(roots)) * quarter // 2 + 2
    line = start, start + quarter // 2 - 3, roots, 60 + start % 7
    guitar = Track(*np.hstack([line, np.add(line, [[0], [0], [7], [0]])]), program=29, name="Mine")
    bass = Track(
        *np.add(line, [[0], [0], [-12], [0]]), program=33, controls=Controls.of((9, 7, 90))
    )
    return Score([guitar, bass], ticks_per_quarter=quarter, **fields)


@pytest.mark.parametrize(
    ("key", "meter", "bars"),
    [("E minor", "4/4", 16), ("Eb", "3/4", 5), ("C# minor", "7/8", 8), ("B", "6/8", 1)],
)
def test_a_riff_keeps_its_key_meter_and_length_and_fits_a_hand(model, key, meter, bars):
    riff = model.generate(seed=bars, key=key, meter=meter, bars=bars, tempo=133)
    guitar, bass = riff.tracks
    wanted = parse_key(key)

    assert (riff.bars, riff.tempo, riff.key_signature) == (bars, 133, wanted)
    assert "{1}/{2}".format(*next(iter(riff.meters))) == meter
    assert set(riff.all_notes()[:, 2] % 12) <= set(wanted.scale)
    assert guitar.pitch[0] % 12 == bass.pitch[0] % 12 == wanted.tonic
    assert bass.pitch.min() >= 28
    assert all(shapes(tuple(guitar.pitch[guitar.start == t].tolist())) for t in set(guitar.start))
    assert song_measures(riff)["clash"] == 0


@pytest.mark.parametrize("meter", ["1/16", "1/4", "32/1"])
def test_extreme_meters_work(model, meter):
    riff = model.generate(seed=0, meter=meter, bars=1 if meter == "32/1" else 9, drums=True)

    assert riff.bars == (1 if meter == "32/1" else 9)
    assert all(map(len, riff.tracks))


def test_a_figure_repeats_and_varies_and_a_seed_gives_it_again(model):
    riff = model.generate(seed=3)

    assert 0.3 < song_measures(riff)["bar_repeat"] < 0.9
    assert riff == model.generate(seed=3) != model.generate(seed=4)


def test_the_drums_go_with_the_bass(model):
    riff = model.generate(seed=1, bars=4, instruments="clean guitar, fretless bass, drums")
    _, bass, drums = riff.tracks

    assert [track.program for track in riff.tracks[:2]] == [27, 35]
    assert np.isin(drums.start[drums.pitch == 36], [*bass.start, *riff.barlines]).all()
    assert {480, 1440} <= set(drums.start[drums.pitch == 38])


def test_the_guard_breaks_up_a_riff_that_it_knows():
    model, song = descant.load("riff"), users_riff()
    known = [lines_of(users_riff(8))]

    def copied():
        longer = model.continue_(song, bars=4, seed=0)
        new = [track.select(track.start >= 3840) for track in longer.tracks]
        return longest_copies([lines_of(Score(new))], known)[0].notes

    model.guards = CopyGuards()
    assert copied() > 16
    model.guards = CopyGuards([CopyGuard.of([guarded_runs(users_riff(8))])])
    assert copied() <= 16


@settings(max_examples=6)
@given(
    bars=st.integers(1, 5),
    more=st.integers(1, 4),
    quarter=st.sampled_from([96, 250, 480]),
    meter=st.sampled_from([(4, 4), (3, 4), (7, 8)]),
    kept=st.sampled_from([slice(2), slice(1), slice(1, 2)]),
)
def test_continuing_leaves_the_users_notes(model, bars, more, quarter, meter, kept):
    song = users_riff(bars, quarter, meters=Meters.of((0, *meter)), tempos=Tempos.of((77, 99.5)))
    song = song.replace(tracks=song.tracks[kept])
    longer = descant.continue_(song, model=model, bars=more, seed=0)

    assert (longer.bars, longer.events) == (song.bars + more, song.events)
    for old, new in zip(song.tracks, longer.tracks, strict=True):
        assert new.select(new.start < song.barlines[-1]) == old
        assert len(new) > len(old)


@pytest.mark.parametrize(
    "options",
    [{"tuning": "drop d"}, {"meter": "2/4"}, {"meter": "3/8"}, {"bars": 10}, {"key": "E phrygian"}],
    ids=str,
)
def test_every_riff_of_eight_bars_has_an_answer_away_from_its_tonic(model, options):
    riff = model.generate(seed=1, **{"bars": 8} | options)

    guitar = riff.tracks[0]
    ticks, firsts = np.unique(guitar.start, return_index=True)
    roots, bars = np.minimum.reduceat(guitar.pitch, firsts) % 12, riff.bar_at(ticks)
    answer = roots[(bars == 5) | (bars == 6)]
    assert answer[0] != roots[0] == riff.key.tonic == roots[bars >= riff.bars - 1][0]
    assert np.mean(answer == riff.key.tonic) <= 0.5
    assert np.bincount(roots).max() <= 0.7 * len(roots)


def test_a_continuation_takes_up_the_users_riff():
    model, song = descant.load("riff"), users_riff()
    model.guards = CopyGuards()
    guitar = model.continue_(song, bars=4, seed=0, drums=True).tracks[0]

    assert guitar.pitch[32:64].tolist() == song.tracks[0].pitch.tolist()
    assert guitar.pitch[64:].tolist() != song.tracks[0].pitch.tolist()


def test_what_cannot_be_continued_is_said(model):
    piano = Track.of([(0, 480, 60, 80)])

    with pytest.raises(DescantError, match="has neither"):
        model.continue_(Score([piano]), bars=1, seed=0)
    with pytest.warns(DescantWarning, match="does not continue Acoustic Grand Piano"):
        model.continue_(Score([*users_riff().tracks, piano]), bars=1, seed=0)


def test_fields_spell_the_rows_of_the_encoding(data):
    for path in sorted((data / "band/cc0_midis").glob("*.mid")):
        rows = np.array(encoding("riff").encode(descant.read(path)))

        assert np.array_equal(riff_fields.rows_of(riff_fields.fields_of(rows)), rows)


def test_the_likelihood_is_that_of_the_rows_as_they_are_drawn(model):
    """So no cue and no field can know of a later one."""
    sequence = riff_fields.sequence_of(users_riff(3), [[0], [1]], Key(-1, True))
    blind = riff_fields.RiffSequence(0 * sequence.fields, sequence.places, sequence.condition)
    state, nats = model.predictor.start, 0.0
    for step, row in enumerate(sequence.fields):
        so_far = riff_fields.RiffSequence(
            blind.fields[: step + 1], sequence.places[: step + 1], sequence.condition
        )
        predict_field, state = model.predictor.advance(so_far, step, state)
        for field, is_chosen in enumerate(riff_fields.choice_mask(row)):
            nats -= predict_field(blind.fields[step], field)[row[field]] * is_chosen
            blind.fields[step, field] = row[field]

    assert model.likelihood(users_riff(3)).nats == pytest.approx(nats, rel=1e-4)
    assert np.array_equal(copy_features(sequence).candidates[32, 4], sequence.fields[0])


def test_inspect_shows_the_most_played_chords(cli):
    out = cli("inspect", "riff", "--top", 3, "-o", "chords.png").out

    assert out.split("most played chords:")[1].count("(") == 3
    assert "A5 (A2 E3)" in out


@pytest.mark.parametrize(
    ("tuning", "key", "low"),
    [("drop d", "Dm", 38), ("drop c", None, 36), ("Eb standard", "Eb", 39)],
)
@pytest.mark.filterwarnings("error::descant.DescantWarning")
def test_a_riff_sits_on_the_low_string_of_its_tuning(tmp_path, tuning, key, low):
    tab, recipe, again = (tmp_path / name for name in ("a.tab", "a.json", "b.tab"))
    asked = {"tuning": tuning, "key": key, "bars": 4, "seed": 1}
    riff = descant.generate("riff", output=[tab, recipe], **asked)
    guitar, bass = riff.tracks

    assert guitar.pitch[0] == guitar.pitch.min() == bass.pitch.min() + 12 == low
    assert (guitar.pitch == low).sum() > len(set(guitar.start)) / 4
    assert descant.generate("riff", output=tmp_path / "a.mid", **asked) == riff
    descant.generate(recipe=recipe, output=again)
    assert again.read_text() == tab.read_text()
