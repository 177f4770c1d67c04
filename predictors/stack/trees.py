"""Gradient-boosted trees: grown by scikit-learn, then kept and applied as plain arrays."""

from typing import Any

import numpy as np
from numba import njit
from threadpoolctl import threadpool_limits

from cafabench.datasets.arrays import Floats, Ints
from cafabench.runtime.threads import in_order

WRONG_KEPT = 0.2  # most candidates are wrong, and a weighted sample of those teaches as much
LEAST_WORTH = 0.5  # likewise for those with a smaller chance of being right
SETTINGS = {
    "max_iter": 120,
    "learning_rate": 0.08,
    "max_leaf_nodes": 12,
    "min_samples_leaf": 200,
    "l2_regularization": 10.0,
    "max_features": 0.4,
    "max_bins": 63,
    "early_stopping": False,
}

Trees = dict[str, Any]


def fit(features: Floats, chance: Floats, seed: int) -> Trees:
    """A row with some `chance` of being right counts as right with that weight, and as wrong with the rest."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    draws, worth = np.random.RandomState(seed).random((2, len(chance))), np.maximum(chance, LEAST_WORTH)
    right, wrong = np.flatnonzero(draws[0] * worth < chance), np.flatnonzero((chance < 1) & (draws[1] < WRONG_KEPT))
    if not len(right) or not len(wrong):
        return {"base": float(np.log((chance.sum() + 0.5) / ((1 - chance).sum() + 0.5))), "roots": right[:0]}
    rows, weight = np.append(right, wrong), np.append(worth[right], (1 - chance[wrong]) / WRONG_KEPT)
    settings = SETTINGS | {"min_samples_leaf": min(200, 1 + len(rows) // 100)}
    model = HistGradientBoostingClassifier(random_state=seed, **settings)
    # OpenMP's threads meet at every node, which takes minutes if another program holds a core.
    with threadpool_limits(1, "openmp"):
        return as_arrays(model.fit(features[rows], np.arange(len(rows)) < len(right), weight))


def as_arrays(model: Any) -> Trees:
    """All trees' nodes end to end. An inner node's value is the mean of its leaves', for explanations."""
    trees = [tree.nodes for (tree,) in model._predictors]
    roots = np.cumsum([0, *map(len, trees)])
    nodes = np.concatenate(trees)
    children = np.column_stack([nodes["left"], nodes["right"]]) + np.repeat(roots[:-1], np.diff(roots))[:, None]
    value = nodes["value"].copy()
    for node in np.flatnonzero(~nodes["is_leaf"].astype(bool))[::-1]:
        value[node] = np.average(value[children[node]], weights=nodes["count"][children[node]])
    return {
        "base": float(model._baseline_prediction.item()),
        "roots": roots[:-1],
        "feature": np.where(nodes["is_leaf"], -1, nodes["feature_idx"]),
        "threshold": nodes["num_threshold"].copy(),
        "children": children,
        "value": value,
    }


def contributions(trees: Trees, features: Floats) -> Floats:
    """Rows by features: what each adds to the log-odds along the paths taken. The last column holds the rest."""
    added = np.zeros((len(features), features.shape[1] + 1))
    added[:, -1] = trees["base"]
    if len(trees["roots"]):
        nodes = (np.array(trees[name]) for name in ("roots", "feature", "threshold", "children", "value"))
        _descend(*nodes, np.array(features, np.float32, order="C"), added)
    return added


def probability(trees: Trees, features: Floats) -> Floats:
    blocks = np.array_split(features, 1 + len(features) // 20_000)
    log_odds = np.concatenate(list(in_order(lambda block: contributions(trees, block).sum(axis=1), blocks)))
    return np.asarray(1 / (1 + np.exp(-log_odds)))


@njit(nogil=True, cache=True)
def _descend(
    roots: Ints, feature: Ints, threshold: Floats, children: Ints, value: Floats, rows: Floats, added: Floats
) -> None:
    for row in range(len(rows)):
        for node in roots:
            added[row, -1] += value[node]
            while feature[node] >= 0:
                child = children[node, int(rows[row, feature[node]] > threshold[node])]
                added[row, feature[node]] += value[child] - value[node]
                node = child
