"""Write the grooves and fills of the shipped styles, from the Groove MIDI Dataset's train split.

A groove is the consensus of four bars of one take: the strokes of most of them, at their mean
velocity. A style takes those of its genres that have its defining figure.
Run: python training/learn_drums.py DATA
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

import descant
from descant.arranging.feel import played_swing
from descant.arranging.patterns import DRUM_NAMES, EIGHTH, QUARTER, SIXTEENTH, Stroke
from descant.arranging.style_text import FOLDER
from descant.arranging.transcription import drum_notes, drum_text
from descant.score import general_midi as gm
from descant.score import rescale
from descant.theory.playability import drummer_can_play

BAR = 4 * QUARTER
TRIPLET = QUARTER // 3
LOUD, GHOST = 70, 60  # velocities, once a take's loud strokes are at 104
MOST_GROOVES, MOST_OF_A_TAKE, MOST_FILLS = 14, 3, 10
PHRASE = 4  # bars
TIME_KEEPERS = (gm.CLOSED_HI_HAT, gm.OPEN_HI_HAT, gm.RIDE)
CYMBALS = (*TIME_KEEPERS, gm.RIDE_BELL)
# The pads of an electronic kit differ in sensitivity, its kick most of all, so each group of drums
# is brought to its usual share of a loud stroke. The accents within a group stay.
BALANCE = {gm.KICKS: 1, CYMBALS: 0.8, (gm.PEDAL_HI_HAT,): 0.6, range(128): 1}
MOST_GAIN, SOFTEST = 2.2, 28
HEADER = "# Learned from the Groove MIDI Dataset by training/learn_drums.py; see CREDITS.md.\n"


def onsets(strokes, *drums, above=0, below=128):
    return {s.start for s in strokes if int(s.symbol) in drums and above <= s.velocity < below}


def has_backbeat(strokes):
    backbeat = onsets(strokes, gm.SNARE, gm.SIDE_STICK, above=LOUD) == {QUARTER, 3 * QUARTER}
    kicks = onsets(strokes, gm.KICK)
    # A cymbal that only half the bars have on some eighths would leave holes in every bar.
    eighths = {tick for tick in onsets(strokes, *TIME_KEEPERS) if tick % EIGHTH == 0}
    is_steady = any(eighths == set(range(0, BAR, step)) for step in (EIGHTH, QUARTER))
    keeps_time = is_steady and not onsets(strokes, *gm.TOMS)
    return backbeat and 0 in kicks and len(kicks) >= 2 and keeps_time


def is_plain_backbeat(strokes):
    """All on eighths, with nothing on the snare but the backbeat and perhaps one ghost note."""
    on_eighths = all(tick % EIGHTH == 0 for tick in onsets(strokes, gm.KICK, *TIME_KEEPERS))
    others = onsets(strokes, gm.SNARE) - {QUARTER, 3 * QUARTER}
    is_plain = len(others) <= 1 and others <= onsets(strokes, gm.SNARE, below=GHOST - 20)
    return has_backbeat(strokes) and on_eighths and is_plain and len(onsets(strokes, gm.KICK)) <= 5


def is_gentle(strokes):
    few_kicks = len(onsets(strokes, gm.KICK)) <= 3
    return is_plain_backbeat(strokes) and few_kicks and not onsets(strokes, gm.OPEN_HI_HAT)


def is_funky(strokes):
    ghosts = onsets(strokes, gm.SNARE, below=GHOST)
    return has_backbeat(strokes) and any(tick % EIGHTH for tick in ghosts)


def is_laid_back(strokes):
    is_shut = not onsets(strokes, gm.OPEN_HI_HAT, gm.PEDAL_HI_HAT, gm.RIDE)
    is_spare = len(onsets(strokes, gm.KICK)) <= 4 and len(onsets(strokes, gm.SNARE)) <= 3
    return has_backbeat(strokes) and is_shut and is_spare


def is_swing(strokes):
    beats = set(range(0, BAR, QUARTER))
    has_foot = onsets(strokes, gm.PEDAL_HI_HAT) == {QUARTER, 3 * QUARTER}
    comps = len(onsets(strokes, gm.SNARE, gm.KICK)) <= 3 and not onsets(strokes, *gm.TOMS)
    comps = comps and not onsets(strokes, gm.SNARE, gm.KICK, above=90)
    return has_foot and beats < onsets(strokes, gm.RIDE) and comps


# For each style: the genres of its grooves, the figure that they must have, the genres of its
# fills, the lowest level at which its drummer plays, and the velocity of a loud stroke.
STYLES = {
    "pop": (("pop", "soul", "rock/indie", "rock"), is_plain_backbeat, ("pop", "soul"), 2, 100),
    "ballad": (("pop", "soul", "rock"), is_gentle, ("pop/soft", "soul"), 4, 90),
    "rock": (("rock", "punk"), is_plain_backbeat, ("rock", "punk"), 2, 114),
    "funk": (("funk", "soul", "neworleans/funk", "hiphop"), is_funky, ("funk",), 2, 108),
    "lofi": (("hiphop", "soul", "funk"), is_laid_back, (), 3, 88),
    "jazz": (("jazz",), is_swing, ("jazz",), 2, 84),
    "dance": ((), None, ("pop", "soul/motown"), 3, 110),
    "country": ((), None, ("country",), 2, 96),
    "reggae": ((), None, ("reggae",), 1, 100),
}


def bars_of(path, swung):
    """Each bar's strokes on the grid, and each stroke's drum and ticks behind its place."""
    score = rescale(descant.read(path), QUARTER)
    tick, drum, velocity = np.concatenate([drum_notes(track) for track in score.tracks]).T
    swing = played_swing(score)
    if not swung and swing and swing.percent > 57:
        return [], []
    step = TRIPLET if swung else SIXTEENTH
    place = (tick + step // 2) // step * step
    lags = list(zip(drum.tolist(), (tick - place).tolist(), strict=True))
    if swung:  # a swung eighth is written straight
        place = np.where(place % QUARTER == 2 * TRIPLET, place - 2 * TRIPLET + EIGHTH, place)
    velocity = velocity * 104 / np.percentile(velocity, 90)
    bars = defaultdict(dict)
    for at, number, loudness in zip(place.tolist(), drum.tolist(), velocity, strict=True):
        if number not in gm.CRASHES and number in DRUM_NAMES.values():
            own = bars[at // BAR]
            own[at % BAR, number] = max(loudness, own.get((at % BAR, number), 0))
    return [bars[index] for index in sorted(bars)], lags


def strokes_of(bar):
    return [Stroke(at, at, str(drum), int(v)) for (at, drum), v in sorted(bar.items())]


def consensus(bars):
    played = defaultdict(list)
    for bar in bars:
        for stroke, velocity in bar.items():
            played[stroke].append(velocity)
    return strokes_of({s: np.mean(v) for s, v in played.items() if 2 * len(v) > len(bars)})


def is_playable(strokes):
    starts = {stroke.start for stroke in strokes}
    return all(drummer_can_play(int(s.symbol) for s in strokes if s.start == t) for t in starts)


def fill_of(bar, swung):
    """The second half of a bar, if it is a fill on snare and toms that runs up to the barline."""
    tail = [s for s in strokes_of(bar) if s.start >= BAR // 2 and s.velocity >= 25]
    tail = [stroke for stroke in tail if int(stroke.symbol) != gm.PEDAL_HI_HAT or swung]
    hands = sorted(onsets(tail, gm.SNARE, *gm.TOMS, above=GHOST - 10))
    is_fill = len(hands) >= 4 and hands[0] <= BAR // 2 + EIGHTH and hands[-1] >= BAR - EIGHTH
    # A swung beat with all three triplets has to stay in triplets.
    triplets = {s.start // QUARTER for s in tail if s.start % QUARTER == TRIPLET}
    tail = [
        s._replace(start=s.start - EIGHTH + 2 * TRIPLET)
        if s.start // QUARTER in triplets and s.start % QUARTER == EIGHTH
        else s
        for s in tail
    ]
    return tail if is_fill and is_playable(tail) else None


def levels_of(strokes, lowest, busy):
    """Ride and open hi-hat are for the full band, and few notes for a verse unless `busy`."""
    is_big = len(onsets(strokes, gm.RIDE, gm.OPEN_HI_HAT)) >= 4
    is_busy = len(strokes) > 14
    low, high = (4, 4) if is_big else (2, 4) if busy else (3, 3) if is_busy else (2, 3)
    return max(low, lowest), max(high, lowest)


def group_of(stroke):
    return next(drums for drums in BALANCE if int(stroke.symbol) in drums)


def text_of(strokes, loud, comps=False):
    """The pattern, with the loudest stroke of each group of drums at its share of `loud`."""
    balanced = []
    for stroke in strokes:
        drums = group_of(stroke)
        loudest = max(each.velocity for each in strokes if group_of(each) == drums)
        gain = min(BALANCE[drums] * loud / loudest, MOST_GAIN)
        if comps and drums in (
            gm.KICKS,
            range(128),
        ):  # a jazz drummer's kick and snare stay under the ride
            gain = 1
        balanced.append(stroke._replace(velocity=round(max(stroke.velocity * gain, SOFTEST))))
    return drum_text([balanced], BAR)


def learn(name, takes):
    genres, has_figure, fill_genres, lowest, loud = STYLES[name]
    swung = name == "jazz"
    grooves, fills, lags = {}, {}, defaultdict(list)
    for genre in genres:
        for path in takes[genre, "beat"]:
            bars, own_lags = bars_of(path, swung)
            phrases = [bars[n : n + PHRASE] for n in range(0, len(bars) - PHRASE + 1, PHRASE)]
            # A jazz drummer comps, so single bars are what there is to learn.
            found = map(strokes_of, bars) if swung else map(consensus, phrases)
            found = [s for s in found if has_figure(s) and is_playable(s)]
            if swung:
                found = [s for s in found if all(stroke.start % EIGHTH == 0 for stroke in s)]
            for strokes in found[:MOST_OF_A_TAKE]:
                grooves.setdefault(tuple(stroke[::2] for stroke in strokes), strokes)
            for drum, lag in own_lags if found else ():
                lags[drum].append(lag)
    for genre in fill_genres:
        for path in takes[genre, "fill"]:
            bars, _ = bars_of(path, swung)
            if bars and (fill := fill_of(bars[0], swung)):
                fills.setdefault(tuple(stroke[::2] for stroke in fill), fill)
    lines = []
    if lags:
        kit = np.mean([lag for own in lags.values() for lag in own])
        late = {
            n: round(np.mean(lags[d]) - kit) for n, d in DRUM_NAMES.items() if len(lags[d]) > 99
        }
        lines.append("timing: " + ", ".join(f"{n} {np.clip(t, -8, 8)}" for n, t in late.items()))
    for strokes in list(grooves.values())[:MOST_GROOVES]:
        low, high = (lowest, 4) if swung else levels_of(strokes, lowest, busy=name == "funk")
        lines.append(
            f"groove {low}-{high}: {text_of(strokes, loud, swung)}".replace(
                f"{low}-{low}", str(low)
            )
        )
    plainest = sorted(fills.values(), key=len)[:MOST_FILLS]
    return lines + [f"fill: {text_of(strokes, loud)}" for strokes in plainest]


def main(data):
    with open(data / "MANIFEST.csv", encoding="utf-8") as file:
        train = {row["file"] for row in csv.DictReader(file) if row["split"] == "train"}
    takes = defaultdict(list)
    with open(data / "drums" / "info.csv", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if f"drums/{row['file']}" in train and row["meter"] == "4/4":
                for genre in {row["style"], row["style"].partition("/")[0]}:
                    takes[genre, row["kind"]].append(data / "drums" / row["file"])
    for name in STYLES:
        lines = learn(name, takes)
        (FOLDER / "drums" / f"{name}.txt").write_text(HEADER + "".join(f"{n}\n" for n in lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
