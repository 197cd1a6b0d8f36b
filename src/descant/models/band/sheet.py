"""A new lead sheet: a form, its chords and its melody."""

from collections.abc import Callable

import numpy as np

from descant.arranging.style import STRAIGHT, Style
from descant.models.band.corpora import Corpora
from descant.models.band.form import draw_form
from descant.models.band.grid import QUARTER, pulses_of
from descant.models.band.harmony.sampler import ChordSampler
from descant.models.band.harmony.song_chords import SongChords
from descant.models.band.melody.constraints import TuneRules
from descant.models.band.melody.rhythm import RhythmSampler, draw_density, playable_cells
from descant.models.band.melody.song_tunes import SongTunes
from descant.models.band.melody.writer import TuneWriter
from descant.models.band.plan import Plan, playing
from descant.models.band.request import Request, can_voice
from descant.score import Chord, Ints, Meters, Score, Tempos, Texts, Track
from descant.score.chord import NO_CHORD
from descant.score.progression import foreignness

_VELOCITY = 88
_SHORTEST_SUNG, _SHORTEST_PLAYED = 0.125, 0.085  # seconds
_PACE_OCTAVES = 0.9  # by which the tune is quicker at full energy than at none


def compose_sheet(
    request: Request, plan: Plan, corpora: Corpora, rng: np.random.Generator
) -> Score:
    """The lead sheet that `request` and `plan` ask for. Its one track is the melody."""
    song, options = plan.style.song, request.options
    forms = dict.fromkeys(song.form, 1) or corpora.forms(song.forms, rng)
    sections = draw_form(request, plan, forms, rng)
    counts = corpora.harmony(song.harmony, plan.key.minor, rng)
    is_allowed = _chord_mask(request, plan)
    sampler = ChordSampler(counts, plan.key.mode, song, is_allowed, options.temperature, rng)
    chords = SongChords(request, plan, sections, sampler, rng)
    tunes = _tunes(request, plan, chords, corpora, rng)
    notes = tunes.notes(loop=options.loop, solos=not _has_soloist(request, plan.style))

    bar_ticks = plan.meter.bar_length(QUARTER)
    starts = np.cumsum([0, *(section.bars for section in sections)]) * bar_ticks
    bars = [bar for section in chords.bars for bar in section]
    changes = {n * bar_ticks + tick: chord for n, bar in enumerate(bars) for tick, chord in bar}
    if song.cadence == "closed" and not request.chords:
        _add_turnarounds(changes, notes, chords, starts[1:-1].tolist())
    symbols = Texts.of(
        *((tick, c.symbol(plan.key) if c else NO_CHORD) for tick, c in changes.items())
    )
    start, end, pitch = notes.T
    melody = Track(start, end, pitch, np.full(len(notes), _VELOCITY), name="Melody")
    has_lead = not request.players or any(p.role not in ("drums", "bass") for p in request.players)
    return Score(
        (melody,) if has_lead else (),
        ticks_per_quarter=QUARTER,
        tempos=Tempos.of((0, plan.tempo)),
        meters=Meters.of((0, *plan.meter)),
        markers=Texts(starts[:-1], [section.name for section in sections]),
        chords=symbols if request.chords else symbols.changes(),
        end_tick=int(starts[-1]),
        loop=options.loop,
    ).with_key(plan.key)


def _has_soloist(request: Request, style: Style) -> bool:
    """Whether the band surely has a second line, to which the arranger gives the solos."""
    lines = [part for part in playing(style) if part.role == "counter"]
    answers = bool(lines) and any(pattern.use == "answer" for pattern in lines[0].patterns)
    return answers and not (request.players or request.options.pairings)


def _chord_mask(request: Request, plan: Plan) -> Callable[[Chord], bool]:
    """Which chords, with C as their tonic, the song may draw."""
    in_key = request.options.key and not plan.style.chromatic

    def is_allowed(chord: Chord) -> bool:
        chord = chord.transposed(plan.key.tonic)
        if in_key and foreignness(chord, plan.key):
            return False
        return not request.avoid or can_voice(chord, request.avoid)

    return is_allowed


def _tunes(
    request: Request, plan: Plan, chords: SongChords, corpora: Corpora, rng: np.random.Generator
) -> SongTunes:
    style, song, temperature = plan.style, plan.style.song, request.options.temperature
    counts, pulses = corpora.tunes(song.tunes, rng), pulses_of(plan.meter)
    swing = next((line_up.swing for line_up in style.line_ups if line_up.swing), style.swing)
    swung_eighths = swing.percent != STRAIGHT and swing.unit == 8
    shortest = (_SHORTEST_SUNG if song.sung else _SHORTEST_PLAYED) * plan.tempo / 60 * QUARTER
    playable = playable_cells(
        pulses,
        shortest,
        sixteenths=not swung_eighths,
        triplets=swung_eighths or not song.syncopation,
    )
    rhythms = RhythmSampler(counts.rhythm, pulses, playable, song.syncopation, temperature, rng)
    is_plain = song.scale != "diatonic" or song.vocabulary == "triads" or plan.key.is_modal
    is_plain |= plan.key.minor and not style.chromatic
    chromatic = song.scale == "blues" or not (
        is_plain or (request.options.key and not style.chromatic)
    )
    tensions = song.vocabulary in ("sevenths", "jazz") or song.scale != "diatonic"
    rules = TuneRules(plan.key, plan.meter, song.scale, chromatic, tensions, request.avoid)
    pace = song.pace * 2 ** (_PACE_OCTAVES * (style.energy - 0.5))
    usual = counts.motions[int(pulses.dotted[0])].sum(axis=1)
    density = draw_density(usual, pace * plan.bar_seconds / len(pulses), rng)
    writer = TuneWriter(counts, rules, rhythms, corpora.guard, temperature, rng)
    return SongTunes(writer, chords, density, sung=song.sung)


def _add_turnarounds(
    changes: dict[int, Chord | None], notes: Ints, chords: SongChords, joins: list[int]
) -> None:
    """Lead from a closed section into one that starts at home. The tune's last note makes way."""
    plan = chords.plan
    bar, tonic = plan.meter.bar_length(QUARTER), plan.key.tonic
    for join, before, after in zip(joins, chords.bars, chords.sections[1:], strict=False):
        last, first = before[-1], changes[join]
        at_home = len(last) == 1 and all(c and c.root == tonic for c in (last[0][1], first))
        if not at_home or after.kind == "ending":
            continue
        middle = plan.meter.divide(2, QUARTER)[1]
        sung = notes[(notes[:, 0] >= join - bar - QUARTER) & (notes[:, 0] < join - bar + middle)]
        whole_bar = before[-2:] == (last, last) and not len(sung)
        turnaround = chords.turnaround(bar if whole_bar else bar - middle)
        changes.update((join - bar + tick, chord) for tick, chord in turnaround)
        if turnaround:
            start = join - bar + turnaround[0][0]
            notes[(notes[:, 0] < start) & (notes[:, 1] > start), 1] = start
