"""Small files of kinds that were once misread. `faults/expected.json` says who has the answer."""

import json
from pathlib import Path

import pytest

import descant

FOLDER = Path(__file__).with_name("faults")
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_gives_its_expected_notes(name):
    score, expected = descant.read(FOLDER / name), EXPECTED[name]
    quarter = score.ticks_per_quarter
    notes = sorted(
        (s / quarter, p, (e - s) / quarter) for s, e, p, *_ in score.all_notes().tolist()
    )
    found = {
        "notes": [[p, round(start, 3), round(length, 3)] for start, p, length in notes],
        "title": score.title,
        "lyrics": score.tracks[0].lyrics.text.tolist(),
        "is_drum": [track.is_drum for track in score.tracks],
        "meters": [list(row[1:]) for row in score.meters],
    }

    for key in found.keys() & expected.keys():
        assert found[key] == expected[key]
