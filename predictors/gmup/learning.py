"""Learning which evidence vectors are right, with the network or with a scikit-learn classifier."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cafabench.datasets.arrays import Floats, Ints
from cafabench.predictors.gmup import network
from cafabench.runtime.errors import InputError

HIDDEN_SIZES = (4, 6, 8, 12, 16)
BALANCES = (2, 4, 8, 16, 32, 64)

Model = Callable[[Ints], Floats]


def fit(counts: Ints, right: Floats, wrong: Floats, classifier: str, hidden: int, balance: float, seed: int) -> Model:
    """A model from vectors, each seen `right` and `wrong` times. Right cases count `balance` times."""
    seen = right + wrong > 0
    inputs, right, wrong = np.log1p(counts[seen].astype(float)), balance * right[seen], wrong[seen]
    if not right.any() or not wrong.any():
        return lambda counts: np.full(len(counts), float(right.any()))
    if classifier == "network":
        weights = network.train(network.with_bias(inputs), right / (right + wrong), right + wrong, hidden, seed)
        return lambda counts: network.output(weights, network.with_bias(np.log1p(counts.astype(float)))).clip(0, 1)

    from scipy.special import expit

    features, model = _scikit(classifier, inputs, seed)
    weight = np.concatenate([right, wrong])
    rows, labels = np.tile(np.arange(len(inputs)), 2)[weight > 0], np.repeat([1, 0], len(inputs))[weight > 0]
    model.fit(features(inputs)[rows], labels, sample_weight=weight[weight > 0])

    def predict(counts: Ints) -> Floats:
        values = features(np.log1p(counts.astype(float)))
        return np.asarray(
            model.predict_proba(values)[:, 1]
            if hasattr(model, "predict_proba")
            else expit(model.decision_function(values))
        )

    return predict


def _scikit(name: str, inputs: Floats, seed: int) -> tuple[Callable[[Floats], Floats], Any]:
    from sklearn.kernel_approximation import Nystroem
    from sklearn.svm import LinearSVC
    from sklearn.utils import all_estimators
    from sklearn.utils.validation import has_fit_parameter

    if name == "svm":  # an exact kernel would take hours on this many vectors
        kernel = Nystroem(n_components=min(100, len(inputs)), random_state=seed).fit(inputs)
        return kernel.transform, LinearSVC(dual=False)
    kind = dict(all_estimators("classifier")).get(name)
    if kind is None or not has_fit_parameter(kind, "sample_weight"):
        raise InputError(f"{name} is not `network`, `svm`, or a scikit-learn classifier that takes sample weights.")
    model = kind()
    return lambda values: values, model.set_params(
        **({"random_state": seed} if "random_state" in model.get_params() else {})
    )


def precision_sensitivity(output: Floats, right: Floats, wrong: Floats) -> tuple[Floats, Floats, Floats]:
    """The distinct outputs from the highest down, with the precision and sensitivity of all at or above each."""
    seen = right + wrong > 0
    distinct, level = np.unique(-output[seen], return_inverse=True)
    found, false = (np.cumsum(np.bincount(level, times[seen], len(distinct))) for times in (right, wrong))
    return -distinct, found / (found + false), found / max(right.sum(), 1)


def az(output: Floats, right: Floats, wrong: Floats) -> float:
    """The area under the precision-sensitivity curve."""
    _, precision, sensitivity = precision_sensitivity(output, right, wrong)
    return float(precision @ np.diff(sensitivity, prepend=0))
