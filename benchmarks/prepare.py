"""`prepare` beside MidiTok, and on ten times the files.

Both get the MIDI files of band/, classical/, copyleft/, drums/ and piano/, and every core, and
both write REMI with programs, tempos and meters. Ours is the whole command, which also cleans,
deduplicates, splits, writes the scores and draws the summary. MidiTok's time is that of
`tokenize_dataset` alone, without its imports.

Ten times the files are ten folders of links to them, with --keep-duplicates on both sides, so
that each is read, encoded and written. Memory is the peak of the largest process.
"""

import contextlib
import io
import os
import resource
import tempfile
import time
from pathlib import Path

from harness import DATA, DESCANT, compare, data_files, figure, process

FOLDERS = ("band", "classical", "copyleft", "drums", "piano")


def timed(job):
    """The job's wall seconds, its CPU seconds with those of its processes, and its result."""

    def cpu():
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    wall, used = time.perf_counter(), cpu()
    result = job()
    return time.perf_counter() - wall, cpu() - used, result


def main():
    import joblib
    import miditok

    paths, cores = data_files(*FOLDERS), joblib.cpu_count()
    config = miditok.TokenizerConfig(use_programs=True, use_tempos=True, use_time_signatures=True)
    tokenizer = miditok.REMI(config)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for copy in range(10):
            for path in paths:
                link = scratch / "heap" / str(copy) / path.relative_to(DATA)
                link.parent.mkdir(parents=True, exist_ok=True)
                os.symlink(path, link)

        def prepare(folder, output):
            options = ["--as", "remi", "--keep-duplicates", "--jobs", str(cores)]
            return timed(process(DESCANT, "prepare", folder, "-o", scratch / output, *options))

        def tokenize():
            with contextlib.redirect_stderr(io.StringIO()):
                tokenizer.tokenize_dataset(paths, scratch / "theirs", parallel_workers_size=cores)

        wall, cpu, _ = prepare(scratch / "heap" / "0", "once")
        their_wall, their_cpu, _ = timed(tokenize)
        job = f"`prepare` {len(paths):,} files to REMI, {cores} cores"
        compare(job, wall, "MidiTok", their_wall, 5)
        compare("The same, in CPU time", cpu, "MidiTok", their_cpu)

        ten_wall, ten_cpu, memory = prepare(scratch / "heap", "ten")
        job = f"`prepare` {10 * len(paths):,} files"
        growth = f"{ten_wall / wall:.1f}× the time, {ten_cpu / cpu:.1f}× the CPU time"
        figure(job, f"{ten_wall:.3g} s: {growth}", "linear")
        figure(f"{job}, largest process", f"{memory:.0f} MB", "under 1 GB")


if __name__ == "__main__":
    main()
