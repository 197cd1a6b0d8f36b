import json
import subprocess
import sys

import pytest

import descant
from descant import files
from descant.cli import COMMANDS


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_a_library_call(cli, name):
    result = cli(name, "--help")
    assert (result.status, f"descant {name}" in result.out) == (0, True)
    assert callable(getattr(descant, name.replace("continue", "continue_")))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("generate -o a.docx", "extension names no format"),
        ("generate -o a.mid --bars 0", "--bars is 0"),
        ("generate -o a.mid --bars many", "--bars"),
        ("generate -o a.mid --pattern obs1", "band model cannot honour --pattern"),
        ("generate -o a.mid --stems", "--stems needs an output that ends in .wav"),
        ("generate nowhere.descant -o a.mid", "no model nowhere.descant"),
        ("generate", "--output"),
        ("compose", "compose"),
    ],
)
def test_a_failure_is_one_line_and_leaves_nothing(cli, tmp_path, arguments, cause):
    result = cli(*arguments.split())
    (line,) = [line for line in result.err.splitlines() if not line.startswith("seed")]
    assert result.status and line.startswith("error: ") and cause in line
    assert not list(tmp_path.iterdir())


def test_a_drawn_seed_is_printed_and_a_recipe_repeats_the_song(cli, tmp_path):
    first = cli("generate", "--bars", 4, "--key", "Bb", "--count", 2, "-o", "a.mid", "-o", "a.json")
    assert first.out.split() == ["a-01.mid", "a-01.json", "a-02.mid", "a-02.json"]
    assert first.err == f"seed {json.loads((tmp_path / 'a-01.json').read_text())['seed']}\n"
    assert cli("generate", "--recipe", "a-02.json", "-o", "b.mid").status == 0
    assert (tmp_path / "b.mid").read_bytes() == (tmp_path / "a-02.mid").read_bytes()
    assert "also an input" in cli("generate", "--recipe", "a-02.json", "-o", "./a-02.json").err


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    (tmp_path / "a").write_text("earlier")
    with (
        pytest.raises(descant.DescantError, match="No space"),
        files.atomic(tmp_path / "a") as part,
    ):
        part.write_text("half")
        raise OSError(28, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_generating_imports_nothing_heavy(tmp_path):
    code = (
        "import sys; from descant.cli import run; run(['generate', '--bars', '4', '-o', 'a.mid']);"
        "print({'torch', 'matplotlib', 'music21', 'onnxruntime', 'scipy'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.split() == ["a.mid", "set()"]
