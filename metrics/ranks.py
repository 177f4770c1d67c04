"""A sorted list of scores, indexed so that finding a score's rank in it takes about one step."""

from typing import NamedTuple

import numpy as np

from cafabench.datasets.arrays import Floats, Ints
from cafabench.runtime.compiled import compiled


class SortedScores(NamedTuple):
    """Distinct scores in [0, 1], ascending.

    That range is cut into equal buckets, so that a binary search need look at only one bucket's scores.
    """

    scores: Floats  # with one more at the end, which no score reaches
    bucket_start: Ints  # for each bucket, its place in `scores`; then that of the score 1, and the end

    @classmethod
    def of(cls, scores: Floats) -> "SortedScores":
        buckets = max(4 * len(scores), 1024)
        sizes = np.bincount((scores * buckets).astype(np.int64) + 1, minlength=buckets + 2)
        return cls(np.append(scores, 2.0), np.cumsum(sizes).astype(np.uint32))


@compiled
def rank(scores: Floats, bucket_start: Ints, score: float) -> np.uint64:
    """How many of some `SortedScores` a score reaches. It takes their fields, since unpacking costs more than this."""
    bucket = np.uint64(np.uint32(score * (len(bucket_start) - 2)))
    low, high = np.uint64(bucket_start[bucket]), np.uint64(bucket_start[bucket + np.uint64(1)])
    while high - low > np.uint64(1):  # most buckets hold one score or none
        middle = (low + high) >> np.uint64(1)
        low, high = (middle, high) if scores[middle] <= score else (low, middle)
    return low + np.uint64((low < high) & (scores[low] <= score))


@compiled
def ranks(among: SortedScores, scores: Floats) -> Ints:
    """The `rank` of each of `scores`."""
    listed, bucket_start = among
    places = np.empty(len(scores), np.int32)
    for i in range(len(scores)):
        places[i] = rank(listed, bucket_start, scores[i])
    return places
