"""Tasks with known answers, made from training data alone: practice proteins lose annotations, to gain them again."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Ints, Mask
from cafabench.datasets.networks import incidence
from cafabench.datasets.task import Task
from cafabench.predictors.stack.labels import early_terms

RECENT = 0.1  # at most this share of the annotations, the newest, count as real gains
MOST_AT_ONCE = 0.25  # of the training proteins practise in one rehearsal, so that the others' evidence remains
LOSE_EVERYTHING = 0.6  # of the proteins that lose whole aspects; the others lose each aspect with an even chance
LOST_ANNOTATIONS = 0.35  # of a protein that loses some in each aspect
STRANGERS = 0.4  # of the proteins that lose everything also go without partners and electronic annotations


@dataclass(frozen=True)
class Rehearsal:
    task: Task  # its targets are practice proteins, and nothing in its training data tells their gains
    gains: csr_array  # targets by terms, as `early_terms`, without the terms that are still known
    dated: Mask  # the targets whose gains are real ones, between two dates
    strangers: Mask  # the targets to be treated as new sequences are


def practice_rows(task: Task) -> Ints:
    return np.intersect1d(task.practice_rows, task.training_rows)


def rehearsals(task: Task) -> Iterator[Rehearsal]:
    """Each practice protein is a target in two.

    In one it loses whole aspects, like a no- or limited-knowledge target. In the other, time is set back: it loses its
    recent annotations, or, if it has none, some at random, like a partial-knowledge target.
    """
    random = np.random.RandomState(task.seed)
    practice = random.permutation(practice_rows(task))
    dates = task.training_table["date"].to_numpy()
    earlier = task.with_training(task.training_table.filter(dates <= np.quantile(dates, 1 - RECENT)))
    recent = task.labels - earlier.labels
    has_recent = np.diff(recent.indptr) > 0

    at_once = math.ceil(MOST_AT_ONCE * len(task.training_rows))
    for rows in map(np.sort, np.array_split(practice, math.ceil(len(practice) / at_once))):
        yield _rehearsal(task, rows, _whole_aspects(task, rows, random), np.zeros(len(rows), bool), random)
        lost = recent + _some_annotations(task, rows[~has_recent[rows]], random)
        yield _rehearsal(task, rows, lost, has_recent[rows], random)


def _rehearsal(task: Task, rows: Ints, lost: csr_array, dated: Mask, random: np.random.RandomState) -> Rehearsal:
    table = task.training_table
    remains = lost[np.array(table["protein"]), np.array(table["term"])] == 0
    past = task.with_training(table.filter(remains)).with_targets(rows)
    gains = early_terms(task.ontology, lost[rows])
    gains -= gains.multiply(task.ontology.propagate(past.labels[rows]))
    strangers = ~past.annotated[rows].any(axis=1) & (random.random(len(rows)) < STRANGERS)
    return Rehearsal(past, gains, dated, strangers)


def _whole_aspects(task: Task, rows: Ints, random: np.random.RandomState) -> csr_array:
    """Proteins by terms: the annotations that `rows` lose."""
    loses = random.random(task.annotated[rows].shape) < 0.5
    loses[random.random(len(rows)) < LOSE_EVERYTHING] = True
    owner, term = task.labels[rows].nonzero()
    lost = loses[owner, task.ontology.aspect_of[term]]
    return incidence(rows[owner[lost]], term[lost], task.labels.shape)


def _some_annotations(task: Task, rows: Ints, random: np.random.RandomState) -> csr_array:
    owner, term = task.labels[rows].nonzero()
    lost = random.random(len(term)) < LOST_ANNOTATIONS
    return incidence(rows[owner[lost]], term[lost], task.labels.shape)
