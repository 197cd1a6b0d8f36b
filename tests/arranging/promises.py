"""What every arrangement promises, checked on its notes. Each function lists the breaches."""

import numpy as np

from descant.score import general_midi as gm
from descant.score import rescale
from descant.score.lead_sheet import LeadSheet
from descant.score.swing import straighten
from descant.theory.playability import check_playability
from descant.theory.top_line import top_line

QUARTER, EIGHTH, LOOSE = 480, 240, 45  # LOOSE covers a strum and a late player
RESTS_ON_THE_BEAT = ("Dance",)  # its bass plays off the beat


def parts(song, *labels):
    return [track for track in song.tracks if track.name.split()[0] in labels]


def notes_of(tracks):
    return np.concatenate([np.zeros((0, 4), int), *(track.notes for track in tracks)])


def bass_of(song):
    named = parts(song, "Bass", "Cello", "String", "Pizzicato")
    return notes_of(named[:1])


def melody_changes(song, tune):
    """The rounds of the song that do not have the notes of `tune`, but for octave and swing."""
    tune = straighten(rescale(tune, QUARTER))
    source = tune.tracks[0].select(top_line(tune.tracks[0], QUARTER))
    played, straight = song.tracks[0], straighten(song).tracks[0]
    if not len(played) or len(played) % len(source):
        return [f"{len(played)} notes for {len(source)}"]
    anchor = int(((source.start - tune.pickup) % QUARTER != 360).argmax())  # see `is_dotted`
    changed = []
    for number, first in enumerate(range(0, len(played), len(source)), 1):
        both = np.stack([played.notes, straight.notes])[:, first : first + len(source)]
        shift = both[0, :, 2] - source.pitch
        # Triplets are not swung, so a tick is right either as played or as straightened.
        offset = both[1, anchor, 0] - source.start[anchor]
        errors = np.abs(both[:, :, :2] - offset - source.notes[:, :2]).min(axis=0)
        if 8 in song.swing.unit:  # a dotted eighth and a sixteenth are swung as two eighths
            is_dotted = (source.notes[:, :2] + offset - song.pickup) % QUARTER == 360
            as_eighth = np.abs(both[1, :, :2] - offset - source.notes[:, :2] + 120)
            errors = np.where(is_dotted, np.minimum(errors, as_eighth), errors)
        errors = errors.ravel()
        if np.ptp(shift) or shift[0] % 12 or errors[:-1].max() > 2:  # the last end may give way
            changed.append(f"round {number}")
    return changed


def unplayable(song):
    return [(f.kind, f.bar, song.tracks[f.track].name, f.pitches) for f in check_playability(song)]


def crowded_crashes(song):
    """The bars from which five have more than two crashes."""
    drums = notes_of(track for track in song.tracks if track.is_drum)
    bars = np.sort(song.bar_at(drums[np.isin(drums[:, 2], gm.CRASHES), 0] + LOOSE))
    return bars[:-2][bars[2:] - bars[:-2] < 5].tolist()


def _sounding(notes, start, end):
    return notes[(notes[:, 0] < end - 15) & (notes[:, 1] > start + 15)]


def missing_tones(song):
    """The chords of the last section before the ending whose defining tones do not all sound."""
    sheet = LeadSheet(song)
    last = [section for section in sheet.sections if section.kind != "ending"][-1]
    start = max(last.start, int(song.barlines[song.barlines.searchsorted(last.end) - 9]))
    notes = song.all_notes(drums=False)
    return [
        (int(song.bar_at(span.start)), str(span.chord))
        for span in sheet.harmony
        if start <= span.start < last.end
        # A pushed chord may be over by the beat.
        and not set(span.chord.defining_tones)
        <= set(_sounding(notes, span.start - EIGHTH, span.end)[:, 2] % 12)
    ]


def wrong_qualities(song):
    """The chords under which a chordal player holds the other third, fifth or seventh."""
    notes = notes_of(parts(song, "Chords", "Pad"))
    notes = notes[notes[:, 1] - notes[:, 0] >= EIGHTH]
    other = {3: 4, 4: 3, 6: 7, 8: 7, 10: 11, 11: 10}
    wrong = []
    for start, end, chord, _ in LeadSheet(song).harmony:
        heard = (_sounding(notes, start, end - EIGHTH - LOOSE)[:, 2] - chord.root) % 12
        contrary = {other.get(tone) for tone in (chord.third, chord.fifth, chord.seventh)}
        if set(heard) & (contrary - set(chord.intervals) - {(chord.lowest - chord.root) % 12}):
            wrong.append((int(song.bar_at(start)), str(chord)))
    return wrong


def grating_tensions(song):
    """Notes outside the chord that lie a semitone or a minor ninth from a held melody note."""
    if song.tracks[0].name != "Melody":
        return []
    harmony = LeadSheet(song).harmony
    band = notes_of(track for track in song.tracks[1:] if not track.is_drum)
    found = []
    for start, end, pitch, _ in song.tracks[0].notes.tolist():
        beside = _sounding(band, start, end) if end - start >= QUARTER else band[:0]
        for low, high, other, _ in beside[np.isin(np.abs(beside[:, 2] - pitch), (1, 13))].tolist():
            meet = max(low, start)
            chords = [s.chord for s in harmony if s.start <= meet + EIGHTH + LOOSE and s.end > meet]
            if not any(other % 12 in chord.pitch_classes for chord in chords):
                found.append((int(song.bar_at(meet)), other, high - low))
    return found


def unmarked_changes(song):
    """The chord changes, in bars where the bass plays, at which it lacks the chord's bass note."""
    bass = bass_of(song)
    playing = set(song.bar_at(bass[:, 0] + 15).tolist())
    missed = []
    for start, end, chord, _ in LeadSheet(song).harmony:
        own = bass[(bass[:, 0] >= start - 15) & (bass[:, 0] < end - 15)]
        on_time = len(own) and (own[0, 0] <= start + LOOSE or song.style in RESTS_ON_THE_BEAT)
        bar = int(song.bar_at(start))
        if bar in playing and not (on_time and own[0, 2] % 12 == chord.lowest):
            missed.append((bar, str(chord)))
    return missed


CHECKS = (
    unplayable,
    crowded_crashes,
    missing_tones,
    wrong_qualities,
    grating_tensions,
    unmarked_changes,
)
