"""How far to trust an output, judged by the candidates of held-out proteins.

Two figures answer two questions. `precision` is the chance that this one prediction is right. `cumulative_precision`,
which is the paper's estimate, is the share that is right among all predictions with this output or a higher one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from cafabench.datasets.arrays import Floats, Ints, Mask

DEGREE = 6
ENOUGH = 50  # a node needs more right predictions than this for curves of its own
_FEWEST = 10  # predictions above a threshold, for its precision to be worth fitting


@dataclass(frozen=True)
class Judged:
    """Candidates of which we know whether they are right."""

    term: Ints
    output: Floats
    right: Mask

    def where(self, keep: Mask) -> "Judged":
        return Judged(self.term[keep], self.output[keep], self.right[keep])


class Curve(NamedTuple):
    """Precision and sensitivity at each distinct output, from the highest down, taken as a threshold."""

    threshold: Floats
    precision: Floats
    sensitivity: Floats

    @classmethod
    def of(cls, output: Floats, right: Mask, positives: int | None = None) -> "Curve":
        """Sensitivity is a share of `positives`, by default the number of these candidates that are right."""
        negated, level = np.unique(-output, return_inverse=True)
        true_positives = np.cumsum(np.bincount(level, right))
        positives = int(right.sum()) if positives is None else positives
        return cls(-negated, true_positives / np.cumsum(np.bincount(level)), true_positives / max(positives, 1))

    @property
    def az(self) -> float:
        """The area under the precision-sensitivity curve, which is the paper's measure."""
        return float(self.precision @ np.diff(self.sensitivity, prepend=0))


def precision(under: csc_array, held_out: Judged, term: Ints, output: Floats) -> Floats:
    """The chance that each prediction is right. `under` is terms by normal-mode nodes.

    A term under several nodes gets the mean of their estimates. The terms under none share one curve.
    """
    total, estimates = np.zeros(len(term)), np.zeros(len(term))
    in_no_node = np.ones(under.shape[0], bool)
    for in_node in _well_tested_nodes(under, held_out):
        here = in_node[term]
        total[here] += _isotonic(held_out.where(in_node[held_out.term]), output[here])
        estimates[here] += 1
        in_no_node &= ~in_node
    others = held_out.where(in_no_node[held_out.term])
    fallback = _isotonic(others if others.right.sum() > ENOUGH else held_out, output)
    return np.asarray(np.divide(total, estimates, out=fallback, where=estimates > 0))


def cumulative_precision(under: csc_array, held_out: Judged, term: Ints, output: Floats) -> Floats:
    """The paper's estimate for each prediction. `under` is terms by normal-mode nodes.

    A term under several nodes gets the lowest of their estimates, and one under none that of the whole aspect.
    """
    lowest = np.full(len(term), np.inf)
    for in_node in _well_tested_nodes(under, held_out):
        here = in_node[term]
        lowest[here] = np.minimum(lowest[here], _polynomial(held_out.where(in_node[held_out.term]), output[here]))
    return np.where(np.isfinite(lowest), lowest, _polynomial(held_out, output))


def _well_tested_nodes(under: csc_array, held_out: Judged) -> Iterator[Mask]:
    """For each node with enough right predictions: which terms lie under it."""
    right_per_term = np.bincount(held_out.term, held_out.right, under.shape[0])
    for node in np.flatnonzero(right_per_term @ under > ENOUGH):
        yield under[:, [node]].toarray().ravel() > 0


def _isotonic(held_out: Judged, output: Floats) -> Floats:
    """The rising curve that best fits the share of right candidates at each output, read at `output`."""
    from scipy.optimize import isotonic_regression  # here, since every run imports every method

    if not len(held_out.output):
        return np.zeros(len(output))
    distinct, level = np.unique(held_out.output, return_inverse=True)
    right, cases = np.bincount(level, held_out.right), np.bincount(level)
    cases[-1] += 1  # one wrong case at the top, or a lucky few there would promise certainty
    return np.asarray(np.interp(output, distinct, isotonic_regression(right / cases, weights=cases).x))


def _polynomial(held_out: Judged, output: Floats) -> Floats:
    """A polynomial fitted to precision against the threshold, read at `output`."""
    if not len(held_out.output):
        return np.zeros(len(output))
    curve = Curve.of(held_out.output, held_out.right)
    low = curve.threshold[-1]
    high = np.sort(held_out.output)[-_FEWEST:][0]
    if high <= low:
        return np.full(len(output), held_out.right.mean())
    thresholds = np.linspace(low, high, 50)
    observed = curve.precision[np.searchsorted(-curve.threshold, -thresholds, "right") - 1]
    return np.asarray(np.polynomial.Polynomial.fit(thresholds, observed, DEGREE)(output.clip(low, high)).clip(0, 1))
