import json
import os
import subprocess
import sys

import pytest

import descant
from descant.cli import COMMANDS
from descant.cli.terminal import Terminal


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
        ("generate -o a.mid --tuning DADGAD", "--tuning is for tablature"),
        ("generate -o a.mid --seconds 1:75", "minutes and seconds (1:30)"),
        ("generate -o a.mid --resume", "Give --count"),
        ("convert . -o a.mid", "it is a folder"),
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


def test_a_length_on_the_clock_and_a_recipes_flag_turned_off(cli, tmp_path):
    assert cli("generate", "--seconds", "0:08", "--loop", "-o", "a.json").status == 0
    assert json.loads((tmp_path / "a.json").read_text())["options"] == {"seconds": 8, "loop": True}
    assert cli("generate", "--recipe", "a.json", "--no-loop", "-o", "b.mid").status == 0
    assert not descant.read(tmp_path / "b.mid").loop


def test_a_tuning_that_the_model_does_not_take_is_for_the_tablature(cli, tmp_path):
    asked = ("--bars", 1, "--instruments", "steel guitar", "--tuning", "drop c")
    assert cli("generate", *asked, "-o", "a.tab").status == 0
    assert "C G C F A D" in (tmp_path / "a.tab").read_text()


def test_paths_with_spaces_and_any_letters(tmp_path):
    """On a terminal that knows only ASCII, too."""
    song, folder = "Мои песни/été à 東京 [1] 100%.mid", "Мои песни"
    commands = [
        ["generate", "--bars", "2", "-o", song, "-o", f"{folder}/ü ü.ogg", "--stems"],
        ["convert", song, "-o", f"{folder}/ñ ñ.musicxml", "-o", f"{folder}/ñ ñ.tab"],
        ["train", "hmm", folder, "-o", "модель 1.descant"],
        ["generate", "модель 1.descant", "--bars", "2", "-o", "ré cipe.json"],
        ["generate", "--recipe", "ré cipe.json", "-o", "再 び.mid"],
        ["encode", song, "--as", "remi", "-o", "to kéns.npz"],
        ["decode", "to kéns.npz", "-o", "to kéns.mid"],
        ["inspect", folder],
    ]
    code = (
        "import json, sys; from descant.cli import main\n"
        "for sys.argv[1:] in json.loads(sys.argv[1]):\n"
        "    try: main()\n"
        "    except SystemExit as end: assert not end.code"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, json.dumps(commands)],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "to k\\xe9ns.mid" in done.stdout) == (0, True), done.stderr
    assert descant.read(tmp_path / "再 び.mid").bars == 2


@pytest.mark.parametrize(
    ("name", "words"),
    [("accompany", "Default: the arranger for a tune"), ("arrange", "`inspect band` lists them")],
)
def test_a_shared_option_has_the_help_that_is_true_of_its_command(cli, name, words):
    assert words in " ".join(cli(name, "--help").out.split())


def test_the_list_of_commands_imports_none_of_them():
    code = "import sys, descant.cli as c; c.run(['--help']); sys.exit('numpy' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert all(f"  {name} " in done.stdout for name in COMMANDS)


def test_a_log_tells_only_of_tasks_that_take_long(capsys, monkeypatch):
    terminal = Terminal()
    for now, task, done in [(0, "Long", 0), (20, "Short", 0), (21, "Short", 2), (22, "Long", 1)]:
        monkeypatch.setattr("time.monotonic", lambda now=now: now)
        terminal.step(task, done, 2)
    assert capsys.readouterr().err == "Long: 1 of 2\n"


def test_generating_imports_nothing_heavy(tmp_path):
    code = (
        "import sys; from descant.cli import run; run(['generate', '--bars', '4', '-o', 'a.mid']);"
        "print({'torch', 'matplotlib', 'music21', 'onnxruntime', 'scipy'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.split() == ["a.mid", "set()"]
