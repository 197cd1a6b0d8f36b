import csv
import json
import os
import pickle
import shutil
import signal

import mido
import numpy as np
import pytest

import descant
from descant import DescantError, DescantWarning, Score, Track, progress
from descant.corpus import Dataset, read_pieces, summary
from descant.encodings import ENCODINGS
from descant.score import Key, Meters, Piece, retime, transpose
from descant.theory import find_key

TWENTY = [f"{number:02}.mid" for number in range(20)]


@pytest.fixture(autouse=True)
def no_picture(request, monkeypatch):
    """Drawing takes longer than all else that these tests do."""
    if "picture" not in request.node.name:
        monkeypatch.setattr(summary, "picture", lambda _: b"")


def manifest(folder, name="manifest.csv"):
    with open(folder / name, encoding="utf-8", newline="") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".png"]
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_every_file_has_a_fate_and_the_summary_has_a_picture(cli, heap, song, tmp_path):
    folder = heap(*TWENTY)
    shutil.copy(folder / "00.mid", folder / "00 copy.mid")
    descant.write(transpose(song(1), 3), folder / "01 higher.mid")
    descant.write(song(50, notes=8), folder / "short.mid")
    descant.write(Score(), folder / "silent.mid")
    (folder / "bad.mid").write_text("<html>")

    result = cli("prepare", folder, "-o", "out", "--min-bars", 4, "--json")

    rows, report = manifest(tmp_path / "out"), json.loads(result.out)
    assert {n: (r["fate"], r["duplicate_of"]) for n, r in rows.items() if n not in TWENTY} == {
        "00 copy.mid": ("duplicate", "00.mid"),
        "01 higher.mid": ("duplicate", "01.mid"),
        "short.mid": ("filtered", ""),
        "silent.mid": ("skipped", ""),
        "bad.mid": ("skipped", ""),
    }
    assert "skipped bad.mid: it is not MIDI" in result.err
    assert [split["pieces"] for split in report["splits"]] == [16, 2, 2]
    assert (tmp_path / "out" / "summary.png").read_bytes().startswith(b"\x89PNG")
    assert mido.MidiFile(tmp_path / "out" / rows["07.mid"]["score"]).length == pytest.approx(16)
    assert not any(os.fsencode(tmp_path) in data for data in contents(tmp_path / "out").values())


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"meter": "3/4, 6/8"}, ["waltz"]),
        ({"meter": "4/4"}, ["plain", "long", "free", "drums"]),
        ({"instruments": "bass, drums"}, ["drums"]),
        ({"min_bars": 20}, ["long"]),
        ({"max_seconds": 12}, ["free"]),
        ({"no_grid": True}, ["free"]),
        ({"grid": True, "max_bars": 8}, ["plain", "drums"]),
        ({"roles": "drums"}, ["drums"]),
    ],
)
def test_filters(song, tmp_path, options, kept):
    kit = Track.of([(0, 60, 36, 90)], is_drum=True)
    scores = {
        "plain": song(0),
        "waltz": song(1, meters=Meters.of((0, 3, 4))),
        "mixed": song(2, meters=Meters.of((0, 4, 4), (1920, 3, 4))),
        "long": song(3, notes=200),
        "free": retime(song(4), lambda tick: tick * 173 // 240),
        "drums": song(5).replace(tracks=[*song(5).tracks, kit]),
    }

    descant.prepare([Piece(score, name) for name, score in scores.items()], tmp_path, **options)

    assert [name for name, row in manifest(tmp_path).items() if row["fate"] == "kept"] == kept


def test_roles_quantizing_and_transposing(tmp_path):
    tune = [69, 71, 73, 74, 76, 73, 71, 68, 69]
    lead = Track.of([(480 * n + 9, 480 * n + 470, p, 90) for n, p in enumerate(tune)], program=73)
    bass = Track.of([(0, 2400, 33, 80), (2400, 3840, 40, 80), (3840, 4320, 33, 80)], program=33)

    descant.prepare(Score([bass, lead]), tmp_path, roles="lead", quantize=4, transpose=True)

    (score,) = descant.read_all(tmp_path)
    assert [track.program for track in score.tracks] == [73]
    assert score.tracks[0].start.tolist() == [480 * n for n in range(9)]
    assert find_key(score) == Key()


@pytest.mark.parametrize("seed", range(4))
def test_no_split_divides_a_work_or_its_duplicates(song, tmp_path, seed):
    pieces = [Piece(song(n), f"{n}", work=f"opus {n // 3}") for n in range(30)]
    pieces += [Piece(transpose(song(n), 2), f"copy {n}") for n in range(30)]

    report = descant.prepare(pieces, tmp_path, keep_duplicates=True, seed=seed)

    rows = manifest(tmp_path)
    for n in range(30):
        assert rows[f"{n}"]["split"] == rows[f"copy {n}"]["split"] == rows[f"{n // 3 * 3}"]["split"]
    assert [split["pieces"] for split in report["splits"]] == [48, 6, 6]


def test_three_pieces_fill_three_splits_and_one_is_for_training(song, tmp_path):
    for count, expected in ((1, [1, 0, 0]), (3, [1, 1, 1])):
        report = descant.prepare([song(n) for n in range(count)], tmp_path)

        assert [split["pieces"] for split in report["splits"]] == expected


def test_a_given_split_wins_and_its_leaks_are_listed(song, tmp_path):
    pieces = [
        Piece(song(0), "a", "train"),
        Piece(transpose(song(0), 1), "a again", "test"),
        Piece(song(1), "first", "train", work="sonata"),
        Piece(song(2), "second", "valid", work="sonata"),
        Piece(song(3), "held", "test", work="suite"),
        Piece(song(4), "unlisted", work="suite"),
    ]

    with pytest.warns(DescantWarning, match="2 leaks"):
        descant.prepare(pieces, tmp_path)

    splits = {piece.name: piece.split for piece in read_pieces(tmp_path)}
    assert splits == {piece.name: piece.split or "test" for piece in pieces}
    leaks = manifest(tmp_path, "leaks.csv")
    assert {name: (row["other"], row["cause"]) for name, row in leaks.items()} == {
        "a again": ("a", "duplicate"),
        "second": ("first", "work"),
    }


def test_only_the_train_split_is_augmented(heap, tmp_path):
    descant.prepare(heap(*TWENTY), tmp_path / "out", augment=3, augment_velocity=30)

    pieces = {piece.name: piece for piece in read_pieces(tmp_path / "out")}
    varied = [piece for name, piece in pieces.items() if "+" in name]
    assert (len(varied), {piece.split for piece in varied}) == (48, {"train"})
    for piece in varied:
        original = pieces[piece.name.partition("+")[0]].score
        (shift,) = set(piece.score.tracks[0].pitch - original.tracks[0].pitch)
        assert 1 <= abs(shift) <= 5
        assert 108 <= piece.score.tempo <= 132
    assert len({piece.score.tempo for piece in varied}) > 40
    assert len({piece.score.tracks[0].velocity[0] for piece in varied}) > 10


@pytest.mark.parametrize("name", ENCODINGS)
def test_shards_hold_each_scores_encoding(song, tmp_path, monkeypatch, name):
    monkeypatch.setattr("descant.corpus.writing._SHARD_BYTES", 2000)
    descant.prepare([song(n, 64 + 200 * n) for n in range(4)], tmp_path, as_=name, augment=1)

    dataset = pickle.loads(pickle.dumps(Dataset(tmp_path)))

    assert len(dataset) == 4
    for piece, array in zip(dataset.pieces, dataset, strict=True):
        assert np.array_equal(
            array, dataset.encoding.encode(descant.read(tmp_path / piece["score"]))
        )
    assert len(Dataset(tmp_path, length=2)) > 8


def test_windows_cover_a_piece_to_its_end(song, tmp_path):
    descant.prepare(song(0), tmp_path, as_="performance")
    (whole,) = Dataset(tmp_path)

    windows = list(Dataset(tmp_path, length=100))

    assert len(windows) == -(-len(whole) // 100)
    assert np.array_equal(windows[1], whole[100:200])
    assert np.array_equal(windows[-1], whole[-100:])


@pytest.mark.filterwarnings("ignore")
def test_a_dataloader_reads_the_folder(song, tmp_path):
    torch = pytest.importorskip("torch")
    descant.prepare([song(n, 40 + n) for n in range(10)], tmp_path, as_="remi")
    whole, loader = Dataset(tmp_path), torch.utils.data.DataLoader

    batches = list(loader(Dataset(tmp_path, length=64), batch_size=4, num_workers=1))
    padded, mask = next(iter(loader(whole, batch_size=8, collate_fn=Dataset.collate)))

    assert (batches[0].shape, batches[0].dtype) == ((4, 64), torch.int64)
    assert padded[0][mask[0]].tolist() == whole[0].tolist()
    assert not mask.all()


def test_a_prepared_folder_reads_back_with_its_labels_even_from_an_archive(heap, tmp_path):
    descant.prepare(heap("rock/a.mid", "rock/b.mid", "jazz/c.mid"), tmp_path / "out")
    archive = shutil.make_archive(tmp_path / "set", "zip", tmp_path, "out")

    pieces = list(read_pieces(tmp_path / "out"))

    assert {p.name: p.style for p in pieces} == {
        "rock/a.mid": "rock",
        "rock/b.mid": "rock",
        "jazz/c.mid": "jazz",
    }
    assert [piece.split for piece in pieces] == ["train", "valid", "test"]
    assert list(read_pieces(archive)) == pieces


def test_the_summary_counts_each_style_in_each_split(song, tmp_path):
    labels = [("train", "rock"), ("train", "rock"), ("test", "jazz"), ("valid", None)]
    pieces = [Piece(song(n), f"{n}", split, style=style) for n, (split, style) in enumerate(labels)]

    assert descant.prepare(pieces, tmp_path)["styles"] == [
        {"style": "jazz", "train": 0, "valid": 0, "test": 1},
        {"style": "rock", "train": 2, "valid": 0, "test": 0},
    ]


def test_a_prepared_folder_among_its_originals_is_passed_over(heap):
    folder = heap("a.mid", "b.mid")
    descant.prepare(folder, folder / "out", transpose=True)

    assert [piece.name for piece in read_pieces(folder)] == ["a.mid", "b.mid"]


def test_a_folder_of_a_later_format_is_refused(song, tmp_path):
    descant.prepare(song(0), tmp_path)
    index = tmp_path / "dataset.json"
    index.write_text(index.read_text().replace('"format_version": 1', '"format_version": 2'))

    with pytest.raises(DescantError, match="Update Descant"):
        list(read_pieces(tmp_path))


def test_a_name_stays_text_in_a_spreadsheet(heap, tmp_path):
    names = ["=1+1.mid", "@SUM(A1).mid", "-2.mid", "a,\n=b.mid"]

    descant.prepare(heap(*names), tmp_path / "out")

    assert set(manifest(tmp_path / "out")) == {"'=1+1.mid", "'@SUM(A1).mid", "'-2.mid", "a, =b.mid"}
    assert {piece.name for piece in read_pieces(tmp_path / "out")} == set(names)


def test_a_second_run_replaces_the_first_and_keeps_the_users_files(heap, tmp_path):
    folder = heap(*TWENTY)
    descant.prepare(folder, folder / "out", as_="remi", augment=1)
    (folder / "out" / "scores" / "train" / "mine.txt").write_text("notes")

    descant.prepare(folder, folder / "out", seed=1)
    (folder / "out" / "scores" / "train" / "mine.txt").unlink()
    second = contents(folder / "out")
    shutil.rmtree(folder / "out")
    descant.prepare(folder, tmp_path / "fresh", seed=1)

    assert second == contents(tmp_path / "fresh")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "heap"], "holds the input"),
        (["-o", "other"], "has other files"),
        (["-o", "other/a.mid"], "is a file"),
        (["-o", "out", "--meter", "7/8"], "no piece is left: 1 filtered"),
        (["-o", "out", "--roles", "tuba"], "not a role"),
        (["-o", "out", "--quantize", "1/16"], "steps a quarter"),
        (["-o", "out", "--augment-pitch", "2"], "Add --augment"),
        (["-o", "out", "--valid", "0.6", "--test", "0.6"], "more than 1"),
        (["-o", "out", "--window", "2"], "need --as"),
        (["-o", "out", "--as", "remi", "--window", "2"], "cannot honour --window"),
    ],
)
def test_a_mistake_is_one_line_and_changes_nothing(cli, heap, tmp_path, arguments, message):
    heap("a.mid"), heap("a.mid", folder="other")
    before = set(tmp_path.rglob("*"))

    result = cli("prepare", "heap", *arguments)

    assert (result.status, result.err.count("\n")) == (1, 1)
    assert message in result.err
    assert set(tmp_path.rglob("*")) == before


