"""The negative log-likelihood of events under the exported network."""

import numpy as np

from descant.models.neural.runtime import Session, log_softmax
from descant.models.transformer.decoder import Decoder
from descant.models.transformer.feature_builder import EventRows
from descant.models.transformer.features import WAIT
from descant.score import Floats


def negative_log_likelihood(decoder: Decoder, after_pitch: Session, rows: EventRows) -> Floats:
    """The nats of each row's pitch, gap, length and velocity: (rows, 4)."""
    logits, rest = decoder.read(**rows.read())
    pitch, length, velocity, gap, hit = rows.answers.T.copy()
    velocities, onsets, lengths = after_pitch(
        rest=rest,
        pitch=pitch,
        cues=rows.cues,
        guesses=rows.candidates,
        gap=np.where(hit, gap, WAIT),
    )
    row, step = np.arange(len(pitch)), np.arange(WAIT)
    chosen = [
        -log_softmax(each)[row, answer] * (length > 0)
        for each, answer in ((logits, pitch), (lengths, length), (velocities, velocity))
    ]
    # The gap is a Bernoulli trial on each step, up to and including that of the next onset.
    signed = np.where(step == gap[:, None], -onsets, onsets)  # (rows, WAIT)
    is_trial = step < (gap + hit)[:, None]
    timing = (np.logaddexp(0, signed) * is_trial).sum(1)
    return np.column_stack([chosen[0], timing, *chosen[1:]]).astype(np.float64)
