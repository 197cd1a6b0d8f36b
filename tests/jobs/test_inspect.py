import json
import warnings
import zipfile

import mido
import pytest

import descant
from descant import DescantError
from descant.jobs.takes import ticks_of

TUNE = "X:1\nT:[bold]Air\nM:3/4\nL:1/4\nQ:1/4=60\nK:G\nD|GAB|c2F|G3|\n"


@pytest.fixture
def folder(cli, tmp_path):
    (tmp_path / "songs").mkdir()
    (tmp_path / "songs/air.abc").write_text(TUNE)
    (tmp_path / "songs/two.abc").write_text(f"{TUNE}\n{TUNE}")
    (tmp_path / "songs/bad.mid").write_text("<html>")


def test_a_file_is_summarised(cli, folder):
    report = json.loads(cli("inspect", "songs/air.abc", "--json").out)
    facts = [report[name] for name in ("key", "tempo", "meter", "bars", "seconds", "notes")]

    assert facts == ["G major", 60, "3/4", 3, 10, 7]
    assert report["tracks"][0]["range"] == "D4-C5"
    assert "title: [bold]Air\n" in cli("inspect", "songs/air.abc").out


def test_a_folder_lists_its_pieces_and_its_bad_files(cli, folder):
    done = cli("inspect", "songs", "--json")
    report = json.loads(done.out)

    assert [row["piece"] for row in report["contents"]] == ["air.abc", "two.abc#1", "two.abc#2"]
    assert (done.status, report["files"], report["notes"]) == (0, 2, 21)
    assert report["keys"] == [{"key": "G major", "pieces": 3}]
    assert "bad.mid" in report["skipped"][0]["cause"]


def test_a_file_of_several_is_a_table_until_one_is_picked(folder):
    with zipfile.ZipFile("book.zip", "w") as archive:
        archive.write("songs/two.abc")
    for name in ("songs/two.abc", "book.zip"):
        assert descant.inspect(name)["pieces"] == 2
        assert descant.inspect(name, piece=2)["bars"] == 3


def test_events_have_tick_time_and_bar(folder):
    events = descant.inspect("songs/air.abc", events=True)["events"]
    struck = [event for event in events if event["message"] == "note on"]

    places = [(e["tick"], e["seconds"], e["bar"], e["beat"]) for e in struck[:2]]
    assert places == [(0, 0, 0, 3), (480, 1, 1, 1)]
    assert struck[0]["value"] == "62 (D4), velocity 80"
    assert {("tempo", "60"), ("key", "G major")} <= {(e["message"], e["value"]) for e in events}


def test_events_are_the_messages_that_mido_finds(data):
    for path in sorted(data.glob("band/easyrpg/*.mid"))[:6]:
        file = mido.MidiFile(path)
        events = descant.inspect(path, events=True)["events"]
        for number, track in enumerate(file.tracks, 1):
            ours = [event for event in events if event["track"] == number]

            assert len(ours) == len(track)
            assert ours[-1]["tick"] == sum(message.time for message in track)
        assert events[-1]["seconds"] == pytest.approx(file.length, abs=1e-3)


def test_every_awkward_file_that_is_read_can_be_listed(data):
    listed = 0
    for path in data.glob("awkward/*.mid"):
        with warnings.catch_warnings(action="ignore"):
            try:
                notes = descant.read(path).note_count
            except DescantError:
                continue
        events = descant.inspect(path, events=True)["events"]
        assert sum(event["message"] == "note on" for event in events) >= notes
        listed += 1
    assert listed > 50


def test_a_model_shows_its_top_elements_as_a_table_and_a_plot(cli, tmp_path):
    report = json.loads(cli("inspect", "hmm", "--top", 3, "--json", "-o", "top.svg").out)
    counts = [row["count"] for row in report["most_frequent"]]

    assert counts == sorted(counts, reverse=True)[:3]
    assert [row["type"] for row in report["types"]] == ["rest", "note", "chord"]
    assert report["most_frequent"][0]["element"] in (tmp_path / "top.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["songs/bad.mid"], "not MIDI"),
        (["songs/bad.mid", "--events"], "bad.mid: it is not MIDI"),
        (["songs", "--events"], "--events needs one file"),
        (["songs/air.abc", "--top", "3"], "--top needs a model"),
        (["songs/air.abc", "-o", "a.png"], "use convert"),
        (["hmm", "--events"], "--events needs a file"),
        (["gone.descant"], "no model"),
    ],
)
def test_a_bad_request_is_one_line(cli, folder, arguments, cause):
    done = cli("inspect", *arguments)

    assert (done.status, done.out, done.err.count("\n")) == (1, "", 1)
    assert cause in done.err


def test_a_song_without_markers_has_the_sections_that_redo_guesses():
    marked = descant.generate(seed=1, form="ABAB", bars=32)
    song = marked.replace(markers=marked.markers[:0])
    rows = descant.inspect(song)["guessed_sections"]

    assert len(rows) > 1
    assert all(ticks_of(song, row["section"]) == ticks_of(song, row["bars"]) for row in rows)
    assert descant.inspect(marked)["guessed_sections"] == []


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"hello\n", 'not MIDI: it starts with "hello".'), (b"\0\xff", "not MIDI. ")],
)
def test_a_file_that_is_not_midi_is_described_in_plain_words(cli, tmp_path, data, cause):
    (tmp_path / "bad.mid").write_bytes(data)

    assert cause in cli("inspect", "bad.mid").err