def test_a_pool_gives_the_same_result(heap, tmp_path):
    for jobs in (1, 2):
        descant.prepare(heap(*TWENTY), tmp_path / str(jobs), as_="remi", jobs=jobs)

    assert contents(tmp_path / "1") == contents(tmp_path / "2")


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
@pytest.mark.filterwarnings("ignore")
def test_a_cluster_that_loses_a_worker_gives_the_same_result(song, tmp_path):
    distributed = pytest.importorskip("distributed")
    scores = [song(seed) for seed in range(200)]
    descant.prepare(scores, tmp_path / "alone", as_="remi", jobs=1)
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}

    with distributed.LocalCluster(n_workers=2, **settings) as cluster:
        victim = cluster.workers[0].pid

        class Killer(progress.Listener):
            def step(self, task, done, total):
                if task == "Reading" and done == 150:  # some batches are back, and some are out
                    os.kill(victim, signal.SIGKILL)

        with progress.listening(Killer()):
            descant.prepare(
                scores, tmp_path / "far", as_="remi", scheduler=cluster.scheduler_address
            )
        assert cluster.workers[0].pid != victim

    assert contents(tmp_path / "far") == contents(tmp_path / "alone")


def manifest_rows(folder):
    with open(folder / "manifest.csv", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_an_archive_in_an_archive_is_listed_as_skipped(heap, tmp_path):
    folder = heap("a.mid")
    shutil.move(shutil.make_archive(tmp_path / "inner", "zip", folder), folder)

    with pytest.warns(DescantWarning, match="inner.zip: it is an archive in an archive"):
        descant.prepare(shutil.make_archive(tmp_path / "outer", "zip", folder), tmp_path / "set")
    assert [row["fate"] for row in manifest_rows(tmp_path / "set")] == ["kept", "skipped"]


@pytest.mark.parametrize("name", ["satb", "remi"])
def test_the_notes_that_an_encoding_drops_are_counted(name, tmp_path):
    chords = [
        (t, t + 480, 48 + 4 * n + t // 480 % 2, 80) for t in range(0, 7680, 480) for n in range(6)
    ]
    report = descant.prepare(Score([Track.of(chords)]), tmp_path / "set", as_=name)

    (row,) = manifest_rows(tmp_path / "set")
    loss = (
        descant.encodings.encoding(name).encode(descant.read(tmp_path / "set" / row["score"])).loss
    )
    assert int(row["notes_dropped"]) == report["loss"]["notes_dropped"] == loss.dropped
    assert loss.dropped == {"satb": 32, "remi": 0}[name]
    assert ("velocity" in report["loss"]["no_place_for"]) == (name == "satb")


def test_a_data_set_takes_the_usual_names_of_splits(song, tmp_path):
    descant.prepare(Piece(song(1), "a", split="valid"), tmp_path / "set", as_="remi")

    assert len(Dataset(tmp_path / "set", "Validation")) == 1
    with pytest.raises(
        DescantError, match=r'^there is no split "held". Give train, valid or test.$'
    ):
        Dataset(tmp_path / "set", "held")


def test_the_mask_tells_padding_from_id_zero():
    pytest.importorskip("torch")
    padded, mask = Dataset.collate([np.array([0, 5]), np.array([0])], pad=-100)

    assert (padded.tolist(), mask.sum(1).tolist()) == ([[0, 5], [0, -100]], [2, 1])
