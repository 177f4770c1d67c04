"""How much each protein moves the mean AUC, after DeLong, DeLong and Clarke-Pearson (1988).

A term's AUC is the mean, over its positives, of the share of negatives that each outranks, and likewise over its
negatives. To first order, counting a protein once more moves the AUC by its share's distance from that mean, divided
by the number on its side. Resampling these influences is thousands of times quicker than ranking every term anew.
"""

import numpy as np

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.metrics.curves import PLAIN
from cafabench.metrics.measures import Observed
from cafabench.metrics.propagation import propagate_rows
from cafabench.metrics.rows import Rows

_PROTEINS_AT_ONCE = 128  # are held with all their propagated terms


def auc_influence(observed: Observed) -> Floats:
    """For each member of the benchmark, how much the mean AUC grows if it is counted once more."""
    from scipy.sparse import csr_array, vstack

    benchmark, term_auc = observed.benchmark, observed.areas.term_auc
    rated = np.flatnonzero(~np.isnan(term_auc))
    weights = benchmark.protein_weights[benchmark.members, PLAIN]
    blocks = np.array_split(benchmark.members, len(weights) // _PROTEINS_AT_ONCE + 1)
    predicted = (propagate_rows(benchmark.graph, observed.predicted, block) for block in blocks)

    def rated_columns(rows: Rows) -> csr_array:
        return csr_array((rows.scores, rows.terms, rows.start), (rows.protein_count, len(term_auc)))[:, rated]

    matrices = [
        vstack([rated_columns(rows) for rows in predicted]).tocsc(),
        rated_columns(benchmark.truth)[benchmark.members].tocsc(),
        rated_columns(benchmark.known)[benchmark.members].tocsc(),
    ]
    influence = np.zeros(len(weights))
    for column, auc in enumerate(term_auc[rated]):
        scores, true, known = dense = np.zeros((3, len(weights)))
        for values, matrix in zip(dense, matrices, strict=True):
            entries = slice(matrix.indptr[column], matrix.indptr[column + 1])
            values[matrix.indices[entries]] = matrix.data[entries]
        positive, negative = true > 0, true + known == 0
        level = np.unique(scores, return_inverse=True)[1]
        for side, share in (
            (positive, _share_below(level, weights, negative)),
            (negative, 1 - _share_below(level, weights, positive)),
        ):
            influence[side] += weights[side] * (share[side] - auc) / weights[side].sum()
    return influence / len(rated)


def _share_below(level: Ints, weights: Floats, side: Mask) -> Floats:
    """For each protein, the share of those on one `side` whose score is lower. Ties count half."""
    shares = np.bincount(level, np.where(side, weights, 0)) / weights[side].sum()
    return (np.cumsum(shares) - shares / 2)[level]
