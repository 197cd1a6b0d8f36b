"""note-seq and pypianoroll as oracles, and REMI on real songs."""

import numpy as np
import pytest

import descant
from descant import Score, Track, encoding
from descant.score import Controls, Tempos


def as_sequence(note_seq, score):
    """The same notes and pedals in note-seq's form, so that only the encodings are compared."""
    sequence = note_seq.NoteSequence(total_time=score.seconds)
    sequence.tempos.add(qpm=score.tempo)
    for index, track in enumerate(score.tracks):
        times = score.to_seconds(track.notes[:, :2]).tolist()
        for (start, end), pitch, velocity in zip(times, track.pitch, track.velocity, strict=True):
            sequence.notes.add(
                start_time=start, end_time=end, pitch=pitch, velocity=velocity, instrument=index
            )
        for tick, number, value in track.controls:
            sequence.control_changes.add(
                time=score.to_seconds(tick),
                control_number=number,
                control_value=value,
                instrument=index,
            )
    return sequence


def their_performance(note_seq, sequence):
    held = note_seq.apply_sustain_control_changes(sequence)
    quantized = note_seq.quantize_note_sequence_absolute(held, 100)
    performance = note_seq.Performance(quantized, num_velocity_bins=32)
    ids = [*map(note_seq.PerformanceOneHotEncoding(32).encode_event, performance)]
    return performance, ids


def random_score(rng, grid):
    tracks = []
    for _ in range(2):
        start, pedal = rng.integers(0, 60, 30) * grid, np.sort(rng.integers(0, 60, 9)) * grid
        end = start + rng.permutation(30) * grid + grid
        controls = Controls(pedal, [64] * 9, rng.choice([0, 63, 64, 127], 9))
        pitch, velocity = rng.integers(60, 66, 30), rng.integers(1, 128, 30)
        order = np.argsort(end, kind="stable")
        tracks.append(Track(*(c[order] for c in (start, end, pitch, velocity)), controls=controls))
    return Score(tracks)


@pytest.mark.parametrize("seed", range(30))
def test_performance_equals_note_seq_on_ties_and_overlaps(seed):
    note_seq = pytest.importorskip("note_seq")
    score = random_score(np.random.default_rng(seed), [3, 120, 700][seed % 3])
    performance, ids = their_performance(note_seq, as_sequence(note_seq, score))
    decoded = encoding("performance").decode(ids)
    (track,) = decoded.tracks

    assert encoding("performance").encode(score).tolist() == ids
    times = np.rint(decoded.to_seconds(track.notes[:, :2]) * 100)
    assert sorted(np.column_stack([times, track.pitch, track.velocity]).tolist()) == sorted(
        [round(n.start_time * 100), round(n.end_time * 100), n.pitch, n.velocity]
        for n in performance.to_sequence().notes
    )


def test_performance_equals_note_seq_on_files(data):
    note_seq = pytest.importorskip("note_seq")
    for path in sorted((data / "piano/mutopia").rglob("*.mid"))[::60]:
        ids = their_performance(note_seq, note_seq.midi_file_to_note_sequence(str(path)))[1]

        assert encoding("performance").encode(descant.read(path)).tolist() == ids, path


def test_performance_equals_note_seq_on_pedalled_recordings(data):
    # These overlap notes of one pitch, which its MIDI reader cuts short, so both get our notes.
    note_seq = pytest.importorskip("note_seq")
    paths = sorted((data / "piano/giantmidi").glob("*.mid"), key=lambda path: path.stat().st_size)
    for score in map(descant.read, paths[:8]):
        ids = their_performance(note_seq, as_sequence(note_seq, score))[1]

        assert encoding("performance").encode(score).tolist() == ids


def test_melody_equals_note_seq(data):
    note_seq = pytest.importorskip("note_seq")
    songs = [descant.read(path) for path in sorted((data / "band/freedoom").glob("*.mid"))[::25]]
    for song in [*songs, *(random_score(np.random.default_rng(n), 30) for n in range(5))]:
        tracks = [track for track in song.tracks if len(track) and not track.is_drum]
        # At this tempo a tick is a whole binary fraction of a second, so halves round alike.
        tempos = Tempos.of((0, 60 * 1024 / song.ticks_per_quarter))
        score = Score(tracks, ticks_per_quarter=song.ticks_per_quarter, tempos=tempos)
        quantized = note_seq.quantize_note_sequence(as_sequence(note_seq, score), 4)
        for index, row in enumerate(encoding("melody").encode(score).tolist()):
            melody = note_seq.Melody()
            melody.from_quantized_sequence(quantized, 0, index, 9999, True, pad_end=True)

            assert row[melody.start_step : melody.end_step] == list(melody)


@pytest.mark.parametrize("seed", range(5))
def test_the_rolls_equal_pypianoroll(seed, tmp_path):
    pypianoroll = pytest.importorskip("pypianoroll")
    rng, tracks = np.random.default_rng(seed), []
    for is_drum in (False, False, True):  # it defines notes on its grid, with no overlap in a pitch
        edges = np.append(0, rng.integers(1, 9, 40).cumsum()) * 96
        notes = edges[:-1], edges[1:], rng.integers(60, 63, 40), rng.integers(1, 128, 40)
        tracks.append(Track(*notes, is_drum=is_drum).select(rng.random(40) < 0.8))
    score = Score(tracks, ticks_per_quarter=768, tempos=Tempos.of((0, 80)))
    descant.write(score, tmp_path / "a.mid")
    theirs = pypianoroll.read(tmp_path / "a.mid", resolution=24).stack()  # tracks, steps, pitches
    roll = encoding("roll", onsets=False).encode(score)
    bars = encoding("musegan").encode(score).reshape(-1, 128, 3)
    steps = roll.shape[2]

    assert not theirs[:, steps:].any()
    assert np.array_equal(np.asarray(roll).swapaxes(1, 2), theirs[:, :steps])
    assert np.array_equal(bars[:steps], theirs[:, :steps].transpose(1, 2, 0) > 0)


def test_remi_keeps_band_music(data):
    remi = encoding("remi")
    for path in sorted((data / "band").rglob("*.mid"))[::10]:
        score = descant.read(path)
        decoded = remi.decode(np.array(remi.encode(score)))
        for old, new in zip(score.tracks, decoded.tracks, strict=True):
            a, b = (np.lexsort((track.start, track.pitch)) for track in (old, new))
            move = old.start[a] / score.ticks_per_quarter - new.start[b] / decoded.ticks_per_quarter

            assert np.array_equal(old.pitch[a], new.pitch[b])
            assert np.abs(move).max(initial=0) <= 1 / 48 + 1e-9
