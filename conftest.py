"""What all tests share, those in docstrings included."""

import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from descant.audio.fonts import SOUNDFONT_VARIABLE, small_soundfont
from descant.cli import run

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
os.environ[SOUNDFONT_VARIABLE] = str(small_soundfont())  # whichever fonts this machine has

DATA = Path(__file__).resolve().parent.parent / "shared" / "data"


def pytest_ignore_collect(collection_path):
    """Beside the tests, import only files that have examples: others may need an extra."""
    if collection_path.suffix == ".py" and not collection_path.name.startswith("test_"):
        return ">>>" not in collection_path.read_text(encoding="utf-8") or None
    return None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skips_in_ci((yield))


def _no_skips_in_ci(report):
    if report.skipped and os.environ.get("DESCANT_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"a skip is a failure here: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    """The folder of real music, which lies beside the checkout."""
    if not DATA.is_dir():
        pytest.skip("needs the music data in ../shared/data")
    return DATA


@dataclass
class Result:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run `descant` with these arguments in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return call
