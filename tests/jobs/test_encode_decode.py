import json
from pathlib import Path

import numpy as np
import pytest

import descant
from descant import Score, Track
from descant.encodings import ENCODINGS
from descant.score import Meters, Tempos

NOTES = [(240 * n, 240 * n + 240, 60 + n % 5, 80) for n in range(12)]
SONG = Score(
    [Track.of(NOTES, program=27, name="Gitarre ü")],
    tempos=Tempos.of((0, 75)),
    meters=Meters.of((0, 3, 4)),
)


@pytest.fixture
def run(cli):
    descant.write(SONG, "song.mid")
    return lambda line: cli(*line.split())


def test_the_list_has_all_ten(run):
    assert [line.split()[0] for line in run("encode --list").out.splitlines()[1:]] == [*ENCODINGS]
    assert len(ENCODINGS) == 10


@pytest.mark.parametrize("name", ENCODINGS)
def test_every_file_decodes_and_npz_needs_nothing_else(run, name):
    report = json.loads(run(f"encode song.mid --as {name} -o a.npy -o a.txt -o a.npz --json").out)
    run(f"decode a.npy --as {name} -o npy.mid")
    run(f"decode a.txt --as {name} -o txt.mid")
    run("decode a.npz -o npz.mid")
    whole = descant.read("npz.mid")

    assert (report["shape"], report["dropped"]) == (list(np.load("a.npy").shape), 0)
    assert Path("npy.mid").read_bytes() == Path("txt.mid").read_bytes()
    assert (whole.tempos, whole.meters) == (SONG.tempos, SONG.meters)
    assert (whole.tracks[0].name, whole.tracks[0].program) == ("Gitarre ü", 27)
    assert np.array_equal(whole.tracks[0].notes[:, :3], SONG.tracks[0].notes[:, :3])


def test_npz_keeps_the_options(run):
    run("encode song.mid --as roll --resolution 2 --lowest 60 --binary --span 2 -o a.npz")

    assert descant.decode("a.npz").tracks[0].pitch.tolist() == [61, 62, 63, 64, 60, 61]
    assert "not made with --resolution 4" in run("decode a.npz --resolution 4 -o a.mid").err


def test_dropped_notes_are_reported(run):
    result = run("encode song.mid --as roll --lowest 61")

    assert "dropped: 3" in result.out
    assert "lost: tempo, meter, instruments" in result.out
    assert "warning: roll cannot hold all of this piece: 12 notes, 3 dropped" in result.err


def test_decode_adds_what_the_array_lacks(run):
    np.save("a.npy", np.array(descant.encode(SONG, "melody")))
    run("decode a.npy --as melody --dynamics --tempo 75 --meter 3/4 --instruments oboe -o a.mid")
    score = descant.read("a.mid")

    assert (score.tempos, score.meters, score.tracks[0].program) == (SONG.tempos, SONG.meters, 68)
    assert len(set(score.tracks[0].velocity)) > 4


def test_text_as_an_editor_saves_it(run):
    Path("a.txt").write_bytes("\ufeffC4\t.  off\r\n\r\n".encode())

    assert descant.decode("a.txt", "melody").tracks[0].notes.tolist() == [[0, 240, 60, 80]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("encode song.mid --as tab", "not an encoding. Give roll, melody"),
        ("encode song.mid --as remi --window 2", "cannot honour --window"),
        ("encode song.mid --as remi -o b.mid", "End it in .npy, .txt or .npz"),
        ("decode a.npy -o b.mid", "Give --as"),
        ("decode a.npy --as riff -o b.mid", "a.npy: riff takes an array of steps × 11"),
        ("decode a.npy --as remi --dynamics -o b.mid", "velocities of its own"),
        ("decode a.txt --as performance -o b.mid", "none of the words"),
        ("decode objects.npy --as remi -o b.mid", "objects.npy: it is damaged"),
        ("decode cut.npz -o b.mid", "cut.npz: it is damaged"),
    ],
)
def test_a_mistake_is_one_line(run, line, cause):
    run("encode song.mid --as remi -o a.npy -o a.txt -o a.npz")
    np.save("objects.npy", np.array([{}]))
    Path("cut.npz").write_bytes(Path("a.npz").read_bytes()[:200])
    result = run(line)

    assert (result.status, result.err.count("\n")) == (1, 1)
    assert cause in result.err
    assert not Path("b.mid").exists()
