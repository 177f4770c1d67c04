"""The estimated precision of a prediction: a polynomial in the network's output, for each normal-mode node."""

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.predictors.gmup.learning import precision_sensitivity

DEGREE = 6
ENOUGH = 50  # a node needs more right predictions than this for a curve of its own
_FEWEST = 10  # predictions above a threshold, for its precision to be worth fitting


def fitted(output: Floats, right: Mask, at: Floats) -> Floats:
    """Fit precision against the threshold on some predictions, and read the curve `at` other outputs."""
    if not len(output):
        return np.zeros(len(at))
    outputs, precision, _ = precision_sensitivity(output, right * 1.0, ~right * 1.0)
    low, high = outputs[-1], np.sort(output)[-min(_FEWEST, len(output))]
    if high <= low:
        return np.full(len(at), right.mean())
    thresholds = np.linspace(low, high, 50)
    observed = precision[np.searchsorted(-outputs, -thresholds, "right") - 1]
    return np.asarray(np.polynomial.Polynomial.fit(thresholds, observed, DEGREE)(at.clip(low, high)).clip(0, 1))


def estimate(
    under: csr_array, term: Ints, output: Floats, held_term: Ints, held_output: Floats, held_right: Mask
) -> Floats:
    """The precision of predictions, from those made for held-out proteins. `under` is terms by nodes.

    A term under several nodes gets the lowest of their estimates, and one under none that of the whole aspect.
    """
    lowest = np.full(len(term), np.inf)
    for members in under.T.tocsr():
        inside = np.zeros(under.shape[0], bool)
        inside[members.indices] = True
        held, here = inside[held_term], inside[term]
        if held_right[held].sum() > ENOUGH:
            lowest[here] = np.minimum(lowest[here], fitted(held_output[held], held_right[held], output[here]))
    return np.where(np.isfinite(lowest), lowest, fitted(held_output, held_right, output))
