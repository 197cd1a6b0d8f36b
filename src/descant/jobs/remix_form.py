"""The form of a remix: its passages brought to one key, tempo and level, and joined."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from descant import audio
from descant.arranging import joining
from descant.audio.fonts import small_soundfont
from descant.measures.passages import Passage
from descant.measures.windows import song_clash
from descant.score import Key, Keys, Score, Tempos, Texts, Track, cut, quantize
from descant.score.general_midi import BASSES
from descant.score.modes import change_mode
from descant.theory import find_roles, grid_share, semitones_to
from descant.theory.fitting import (
    avoid_clashes,
    fit_track,
    in_note_values_for,
    into_key,
    without_overlaps,
)

_BASS_GUITARS = BASSES[:-2]  # without the two synthesizers
_LOWEST_BASS = 23  # B0, of five strings
_MOST_CLASH = 0.07
_VERSE_DECIBELS = -1.5
_MOST_DECIBELS = 12
_LOUDNESS_SECONDS = 20


@dataclass(frozen=True)
class Plan:
    """The passages of a remix. The bridge gets the chorus's tune, laid over its own band."""

    chorus: Passage
    verses: list[Passage]
    bridge: Passage


@dataclass(frozen=True)
class _Section:
    name: str
    music: Score
    decibels: float
    sources: list[Passage]


def arrange(plan: Plan, key: Key | None, tempo: float | None) -> tuple[Score, list[dict[str, Any]]]:
    """The whole piece, and a row for each passage in it that says where it came from."""
    passages = [plan.chorus, *plan.verses, plan.bridge]
    asked, key = key, key.major_or_minor if key else _common_key(passages)
    tempo = tempo or _common_tempo(passages)

    def section(name: str, passage: Passage, decibels: float) -> _Section:
        music = _matched(passage, key, tempo)
        seconds = min(music.seconds, _LOUDNESS_SECONDS)
        level = audio.loudness(audio.excerpt(music, 0, seconds, soundfont=small_soundfont()))
        return _Section(name, music, decibels - max(level, -60), [passage])

    chorus = section("chorus", plan.chorus, 0)
    verses = [section("verse", passage, _VERSE_DECIBELS) for passage in plan.verses]
    bridge = _with_tune(section("bridge", plan.bridge, _VERSE_DECIBELS), chorus, key)
    home = Key(key.sharps, plan.chorus.key.minor)
    opening, first = joining.opening(chorus.music), plan.chorus.first_bar
    bars = math.ceil((plan.chorus.last_bar + 1 - first) * opening.bars / chorus.music.bars)
    form = [
        _Section(
            "intro", opening, chorus.decibels, [replace(plan.chorus, last_bar=first + bars - 1)]
        )
    ]
    for verses_together in np.array_split(range(len(verses)), min(len(verses), 4)):
        form += [*(verses[index] for index in verses_together), chorus]
    form += [bridge, chorus]
    form.append(replace(chorus, name="ending", music=joining.ending(chorus.music, home)))

    # Sections are only ever turned down, since a volume cannot go past 127.
    top = min(max(s.decibels for s in form), min(s.decibels for s in form) + _MOST_DECIBELS)
    score = joining.in_turn(
        [
            joining.with_joins(s.music, crash=index > 0, fill=s.name != "ending")
            for index, s in enumerate(form)
        ],
        [min(s.decibels - top, 0) for s in form],
    )
    starts = np.cumsum([0, *(s.music.end_tick for s in form)])
    rows = [
        {
            "section": s.name,
            "bars": f"{score.bar_at(start)}-{score.bar_at(end - 1)}",
            "source": passage.source,
            "source_bars": None if s.name == "ending" else passage.bars,
            "semitones": semitones_to(passage.key, key),
            "source_tempo": round(passage.music.tempo),
        }
        for s, start, end in zip(form, starts, starts[1:], strict=False)
        for passage in s.sources
    ]
    credits = dict.fromkeys(f"{p.source}, bars {p.bars}" for p in passages)
    score = score.replace(
        title="Remix",
        keys=Keys.of((0, home.sharps, home.minor)),
        markers=Texts(starts[:-1], [s.name for s in form]),
        texts=Texts.of(*((0, f"From {credit}") for credit in credits)),
    )
    return change_mode(score, home, asked.mode) if asked and asked.is_modal else score, rows


def _common_key(passages: list[Passage]) -> Key:
    """The key, in the first passage's mode, that the passages reach by the smallest moves."""
    keys = [passages[0].key.transposed(semitones) for semitones in range(12)]
    return min(keys, key=lambda key: sum(semitones_to(p.key, key) ** 2 for p in passages))


def _common_tempo(passages: list[Passage]) -> float:
    """The geometric mean of the first passage's tempo and the others', as they will be counted."""
    first = passages[0].music.tempo
    paces = [
        p.music.tempo * in_note_values_for(p.music, first).end_tick / p.music.end_tick
        for p in passages
    ]
    return float(np.clip(np.rint(np.exp(np.log([first, *paces]).mean())), 40, 240))


def _matched(passage: Passage, key: Key, tempo: float) -> Score:
    """The music of `passage` in `key` and `tempo`, in whole bars and on the grid."""
    music = in_note_values_for(into_key(passage.music, passage.key, key), tempo)
    if grid_share(music) < 0.97:
        music = quantize(music)
    end = int(music.barlines[np.abs(music.barlines[1:] - music.end_tick).argmin() + 1])
    music = cut(music, 0, end)
    tracks = [_in_range(without_overlaps(track)) for track in music.tracks if len(track)]
    return _consonant(music.replace(tracks=tracks, tempos=Tempos.of((0, tempo)), end_tick=end), key)


def _in_range(track: Track) -> Track:
    """`track` an octave up, if it is a bass that has sunk below the instrument's lowest note."""
    sunk = not track.is_drum and track.program in _BASS_GUITARS and track.pitch.min() < _LOWEST_BASS
    return track.replace(pitch=(track.pitch + 12).clip(0, 127)) if sunk else track


def _consonant(music: Score, key: Key) -> Score:
    """While `music` clashes, settle one more track against the rest: the bass and tune last."""
    roles = find_roles(music)
    for index in sorted(range(len(roles)), key=lambda i: roles[i] in ("bass", "lead")):
        if not song_clash(music) > _MOST_CLASH:
            break
        before, track, after = music.tracks[:index], music.tracks[index], music.tracks[index + 1 :]
        track = avoid_clashes(track, music.replace(tracks=before + after), key)
        music = music.replace(tracks=(*before, track, *after))
    return music


def _with_tune(section: _Section, tune: _Section, key: Key) -> _Section:
    """`section` with the lead of `tune` in the place of its own, if there is one and a band."""
    roles = find_roles(tune.music)
    parts = zip(section.music.tracks, find_roles(section.music), strict=True)
    band = section.music.replace(tracks=[track for track, role in parts if role != "lead"])
    if "lead" not in roles or not len(band.all_notes(drums=False)):
        return section
    lead = fit_track(tune.music, roles.index("lead"), band, key=key)
    music = _consonant(band.replace(tracks=[*band.tracks, lead]), key)
    return replace(section, music=music, sources=section.sources + tune.sources)
