"""Finished sound: an even loudness, no clipping, loops, and stems that sum to the mix."""

import tempfile
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from descant import progress
from descant.audio.loudness import loudness
from descant.audio.playing import frame_count, play, play_with, refuse_strays
from descant.audio.samples import RATE, Samples, mix_into, peaks, silence, wrapped
from descant.audio.synths import open_synth, temporary_space
from descant.errors import DescantError, warn
from descant.files import StrPath
from descant.score import Score

TARGET_LUFS = -18.0
CEILING = 0.79  # 2 dB under full scale, which leaves room for what OGG and MP3 overshoot
_MOST_GAIN = 100.0
_MOST_LIMITING = 2.0  # a piece whose peaks would lose over 6 dB is made softer instead
_BLOCK = RATE // 200
_REACH = 6  # blocks over which the limiter closes, and opens again


def render(score: Score, *, soundfont: StrPath | None = None, synth: str = "builtin") -> Samples:
    """The finished sound of `score`, from its time zero until the last note has died away.

    A score that is a `loop` lasts exactly to its end, with the decay wrapped to the start.
    """
    refuse_strays(score)
    sound = play(score, soundfont=soundfont, synth=synth)
    _check_heard(sound, score, soundfont)
    return master(sound, score)


def render_stems(
    score: Score, *, soundfont: StrPath | None = None, synth: str = "builtin"
) -> Iterator[Samples]:
    """Yield the mix and then a stem for each track. They have one length and one gain."""
    refuse_strays(score)
    player = open_synth(synth, soundfont)
    tracks = progress.tracked(score.tracks, "Rendering stems", len(score.tracks))
    stems = master_stems((play_with(player, score.replace(tracks=[t])) for t in tracks), score)
    mix = next(stems)
    _check_heard(mix, score, soundfont)
    yield mix
    del mix
    yield from stems


def master(sound: Samples, score: Score) -> Samples:
    """Bring `sound`, which was played from `score`, to the common loudness. Works in place."""
    sound = _fitted(sound, score)
    return _amplified(sound, _gains(sound, peaks(sound, _BLOCK), score.loop))


def master_stems(parts: Iterable[Samples], score: Score) -> Iterator[Samples]:
    """Yield the mastered sum of `parts`, and then each of them under the very same gains.

    Parts can cancel, so that one peaks above their sum; the limiter therefore watches them all.
    They wait on disk, so that memory does not grow with their number.
    """
    mix, highest, count = _fitted(silence(0), score), np.zeros(0, np.float32), 0
    with temporary_space(), tempfile.TemporaryFile() as spool:
        for part in (_fitted(part, score) for part in parts):
            np.save(spool, part)
            mix, highest = mix_into(mix, part), _higher(highest, peaks(part, _BLOCK))
            count += 1
            del part
        gains, frames = _gains(mix, _higher(highest, peaks(mix, _BLOCK)), score.loop), len(mix)
        yield _amplified(mix, gains)
        del mix
        spool.seek(0)
        for _ in range(count):
            yield _amplified(mix_into(np.load(spool), silence(0), frames), gains)


def _check_heard(sound: Samples, score: Score, soundfont: StrPath | None) -> None:
    if sound.any() or not score.note_count:
        return
    if soundfont is not None:
        raise DescantError(
            f"{soundfont} has no sound for these notes. Give --soundfont a General MIDI one."
        )
    warn("the audio is silent: the notes are muted, or outside their instruments' ranges.")


def _fitted(sound: Samples, score: Score) -> Samples:
    frames = max(frame_count(score), 1)
    return wrapped(sound, frames) if score.loop else mix_into(sound, silence(0), frames)


def _higher(one: NDArray[np.float32], other: NDArray[np.float32]) -> NDArray[np.float32]:
    size = max(len(one), len(other))
    return np.asarray(np.maximum(*(np.pad(row, (0, size - len(row))) for row in (one, other))))


def _gains(mix: Samples, highest: NDArray[np.float32], loop: bool) -> NDArray[np.float32]:
    """The gain at each edge of a block: constant, but for smooth dips around the highest peaks."""
    room = CEILING / np.maximum(highest, 1e-9)
    wanted = 10 ** ((TARGET_LUFS - loudness(mix)) / 20)
    allowed = np.minimum(room, min(wanted, _MOST_GAIN, _MOST_LIMITING * room.min()))
    padded = np.pad(allowed, 2 * _REACH + 1, mode="wrap" if loop else "edge")
    lowest = sliding_window_view(padded, 2 * _REACH + 2).min(axis=1)
    return np.asarray(sliding_window_view(lowest, 2 * _REACH + 1).mean(axis=1), np.float32)


def _amplified(sound: Samples, gains: NDArray[np.float32]) -> Samples:
    ramp = np.arange(_BLOCK, dtype=np.float32).repeat(2) / _BLOCK
    for first in range(0, len(gains) - 1, 1000):
        edges = gains[first : first + 1001, None]
        part = sound[first * _BLOCK : (first + 1000) * _BLOCK]
        part *= (edges[:-1] + np.diff(edges, axis=0) * ramp).reshape(-1, 2)[: len(part)]
    return sound
