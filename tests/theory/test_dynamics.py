import numpy as np

import descant
from descant import Score, Track
from descant.score import Meters
from descant.theory.dynamics import natural_dynamics


def eighths(meter):
    track = Track.of([(240 * n, 240 * n + 240, 60, 80) for n in range(24)])
    return natural_dynamics(Score([track], meters=Meters.of((0, *meter)))).tracks[0].velocity


def test_the_accents_follow_the_meter():
    waltz, jig = eighths((3, 4))[12:18], eighths((6, 8))[12:18]

    assert waltz[0] > waltz[2] > waltz[3]
    assert jig[0] > jig[3] > jig[2]


def test_only_the_velocities_change_and_the_top_of_a_chord_sings():
    score = Score([Track.of([(0, 480, pitch, 1) for pitch in (48, 64, 72)]), Track.of()])
    played = natural_dynamics(score)

    assert np.array_equal(played.all_notes()[:, :3], score.all_notes()[:, :3])
    assert played.tracks[0].velocity.argsort().tolist() == [1, 0, 2]


def test_they_go_with_those_of_real_players(data):
    # Beats and not fills, of which some are a few strokes of one velocity and have no correlation.
    for pattern in ("drums/drummer*_session1_*_beat_*.mid", "piano/giantmidi/*.mid"):
        matches = []
        for path in sorted(data.glob(pattern))[::6]:
            score = descant.read(path)
            real, ours = (each.all_notes()[:, 3] for each in (score, natural_dynamics(score)))
            matches.append(np.corrcoef(real, ours)[0, 1])

        assert np.median(matches) > 0.15, pattern
