"""Standard MIDI files: bytes to a score, and back."""

from descant.midi.reader import decode_midi
from descant.midi.writer import encode_midi, encode_ports

__all__ = ["decode_midi", "encode_midi", "encode_ports"]
