"""A blend's weights: as given, or searched for."""

import math
from collections.abc import Callable, Sequence
from functools import cache

from cafabench.runtime.errors import InputError

PARTS = 10  # fitted weights are tenths: a finer search mostly fits the validation part's noise
Parts = tuple[int, ...]


def normalised(weights: Sequence[float], count: int) -> list[float]:
    """Weights for `count` methods, scaled to sum to 1."""
    if len(weights) != count:
        raise InputError(f"There are {count} methods and {len(weights)} weights. Give one weight for each, in order.")
    if not (all(0 <= weight < math.inf for weight in weights) and any(weights)):
        raise InputError(f"Weights must be 0 or more, and not all 0. These are {', '.join(map(str, weights))}.")
    return [weight / sum(weights) for weight in weights]


def fitted(count: int, loss: Callable[[list[float]], float]) -> list[float]:
    """Weights with a low `loss`, found greedily.

    Ten times over, the method that helps most gets one more part. Parts then move from one method to another for as
    long as that helps. The result is never worse than the best method alone, or than equal weights.
    """

    @cache
    def loss_of(parts: Parts) -> float:
        return loss(normalised(parts, count))

    def adding(parts: Parts, method: int, amount: int = 1) -> Parts:
        return (*parts[:method], parts[method] + amount, *parts[method + 1 :])

    methods = range(count)
    nothing = (0,) * count
    parts = nothing
    for _ in range(PARTS):
        parts = min((adding(parts, method) for method in methods), key=loss_of)
    while True:
        moves = [adding(adding(parts, giver, -1), taker) for giver in methods if parts[giver] for taker in methods]
        if loss_of(best := min(moves, key=loss_of)) >= loss_of(parts):
            break
        parts = best
    equal = (1,) * count
    alone = [adding(nothing, method) for method in methods]
    return normalised(min([equal, *alone, parts], key=loss_of), count)
