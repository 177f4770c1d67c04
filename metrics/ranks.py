"""Sorted lists of scores, indexed so that finding a score's rank in one takes about one step."""

from typing import NamedTuple

import numpy as np

from cafabench.datasets.arrays import Floats, Ints
from cafabench.runtime.compiled import compiled


class SortedScores(NamedTuple):
    """Several ascending lists of distinct scores in [0, 1], end to end.

    Each list cuts [0, 1] into equal buckets, so that a binary search need look at only one bucket's scores.
    """

    scores: Floats
    first_bucket: Ints  # for each list, its place in `bucket_start`
    bucket_start: Ints  # for each bucket, its place in `scores`

    @classmethod
    def of(cls, scores: Floats, lengths: Ints, least_buckets: int) -> "SortedScores":
        buckets = np.maximum(4 * lengths, least_buckets)
        first_bucket = np.concatenate([[0], np.cumsum(buckets + 2)])  # one more for the score 1, and one to end it
        list_of = np.repeat(np.arange(len(lengths)), lengths)
        bucket = first_bucket[list_of] + (scores * buckets[list_of]).astype(np.int64)
        bucket_start = np.cumsum(np.bincount(bucket + 1, minlength=first_bucket[-1]))
        above_all = 2.0  # so that `rank` may look one place past the end
        return cls(np.append(scores, above_all), first_bucket.astype(np.uint32), bucket_start.astype(np.uint32))

    @classmethod
    def single(cls, scores: Floats) -> "SortedScores":
        """One list, in which a score's rank is the number of `scores` that it reaches."""
        return cls.of(scores, np.array([len(scores)]), least_buckets=1024)


# These take the fields of `SortedScores` apart, since unpacking them at each call would cost more than the search.


@compiled
def rank(scores: Floats, first_bucket: Ints, bucket_start: Ints, which: int, score: float) -> np.uint64:
    """The place in `scores` after the last score of list `which` that is at most `score`."""
    bucket = bucket_of(first_bucket, which, score)
    return rank_between(scores, np.uint64(bucket_start[bucket]), np.uint64(bucket_start[bucket + np.uint64(1)]), score)


@compiled
def bucket_of(first_bucket: Ints, which: int, score: float) -> np.uint64:
    buckets = first_bucket[np.uint64(which + 1)] - first_bucket[which] - 2
    return np.uint64(first_bucket[which] + np.uint32(score * buckets))


@compiled
def rank_between(scores: Floats, low: np.uint64, high: np.uint64, score: float) -> np.uint64:
    """A binary search of `scores[low:high]`, which is mostly one score or none."""
    while high - low > np.uint64(1):
        middle = (low + high) >> np.uint64(1)
        low, high = (middle, high) if scores[middle] <= score else (low, middle)
    return low + np.uint64((low < high) & (scores[low] <= score))


@compiled
def _ranks(single: SortedScores, scores: Floats, places: Ints) -> None:
    listed, first_bucket, bucket_start = single
    for i in range(len(scores)):
        places[i] = rank(listed, first_bucket, bucket_start, 0, scores[i])


def ranks(single: SortedScores, scores: Floats) -> Ints:
    """The rank of each of `scores` in a single list."""
    places = np.empty(len(scores), np.int32)
    _ranks(single, scores, places)
    return places
