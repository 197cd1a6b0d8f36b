"""Whether the tune of a generated song is on top, and no part is buried.

    python benchmarks/quality/balance.py [SONGS] [FIRST SEED]

The songs take the styles in turn, and are played with the small soundfont and the best installed.
Loudness is BS.1770's, gated, on each track's stem. The tune is compared with the loudest stem in
every section where it plays for two bars or more. Each stem, over the whole song, is compared with
the tune.
"""

import sys
from itertools import cycle, pairwise

import numpy as np

import descant
from descant import audio
from descant.arranging.catalog import style_names
from descant.audio.fonts import default_soundfont, small_soundfont
from descant.audio.loudness import gated_loudness, weighted_powers

MOST_UNDER_LOUDEST, MOST_UNDER_TUNE = 3, 20
STEPS_A_SECOND = 10


def balance(song, font):
    """How far the tune is under the loudest stem at worst, and the softest stem under the tune."""
    alone = (song.replace(tracks=[track]) for track in song.tracks)
    stems = [weighted_powers(audio.play(part, soundfont=font)) for part in alone]
    index = next(n for n, track in enumerate(song.tracks) if "melody" in track.name.lower())
    tune, labels = song.tracks[index], [track.label for track in song.tracks]
    covered = (-np.inf, "")
    for start, end in pairwise([0, *song.markers.tick[song.markers.tick > 0], song.end_tick]):
        ticks = tune.start[(tune.start >= start) & (tune.start < end)]
        if len(set(song.bar_at(ticks))) >= 2:
            first, last = (song.to_seconds([ticks[0], end]) * STEPS_A_SECOND).astype(int)
            levels = np.array([gated_loudness(stem[first:last]) for stem in stems])
            others = np.where(np.arange(len(stems)) == index, -np.inf, levels)
            where = f"{labels[others.argmax()]} in bar {song.bar_at(start)}"
            covered = max(covered, (others.max() - levels[index], where))
    levels = np.array([gated_loudness(stem) for stem in stems])
    return covered, (levels[index] - levels.min(), labels[levels.argmin()])


def report(songs):
    for font in dict.fromkeys([small_soundfont(), default_soundfont()]):
        rows = []
        for name, song in songs.items():
            (above, loudest), (below, softest) = balance(song, font)
            rows.append((above, below))
            if above > MOST_UNDER_LOUDEST or below > MOST_UNDER_TUNE:
                print(
                    f"  {name}: {loudest} {above:+.1f} LU, {softest} {-below:+.1f} LU", flush=True
                )
        above, below = np.transpose(rows)
        print(
            f"{font.name}: of {len(rows)} songs, the tune is on top in "
            f"{(above <= MOST_UNDER_LOUDEST).sum()} (the loudest other stem against it: median "
            f"{np.median(above):+.1f} LU, worst {above.max():+.1f}), and nothing is buried in "
            f"{(below <= MOST_UNDER_TUNE).sum()} (the softest: median {-np.median(below):+.1f} LU, "
            f"worst {-below.max():+.1f})",
            flush=True,
        )


def main(count=100, first=1):
    seeds = zip(range(int(first), int(first) + int(count)), cycle(style_names()), strict=False)
    report({f"{style} {seed}": descant.generate(style=style, seed=seed) for seed, style in seeds})


if __name__ == "__main__":
    main(*sys.argv[1:])
