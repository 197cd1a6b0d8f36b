"""Run every benchmark, or the named ones, each in its own process, and print Markdown tables."""

import compileall
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
HEADER = "| Job | Descant | Peer | Ratio | Aim |\n|---|---|---|---|---|\n"

if __name__ == "__main__":
    parts = {HERE / "run.py", HERE / "harness.py", *HERE.glob("sweep_*.py")}
    every = sorted(path.stem for path in set(HERE.glob("*.py")) - parts)
    compileall.compile_dir(HERE.parent / "src", quiet=1)  # as installing did for the peers
    failed = False
    for name in sys.argv[1:] or every:
        print(f"\n## {name}\n\n{'' if name == 'sweep' else HEADER}", end="", flush=True)
        failed |= bool(subprocess.run([sys.executable, HERE / f"{name}.py"]).returncode)
    sys.exit(failed)
