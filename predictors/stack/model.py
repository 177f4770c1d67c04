"""Training the stack on practice proteins, and applying it to targets."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.embeddings import embeddings, needed_rows
from cafabench.datasets.task import INTERACTIONS, Task
from cafabench.metrics.propagation import propagate
from cafabench.predictors import esm
from cafabench.predictors.stack import composition, evidence, priors, profile, ridge, sequence, trees
from cafabench.predictors.stack.candidates import Candidates, candidates
from cafabench.predictors.stack.evidence import Feature
from cafabench.predictors.stack.labels import early_terms
from cafabench.runtime.threads import in_order

KINDS = ("homology", "smiss", "networks", "known", "species", "sequence", "profile")
# Relatives are often annotated together, from one paper, so trees learn to trust homology more than new proteins
# bear out. The smoother profile regression makes up for that.
PROFILE_SHARE = 0.6
REGRESSION_TRUST = 1.4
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

    for kind, describe in _descriptions(task, model):
        if learning:
            model[kind], values = sequence.fit(task, describe, "species" in kinds)
        else:
            values = sequence.predict(model[kind], task, describe)
        trust = np.full(task.annotated[task.target_rows].shape, REGRESSION_TRUST)
        yield Feature(kind, f"regression on the {kind}", ridge.as_matrix(task, values), 0.1, trust)


def _species(task: Task, model: Model) -> Ints:
    return task.taxa[task.target_rows] * ("species" in model["kinds"])


def _evidence(
    task: Task, model: Model, search: str, visible: dict[str, Mask], learning: bool
) -> tuple[Candidates, Floats]:
    """What the trees see, and what the profile regression sees."""
    features = list(_features(task, model, search, visible, learning))
    frequencies = priors.frequencies(task, _species(task, model), practising=learning)
    table = candidates(task, features, frequencies, task.annotated[task.target_rows] | (not learning))
    return table, profile.profiles(task, features)


def _forests(practice: Task, table: Candidates) -> list[trees.Trees]:
    """One for each aspect."""
    chance = table.values_of(early_terms(practice, practice.target_rows))
    aspect_of = practice.ontology.aspect_of[table.term]
    aspects = (aspect_of == at for at in range(len(practice.ontology.aspects)))
    return list(in_order(lambda ours: trees.fit(table.features[ours], chance[ours], practice.seed), aspects))


def train(task: Task, kinds: tuple[str, ...], embeddings: str, search: str) -> Model:
    rows = np.intersect1d(task.practice_rows, task.training_rows)
    practice, model = task.with_targets(rows), dict[str, Any](kinds=kinds, embeddings=embeddings)

    # Practice proteins are better connected and better known than targets, so some of them have that hidden.
    random = np.random.RandomState(task.seed)
    degree = np.diff(task.links(*INTERACTIONS).indptr)
    shares = {
        "networks": np.mean(degree[task.target_rows] > 0) / np.mean(degree[rows] > 0) if degree[rows].any() else 1,
        "known": task.annotated[task.target_rows].any(axis=1).mean(),
    }
    visible = {kind: random.random(len(rows)) < min(share, MOST_VISIBLE) for kind, share in shares.items()}

    table, inputs = _evidence(practice, model, search, visible, learning=True)
    model["trees"] = _forests(practice, table)
    del table
    if "profile" in kinds:
        model["profile"] = profile.fit(practice, inputs, _species(practice, model))
    return model


@dataclass(frozen=True)
class Opinions:
    """What the two models make of each candidate."""

    table: Candidates
    of_trees: Floats
    of_profile: Floats  # NaN for a term that is too rare for it

    @property
    def profile_share(self) -> Floats:
        return np.where(np.isnan(self.of_profile), 0, PROFILE_SHARE)

    @property
    def scores(self) -> Floats:
        return (self.of_trees + self.profile_share * np.nan_to_num(self.of_profile - self.of_trees)).round(6)


def opinions(task: Task, model: Model, search: str) -> Opinions:
    everyone = np.ones(len(task.target_rows), bool)
    table, inputs = _evidence(task, model, search, {"networks": everyone, "known": everyone}, learning=False)
    of_trees, of_profile = np.zeros(len(table.term)), np.full(len(table.term), np.nan)
    for at, forest in enumerate(model["trees"]):
        ours = task.ontology.aspect_of[table.term] == at
        of_trees[ours] = trees.probability(forest, table.features[ours])
    if "profile" in model:
        predicted = profile.predict(model["profile"], inputs, _species(task, model))
        modelled = np.isin(table.term, np.concatenate(ridge.modelled_terms(task)))
        of_profile[modelled] = table.values_of(ridge.as_matrix(task, predicted))[modelled].clip(0, 1)
    return Opinions(table, of_trees, of_profile)


def apply(task: Task, model: Model, search: str) -> csr_array:
    """Probabilities, made consistent with the ontology: no term scores below a descendant."""
    found, shape = opinions(task, model, search), (len(task.target_rows), len(task.terms))
    return propagate(task.ontology, csr_array((found.scores, (found.table.target, found.table.term)), shape))
