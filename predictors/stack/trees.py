"""Gradient-boosted trees: grown and explained by LightGBM, and applied without it, since it takes a second to load."""

from types import ModuleType
from typing import Any, TypedDict

import numpy as np

from cafabench.datasets.arrays import Floats, Ints
from cafabench.runtime.compiled import compiled
from cafabench.runtime.errors import Unavailable

TREES = 120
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
    feature: Ints  # -1 at a leaf
    value: Floats  # the threshold, or a leaf's log-odds
    left: Ints  # the child for values up to the threshold; the other child is the next node


def fit(features: Floats, chance: Floats, weight: Floats, seed: int) -> Forest:
    """Learn each row's `chance` of being right."""
    lightgbm = _lightgbm()
    settings = SETTINGS | {"seed": seed % 2**31, "min_data_in_leaf": min(200, 1 + len(chance) // 100)}
    booster = lightgbm.train(settings, lightgbm.Dataset(features, chance, weight=weight, params=settings), TREES)
    nodes: list[dict[str, Any]] = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    roots = np.arange(len(nodes))
    left = []
    for node in nodes:  # which grows, breadth first
        left.append(len(nodes))
        nodes += [node[side] for side in ("left_child", "right_child") if side in node]
    return Forest(
        text=booster.model_to_string(),
        roots=roots,
        feature=np.array([node.get("split_feature", -1) for node in nodes]),
        value=np.array([node.get("threshold", node.get("leaf_value")) for node in nodes], float),
        left=np.array(left),
    )


def probability(forest: Forest, features: Floats) -> Floats:
    log_odds = _log_odds(forest["roots"], forest["feature"], forest["value"], forest["left"], features)
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def contributions(forest: Forest, features: Floats) -> Floats:
    """Rows by features: what each adds to the log-odds, as SHAP values."""
    added = _lightgbm().Booster(model_str=forest["text"]).predict(features, pred_contrib=True, num_threads=1)
    return np.asarray(added[:, :-1])


@compiled
def _log_odds(roots: Ints, feature: Ints, value: Floats, left: Ints, rows: Floats) -> Floats:
    total = np.zeros(len(rows))
    for row in range(len(rows)):
        for node in roots:
            while feature[node] >= 0:
                node = left[node] if rows[row, feature[node]] <= value[node] else left[node] + 1
            total[row] += value[node]
    return total


def _lightgbm() -> ModuleType:
    try:
        import lightgbm
    except OSError as error:
        raise Unavailable(
            f"LightGBM cannot load ({error}). Install OpenMP: `apt install libgomp1`, or `brew install libomp`."
        ) from None
    return lightgbm
