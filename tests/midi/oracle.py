"""mido as the judge of whether a file keeps its notes through a read and a write."""

import io

import mido


def strikes(data):
    """Tick, pitch and velocity of each note-on, or None for a file that mido cannot judge."""
    try:
        file = mido.MidiFile(file=io.BytesIO(data), clip=True)
    except (OSError, EOFError, ValueError, mido.KeySignatureError):
        return None
    if file.type == 2:  # mido leaves its patterns on top of each other
        return None
    found = []
    for track in file.tracks:
        tick = 0
        for message in track:
            tick += message.time
            if message.type == "note_on" and message.velocity:
                found.append((tick, message.note, message.velocity))
    return sorted(found)
