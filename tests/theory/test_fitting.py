from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import descant
from descant import Score, Track
from descant.measures.windows import song_measures
from descant.score import Meters, Tempos, merge, parse_chord, rescale
from descant.theory import find_roles
from descant.theory.fitting import fit_track


def chords(symbols):
    notes = [
        (bar * 1920, bar * 1920 + 1920, 60 + pitch_class, 80)
        for bar, symbol in enumerate(symbols.split())
        for pitch_class in parse_chord(symbol).pitch_classes
    ]
    return Track.of(notes)


def line(pitches, length, **settings):
    return Track.of(
        [(n * length, (n + 1) * length, p, 80) for n, p in enumerate(pitches)], **settings
    )


def test_a_bass_follows_the_new_chords_and_repeats_to_the_end():
    donor = Score([chords("C"), line([36, 40, 43, 40], 480, program=33)])
    bass = fit_track(donor, 1, Score([chords("Dm Bb Dm")]))

    assert bass.pitch.tolist() == [38, 41, 45, 41, 34, 38, 41, 38, 38, 41, 45, 41]
    assert (bass.program, bass.end[-1]) == (33, 3 * 1920)


def test_a_tune_keeps_its_line_in_the_new_key_and_resolution():
    donor = Score([chords("C G C"), line([76, 79, 74, 71, 72, 72], 960, name="Lead")])
    tune = fit_track(rescale(donor, 96), 1, Score([chords("D A D")]))

    assert tune.pitch.tolist() == [78, 81, 76, 73, 74, 74]
    assert tune.start.tolist() == list(range(0, 5760, 960))


def test_drums_keep_their_downbeats_in_another_meter_and_their_pace_in_another_tempo():
    donor = Score([line([36, 42, 38, 46], 480, is_drum=True)])
    waltz = Score([line([60, 60], 1440)], meters=Meters.of((0, 3, 4)))
    fast = Score([chords("C C")], tempos=Tempos.of((0, 230)))

    assert fit_track(donor, 0, waltz).pitch.tolist() == [36, 42, 38] * 2
    assert fit_track(donor, 0, fast).start.tolist() == [0, 960, 1920, 2880]


notes = st.lists(st.tuples(st.integers(0, 9000), st.integers(0, 4000), st.integers(0, 127)))
scores = st.builds(
    lambda rows, pickup, tempo: Score(
        [Track.of((start, start + length, pitch, 80) for start, length, pitch in rows)],
        pickup=pickup,
        tempos=Tempos.of((0, tempo)),
    ),
    notes,
    st.sampled_from([0, 480]),
    st.integers(40, 240),
)


@given(scores, scores)
def test_any_part_stays_inside_the_hosts_bars(donor, host):
    track = fit_track(donor, 0, host)

    assert (track.start >= host.pickup).all()
    assert (track.end <= host.barlines[-1]).all()


def test_real_parts_clash_far_less_once_fitted(data):
    songs = [descant.read(path) for path in sorted((data / "band/freedoom").glob("*.mid"))[:13]]
    fitted, raw = [], []
    for donor, host in pairwise(songs):
        notes = host.all_notes(drums=False)[:, :4]
        host = host.replace(tracks=[Track(*notes.T)])  # so that only the new part's clashes count
        for index in (i for i, role in enumerate(find_roles(donor)) if role in ("lead", "bass")):
            track = fit_track(donor, index, host)
            fitted.append(song_measures(host.replace(tracks=[*host.tracks, track]))["clash"])
            moved = merge([host, donor.replace(tracks=[donor.tracks[index]])])
            raw.append(song_measures(moved)["clash"])

    assert np.nanmean(fitted) < min(0.05, np.nanmean(raw) / 3)
