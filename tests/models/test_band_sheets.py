"""The lead sheets that the band model composes, read as a songwriter would."""

from collections import Counter
from functools import cache
from itertools import groupby, pairwise

import numpy as np
import pytest

import descant
from descant.errors import DescantError
from descant.models.band.request import read_request
from descant.options import MOODS
from descant.score import parse_chord
from descant.score.lead_sheet import LeadSheet
from descant.theory.chord_scales import AVOID_NOTE, note_functions

BAND = descant.load("band")
TWELVE_BARS = "A7 | D7 | A7 | A7 | D7 | D7 | A7 | A7 | E7 | D7 | A7 | E7"


@cache
def sheets(style=None, count=8):
    return [LeadSheet(BAND.lead_sheet(seed=seed, style=style)) for seed in range(count)]


def defaults():
    return sheets(None, 54)


def bars(sheet, section):
    return int(sheet.score.bar_at(section.end - 1) - sheet.score.bar_at(section.start)) + 1


def pitches(sheet, *kinds):
    melody = sheet.melody
    inside = [
        (melody.start >= s.start) & (melody.start < s.end)
        for s in sheet.sections
        if s.kind in kinds
    ]
    return melody.pitch[np.any(inside, axis=0)]


def degrees(sheet, section=None):
    spans = [
        s for s in sheet.harmony if not section or (s.end > section.start and s.start < section.end)
    ]
    return [(span.chord.root - sheet.key.tonic) % 12 for span in spans]


def test_every_song_ends_at_home_after_a_whole_form():
    for sheet in defaults():
        *_, last, ending = sheet.sections
        assert (ending.kind, degrees(sheet)[-1]) == ("ending", 0)
        assert last.kind in ("verse", "chorus") and bars(sheet, last) in (8, 12, 16)
        assert sheet.melody.pitch[-1] % 12 == sheet.key.tonic


def test_no_one_plan_intro_or_ending_covers_half_of_the_songs():
    for trait in (
        lambda sheet: [section.kind for section in sheet.sections],
        lambda sheet: degrees(sheet, sheet.sections[0]),
        lambda sheet: degrees(sheet, sheet.sections[-1]),
    ):
        assert max(Counter(tuple(trait(sheet)) for sheet in defaults()).values()) < 54 / 2


def test_a_bridge_has_a_tune_starts_away_from_home_and_leads_back():
    bridges = [(s, b) for s in defaults() for b in s.sections if b.kind == "bridge"]
    assert len(bridges) > 15
    for sheet, bridge in bridges:
        assert np.diff(sheet.melody.start.searchsorted([bridge.start, bridge.end])) >= 8
        assert degrees(sheet, bridge)[-1] in (7, 5, 10, 1)


def test_no_chord_lasts_long_and_not_all_are_triads():
    spans = [(sheet, span) for sheet in defaults() for span in sheet.harmony]
    assert max(bars(sheet, span) for sheet, span in spans) <= 12
    assert 0.2 < np.mean([span.chord.seventh is not None for _, span in spans]) < 0.7
    assert any(span.chord.bass is not None for _, span in spans)


def test_no_long_note_clashes_with_its_chord():
    for sheet in defaults():
        melody, blues = sheet.melody, sheet.harmony[-1].chord.quality in ("7", "m7")
        for span in sheet.harmony:
            overlap = np.minimum(melody.end, span.end) - np.maximum(melody.start, span.start)
            scales = [note_functions(span.chord, sheet.key, each) for each in {False, blues}]
            for pitch in melody.pitch[overlap >= 960]:
                assert min(functions[pitch % 12] for functions in scales) < AVOID_NOTE


def test_the_blues_has_twelve_bars_and_says_its_first_line_twice():
    for sheet in sheets("blues", 16):
        assert {bars(sheet, s) for s in sheet.sections if s.kind in ("verse", "solo")} == {12}
        melody, bar = sheet.melody, sheet.score.bar_at(sheet.melody.start + 240)
        first = int(sheet.score.bar_at(sheet.sections[1].start))
        call, again = (melody.start[(bar >= n) & (bar < n + 3)] for n in (first, first + 4))
        assert np.diff(call).tolist() == np.diff(again).tolist()


def tune_of(sheet, section):
    """Ticks from the section's start and pitches, without the last bar and its pickup."""
    melody, bar = sheet.melody, sheet.score.barlines[1]
    inside = (melody.start >= section.start) & (melody.start < section.end - bar)
    return list(zip(melody.start[inside] - section.start, melody.pitch[inside], strict=True))


