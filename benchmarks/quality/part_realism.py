"""A random forest that sees a part with its band, and tells an added part from the real one.

It sees windows of eight bars, quantized as in `realism`, without velocities or instruments. A
window counts where the real part and the band both play. Each fold holds out whole songs.
"""

from itertools import pairwise

import numpy as np
from realism import FRICTION, bar_sets, entropy, jaccard, mean, rows_of
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

WINDOW = 8
FEWEST_NOTES = 8
START, END, PITCH, TRACK, IS_DRUM, BAR, PLACE = range(7)
KIT = {
    "kick": (35, 36),
    "snare": (37, 38, 39, 40),
    "closed hi-hat": (42, 44),
    "open hi-hat": (46,),
    "ride": (51, 53, 59),
    "crash": (49, 52, 55, 57),
    "tom": (41, 43, 45, 47, 48, 50),
}


def struck(notes, name):
    return notes[(notes[:, IS_DRUM] == 1) & np.isin(notes[:, PITCH], KIT[name])]


def shared_features(part, band):
    """Density, placement in the bar, repetition, and onsets shared with the band."""
    onsets, place = np.unique(part[:, START]), part[:, PLACE]
    counts = np.unique(part[:, BAR], return_counts=True)[1]
    bars, rhythms = bar_sets(part, place * 128 + part[:, PITCH]), bar_sets(part, place)
    tracks = [set(band[band[:, TRACK] == n, START].tolist()) for n in np.unique(band[:, TRACK])]
    return {
        "notes": len(part),
        "notes an onset": len(part) / len(onsets),
        "onsets over the band's": len(onsets) / len(np.unique(band[:, START])),
        "bars played": len(counts),
        "density spread": counts.std() / counts.mean(),
        "gap entropy": entropy(np.diff(onsets)),
        "downbeats": mean(place == 0),
        "offbeat eighths": mean(place % 12 == 6),
        "offbeat sixteenths": mean(place % 6 == 3),
        "triplets": mean(place % 3 > 0),
        "pitches": len(np.unique(part[:, PITCH])),
        "distinct bars": len({frozenset(bar) for bar in bars}) / len(bars),
        "distinct rhythms": len({frozenset(bar) for bar in rhythms}) / len(bars),
        "like the bar before": mean([jaccard(*pair) for pair in pairwise(bars)]),
        "groove": mean([jaccard(*pair) for pair in pairwise(rhythms)]),
        "with any onset": mean(np.isin(onsets, band[:, START])),
        "with the closest track": max(jaccard(set(onsets.tolist()), each) for each in tracks),
    }


def bass_features(part, band):
    """Register, leaps, articulation, and harmony against the band."""
    line = part[np.diff(part[:, START], prepend=-1) != 0]
    moves, pitched = np.abs(np.diff(line[:, PITCH])), band[band[:, IS_DRUM] == 0]
    heard = (pitched[:, START] <= line[:, [START]]) & (line[:, [START]] < pitched[:, END])
    apart = (line[:, [PITCH]] - pitched[:, PITCH]) % 12
    lowest = np.where(heard, pitched[:, PITCH], 128).min(1)
    over_lowest = (lowest - line[:, PITCH])[heard.any(1)]
    lengths = line[:, END] - line[:, START]
    return {
        "register": line[:, PITCH].mean(),
        "range": np.ptp(line[:, PITCH]),
        "repeated notes": mean(moves == 0),
        "steps": mean((moves == 1) | (moves == 2)),
        "thirds": mean((moves == 3) | (moves == 4)),
        "fourths and fifths": mean((moves == 5) | (moves == 7)),
        "octaves": mean(moves == 12),
        "interval entropy": entropy(moves),
        "median length": np.median(lengths),
        "length entropy": entropy(lengths),
        "legato": mean(line[:-1, END] >= line[1:, START]),
        "clash": mean(FRICTION[0][apart][heard]),
        "doubles a note": mean(((apart == 0) & heard).any(1)),
        "doubles the lowest": mean(over_lowest % 12 == 0),
        "under the lowest by": mean(over_lowest),
        "in the band's classes": mean(np.isin(line[:, PITCH] % 12, pitched[:, PITCH] % 12)),
        "kicks met": mean(np.isin(struck(band, "kick")[:, START], line[:, START])),
    }


def drum_features(part, band):
    """The use of the kit, the backbeat, and the kick against the lowest track."""
    kicks, snares = struck(part, "kick"), struck(part, "snare")
    tracks = [band[band[:, TRACK] == n] for n in np.unique(band[:, TRACK])]
    lowest = min(tracks, key=lambda track: track[:, PITCH].mean())
    shares = {name: len(struck(part, name)) / len(part) for name in KIT}
    return shares | {
        "other drums": 1 - sum(shares.values()),
        "backbeat": mean(snares[:, PLACE] % 24 == 12),
        "kicks on a beat": mean(kicks[:, PLACE] % 12 == 0),
        "kicks with the lowest track": mean(np.isin(kicks[:, START], lowest[:, START])),
        "lowest track with a kick": mean(np.isin(lowest[:, START], kicks[:, START])),
        "kicks with a snare": mean(np.isin(kicks[:, START], snares[:, START])),
    }


def window_features(rest, track, windows=None):
    """By window, the features of `track` among `rest`: in `windows`, or wherever both play."""
    notes = rows_of(rest.replace(tracks=[*rest.tracks, track]))[0]
    own, number = notes[:, TRACK] == len(rest.tracks), (notes[:, BAR] - 1) // WINDOW
    found = {}
    for window in np.unique(number) if windows is None else windows:
        part, band = notes[own & (number == window)], notes[~own & (number == window)]
        if windows is None and min(len(part), (band[:, IS_DRUM] == 0).sum()) < FEWEST_NOTES:
            continue
        particular = drum_features if track.is_drum else bass_features
        found[window] = shared_features(part, band) | particular(part, band) if len(part) else {}
    return found


def forest_auc(cases):
    """The AUC over (band, real part, added part) cases, and the most telling features' means."""
    rows, songs = [], []
    for song, (rest, real, added) in enumerate(cases):
        theirs = window_features(rest, real)
        ours = window_features(rest, added, theirs)
        rows += [side[window] for window in theirs for side in (theirs, ours)]
        songs += [song] * 2 * len(theirs)
    names = list(rows[0])
    table = np.array([[row.get(name, -1) for name in names] for row in rows])
    is_added, odds = np.arange(len(rows)) % 2, np.zeros(len(rows))
    importance = np.zeros(len(names))
    for train, held_out in GroupKFold(5).split(table, is_added, songs):
        forest = RandomForestClassifier(200, min_samples_leaf=2, random_state=0)
        odds[held_out] = forest.fit(table[train], is_added[train]).predict_proba(table[held_out])[
            :, 1
        ]
        importance += forest.feature_importances_
    telling = {
        names[n]: (table[::2, n].mean(), table[1::2, n].mean()) for n in np.argsort(-importance)[:6]
    }
    return roc_auc_score(is_added, odds), len(rows) // 2, telling
