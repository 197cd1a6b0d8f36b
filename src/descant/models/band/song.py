"""A whole song, layer by layer."""

from dataclasses import replace

import numpy as np

from descant.measures.copy_guard import CopyGuard
from descant.models.band.arrangement import Arranger, music_of
from descant.models.band.brief import Bar, Brief
from descant.models.band.ensemble import Casting
from descant.models.band.form import draw_form, fits_loop, length_and_tempo
from descant.models.band.grid import STEPS, TICKS, Meter
from descant.models.band.guide import draw_guide
from descant.models.band.harmony import Progressions
from descant.models.band.manner import Manners
from descant.models.band.mix import tracks_of
from descant.models.band.sections import SectionWriter
from descant.models.band.stage import Stage
from descant.score import Key, Keys, Meters, Score, Tempos, Texts


def write_song(manners: Manners, guard: CopyGuard, brief: Brief, rng: np.random.Generator) -> Score:
    """Write the song that `brief` asks for."""
    library, options = manners.library, brief.options
    songs = library.songs
    guide = draw_guide(manners, brief, rng)
    weights = np.where(songs.style == songs.style[guide], 1, 0.01)
    weights[guide] = 10
    # Guitars and basses sound best where they were played, so the key stays near the guide's.
    tonic = int(songs.tonic[guide] + rng.choice([-2, 0, 0, 2, 3, -3, 1, -1]))
    key = brief.key or Key.on(tonic, bool(songs.minor[guide]))
    if not (brief.meter or fits_loop(options, library.meter(guide))):
        brief = replace(brief, meter=Meter(4, 4))  # which the user most likely counted in
    meter = brief.meter or library.meter(guide)
    drawn_tempo = float(np.clip(round(songs.tempo[guide] * rng.uniform(0.94, 1.06)), 50, 200))
    bars, tempo = length_and_tempo(brief, meter, drawn_tempo, rng)
    slots = draw_form(library, weights, brief, bars, rng)

    kinds = {slot.name: slot.kind for slot in music_of(slots).values()}
    casting = Casting(manners, brief, guide, kinds, rng)
    players = casting.players()
    own = (library.passages.song == guide) & (library.passages.role > 0)
    foreign = manners.of.foreign[own].mean()
    colour = 0.0 if brief.key else float(np.interp(foreign, [0.01, 0.12], [0, 1]))
    harmony = Progressions(library, weights, guide, key, colour)
    progressions = {
        name: harmony.draw(casting.sections[name], kind, options.temperature, rng)
        for name, kind in kinds.items()
    }
    keys = dict.fromkeys(kinds, key)
    for name, kind in kinds.items():
        if kind == "bridge" and not brief.key and rng.random() < 0.3 + 0.4 * colour:
            progressions[name], keys[name] = harmony.modulated(progressions[name], rng)
    writers = {
        name: SectionWriter(manners, brief, name, kind, players, (keys[name], meter, colour), rng)
        for name, kind in kinds.items()
    }
    song = Arranger(
        brief, slots, writers, progressions, (key, meter, 60 * meter.bar / STEPS / tempo), rng
    ).arrange()

    bar_ticks = meter.bar * TICKS
    starts = np.cumsum([0, *(slot.bars for slot in slots)]) * bar_ticks
    tempos = [(0, tempo)]
    steady = options.tempo or options.seconds or options.loop or len(song.bars) < 8
    if not steady and (songs.last_tempo[guide] < 0.95 or all(p.role != "drums" for p in players)):
        slowest = float(np.clip(songs.last_tempo[guide], 0.75, 0.85))
        for beat in range(1, meter.beats + 1):
            tick = starts[-1] - 2 * bar_ticks + beat * bar_ticks // meter.beats
            tempos.append((tick, round(tempo * slowest ** (beat / meter.beats))))
    return Score(
        tuple(tracks_of(song, guard, brief, rng)),
        ticks_per_quarter=STEPS * TICKS,
        tempos=Tempos.of(*tempos),
        meters=Meters.of((0, meter.numerator, meter.denominator)),
        keys=Keys.of((0, key.sharps, key.minor)),
        markers=Texts(starts[:-1], [slot.name for slot in slots]),
        chords=_symbols(song.bars, meter, key, brief),
        end_tick=max(starts[-1], round((options.seconds or 0) * tempo / 60 * STEPS * TICKS)),
        loop=options.loop,
    )


def _symbols(bars: list[Bar], meter: Meter, key: Key, brief: Brief) -> Texts:
    changes = Stage(bars, meter, key, brief.avoid, exact=bool(brief.chords)).changes
    return Texts.of(*((step * TICKS, chord.symbol(key)) for step, chord in changes.items()))
