"""A job replaces or removes only what it wrote itself and nobody has changed since."""

import hashlib
import shutil
from pathlib import Path

import pytest

import descant
from descant import DescantError
from descant.corpus import Dataset
from descant.errors import DescantWarning
from descant.jobs.outputs import Outputs
from descant.ownership import CHECKSUMS, OwnFiles


def contents(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


@pytest.mark.parametrize("pattern", ["manifest.csv", "dataset.json", "scores/*/*", "shards/*"])
def test_prepare_does_not_write_over_an_edited_file(song, tmp_path, pattern):
    descant.prepare(song(1), tmp_path, as_="remi")
    edited = next(tmp_path.glob(pattern))
    edited.write_bytes(mine := edited.read_bytes() + b"\n")

    with pytest.raises(DescantError, match=f"changed or added: .*{edited.name}"):
        descant.prepare(song(2), tmp_path, as_="remi")

    assert edited.read_bytes() == mine
    edited.unlink()
    assert descant.prepare(song(2), tmp_path, as_="remi")["kept"] == 1


def test_prepare_removes_only_those_outdated_files_that_are_unchanged(song, tmp_path):
    descant.prepare([song(n) for n in range(3)], tmp_path, valid=0, test=0)
    _, edited, unchanged = sorted(tmp_path.glob("scores/train/*"))
    edited.write_text("mine")

    descant.prepare(song(4), tmp_path)

    assert (edited.read_text(), unchanged.exists()) == ("mine", False)
    assert len(list(descant.read_all(tmp_path))) == 1


def test_prepare_does_not_write_over_an_added_file_of_a_name_that_it_needs(song, tmp_path):
    descant.prepare(song(1), tmp_path)
    (added := tmp_path / "scores/train/00002-piece_2.mid").write_text("mine")

    with pytest.raises(DescantError, match="changed or added"):
        descant.prepare([song(1), song(2)], tmp_path, valid=0, test=0)

    assert added.read_text() == "mine"


def test_a_result_without_checksums_is_replaced_and_kept_whole(song, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures/prepared", tmp_path / "set")
    (folder / "manifest.csv").write_text("mine")
    before = contents(folder)

    with pytest.warns(DescantWarning, match="is kept in"):
        descant.prepare(song(1), folder, as_="remi")

    assert contents(folder / ".earlier-result-1") == before
    assert len(Dataset(folder)) == len(list(descant.read_all(folder))) == 1


def test_a_list_of_checksums_cannot_lead_out_of_its_folder(tmp_path):
    (outside := tmp_path / "mine").write_bytes(b"mine")
    (folder := tmp_path / "set").mkdir()
    digest = hashlib.sha256(b"mine").hexdigest()
    (folder / CHECKSUMS).write_text(f"{digest}  ../mine\n{digest}  {outside}\n")

    OwnFiles(folder).remove_outdated()

    assert outside.exists()


def test_resuming_writes_only_the_missing_formats(song, tmp_path):
    (edited := tmp_path / "a-01.mid").write_text("mine")
    outputs = Outputs([tmp_path / "a.mid", tmp_path / "a.musicxml"], {}, count=2, resume=True)

    outputs.series(song, 1, "Writing")

    assert edited.read_bytes() == b"mine"
    assert len(list(tmp_path.iterdir())) == 4
