"""Gradient-boosted trees: grown and explained by LightGBM, and applied without it, since it takes a second to load."""

from types import ModuleType
from typing import Any, TypedDict

import numpy as np

from cafabench.datasets.arrays import Floats, Ints
from cafabench.runtime.compiled import compiled
from cafabench.runtime.errors import Unavailable

TREES = 120
_IN_STEP = 16
# One thread for each forest: OpenMP's threads meet at every node, which takes minutes if another program holds a core.
# It also makes the forest the same on every machine.
SETTINGS = {
    "objective": "cross_entropy",
    "learning_rate": 0.09,
    "num_leaves": 20,
    "lambda_l2": 10.0,
    "feature_fraction": 0.4,
    "max_bin": 63,
    "bin_construct_sample_cnt": 50_000,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


class Forest(TypedDict):
    """LightGBM's model, and all its trees' nodes end to end."""

    text: str
    roots: Ints
    feature: Ints
    threshold: Floats  # infinite at a leaf
    left: Ints  # the child for values up to the threshold, followed by the other child; a leaf leads to itself
    log_odds: Floats  # at a leaf


def fit(features: Floats, chance: Floats, weight: Floats, seed: int) -> Forest:
    """Learn each row's `chance` of being right."""
    lightgbm = _lightgbm()
    settings = SETTINGS | {"seed": seed % 2**31, "min_data_in_leaf": min(200, 1 + len(chance) // 100)}
    booster = lightgbm.train(settings, lightgbm.Dataset(features, chance, weight=weight, params=settings), TREES)
    nodes: list[dict[str, Any]] = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    roots = np.arange(len(nodes), dtype=np.uint32)
    left = []
    for number, node in enumerate(nodes):  # the list grows, breadth first
        if "left_child" in node:
            left.append(len(nodes))
            nodes += node["left_child"], node["right_child"]
        else:
            left.append(number)
    return Forest(
        text=booster.model_to_string(),
        roots=roots,
        feature=np.array([node.get("split_feature", 0) for node in nodes], np.uint32),
        threshold=np.array([node.get("threshold", np.inf) for node in nodes], float),
        left=np.array(left, np.uint32),
        log_odds=np.array([node.get("leaf_value", 0) for node in nodes], float),
    )


def probability(forest: Forest, features: Floats) -> Floats:
    nodes = forest["roots"], forest["feature"], forest["threshold"], forest["left"], forest["log_odds"]
    return np.asarray(1 / (1 + np.exp(-_sum_of_leaves(features, *nodes))))


def contributions(forest: Forest, features: Floats) -> Floats:
    """Rows by features: what each adds to the log-odds, as SHAP values."""
    added = _lightgbm().Booster(model_str=forest["text"]).predict(features, pred_contrib=True, num_threads=1)
    return np.asarray(added[:, :-1])


@compiled
def _sum_of_leaves(rows: Floats, roots: Ints, feature: Ints, threshold: Floats, left: Ints, log_odds: Floats) -> Floats:
    """Several rows go down a tree in step, which is far quicker than one at a time: no branch has to be guessed."""
    total = np.zeros(len(rows))
    reached = np.empty(_IN_STEP, np.uint32)
    for first in range(0, len(rows), _IN_STEP):
        block = rows[first : first + _IN_STEP]
        for root in roots:
            reached[:] = root
            moved = True
            while moved:
                moved = False
                for row in range(len(block)):
                    node = reached[row]
                    reached[row] = left[node] + np.uint32(block[row, feature[node]] > threshold[node])
                    moved |= reached[row] != node
            for row in range(len(block)):
                total[first + row] += log_odds[reached[row]]
    return total


def _lightgbm() -> ModuleType:
    try:
        import lightgbm
    except OSError as error:
        raise Unavailable(
            f"LightGBM cannot load ({error}). Install OpenMP: `apt install libgomp1`, or `brew install libomp`."
        ) from None
    return lightgbm
