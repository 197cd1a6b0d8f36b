"""FluidSynth as the synthesizer, through its command."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from descant.audio.samples import RATE, Samples, mix_into, silence, temporary_space
from descant.audio.synth import ANOTHER_FONT
from descant.audio.synth.player import MASTER_GAIN
from descant.errors import DescantError
from descant.files import StrPath
from descant.midi import encode_ports
from descant.score import Score


def find_fluidsynth() -> str:
    """The path of the command."""
    if (program := shutil.which("fluidsynth")) is None:
        raise DescantError("fluidsynth is not on the PATH. Install it, or leave out --synth.")
    return program


def play_with_fluidsynth(score: Score, font: Path) -> Samples:
    """`score` as it stands, up to its `end_tick`."""
    sound = silence(0)
    for midi in encode_ports(score):
        sound = mix_into(_port(midi, font), sound)
    return sound


def _port(midi: bytes, font: Path) -> Samples:
    with temporary_space(), tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.mid"), Path(folder, "out.raw")
        source.write_bytes(midi)
        command: list[StrPath] = [
            find_fluidsynth(), "-niq", "-f", os.devnull, "-o", "synth.default-soundfont=",
            "-o", "synth.dynamic-sample-loading=1", "-g", str(MASTER_GAIN), "-r", str(RATE),
            "-T", "raw", "-O", "float", "-E", "little", "-F", target, font.absolute(), source,
        ]  # fmt: skip
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        faults = [line for line in done.stderr.splitlines() if "error:" in line]
        if faults or done.returncode or not target.exists():
            cause = faults[0].partition("error:")[2].strip() if faults else "it stopped"
            if "file write error" in cause:
                raise OSError(0, cause.rpartition(": ")[2].rstrip("."))
            raise DescantError(f"FluidSynth cannot play {font}: {cause}. {ANOTHER_FONT}")
        return np.fromfile(target, "<f4").reshape(-1, 2)