@pytest.mark.parametrize("seed", range(6))
def test_the_tune_of_a_short_song_goes_on_to_its_end(seed):
    sheet = BAND.lead_sheet(seed=seed, bars=8)
    melody = sheet.tracks[0]
    assert {5, 6} <= set(sheet.bar_at(melody.start + 240).tolist())
    assert melody.pitch[-1] % 12 == sheet.key.tonic


def test_a_long_ending_has_a_tune():
    long = [sheet for sheet in defaults() if bars(sheet, sheet.sections[-1]) >= 4]
    assert len(long) > 10
    assert all(len(tune_of(sheet, sheet.sections[-1])) >= 3 for sheet in long)


def test_no_solo_is_played_twice():
    duos = [BAND.lead_sheet(seed=n, style="jazz", instruments="flute, piano") for n in range(4)]
    solos = [
        [tuple(tune) for s in sheet.sections if s.kind == "solo" and (tune := tune_of(sheet, s))]
        for sheet in map(LeadSheet, duos)
    ]
    assert max(map(len, solos)) > 1
    assert all(len(set(own)) == len(own) for own in solos)


def test_a_later_verse_has_the_same_line_in_another_rhythm():
    changed = 0
    for seed in range(6):
        sheet = LeadSheet(
            BAND.lead_sheet(seed=seed, style="pop", form="intro verse chorus verse solo")
        )
        first, later = (tune_of(sheet, section) for section in sheet.sections[1::2])
        lines = [[pitch for pitch, _ in groupby(p for _, p in tune)] for tune in (first, later)]
        assert lines[0] == lines[1]
        changed += first != later
    assert changed >= 4


def test_no_blues_stays_on_one_pitch():
    for sheet in sheets("blues", 16):
        first = [pitch for _, pitch in tune_of(sheet, sheet.sections[1])]
        assert max(len(list(run)) for _, run in groupby(first)) <= 7


def test_a_modal_verse_or_chorus_starts_on_the_tonic():
    for seed in range(8):
        sheet = LeadSheet(BAND.lead_sheet(seed=seed, style="funk", key="C mixolydian"))
        assert {degrees(sheet, s)[0] for s in sheet.sections if s.kind in ("verse", "chorus")} == {
            0
        }


@pytest.mark.parametrize("style", ["pop", "chiptune"])
def test_a_given_blues_has_the_form_and_the_lines_of_a_blues(style):
    sheet = LeadSheet(BAND.lead_sheet(seed=2, style=style, chords=TWELVE_BARS))
    assert {section.kind for section in sheet.sections} <= {"verse", "solo", "ending"}
    line, onsets = sheet.score.barlines[4], sheet.melody.start
    first, second = (onsets[(onsets > n * line) & (onsets < (n + 0.7) * line)] for n in (0, 1))
    assert (first + line).tolist() == second.tolist()


def test_a_mood_chooses_among_the_styles_that_suit_it():
    request = read_request(BAND.Options(mood="epic"))
    drawn = {BAND.style_for(request, np.random.default_rng(seed)).name for seed in range(9)}
    assert drawn == {"cinematic", "game", "rock"}


def test_jazz_has_a_a_b_a_and_two_fives():
    for sheet in sheets("jazz"):
        assert [section.kind for section in sheet.sections[1:5]] == [
            "verse",
            "verse",
            "bridge",
            "verse",
        ]
        assert np.mean([len(span.chord.intervals) == 4 for span in sheet.harmony]) > 0.9
    assert np.mean([(2, 7) in pairwise(degrees(sheet)) for sheet in sheets("jazz")]) >= 0.75


def test_pop_has_a_pre_chorus_that_leads_into_the_chorus():
    for sheet in sheets("pop"):
        assert ("pre-chorus", "chorus") in pairwise(section.kind for section in sheet.sections)


@pytest.mark.parametrize("style", ["pop", "ballad", "rock", "country"])
def test_a_chorus_stands_above_the_verse_with_the_one_high_point(style):
    peaks = []
    for sheet in sheets(style):
        assert pitches(sheet, "chorus").mean() > pitches(sheet, "verse").mean() + 1
        chorus = next(section for section in sheet.sections if section.kind == "chorus")
        first = sheet.melody.pitch[slice(*sheet.melody.start.searchsorted(chorus[:2]))]
        peaks.append((first == sheet.melody.pitch.max()).sum() == 1)
        assert pitches(sheet, "verse").max() < first.max()
    assert np.mean(peaks) >= 0.75


