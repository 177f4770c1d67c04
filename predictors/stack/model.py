"""Training the stack on practice proteins, and applying it to targets."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.embeddings import embeddings, needed_rows
from cafabench.datasets.task import INTERACTIONS, Task
from cafabench.metrics.propagation import propagate
from cafabench.predictors import esm
from cafabench.predictors.stack import composition, evidence, profile, ridge, sequence, trees
from cafabench.predictors.stack.candidates import Candidates, candidates
from cafabench.predictors.stack.evidence import Feature

KINDS = ("homology", "smiss", "networks", "known", "species", "sequence", "profile")
MOST_VISIBLE = 0.7  # some practice proteins always go without partners and known terms, as new sequences do

Model = dict[str, Any]


def _descriptions(task: Task, model: Model) -> Iterator[tuple[str, sequence.Description]]:
    if "sequence" in model["kinds"]:
        yield "sequence", lambda rows: composition.describe(task.sequences(rows))
    if model["embeddings"]:
        known = needed_rows(task)
        vectors = embeddings(task, known, model["embeddings"])
        yield "embedding", lambda rows: (vectors[np.searchsorted(known, rows)], np.zeros((len(rows), 0)))


def _features(task: Task, model: Model, search: str, visible: dict[str, Mask], learning: bool) -> Iterator[Feature]:
    """While `learning`, this also fits the linear models, and adds them to `model`."""
    kinds = model["kinds"]
    hits = evidence.usable_hits(task, search)
    if "homology" not in kinds:
        hits = hits.where(np.zeros(len(hits.query), bool))
    else:
        yield from evidence.homology(task, hits)
    if "smiss" in kinds:
        yield from evidence.smiss(task, hits)
    if {"smiss", "homology", "networks"} <= set(kinds):
        yield evidence.net_score(task, search, learning)
    if "networks" in kinds:
        yield from evidence.networks(task, hits, visible["networks"])
    if "known" in kinds:
        yield from evidence.known_terms(task, visible["known"])
    if model["embeddings"]:
        yield from evidence.votes(
            task, "embedding", "votes of embedding neighbours", esm.neighbours(task, model["embeddings"], 30), 0.1
        )

    predicted = []
    for kind, describe in _descriptions(task, model):
        if learning:
            model[kind], values = sequence.fit(task, describe, "species" in kinds)
        predicted.append(values if learning else sequence.predict(model[kind], task, describe))
        yield Feature(kind, f"regression on the {kind}", ridge.as_matrix(task, predicted[-1]), 0.1)
    if "profile" in kinds:
        inputs = profile.profile(task, hits, predicted)
        if learning:
            model["profile"], values = profile.fit(task, inputs)
        yield Feature(
            "profile",
            "regression on all terms' evidence",
            ridge.as_matrix(task, values if learning else inputs @ model["profile"]),
            0.1,
        )


def train(task: Task, kinds: tuple[str, ...], embeddings: str, search: str) -> Model:
    rows = np.intersect1d(task.practice_rows, task.training_rows)
    practice, model = task.with_targets(rows), dict[str, Any](kinds=kinds, embeddings=embeddings)

    # Practice proteins are better connected and better known than targets, so some of them have that hidden.
    random = np.random.RandomState(task.seed)
    degree = sum(
        (np.diff(one.matrix.indptr) for one in task.networks if one.kind in INTERACTIONS),
        np.zeros(len(task.taxa)),
    )
    shares = {
        "networks": np.mean(degree[task.target_rows] > 0) / np.mean(degree[rows] > 0) if degree[rows].any() else 1,
        "known": task.annotated[task.target_rows].any(axis=1).mean(),
    }
    visible = {kind: random.random(len(rows)) < min(share, MOST_VISIBLE) for kind, share in shares.items()}

    features = _features(practice, model, search, visible, learning=True)
    table = candidates(
        practice,
        list(features),
        evidence.frequencies(practice, "species" in kinds, practising=True),
        task.annotated[rows],
    )
    right = table.values_of(task.propagated[rows]) > 0
    model["trees"] = []
    for at, columns in enumerate(task.ontology.aspects.values()):
        ours = task.ontology.aspect_of[table.term] == at
        # A newly annotated protein has few terms, so those with few count most.
        weight = 2 / np.diff(task.labels[rows][:, columns].indptr)[table.target[ours]]
        model["trees"].append(trees.fit(table.features[ours], right[ours], weight, task.seed))
    return model


def target_candidates(task: Task, model: Model, search: str) -> Candidates:
    everyone = np.ones(len(task.target_rows), bool)
    features = _features(task, model, search, {"networks": everyone, "known": everyone}, learning=False)
    frequencies = evidence.frequencies(task, "species" in model["kinds"], practising=False)
    return candidates(task, list(features), frequencies, np.ones_like(task.annotated[task.target_rows]))


def probabilities(task: Task, model: Model, table: Candidates) -> Floats:
    found: Floats = np.zeros(len(table.term))
    aspect_of: Ints = task.ontology.aspect_of[table.term]
    for at, forest in enumerate(model["trees"]):
        found[aspect_of == at] = trees.probability(forest, table.features[aspect_of == at])
    return found.round(6)


def apply(task: Task, model: Model, search: str) -> csr_array:
    """Probabilities, made consistent with the ontology: no term scores below a descendant."""
    table = target_candidates(task, model, search)
    shape = len(task.target_rows), len(task.terms)
    return propagate(task.ontology, csr_array((probabilities(task, model, table), (table.target, table.term)), shape))
