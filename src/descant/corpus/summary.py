"""What `prepare` did, as figures and as a picture."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from descant.corpus.lists import SPLITS
from descant.corpus.splitting import Entry, Row
from descant.plots.bar_chart import bar_chart
from descant.plots.figure import figure_bytes
from descant.score import instrument_name

_ATTRIBUTES = ("velocity", "tempo", "meter", "instruments", "controllers")
_LENGTHS = {
    30: "under 30 s", 60: "30-60 s", 120: "1-2 min", 240: "2-4 min", 480: "4-8 min",
    float("inf"): "over 8 min",
}  # fmt: skip


def summarise(entries: Sequence[Entry], leaks: list[Row]) -> dict[str, Any]:
    """Counts of fates and splits, and of the styles, lengths, meters, keys and instruments kept."""
    rows = [entry.row for entry in entries]
    kept = [row for row in rows if row["fate"] == "kept"]
    fates = Counter(row["fate"] for row in rows)
    lengths = Counter(next(v for k, v in _LENGTHS.items() if r["seconds"] < k) for r in kept)
    programs = Counter(program for row in kept for program in row["programs"])
    styles = Counter((row["style"], row["split"]) for row in kept if row.get("style"))
    splits = []
    for split in SPLITS:
        own = [row for row in kept if row["split"] == split]
        splits.append(
            {
                "split": split,
                "pieces": len(own),
                "variants": sum(row.get("variants", 0) for row in own),
                "notes": sum(row["notes"] for row in own),
                "hours": round(sum(row["seconds"] for row in own) / 3600, 3),
            }
        )
    return {
        "pieces": len(rows),
        **{fate: fates[fate] for fate in ("kept", "duplicate", "filtered", "skipped")},
        "splits": splits,
        "styles": [
            {"style": style} | {split: styles[style, split] for split in SPLITS}
            for style in sorted({style for style, _ in styles})
        ],
        "leaks": leaks,
        "lengths": {name: lengths[name] for name in _LENGTHS.values()},
        "meters": dict(Counter(row["meter"] for row in kept).most_common()),
        "keys": dict(Counter(row["key"] for row in kept if row["key"]).most_common()),
        "instruments": {instrument_name(p): count for p, count in programs.most_common()},
    }


def loss(entries: Sequence[Entry], holds: Collection[str]) -> dict[str, Any]:
    """What an encoding that `holds` some of what lies beside the notes loses of the kept pieces."""
    kept = [entry.row for entry in entries if entry.row["fate"] == "kept"]
    dropped = [row.get("notes_dropped", 0) for row in kept]
    return {
        "notes": sum(row["notes"] for row in kept),
        "notes_dropped": sum(dropped),
        "pieces_with_notes_dropped": sum(map(bool, dropped)),
        "no_place_for": [name for name in _ATTRIBUTES if name not in holds],
    }


def picture(summary: dict[str, Any]) -> bytes:
    """The summary as a PNG."""
    fates = {row["split"]: row["pieces"] for row in summary["splits"]}
    fates |= {fate: summary[fate] for fate in ("duplicate", "filtered", "skipped")}
    panels = {"Pieces": fates}
    for name in ("lengths", "meters", "keys", "instruments"):
        panels[name.title()] = dict(list(summary[name].items())[:8])
    figure = bar_chart(panels)
    figure.set_size_inches(14, 3)
    figure.set_layout_engine(None)  # the labels are known, and fitting them draws everything twice
    figure.subplots_adjust(left=0.05, bottom=0.04, right=0.98, top=0.88, wspace=1.0)
    return figure_bytes(figure, ".png")
