"""An option means the same for every model that takes it."""

import numpy as np
import pytest

import descant
from descant import DescantError, models
from descant.options import options_of
from descant.score import DRUMS, Meter, parse_key

BAR = 1920


def taking(*names):
    """The kinds of model whose `generate` has all these options."""
    declared = models.declarations("Options").items()
    return [kind for kind, options in declared if {*names} <= {o.name for o in options_of(options)}]


def symbols(score, bars=4):
    """The chord symbols of the first verse, or of the opening, by their tick within it."""
    start = next((tick for tick, name in score.markers if name.lower().startswith("verse")), 0)
    held = score.chords.text[score.chords.row_at(start)]
    later = score.chords.changes().between(start + 1, start + bars * BAR)
    return [(0, held), *((tick - start, text) for tick, text in later)]


def programs(score):
    return sorted(DRUMS if track.is_drum else track.program for track in score.tracks)


def test_every_generator_takes_the_basic_options():
    assert taking("key", "meter", "tempo", "bars") == list(models.declarations("Options"))


@pytest.mark.parametrize("kind", taking("key"))
@pytest.mark.parametrize("name", ["Eb", "f#m", "D dorian", "E phrygian", "F lydian", "A mix"])
def test_a_key_gives_its_scale_its_tonic_and_its_signature(kind, name):
    key = parse_key(name)

    score = descant.generate(kind, key=name, bars=8, seed=1)

    start, end, pitch, _, _ = score.all_notes(drums=False).T
    assert score.key == key
    assert np.isin(pitch % 12, key.scale).mean() > 0.9
    last_bar = score.bar_start(score.bar_at(start[-1]))
    assert key.tonic in (pitch[start >= last_bar].min() % 12, pitch[end > start[-1]].min() % 12)
    assert set(key.scale) - set(key.major_or_minor.scale) <= set(pitch % 12)


@pytest.mark.parametrize("kind", taking("meter"))
@pytest.mark.parametrize("meter", [Meter(3, 4), Meter(6, 4), Meter(7, 8)], ids=str)
def test_meter_tempo_and_bars_are_kept_exactly(kind, meter):
    score = descant.generate(kind, meter=str(meter), tempo=97, bars=5, seed=1)

    assert (score.meter_at(0), score.tempo, score.bars) == (meter, 97, 5)


@pytest.mark.parametrize("kind", taking("chords"))
def test_chords_without_a_key_suggest_the_same_one(kind):
    assert str(descant.generate(kind, chords="F G Em Am", bars=4, seed=1).key) == "A minor"


@pytest.mark.parametrize("job", [*taking("chords"), "harmonize", "redo", "continue_"])
def test_numerals_beats_and_no_chord_give_the_same_symbols(job):
    options = {"chords": "I | vi IV@4 | N.C. | V7", "key": "D", "seed": 1}
    tune = "D5:4 | B4:4 | A4:4 | A4:4"

    if job in models.KINDS:
        score = descant.generate(job, bars=16, meter="4/4", **options)
    elif job == "harmonize":
        score = descant.harmonize(notes=tune, **options)
    elif job == "redo":
        score = descant.redo(descant.generate("hmm", key="D", bars=4, seed=1), track=1, **options)
    else:
        longer = descant.continue_(descant.generate("hmm", key="D", bars=4, seed=1), **options)
        score = descant.score.cut(longer, 4 * BAR, 8 * BAR)

    expected = [(0, "D"), (BAR, "Bm"), (BAR + 1440, "G"), (2 * BAR, "N.C."), (3 * BAR, "A7")]
    assert symbols(score) == expected


@pytest.mark.parametrize("kind", taking("chords", "instruments"))
def test_the_accompaniment_rests_under_no_chord(kind):
    band = "lead:flute, chords:piano, bass:electric bass"

    score = descant.generate(kind, chords="C F N.C. G", instruments=band, bars=16, seed=1)

    rests = [row for row, text in enumerate(score.chords.text) if text == "N.C."]
    assert rests
    for track in score.tracks:
        if track.program != 73:
            # A quarter's leeway, for a note that is played early or leads to the next chord.
            under = np.isin(score.chords.row_at([track.start, track.start + 480]), rests).all(0)
            assert len(track), track.label
            assert not under.any(), track.label


@pytest.mark.parametrize("kind", taking("instruments"))
@pytest.mark.parametrize(
    "text",
    [
        "overdriven guitar, fretless bass, drums",
        "Overdriven Guitar + fretless bass and drums",
        "drums; bass:fretless bass; chords: one overdriven guitar",
    ],
)
def test_instruments_have_one_grammar(kind, text):
    score = descant.generate(kind, instruments=text, bars=8, seed=1)

    assert set(programs(score)) == {
        29,
        35,
        DRUMS,
    }  # a lone guitar may have a track for the tune too


@pytest.mark.parametrize("kind", taking("instruments"))
def test_a_count_gives_so_many_players_or_a_reason(kind):
    if kind == "riff":
        with pytest.raises(DescantError, match="one guitar and one bass"):
            descant.generate(kind, instruments="2 violins", seed=1)
    else:
        assert programs(descant.generate(kind, instruments="2 violins", bars=8, seed=1)) == [40, 40]


@pytest.mark.parametrize(
    ("name", "value"),
    [("key", "H dorian"), ("meter", "4/5"), ("chords", "C G@9"), ("instruments", "boss:flute")],
)
def test_a_bad_value_gets_the_same_message(name, value):
    messages = set()
    for kind in taking(name):
        with pytest.raises(DescantError) as error:
            descant.generate(kind, seed=1, **{"meter": "4/4", name: value})
        messages.add(str(error.value))

    assert len(messages) == 1
