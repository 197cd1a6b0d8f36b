"""Run every benchmark, or the named ones, each in its own process, and print Markdown tables."""

import compileall
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent

if __name__ == "__main__":
    every = sorted({path.stem for path in HERE.glob("*.py")} - {"run", "harness"})
    compileall.compile_dir(
        HERE.parent / "src", quiet=1
    )  # as installing does, and did for the peers
    failed = False
    for name in sys.argv[1:] or every:
        print(
            f"\n## {name}\n\n| Job | Descant | Peer | Ratio | Aim |\n|---|---|---|---|---|",
            flush=True,
        )
        failed |= bool(subprocess.run([sys.executable, HERE / f"{name}.py"]).returncode)
    sys.exit(failed)
