import pytest

import descant
from descant import DescantError, DescantWarning, Score, Track
from descant.score import Controls, Key, Keys, Tempos, Values
from descant.theory import find_key

MELODY = [69, 72, 76, 72, 74, 71, 68, 71, 69, 72, 76, 69]
SONG = Score(
    [
        Track.of(
            [(480 * n, 480 * (n + 1), pitch, 80) for n, pitch in enumerate(MELODY)],
            name="Lead",
            program=40,
            program_changes=Values.of((1920, 45)),
            controls=Controls.of((0, 0, 8), (0, 7, 90)),
        ),
        Track.of([(0, 1920, 45, 80), (1920, 3840, 40, 80), (3840, 5760, 45, 80)], program=33),
        Track.of([(0, 120, 36, 100)], is_drum=True),
    ],
    tempos=Tempos.of((0, 100), (3840, 50)),
)


def test_every_option_at_once_through_the_command(cli):
    descant.write(SONG, "in.mid")
    options = ["--track", "lead", "--span", "2-3", "--transpose", "-2", "--instrument", "flute"]

    done = cli("convert", "in.mid", *options, "--tempo", 80, "-o", "a.mid", "-o", "a.mxl")

    assert done.out.split() == ["a.mid", "a.mxl"]
    for score in map(descant.read, done.out.split()):
        (track,) = score.tracks
        assert track.pitch.tolist() == [pitch - 2 for pitch in MELODY[4:]]
        assert (set(track.programs), score.tempos.bpm.tolist()) == ({73}, [80, 40])


def test_a_key_moves_by_the_shortest_way_and_leaves_drums():
    score = descant.convert(SONG, key="Eb minor")

    assert [track.pitch[0] for track in score.tracks] == [63, 39, 36]
    assert score.key_signature == find_key(score) == Key(-6, minor=True)
    assert descant.convert(SONG, key="D# minor").key_signature == Key(6, minor=True)


def test_a_part_moves_as_the_whole_piece_would():
    assert descant.convert(SONG, key="Bm", span=2, track=2).tracks[0].pitch.tolist() == [42]


def test_a_key_of_the_other_mode_is_refused_unless_the_signature_has_it():
    with pytest.raises(DescantError, match=r'in A minor.*"D minor".*"B minor"'):
        descant.convert(SONG, key="D")

    marked = descant.convert(SONG, transpose=-5).replace(keys=Keys.of((0, 1, False)))
    with pytest.warns(DescantWarning, match="notes suggest E minor"):
        assert descant.convert(marked, key="A").tracks[0].pitch[0] == 66


def test_an_instrument_replaces_changes_and_banks_but_not_drums():
    lead, bass, drums = descant.convert(SONG, instrument="oboe, cello").tracks

    assert (set(lead.programs), list(lead.controls)) == ({68}, [(0, 7, 90)])
    assert (bass.program, drums) == (42, SONG.tracks[2])


def test_a_piece_is_picked_by_number_or_by_seed(cli, tmp_path):
    (tmp_path / "book.abc").write_text("".join(f"X:1\nK:C\n{note}\n\n" for note in "CDEFGAB"))

    assert descant.convert("book.abc", piece=2).tracks[0].pitch.tolist() == [62]
    assert "holds 7 pieces" in cli("convert", "book.abc", "-o", "a.mid").err
    seed = cli("convert", "book.abc", "--piece", "random", "-o", "a.mid").err.split()[-1]
    again = descant.convert("book.abc", piece="random", seed=int(seed))
    assert descant.read("a.mid").tracks[0].pitch == again.tracks[0].pitch


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--key", "Am", "--transpose", "1"], "Give one of them"),
        (["--track", "tuba"], 'in.mid: there is no track "tuba"'),
        (["--span", "9-12"], "within 1-3"),
        (["--transpose", "100"], "outside MIDI's range"),
        (["--instrument", "oboe,oboe,oboe,oboe"], "4 instruments for 2 pitched tracks"),
        (["--track", "3", "--instrument", "oboe"], "only drums"),
        (["-o", "in.mid"], "also an input"),
    ],
)
def test_a_bad_request_is_one_line_and_no_file(cli, tmp_path, options, cause):
    descant.write(SONG, "in.mid")

    done = cli("convert", "in.mid", "-o", "out.mid", *options)

    assert (done.status, done.err.count("\n"), (tmp_path / "out.mid").exists()) == (1, 1, False)
    assert cause in done.err


@pytest.mark.parametrize(
    ("notes", "quarters"),
    [
        ("C4:4 | D4", 8),
        ("C4:4 | D4:4~ | D4:1/4", 8),
        ("C4:4 | D4:4~ | D4", 12),
        ("G3 | C4:4 | D4:3", 8),
        ("G3 | C4:4 | D4:4", 12),
    ],
)
def test_typed_notes_become_a_loop_of_whole_bars(cli, notes, quarters):
    asked = ("--notes", notes, "--meter", "4/4", "--tempo", 60, "--loop")
    assert cli("convert", *asked, "-o", "a.mid").status == 0
    loop = descant.read("a.mid")
    assert (loop.loop, loop.seconds) == (True, quarters)
