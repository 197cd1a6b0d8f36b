import subprocess
import sys
from collections import Counter

import mido
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import descant
from descant import DescantError, Score, Track
from descant.models.hmm.pattern import PRESETS, parse_pattern
from descant.score import Key, transpose
from descant.theory import find_key

TUNE = Score(
    [
        Track.of(
            [
                *((0, 960, pitch, 90) for pitch in (48, 64, 67)),
                (960, 1440, 65, 70),
                (1920, 2080, 64, 60),
                (2080, 2240, 62, 60),
                (2240, 2400, 59, 60),
                *((2400, 3840, pitch, 50) for pitch in (48, 60)),
            ],
            name="Piano",
        )
    ]
)
ONE_NOTE = Score([Track.of([(0, 480, 61, 80)])])


@pytest.fixture(scope="module")
def pretrained():
    return descant.load("hmm")


@pytest.fixture(scope="module")
def models(pretrained):
    return [pretrained, descant.train("hmm", [TUNE]), descant.train("hmm", [ONE_NOTE])]


def heard(score):
    """The notes and chords of a score, with an R for each silence."""
    spans = Counter(zip(*score.all_notes()[:, :2].T.tolist(), strict=True))
    return symbols(spans, score.end_tick)


def heard_by_mido(path):
    spans, struck, end = Counter(), {}, 0
    for track in mido.MidiFile(path).tracks:
        now = 0
        for message in track:
            now += message.time
            if message.type == "note_on":
                struck[message.note] = now
            elif message.type == "note_off":
                spans[struck.pop(message.note), now] += 1
        end = max(end, now)
    return symbols(spans, end)


def symbols(spans, end_tick):
    text, now = "", 0
    for (start, end), size in sorted(spans.items()):
        assert start >= now
        text += "R" * (start > now) + ("C" if size > 1 else "N")
        now = end
    return text + "R" * (end_tick > now)


@pytest.mark.parametrize("decode", ["sample", "viterbi"])
def test_the_presets_are_followed_from_the_d760_files(cli, data, decode):
    assert not cli("train", "hmm", *data.glob("piano/giantmidi/*D760*"), "-o", "s.descant").status
    for name, pattern in PRESETS.items():
        for model in ("s.descant", "hmm"):
            done = cli("generate", model, "--pattern", name, "--decode", decode, "-o", "a.mid")

            assert not done.status
            assert heard_by_mido("a.mid") == pattern.replace(" ", ""), done.err


@given(
    st.text("NCR", min_size=1, max_size=20),
    st.sampled_from(["sample", "viterbi"]),
    st.sampled_from(["4/4", "3/4", "6/8", "5/8", "1/16", "3/2"]),
    st.sampled_from([None, "F# minor", "B"]),
)
def test_any_model_follows_any_pattern(models, pattern, decode, meter, key):
    joined = "".join(
        s for s, before in zip(pattern, " " + pattern, strict=False) if s + before != "RR"
    )
    for model in models:
        score = model.generate(pattern=pattern, decode=decode, meter=meter, key=key, seed=1)

        assert heard(score) == joined


@pytest.mark.parametrize("decode", ["sample", "viterbi"])
def test_every_rest_takes_time(pretrained, decode):
    scores = [pretrained.generate(pattern="R" * n, decode=decode, seed=0) for n in (1, 9)]

    assert 0 < scores[0].end_tick < scores[1].end_tick


def test_viterbi_restores_the_one_piece_that_was_learned(models):
    score = models[1].generate(pattern="C N R N N N C", decode="viterbi", seed=0)

    assert score.tracks == TUNE.tracks


def test_starts_are_the_first_elements_of_bars(models):
    counts = models[1].counts
    starts = {counts.states.name(s, Key()): counts.start[s] for s in counts.start.nonzero()[0]}

    assert starts == {"C3 E4 G4:2": 0.5, "E4:1/3": 0.5}


def test_pieces_in_other_keys_share_states_unless_told_not_to():
    pieces = [TUNE, transpose(TUNE, 3)]

    assert descant.train("hmm", pieces).describe()["states"] == 7
    assert descant.train("hmm", pieces, one_key=False).describe()["states"] == 12


