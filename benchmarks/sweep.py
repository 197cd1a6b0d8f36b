"""Every feature through the library, the command and the studio, on three sizes of input.

    python benchmarks/sweep.py [--all] [--inputs FOLDER] [WORD ...]

Each cell gives the CPU seconds for the small, the usual and the ten-times input, child processes
included, and then the peak memory of the largest process. All runs on one core, on Linux.

- Library and peer: from file to file, in a process that has done the job once. A quick job counts
  with the best of three runs.
- Command: the whole process. `load` is `inspect` of a pretrained model.
- Studio: the server and its worker, from the page's request to the answer, after a first request
  of the same kind. The system counts their time in hundredths of a second.

The library always gets all three sizes. The others leave out a ten-times input that would cost
them seconds more than the small one, unless `--all` is given. The last column flags a peer that
is faster than the library, and time or memory that grows faster than the job needs.
"""

import argparse
import contextlib
import os
import sys
import tempfile
import warnings
from pathlib import Path

import sweep_doors as doors
from sweep_features import FEATURES

QUICK = 0.05  # seconds, under which a job is run three times
PATIENCE = 0.15  # seconds more for the usual input than for the small one
MARGIN = 1.4  # over the growth that the job needs: for sorting, and caches that overflow
NOISE_SECONDS, NOISE_MB = 0.03, 100


def doors_to(feature):
    """Each column's way to `feature`, or None."""
    return {
        "Library": doors.library if feature.command and feature.call else None,
        "Command": doors.command if feature.command else None,
        "Studio": doors.studio if feature.studio else None,
        "Peer": doors.peer if feature.peer else None,
    }


def measure(feature, door, *, every_size):
    """The seconds and MB for each size in turn."""
    cases = [(feature.input.at(size), size) for size in feature.input.sizes]
    results = []
    with door(feature) as once:

        def run(case):
            with tempfile.TemporaryDirectory() as folder:
                return once(*case, folder)

        if door is not doors.command:
            run(cases[0])
        for case in cases:
            if len(results) == 2 and results[1][0] - results[0][0] > PATIENCE and not every_size:
                break
            result = run(case)
            results.append(min(result, run(case), run(case)) if result[0] < QUICK else result)
    return results


def flags(feature, cells):
    for name in ("Library", "Command", "Studio"):
        if len(cells.get(name, ())) == 3:
            (_, least), (usual, usual_mb), (large, large_mb) = cells[name]
            if large > MARGIN * feature.growth * usual + NOISE_SECONDS * (
                1 + 4 * (name == "Studio")
            ):
                yield f"{name.lower()}: {large / max(usual, 0.01):.0f}× the time"
            if large_mb - least > MARGIN * 10 * (usual_mb - least) + NOISE_MB:
                yield f"{name.lower()}: {large_mb - usual_mb:.0f} MB more"
    if "Peer" in cells:
        (ours, _), (theirs, _) = list(zip(cells["Library"], cells["Peer"], strict=False))[-1]
        if ours > theirs:
            yield f"peer {ours / theirs:.1f}× as fast"


def cell(results):
    times = " / ".join(f"{seconds:.{3 if seconds < 0.1 else 2}f}" for seconds, _ in results)
    return f"{times}, {max(peak for _, peak in results):.0f} MB" if results else ""


def row(feature, every_size):
    cells = {
        name: measure(feature, door, every_size=every_size or name == "Library")
        for name, door in doors_to(feature).items()
        if door
    }
    ours = [cell(cells.get(name, [])) for name in ("Library", "Command", "Studio")]
    theirs = f"{feature.peer[0]}: {cell(cells['Peer'])}" if feature.peer else ""
    sizes = " / ".join(f"{size:,}" for size in feature.input.sizes)
    given = f"{sizes} {feature.input.unit}" if feature.input.unit else ""
    return [given, *ours, theirs, "; ".join(flags(feature, cells))]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", help="Only the features whose name holds one of these.")
    parser.add_argument("--all", action="store_true", help="Every size through every way in.")
    parser.add_argument("--inputs", type=Path, help="Keep the inputs here, to profile or reuse.")
    asked = parser.parse_args()
    chosen = [f for f in FEATURES if any(w.lower() in f.name.lower() for w in asked.words or [""])]
    if not chosen:
        parser.error(f"no such feature. They are: {'; '.join(f.name for f in FEATURES)}.")
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    warnings.simplefilter("ignore")
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        (folder := asked.inputs or Path(scratch)).mkdir(parents=True, exist_ok=True)
        print(
            "| Feature | Input | Library | Command | Studio | Peer | Flags |\n" + "|---" * 7 + "|"
        )
        with contextlib.chdir(folder):
            for feature in chosen:
                try:
                    cells = row(feature, asked.all)
                except Exception as error:  # one broken feature should not cost the other figures
                    failed, cells = True, [""] * 5 + [f"failed: {error!r}"]
                print("|", " | ".join([feature.name, *cells]), "|", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
