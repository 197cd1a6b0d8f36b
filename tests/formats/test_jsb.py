import json
import os
import pickle
from collections import Counter

import numpy as np
import pytest

from descant import DescantError, formats


def pieces(path):
    return formats.parse(path.read_bytes(), path.name)


def parsed(*steps):
    return formats.parse(json.dumps({"valid": [steps]}).encode(), "a.json")[0].score


def test_equal_pitches_become_one_note():
    score = parsed([72, 67, 64, 48], [72, 67, 64, 48], [74, 67, -1, 48])

    assert [track.name for track in score.tracks] == ["Soprano", "Alto", "Tenor", "Bass"]
    assert [track.notes[:, :3].tolist() for track in score.tracks] == [
        [[0, 240, 72], [240, 360, 74]],
        [[0, 360, 67]],
        [[0, 240, 64]],
        [[0, 360, 48]],
    ]


def test_a_short_step_goes_to_the_nearest_voices():
    score = parsed([72, 67, 64, 48], [71.0, 50.0], [])

    assert [track.pitch.tolist() for track in score.tracks] == [[72, 71], [67], [64], [48, 50]]
    assert score.end_tick == 360


def test_the_pickle_equals_its_json(data):
    pickled = pieces(data / "chorales/jsb-chorales-16th.pkl")
    plain = pieces(data / "chorales/jsb-chorales-16th.json")

    assert Counter(piece.split for piece in pickled) == {"train": 229, "valid": 76, "test": 77}
    assert [(p.split, p.score) for p in pickled] == [(p.split, p.score) for p in plain]


def test_the_separated_file_keeps_every_step(data):
    path = data / "chorales/Jsb16thSeparated.json"
    chorales = [chorale for split in json.loads(path.read_bytes()).values() for chorale in split]

    for piece, chorale in zip(pieces(path), chorales, strict=True):
        grid = np.full((len(chorale), 4), -1)
        for start, end, pitch, _, voice in piece.score.all_notes().tolist():
            grid[start // 120 : end // 120, voice] = pitch
        assert grid.tolist() == chorale


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_numpy_scalars_are_read_in_every_protocol(protocol):
    step = (np.int64(72), np.float64(67), np.int32(64), 48)
    (piece,) = formats.parse(pickle.dumps({"train": [[step]]}, protocol), "a.pkl")

    assert piece.score.all_notes()[:, 2].tolist() == [72, 67, 64, 48]


def test_a_pickle_runs_no_code(tmp_path):
    class Folder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(DescantError, match="mkdir, and Descant runs no code"):
        formats.parse(pickle.dumps({"train": Folder()}), "a.pkl")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"{", "not valid JSON"),
        (b'{"model": "band"}', "no chorales"),
        (b'{"train": []}', "no chorales"),
        (b'{"train": 3}', "chorale 1"),
        (b'{"train": [[[1, 2, 3, 4, 5]]]}', "chorale 1"),
        (b'{"train": [[], [[60, 60, 60, 200]]]}', "chorale 2"),
        (b'{"train": [[[60, 60, 60, null]]]}', "chorale 1"),
    ],
)
def test_other_content_is_refused(content, cause):
    with pytest.raises(DescantError, match=cause):
        formats.parse(content, "a.json")
