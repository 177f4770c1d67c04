"""Sorted lists of scores, indexed so that placing a score among them takes about one step."""

from typing import NamedTuple

import numpy as np
from numba import njit

from cafabench.datasets.arrays import Floats, Ints


class Ladders(NamedTuple):
    """Several ascending lists of distinct values in [0, 1], end to end.

    Each list cuts [0, 1] into equal buckets. `first[offset[k] + b]` is where list k's bucket b starts in `values`.
    """

    values: Floats
    offset: Ints
    first: Ints

    @classmethod
    def of(cls, values: Floats, sizes: Ints, least_buckets: int = 1) -> "Ladders":
        buckets = np.maximum(4 * sizes, least_buckets)
        offset = np.concatenate([[0], np.cumsum(buckets + 2)])  # one more for the score 1, and one to end it
        ladder = np.repeat(np.arange(len(sizes)), sizes)
        counts = np.bincount(offset[ladder] + (values * buckets[ladder]).astype(np.int64) + 1, minlength=offset[-1])
        return cls(np.append(values, 2.0), offset.astype(np.uint32), np.cumsum(counts).astype(np.uint32))


@njit(inline="always")
def place(values: Floats, offset: Ints, first: Ints, ladder: int, score: float) -> np.uint64:
    """The position in `values` after the last of one list's values that is at most `score`."""
    bucket = offset[ladder] + np.uint64(score * (offset[ladder + 1] - offset[ladder] - 2))
    low, high = np.uint64(first[bucket]), np.uint64(first[bucket + np.uint64(1)])
    while high - low > np.uint64(1):
        middle = (low + high) >> np.uint64(1)
        low, high = (middle, high) if values[middle] <= score else (low, middle)
    return low + np.uint64((low < high) & (values[low] <= score))
