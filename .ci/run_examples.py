"""Run the `sh` and `python` blocks of the given pages, or of all, each page in an empty folder."""

import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def script_of(page):
    """The page as one program. Commands that install Descant are left to `.ci/run`."""
    steps = [
        code
        if language == "python"
        else f"__import__('subprocess').run({['bash', '-ec', code]!r}, check=True)"
        for language, code in BLOCK.findall(page.read_text(encoding="utf-8"))
        if "-m venv" not in code
    ]
    return "\n".join(steps)


def passes(page):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "shared").symlink_to(ROOT.parent / "shared")
        (here := Path(folder, "here")).mkdir()
        Path(folder, "page.py").write_text(script_of(page), encoding="utf-8")
        done = subprocess.run(
            [sys.executable, "../page.py"], cwd=here, capture_output=True, text=True, timeout=900
        )
    print(
        f"{page.name}: FAILED\n{done.stderr[-3000:]}" if done.returncode else f"{page.name}: ok",
        flush=True,
    )
    return not done.returncode


if __name__ == "__main__":
    pages = [Path(name) for name in sys.argv[1:]] or [
        ROOT / "README.md",
        *sorted(ROOT.glob("docs/**/*.md")),
    ]
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(passes, pages))
    sys.exit(not all(results))
