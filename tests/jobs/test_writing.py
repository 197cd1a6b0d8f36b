"""`continue`, `accompany`, `redo` and `generate transformer`, with the pretrained model."""

from dataclasses import fields
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import descant
from descant import DescantError, Score, Track
from descant.errors import DescantWarning
from descant.jobs.accompany import _TRANSFORMER_STYLES
from descant.measures.fingerprint import line
from descant.score import (
    Controls,
    Meters,
    Tempos,
    Texts,
    Values,
    apply_pedal,
    cut,
    parse_chord,
    parse_key,
)  # fmt: skip
from descant.score.typed import parse_notes
from descant.theory import has_grid

BAR = 1920
TUNE = [64, 67, 72, 71, 69, 65, 69, 72, 67, 62, 71, 67, 72, 67, 64, 60]


@pytest.fixture(scope="module")
def model():
    return descant.load("transformer")


def melody(bars=8):
    notes = [(480 * n, 480 * n + 470, TUNE[n % 16], 90) for n in range(4 * bars)]
    return Score([Track.of(notes, name="Tune", program=73)], end_tick=bars * BAR)


def band(bars=12):
    eighths = range(0, bars * BAR, 240)
    bass = [(t, t + 240, (36, 41, 43, 36)[t // BAR % 4], 90) for t in eighths]
    drums = [(t, t + 60, (36, 42, 38, 42)[t // 240 % 4], 90) for t in eighths]
    tracks = [Track.of(bass, name="Low", program=33), Track.of(drums, is_drum=True)]
    return melody(bars).replace(tracks=[*melody(bars).tracks, *tracks])


def rows(track, keep=lambda start: True):
    return sorted(row for row in track.notes.tolist() if keep(row[0]))


def most_at_once(track):
    return max(((track.start <= tick) & (tick < track.end)).sum() for tick in track.start)


def all_but(thing, *names):
    return {f.name: getattr(thing, f.name) for f in fields(thing) if f.name not in names}


def without_notes(track):
    return all_but(track, "start", "end", "pitch", "velocity")


@st.composite
def songs(draw):
    """Short songs with loose timing, odd meters, pickups, tempo changes and controllers."""
    quarter = draw(st.sampled_from([7, 24, 96, 100, 480]))
    ticks = st.integers(0, 14 * quarter)
    note = st.tuples(ticks, st.integers(0, 6 * quarter), st.integers(0, 127), st.integers(1, 127))
    tracks = [
        Track.of(
            [
                (s, s + n, p, v)
                for s, n, p, v in draw(st.lists(note, min_size=not number, max_size=12))
            ],
            name=f"Part {number}",
            program=draw(st.integers(0, 127)),
            is_drum=draw(st.booleans()),
            controls=Controls.of((draw(ticks), draw(st.sampled_from([1, 7, 64])), 100)),
            bends=Values.of((draw(ticks), 300)),
        )
        for number in range(draw(st.integers(1, 3)))
    ]
    meter = st.tuples(st.integers(1, 7), st.sampled_from([2, 4, 8, 16]))
    return Score(
        tracks,
        ticks_per_quarter=quarter,
        meters=Meters.of((0, *draw(meter)), (draw(ticks) + quarter, *draw(meter))),
        tempos=Tempos.of((0, 97.5), (draw(ticks), draw(st.sampled_from([40, 200])))),
        pickup=draw(st.sampled_from([0, 0, quarter])),
        end_tick=15 * quarter,
    )


@settings(max_examples=25)
@given(song=songs(), data=st.data())
def test_redo_changes_nothing_outside_its_track_and_span(model, song, data):
    chosen = data.draw(st.integers(0, len(song.tracks) - 1))
    first = data.draw(st.integers(1, song.bars))
    last = data.draw(st.integers(first, min(first + 2, song.bars)))
    start, end = song.bar_start(first), song.bar_start(last + 1)

    other = descant.redo(song, track=chosen + 1, span=f"{first}-{last}", model=model, seed=1)

    assert all_but(other, "tracks", "end_tick") == all_but(song, "tracks", "end_tick")
    for number, (new, old) in enumerate(zip(other.tracks, song.tracks, strict=True)):
        assert without_notes(new) == without_notes(old)

        def outside(tick, number=number):
            return number != chosen or not start <= tick < end

        assert rows(new, outside) == rows(old, outside)
        assert all(row[1] <= end for row in rows(new) if row not in rows(old))


@settings(max_examples=20)
@given(song=songs(), add=st.sampled_from(["bass", "drums, piano", "lead:violin"]))
def test_accompany_only_adds_tracks(model, song, add):
    fuller = descant.accompany(song, add=add, model=model, seed=1)

    assert fuller.replace(tracks=fuller.tracks[: len(song.tracks)]) == song
    assert len(fuller.tracks) == len(song.tracks) + len(add.split(","))
    assert all(len(track) for track in fuller.tracks[len(song.tracks) :])


@settings(max_examples=20)
@given(song=songs())
def test_continue_changes_nothing_before_the_new_bars(model, song):
    longer = descant.continue_(song, bars=2, model=model, seed=1)

    last = song.all_notes()[-1, 0]
    assert longer.note_count > song.note_count
    for new, old in zip(longer.tracks, song.tracks, strict=True):
        assert rows(new, lambda tick: tick <= last) == rows(old)
        assert (new.name, new.program, new.is_drum) == (old.name, old.program, old.is_drum)
        assert set(old.controls) <= set(new.controls)
        assert new.controls.between(0, last + 1) == old.controls.between(0, last + 1)
    assert set(song.tempos) <= set(longer.tempos)
    assert set(song.meters) <= set(longer.meters)


def test_continue_keeps_key_meter_and_players_to_the_last_bar(model):
    longer = descant.continue_(band(), bars=12, model=model, seed=2)

    assert longer.bars == 24
    assert (longer.tempos, longer.meters) == (band().tempos, band().meters)
    assert set(longer.all_notes(drums=False)[:, 2] % 12) <= set(parse_key("C").scale)
    for track in longer.tracks:
        assert np.diff(np.append(track.start, 24 * BAR)).max() <= 3 * BAR


def test_an_evenly_played_tune_goes_on_evenly(model):
    (tune,) = descant.continue_(melody(), model=model, seed=1).tracks

    assert 74 <= tune.velocity.min() <= tune.velocity.max() <= 106


def test_continue_leaves_a_closing_ritardando_and_fade_behind(model):
    fading = melody().tracks[0].replace(controls=Controls.of((0, 7, 110), (8 * BAR - 9, 7, 0)))
    song = melody().replace(tracks=[fading], tempos=Tempos.of((0, 132), (7 * BAR, 60)))

    longer = descant.continue_(song, bars=2, model=model, seed=1)

    assert list(longer.tempos)[-1] == (8 * BAR, 132)
    assert list(longer.tracks[0].controls)[-1] == (8 * BAR, 7, 110)


def test_a_bare_melody_gets_a_band(model):
    chords, bass, drums = descant.accompany(melody(), model=model, seed=1).tracks[1:]

    assert most_at_once(chords) > 1
    assert 32 <= bass.program <= 39
    assert most_at_once(bass) == 1
    assert drums.is_drum
    assert len(set(drums.start // BAR)) >= 7


@pytest.mark.parametrize("typed", [True, False])
def test_accompany_obeys_typed_chords_and_the_scores_own(model, typed):
    names = ["Am", "F", "Bb", "E7/G#"]
    symbols = Texts.of(*((bar * BAR, names[bar % 4]) for bar in range(8)))
    song = melody() if typed else melody().replace(chords=symbols)
    chords = " ".join(names) if typed else None

    fuller = descant.accompany(song, add="piano, bass", chords=chords, model=model, seed=3)

    _, piano, bass = fuller.tracks
    for start, end, pitch, _ in piano.notes.tolist():
        for bar in range(start // BAR, (end - 1) // BAR + 1):
            assert pitch % 12 in parse_chord(names[bar % 4]).pitch_classes
    downbeats = bass.select(bass.start % BAR == 0)
    assert len(downbeats) >= 6
    for start, _, pitch, _ in downbeats.notes.tolist():
        assert pitch % 12 == parse_chord(names[start // BAR % 4]).lowest


def with_symbols(song, names):
    return song.replace(chords=Texts.of(*((n * BAR, name) for n, name in enumerate(names))))


def longest_run(track):
    return max(len(list(run)) for _, run in groupby(track.pitch))


@pytest.mark.parametrize("seed", range(3))
def test_added_chords_are_whole_and_under_the_tune(model, seed):
    names = ["Am", "Dm", "E7", "C"] * 2

    tune, chords = descant.accompany(
        with_symbols(melody(), names), add="chords", model=model, seed=seed
    ).tracks

    assert chords.name == "Chords"
    assert len(chords) >= 18
    for tick in set(chords.start.tolist()):
        struck = chords.pitch[chords.start == tick]
        assert set(struck % 12) == set(parse_chord(names[tick // BAR]).pitch_classes)
        assert struck.max() <= tune.pitch[tune.start <= tick][-1] - 3


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("Am Dm E7 C G", "Am Dm E7 C G Am"),
        ("C C C " + "Am Dm E7 F G " * 2, "Am Dm E7 F G Am"),
        ("C " * 12 + "Am Dm E7 F G Em F G", "Am Dm E7 F G Em"),
    ],
)
def test_continue_takes_the_songs_chords_round_again(model, names, expected):
    bars, expected = len(names.split()), expected.split()
    song = descant.accompany(
        with_symbols(melody(bars), names.split()), add="bass", model=model, seed=1
    )

    longer = descant.continue_(song, bars=6, model=model, seed=2)

    assert list(longer.chords.text[bars:]) == expected
    bass = longer.tracks[1]
    downbeats = bass.select((bass.start % BAR == 0) & (bass.start >= bars * BAR))
    assert len(downbeats) >= 4
    for start, _, pitch, _ in downbeats.notes.tolist():
        assert pitch % 12 == parse_chord(expected[start // BAR - bars]).lowest


@pytest.mark.parametrize("name", ["Scarlatti*K132*", "Chopin_Etudes_Op10*no_9*"])
def test_a_pianist_gets_a_moving_bass_and_no_second_piano(model, data, name):
    song = descant.read(next((data / "piano/giantmidi").glob(name)))

    _, bass, drums = descant.accompany(song, model=model, seed=1).tracks

    assert (bass.name, drums.is_drum) == ("Bass", True)
    assert longest_run(bass) <= 16
    assert len(set(bass.pitch % 12)) >= 7
    (piano,) = apply_pedal(song).tracks
    shared = [
        pitch % 12 in piano.pitch[(piano.start <= tick + 20) & (tick < piano.end)] % 12
        for tick, pitch in bass.notes[:, [0, 2]].tolist()
    ]
    assert np.mean(shared) > 0.85


def test_a_bass_that_has_droned_moves_on(model):
    drone = Track.of([(t, t + 240, 36, 90) for t in range(0, 8 * BAR, 240)], program=33)
    song = melody().replace(tracks=[*melody().tracks, drone])

    bass = descant.continue_(song, bars=8, temperature=0.05, model=model, seed=1).tracks[1]

    assert longest_run(bass.select(bass.start >= 8 * BAR)) <= 16


def test_a_full_band_lacks_nothing(model):
    full = descant.accompany(melody(4), model=model, seed=1)

    with pytest.raises(DescantError, match="--add pad"):
        descant.accompany(full, model=model, seed=1)
    assert len(descant.accompany(full, add="band, pad", model=model, seed=1).tracks) == 5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("job", "options"), [("accompany", {}), ("redo", {"track": "bass"})])
def test_a_key_that_is_not_the_songs_is_warned_of(model, job, options):
    getattr(descant, job)(band(4), key="A minor", model=model, seed=1, **options)
    with pytest.warns(DescantWarning, match="Eb major.*C major"):
        getattr(descant, job)(band(4), key="Eb major", model=model, seed=1, **options)


def test_a_guessed_bridge_follows_a_chorus_and_is_named(cli, data):
    path = data / "band/cc0_midis/arena_rock.mid"

    result = cli("redo", path, "--span", "bridge", "--track", "bass", "--seed", 1, "-o", "a.mid")

    assert "guess: bars 43-50" in result.err
    old, new = (cut(s, 0, s.bar_start(43)) for s in map(descant.read, (path, "a.mid")))
    assert list(map(rows, new.tracks)) == list(map(rows, old.tracks))


def test_add_and_track_may_be_repeated(cli):
    descant.write(melody(4), "tune.mid")

    cli("accompany", "tune.mid", "--add", "bass", "--add", "drums", "--seed", 1, "-o", "a.mid")
    cli("redo", "a.mid", "--track", "bass", "--track", "drums", "--seed", 2, "-o", "b.mid")

    old, new = descant.read("a.mid").tracks, descant.read("b.mid").tracks
    assert [track.name for track in old] == ["Tune", "Bass", "Drums"]
    assert [rows(a) == rows(b) for a, b in zip(old, new, strict=True)] == [True, False, False]


def test_added_notes_take_the_songs_swing(model):
    starts = [480 * beat + late for beat in range(32) for late in (0, 307)]
    song = Score([Track.of([(t, t + 150, TUNE[n % 16], 90) for n, t in enumerate(starts)])])

    drums = descant.accompany(song, add="drums", model=model, seed=1).tracks[-1]

    assert 307 in drums.start % 480
    assert 320 not in drums.start % 480


def test_a_free_performance_is_joined_on_its_own_notes(model, data):
    song = cut(descant.read(sorted((data / "piano/giantmidi").glob("*.mid"))[0]), 20_000, 35_000)
    assert not has_grid(song)

    bass = descant.accompany(song, add="bass", model=model, seed=1).tracks[-1]

    assert len(bass) > 4
    assert np.isin(bass.start, song.all_notes()[:, 0]).mean() > 0.8


def test_redo_of_a_section_gives_other_notes_in_every_track(model):
    song = band().replace(markers=Texts.of((0, "Verse"), (4 * BAR, "Bridge"), (8 * BAR, "Verse")))

    other = descant.redo(song, span="bridge", model=model, seed=1)

    for new, old in zip(*(cut(s, 4 * BAR, 8 * BAR).tracks for s in (other, song)), strict=True):
        assert len(new)
        assert new.notes[:, [0, 2]].tolist() != old.notes[:, [0, 2]].tolist()
    assert cut(other, 8 * BAR, 12 * BAR) == cut(song, 8 * BAR, 12 * BAR)


@pytest.mark.parametrize("seed", range(3))
def test_a_rewritten_tune_keeps_a_note_for_each_of_its_words(model, seed):
    starts = [0, 490, 960, 1200, 1920, 2875, 6240, 6720, 7680, 8160]
    notes = [(tick, tick + 230, 60 + 2 * (n % 3), 80) for n, tick in enumerate(starts)]
    words = Texts.of(*((tick, "la") for tick in starts))
    song = Score((Track.of(notes, program=53, lyrics=words),))

    (tune,) = descant.redo(song, span="1-4", model=model, seed=seed).tracks

    assert (tune.start.tolist(), tune.lyrics) == (starts, words)
    assert tune.pitch.tolist() != song.tracks[0].pitch.tolist()


def test_a_bare_tune_in_minor_gets_its_dominant_and_no_stray_note(model):
    notes = "A4 C5 E5 D5:1/2 C5:1/2 | B4 G#4 E4:2 | A4 C5 F5 E5 | B4 D5 G#4 B4 | A4:4"

    chords = descant.accompany(parse_notes(notes), add="chords", model=model, seed=1).tracks[-1]

    assert set(chords.pitch[chords.start == BAR] % 12) == {4, 8, 11}
    assert set(chords.pitch % 12) <= {*parse_key("Am").scale, 8}


@pytest.mark.parametrize("seed", range(3))
def test_a_whole_section_without_symbols_is_rewritten_on_moving_chords(model, seed):
    song = descant.generate(instruments="piano, bass", bars=16, chords="Am F C G", seed=1)
    song = song.replace(chords=Texts.none())

    other = descant.redo(song, span="5-12", model=model, seed=seed)

    bass = next(t for t in cut(other, 4 * BAR, 12 * BAR).tracks if 32 <= t.program < 40)
    assert len(set(bass.pitch[bass.start % BAR == 0] % 12)) >= 3


def test_a_piece_from_nothing_ends_on_a_held_tonic(model):
    piano = model.generate(instruments="piano", key="G", meter="4/4", bars=8, seed=1).tracks[0]

    last = piano.select(piano.start >= 7 * BAR)

    assert (set(last.start), set(last.end)) == ({7 * BAR}, {8 * BAR})
    assert last.pitch[-1] % 12 == 7 and set(last.pitch % 12) <= {7, 11, 2}


def test_redo_finds_a_track_by_its_role(model):
    other = descant.redo(band(), track="lead", span=2, model=model, seed=1)

    assert [new == old for new, old in zip(other.tracks, band().tracks, strict=True)] == [0, 1, 1]


@pytest.mark.parametrize("seed", range(3))
def test_key_range_density_and_polyphony_are_kept_even_when_hot(model, seed):
    controls = {"key": "Eb minor", "range": "C3-C5", "density": 8, "polyphony": 2}

    piece = model.generate(
        instruments="piano, strings", bars=10, temperature=1 + seed, seed=seed, **controls
    )

    for track in piece.tracks:
        assert set(track.pitch % 12) <= set(parse_key("Eb minor").scale)
        assert 48 <= track.pitch.min() <= track.pitch.max() <= 72
        assert most_at_once(track) <= 2
        counts = np.bincount(piece.bar_at(np.unique(track.start)), minlength=11)[1:]
        assert 6 <= counts.min() <= counts.max() <= 10


def test_cold_sampling_falls_into_neither_a_loop_nor_silence(model):
    longer = descant.continue_(band(4), bars=24, temperature=0.05, model=model, seed=1)

    for track in longer.tracks:
        bars = [
            cut(longer.replace(tracks=[track]), n * BAR, n * BAR + BAR).tracks[0] for n in range(28)
        ]
        notes = [str(bar.notes[:, [0, 2]]) for bar in bars]
        assert all(len(set(notes[n : n + 9])) > 1 for n in range(20))
        assert all(len(bars[n]) + len(bars[n + 1]) for n in range(27))


def test_a_training_piece_is_not_continued_with_itself(model, data):
    song = descant.read(data / "band/blasphemer/mus_e3m5.mid")
    start = song.bar_start(17)

    longer = descant.continue_(cut(song, 0, start), temperature=0.3, model=model, seed=1)

    (guard,) = model.guards.guards
    lines = [line(t, song.ticks_per_quarter) for t in longer.tracks if not t.is_drum]
    assert any(guard.copies(pitches).any() for _, pitches in lines)
    assert not any(guard.copies(pitches)[ticks >= start].any() for ticks, pitches in lines)


def test_generate_honours_the_frame_and_repeats_by_seed(model):
    asked = {"instruments": "flute, cello", "bars": 5, "meter": "7/8", "tempo": 88, "key": "f#m"}

    piece = model.generate(seed=4, **asked)

    assert [track.program for track in piece.tracks] == [73, 42]
    assert (piece.bars, piece.tempo, list(piece.meters)) == (5, 88, [(0, 7, 8)])
    assert str(piece.key_signature) == "F# minor"
    assert piece == model.generate(seed=4, **asked) != model.generate(seed=5, **asked)


def test_every_style_writes_music(model):
    assert {"rock", "piano"} <= set(model.styles)
    for style in model.styles:
        assert model.generate(style=style, bars=4, seed=1).note_count > 8


def test_the_commands_write_numbered_takes(cli, tmp_path):
    descant.write(band(4), "song.mid")

    assert cli("continue", "song.mid", "--bars", 1, "--count", 2, "-o", "a.mid").status == 0
    assert cli("accompany", "song.mid", "--add", "pad", "-o", "b.mid").status == 0
    assert cli("redo", "song.mid", "--track", "bass", "--span", "2-3", "-o", "c.mid").status == 0

    written = [descant.read(tmp_path / f"{name}.mid") for name in ("a-01", "a-02", "b", "c")]
    assert [(s.bars, len(s.tracks)) for s in written] == [(5, 3), (5, 3), (4, 4), (4, 3)]
    assert cli("redo", "song.mid", "--span", 2, "-o", "song.mid").status == 1


@pytest.mark.parametrize(
    ("job", "options", "message"),
    [
        ("redo", {"track": "tuba"}, "1 Tune, 2 Low and 3 Drums"),
        ("redo", {"span": "9-40"}, "bars within 1-12"),
        ("redo", {}, "--track, --span or both"),
        ("accompany", {"add": "bas"}, 'Did you mean "bass"'),
        ("accompany", {"add": " , "}, "--add is empty"),
        ("accompany", {"add": "drums", "range": "C1-C2"}, "does not apply to drums"),
        ("accompany", {"chords": "chorus: F G"}, 'section "chorus"'),
        ("continue_", {"style": "polka"}, "rock"),
        ("continue_", {"range": "C5-C3"}, "lowest and highest"),
        ("continue_", {"range": "C#4-C#4", "key": "C"}, "no note of the key"),
        ("continue_", {"density": 60}, "--density is 60"),
        ("continue_", {"tempo": 90}, "cannot honour --tempo"),
    ],
)
def test_what_cannot_be_done_is_named(model, job, options, message):
    with pytest.raises(DescantError, match=message):
        getattr(descant, job)(band(), model=model, seed=1, **options)


@pytest.mark.parametrize("model", [None, "transformer"])
def test_chords_for_a_span_do_not_hold_after_it(model):
    tune = Score([Track.of([(480 * n, 480 * n + 480, 72 - n % 3 * 5, 80) for n in range(16)])])
    chosen = {"model": model} if model else {}

    song = descant.accompany(tune, add="bass", chords="C G", span="1-2", seed=1, **chosen)

    assert list(song.chords) == [(0, "C"), (1920, "G"), (3840, "N.C.")]


def test_accompany_knows_the_styles_of_the_pretrained_transformer():
    assert sorted(_TRANSFORMER_STYLES) == sorted(descant.load("transformer").styles)


def test_a_beat_alone_can_be_accompanied_and_imitated():
    beat = [(480 * n, 480 * n + 60, 36 + n % 2 * 2, 90) for n in range(16)]
    drums = Score([Track.of(beat, is_drum=True)])

    accompanied = descant.accompany(drums, style="pop", seed=1)
    imitation = descant.arrange(chords="C F G C", like=drums, seed=1)

    assert [track.name for track in accompanied.tracks[1:]] == ["Chords", "Bass"]
    assert any(track.is_drum and len(track) for track in imitation.tracks)
