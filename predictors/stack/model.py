"""Training the stack in rehearsals, and applying it to targets."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypedDict

import numpy as np
from scipy.sparse import csr_array, vstack

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.embeddings import embeddings
from cafabench.datasets.task import Task
from cafabench.metrics.propagation import propagate
from cafabench.predictors.stack import clades, composition, profile, sequence, trees
from cafabench.predictors.stack.candidates import Candidates, Dossier, Scope
from cafabench.predictors.stack.evidence import Evidence, Transfer, usable_hits
from cafabench.predictors.stack.labels import by_aspect, common_terms
from cafabench.predictors.stack.lessons import Group, Lessons, groups
from cafabench.predictors.stack.rehearsal import Rehearsal, practice_rows, rehearsals
from cafabench.runtime.errors import log
from cafabench.runtime.threads import in_order

KINDS = ("homology", "networks", "electronic", "known", "species", "sequence", "profile")
PROFILE_SHARE = 0.5
BLOCK = 500  # targets at a time


class Model(TypedDict):
    """Plain values and arrays, so that the cache can hold it."""

    without: tuple[str, ...]  # kinds of evidence
    embeddings: str  # their source, if they are used
    scope: Scope
    regressions: dict[str, sequence.Regression]  # on the sequence's composition, and on its embedding
    forests: dict[Group, trees.Forest]  # for each group in which a practice protein gained a term
    kernels: dict[Group, profile.Kernel]


def train(task: Task, without: tuple[str, ...], embeddings: str, search: str) -> Model:
    """Learn from the task's training data. Its targets play no part."""
    log.info("Training stack. This is done once, and takes up to a minute or two.")
    common = common_terms(task)
    large = np.zeros(0, int) if "species" in without else clades.large_clades(task)
    scope = Scope(terms=common, frequency=task.frequency[common], clades=large)
    model = Model(without=without, embeddings=embeddings, scope=scope, regressions={}, forests={}, kernels={})

    practice = practice_rows(task)
    memberships = clades.membership(task.taxa[task.training_rows], large)
    unseen = {}  # what the regressions would say of each practice protein if they had not learned from it
    for kind, measures in _descriptions(task, model, task.training_rows):
        model["regressions"][kind], unseen[kind] = sequence.fit(task, measures, memberships, common, practice)

    lessons = Lessons(task, common)
    for rehearsal in rehearsals(task):
        rows = np.searchsorted(practice, rehearsal.task.target_rows)
        _rehearse(rehearsal, model, search, {kind: predicted[rows] for kind, predicted in unseen.items()}, lessons)
    model["forests"] = lessons.forests()
    if "profile" not in without:
        model["kernels"] = lessons.kernels()
    return model


def _rehearse(
    rehearsal: Rehearsal, model: Model, search: str, regressions: dict[str, Floats], lessons: Lessons
) -> None:
    task = rehearsal.task
    dossier = _dossier(task, model, search, regressions, rehearsal.dated, rehearsal.strangers)
    gained = (rehearsal.gains @ by_aspect(task.ontology)).toarray() > 0
    blocks = _blocks(task)
    for block, table in zip(blocks, in_order(partial(dossier.candidates, wanted=gained), blocks), strict=True):
        lessons.add(table, rehearsal.gains[block])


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


def opinions(task: Task, model: Model, search: str) -> Iterator[Opinions]:
    """For each block of targets."""
    common = model["scope"]["terms"]
    memberships = clades.membership(task.taxa[task.target_rows], model["scope"]["clades"])
    regressions = {
        kind: sequence.predict(model["regressions"][kind], measures, memberships)
        for kind, measures in _descriptions(task, model, task.target_rows)
    }
    everyone = np.ones(len(task.target_rows), bool)
    dossier = _dossier(task, model, search, regressions, dated=everyone, strangers=~everyone)

    def of_block(block: slice) -> Opinions:
        table = dossier.candidates(block)
        pairs = table.pairs
        of_trees = np.zeros(len(pairs.term))
        predicted = np.full((len(table.profiles), len(common)), np.nan)
        for group, members in groups(table.annotated):
            aspect, _ = group
            in_aspect = task.ontology.aspect_of == aspect
            if group in model["forests"]:
                ours = members[pairs.target] & in_aspect[pairs.term]
                of_trees[ours] = trees.probability(model["forests"][group], table.features[ours])
            if group in model["kernels"] and members.any():
                places = np.ix_(members, in_aspect[common])
                predicted[places] = profile.predict(model["kernels"][group], table.profiles[members])
        return Opinions(table, of_trees, pairs.values_in_table(predicted, common, otherwise=np.nan).clip(0, 1))

    return in_order(of_block, _blocks(task))


def apply(task: Task, model: Model, search: str) -> csr_array:
    """Probabilities: 1 for a term that the target has already, and for no term less than for a descendant."""
    scores = vstack([block.table.pairs.matrix(block.scores) for block in opinions(task, model, search)], "csr")
    return propagate(task.ontology, scores + task.labels[task.target_rows])


def _blocks(task: Task) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, len(task.target_rows), BLOCK)]


def _descriptions(task: Task, model: Model, rows: Ints) -> Iterator[tuple[str, Floats]]:
    """For each regression, its kind and its measures of the proteins at `rows`."""
    if "sequence" not in model["without"]:
        yield "sequence", composition.describe(task.sequences(rows))
    if model["embeddings"]:
        yield "embedding", embeddings(task, rows, model["embeddings"])


def _dossier(
    task: Task, model: Model, search: str, regressions: dict[str, Floats], dated: Mask, strangers: Mask
) -> Dossier:
    evidence = Evidence(task, strangers)
    without = model["without"]
    transfers: list[Transfer] = []
    if "homology" not in without:
        transfers += evidence.homology(usable_hits(task, search))
    if "networks" not in without:
        transfers += evidence.networks()
    if "electronic" not in without:
        transfers += evidence.electronic()
    if "known" not in without:
        transfers += evidence.known()
    if model["embeddings"]:
        transfers += evidence.embedding(model["embeddings"])
    taxa = np.zeros(len(dated), int) if "species" in without else task.taxa[task.target_rows]
    frequencies = clades.frequencies(task, evidence.carried, taxa)
    known = evidence.carried[task.target_rows]
    return Dossier(task, model["scope"], known, frequencies, transfers, regressions, dated, without)
