"""How often the chords for a bare melody have the root that its lead sheet gives.

    python benchmarks/quality/tune_chords.py [SPLIT]

The chord symbols are taken out of each lead sheet of the split (by default test); the model finds
the key too. The figure is the share of half bars (whole bars in 3/4) with the sheet's root.
"""

import sys
from pathlib import Path

import numpy as np

from descant.score import Texts
from descant.theory.tune_chords import VOCABULARIES, chords_under, tune_key

sys.path.append(str(Path(__file__).parents[2] / "training"))
from tune_corpora import half_bar_chords, labelled_key, lead_sheets


def roots(sheet):
    return np.array([chord.root if chord else -1 for chord in half_bar_chords(sheet)])


def main():
    sheets = lead_sheets((sys.argv[1:] or ["test"])[0])
    hits = {name: [] for name in [*VOCABULARIES, "always the tonic"]}
    for sheet in sheets:
        real, bare = roots(sheet), sheet.replace(chords=Texts.none())
        for name in VOCABULARIES:
            found = roots(bare.replace(chords=chords_under(bare, vocabulary=name)))
            hits[name].append((found == real)[real >= 0])
        hits["always the tonic"].append(real[real >= 0] == tune_key(bare).tonic)
    for name, tunes in hits.items():
        by_tune = np.mean([tune.mean() for tune in tunes])
        print(f"{name}: {np.concatenate(tunes).mean():.1%} of half bars, {by_tune:.1%} by tune")
    right = sum(tune_key(sheet).scale == labelled_key(sheet).scale for sheet in sheets)
    print(f"the key that the chords suggest: {right} of {len(sheets)} tunes")


if __name__ == "__main__":
    main()
