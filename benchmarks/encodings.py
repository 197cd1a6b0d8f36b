"""Encoding and decoding beside MidiTok, note-seq, MusPy, pypianoroll and symusic.

The songs are every 20th of band/ and, for `performance`, every 12th recording of piano/giantmidi/.
But for the first row, each library starts from its own parsed score and ends at ids or arrays,
so quantizing counts and reading does not. Decoding starts from plain ids. Of several peers the
fastest is shown. Best of three rounds, by turns.
"""

import copy
import time
import warnings

import numpy as np
from harness import compare, data_files

import descant

ROUNDS = 3


def timed(job, inputs):
    """Seconds for `job` on all inputs, which a function makes afresh where the job spoils them."""
    inputs = inputs() if callable(inputs) else inputs
    start = time.process_time()
    for each in inputs:
        job(each)
    return time.process_time() - start


def row(name, ours, peers, target):
    """`ours` and each of `peers` is a job and its inputs."""
    sides = {"": ours, **peers}
    rounds = [{side: timed(*pair) for side, pair in sides.items()} for _ in range(ROUNDS)]
    best = {side: min(each[side] for each in rounds) for side in sides}
    fastest = min(peers, key=best.get)
    compare(name, best[""], fastest, best[fastest], target)


def both_ways(name, scores, peers):
    """Each of `peers` is its encoder, the inputs to that, and its decoder."""
    encoding = descant.encoding(name)
    row(f"Encode `{name}`", (encoding.encode, scores), {n: p[:2] for n, p in peers.items()}, 10)
    theirs = {
        peer: (decode, [encode(each) for each in (inputs() if callable(inputs) else inputs)])
        for peer, (encode, inputs, decode) in peers.items()
    }
    ours = [np.array(encoding.encode(score)) for score in scores]
    row(f"Decode `{name}`", (encoding.decode, ours), theirs, 10)


def miditok_peer(tokenizer, paths):
    import symusic

    scores = [symusic.Score(path) for path in paths]
    return lambda score: tokenizer.encode(score).ids, scores, tokenizer.decode


def muspy_songs(paths):
    """A maker of fresh songs, since MusPy quantizes in place."""
    import muspy

    songs = [muspy.read_midi(path) for path in paths]

    def fresh(song):
        tracks = [muspy.Track(t.program, t.is_drum, notes=[*map(copy.copy, t.notes)]) for t in song]
        return muspy.Music(resolution=song.resolution, tracks=tracks)

    return lambda: [fresh(song) for song in songs]


def by_track(song, resolution, representation, drums=True):
    import muspy

    song.adjust_resolution(resolution)
    tracks = [track for track in song.tracks if track.notes and (drums or not track.is_drum)]
    return [representation(muspy.Music(resolution=resolution, tracks=[t])) for t in tracks]


def streams(paths, scores):
    import miditok

    config = miditok.TokenizerConfig(use_programs=True, use_tempos=True, use_time_signatures=True)
    remi, ours = miditok.REMI(config), descant.encoding("remi")
    reading = (lambda path: ours.encode(descant.read(path)), paths)
    row("File to `remi` tokens", reading, {"MidiTok": (remi.encode, paths)}, 10)
    both_ways("remi", scores, {"MidiTok": miditok_peer(remi, paths)})
    config = miditok.TokenizerConfig(use_programs=True, use_tempos=True)
    both_ways(
        "musenet", scores, {"MidiTok MIDILike": miditok_peer(miditok.MIDILike(config), paths)}
    )


def performances(paths):
    import miditok
    import muspy
    import note_seq

    ids = note_seq.PerformanceOneHotEncoding(num_velocity_bins=32)

    def encode(sequence):
        held = note_seq.apply_sustain_control_changes(sequence)
        quantized = note_seq.quantize_note_sequence_absolute(held, 100)
        return [*map(ids.encode_event, note_seq.Performance(quantized, num_velocity_bins=32))]

    def decode(tokens):
        performance = note_seq.Performance(steps_per_second=100, num_velocity_bins=32)
        for token in tokens:
            performance.append(ids.decode_event(token))
        return performance.to_sequence()

    def events(song):  # 50 steps a quarter are 10 ms at these files' tempo
        return muspy.to_event_representation(song.adjust_resolution(50), encode_velocity=True)

    midi_like = miditok.MIDILike(miditok.TokenizerConfig(use_programs=True))
    peers = {
        "note-seq": (encode, [note_seq.midi_file_to_note_sequence(str(p)) for p in paths], decode),
        "MusPy": (events, muspy_songs(paths), muspy.from_event_representation),
        "MidiTok MIDILike": miditok_peer(midi_like, paths),
    }
    both_ways("performance", [descant.read(path) for path in paths], peers)


def melodies(paths, scores, songs):
    import muspy
    import note_seq

    def encode(sequence):
        quantized, rows = note_seq.quantize_note_sequence(sequence, 4), []
        for instrument in {note.instrument for note in sequence.notes if not note.is_drum}:
            melody = note_seq.Melody()
            melody.from_quantized_sequence(quantized, 0, instrument, 9999, True)
            rows.append(list(melody))
        return rows

    sequences = [note_seq.midi_file_to_note_sequence(str(path)) for path in paths]
    for sequence in sequences:  # it refuses changes of tempo and meter
        del sequence.tempos[1:], sequence.time_signatures[:]
        sequence.tempos[0].time = 0

    def line(music):
        music[0].notes[-1].duration += 1  # it fails on a last note of no length
        return muspy.to_pitch_representation(music, use_hold_state=True).ravel()

    def pitches(song):
        return by_track(song, 4, line, drums=False)

    def from_pitches(rows):
        return [muspy.from_pitch_representation(each, use_hold_state=True) for each in rows]

    peers = {
        "note-seq": (
            encode,
            sequences,
            lambda rows: [note_seq.Melody(r).to_sequence() for r in rows],
        ),
        "MusPy": (pitches, songs, from_pitches),
    }
    both_ways("melody", scores, peers)


def grids(paths, scores, songs):
    import muspy
    import pretty_midi
    import pypianoroll
    import symusic

    midis = [pretty_midi.PrettyMIDI(str(path)) for path in paths]
    for name, steps in (("roll", 24), ("musegan", 24), ("midinet", 4)):
        ours = descant.encoding(name).encode, scores
        peers = {
            "pypianoroll": (lambda m, n=steps: pypianoroll.from_pretty_midi(m, n), midis),
            "MusPy": (lambda s, n=steps: by_track(s, n, muspy.to_pianoroll_representation), songs),
        }
        row(f"Encode `{name}`", ours, peers, 3)

    def their_roll(score):
        return score.resample(24, 1).pianoroll(["onset", "frame"], encode_velocity=True)

    theirs = {"symusic": (their_roll, [symusic.Score(path) for path in paths])}
    row("Encode `roll`", (descant.encoding("roll").encode, scores), theirs, None)


def main():
    warnings.simplefilter("ignore")
    paths = data_files("band/")[::20]
    scores, songs = [descant.read(path) for path in paths], muspy_songs(paths)
    streams(paths, scores)
    performances(data_files("piano/giantmidi/")[::12])
    melodies(paths, scores, songs)
    grids(paths, scores, songs)


if __name__ == "__main__":
    main()
