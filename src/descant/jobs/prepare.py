"""`prepare`: a collection of files as a cleaned, deduplicated and split data set."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import descant
from descant import corpus, encodings, files, progress
from descant.corpus import items, summary, writing
from descant.corpus.cleaning import Cleaner
from descant.corpus.duplicates import Sketch
from descant.corpus.executor import mapped
from descant.corpus.huggingface import Exporter
from descant.corpus.items import FileTask
from descant.corpus.journal import ItemJournal
from descant.corpus.options import CleanOptions, Parquet, SplitOptions
from descant.corpus.reading import content
from descant.corpus.source import Source
from descant.corpus.sources import Inputs, Lists
from descant.corpus.splitting import Entry, assign_splits
from descant.errors import DescantError, warn
from descant.files import StrPath
from descant.midi import encode_midi
from descant.options import Jobs, build, checked, flag
from descant.text import listing

_LISTED = 20  # more warnings than this are left to the manifest
_BATCH = 16


def prepare(
    inputs: Inputs,
    output: StrPath,
    *,
    as_: str | None = None,
    parquet: bool = False,
    splits: Lists = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Clean, deduplicate, split and augment `inputs` into the folder `output`; return a summary.

    `as_` names an encoding to write shards of, and `parquet` adds files for Hugging Face's
    libraries. `options` are the fields of `CleanOptions` and `SplitOptions`, and that encoding's
    own. The same call resumes a run that was stopped.
    """
    checked("jobs", Jobs, jobs)
    plan = _Plan(as_, options, partial(mapped, jobs=jobs, scheduler=scheduler, batch=_BATCH))
    exporter = Exporter(plan.encoder) if checked("parquet", Parquet, parquet) else None
    folder, given = Path(output).expanduser(), corpus.as_list(inputs)
    with files.blamed(output):
        writing.check_folder(folder, given + corpus.as_list(splits))
        with (
            ItemJournal.open(folder) as journal,
            writing.workspace(folder) as scratch,
            corpus.gathered(given, splits=splits, without=folder, scratch=scratch) as sources,
        ):
            entries = plan.entries(sources, journal)
            if not any(entry.sketch for entry in entries):
                raise _nothing_kept(entries)
            if plan.shares and all(e.row["split"] for e in entries if e.sketch):
                warn(f"every piece has a given split, so {listing(plan.shares)} changed nothing.")
            leaks = assign_splits(entries, plan.split_options)
            plan.add_variants(entries, journal)
            report = summary.summarise(entries, leaks)
            if plan.encoder is not None:
                report["loss"] = summary.loss(entries, plan.encoder.holds)
            picture = summary.picture(report)
            writing.write_folder(folder, journal, entries, plan.header, report, picture, exporter)
    _warn_of_problems(entries, report, folder)
    return report


