"""The lead sheet within a user's score: its melody, its key and its chords."""

from descant.arranging.style import Style
from descant.errors import DescantError
from descant.score import Chord, Key, Keys, Score, Texts, Track, chord_or_none, find_tracks
from descant.score.chord import NO_CHORD
from descant.score.lead_sheet import LeadSheet
from descant.score.progression import key_of_chords
from descant.theory.chord_scores import SEVENTHS, TRIADS
from descant.theory.chords import find_chords, with_heard_thirds
from descant.theory.keys import find_key
from descant.theory.modes import find_mode
from descant.theory.roles import find_roles
from descant.theory.texture import is_line, is_lone_line
from descant.theory.top_line import top_line
from descant.theory.tune_chords import chords_under, tune_key
from descant.theory.voices import voice_named


def melody_index(score: Score, track: int | str | None = None) -> int | None:
    """The index of the track with the melody: `track`, or the one that names or notes suggest."""
    pitched = [n for n, each in enumerate(score.tracks) if len(each) and not each.is_drum]
    if track is not None:
        picked = find_tracks(score, track)
        if len(picked) != 1 or picked[0] not in pitched:
            raise DescantError("--track names the melody. Give one track that has pitched notes.")
        return picked[0]
    if len(pitched) == 1 and len(pitched) == sum(len(each) > 0 for each in score.tracks):
        return pitched[0]
    sopranos = [n for n in pitched if voice_named(score.tracks[n].name) == 0]
    sung = [n for n in pitched if len(score.tracks[n].lyrics)]
    leads = [n for n, role in enumerate(find_roles(score)) if role == "lead"]
    return next(iter(sopranos or sung * (len(sung) == 1) or leads), None)


def melody_of(score: Score, index: int | None) -> Track:
    """The top line of the track at `index`, with its words; an empty track for None."""
    if index is None:
        return Track.of()
    track = score.tracks[index]
    return track if is_line(track) else track.select(top_line(track, score.ticks_per_quarter))


def chord_symbols(score: Score) -> Texts:
    """The symbols of `score` that are chords or "N.C.", if any is a chord. Others are remarks."""
    rows = [(tick, text) for tick, text in score.chords if text == NO_CHORD or chord_or_none(text)]
    return Texts.of(*rows) if any(text != NO_CHORD for _, text in rows) else Texts.none()


def with_found_key(score: Score, melody: Track) -> Score:
    """`score` marked with its key. A signature alone does not tell major from minor."""
    written = score.key
    if written and written.is_modal:
        return score
    chords = [chord for text in score.chords.text if (chord := chord_or_none(text))]
    tune = score.replace(tracks=[melody])
    candidates: list[Key] = []
    if is_lone_line(score):
        candidates.append(tune_key(tune))
    elif score.note_count:
        candidates.append(find_key(score))
    if chords:
        candidates.append(key_of_chords(chords))
        if written and (written != Key() or not score.note_count):
            candidates.insert(0, written)

    def evidence(key: Key) -> float:
        ends_there = len(melody) > 0 and melody.pitch[-1] % 12 == key.tonic
        framing = [chord.root == key.tonic for chord in chords[:1] + chords[-1:]]
        return 1.5 * ends_there + sum(framing)

    key = max(candidates, key=evidence, default=written or Key())
    if not chords and len(melody):
        key = find_mode(tune, key) or key
    if len(score.keys) < 2:
        return score.with_key(key)
    tick, sharps, minor = score.keys.columns
    return score.replace(keys=Keys(tick, sharps, minor | (key.minor and not minor.any())))


def found_chords(score: Score, style: Style) -> Texts:
    """Chords for a score without symbols: those that its notes spell, or some for a bare tune."""
    if is_lone_line(score):
        return chords_under(score, score.key, style.chords)
    vocabulary = SEVENTHS if style.chords in ("sevenths", "blues") else TRIADS
    found = find_chords(score, key=score.key, vocabulary=vocabulary)
    return with_heard_thirds(found, score).symbols(score.key or Key())


def with_opening_chords(score: Score, melody: Track, style: Style) -> Texts:
    """The symbols of `score`, and chords for any whole bars of melody before the first of them."""
    first = int(score.chords.tick[0])
    lines = score.barlines[1 - score.first_bar :]
    lines = lines[(lines >= melody.start.min(initial=first)) & (lines <= first)]
    if len(lines) < 2:
        return score.chords
    found = found_chords(score.replace(chords=Texts.none()), style)
    in_force = found[max(int(found.row_at(lines[0])), 0) :].between(0, first)
    return Texts.chained([in_force.retimed(lambda tick: tick.clip(lines[0])), score.chords])


def with_final_tonic(score: Score, melody: Track) -> Texts:
    """The symbols of `score`, and the tonic where they stop at V before the tune's last note.

    That is where the last note is the tonic, and starts a bar.
    """
    harmony = LeadSheet(score).harmony
    if not len(melody) or not harmony:
        return score.chords
    last, arrival = harmony[-1], int(melody.start[-1])
    key = last.key
    is_unresolved = last.start < arrival and last.chord.root == (key.tonic + 7) % 12
    comes_home = melody.pitch[-1] % 12 == key.tonic and arrival in score.barlines
    if not is_unresolved or not comes_home or score.chords.tick[-1] >= arrival:
        return score.chords
    tonic = Chord(key.tonic, "m" * key.minor)
    return Texts.chained([score.chords, Texts.of((arrival, tonic.symbol(key)))])


def without_new_diminished(score: Score, before: Texts) -> Texts:
    """The symbols of `score`, with a fourth tone in each triad that a change of mode diminished.

    `before` are its symbols in the old mode. A band plays V7 in first inversion for such a triad
    on the leading note, and elsewhere a half-diminished seventh.
    """
    key = score.key or Key()
    symbols = list(score.chords.text)
    for row, texts in enumerate(zip(before.text, symbols, strict=False)):
        old, new = map(chord_or_none, texts)
        if old and new and new.quality == "dim" != old.quality:
            if (new.root + 1) % 12 == key.tonic:
                dominant = (key.tonic + 7) % 12
                symbols[row] = Chord(dominant, "7", new.lowest).symbol(key)
            else:
                symbols[row] = Chord(new.root, "m7b5", new.bass).symbol(key)
    return Texts(score.chords.tick, symbols)