@given(
    st.integers(0, 999),
    st.sampled_from([1, 2, 3, 5, 7, 16]),
    st.sampled_from(["4/4", "3/4", "2/4", "6/8", "7/8", "2/2", "1/4", "9/16"]),
    st.builds(Key.on, st.integers(0, 11), st.booleans()),
    st.sampled_from([0.05, 1, 4]),
)
def test_phrases_fill_their_bars_in_key_and_close_on_the_tonic(
    models, seed, bars, meter, key, heat
):
    for model in models:
        score = model.generate(seed=seed, bars=bars, meter=meter, key=str(key), temperature=heat)
        (track,) = score.tracks
        last = track.pitch[track.start == track.start[-1]] % 12

        assert (score.bars, score.end_tick) == (bars, score.barlines[-1])
        assert set(track.pitch % 12) <= {*key.scale, (key.tonic - 1) % 12}
        assert last[0] == last[-1] == key.tonic


def test_a_sampled_pattern_closes_on_the_tonic(pretrained):
    for seed, name in enumerate(PRESETS):
        assert pretrained.generate(pattern=name, key="Em", seed=seed).tracks[0].pitch[-1] % 12 == 4


def test_the_default_is_sixteen_bars_that_are_heard_in_their_key(pretrained):
    scores = [pretrained.generate(seed=seed) for seed in range(12)]

    assert {score.bars for score in scores} == {16}
    assert sum(find_key(s.replace(keys=s.keys[:0])) == s.key_signature for s in scores) >= 11
    assert len({score.tracks[0] for score in scores}) == 12
    assert pretrained.generate(seed=3) == scores[3]


def test_a_long_regular_pattern_does_not_circle(pretrained):
    def variety(decode):
        track = pretrained.generate(pattern="C" * 200, decode=decode, seed=0).tracks[0]
        return len({tuple(track.pitch[track.start == tick]) for tick in set(track.start)})

    assert variety("sample") > max(80, 3 * variety("viterbi"))


def test_learned_dynamics_are_kept():
    def loudness(velocity):
        track = TUNE.tracks[0].replace(velocity=np.full(TUNE.note_count, velocity))
        return descant.train("hmm", [Score([track])]).generate(seed=0).tracks[0].velocity.mean()

    assert 25 < loudness(40) < 45
    assert 80 < loudness(105) < 110


def test_music_like_the_training_is_likelier(pretrained, models):
    own = pretrained.generate(pattern="obs1", seed=0)
    noise = Track.of((120 * (n // 3), 120 * (n // 3 + 1), 30 + n * 37 % 67, 80) for n in range(90))

    assert pretrained.likelihood(own).loss < pretrained.likelihood(Score([noise])).loss < np.inf
    assert models[1].likelihood(TUNE).loss < 1.5
    assert pretrained.likelihood(Score()).count == 0


@pytest.mark.parametrize("text", ["NCR", "n c r", "N,C, R", "Note chord REST", "note,c;rest\r\n"])
def test_a_pattern_may_be_spelled_in_many_ways(text):
    assert parse_pattern(text) == [1, 2, 0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--pattern", "N X C"], 'from "x c" on'),
        (["--pattern", " "], "empty"),
        (["--pattern", "obs5"], "obs1, obs2, obs3 or obs4"),
        (["--pattern", "N" * 20_001], "limit"),
        (["--pattern", "obs1", "--bars", "4"], "both set the length"),
        (["--decode", "viterbi"], "needs a pattern"),
        (["--decode", "viterbi", "--pattern", "N", "--temperature", "2"], "--temperature"),
    ],
)
def test_a_bad_request_is_one_line_and_no_file(cli, tmp_path, options, cause):
    done = cli("generate", "hmm", "--seed", 1, "-o", "a.mid", *options)

    assert (done.status, done.err.count("\n"), list(tmp_path.iterdir())) == (1, 1, [])
    assert cause in done.err


def test_drums_alone_cannot_be_learned():
    with pytest.raises(DescantError, match="only drums"):
        descant.train("hmm", [Score([Track.of([(0, 10, 36, 80)], is_drum=True)])])


def test_a_saved_model_writes_the_same_and_a_damaged_one_is_refused(tmp_path):
    model, path = descant.train("hmm", [TUNE]), tmp_path / "m.descant"
    model.save(path)
    assert descant.load(path).generate(seed=5) == model.generate(seed=5)

    whole = dict(model.content.arrays)
    for name, array in whole.items():
        model.content.arrays = whole | {name: array[:-1]}
        model.save(path)
        with pytest.raises(DescantError, match="damaged"):
            descant.load(path)


def test_generating_imports_nothing_heavy(tmp_path):
    code = (
        "import sys; from descant.cli import run; run(['generate', 'hmm', '-o', 'a.mid']);"
        "sys.exit(bool({'torch', 'onnxruntime', 'matplotlib', 'music21'} & set(sys.modules)))"
    )

    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0
    assert (tmp_path / "a.mid").exists()
