"""Gradient-boosted trees, by LightGBM. A forest is kept as LightGBM's text."""

from types import ModuleType

import numpy as np

from cafabench.datasets.arrays import Floats
from cafabench.runtime.errors import Unavailable

TREES = 150
# One thread for each forest: OpenMP's threads meet at every node, which takes minutes if another program holds a core.
# It also makes the forest the same on every machine.
SETTINGS = {
    "objective": "cross_entropy",
    "learning_rate": 0.07,
    "num_leaves": 16,
    "lambda_l2": 10.0,
    "feature_fraction": 0.4,
    "max_bin": 63,
    "bin_construct_sample_cnt": 50_000,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


def fit(features: Floats, chance: Floats, weight: Floats, seed: int) -> str:
    """Learn each row's `chance` of being right."""
    lightgbm = _lightgbm()
    settings = SETTINGS | {"seed": seed % 2**31, "min_data_in_leaf": min(200, 1 + len(chance) // 100)}
    rows = lightgbm.Dataset(features, chance, weight=weight, params=settings)
    return str(lightgbm.train(settings, rows, TREES).model_to_string())


def probability(forest: str, features: Floats) -> Floats:
    if not len(features):
        return np.zeros(0)
    return np.asarray(_lightgbm().Booster(model_str=forest).predict(features, num_threads=1))


def contributions(forest: str, features: Floats) -> Floats:
    """Rows by features: what each adds to the log-odds, as SHAP values."""
    added = _lightgbm().Booster(model_str=forest).predict(features, pred_contrib=True, num_threads=1)
    return np.asarray(added[:, :-1])


def _lightgbm() -> ModuleType:
    try:
        import lightgbm
    except OSError as error:
        raise Unavailable(
            f"LightGBM cannot load ({error}). Install OpenMP: `apt install libgomp1`, or `brew install libomp`."
        ) from None
    return lightgbm
