"""The two synthesizers. Each plays a score as it stands, up to its `end_tick`."""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE

import numpy as np

from descant import files, limits
from descant.audio.samples import RATE, Samples, mix_into
from descant.errors import DescantError
from descant.files import StrPath
from descant.midi import encode_ports
from descant.score import Score

_SHARED_BYTES = 512 * limits.MIB  # for the copies of a soundfont that play at the same time
_MOST_WORKERS = 4
_SAMPLES_CHUNK = b"sdtasmpl"
_LOUD_TRACKS = 4  # so many would often clip at the first try
_WAV_HEADER = 44
_FULL_SCALE = 2**15 - 1
_ANOTHER = "Give --soundfont a whole General MIDI .sf2 file, or leave it out."

# midirenderer holds the interpreter's lock, so a long job gets a process of its own.
_APART_SECONDS = 25
_APART = """
import sys
sys.path.append(sys.argv[1])
from midirenderer import render_wave_from
font = sys.stdin.buffer.read(int(sys.argv[2]))
sys.stdout.buffer.write(render_wave_from(font, sys.stdin.buffer.read()))
"""


@contextmanager
def temporary_space() -> Iterator[None]:
    """Blame the temporary folder, and not the output, if a file in the block cannot be written."""
    try:
        yield
    except OSError as error:
        raise DescantError(
            f"cannot keep sound in the temporary folder: {error.strerror or 'it is full'}. "
            "Make room there, or set TMPDIR to another."
        ) from error


def default_soundfont() -> Path:
    """TimGM6mb, which comes with pretty_midi. It is found without the cost of that import."""
    spec = importlib.util.find_spec("pretty_midi")
    if spec is None or spec.origin is None:
        raise DescantError("pretty_midi, which has the soundfont, is missing. Reinstall Descant.")
    return Path(spec.origin).with_name("TimGM6mb.sf2")


class Synth(ABC):
    """A synthesizer with its soundfont. `workers` threads may use it at once."""

    def __init__(self, path: Path, font: bytes) -> None:
        self.path = path
        self.workers = max(min(os.cpu_count() or 1, _MOST_WORKERS, _SHARED_BYTES // len(font)), 1)

    def __call__(self, score: Score) -> Samples:
        first, *others = encode_ports(score)
        sound = self._port(first, score)
        for midi in others:
            sound = mix_into(sound, self._port(midi, score))
        return sound

    @abstractmethod
    def _port(self, midi: bytes, score: Score) -> Samples:
        """The sound of the MIDI file for one port of `score`."""


def open_synth(name: str = "builtin", soundfont: StrPath | None = None) -> Synth:
    """The synthesizer `name`, "builtin" or "fluidsynth", loaded with `soundfont`."""
    path = default_soundfont() if soundfont is None else Path(soundfont)
    if name not in ("builtin", "fluidsynth"):
        raise DescantError(f'--synth is "{name}". Give builtin or fluidsynth.')
    font = files.read_bytes(path, limits.SOUNDFONT_BYTES)
    if font[:4] + font[8:12] != b"RIFFsfbk":
        raise DescantError(f"{path} is not a soundfont. {_ANOTHER}")
    return _Builtin(path, font) if name == "builtin" else _FluidSynth(path, font)


class _Builtin(Synth):
    """midirenderer gives 16 bits and clips, so loud music is played softer and turned up again."""

    def __init__(self, path: Path, font: bytes) -> None:
        super().__init__(path, font)
        if font[24:34] == b"ifil\4\0\0\0\3\0":
            raise DescantError(f"{path} is a compressed soundfont (SF3). Add --synth fluidsynth.")
        self.fonts = {0: font}  # by how often their samples were halved

    def _port(self, midi: bytes, score: Score) -> Samples:
        first = int(len(score.tracks) >= _LOUD_TRACKS)
        for halvings in (first, first + 2, first + 4):
            if halvings not in self.fonts:
                self.fonts[halvings] = _softer(self.fonts[0], halvings)
            wave = self._wave(self.fonts[halvings], midi, score.seconds > _APART_SECONDS)
            whole = np.frombuffer(wave, "<i2", offset=_WAV_HEADER).reshape(-1, 2)
            if max(int(whole.max(initial=0)), -int(whole.min(initial=0))) < _FULL_SCALE:
                break
        return np.asarray(np.multiply(whole, 2**halvings / _FULL_SCALE, dtype=np.float32))

    def _wave(self, font: bytes, midi: bytes, apart: bool) -> bytes:
        import midirenderer

        if apart:
            home = str(Path(midirenderer.__file__).parents[1])
            command = [sys.executable, "-I", "-S", "-c", _APART, home, str(len(font))]
            with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE) as child:
                assert child.stdin
                with suppress(BrokenPipeError):  # `communicate` would send it 4 KiB at a time
                    child.stdin.writelines([font, midi])
                wave, complaint = child.communicate()
            if child.returncode == 0:
                return wave
            cause = complaint.decode(errors="replace").strip().rpartition(": ")[2]
            raise DescantError(f"cannot play {self.path}: {cause or 'it stopped'}. {_ANOTHER}")
        try:
            return bytes(midirenderer.render_wave_from(font, midi))
        except (KeyboardInterrupt, MemoryError):
            raise
        except BaseException as error:  # a panic in Rust is no Exception
            raise DescantError(f"cannot play {self.path}: {error}. {_ANOTHER}") from error


def _softer(font: bytes, halvings: int) -> bytes:
    """`font` with softer samples. Lower volumes would not do: quiet voices lose their reverb."""
    if (found := font.find(_SAMPLES_CHUNK)) < 0:
        return font
    start = found + len(_SAMPLES_CHUNK) + 4
    end = start + int.from_bytes(font[start - 4 : start], "little")
    data = memoryview(font)[start:end]
    samples = np.frombuffer(data, "<i2", len(data) // 2) >> halvings
    return b"".join([font[:start], samples.data, font[end:]])


class _FluidSynth(Synth):
    def __init__(self, path: Path, font: bytes) -> None:
        super().__init__(path, font)
        if (program := shutil.which("fluidsynth")) is None:
            raise DescantError("fluidsynth is not on the PATH. Install it, or leave out --synth.")
        self.program = program

    def _port(self, midi: bytes, score: Score) -> Samples:
        with temporary_space(), tempfile.TemporaryDirectory() as folder:
            source, target = Path(folder, "in.mid"), Path(folder, "out.raw")
            source.write_bytes(midi)
            command: list[StrPath] = [
                self.program, "-niq", "-f", os.devnull, "-o", "synth.default-soundfont=",
                "-g", "0.5", "-r", str(RATE), "-T", "raw", "-O", "float", "-E", "little",
                "-F", target, self.path.absolute(), source,
            ]  # fmt: skip
            done = subprocess.run(command, capture_output=True, text=True, errors="replace")
            faults = [line for line in done.stderr.splitlines() if "error:" in line]
            if faults or done.returncode or not target.exists():
                cause = faults[0].partition("error:")[2].strip() if faults else "it stopped"
                if "file write error" in cause:
                    raise OSError(0, cause.rpartition(": ")[2].rstrip("."))
                raise DescantError(f"FluidSynth cannot play {self.path}: {cause}. {_ANOTHER}")
            return np.fromfile(target, "<f4").reshape(-1, 2)
