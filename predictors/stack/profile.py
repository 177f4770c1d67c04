"""Each term from the evidence for all common terms, in every aspect: a kinase's homologues suggest phosphorylation.

This is kernel ridge regression, with a Gaussian kernel between the practice proteins' profiles of evidence.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.task import Task
from cafabench.predictors.stack import ridge
from cafabench.predictors.stack.evidence import Feature
from cafabench.predictors.stack.labels import early_terms

INPUT_TERMS = 1000
PENALTY = 1.5
OTHER_SPECIES = 0.8  # the kernel's factor between proteins of two species
_BLOCK = 1024


def profiles(task: Task, features: Sequence[Feature]) -> Floats:
    """For each target, the trusted evidence for the commonest terms, added up, and how much there is of each kind."""
    terms = np.concatenate(ridge.modelled_terms(task))
    terms = terms[np.argsort(-task.frequency[terms], kind="stable")[:INPUT_TERMS]]
    total, trusts = np.zeros((len(task.target_rows), len(terms))), []
    for feature in features:
        if (trust := feature.trust) is not None:
            total += csr_array(feature.values)[:, terms].toarray() * trust[:, task.ontology.aspect_of[terms]]
            trusts.append(4.5 * trust)
    return np.hstack([total * task.frequency[terms] ** -0.25, *trusts], dtype=np.float32)


def _distances(ours: Floats, theirs: Floats) -> Floats:
    """Squared."""
    found = ours @ (-2 * theirs.T)
    found += (ours**2).sum(axis=1)[:, None]
    found += (theirs**2).sum(axis=1)
    return found


def _kernel(model: dict[str, Any], inputs: Floats, taxa: Ints) -> Floats:
    found = _distances(inputs.astype(float), model["inputs"].astype(float))
    found /= -model["width"]
    np.exp(found, out=found)
    return np.multiply(found, OTHER_SPECIES, out=found, where=taxa[:, None] != model["taxa"])


def fit(task: Task, inputs: Floats, taxa: Ints) -> dict[str, Any]:
    """Learn from the task's targets, which are practice proteins."""
    sample = inputs[:: 1 + len(inputs) // _BLOCK].astype(float)
    model: dict[str, Any] = {"inputs": inputs, "taxa": taxa, "width": max(np.median(_distances(sample, sample)), 1e-6)}
    kernel, early = _kernel(model, inputs, taxa), early_terms(task, task.target_rows)
    means, weights = [], []
    for aspect, terms in enumerate(ridge.modelled_terms(task)):
        seen = task.annotated[task.target_rows, aspect]
        labels, ours = early[seen][:, terms].toarray(), kernel[np.ix_(seen, seen)].T
        ours[np.diag_indices_from(ours)] += PENALTY
        means.append(labels.sum(axis=0) / max(len(labels), 1))
        weights.append(np.zeros((len(inputs), len(terms)), np.float32))
        weights[-1][seen] = cho_solve(cho_factor(ours, overwrite_a=True), labels - means[-1])
    return model | {"means": np.concatenate(means), "weights": np.hstack(weights)}


def predict(model: dict[str, Any], inputs: Floats, taxa: Ints) -> Floats:
    """Targets by modelled terms."""
    blocks = (slice(start, start + _BLOCK) for start in range(0, len(inputs), _BLOCK))
    return np.vstack([model["means"] + _kernel(model, inputs[at], taxa[at]) @ model["weights"] for at in blocks])
