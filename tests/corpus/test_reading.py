import io
import os
import shutil
import tarfile
import zipfile

import pytest

import descant
from descant import DescantError, DescantWarning, limits
from descant.corpus import read_pieces


def labels(inputs, *fields, **options):
    return [tuple(getattr(p, f) for f in fields) for p in read_pieces(inputs, **options)]


def test_a_folder_is_read_in_order_with_subfolders_as_styles(heap):
    folder = heap("rock/live/b.mid", "z.mid", "jazz/a.MID")

    assert labels(folder, "name", "style") == [
        ("jazz/a.MID", "jazz"),
        ("rock/live/b.mid", "rock"),
        ("z.mid", None),
    ]


@pytest.mark.filterwarnings("error")
def test_what_is_plainly_not_music_is_passed_over_in_silence(heap):
    folder = heap("a.mid", ".hidden/b.mid", "__MACOSX/c.mid", "d.mid")
    (folder / "d.mid").rename(folder / "no extension")
    clutter = {"LICENSE": "MIT", "._a.mid": "x", "a.json": '{"seed": 1}', "feed.xml": "<rss/>"}
    for name, text in clutter.items():
        (folder / name).write_text(text)
    (folder / "loop").symlink_to(folder)

    assert labels(folder, "name") == [("a.mid",), ("no extension",)]


def test_a_bad_file_is_listed_with_its_cause(heap):
    folder = heap("a.mid")
    (folder / "b.mid").write_text("<html>")
    (folder / "c.zip").write_text("no zip")

    with pytest.warns(DescantWarning) as warned:
        assert labels(folder, "name") == [("a.mid",)]

    assert "b.mid: it is not MIDI" in str(warned[0].message)
    assert "c.zip: it is damaged" in str(warned[1].message)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("names", "message"),
    [((), "no music in"), (["a.mid"], "it is empty"), (["a.mid", "b.mid"], "none of the 2 files")],
)
def test_nothing_readable_is_an_error(tmp_path, names, message):
    for name in names:
        (tmp_path / name).touch()

    with pytest.raises(DescantError, match=message):
        list(descant.read_all(tmp_path))


def test_several_inputs_keep_their_names_apart_and_each_file_comes_once(heap, song):
    one, two = heap("a.mid", folder="x/songs"), heap("a.mid", folder="y/songs")

    assert labels([one, two, one / "a.mid", one, song(1)], "name") == [
        ("songs/a.mid",),
        ("songs/a (2).mid",),
        ("piece 5",),
    ]


@pytest.mark.parametrize("form", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_reads_like_its_folder(heap, tmp_path, form):
    folder = heap("rock/b.mid", "jazz/a.mid", "c.mid")
    archive = shutil.make_archive(tmp_path / "packed", form, tmp_path, "heap")

    assert list(read_pieces(archive)) == list(read_pieces(folder))


def test_an_archive_cannot_reach_outside(heap, tmp_path, monkeypatch):
    data = (heap("a.mid") / "a.mid").read_bytes()
    (scratch := tmp_path / "deep" / "scratch").mkdir(parents=True)
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    with tarfile.open(tmp_path / "bad.tar", "w") as archive:
        link = tarfile.TarInfo("link.mid")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "heap" / "a.mid")
        archive.addfile(link)
        for name in ("../../../up.mid", f"{tmp_path}/rooted.mid"):
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    before = set(tmp_path.rglob("*"))

    names = [name for (name,) in labels(tmp_path / "bad.tar", "name")]

    assert sorted(map(os.path.basename, names)) == ["rooted.mid", "up.mid"]
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("form", ["zip", "gztar"])
@pytest.mark.parametrize(("limit", "value"), [("ARCHIVE_BYTES", 2000), ("ARCHIVE_FILES", 2)])
def test_an_archive_past_a_limit_is_refused(heap, tmp_path, monkeypatch, form, limit, value):
    archive = shutil.make_archive(tmp_path / "big", form, heap("a.mid", "b.mid", "c.mid"))
    monkeypatch.setattr(limits, limit, value)

    with pytest.raises(DescantError, match="more than the limit"):
        list(read_pieces(archive))


