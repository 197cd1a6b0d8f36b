"""The overlap of two samples' distributions."""

import math

import numpy as np
from numpy.typing import ArrayLike


def overlap(ours: ArrayLike, theirs: ArrayLike) -> float:
    """The area that the histograms of two samples share: 1 if they are alike, 0 if apart.

    The bins are quantiles of an even mix of both, so outliers and units play no part. There are
    about as many as the root of the smaller sample's size, from 4 to 20. NaNs are left out, and
    a sample of fewer than two values gives NaN.

    >>> overlap([1, 2, 3, 4], [4, 3, 2, 1]), overlap([1, 2, 3], [7, 8])
    (1.0, 0.0)
    """
    samples = [np.asarray(each, np.float64) for each in (ours, theirs)]
    samples = [sample[np.isfinite(sample)] for sample in samples]
    if (size := min(map(len, samples))) < 2:
        return math.nan
    values = np.unique(np.concatenate(samples))
    shares = [np.bincount(values.searchsorted(s), minlength=len(values)) / len(s) for s in samples]
    mix = (shares[0] + shares[1]) / 2
    count = 2 * min(max(round(math.sqrt(size) / 2), 2), 10)  # even, so one edge is the median
    bins = ((mix.cumsum() - mix / 2) * count).astype(np.int64)
    return round(float(np.minimum(*(np.bincount(bins, each) for each in shares)).sum()), 12)
