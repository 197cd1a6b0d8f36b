"""What `--key` does to music that has a key already."""

import numpy as np

from descant import progress
from descant.errors import DescantError
from descant.score import Key, Keys, Score, parse_key, transpose
from descant.score.key import names_mode
from descant.score.modes import change_mode


def moved_to_key(score: Score, source: Key, text: str) -> Score:
    """`score`, which is in `source`, moved by the shortest way into the key that `text` names.

    The mode changes only if `text` spells one out.
    """
    wanted = parse_key(text)
    if source.mode != wanted.mode:
        if not names_mode(text):
            raise DescantError(
                f"it is in {source}, and transposing cannot make that {wanted}. Give "
                f'--key "{Key.on(wanted.tonic, mode=source.mode)}" for that tonic, '
                f'--key "{Key(wanted.sharps, mode=source.mode)}" for that signature, or '
                f'--key "{wanted}" to change the mode.'
            )
        progress.note(f"turning {source} into {wanted}")
        score, source = change_mode(score, source, wanted.mode), source.parallel(wanted.mode)
    marked = score if len(score.keys) > 1 else score.with_key(source)
    moved = transpose(marked, (wanted.tonic - source.tonic + 6) % 12 - 6)
    tick, sharps, minor = moved.keys.columns
    respelled = np.where((sharps - wanted.sharps) % 12, sharps, wanted.sharps)
    return moved.replace(keys=Keys(tick, respelled, minor))
