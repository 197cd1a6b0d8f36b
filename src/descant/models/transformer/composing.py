"""`generate transformer`: a new piece, from a training piece's line-up and stored progressions."""

from dataclasses import replace

from descant.arranging.drums import with_crashes_at
from descant.models.transformer.chord_symbols import with_chords
from descant.models.transformer.drafts import opening_beat
from descant.models.transformer.features import voices_label
from descant.models.transformer.generation_context import GenerationContext
from descant.models.transformer.options import Options
from descant.models.transformer.part_specs import PartSpec, parse_specs, with_tracks
from descant.models.transformer.progressions import draw_chords
from descant.models.transformer.quantized import quantize_score
from descant.models.transformer.step_grid import StepGrid
from descant.score import (
    Key,
    Meter,
    Meters,
    Score,
    Tempos,
    parse_key,
    parse_meter,
    parse_progression,
)
from descant.score import general_midi as gm

_SECTION = 8
_SINGER = 68  # the program that most training songs give their voice
_SPLIT_POINT = 63  # the lowest pitch of a pianist's right hand
_LOWEST, _HIGHEST = 33, 88  # A1 and E6: a piano's outer octaves suit neither chords nor a tune
_RESTATED = 6  # bars of a returning section; the rest lead on anew


def compose(context: GenerationContext, options: Options) -> Score:
    """A piece for the ensemble of some training piece, or for the instruments asked for."""
    rng, names = context.rng, options.instruments
    asked = [] if names is None else parse_specs(names, [], "--instruments")
    ensemble = context.ensembles.draw(context.style, asked, rng)
    tempo = options.tempo or ensemble.tempo
    meter = ensemble.meter if options.meter is None else parse_meter(options.meter)
    key = _key(options, Key(int(rng.integers(-4, 5)), ensemble.minor))
    specs = [
        _with_typical_attributes(context, spec, asked, tempo, ensemble.band) for spec in asked
    ] or ensemble.specs
    bars = options.bars or 1
    score = Score(
        tempos=Tempos.of((0, tempo)),
        meters=Meters.of((0, *meter)),
        end_tick=bars * Meter(*meter).bar_length(480),
    ).with_key(key)
    whole = with_tracks(score, specs)
    limited = options.range or options.density or options.polyphony
    hands = len(specs) == 1 and specs[0].role == "chords" and specs[0].program in gm.PIANOS
    if hands := hands and not limited:
        specs = _hands(specs[0])
    score = with_tracks(score, specs)
    if options.chords is not None:
        score = with_chords(score, options.chords, key, 0, score.end_tick)
    grid = StepGrid(score)
    music = replace(
        quantize_score(score, grid, [spec.role for spec in specs]),
        style=ensemble.style,
        solo=len(specs) == 1,
        ends=True,
        closes=bars >= _SECTION // 2 and options.density is None,
        repeated_bars=_form(bars),
    )
    music.chords = draw_chords(context.progressions, music, key, rng)
    specs = [
        replace(spec, draft=opening_beat(score, grid, spec, 0, rng))
        if spec.role == "drums"
        else spec
        for spec in specs
    ]
    score = context.write(
        score, grid, music, dict(enumerate(specs)), (0, score.end_tick), like=score
    )
    if hands:
        return score.replace(tracks=[whole.tracks[0].with_notes(*score.all_notes()[:, :4].T)])
    # The network copies its first bars, which have no crash, so the form has to mark itself.
    marked = [*range(1 + _SECTION, bars, _SECTION), *[bars] * music.closes]
    ticks = [score.bar_start(bar) for bar in marked]
    return score.replace(
        tracks=[with_crashes_at(track, ticks) if track.is_drum else track for track in score.tracks]
    )


def _hands(pianist: PartSpec) -> list[PartSpec]:
    """A left hand that accompanies and a right that has the tune, which one part would lack."""
    attributes = pianist.attributes._replace(density=min(max(pianist.attributes.density, 8), 10))
    left = attributes._replace(voices=voices_label(1.5), register=13)
    right = attributes._replace(voices=1, register=19, density=min(attributes.density, 9))
    low, high = max(pianist.low, _LOWEST), min(pianist.high, _HIGHEST)
    return [
        PartSpec("chords", pianist.program, low, _SPLIT_POINT - 1, 3, left, left_hand=True),
        PartSpec("lead", _SINGER, _SPLIT_POINT, high, 1, right),
    ]


def _with_typical_attributes(
    context: GenerationContext, spec: PartSpec, everyone: list[PartSpec], tempo: float, band: bool
) -> PartSpec:
    attributes = context.ensembles.attributes(spec, tempo, band, solo=len(everyone) == 1)
    return replace(spec, attributes=attributes._replace(cover=3))


def _key(options: Options, drawn: Key) -> Key:
    """The key that was asked for, or that the chords spell, or else `drawn`."""
    if options.key is not None:
        return parse_key(options.key)
    return drawn if options.chords is None else parse_progression(options.chords).key


def _form(bars: int) -> dict[int, int]:
    """Repeated bars: the opening returns in the second section, every third one and the last."""
    sections = -(-bars // _SECTION)
    returns = dict.fromkeys([*range(3, sections - 2, 3), sections - 1], _RESTATED)
    returns |= {0: 0, 1: _SECTION // 2}
    pairs = ((n * _SECTION + bar, bar) for n, count in returns.items() for bar in range(count))
    return {bar: source for bar, source in pairs if bar < bars - 2}
