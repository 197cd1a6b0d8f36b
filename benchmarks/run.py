"""Run every benchmark, or the named ones, each in its own process, and print Markdown tables."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent

if __name__ == "__main__":
    every = sorted({path.stem for path in HERE.glob("*.py")} - {"run", "harness"})
    failed = False
    for name in sys.argv[1:] or every:
        print(
            f"\n## {name}\n\n| Job | Descant | Peer | Ratio | Aim |\n|---|---|---|---|---|",
            flush=True,
        )
        failed |= bool(subprocess.run([sys.executable, HERE / f"{name}.py"]).returncode)
    sys.exit(failed)
