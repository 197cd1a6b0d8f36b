"""Breeding of songs that the arranger wrote."""

import numpy as np
import pytest

import descant
from descant.arranging.catalog import load_style, style_names
from descant.jobs.evolution import rearranging
from descant.score import Score, Track, transpose
from descant.score.lead_sheet import LeadSheet
from descant.theory.playability import check_playability

FORM = {"form": "intro verse chorus verse chorus ending", "key": "C", "tempo": 110, "meter": "4/4"}


def last_stroke(song):
    return song.bar_at(max(track.start[-1] for track in song.tracks[1:]))


@pytest.mark.parametrize("name", style_names())
def test_new_parts_are_playable_and_keep_the_song(name):
    host, partner = (descant.generate(style=name, bars=16, seed=seed) for seed in (1, 2))
    band = rearranging.band_of(host)

    for group in rearranging.part_groups(band)[-2:]:
        players = rearranging.traded(band, group, partner)
        rng = np.random.default_rng(0)
        child = rearranging.with_new_parts(host, players, group, load_style(name), rng)

        changed = {n - 1 for n, track in enumerate(child.tracks) if track != host.tracks[n]}
        assert changed and changed <= set(group)
        assert child.replace(tracks=host.tracks) == host
        assert check_playability(child) == []
        assert last_stroke(child) == last_stroke(host)


@pytest.mark.parametrize("seed", range(4))
def test_a_section_brings_its_tune_and_chords_in_the_hosts_key(seed):
    host, donor = (descant.generate(style="pop", seed=n, **FORM) for n in (1, 2))
    rng = np.random.default_rng(seed)

    kind, child = rearranging.with_section_of(
        host, transpose(donor, 3), load_style("pop"), rng, steady=True
    )

    def opening(song, kind):
        start = next(each.start for each in LeadSheet(song).sections if each.kind == kind)
        melody, end = song.tracks[0], start + 4 * 1920
        inside = melody.select((melody.start >= start) & (melody.start < end))
        chords = song.chords.text[song.chords.row_at(np.arange(start, end, 480))]
        return (inside.start - start).tolist(), (inside.pitch % 12).tolist(), chords.tolist()

    kept = {"verse": "chorus", "chorus": "verse"}[kind]
    assert opening(child, kind) == opening(donor, kind) != opening(host, kind)
    assert opening(child, kept) == opening(host, kept)
    assert child.markers.text.tolist() == host.markers.text.tolist()
    assert (child.style, child.key, child.tempos) == (host.style, host.key, host.tempos)
    assert child.tracks[0].pitch[-1] % 12 == LeadSheet(child).harmony[-1].chord.root == 0
    assert check_playability(child) == []


def test_songs_in_other_modes_share_no_section():
    host, donor = (descant.generate(style="pop", seed=1, **FORM | {"key": k}) for k in ("C", "Am"))
    rng = np.random.default_rng(0)

    assert rearranging.with_section_of(host, donor, load_style("pop"), rng, steady=True) is None


def test_a_pickup_belongs_to_the_section_that_it_leads_into():
    onsets = [0, 480, 1440, 1680, 1920]  # the close, two notes of pickup, and the downbeat
    sheet = Score([Track.of([(tick, tick + 240, 60, 80) for tick in onsets])])

    assert rearranging._phrase_start(sheet, 1920) == 2


def test_a_style_that_only_the_model_has_is_kept_by_every_song():
    result = descant.evolve(style="Jazz", population=6, generations=1, bars=8, seed=1, jobs=1)

    assert {song.score.style for song in result.songs} == {"Jazz"}
    assert {song.origin for song in result.songs} > {"fresh"}
    assert all(song.fitness == song.quality for song in result.songs)
