"""How surprising a sheet is to the exported network."""

import numpy as np

from descant.models.neural.runtime import Session, log_softmax
from descant.models.transformer.canvas import Rows
from descant.models.transformer.decoder import Decoder
from descant.models.transformer.features import WAIT
from descant.score import Floats


def surprise(decoder: Decoder, after_pitch: Session, rows: Rows) -> Floats:
    """The nats of each row's pitch, gap, length and velocity: (rows, 4)."""
    logits, rest = decoder.read(**rows.read())
    pitch, length, velocity, gap, hit = rows.answers.T.copy()
    velocities, onsets, lengths = after_pitch(
        rest=rest, pitch=pitch, cues=rows.cues, guesses=rows.guesses, gap=np.where(hit, gap, WAIT)
    )
    row, step = np.arange(len(pitch)), np.arange(WAIT)
    chosen = [
        -log_softmax(each)[row, answer] * (length > 0)
        for each, answer in ((logits, pitch), (lengths, length), (velocities, velocity))
    ]
    signed = np.where(step == gap[:, None], -onsets, onsets)
    timing = (np.logaddexp(0, signed) * (step < (gap + hit)[:, None])).sum(1)
    return np.column_stack([chosen[0], timing, *chosen[1:]]).astype(np.float64)
