"""Train, valid and test splits that keep duplicates and the pieces of a work together."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from descant.corpus.duplicates import Match, Sketch, find_matches
from descant.corpus.lists import SPLITS
from descant.corpus.options import SplitOptions

Row = dict[str, Any]


@dataclass(slots=True)
class Entry:
    """A piece's row of the manifest, and where the journal has the rest of it."""

    row: Row
    key: bytes = b""
    number: int = 0
    sketch: Sketch | None = None
    size: int = 0
    """Its notes before cleaning. Of several copies, the fullest is kept."""
    variants: list["Entry"] = field(default_factory=list)


def assign_splits(entries: Sequence[Entry], options: SplitOptions) -> list[Row]:
    """Give each sketched entry a split, and mark duplicates. Return the leaks of given splits."""
    ranked = sorted(
        (entry for entry in entries if entry.sketch),
        key=lambda e: (not e.row.get("split"), -e.size, len(e.row["file"]), e.row["file"]),
    )
    rows = [entry.row for entry in ranked]
    matches = list(find_matches([entry.sketch for entry in ranked if entry.sketch]))

    # A copy is compared with its cluster's original, so similarity cannot drift along a chain.
    originals: list[Match | None] = []
    for found in matches:
        originals.append(next((match for match in found if not originals[match.index]), None))

    groups = related_groups([row.get("work") for row in rows], matches)
    free = []
    for group in groups:
        given = [rows[n]["split"] for n in group if rows[n].get("split")]
        for number in (n for n in group if given and not rows[n].get("split")):
            nearest = [rows[match.index]["split"] for match in matches[number]]
            rows[number]["split"] = nearest[0] if nearest else max(given, key=SPLITS.index)
        free += [] if given else [group]
    sizes = [sum(options.keep_duplicates or not originals[n] for n in group) for group in free]
    names = [ranked[group[0]].sketch.notes for group in free]  # type: ignore[union-attr]
    for group, split in zip(free, _allocate_splits(names, sizes, options), strict=True):
        for number in group:
            rows[number]["split"] = split

    kept: dict[tuple[int, str], Row] = {}
    for number, (row, match) in enumerate(zip(rows, originals, strict=True)):
        first = kept.setdefault((match.index if match else number, row["split"]), row)
        if match:
            original = rows[match.index] if first is row else first
            row["duplicate_of"] = original["file"]
            row["reason"] = "the same notes" if match.exact else f"{match.share:.0%} alike"
            if first is not row and not options.keep_duplicates:
                row["fate"] = "duplicate"
    return _leaks(rows, matches)


def related_groups(works: Sequence[str | None], matches: list[list[Match]]) -> list[list[int]]:
    """The sets of pieces that share a work or are near-duplicates, each in order."""
    parent = list(range(len(works)))

    def root(number: int) -> int:
        while parent[number] != number:
            parent[number] = parent[parent[number]]
            number = parent[number]
        return number

    first_of_work: dict[str, int] = {}
    for number, work in enumerate(works):
        same_work = first_of_work.setdefault(work, number) if work else number
        for other in (same_work, *(match.index for match in matches[number])):
            low, high = sorted((root(number), root(other)))
            parent[high] = low
    groups: dict[int, list[int]] = {}
    for number in range(len(works)):
        groups.setdefault(root(number), []).append(number)
    return list(groups.values())


def uniform_hash(key: bytes, seed: int = 0) -> float:
    """A number from 0 to 1 that is the same for `key` on every run, and uniform over keys."""
    return int.from_bytes(hashlib.sha256(str(seed).encode() + key).digest()[:8]) / 2**64


def _allocate_splits(names: list[bytes], sizes: list[int], options: SplitOptions) -> list[str]:
    """A split for each group. They are ordered by a hash, so few move when files are added."""
    queue = sorted(range(len(names)), key=lambda n: uniform_hash(names[n], options.seed))
    splits = ["train"] * len(names)
    spare = len(names) - (options.valid + options.test < 1)  # one group stays to learn from
    for split, share in (("test", options.test), ("valid", options.valid)):
        wanted, taken = share * sum(sizes), 0
        queue = [number for number in reversed(queue) if splits[number] == "train"]
        chosen = []
        for number in queue:
            if taken + sizes[number] / 2 <= wanted:
                chosen.append(number)
                taken += sizes[number]
        if share and not chosen and len(names) >= 3:
            chosen = sorted(queue, key=sizes.__getitem__)[:1]
        for number in chosen[: max(spare, 0)]:
            splits[number] = split
        spare -= len(chosen)
    return splits


def _leaks(rows: list[Row], matches: list[list[Match]]) -> list[Row]:
    """For each piece that is kept, a piece of each other split that is its copy or of its work."""
    leaks = []
    works: dict[str, dict[str, Row]] = {}
    for row, found in zip(rows, matches, strict=True):
        if row["fate"] != "kept":
            continue
        work_rows = works.setdefault(row["work"], {}) if row.get("work") else {}
        work_rows.setdefault(row["split"], row)
        others = [(rows[match.index], "duplicate") for match in found]
        listed = {row["split"]}
        for other, cause in others + [(same_work, "work") for same_work in work_rows.values()]:
            if other["split"] not in listed:
                listed.add(other["split"])
                pair = {"other": other["file"], "other_split": other["split"], "cause": cause}
                leaks.append({"file": row["file"], "split": row["split"]} | pair)
    return sorted(leaks, key=lambda leak: (leak["file"], leak["other"]))
