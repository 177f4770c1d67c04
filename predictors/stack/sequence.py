"""Terms from a protein's own description, without homologues: ridge regression over random rectified units."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.task import Task
from cafabench.predictors.stack import ridge
from cafabench.predictors.stack.labels import early_terms

UNITS = 800
PENALTY = 3000.0
_SPECIES = 30
_BLOCK = 4096

Description = Callable[[Ints], tuple[Floats, Floats]]
"""For some proteins: measures that also enter through the random units, and measures that enter only linearly."""


def _inputs(model: dict[str, Any], task: Task, describe: Description, rows: Ints) -> Iterator[tuple[Ints, Floats]]:
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        rich, plain = (
            (values - mean) / scale for values, (mean, scale) in zip(describe(block), model["scales"], strict=True)
        )
        species = task.taxa[block, None] == model["species"]
        units = np.maximum(np.hstack([rich, 3.0 * species]) @ model["projection"] + model["offsets"], 0)
        # The larger an input's scale, the less it is penalised.
        yield block, np.hstack([rich, 0.5 * plain, 2 * units, 10.0 * species, np.full((len(block), 1), 100.0)])


def fit(task: Task, describe: Description, with_species: bool) -> tuple[dict[str, Any], Floats]:
    """A model of all training proteins, and what it would predict for each target without having seen it."""
    random, rows = np.random.RandomState(task.seed), task.training_rows
    taxa, counts = np.unique(task.taxa[rows], return_counts=True)
    species = taxa[np.argsort(-counts, kind="stable")[: _SPECIES * with_species]]
    sample = describe(rows[:: 1 + len(rows) // _BLOCK])
    width = sample[0].shape[1]
    projection = random.normal(size=(width + len(species), UNITS))
    kept = random.random(projection.shape) < 0.2  # each unit sees only some measures
    model: dict[str, Any] = {
        "scales": [
            (values.mean(axis=0), np.where(values.std(axis=0) > 1e-6, values.std(axis=0), 1)) for values in sample
        ],
        "species": species,
        "projection": projection * kept / np.sqrt(np.maximum(kept.sum(axis=0), 1)),
        "offsets": random.normal(0, 0.5, UNITS),
    }
    inputs = np.vstack([inputs for _, inputs in _inputs(model, task, describe, task.target_rows)])
    early = early_terms(task)
    labels = [early[:, terms] for terms in ridge.modelled_terms(task)]
    grams = np.zeros((len(labels), inputs.shape[1], inputs.shape[1]))
    moments = [np.zeros((inputs.shape[1], part.shape[1])) for part in labels]

    # Proteins that are annotated in the same aspects share their part of the Gram matrices.
    patterns, pattern_of = np.unique(task.annotated[rows], axis=0, return_inverse=True)
    for at, pattern in enumerate(patterns):
        for block, values in _inputs(model, task, describe, rows[pattern_of == at]):
            grams[pattern] += values.T @ values
            for aspect in np.flatnonzero(pattern):
                moments[aspect] += (labels[aspect][block].T @ values).T

    seen = task.annotated[task.target_rows]
    parts = [
        ridge.solve(grams[at], moments[at], PENALTY, inputs, part[task.target_rows].toarray(), seen[:, at])
        for at, part in enumerate(labels)
    ]
    model["weights"], unseen = ridge.joined(parts)
    return model, unseen


def predict(model: dict[str, Any], task: Task, describe: Description) -> Floats:
    return np.vstack([inputs @ model["weights"] for _, inputs in _inputs(model, task, describe, task.target_rows)])
