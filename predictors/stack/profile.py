"""Each term from the evidence for all common terms, in every aspect: a kinase's homologues suggest phosphorylation."""

from collections.abc import Sequence

import numpy as np

from cafabench.datasets.arrays import Floats
from cafabench.datasets.task import Hits, Task
from cafabench.predictors.stack import ridge

INPUT_TERMS = 1000
PENALTY = 60.0
_HALF_TRUST = 100  # the total of bit scores at which votes count half


def profile(task: Task, hits: Hits | None, predicted: Sequence[Floats]) -> Floats:
    """For each target: its hits' votes for the commonest terms, and what the sequence models predict for them."""
    terms = np.concatenate(ridge.modelled_terms(task))
    chosen = np.sort(np.argsort(-task.frequency[terms], kind="stable")[:INPUT_TERMS])
    parts = [np.full((len(task.target_rows), 1), 10.0)]
    if predicted:
        parts.append(np.mean([values[:, chosen] for values in predicted], axis=0))
    if hits:
        weights = hits.matrix(hits.bitscore)
        amount = weights @ task.annotated
        votes = (weights @ task.propagated[:, terms[chosen]]).toarray()
        parts += [
            votes / (amount + _HALF_TRUST)[:, task.ontology.aspect_of[terms[chosen]]],
            3 * amount / (amount + _HALF_TRUST),
        ]
    return np.hstack(parts)


def fit(task: Task, inputs: Floats) -> tuple[Floats, Floats]:
    """Weights learned from the task's targets, which are practice proteins, and leave-one-out predictions."""
    parts = []
    for aspect, terms in enumerate(ridge.modelled_terms(task)):
        seen, labels = task.annotated[task.target_rows, aspect], task.propagated[task.target_rows][:, terms]
        known = inputs[seen]
        parts.append(ridge.solve(known.T @ known, (labels[seen].T @ known).T, PENALTY, inputs, labels.toarray(), seen))
    return ridge.joined(parts)
