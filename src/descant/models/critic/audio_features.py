"""Audio features: passages of a score or an audio file, each summarized as a feature vector."""

import os

import numpy as np

from descant.audio.features import FRAME, FRAMES_A_SECOND, features, regularity, resampled
from descant.audio.samples import Mono
from descant.audio.sketch import SKETCH_RATE, sketch
from descant.errors import DescantError
from descant.files import StrPath
from descant.measures.windows import SCALES
from descant.score import EXPRESSION, Controls, Floats, Score, Track

PASSAGE_SECONDS, MOST_PASSAGES = 30, 4
_SHORTEST = 4 * FRAME
_QUIET = 1e-5  # the RMS of a passage that counts as silent
_VELOCITY_STEP = 16


def passage_times(first: float, last: float) -> tuple[list[float], float]:
    """The starts and the length of the passages that stand for the seconds `first` to `last`."""
    count = int(np.clip(round((last - first) / PASSAGE_SECONDS), 1, MOST_PASSAGES))
    share = max((last - first) / count, _SHORTEST / SKETCH_RATE)
    seconds = min(share, PASSAGE_SECONDS)
    return [first + share * n + (share - seconds) / 2 for n in range(count)], seconds


def score_times(score: Score) -> tuple[list[float], float]:
    """`passage_times` from the first note of `score` to its last."""
    tracks = [track for track in score.tracks if len(track)]
    first = min((track.start[0] for track in tracks), default=0)
    last = max((track.end.max() for track in tracks), default=0)
    return passage_times(*score.to_seconds([first, last]).tolist())


def levelled(score: Score) -> Score:
    """`score` with eight velocities and no swells, so that more of its notes sound the same.

    The synthesizer makes each distinct note once, so this saves a third of its time.
    """

    def level(track: Track) -> Track:
        velocity = (track.velocity + _VELOCITY_STEP // 2) // _VELOCITY_STEP * _VELOCITY_STEP
        controls, swells = track.controls, track.controls.number == EXPRESSION
        if swells.any():
            steady = Controls.of((0, EXPRESSION, int(np.percentile(controls.value[swells], 75))))
            controls = Controls.chained([steady, controls[~swells]])
        return track.replace(velocity=velocity.clip(_VELOCITY_STEP, 127), controls=controls)

    return score.replace(tracks=[level(track) for track in score.tracks])


def score_passages(score: Score) -> list[Mono]:
    """The sound of the passages of `score`."""
    return sketch(score, *score_times(score))


def file_passages(path: StrPath) -> list[Mono]:
    """The passages of an audio file. The rest of it is not decoded."""
    import soundfile

    try:
        # Given a file object, soundfile reads through callbacks, which swallow Ctrl-C.
        with open(path, "rb") as raw, soundfile.SoundFile(os.dup(raw.fileno())) as file:
            starts, seconds = passage_times(0, file.frames / file.samplerate)
            passages = []
            for start in starts:
                file.seek(round(start * file.samplerate))
                sound = file.read(round(seconds * file.samplerate), "float32", always_2d=True)
                mono = np.nan_to_num(sound.mean(axis=1), posinf=0, neginf=0)
                passages += [resampled(mono, file.samplerate)] if len(mono) else []
    except OSError as error:
        raise DescantError(f"cannot read {path}: {error.strerror}. Check the path.") from error
    except soundfile.LibsndfileError as error:
        raise DescantError(
            f"cannot read {path}: {error.error_string.rstrip('.')}. "
            "Give a whole .wav, .flac, .ogg or .mp3 file."
        ) from error
    return passages


def is_audible(sound: Mono) -> bool:
    """Whether there is anything in `sound` to judge."""
    return bool(np.square(sound).mean() > _QUIET**2)


def audio_features(sound: Mono) -> Floats:
    """The feature vector of a passage: timbre, dynamics, pulse and harmony, at unit level."""
    level = max(float(np.sqrt(np.square(sound).mean())), _QUIET)
    frames = features(np.pad(sound / level, (0, max(_SHORTEST - len(sound), 0))))
    decibels = 20 * np.log10(frames.rms + 1e-3)
    silent = decibels < -35
    sounding = ~silent if not silent.all() else silent
    shape = [
        frames.centroid + 20,
        frames.bandwidth + 20,
        frames.rolloff + 20,
        frames.flatness + 1e-6,
    ]
    timbre = np.column_stack([frames.mfcc[:, 1:], np.log(shape).T])[sounding]
    octaves = frames.mel.reshape(len(silent), 5, -1)
    rises = np.maximum(np.diff(frames.mel, axis=0), 0).reshape(len(silent) - 1, 5, -1).mean(axis=2)
    return np.hstack(
        [
            timbre.mean(axis=0),
            np.log(timbre.std(axis=0) + 0.01),
            octaves[sounding].std(axis=2).mean(axis=0),
            np.percentile(decibels, [2, 10, 50, 98]),
            np.log([np.abs(np.diff(decibels)).mean() + 0.01, silent.mean() + 0.01]),
            np.log(rises.mean(axis=0) + 0.01),
            np.log(np.percentile(rises, 97, axis=0) + 0.01),
            _agreement(rises),
            _pulse(frames.onsets),
            _harmony(frames.chroma[sounding]),
            *(_repeats(rows) for rows in (rises, frames.chroma, frames.mfcc[:, :8])),
        ]
    ).astype(np.float64)


def _agreement(rises: Mono) -> Mono:
    """How far the onsets of the lowest band come with those of each of the others."""
    centred = rises - rises.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0) + 1e-6
    return np.asarray(centred[:, 0] @ centred[:, 1:])


def _pulse(onsets: Mono) -> list[float]:
    """How many onsets there are, how sharp, and how regular."""
    peaks = (onsets[1:-1] > onsets[:-2]) & (onsets[1:-1] >= onsets[2:])
    peaks &= onsets[1:-1] > onsets.mean() + 0.3
    spectrum = np.abs(np.fft.rfft(onsets - onsets.mean(), 2048))[8:] + 1e-6
    return [
        float(peaks.mean()),
        float(onsets.std() / (onsets.mean() + 0.01)),
        float(np.log(spectrum.max() / np.median(spectrum))),
        float(np.log(spectrum).mean() - np.log(spectrum.mean())),
    ]


def _harmony(chroma: Mono) -> Floats:
    """The intervals that sound together, and how well all of it keeps to a scale."""
    shares = chroma / chroma.sum(axis=1, keepdims=True)
    together = shares.T @ shares / len(shares)
    intervals = [np.trace(np.roll(together, step, axis=1)) for step in range(7)]
    whole = shares.mean(axis=0)
    spread = -(whole * np.log(whole + 1e-9)).sum()
    return np.array([*intervals, spread, (SCALES @ whole).max(), whole.max()])


def _repeats(rows: Mono) -> list[float]:
    """How quickly `rows` change, and how exactly they return after a beat, a bar or a phrase."""
    lags = regularity(rows)[: len(rows) * 3 // 5]
    edges = np.rint(np.array([0.06, 0.2, 0.9, 3, 7, 18]) * FRAMES_A_SECOND).astype(np.int64)
    spans = [span if len(span) else lags[-1:] for span in np.split(lags, edges)[1:-1]]
    return [*(float(span.max()) for span in spans), *(float(span.mean()) for span in spans[:3])]
