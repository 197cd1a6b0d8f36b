"""The piano roll: time across, pitch up, and a colour for each track."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from descant.plots.figure import COLORS, FAINT, INK, MUTED, label, new_figure
from descant.score import Ints, Score, Track, pitch_name
from descant.score import general_midi as gm

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WIDTH = 12.0  # inches
_BLACK_KEYS = (1, 3, 6, 8, 10)
_SHADES = 4  # steps of velocity
_MOST_LEGEND, _MOST_BARLINES, _MOST_NUMBERS = 32, 130, 24
_MOST_SHAPES = 20_000  # with more notes, a vector file holds them as one image
_DRUM_COLOR = "#495057"
_DRUM_ROWS = {
    "Kick": gm.KICKS,
    "Snare": (*gm.SNARES, gm.SIDE_STICK, gm.CLAP),
    "Toms": gm.TOMS,
    "Hi-hat": gm.HI_HATS,
    "Cymbals": gm.CYMBALS,
}


def roll(score: Score) -> "Figure":
    """Draw `score`. Softer notes are paler, and drums have a lane of their own below."""
    playing = [track for track in score.tracks if len(track)]
    pitched = [
        (t, COLORS[i % len(COLORS)]) for i, t in enumerate(t for t in playing if not t.is_drum)
    ]
    drums = [(track, _DRUM_COLOR) for track in playing if track.is_drum]
    kit = np.unique(np.concatenate([_drum_rows(t) for t, _ in drums])) if drums else None
    low = min((int(track.pitch.min()) for track, _ in pitched), default=60) - 2
    high = max((int(track.pitch.max()) for track, _ in pitched), default=72) + 2
    spare = max(25 - (high - low), 0) // 2
    low, high = low - spare, high + spare

    heights = [float(np.clip((high - low) * 0.07, 2.4, 4.6))] if pitched or not drums else []
    heights += [] if kit is None else [0.16 * len(kit) + 0.05]
    legend = [*pitched, *drums][:_MOST_LEGEND]
    figure = new_figure(_WIDTH, sum(heights) + 1.1 + 0.2 * (len(legend) // 6))
    grid = figure.add_gridspec(len(heights), 1, height_ratios=heights, hspace=0)
    lanes = [figure.add_subplot(grid[row]) for row in range(len(heights))]
    end = int(score.barlines[-1])
    pixel = end / (_WIDTH * figure.dpi)
    many = score.note_count > _MOST_SHAPES

    if pitched or not drums:
        _keyboard(lanes[0], low, high, end)
        # The track with the most ink goes first, so that it hides no other.
        for track, color in sorted(pitched, key=lambda pair: -pair[0].duration.sum()):
            length = np.maximum(track.duration - pixel, 1.5 * pixel)
            _notes(lanes[0], track, track.pitch, length, color, many)
    if kit is not None:
        names = [[*_DRUM_ROWS, "Other"][row] for row in kit]
        lanes[-1].set_yticks(range(len(kit)), names)
        lanes[-1].set(ylim=(-0.6, len(kit) - 0.4), facecolor="#f6f7f9")
        length = np.clip(score.ticks_per_quarter / 8, 1.2 * pixel, 8 * pixel)
        for track, color in drums:
            _notes(lanes[-1], track, kit.searchsorted(_drum_rows(track)), length, color, many)
    for lane in lanes:
        _bars(lane, score, numbered=lane is lanes[-1])
    _sections(lanes, score)
    _heading(figure, score, legend, more=len(playing) - len(legend))
    return figure


def _drum_rows(track: Track) -> Ints:
    rows = np.full(128, len(_DRUM_ROWS))
    for row, pitches in enumerate(_DRUM_ROWS.values()):
        rows[list(pitches)] = row
    return rows[track.pitch]


def _boxes(
    axes: "Axes", left: ArrayLike, right: ArrayLike, row: ArrayLike, height: float, **style: Any
) -> None:
    """Draw rectangles as one path, which costs far less than a shape for each."""
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    x0, x1, y = np.broadcast_arrays(left, right, row)
    y0, y1 = y - height / 2, y + height / 2
    corners = np.stack([x0, y0, x1, y0, x1, y1, x0, y1], axis=1).reshape(-1, 4, 2)
    for first in range(0, len(corners), 5000):  # the renderer limits the size of a path
        path = Path.make_compound_path_from_polys(corners[first : first + 5000])
        axes.add_artist(PathPatch(path, linewidth=0, snap=False, **style)).set_in_layout(False)


def _notes(axes: "Axes", track: Track, rows: Ints, length: Any, color: str, many: bool) -> None:
    shade = (track.velocity * _SHADES - 1) // int(track.velocity.max())
    right = track.start + length
    for step in np.unique(shade):
        picked, alpha = shade == step, 0.4 + 0.6 * step / (_SHADES - 1)
        style = {"facecolor": color, "alpha": alpha, "zorder": 3, "rasterized": many}
        _boxes(axes, track.start[picked], right[picked], rows[picked], 0.84, **style)


def _keyboard(axes: "Axes", low: int, high: int, end: int) -> None:
    """Keys to the left of the notes, and a stripe across for each black one."""
    pitches = np.arange(low, high + 1)
    black = pitches[np.isin(pitches % 12, _BLACK_KEYS)]
    axes.set(ylim=(low - 0.5, high + 0.5), yticks=[])
    _boxes(axes, 0, end, black, 1, facecolor="#f4f5f8", zorder=0)
    keys = axes.inset_axes((-0.026, 0, 0.026, 1))
    cs = [pitch for pitch in pitches.tolist() if pitch % 12 == 0 and pitch >= 0]
    keys.set_yticks(cs, [pitch_name(pitch) for pitch in cs])
    keys.set(xlim=(0, 1), ylim=axes.get_ylim(), xticks=[])
    keys.tick_params(length=0, labelsize=8, labelcolor=INK)
    keys.spines[:].set(color=MUTED, linewidth=0.5)
    gaps = np.append(black, pitches[np.isin(pitches % 12, (0, 5))] - 0.5)
    keys.hlines(gaps, 0, 1, color=MUTED, linewidth=0.4)
    _boxes(keys, 0, 0.62, black, 1, facecolor=INK, zorder=3)


def _bars(axes: "Axes", score: Score, *, numbered: bool) -> None:
    lines = score.barlines[1 - score.first_bar : -1]  # from bar 1

    def stride(most: int) -> int:
        return 1 << max(-(-len(lines) // most) - 1, 0).bit_length()

    def rule(ticks: ArrayLike, color: str, width: float) -> None:
        axes.vlines(ticks, 0, 1, color, lw=width, transform=axes.get_xaxis_transform(), zorder=1)

    step = stride(_MOST_NUMBERS)
    rule(lines[:: stride(_MOST_BARLINES)], FAINT, 0.6)
    rule(lines[::step], "#c5cad3", 0.6)
    axes.set(xlim=(0, score.barlines[-1]), xticks=[])
    axes.spines[:].set(color="#c5cad3", linewidth=0.6)
    axes.tick_params(length=0, labelsize=8, labelcolor=INK)
    if numbered:
        axes.set_xticks(lines[::step], [str(bar) for bar in range(1, len(lines) + 1, step)])
        axes.set_xlabel("Bar", fontsize=8, color=MUTED, labelpad=1)


def _sections(lanes: list["Axes"], score: Score) -> None:
    """A line and a name for each marker that has room."""
    end = int(score.barlines[-1])
    markers = score.markers.between(0, end)
    room = np.diff(markers.tick, append=end) / end * _WIDTH * 13  # in letters
    room[-1:] = room[-1:].clip(8)  # the last may run into the margin
    for (tick, name), letters in zip(markers[room >= 2], room[room >= 2], strict=True):
        for lane in lanes:
            lane.axvline(tick, color=MUTED, linewidth=0.8, zorder=2)
        lanes[0].annotate(
            label(name, int(letters)),
            (tick, 1),
            (2, 3),
            xycoords=lanes[0].get_xaxis_transform(),
            textcoords="offset points",
            fontsize=8,
            color=INK,
        )


def _heading(figure: "Figure", score: Score, legend: list[tuple[Track, str]], more: int) -> None:
    from matplotlib.patches import Patch

    _, numerator, denominator = list(score.meters)[score.meters.row_at(score.pickup)]
    minutes, seconds = divmod(round(score.seconds), 60)
    facts = [f"{numerator}/{denominator}", f"{score.tempo:.0f} bpm", f"{minutes}:{seconds:02}"]
    top, pad = figure.axes[0], 18 if len(score.markers) else 6
    top.set_title(
        label(score.title, 70), loc="left", fontsize=11, weight="bold", color=INK, pad=pad
    )
    top.set_title("  ·  ".join(facts), loc="right", fontsize=8, color=MUTED, pad=pad)
    handles = [Patch(color=color) for _, color in legend] + [Patch(color="none")] * (more > 0)
    names = [label(track.label, 24) for track, _ in legend] + [f"and {more} more"] * (more > 0)
    if handles:
        box = figure.legend(
            handles,
            ["-"] * len(names),  # some versions drop a name that starts with an underscore
            loc="outside lower center",
            ncols=6 if max(map(len, names)) > 14 else 8,
            fontsize=8,
            frameon=False,
            handlelength=1,
        )
        for text, name in zip(box.get_texts(), names, strict=True):
            text.set(text=name, color=INK)
