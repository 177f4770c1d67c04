"""Terms from a protein's own description, without homologues: ridge regression over random rectified units."""

from typing import TypedDict

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.task import Task
from cafabench.predictors.stack.labels import early_terms

UNITS = 500
PENALTY = 3000.0
_BLOCK = 4096


class Regression(TypedDict):
    mean: Floats  # of each measure in the description
    scale: Floats
    projection: Floats  # measures and clades by units
    offsets: Floats
    weights: Floats  # inputs by terms


def fit(task: Task, measures: Floats, clades: Floats, terms: Ints, practice: Ints) -> tuple[Regression, Floats]:
    """A model of `terms`, and what it would predict for each `practice` protein without having seen it.

    `measures` and `clades` have a row for each training protein.
    """
    random = np.random.RandomState(task.seed)
    projection = random.normal(size=(measures.shape[1] + clades.shape[1], UNITS))
    connected = random.random(projection.shape) < 0.2  # each unit sees only some measures
    deviation = measures.std(axis=0, dtype=float)
    model = Regression(
        mean=measures.mean(axis=0, dtype=float),
        scale=np.where(deviation > 1e-6, deviation, 1),
        projection=projection * connected / np.sqrt(np.maximum(connected.sum(axis=0), 1)),
        offsets=random.normal(0, 0.5, UNITS),
        weights=np.zeros(0),
    )
    labels = early_terms(task.ontology, task.labels[task.training_rows])[:, terms]
    annotated = task.annotated[task.training_rows]
    practising = np.searchsorted(task.training_rows, practice)
    practice_inputs = _inputs(model, measures[practising], clades[practising])
    width = practice_inputs.shape[1]

    # X'X for each aspect, and X'Y. Proteins that are annotated in the same aspects share their part of X'X.
    grams = np.zeros((annotated.shape[1], width, width))
    moments = np.zeros((len(terms), width))
    patterns, pattern_of = np.unique(annotated, axis=0, return_inverse=True)
    for number, pattern in enumerate(patterns):
        alike = np.flatnonzero(pattern_of == number)
        for block in np.array_split(alike, 1 + len(alike) // _BLOCK):
            inputs = _inputs(model, measures[block], clades[block])
            grams[pattern] += inputs.T @ inputs
            moments += labels[block].T.tocsr() @ inputs

    model["weights"] = np.zeros((width, len(terms)))
    unseen = np.zeros((len(practice), len(terms)), np.float32)
    for aspect, gram in enumerate(grams):
        ours = task.ontology.aspect_of[terms] == aspect
        answers = labels[practising][:, ours].toarray()
        model["weights"][:, ours], unseen[:, ours] = solve(
            gram, moments[ours].T, practice_inputs, answers, annotated[practising, aspect]
        )
    return model, unseen


def solve(gram: Floats, moment: Floats, inputs: Floats, labels: Floats, seen: Mask) -> tuple[Floats, Floats]:
    """The weights, from X'X and X'Y; and the predictions for `inputs`, as if each row that was `seen` had not been."""
    factor = cho_factor(gram + PENALTY * np.eye(len(gram)), lower=True)
    weights = cho_solve(factor, moment)
    leverage = np.zeros((len(inputs), 1))
    leverage[seen, 0] = (solve_triangular(factor[0], inputs[seen].T, lower=True) ** 2).sum(axis=0)
    return weights, (inputs @ weights - leverage * labels) / (1 - leverage)


def predict(model: Regression, measures: Floats, clades: Floats) -> Floats:
    """Proteins by the terms that were fitted."""
    return np.asarray(_inputs(model, measures, clades) @ model["weights"], np.float32)


def _inputs(model: Regression, measures: Floats, clades: Floats) -> Floats:
    standard = (measures - model["mean"]) / model["scale"]
    units = np.maximum(np.hstack([standard, 2 * clades]) @ model["projection"] + model["offsets"], 0)
    # The larger an input's scale, the less it is penalised.
    return np.hstack([standard, 2 * units, 10 * clades, np.full((len(measures), 1), 100.0)])