class _Plan:
    """The checked options, and the two steps that workers do."""

    def __init__(self, as_: str | None, options: dict[str, Any], run: Callable[..., Any]) -> None:
        def take(declaration: Any) -> Any:
            names = [each.name for each in fields(declaration) if each.name in options]
            return build(declaration, {name: options.pop(name) for name in names}, "prepare")

        if isinstance(steps := options.get("quantize"), int | tuple | list):
            steps = {True: (4, 3), False: ()}[steps] if isinstance(steps, bool) else steps
            options["quantize"] = ",".join(map(str, corpus.as_list(steps))) or None
        ranges = [flag(n) for n, v in options.items() if n.startswith("augment_") and v is not None]
        self.shares = [flag(name) for name in ("valid", "test") if options.get(name) is not None]
        self.cleaner = Cleaner.of(take(CleanOptions))
        self.split_options: SplitOptions = take(SplitOptions)
        if self.split_options.valid + self.split_options.test > 1:
            raise DescantError("--valid and --test add up to more than 1. Give shares such as 0.1.")
        if ranges and not self.split_options.augment:
            raise DescantError(f"{ranges[0]} has no effect without variants. Add --augment 1.")
        if self.split_options.augment_pitch is None:
            most = 0 if self.cleaner.options.transpose else 5
            self.split_options = replace(self.split_options, augment_pitch=most)
        if as_ is None and (unknown := [flag(n) for n, v in options.items() if v is not None]):
            raise DescantError(
                f"prepare cannot honour {listing(unknown)}. An encoding's options need --as NAME."
            )
        self.encoder = None if as_ is None else encodings.encoding(as_, **options)
        described = None if self.encoder is None else self.encoder.describe()
        self.encoding = json.dumps(described) if described else None
        self.header = {
            "descant": descant.__version__,
            "options": asdict(self.cleaner.options) | asdict(self.split_options),
            "encoding": described,
        }
        self.run = run

    def entries(self, sources: Sequence[Source], journal: ItemJournal) -> list[Entry]:
        """An entry for each piece of `sources`, and for each file that gives none."""
        faults: dict[str, str] = {}

        def tasks() -> Iterator[FileTask]:
            for source in progress.tracked(sources, "Reading", len(sources)):
                try:
                    yield _task(source)
                except DescantError as error:
                    cause = str(error).replace(source.path or source.shown, source.name)
                    faults[source.name] = source.fault or cause

        process_file = partial(items.process_file, cleaner=self.cleaner, encoding=self.encoding)
        keys = iter(
            journal.complete(tasks(), json.dumps(self.header), partial(self.run, process_file))
        )
        entries = []
        for source in sources:
            key = b"" if source.name in faults else next(keys)
            found = journal.summaries(key) if key else [items.skipped(faults[source.name])]
            for number, item in enumerate(found):
                name = source.name + (f"#{number + 1}" if len(found) > 1 else "")
                row: dict[str, Any] = {"file": name} | item.facts | source.labels
                entries.append(entry := Entry(row, key, number))
                if "sketch" in row:
                    notes, shape, size, entry.size = row.pop("sketch")
                    runs = np.frombuffer(item.runs, "<u8")
                    entry.sketch = Sketch(bytes.fromhex(notes), bytes.fromhex(shape), runs, size)
        return entries

    def add_variants(self, entries: Sequence[Entry], journal: ItemJournal) -> None:
        """Augment the pieces that are kept for training."""
        if not self.split_options.augment:
            return
        train = [e for e in entries if e.row["fate"] == "kept" and e.row["split"] == "train"]
        tasks = (
            FileTask(entry.row["file"], journal.item(entry.key, entry.number).midi)
            for entry in progress.tracked(train, "Augmenting", len(train))
        )
        vary = partial(items.augment, options=self.split_options, encoding=self.encoding)
        keys = journal.complete(
            tasks, json.dumps([self.header, "variants"]), partial(self.run, vary)
        )
        for entry, key in zip(train, keys, strict=True):
            name = entry.row["file"]
            for number, item in enumerate(journal.summaries(key)):
                if item.facts["fate"] == "kept":
                    own = {"file": f"{name}+{number + 1}", "variant_of": name}
                    entry.variants.append(Entry(entry.row | item.facts | own, key, number))
                else:
                    entry.row["remark"] = f"{name} has no variants: {item.facts['reason']}"
            entry.row["variants"] = len(entry.variants)


def _task(source: Source) -> FileTask:
    if source.piece:
        return FileTask(f"{source.name}.mid", encode_midi(source.piece.score))
    suffix = os.path.splitext(source.name_with_extension)[1]
    return FileTask(source.name.removesuffix(suffix) + suffix, content(source))


def _nothing_kept(entries: Sequence[Entry]) -> DescantError:
    fates = Counter(entry.row["fate"] for entry in entries)
    first = min((entry.row for entry in entries), key=lambda row: row["fate"])
    return DescantError(
        f"no piece is left: {listing(f'{count:,} {fate}' for fate, count in fates.items())}. "
        f"{first['file']}: {first['reason'].rstrip('.')}."
        + " Loosen the filters."
        * ("filtered" in fates)
    )


def _warn_of_problems(entries: Sequence[Entry], report: dict[str, Any], folder: Path) -> None:
    rows = [entry.row for entry in entries]
    messages = [
        f"skipped {row['file']}: {row['reason']}" for row in rows if row["fate"] == "skipped"
    ]
    messages += dict.fromkeys(row["remark"] for row in rows if "remark" in row)
    for message in messages[:_LISTED]:
        warn(message)
    if messages[_LISTED:]:
        warn(f"{len(messages) - _LISTED:,} more such remarks are in {folder / 'manifest.csv'}.")
    if leaks := len(report["leaks"]):
        warn(
            f"the given splits have {leaks:,} leak{'s' * (leaks > 1)}: copies or parts of one work "
            f"in two splits. They are listed in {folder / 'leaks.csv'}."
        )
    progress.wrote(folder)
