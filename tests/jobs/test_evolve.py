import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import soundfile

import descant
from descant import DescantError, progress
from descant.jobs.evolution import crossover, offspring, selection
from descant.jobs.evolution.records import Song
from descant.measures.copy_guard import CopyGuard, guarded_runs
from descant.measures.windows import song_measures
from descant.midi import encode_midi
from descant.score import Meters, Score, Tempos, Track, stretch, transpose
from descant.theory import find_key, find_roles

SMALL = {"population": 5, "generations": 1, "count": 2, "bars": 4, "seed": 1}


@pytest.fixture(scope="module")
def small():
    return descant.evolve(jobs=1, **SMALL)


@pytest.fixture(scope="module")
def host():
    return descant.generate(seed=1, key="C", tempo=120, meter="4/4", form="ABAB", bars=32)


@pytest.fixture(scope="module")
def donor():
    return descant.generate(seed=2, style="pop", key="F#", tempo=100, meter="4/4", bars=24)


def test_the_command_writes_songs_ancestry_and_pictures(cli):
    options = [word for name, value in SMALL.items() for word in (f"--{name}", value)]

    result = cli("evolve", "-o", "out", *options, "--json")

    report = json.loads(result.out)
    assert report == json.loads(Path("out/evolution.json").read_text())
    assert [len(row["members"]) for row in report["generations"]] == [5, 5]
    best = report["songs"][report["best"][0] - 1]
    assert best["fitness"] == max(song["fitness"] for song in report["songs"])
    assert soundfile.info(f"out/{best['audio']}").duration >= best["seconds"] - 0.01
    critic = descant.load("critic")
    for song in report["songs"]:
        assert critic.judge(descant.read(f"out/{song['file']}"))["quality"] == song["fitness"]
        assert all(parent < song["number"] for parent in song["parents"])
    assert all(Path("out", n).read_bytes()[1:4] == b"PNG" for n in ("fitness.png", "map.png"))


def test_processes_give_the_same_songs(small):
    assert descant.evolve(jobs=2, **SMALL).songs == small.songs


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_gives_the_same_songs_with_a_critic_that_it_has_no_file_of(small):
    distributed = pytest.importorskip("distributed")
    critic = descant.load("critic")
    critic.source = None
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2}

    with distributed.LocalCluster(n_workers=1, **settings) as cluster:
        result = descant.evolve(critic=critic, scheduler=cluster.scheduler_address, **SMALL)

    assert result.songs == small.songs


