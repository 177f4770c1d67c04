"""Ridge regression from a protein's description to the common terms, with exact leave-one-out predictions."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.task import Task

COMMON = 0.004  # the least frequency of a term that is modelled
RANDOM_UNITS = 800
PENALTY = 3000.0
_SPECIES = 30
_BLOCK = 4096

Description = Callable[[Ints], tuple[Floats, Floats]]
"""For some proteins: measures that also enter through random units, and measures that enter only linearly."""


def _inputs(model: dict[str, Any], task: Task, describe: Description, rows: Ints) -> Iterator[tuple[Ints, Floats]]:
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        rich, plain = ((values - mean) / scale for values, (mean, scale) in zip(describe(block), model["scales"], strict=True))
        species = task.taxa[block, None] == model["species"]
        units = np.maximum(np.hstack([rich, 3.0 * species]) @ model["projection"] + model["offsets"], 0)
        yield block, np.hstack([rich, 0.5 * plain, 2 * units, 10.0 * species, np.full((len(block), 1), 100.0)])


def fit(task: Task, describe: Description, practice: Ints) -> tuple[dict[str, Any], list[Floats]]:
    """The model, and for each aspect what it would predict for each practice protein without having seen it."""
    random, rows = np.random.RandomState(task.seed), task.training_rows
    taxa, counts = np.unique(task.taxa[rows], return_counts=True)
    species, sample = taxa[np.argsort(-counts, kind="stable")[:_SPECIES]], describe(rows[:: 1 + len(rows) // _BLOCK])
    width = sample[0].shape[1]
    projection = random.normal(size=(width + len(species), RANDOM_UNITS))
    kept = random.random(projection.shape) < min(1, 12 / width) ** 0.75  # each unit sees only some measures
    projection = projection * kept / np.sqrt(np.maximum(kept.sum(axis=0), 1))
    model: dict[str, Any] = {
        "scales": [(values.mean(axis=0), values.std(axis=0) + 1e-9) for values in sample],
        "species": species,
        "projection": projection,
        "offsets": random.normal(0, 0.5, RANDOM_UNITS),
        "terms": [np.flatnonzero((task.frequency >= COMMON) & (task.ontology.aspect_of == at)) for at in range(task.annotated.shape[1])],
    }
    labels: list[csr_array] = [task.propagated[:, terms].astype(float) for terms in model["terms"]]

    # Proteins that are annotated in the same aspects share their part of the Gram matrix.
    grams, moments = [0.0] * len(labels), [0.0] * len(labels)
    patterns, pattern_of = np.unique(task.annotated[rows], axis=0, return_inverse=True)
    for at, pattern in enumerate(patterns):
        for block, inputs in _inputs(model, task, describe, rows[pattern_of == at]):
            gram = inputs.T @ inputs
            for aspect in np.flatnonzero(pattern):
                grams[aspect] += gram
                moments[aspect] += labels[aspect][block].T @ inputs

    inputs = np.vstack([inputs for _, inputs in _inputs(model, task, describe, practice)])
    model["weights"], unseen = [], []
    for aspect, (gram, moment) in enumerate(zip(grams, moments, strict=True)):
        factor = cho_factor(gram + PENALTY * np.eye(inputs.shape[1]), lower=True)
        model["weights"].append(cho_solve(factor, (moment + np.zeros((len(model["terms"][aspect]), inputs.shape[1]))).T))
        seen, leverage = task.annotated[practice, aspect], np.zeros((len(practice), 1))
        leverage[seen, 0] = (solve_triangular(factor[0], inputs[seen].T, lower=True) ** 2).sum(axis=0)
        unseen.append((inputs @ model["weights"][aspect] - leverage * labels[aspect][practice].toarray()) / (1 - leverage))
    return model, unseen


def predict(model: dict[str, Any], task: Task, describe: Description, rows: Ints) -> list[Floats]:
    """For each aspect, proteins by the model's terms."""
    blocks = [[inputs @ weights for weights in model["weights"]] for _, inputs in _inputs(model, task, describe, rows)]
    return [np.vstack(parts) for parts in zip(*blocks, strict=True)]


def as_matrix(model: dict[str, Any], predicted: list[Floats], terms: int) -> csr_array:
    values, columns = np.hstack(predicted), np.concatenate(model["terms"])
    start = np.arange(len(values) + 1) * len(columns)
    return csr_array((values.ravel(), np.tile(columns.astype(np.int32), len(values)), start), (len(values), terms))
