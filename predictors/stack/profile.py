"""Each term from the evidence for all common terms, in every aspect: a kinase's homologues suggest phosphorylation.

This is kernel ridge regression, with a Gaussian kernel between the practice proteins' profiles of evidence.
"""

from typing import TypedDict

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from cafabench.datasets.arrays import Floats

INPUT_TERMS = 1000
PENALTY = 1.5
TRUST_SCALE = 4.5
CLADE_SCALE = 5.0
RARITY = 0.35  # an input is divided by its term's frequency to this power
_SAMPLE = 500


class Kernel(TypedDict):
    inputs: Floats  # of the proteins that it learned from
    width: float
    means: Floats  # of each term
    weights: Floats  # those proteins by terms


def inputs(profiles: Floats, trusts: Floats, clades: Floats, frequency: Floats) -> Floats:
    """For each target: the evidence for the commonest terms, how much there is of each kind, and its clades."""
    commonest = np.argsort(-frequency, kind="stable")[:INPUT_TERMS]
    direction = clades / np.sqrt(np.maximum(clades.sum(axis=1, keepdims=True), 1))
    parts = profiles[:, commonest] * frequency[commonest] ** -RARITY, TRUST_SCALE * trusts, CLADE_SCALE * direction
    return np.hstack(parts, dtype=np.float32)


def fit(inputs: Floats, gains: Floats) -> Kernel:
    sample = inputs[:: 1 + len(inputs) // _SAMPLE]
    width = max(float(np.median(_squared_distances(sample, sample))), 1e-6)
    similarity = _similarity(inputs, inputs, width)
    similarity[np.diag_indices_from(similarity)] += PENALTY
    means = gains.mean(axis=0, dtype=float)
    # In LAPACK's order, so that neither matrix is copied.
    factor = cho_factor(similarity.T, overwrite_a=True, check_finite=False)
    weights = cho_solve(factor, np.subtract(gains, means, order="F"), overwrite_b=True, check_finite=False)
    return Kernel(inputs=inputs, width=width, means=means, weights=weights.astype(np.float32))


def predict(model: Kernel, inputs: Floats) -> Floats:
    """Targets by the terms that were fitted."""
    return np.asarray(model["means"] + _similarity(inputs, model["inputs"], model["width"]) @ model["weights"])


def _similarity(ours: Floats, theirs: Floats, width: float) -> Floats:
    similarity = _squared_distances(ours, theirs)
    similarity /= -width
    return np.asarray(np.exp(similarity, out=similarity))


def _squared_distances(ours: Floats, theirs: Floats) -> Floats:
    left = ours.astype(float)
    right = left if theirs is ours else theirs.astype(float)  # a product with itself takes half the time
    distances = left @ right.T
    distances *= -2
    distances += (left**2).sum(axis=1)[:, None]
    distances += (right**2).sum(axis=1)
    return np.asarray(distances)
