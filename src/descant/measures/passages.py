"""The most salient passages of a song, and how well two passages go together."""

from dataclasses import dataclass

import numpy as np

from descant.measures.windows import song_clash
from descant.score import Floats, Key, Score, Track, apply_pedal, cut, quantize, rescale
from descant.theory import bar_similarity, find_key, find_roles, grid_share, semitones_to
from descant.theory.fitting import without_overlaps
from descant.theory.sections import repeated_sections

_BARS = 8
_CANDIDATES, _KEPT = 10, 3
_ALIKE = 0.7


@dataclass(frozen=True)
class Passage:
    """Whole bars of a song, as a score of their own with 480 ticks a quarter."""

    source: str
    first_bar: int
    last_bar: int
    music: Score
    key: Key
    strength: float

    @property
    def bars(self) -> str:
        """Its place in the song, as `--span` takes it."""
        return f"{self.first_bar}-{self.last_bar}"


def salient_passages(score: Score, source: str) -> list[Passage]:
    """Up to three passages of 8 bars that differ from each other, the most salient first.

    A passage is salient if the song repeats it, most of the band plays from its first beat on, and
    its tune has many pitches. Empty bars, clashes, changes of meter and notes off the grid count
    against it.
    """
    played = rescale(apply_pedal(score), 480)
    score = played if grid_share(played) >= 0.98 else quantize(played)
    similar = bar_similarity(score)
    size = min(_BARS, len(similar))
    if not size or not len(score.all_notes(drums=False)):
        return []
    lines = score.barlines[1 - score.first_bar :][: len(similar) + 1]
    sections = [(int(lines.searchsorted(s.start)), s.bars) for s in repeated_sections(score)]
    starts = {
        min(bar + n, len(similar) - size) for bar, bars in sections for n in range(0, bars, 4)
    }
    salience = _salience(score, similar, sorted(starts), size)
    for bar, _ in sections:
        if bar in salience:
            salience[bar] += 0.15

    home, found = find_key(score), []
    # Without their controllers, which take longer to cut than the notes.
    bare = played.replace(tracks=[Track(*t.notes.T, is_drum=t.is_drum) for t in played.tracks])
    for bar in sorted(salience, key=lambda bar: -salience[bar])[:_CANDIDATES]:
        start, end = lines[[bar, bar + size]].tolist()
        music = _excerpt(score, start, end)
        if len(music.all_notes(drums=False)):
            clash = np.nan_to_num(song_clash(music))
            loose = 1 - np.nan_to_num(grid_share(cut(bare, start, end)))
            strength = (
                salience[bar] - 5 * max(clash - 0.05, 0) - loose / 2 - (len(music.meters) > 1)
            )
            strength += 0.3 * np.mean([track.start[0] < 60 for track in music.tracks])
            found.append(Passage(source, bar + 1, bar + size, music, _key(music, home), strength))
    kept: list[Passage] = []
    for passage in sorted(found, key=lambda passage: -passage.strength):
        rows = similar[passage.first_bar - 1 : passage.last_bar]
        shared = [rows[:, k.first_bar - 1 : k.last_bar].max(axis=1).mean() for k in kept]
        if len(kept) < _KEPT and max(shared, default=0) < _ALIKE:
            kept.append(passage)
    return kept


def _salience(score: Score, similar: Floats, starts: list[int], size: int) -> dict[int, float]:
    """What can be told of each passage without cutting it out, by its first bar from 0."""
    start, _, pitch, _, track = score.all_notes().T
    bar = score.bar_at(start) - 1
    inside = (bar >= 0) & (bar < len(similar))
    plays = np.zeros((len(similar), len(score.tracks)), bool)
    plays[bar[inside], track[inside]] = True
    fullness = plays.sum(axis=1) / max(plays.sum(axis=1).max(), 1)
    roles = np.array(find_roles(score))
    pitched = plays[:, roles != "drums"].sum(axis=1) > 0
    tune = inside & (roles[track] == "lead" if "lead" in roles else roles[track] != "drums")
    melody_classes = np.zeros((len(similar), 12), bool)
    melody_classes[bar[tune], pitch[tune] % 12] = True
    salience = {}
    for first in starts:
        own, others = slice(first, first + size), np.arange(len(similar) - size + 1)
        matches = np.mean([similar[first + n, others + n] for n in range(size)], axis=0)
        salience[first] = float(
            0.5 * matches[np.abs(others - first) >= size].max(initial=0)
            + fullness[own].mean()
            + 0.5 * min(melody_classes[own].any(axis=0).sum() / 7, 1)
            + 0.3 * melody_classes[own].any(axis=1).mean()
            - 2 * (1 - pitched[own].mean())
        )
    return salience


def _key(music: Score, home: Key) -> Key:
    """The song's key, unless a passage keeps clearly better to its own: few notes can mislead."""
    start, end, pitch, _, _ = music.all_notes(drums=False).T
    own = find_key(music)
    kept = [np.average(np.isin(pitch % 12, k.scale), weights=end - start + 1) for k in (own, home)]
    return own if kept[0] > kept[1] + 0.02 else home


def _excerpt(score: Score, start: int, end: int) -> Score:
    """The music from `start` to `end`, without the stubs of earlier notes or tracks that rest."""
    sounding = [
        (t.start < end) & ((t.start >= start) | (t.end >= start + 480)) for t in score.tracks
    ]
    whole = [
        t.select(notes) for t, notes in zip(score.tracks, sounding, strict=True) if notes.any()
    ]
    part = cut(score.replace(tracks=whole), start, end)
    return Score(
        tuple(without_overlaps(track) for track in part.tracks if len(track)),
        tempos=part.tempos,
        meters=part.meters,
        end_tick=end - start,
    )


def passage_fits(passages: list[Passage]) -> Floats:
    """How well every two passages go together once they share a key, from 0 to 1.

    It is the mean of four matches: of their pitch classes (cosine), their onsets within the bar
    (cosine), their tempos, of which double and half count as the same, and their meters.
    """
    pitches, onsets = np.zeros((len(passages), 12)), np.zeros((len(passages), 48))
    for row, passage in enumerate(passages):
        music = passage.music
        start, end, pitch, _, _ = music.all_notes(drums=False).T
        in_c = (pitch + semitones_to(passage.key, Key())) % 12
        pitches[row] = np.bincount(in_c, end - start + 1, 12)
        start = music.all_notes()[:, 0]
        step = (start - music.barlines[music.bar_at(start) - 1] + 20) // 40  # 12 a quarter
        onsets[row] = np.bincount(step % 48, minlength=48)
    octaves = np.log2([passage.music.tempo for passage in passages])
    tempo = 1 - 2 * np.abs((np.subtract.outer(octaves, octaves) + 0.5) % 1 - 0.5)
    bar = np.array([passage.music.barlines[1] for passage in passages])
    return np.asarray((_cosines(pitches) + _cosines(onsets) + tempo + np.equal.outer(bar, bar)) / 4)


def _cosines(rows: Floats) -> Floats:
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(unit @ unit.T)
