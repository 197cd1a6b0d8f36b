"""The two synthesizers. Each plays a score as it stands, up to its `end_tick`."""

import importlib.util
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from descant import files, limits
from descant.audio.samples import RATE, Samples, mix_into
from descant.errors import DescantError
from descant.files import StrPath
from descant.midi import encode_ports
from descant.score import Score

Synth = Callable[[Score], Samples]

_SOUNDFONT_BYTES = 4096 * limits.MIB  # the most that a RIFF file can hold
_SAMPLES_CHUNK = b"sdtasmpl"
_LOUD_TRACKS = 4  # so many would often clip at the first try
_WAV_HEADER = 44
_FULL_SCALE = 2**15 - 1
_ANOTHER = "Give --soundfont a whole General MIDI .sf2 file, or leave it out."


def default_soundfont() -> Path:
    """TimGM6mb, which comes with pretty_midi. It is found without the cost of that import."""
    spec = importlib.util.find_spec("pretty_midi")
    if spec is None or spec.origin is None:
        raise DescantError("pretty_midi, which has the soundfont, is missing. Reinstall Descant.")
    return Path(spec.origin).with_name("TimGM6mb.sf2")


def open_synth(name: str = "builtin", soundfont: StrPath | None = None) -> Synth:
    """The synthesizer `name`, "builtin" or "fluidsynth", loaded with `soundfont`."""
    path = default_soundfont() if soundfont is None else Path(soundfont)
    if name not in ("builtin", "fluidsynth"):
        raise DescantError(f'--synth is "{name}". Give builtin or fluidsynth.')
    font = files.read_bytes(path, _SOUNDFONT_BYTES)
    if font[:4] + font[8:12] != b"RIFFsfbk":
        raise DescantError(f"{path} is not a soundfont. {_ANOTHER}")
    if name == "fluidsynth":
        return partial(_fluidsynth, path)
    if font[24:34] == b"ifil\4\0\0\0\3\0":
        raise DescantError(f"{path} is a compressed soundfont (SF3). Add --synth fluidsynth.")
    return partial(_builtin, path, font)


def _all_ports(score: Score, play: Callable[[bytes], Samples]) -> Samples:
    first, *others = encode_ports(score)
    sound = play(first)
    for port in others:
        sound = mix_into(sound, play(port))
    return sound


def _builtin(path: Path, font: bytes, score: Score) -> Samples:
    """midirenderer gives 16 bits and clips, so loud music is played softer and turned up again."""
    import midirenderer

    first = int(len(score.tracks) >= _LOUD_TRACKS)

    def play(midi: bytes) -> Samples:
        for halvings in (first, first + 2, first + 4):
            try:
                wave = midirenderer.render_wave_from(_softer(font, halvings), midi)
            except (KeyboardInterrupt, MemoryError):
                raise
            except BaseException as error:  # a panic in Rust is no Exception
                raise DescantError(f"cannot play {path}: {error}. {_ANOTHER}") from error
            whole = np.frombuffer(wave, "<i2", offset=_WAV_HEADER).reshape(-1, 2)
            if max(int(whole.max(initial=0)), -int(whole.min(initial=0))) < _FULL_SCALE:
                break
        return np.multiply(whole, 2**halvings / _FULL_SCALE, dtype=np.float32)

    return _all_ports(score, play)


def _softer(font: bytes, halvings: int) -> bytes:
    """`font` with softer samples. Lower volumes would not do: quiet voices lose their reverb."""
    if not halvings or (found := font.find(_SAMPLES_CHUNK)) < 0:
        return font
    start = found + len(_SAMPLES_CHUNK) + 4
    end = start + int.from_bytes(font[start - 4 : start], "little")
    data = memoryview(font)[start:end]
    samples = np.frombuffer(data, "<i2", len(data) // 2) >> halvings
    return b"".join([font[:start], samples.data, font[end:]])


def _fluidsynth(path: Path, score: Score) -> Samples:
    program = shutil.which("fluidsynth")
    if program is None:
        raise DescantError("fluidsynth is not on the PATH. Install it, or leave out --synth.")

    def play(midi: bytes) -> Samples:
        with tempfile.TemporaryDirectory() as folder:
            source, target = Path(folder, "in.mid"), Path(folder, "out.raw")
            source.write_bytes(midi)
            command: list[StrPath] = [
                program, "-niq", "-f", os.devnull, "-o", "synth.default-soundfont=",
                "-g", "0.5", "-r", str(RATE), "-T", "raw", "-O", "float", "-E", "little",
                "-F", target, path.absolute(), source,
            ]  # fmt: skip
            done = subprocess.run(command, capture_output=True, text=True, errors="replace")
            faults = [line for line in done.stderr.splitlines() if "error:" in line]
            if faults or done.returncode or not target.exists():
                cause = faults[0].partition("error:")[2].strip() if faults else "it stopped"
                raise DescantError(f"FluidSynth cannot play {path}: {cause}. {_ANOTHER}")
            return np.fromfile(target, "<f4").reshape(-1, 2)

    return _all_ports(score, play)
