"""Learning which evidence vectors are right, with the network or with a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cafabench.datasets.arrays import Floats, Ints
from cafabench.predictors.gmup import network
from cafabench.runtime.errors import InputError

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

HIDDEN_SIZES = (4, 6, 8, 12, 16)
BALANCES = (2, 4, 8, 16, 32, 64)

Model = Callable[[Floats], Floats]


class Tally(NamedTuple):
    """How many right and how many wrong candidates have each evidence vector, or each output."""

    right: Floats
    wrong: Floats

    @property
    def total(self) -> Floats:
        return self.right + self.wrong


def learn(counts: Ints, tally: Tally, classifier: str, hidden: int, balance: float, seed: int) -> Floats:
    """The output, from 0 to 1, for each vector in `counts`, as learned from `tally`.

    A right candidate counts `balance` times.
    """
    inputs = np.log1p(counts.astype(float))
    seen = tally.total > 0
    balanced = Tally(balance * tally.right[seen], tally.wrong[seen])
    if not balanced.right.any():
        return np.zeros(len(counts))
    if not balanced.wrong.any():
        return np.ones(len(counts))
    if classifier == "network":
        return _network(inputs[seen], balanced, hidden, seed)(inputs)
    if classifier == "svm":
        return _svm(inputs[seen], balanced, seed)(inputs)
    return _fitted(_scikit_classifier(classifier, seed), inputs[seen], balanced)(inputs)


def _network(inputs: Floats, tally: Tally, hidden: int, seed: int) -> Model:
    weights = network.train(network.with_bias(inputs), tally.right / tally.total, tally.total, hidden, seed)
    return lambda inputs: network.output(weights, network.with_bias(inputs)).clip(0, 1)


def _svm(inputs: Floats, tally: Tally, seed: int) -> Model:
    """A linear machine on an approximate RBF kernel. The exact kernel would take hours on this many vectors."""
    from sklearn.kernel_approximation import Nystroem
    from sklearn.svm import LinearSVC

    kernel = Nystroem(n_components=min(100, len(inputs)), random_state=seed).fit(inputs)
    model = _fitted(LinearSVC(dual=False), kernel.transform(inputs), tally)
    return lambda inputs: model(kernel.transform(inputs))


def _scikit_classifier(name: str, seed: int) -> BaseEstimator:
    from sklearn.utils import all_estimators
    from sklearn.utils.validation import has_fit_parameter

    kind = dict(all_estimators("classifier")).get(name)
    if kind is None or not has_fit_parameter(kind, "sample_weight"):
        raise InputError(f"{name} is not `network`, `svm`, or a scikit-learn classifier that takes sample weights.")
    classifier = kind()
    if "random_state" in classifier.get_params():
        classifier.set_params(random_state=seed)
    return classifier


def _fitted(classifier: BaseEstimator, inputs: Floats, tally: Tally) -> Model:
    """Each vector enters once as a right case and once as a wrong one, weighted by how often it is either."""
    from scipy.special import expit

    weights = np.concatenate([tally.right, tally.wrong])
    labels = np.repeat([1, 0], len(inputs))
    occurs = weights > 0
    classifier.fit(np.vstack([inputs, inputs])[occurs], labels[occurs], sample_weight=weights[occurs])
    if hasattr(classifier, "predict_proba"):
        return lambda inputs: np.asarray(classifier.predict_proba(inputs)[:, 1])
    return lambda inputs: np.asarray(expit(classifier.decision_function(inputs)))
