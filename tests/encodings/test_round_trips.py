"""What holds for every encoding."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import descant
from descant import DescantError, Score, Track
from descant.encodings import ENCODINGS, restore
from descant.encodings.tokens import TokenEncoding
from descant.score import Controls, Meters, Tempos

VARIANTS = [
    *((name, {}) for name in ENCODINGS),
    ("roll", {"binary": True, "resolution": 4, "lowest": 21, "highest": 108}),
    ("roll", {"onsets": False}),
    ("melody", {"window": 2, "chords": "rows"}),
    ("satb", {"by_voice": True}),
    ("performance", {"extended": True}),
    ("musenet", {"resolution": 12, "composer": "Clara Schumann"}),
]
METERS = [(4, 4), (3, 4), (6, 8), (7, 8), (5, 4), (2, 2), (9, 16)]
PLAYERS = {"riff": [30, 33], "performance": [0], "musenet": [0, 40, 73], "remi": [5, 5, 33]}


@pytest.fixture(scope="module", params=VARIANTS, ids=lambda v: "-".join([v[0], *v[1]]))
def encoding(request):
    return descant.encoding(request.param[0], **request.param[1])


@st.composite
def times(draw, unit):
    first, second = draw(st.sampled_from(METERS)), draw(st.sampled_from(METERS))
    return {
        "meters": Meters.of((0, *first), (draw(st.integers(4, 40)) * unit, *second)),
        "pickup": draw(st.sampled_from([0, 0, unit, 3 * unit])),
    }


@st.composite
def scores_that_fit(draw, encoding):
    """Single lines on sixteenths, whose pitch changes from note to note, in changing meters."""
    tracks = []
    for voice, program in enumerate(PLAYERS.get(encoding.name, [52] * 4)):
        step, notes = 0, []
        shape = st.tuples(st.integers(0, 20), st.integers(1, 40), st.integers(0, 2))
        for index, (rest, length, pitch) in enumerate(
            draw(st.lists(shape, min_size=1, max_size=8))
        ):
            step += rest + length
            pitch += 70 - 8 * voice + 3 * (index % 2)
            notes.append(((step - length) * 120, step * 120, pitch, 80))
        tracks.append(Track.of(notes, program=program, name=f"Part {voice}"))
    return Score(tracks, tempos=Tempos.of((0, 75)), **draw(times(120)))


@st.composite
def any_scores(draw):
    note = st.tuples(st.integers(0, 2000), st.integers(0, 1500), st.integers(0, 127))
    tracks = [
        Track.of(
            [(start, start + length, pitch, pitch or 1) for start, length, pitch in notes],
            program=draw(st.sampled_from([0, 30, 33])),
            is_drum=draw(st.booleans()),
            controls=Controls.of((draw(st.integers(0, 999)), 64, 127), (1000, 64, 0)),
        )
        for notes in draw(st.lists(st.lists(note, max_size=10), max_size=5))
    ]
    tempos = Tempos.of((0, draw(st.floats(20, 700))), (500, 93.5))
    quarter = draw(st.sampled_from([96, 100, 384]))
    return Score(tracks, ticks_per_quarter=quarter, tempos=tempos, **draw(times(25)))


def notes(score):
    return [(track.notes[:, :3] / [score.ticks_per_quarter, score.ticks_per_quarter, 1]).tolist()
            for track in score.tracks]  # fmt: skip


@given(data=st.data())
def test_decoding_restores_the_notes(encoding, data):
    score = data.draw(scores_that_fit(encoding))
    encoded = encoding.encode(score)
    decoded = encoding.decode(encoded)

    assert notes(decoded) == notes(score)
    assert (decoded.tempos, decoded.pickup) == (score.tempos, score.pickup)
    assert decoded.barlines[: score.bars].tolist() == score.barlines[: score.bars].tolist()
    assert [(t.name, t.program) for t in decoded.tracks] == [
        (t.name, t.program) for t in score.tracks
    ]
    loss = encoded.loss
    assert (loss.dropped, loss.moved, loss.shortened, loss.lengthened) == (0, 0, 0, 0)


@given(any_scores())
def test_any_song_is_taken_and_its_dropped_notes_are_counted(encoding, score):
    encoded = encoding.encode(score)
    decoded, skipped = encoding.read(encoded)

    assert encoding.fits(encoded.shape)
    assert skipped == 0
    assert encoded.loss.dropped == score.note_count - decoded.note_count


@given(data=st.data())
def test_text_words_lists_and_one_hot_give_the_same_score(encoding, data):
    encoded = encoding.encode(data.draw(scores_that_fit(encoding)))
    score = encoding.decode(np.array(encoded))

    assert encoding.decode(encoded.text) == score
    assert encoding.decode(encoded.tokens.tolist()) == score
    assert encoding.decode(encoded.astype(np.float32)[None]) == score
    assert set(np.unique(encoded.one_hot())) == {0, 1}
    if isinstance(encoding, TokenEncoding):
        assert encoding.decode(encoded.tolist()) == score
        assert encoding.decode(encoded.one_hot() * np.float32(7) - 3) == score
        stream = encoding.stream(encoded.source)
        assert 0 <= stream.min() <= stream.max() < encoding.stream_size
        assert encoding.decode(encoding.from_stream(stream)[0]) == score


@given(seed=st.integers(0, 999), size=st.integers(0, 3))
def test_noise_decodes_to_a_score(encoding, seed, size):
    rng = np.random.default_rng(seed)
    if isinstance(encoding, TokenEncoding):
        noise = encoding.from_stream(rng.integers(encoding.stream_size, size=size * 150))[0]
    else:
        noise = rng.random([n if isinstance(n, int) else size for n in encoding.axes]) ** 50

    score, skipped = encoding.read(noise)

    assert 0 <= skipped <= noise.size
    assert all((track.duration > 0).all() for track in score.tracks)
    assert all(track == track.replace() for track in score.tracks), "in range and in order"


def test_a_wrong_shape_or_id_says_what_was_expected(encoding):
    encoded = encoding.encode(Score([Track.of([(0, 480, 62, 80)])]))

    with pytest.raises(DescantError, match=r"takes an array of .* shape \(2, 3, 2, 3, 2\)"):
        encoding.decode(np.zeros((2, 3, 2, 3, 2), int))
    with pytest.raises(DescantError, match=r"from -?\d+ to \d+.* 99999"):
        encoding.decode(np.full(encoded.shape, 99_999))
    with pytest.raises(DescantError, match="numbers or words"):
        encoding.decode(np.full(encoded.shape, np.nan))


def test_the_result_is_an_array_and_the_encoding_can_be_restored(encoding):
    score = Score([Track.of([(0, 480, 62, 80)])])
    encoded = encoding.encode(score)

    assert isinstance(encoded, np.ndarray)
    assert type(encoded[:1]) is type(encoded + 1) is np.ndarray
    assert isinstance(encoded.sum(), np.integer)
    assert np.array_equal(pickle.loads(pickle.dumps(encoded)), encoded)
    assert np.array_equal(restore(encoding.describe()).encode(score), encoded)


@pytest.mark.parametrize("name", ["roll", "musegan", "midinet"])
def test_an_array_past_the_limit_is_refused(name):
    score = Score([Track.of([(0, 1920 * 90_000, 60, 80)])] * 20)

    with pytest.raises(DescantError, match="limit"):
        descant.encoding(name).encode(score)
