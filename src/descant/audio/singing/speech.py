"""Words as eSpeak NG speaks them, with the place of every vowel."""

import atexit
import ctypes
import difflib
import os
import re
import shutil
import tempfile
import threading
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import Any

import numpy as np

from descant.audio.samples import RATE, temporary_space
from descant.errors import DescantError, require
from descant.score import Floats
from descant.text import listing

# From eSpeak NG's speak_lib.h. Text goes in as plain UTF-8, with neither SSML nor phoneme codes.
_SYNCHRONOUS, _PHONEME_EVENTS, _IPA, _DONT_EXIT, _UTF8, _PHONEME = 2, 1, 2, 0x8000, 1, 7
_SPEED, _PITCH, _RANGE = 1, 3, 4
_SETTINGS = {_SPEED: 130, _PITCH: 50, _RANGE: 0}
_VOWELS = frozenset("aeiouyæøœɐɑɒɔəɘɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏᵻ\u0329")  # the last marks a syllabic consonant
_STOPS = frozenset("pbtdkɡg")
# The silence before a word, by its first sound: the closure of a stop, or a vowel's glottal stop.
_PAUSES = dict.fromkeys(_STOPS, RATE * 50 // 1000) | dict.fromkeys(_VOWELS, RATE * 30 // 1000)
_LONGEST_PATH = 128  # of its data: a buffer of 160 bytes must also hold the names of the files
_lock = threading.Lock()  # the library has one global state


class _Event(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int) for name in ("type", "id", "place", "length", "ms", "sample")),
        ("user_data", ctypes.c_void_p),
        ("phoneme", ctypes.c_char * 8),
    )


class _Voice(ctypes.Structure):
    """The first fields of espeak_VOICE. Each of its languages follows a byte for its priority."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("languages", ctypes.c_void_p),
        ("file", ctypes.c_char_p),
    )


_Callback = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.POINTER(_Event)
)


@dataclass(frozen=True)
class Spoken:
    """A syllable at `RATE`: consonants, its vowel from frame `start` to `end`, and consonants."""

    sound: Floats
    start: int
    end: int


@cache
def _library() -> tuple[Any, int]:
    loader = require("espeakng_loader", "vocals", "singing")
    library = ctypes.CDLL(loader.get_library_path())
    options = _PHONEME_EVENTS | _IPA | _DONT_EXIT
    data = _short_path(loader.get_data_path())
    rate = library.espeak_Initialize(_SYNCHRONOUS, 0, os.fsencode(data), options)
    if rate <= 0:
        raise DescantError("eSpeak NG cannot load its data. Reinstall the vocals extra.")
    return library, rate


def _short_path(data: str) -> str:
    """A path to eSpeak NG's `data` that fits its buffer, and lasts as long as the process."""
    if len(os.fsencode(data)) <= _LONGEST_PATH:
        return data
    with temporary_space():
        folder = tempfile.mkdtemp()
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        short = os.path.join(folder, "data")
        if len(os.fsencode(short)) > _LONGEST_PATH:
            raise DescantError(
                f"eSpeak NG cannot read data at a path of over {_LONGEST_PATH} bytes, and both "
                f"{data} and the temporary folder are longer. Set TMPDIR to a short one."
            )
        if os.name == "nt":  # where few users may make links
            shutil.copytree(data, short)
        else:
            os.symlink(os.path.abspath(data), short)
    return short


@cache
def _voices() -> dict[str, str]:
    """By a language's code or a voice's name, the voice that eSpeak NG prefers for it."""
    listed = _library()[0].espeak_ListVoices
    listed.restype = ctypes.POINTER(ctypes.POINTER(_Voice))
    ranked = []
    for pointer in takewhile(bool, listed(None)):
        voice = pointer.contents
        own, address = re.split(r"[/\\]", voice.file.decode().lower())[-1], voice.languages
        ranked += [(0, own, own), (0, voice.name.decode().lower(), own)]
        while entry := ctypes.string_at(address):
            ranked.append((entry[0], entry[1:].decode().lower(), own))
            address += len(entry) + 1
    return {name: own for _, name, own in sorted(ranked, reverse=True)}


def _near(language: str) -> list[str]:
    """The codes that `language` may have meant: those of its family, or of like spelling."""
    voices, family = _voices(), re.split(r"\W", language)[0]
    near = sorted((name for name in voices if name.split("-")[0] == family), key=len)
    near += sorted((own for name, own in voices.items() if name.startswith(f"{family} (")), key=len)
    near = near or difflib.get_close_matches(language[:40], voices, cutoff=0.7)
    return list(dict.fromkeys(near))[:5] or ["en-us", "de", "it"]


