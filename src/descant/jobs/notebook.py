"""How a score shows itself in Jupyter."""

import base64
import html
import io

from descant import audio, plots
from descant.formats import sound
from descant.plots.figure import figure_bytes
from descant.score import Score, cut

_MOST_SECONDS = 300  # the sound is stored inside the notebook


def as_html(score: Score) -> str:
    """The roll of `score` and a player, with no link to anything outside the page."""
    picture = figure_bytes(plots.roll(score), ".png")
    heard, remark = score, ""
    if score.seconds > _MOST_SECONDS:
        heard = cut(score, 0, max(int(score.to_ticks(_MOST_SECONDS)), 1))
        remark = f"<small>The player has the first {_MOST_SECONDS // 60} minutes.</small>"
    buffer = io.BytesIO()
    sound.encode(audio.render(heard), buffer, ".mp3")
    return (
        f'<div><img src="{_inline("image/png", picture)}" alt="{html.escape(repr(score))}" '
        'style="display:block;width:100%;max-width:1000px">'
        f"<audio controls{' loop' * heard.loop} "
        f'src="{_inline("audio/mpeg", buffer.getvalue())}"></audio>{remark}</div>'
    )


def _inline(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