@pytest.mark.parametrize("style", ["pop", "ballad", "rock", "country", "folk", "jazz", "blues"])
def test_a_person_can_sing_the_tune(style):
    for sheet in sheets(style):
        melody, seconds = sheet.melody, sheet.score.to_seconds(sheet.melody.start)
        within_phrase = np.diff(melody.start) <= 480
        assert np.ptp(melody.pitch) <= 19 and 53 <= melody.pitch.min() <= melody.pitch.max() <= 82
        assert np.mean(np.abs(np.diff(melody.pitch))[within_phrase] > 7) < 0.1
        assert np.diff(seconds).min() > 0.1
        long_or_rest = np.diff(melody.start, append=10**9) >= 720
        assert (
            np.diff(np.flatnonzero(long_or_rest), prepend=0).max() <= 48
        )  # notes without a breath


@pytest.mark.parametrize("seed", range(6))
def test_given_chords_are_played_in_whole_rounds_and_then_go_home(seed):
    sheet = BAND.lead_sheet(seed=seed, chords=TWELVE_BARS)
    rounds = (sheet.bars - 1) // 12
    assert sheet.chords.text.tolist() == TWELVE_BARS.split(" | ") * rounds + ["A7"]
    assert rounds >= 2 and sheet.tracks[0].pitch[-1] % 12 == 9


def test_a_form_on_given_chords_goes_home_in_one_more_bar():
    sheet = BAND.lead_sheet(seed=0, chords="C Am F G", form="verse chorus")
    assert sheet.chords.text.tolist() == ["C", "Am", "F", "G"] * 4 + ["C"]


@pytest.mark.parametrize("seconds", [2, 3.5, 6, 15, 30])
@pytest.mark.parametrize("seed", range(3))
def test_a_cue_has_its_length_with_room_for_the_decay(seconds, seed):
    cue = BAND.generate(seed=seed, seconds=seconds)
    assert cue.exact_length and cue.seconds == pytest.approx(seconds, abs=0.002)
    assert cue.to_seconds(cue.all_notes()[:, 1].max()) <= seconds - min(0.1 * seconds, 0.6)
    assert cue.markers.text[-1] == "ending" and not {"verse", "chorus"} & set(cue.markers.text)
    assert parse_chord(cue.chords.text[-1]).root == cue.tracks[0].pitch[-1] % 12 == cue.key.tonic
    assert seconds < 30 or "climax" in cue.markers.text or cue.style == "Blues"


def test_the_audio_of_a_cue_is_exactly_as_long(tmp_path):
    import soundfile

    descant.generate(seed=1, seconds=2, output=tmp_path / "sting.wav")
    sound, rate = soundfile.read(tmp_path / "sting.wav")
    assert len(sound) == 2 * rate and np.abs(sound[-20:]).max() < 0.01


def test_moods_and_energy_set_the_mode_the_tempo_and_the_density():
    def cue(**options):
        return BAND.generate(seed=0, style="pop", bars=16, **options)

    by_mood = {mood: cue(mood=mood) for mood in MOODS}
    assert {mood for mood, song in by_mood.items() if not song.key.minor} == {"calm", "happy"}
    assert by_mood["sad"].tempo < by_mood["epic"].tempo < by_mood["tense"].tempo
    low, high = cue(energy=0), cue(energy=1)
    assert high.tempo > low.tempo and high.note_count > 1.5 * low.note_count
    assert cue(mood="sad", key="D", tempo=150).key == descant.score.parse_key("D")


def test_a_style_file_says_how_its_songs_are_written(tmp_path):
    text = "modes: major\n[song]\nform: verse verse\nprogression: I | #ivdim7 | V | I\n"
    text += "[bass]\ngroove: 1 5\n"
    (tmp_path / "mine.style").write_text(text)
    sheet = BAND.lead_sheet(
        seed=0, style=str(tmp_path / "mine.style"), key="C", form="verse ending"
    )
    assert [parse_chord(text).root for text in sheet.chords.text[:4]] == [0, 6, 7, 0]

    (tmp_path / "mine.style").write_text(text.replace("verse verse", "verse vers"))
    with pytest.raises(DescantError, match="line 3"):
        BAND.generate(style=tmp_path / "mine.style")
