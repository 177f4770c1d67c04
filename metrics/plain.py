"""Fmax and Smin as plain functions, for dense arrays of one aspect that are already propagated."""

import numpy as np
from numpy.typing import ArrayLike

from cafabench.datasets.arrays import Floats
from cafabench.datasets.readers.matrices import DenseScores, Matrix, as_array
from cafabench.metrics.benchmark import Benchmark, sizes
from cafabench.metrics.measures import Observed
from cafabench.metrics.propagation import Graph
from cafabench.metrics.protocols import ALL, protocol_named
from cafabench.metrics.rows import group, group_dense
from cafabench.metrics.table import METRICS
from cafabench.runtime.errors import InputError


def fmax(y_true: ArrayLike, y_score: ArrayLike, *, step: float | str = 0.01) -> float:
    """CAFA's Fmax: the best harmonic mean of precision and recall over all thresholds.

    At a threshold, precision is the mean over the proteins with a prediction, and recall the mean over all. Nothing is
    propagated and every column is scored, so leave out the root. A protein without a true term is not scored.

    Args:
        y_true: Proteins by terms: 1 where the term is true, else 0.
        y_score: Proteins by terms: scores from 0 to 1, where 0 is no prediction.
        step: The step between thresholds, or `exact` for every distinct score.

    Returns:
        A number from 0 to 1; higher is better.

    Examples:
        >>> fmax([[1, 0, 1], [0, 1, 0]], [[0.9, 0.1, 0.6], [0.2, 0.8, 0.1]])
        1.0
    """
    return float(METRICS["fmax"].compute(_measures(y_true, y_score, None, step)))


def smin(y_true: ArrayLike, y_score: ArrayLike, weights: ArrayLike, *, step: float | str = 0.01) -> float:
    """CAFA's Smin: the least `sqrt(ru**2 + mi**2)` over all thresholds.

    `ru` is the mean weight of a protein's true terms that are not predicted, and `mi` that of its predicted terms that
    are not true. Nothing is propagated. A protein without a true term is not scored.

    Args:
        y_true: Proteins by terms: 1 where the term is true, else 0.
        y_score: Proteins by terms: scores from 0 to 1, where 0 is no prediction.
        weights: Each term's information accretion.
        step: The step between thresholds, or `exact` for every distinct score.

    Returns:
        A distance in the unit of `weights`; lower is better.

    Examples:
        >>> smin([[1, 1, 0, 0]], [[0.9, 0.3, 0.3, 0.8]], weights=[1, 9, 1, 1])
        2.0
    """
    return float(METRICS["smin"].compute(_measures(y_true, y_score, as_array(weights), step)))


def _measures(y_true: ArrayLike, y_score: ArrayLike, weights: Floats | None, step: float | str) -> Observed:
    """The measures on an ontology in which no term has a parent."""
    labels, scores = as_array(y_true), as_array(y_score)
    if labels.ndim != 2 or labels.shape != scores.shape:
        raise InputError(f"y_true and y_score must both be proteins by terms, not {labels.shape} and {scores.shape}.")
    proteins, terms = labels.shape
    protein, term = np.nonzero(labels)
    if not len(term) or (labels[protein, term] != 1).any():
        raise InputError("y_true must hold only 0 and 1, and at least one 1. It comes before y_score.")
    weights = np.zeros(terms) if weights is None else weights
    if weights.shape != (terms,) or not np.all(np.isfinite(weights) & (weights > -1e-9)):
        raise InputError(f"The weights must be {terms} numbers of at least 0, one for each term.")
    rows, columns = [f"row {row}" for row in range(proteins)], [f"column {column}" for column in range(terms)]
    scores = Matrix(scores, rows, columns).checked("y_score").values
    protocol = protocol_named("cafa", step=step)
    protocol.require_passing(scores.max(), "y_score")

    one_part = np.zeros(terms, np.int32)
    (truth,) = group([(protein, term, np.ones(len(term)))], proteins, one_part, 1)
    (predicted,) = group_dense(DenseScores(scores, np.arange(proteins), np.arange(terms)), proteins, one_part, 1)
    term_weights = np.stack([np.ones(terms), weights.clip(0)], axis=1, dtype=float)
    benchmark = Benchmark(
        aspect=ALL,
        subset=ALL,
        part=0,
        protocol=protocol,
        graph=Graph(np.zeros(terms + 1, np.uint32), np.empty(0, np.uint32), fill=False),
        truth=truth,
        known=truth.where(np.zeros(len(term), bool)),
        term_weights=term_weights,
        weighted=True,
        truth_sizes=sizes(truth, term_weights),
        eligible=np.ones(proteins, bool),
    )
    return Observed.of(benchmark, predicted)
