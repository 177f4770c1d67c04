"""Training the stack in rehearsals, and applying it to targets."""

from collections import defaultdict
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
from cafabench.predictors.stack.candidates import Candidates, Case
from cafabench.predictors.stack.evidence import Evidence, Transfer, usable_hits
from cafabench.predictors.stack.labels import by_aspect, common_terms
from cafabench.predictors.stack.rehearsal import Rehearsal, practice_rows, rehearsals
from cafabench.runtime.errors import log
from cafabench.runtime.threads import in_order

KINDS = ("homology", "networks", "electronic", "known", "species", "sequence", "profile")
PROFILE_SHARE = 0.5
WRONG_KEPT = 0.2
BLOCK = 500  # targets at a time


class Model(TypedDict):
    """Plain values and arrays, so that the cache can hold it."""

    without: tuple[str, ...]  # kinds of evidence
    embeddings: str  # their source, if they are used
    common: Ints  # the terms that the regressions model
    frequency: Floats  # of each of those
    clades: Ints  # the taxa whose membership the regressions see
    regressions: dict[str, sequence.Regression]  # on the sequence's composition, and on its embedding
    forests: dict[int, str]  # for each aspect in which the practice proteins gained a term
    kernels: dict[tuple[int, bool], profile.Kernel]  # for each aspect, and whether a target is annotated in it


def train(task: Task, without: tuple[str, ...], embeddings: str, search: str) -> Model:
    log.info("Training stack. This is done once, and takes up to two minutes.")
    common = common_terms(task)
    model = Model(
        without=without,
        embeddings=embeddings,
        common=common,
        frequency=task.frequency[common],
        clades=np.zeros(0, int) if "species" in without else clades.large_clades(task),
        regressions={},
        forests={},
        kernels={},
    )
    practice, unseen = practice_rows(task), {}
    memberships = clades.membership(task.taxa[task.training_rows], model["clades"])
    for kind, measures in _descriptions(task, model, task.training_rows):
        model["regressions"][kind], unseen[kind] = sequence.fit(task, measures, memberships, common, practice)

    lessons = Lessons()
    for rehearsal in rehearsals(task):
        rows = np.searchsorted(practice, rehearsal.task.target_rows)
        regressions = {kind: predicted[rows] for kind, predicted in unseen.items()}
        case = _case(rehearsal.task, model, search, regressions, rehearsal.dated, rehearsal.strangers)
        lessons.add(model, rehearsal, case, task.weights)

    def forest(aspect: int) -> str:
        features, chance, weight = map(np.concatenate, zip(*lessons.pairs.pop(aspect), strict=True))
        return trees.fit(features, chance, weight, task.seed)

    aspects = sorted(lessons.pairs, key=lambda aspect: -sum(len(part[1]) for part in lessons.pairs[aspect]))
    model["forests"] = dict(zip(aspects, in_order(forest, aspects), strict=True))
    if "profile" not in without:
        for group, parts in lessons.profiles.items():
            model["kernels"][group] = profile.fit(*map(np.concatenate, zip(*parts, strict=True)))
    return model


class Lessons:
    """What the rehearsals teach, in parts."""

    def __init__(self) -> None:
        self.pairs: dict[int, list[tuple[Floats, Floats, Floats]]] = defaultdict(list)
        self.profiles: dict[tuple[int, bool], list[tuple[Floats, Floats]]] = defaultdict(list)

    def add(self, model: Model, rehearsal: Rehearsal, case: Case, information: Floats) -> None:
        task = rehearsal.task
        aspect_of, random = task.ontology.aspect_of, np.random.RandomState(task.seed)
        gained = (rehearsal.gains @ by_aspect(task.ontology)).toarray() > 0
        blocks = _blocks(task)
        for block, table in zip(blocks, in_order(partial(case.candidates, wanted=gained), blocks), strict=True):
            gains = rehearsal.gains[block]
            chance = table.values_of(gains)
            kept = (chance > 0) | (random.random(len(chance)) < WRONG_KEPT)
            weight = np.where(chance > 0, 1, 1 / WRONG_KEPT)
            for aspect in np.unique(aspect_of[table.term[kept]]).tolist():
                ours = kept & (aspect_of[table.term] == aspect)
                self.pairs[aspect].append((table.features[ours], chance[ours], weight[ours]))
            inputs = _profile_inputs(task, model, block, table)
            for group, members, columns in _groups(task, model, block):
                if (members := members & gained[block, group[0]]).any() and columns.any():
                    self.profiles[group].append(
                        (inputs[members], gains[members][:, model["common"][columns]].toarray())
                    )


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
    memberships = clades.membership(task.taxa[task.target_rows], model["clades"])
    regressions = {
        kind: sequence.predict(model["regressions"][kind], measures, memberships)
        for kind, measures in _descriptions(task, model, task.target_rows)
    }
    everyone = np.ones(len(task.target_rows), bool)
    case = _case(task, model, search, regressions, dated=everyone, strangers=~everyone)

    def of_block(block: slice) -> Opinions:
        table = case.candidates(block)
        of_trees = np.zeros(len(table.term))
        for aspect, forest in model["forests"].items():
            ours = task.ontology.aspect_of[table.term] == aspect
            of_trees[ours] = trees.probability(forest, table.features[ours])
        inputs = _profile_inputs(task, model, block, table)
        predicted = np.full((len(inputs), len(model["common"])), np.nan)
        for group, members, columns in _groups(task, model, block):
            if group in model["kernels"] and members.any():
                predicted[np.ix_(members, columns)] = profile.predict(model["kernels"][group], inputs[members])
        return Opinions(table, of_trees, case.of_common(predicted, table.target, table.term, np.nan).clip(0, 1))

    return in_order(of_block, _blocks(task))


def apply(task: Task, model: Model, search: str) -> csr_array:
    """Probabilities: 1 for a term that the target has already, and for no term less than for a descendant."""
    scores = vstack([block.table.matrix(block.scores) for block in opinions(task, model, search)], "csr")
    return propagate(task.ontology, scores + task.labels[task.target_rows])


def _blocks(task: Task) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, len(task.target_rows), BLOCK)]


def _groups(task: Task, model: Model, block: slice) -> Iterator[tuple[tuple[int, bool], Mask, Mask]]:
    """Each profile regression's key, its targets in the block, and its columns among the common terms."""
    for aspect, annotated in enumerate(task.annotated[task.target_rows[block]].T):
        columns = task.ontology.aspect_of[model["common"]] == aspect
        yield (aspect, False), ~annotated, columns
        yield (aspect, True), annotated, columns


def _profile_inputs(task: Task, model: Model, block: slice, table: Candidates) -> Floats:
    memberships = clades.membership(task.taxa[task.target_rows[block]], model["clades"])
    return profile.inputs(table.profiles, table.trusts, memberships, model["frequency"])


def _descriptions(task: Task, model: Model, rows: Ints) -> Iterator[tuple[str, Floats]]:
    if "sequence" not in model["without"]:
        yield "sequence", composition.describe(task.sequences(rows))
    if model["embeddings"]:
        yield "embedding", embeddings(task, rows, model["embeddings"])


def _case(task: Task, model: Model, search: str, regressions: dict[str, Floats], dated: Mask, strangers: Mask) -> Case:
    evidence, without = Evidence(task, strangers), model["without"]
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
    return Case(task, known, frequencies, transfers, model["common"], regressions, dated, without)
