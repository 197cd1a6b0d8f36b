"""Finished sound: an even loudness, no clipping, loops, and stems that sum to the mix."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from descant import progress
from descant.audio.loudness import loudness
from descant.audio.playing import frame_count, open_synth, play, play_with, refuse_strays
from descant.audio.samples import RATE, Samples, mix_into, peaks, silence, temporary_space, wrapped
from descant.errors import DescantError, warn
from descant.files import StrPath
from descant.score import Score

TARGET_LUFS = -18.0
CEILING = 0.79  # 2 dB under full scale, which leaves room for what OGG and MP3 overshoot
_MOST_GAIN = 100.0
_SILENT = 1e-6  # FluidSynth never gives an exact zero
_MOST_LIMITING = 2.0  # a piece whose peaks would lose over 6 dB is made softer instead
_FADE = RATE // 2  # at the end of a score of exact length
_BLOCK = RATE // 200
_BATCH = 200  # blocks that are amplified at a time
_REACH = 6  # blocks over which the limiter closes, and opens again


def render(score: Score, *, soundfont: StrPath | None = None, synth: str = "builtin") -> Samples:
    """The finished sound of `score`, from its time zero until the last note has died away.

    A score that is a `loop` lasts exactly to its end, with the decay wrapped to the start. One
    of `exact_length` fades out into its end.
    """
    refuse_strays(score)
    sound = play(score, soundfont=soundfont, synth=synth)
    _check_heard(sound, score, soundfont)
    return master(sound, score)


def render_stems(
    score: Score, *, soundfont: StrPath | None = None, synth: str = "builtin"
) -> Iterator[Samples]:
    """Yield the mix and then a stem for each track. They have one length and one gain."""
    return render_layers([score], stems=True, soundfont=soundfont, synth=synth)


def render_layers(
    scores: Sequence[Score],
    *,
    stems: bool = False,
    soundfont: StrPath | None = None,
    synth: str = "builtin",
) -> Iterator[Samples]:
    """Yield each of `scores`, and with `stems` its tracks after it, all at one length and gain.

    They are versions of one piece, such as the intensities of a loop that a game crossfades. The
    loudest has the common loudness.
    """
    opened = open_synth(synth, soundfont)

    def parts(score: Score) -> Iterator[Samples]:
        refuse_strays(score)
        if not stems:
            yield play_with(opened, score)
            return
        for track in progress.tracked(score.tracks, "Rendering stems", len(score.tracks)):
            yield play_with(opened, score.replace(tracks=[track]))

    longest = max(scores, key=lambda score: score.seconds)
    sounds = _master_layers(map(parts, scores), longest, stems)
    first = next(sounds)
    _check_heard(first, scores[0], soundfont)
    yield first
    del first
    yield from sounds


def master(sound: Samples, score: Score) -> Samples:
    """Bring `sound`, which was played from `score`, to the common loudness. Works in place."""
    sound = _fitted(sound, score)
    return _amplified(sound, _gains(loudness(sound), peaks(sound, _BLOCK), score.loop))


def master_stems(parts: Iterable[Samples], score: Score) -> Iterator[Samples]:
    """Yield the mastered sum of `parts`, and then each of them under the very same gains."""
    return _master_layers([parts], score, stems=True)


def _master_layers(
    layers: Iterable[Iterable[Samples]], score: Score, stems: bool
) -> Iterator[Samples]:
    """Yield each layer's sum, and with `stems` its parts, all under the very same gains.

    Parts can cancel, so that one peaks above their sum; the limiter therefore watches them all.
    They wait on disk, so that memory does not grow with their number.
    """
    mixes, counts, highest = [], [], np.zeros(0, np.float32)
    with temporary_space(), tempfile.TemporaryFile() as spool:
        for parts in layers:
            mixes.append(_fitted(silence(0), score))
            counts.append(0)
            for part in (_fitted(part, score) for part in parts):
                mixes[-1] = mix_into(mixes[-1], part)
                if stems:
                    np.save(spool, part)
                    highest = _higher(highest, peaks(part, _BLOCK))
                    counts[-1] += 1
                del part
            highest = _higher(highest, peaks(mixes[-1], _BLOCK))
        gains = _gains(max(map(loudness, mixes)), highest, score.loop)
        frames = max(map(len, mixes))
        spool.seek(0)
        for count in counts:
            yield _amplified(mix_into(mixes.pop(0), silence(0), frames), gains)
            for _ in range(count):
                yield _amplified(mix_into(np.load(spool), silence(0), frames), gains)


def _check_heard(sound: Samples, score: Score, soundfont: StrPath | None) -> None:
    if sound.max(initial=0) > _SILENT or not score.note_count:
        return
    if soundfont is not None:
        raise DescantError(
            f"{soundfont} has no sound for these notes. Give --soundfont a General MIDI one."
        )
    warn("the audio is silent: the notes are muted, or outside their instruments' ranges.")


def _fitted(sound: Samples, score: Score) -> Samples:
    frames = max(frame_count(score), 1)
    if score.loop:
        return wrapped(sound, frames)
    sound = mix_into(sound, silence(0), frames)
    if not score.exact_length:
        return sound
    fade = min(_FADE, frames // 4)
    sound[frames - fade : frames] *= np.cos(np.linspace(0, np.pi / 2, fade))[:, None] ** 2
    return sound[:frames]


def _higher(one: NDArray[np.float32], other: NDArray[np.float32]) -> NDArray[np.float32]:
    size = max(len(one), len(other))
    return np.asarray(np.maximum(*(np.pad(row, (0, size - len(row))) for row in (one, other))))


def _gains(lufs: float, highest: NDArray[np.float32], loop: bool) -> NDArray[np.float32]:
    """The gain at each edge of a block: constant, but for smooth dips around the highest peaks."""
    room = CEILING / np.maximum(highest, 1e-9)
    wanted = 10 ** ((TARGET_LUFS - lufs) / 20)
    allowed = np.minimum(room, min(wanted, _MOST_GAIN, _MOST_LIMITING * room.min()))
    padded = np.pad(allowed, 2 * _REACH + 1, mode="wrap" if loop else "edge")
    lowest = sliding_window_view(padded, 2 * _REACH + 2).min(axis=1)
    return np.asarray(sliding_window_view(lowest, 2 * _REACH + 1).mean(axis=1), np.float32)


def _amplified(sound: Samples, gains: NDArray[np.float32]) -> Samples:
    ramp = np.arange(_BLOCK, dtype=np.float32).repeat(2) / _BLOCK
    for first in range(0, len(gains) - 1, _BATCH):
        edges = gains[first : first + _BATCH + 1, None]
        part = sound[first * _BLOCK : (first + _BATCH) * _BLOCK]
        if (edges == edges[0]).all():
            part *= edges[0, 0]
        else:
            part *= (edges[:-1] + np.diff(edges, axis=0) * ramp).reshape(-1, 2)[: len(part)]
    return sound