class Speaker:
    """One of eSpeak NG's voices: a language such as "de", perhaps with a variant, "de+f3"."""

    def __init__(self, voice: str) -> None:
        language, plus, variant = voice.strip().lower().replace("_", "-").partition("+")
        self.library, self.rate = _library()
        self.known: dict[str, tuple[Floats, list[int], list[int]]] = {}
        with _lock:
            voices = _voices()
            self.voice = voices.get(language, "") + plus + variant
            known = language in voices and re.fullmatch(r"(\+[mf][1-5])?", plus + variant)
            if not known or self.library.espeak_SetVoiceByName(self.voice.encode()):
                raise DescantError(
                    f'there is no voice "{voice}". Give --voice a language such as '
                    f"{listing(_near(language), 'or')}, and perhaps a variant from +m1 to +m5 or "
                    "+f1 to +f5."
                )

    def syllables(self, word: str, most: int | None = None) -> list[Spoken]:
        """The syllables of `word`. Past `most`, the shortest vowels pass for consonants."""
        if word not in self.known:
            self.known[word] = self._analysed(word)
        sound, edges, vowels = self.known[word]
        if not vowels:
            return []
        kept = sorted(sorted(vowels, key=lambda i: edges[i] - edges[i + 1])[:most])
        # The last consonant between two vowels opens the second syllable.
        cuts = [0, *(edges[i if i - 1 in vowels else i - 1] for i in kept[1:]), len(sound)]
        return [
            Spoken(sound[first:last], edges[i] - first, edges[i + 1] - first)
            for i, first, last in zip(kept, cuts, cuts[1:], strict=False)
        ]

    def _analysed(self, word: str) -> tuple[Floats, list[int], list[int]]:
        """The sound of `word`, the frames that bound its phonemes, and which of them are vowels."""
        sound, phonemes = self.speak(word)
        heard = np.flatnonzero(np.abs(sound) > 0.003)
        if not len(heard) or not phonemes:
            return sound, [], []
        sound = sound[heard[0] : heard[-1] + 1]
        edges = np.clip([frame - heard[0] for frame, _ in phonemes], 0, len(sound)).tolist()
        edges.append(len(sound))
        names = [name.lstrip("ˈˌ") for _, name in phonemes]
        pause = _PAUSES.get(names[0][:1], 0)
        sound = np.pad(sound, (pause, 0))
        edges = [edge + pause for edge in edges]
        lengths = np.diff(edges)
        vowels = [i for i, name in enumerate(names) if _VOWELS & set(name)]
        vowels = [i for i in vowels if lengths[i] > RATE // 100]
        return sound, edges, vowels or [int(lengths.argmax())]  # "hmm" is hummed

    def speak(self, text: str) -> tuple[Floats, list[tuple[int, str]]]:
        """`text` spoken on one pitch at `RATE`, and the frame and IPA name of each phoneme."""
        blocks, phonemes = [np.zeros(0, np.int16)], []

        def collect(samples: Any, count: int, events: Any) -> int:
            if count > 0:
                blocks.append(np.ctypeslib.as_array(samples, (count,)).copy())
            for event in events:
                if not event.type:
                    break
                if event.type == _PHONEME and event.phoneme[:1] not in b"(":  # a pause or a switch
                    name = event.phoneme.decode(errors="ignore")
                    phonemes.append((event.sample * RATE // self.rate, name))
            return 0

        callback, data = _Callback(collect), text.encode()
        with _lock:
            self.library.espeak_SetVoiceByName(self.voice.encode())
            for setting, value in _SETTINGS.items():
                self.library.espeak_SetParameter(setting, value, 0)
            self.library.espeak_SetSynthCallback(callback)
            size = ctypes.c_size_t(len(data) + 1)
            self.library.espeak_Synth(data, size, 0, 1, 0, _UTF8, None, None)
        spoken = np.concatenate(blocks) / 2**15
        padded = (len(spoken) // self.rate + 1) * self.rate  # whole seconds transform quickly
        sound = np.fft.irfft(np.fft.rfft(spoken, padded), padded * RATE // self.rate)
        return sound[: len(spoken) * RATE // self.rate] * RATE / self.rate, phonemes
