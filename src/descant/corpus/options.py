"""The options of `prepare`."""

from dataclasses import dataclass
from typing import Annotated

from descant.options import Help

Parquet = Annotated[bool, Help("Also write Parquet and a tokenizer, for Hugging Face.")]


@dataclass(frozen=True)
class CleanOptions:
    """Which pieces to keep, and what to do to each."""

    meter: Annotated[str | None, Help('Keep pieces wholly in these meters: "4/4, 3/4".')] = None
    instruments: Annotated[
        str | None, Help('Keep pieces that have all these instruments: "guitar, drums".')
    ] = None
    min_bars: Annotated[int | None, Help("Keep pieces of so many bars or more.", 0)] = None
    max_bars: Annotated[int | None, Help("Keep pieces of so many bars or fewer.", 1)] = None
    min_seconds: Annotated[float | None, Help("Keep pieces this long or longer.", 0)] = None
    max_seconds: Annotated[float | None, Help("Keep pieces this long or shorter.", 0)] = None
    grid: Annotated[bool, Help("Keep pieces that have a beat grid.")] = False
    no_grid: Annotated[bool, Help("Keep free performances, which have none.")] = False
    roles: Annotated[
        str | None, Help("Keep tracks of these roles: drums, bass, chords, lead, pad, counter.")
    ] = None
    quantize: Annotated[
        str | None, Help('Steps a quarter: 4 is sixteenths, and "4,3" adds eighth triplets.')
    ] = None
    transpose: Annotated[bool, Help("Move each piece to C major or A minor.")] = False


@dataclass(frozen=True)
class SplitOptions:
    """How to split the pieces, and how to augment those of the train split."""

    valid: Annotated[float, Help("Share of the pieces for the valid split.", 0, 1)] = 0.1
    test: Annotated[float, Help("Share of the pieces for the test split.", 0, 1)] = 0.1
    keep_duplicates: Annotated[bool, Help("Keep every copy, all in one split.")] = False
    augment: Annotated[int, Help("Variants to add of each train piece.", 0, 100)] = 0
    augment_pitch: Annotated[
        int | None, Help("Most semitones a variant moves: 5, or 0 with --transpose.", 0, 24)
    ] = None
    augment_tempo: Annotated[float, Help("Most its tempo changes, as a share.", 0, 0.9)] = 0.1
    augment_velocity: Annotated[int, Help("Most its velocities change.", 0, 126)] = 10
    seed: Annotated[int, Help("Seed of the splits and variants.", 0)] = 0