def test_it_resumes_after_a_kill_without_being_told_the_seed(small, tmp_path):
    script = (
        "import os, sys, descant.progress\n"
        "class Killer(descant.progress.Listener):\n"
        "    def step(self, task, done, total):\n"
        "        if (task, done) == ('Generation 1', 1): os._exit(9)\n"
        "with descant.progress.listening(Killer()):\n"
        f"    descant.evolve(output=sys.argv[1], jobs=1, **{SMALL})\n"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 9
    totals = {}

    class Totals(progress.Listener):
        def step(self, task, done, total):
            totals[task] = total

    with progress.listening(Totals()):
        result = descant.evolve(output=tmp_path, **SMALL | {"seed": None})

    assert (totals["Generation 0"], totals["Generation 1"]) == (0, 2)
    assert [song.midi for song in result.songs] == [song.midi for song in small.songs]
    with pytest.raises(DescantError, match="differs in seed"):
        descant.evolve(output=tmp_path, **SMALL | {"seed": 2})


def test_it_writes_over_nothing_that_is_not_its_own(tmp_path):
    (tmp_path / "best-01.mid").write_text("mine")

    with pytest.raises(DescantError, match="would write over"):
        descant.evolve(output=tmp_path, **SMALL)

    assert os.listdir(tmp_path) == ["best-01.mid"]


def test_the_best_descend_from_the_users_song(host):
    result = descant.evolve(host, **SMALL | {"generations": 2, "bars": None})

    for song in result.best:
        assert song.origin != "given"
        assert selection.founder(song, result.songs).number == 1
        assert result.ancestry(song).endswith("1 is piece 1")


@pytest.mark.parametrize(
    "track",
    [
        Track.of([(0, 1, 127, 1), (0, 1, 126, 1)]),
        Track.of([(n * 240, n * 240 + 9, 36, 90) for n in range(20)], is_drum=True),
        Track.of([(n * 137, n * 137 + 300, 50 + n * 5 % 24, 70) for n in range(60)]),
    ],
    ids=["one chord", "drums", "freely played"],
)
@pytest.mark.filterwarnings("error")
def test_an_odd_song_can_be_bred(track, donor):
    odd = Score([track], pickup=240, meters=Meters.of((0, 7, 8)), tempos=Tempos.of((0, 700)))

    for first, second in ((odd, donor), (donor, odd)):
        assert crossover.joined(first, second).seconds > first.seconds
        for seat, index in crossover.matching_tracks(first, second)[:2]:
            assert len(crossover.swapped_track(first, seat, second, index, own_instrument=False))
    assert descant.evolve(odd, **SMALL).best[0].parents[0] == 1


def test_targets_and_the_baseline_set_the_fitness(small):
    first = SMALL | {"generations": 0}
    like = descant.evolve(like=small.songs[0].score, **first)
    classical = descant.evolve(style="Classical", **first)
    baseline = descant.evolve(fitness="style", **first)

    assert all(song.fitness <= song.quality**0.5 for song in like.songs)
    for song in classical.songs:
        assert song.fitness == pytest.approx((song.quality * song.style) ** 0.5)
    assert {song.score.style for song in classical.songs} == {"Classical"}
    assert all(song.fitness == abs(2 * song.style - 1) for song in baseline.songs)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--style", "polka"], 'has a style "polka"'),
        (["--like", "gone.mid"], "cannot read gone.mid"),
        (["song.mp3"], "it is audio"),
        (["--critic", "band"], "cannot judge"),
        (["--model", "critic"], "does not write music"),
        (["--key", "H"], "not a major or minor key"),
        (["--population", 1], "from 4 to"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(cli, arguments, message):
    result = cli("evolve", "-o", "out", "--seed", 1, *arguments)

    assert result.status and message in result.err and result.err.count("\n") == 1
    assert not os.listdir()


@pytest.mark.parametrize("role", ["lead", "bass"])
def test_a_moved_track_takes_the_hosts_key_and_form(host, donor, role):
    seat, index = find_roles(host).index(role), find_roles(donor).index(role)

    track = crossover.swapped_track(host, seat, donor, index, own_instrument=True)

    child = host.replace(tracks=[*host.tracks[:seat], track, *host.tracks[seat + 1 :]])
    assert track.program == donor.tracks[index].program
    assert track != host.tracks[seat]
    assert np.isin(track.pitch % 12, find_key(host).scale).mean() > 0.9
    assert song_measures(child)["clash"] < song_measures(host)["clash"] + 0.03
    assert child.end_tick == host.end_tick
    one, other = (
        set((track.start - tick)[(track.start >= tick) & (track.start < tick + 4 * 1920)].tolist())
        for tick in host.markers.tick[[1, 3]]
    )
    assert one == other != set()


def test_a_joined_song_is_longer_and_in_one_key_and_tempo(host, donor):
    child = crossover.joined(host, donor)

    assert child.seconds > max(host.seconds, donor.seconds)
    assert set(child.tempos.bpm[child.tempos.tick < 0.9 * child.end_tick]) == {120}
    assert np.isin(child.all_notes(drums=False)[:, 2] % 12, find_key(host).scale).mean() > 0.9


def test_a_moved_track_loses_what_would_be_a_copy():
    pitches = np.random.default_rng(0).integers(50, 80, 40)
    track = Track.of([(n * 240, n * 240 + 200, p, 80) for n, p in enumerate(pitches)])
    guard = CopyGuard.of([guarded_runs(Score([track]))])

    left = crossover.without_copies(track, guard, 480)

    assert not guard.copies(left.pitch).any()
    assert len(left) == 38


def test_partners_fit_and_no_family_takes_over(host):
    def song(number, score, parents=()):
        midi = encode_midi(score.replace(title=str(number)))
        return Song(number, 0, "fresh", [*parents], "", 1 / number, 1, 0, None, 60, [], midi)

    misfit = stretch(host, 1.4).replace(meters=Meters.of((0, 3, 4)))
    songs = [song(1, host), *(song(n, host, [1]) for n in range(2, 7))]
    songs += [song(n, transpose(host, 2) if n % 2 else misfit) for n in range(7, 41)]

    kept, plans = selection.next_generation(
        songs, songs, 40, np.random.default_rng(0), may_join=True
    )

    assert [each.number for each in kept] == [1, 2, 7, 8, 9, 10, 11, 12]
    assert len(kept) + len(plans) == 40
    assert Counter(plan.origin for plan in plans).keys() == {"swap", "rewrite", "join", "fresh"}
    pairs = [[p.number for p in plan.parents] for plan in plans if len(plan.parents) == 2]
    alike = [(a in (8, 10, 12)) == (b in (8, 10, 12)) for a, b in pairs]
    assert np.mean(alike) > 0.8


def test_no_style_takes_over():
    songs = [
        Song(n, 0, "fresh", [], "", 1 / n, 1, 0, None, 60, [], bytes(n), style)
        for n, style in enumerate(["Jazz", "Jazz", "Pop", "Jazz", "Rock"], 1)
    ]

    for count, numbers in ((3, [1, 3, 5]), (4, [1, 2, 3, 5])):
        best = selection.fittest(songs, songs, count, siblings=1, per_style=1)
        assert [song.number for song in best] == numbers


def test_the_users_song_is_listed_beside_its_children(cli, tmp_path):
    descant.generate(seed=1, bars=4, output=tmp_path / "mine.mid")
    options = ("--population", 4, "--generations", 1, "--count", 1, "--bars", 4, "--jobs", 1)
    done = cli("evolve", "mine.mid", "-o", "out", "--seed", 1, *options)
    report = json.loads((tmp_path / "out/evolution.json").read_text())
    own, best = (report["songs"][number - 1]["fitness"] for number in (1, report["best"][0]))

    assert done.out.splitlines()[-1].split()[:3] == ["songs/0001.mid", "given", f"{own:.3g}"]
    assert ("no child is fitter than mine.mid" in done.err) == (own >= best)


def test_a_single_line_is_never_split():
    tune = Track.of([(480 * n, 480 * n + 480, 60 + n % 8, 80) for n in range(32)])
    with_drums = Score([tune, tune.replace(is_drum=True)])

    assert offspring.tradable(with_drums) == with_drums
    with (
        pytest.warns(descant.DescantWarning, match="Accompany it first"),
        pytest.raises(DescantError, match="none of the songs"),
    ):
        descant.evolve(Score([tune]), **SMALL)


def test_a_further_run_keeps_what_the_user_added_or_changed(tmp_path):
    options = SMALL | {"output": tmp_path, "jobs": 1, "generations": 0}
    descant.evolve(**options)
    mine = ("best-01.mid", "best-01.wav", "best-02.flac", "map.png", "songs/0001.mid")
    for name in mine:
        (tmp_path / name).write_text("mine")

    with pytest.warns(descant.errors.DescantWarning, match="so it stays"):
        result = descant.evolve(**options | {"generations": 1, "count": 1})

    assert [(tmp_path / name).read_text() for name in mine] == ["mine"] * len(mine)
    assert (result.best[0].file, result.best[0].audio) == ("best-01-2.mid", "best-01.flac")
    assert all((tmp_path / song.file).read_bytes() == song.midi for song in result.songs)
    assert not (tmp_path / "best-02.mid").exists()  # its own, unchanged and outdated


@pytest.mark.filterwarnings("ignore:.*so it stays")
def test_a_folder_without_checksums_goes_on_and_loses_nothing(tmp_path):
    options = SMALL | {"output": tmp_path, "jobs": 1, "generations": 0}
    descant.evolve(**options)
    (tmp_path / ".descant-checksums").unlink(missing_ok=True)
    before = {path: path.read_bytes() for path in tmp_path.glob("[!.]*.*")}

    result = descant.evolve(**options | {"generations": 1, "count": 1})

    assert {path: path.read_bytes() for path in before} == before
    assert (tmp_path / result.best[0].file).read_bytes() == result.best[0].midi
