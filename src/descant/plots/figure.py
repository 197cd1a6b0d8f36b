"""What all figures share: their look, text that stays text, and saving."""

import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from descant import files
from descant.errors import DescantError
from descant.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INK, MUTED, FAINT = "#22262e", "#6b7280", "#e3e6eb"
COLORS = (
    "#2f6fde", "#e8590c", "#12a075", "#c2368f", "#e0a800", "#7950d6", "#1aa7c4", "#d63340",
    "#6c9a1f", "#9a6332", "#f27fa5", "#27408b", "#0b6b5a", "#a48be8", "#f59f57", "#7a1f4b",
)  # fmt: skip
SUFFIXES = (".png", ".svg", ".pdf")
_DOTS_PER_INCH = 150


def new_figure(width: float = 9, height: float = 5) -> "Figure":
    """An empty figure of a size in inches. It needs no display, and pyplot does not know of it."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), dpi=_DOTS_PER_INCH, layout="constrained")


def tidy(axes: "Axes") -> "Axes":
    """Give `axes` the plain look of Descant's figures."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(MUTED)
    axes.tick_params(colors=MUTED, labelcolor=INK, labelsize=8)
    axes.set_axisbelow(True)
    return axes


def label(text: str, most: int = 40) -> str:
    r"""A user's `text` as matplotlib should get it: one short line, and never a formula.

    >>> print(label("$5 or $6"), label("Violoncello", 6))
    \$5 or \$6 Violo…
    """
    line = " ".join(printable(text).split())
    return (line if len(line) <= most else line[: most - 1] + "…").replace("$", r"\$")


def figure_bytes(figure: "Figure", suffix: str) -> bytes:
    """The content of a .png, .svg or .pdf file of `figure`."""
    import matplotlib
    from matplotlib.text import Text

    _add_fallback_fonts(figure.findobj(Text))
    undated: dict[str, Any] = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "descant", "pdf.fonttype": 42}
    buffer = io.BytesIO()
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a box in its place says as much
        figure.savefig(buffer, format=suffix[1:], dpi="figure", metadata=undated.get(suffix))
    return buffer.getvalue()


def save_figure(figure: "Figure", path: files.StrPath) -> Path:
    """Write `figure` in the format of `path`'s extension, whole or not at all."""
    path = Path(path)
    if path.suffix.lower() not in SUFFIXES:
        raise DescantError(f"cannot write a picture to {path}. End it in .png, .svg or .pdf.")
    files.write_bytes(path, figure_bytes(figure, path.suffix.lower()))
    return path


def _add_fallback_fonts(texts: list[Any]) -> None:
    """Let text beyond ASCII use those of the common fonts for East Asia that are installed."""
    from matplotlib.font_manager import fontManager

    wide = ("Noto Sans CJK", "Hiragino Sans", "Arial Unicode", "Microsoft YaHei", "WenQuanYi")
    installed = sorted({font.name for font in fontManager.ttflist if font.name.startswith(wide)})
    for text in texts:
        if not text.get_text().isascii():
            text.set_fontfamily([*text.get_fontfamily(), *installed])