def test_a_zip_whose_member_has_no_name_holds_no_music(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("nameless", b"")
    data = (tmp_path / "a.zip").read_bytes()
    (tmp_path / "a.zip").write_bytes(data.replace(b"nameless", bytes(8)))

    with pytest.raises(DescantError, match=r"a\.zip"):
        list(read_pieces(tmp_path / "a.zip"))


def test_a_damaged_member_costs_only_itself(heap, tmp_path):
    folder, path = heap("a.mid", "b.mid"), tmp_path / "songs.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(folder / "a.mid", "a.mid")
        archive.write(folder / "b.mid", "b.mid")
    path.write_bytes(path.read_bytes().replace(b"MTrk", b"MTrX", 1))

    with pytest.warns(DescantWarning, match="a.mid: Bad CRC"):
        assert labels(path, "name") == [("b.mid",)]


@pytest.mark.parametrize(
    "text",
    [
        "file,split,work\nheap/a.mid,train,one\nheap/é/b.mid,valid,\n",
        "\ufeffFile; Split; Work\r\n./heap/a.mid; Train; one\r\n\r\nheap\\é\\b.mid;validation\r\n",
        '\nMy songs;;\n\nFilename;Split;Work\n"a.mid"; "TRAIN"; one\nfilename;split\né/b.mid;dev',
        "work\tsplit\tfile\none\ttrain\ta.mid\n\tval\te\u0301/b.mid",
    ],
)
def test_a_list_of_splits_is_read_as_people_save_it(heap, tmp_path, text):
    (tmp_path / "list.csv").write_bytes(text.encode())

    found = labels(heap("a.mid", "é/b.mid"), "split", "work", splits=tmp_path / "list.csv")

    assert found == [("train", "one"), ("valid", None)]


def test_a_style_or_a_work_is_the_same_in_any_case(heap, tmp_path):
    (tmp_path / "list.csv").write_text("file,style,work\na.mid,Rock,op. 1\nb.mid,rock,Op. 1\n")

    found = labels(heap("a.mid", "b.mid"), "style", "work", splits=tmp_path / "list.csv")

    assert found == [("Rock", "op. 1")] * 2


def test_a_folders_own_list_is_never_overlooked(heap):
    folder, text = heap("a.mid"), "\r\nFile;Split\r\na.mid;test\r\n"
    (folder / "Manifest.csv").write_bytes(text.encode("utf-8-sig"))
    assert labels(folder, "split") == [("test",)]

    (folder / "Manifest.csv").write_bytes(text.encode("utf-16"))
    assert labels(folder, "split") == [("test",)]


@pytest.mark.parametrize("top", ["sep=;\r\n", "Our songs, 2026\r\n\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_list_is_read_as_a_spreadsheet_saves_it(heap, top, encoding):
    folder = heap("étude.mid")
    (folder / "manifest.csv").write_bytes(f"{top}file;split\r\nétude.mid;test\r\n".encode(encoding))

    assert labels(folder, "split") == [("test",)]


def test_later_lists_add_columns_and_a_style_column_replaces_the_subfolders(heap, tmp_path):
    folder = heap("x/a.mid", "x/b.mid")
    lists = [tmp_path / "splits.csv", tmp_path / "styles.csv"]
    lists[0].write_text("file,split,credit,licence\nx/a.mid,test,Ann,CC0\nx/b.mid,train,,\n")
    lists[1].write_text("file,style\nheap/x/a.mid,rock\n")

    assert labels(folder, "split", "style", "credit", splits=lists) == [
        ("test", "rock", "Ann (CC0)"),
        ("train", None, None),
    ]


def test_a_folders_own_list_is_used_and_a_namesake_is_not_taken_for_a_listed_file(heap):
    folder = heap("a.mid", "more/a.mid")
    (folder / "MANIFEST.csv").write_text("file,split\na.mid,test\n")

    with pytest.warns(DescantWarning, match="no row for 1 of the files"):
        assert labels(folder, "split") == [("test",), (None,)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,set\na.mid,train", "must name the column file"),
        ("file,split\na.mid,tarin", 'line 2 .* has the split "tarin"'),
        ("file,split\na.mid,train\na.mid,test", "second split"),
        ("file,split,split\na.mid,train,test", "two columns called split"),
        ("file,split\nother.mid,test", "names none of the files"),
    ],
)
def test_a_list_that_could_let_test_pieces_through_is_an_error(heap, tmp_path, text, message):
    (tmp_path / "list.csv").write_text(text)

    with pytest.raises(DescantError, match=message):
        list(read_pieces(heap("a.mid"), splits=tmp_path / "list.csv"))


def test_the_chorales_bring_their_own_splits(data):
    found = labels(data / "chorales" / "Jsb16thSeparated.json", "name", "split")

    assert found[1][0] == "Jsb16thSeparated.json#2"
    assert [[s for _, s in found].count(s) for s in ("train", "valid", "test")] == [229, 76, 77]


def test_a_row_that_matches_no_file_may_differ_from_one_in_case(heap, tmp_path):
    folder = heap("chg.mid", "b.mid")
    (tmp_path / "list.csv").write_text("file,split\nChg.MID,test\nB.MID,test\nb.mid,valid\n")

    found = labels(folder, "name", "split", splits=tmp_path / "list.csv")
    assert found == [("b.mid", "valid"), ("chg.mid", "test")]


@pytest.mark.parametrize(
    "row", ["heap/blus.mid,test", "heap/blues,test", "haep/blues.mid,valid", "heap/blues.mid test"]
)
def test_a_mistyped_row_does_not_make_its_file_training_data(heap, tmp_path, row):
    folder = heap("air.mid", "blues.mid", "reel.mid")
    (tmp_path / "splits.csv").write_text(f"file,split\nheap/air.mid,train\n{row}\n")

    with pytest.raises(DescantError, match=r"line 3 of .*blues\.mid has no row"):
        list(descant.corpus.read_pieces(folder, splits=tmp_path / "splits.csv"))


def test_a_list_may_name_test_files_that_are_not_among_the_inputs(heap, tmp_path):
    folder = heap("air.mid", "blues.mid", "reel.mid")
    (tmp_path / "splits.csv").write_text("file,split\nheap/air.mid,train\nheap/blues.mid,test\n")
    inputs = [folder / "air.mid", folder / "reel.mid"]

    with pytest.warns(match="has no row for 1"):
        pieces = list(descant.corpus.read_pieces(inputs, splits=tmp_path / "splits.csv"))

    assert [piece.split for piece in pieces] == ["train", None]


def test_a_row_without_a_split_is_reported(heap, tmp_path):
    folder = heap("air.mid", "blues.mid")
    (tmp_path / "splits.csv").write_text("file,split\nheap/air.mid,train\nheap/blues.mid,\n")

    with pytest.warns(match=r"leaves the split empty for 1 .*blues\.mid"):
        list(descant.corpus.read_pieces(folder, splits=tmp_path / "splits.csv"))
