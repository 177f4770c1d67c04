"""Tasks with known answers, made from training data alone: practice proteins lose annotations, to gain them again."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Ints, Mask
from cafabench.datasets.networks import incidence
from cafabench.datasets.task import Task
from cafabench.predictors.stack.labels import early_terms, row_of_entries

RECENT = 0.1  # at most this share of the annotations, the newest, count as real gains
MOST_AT_ONCE = 0.25  # of the training proteins practise in one rehearsal, so that the others' evidence remains
# A protein without real gains loses all of its annotations, or whole aspects, or some annotations of each.
SUBSET_SHARES = (0.4, 0.25, 0.35)
LOST_ANNOTATIONS = 0.35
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
    """Each practice protein is a target in one of them."""
    random = np.random.RandomState(task.seed)
    practice = random.permutation(practice_rows(task))
    protein, term, date = (task.training_table[name].to_numpy() for name in ("protein", "term", "date"))
    shape = task.labels.shape
    older = date <= np.quantile(date, 1 - RECENT)
    earlier = incidence(protein[older], term[older], shape)
    has_recent = np.diff((task.labels > earlier).indptr) > 0

    for rows in np.array_split(practice, math.ceil(len(practice) / (MOST_AT_ONCE * len(task.training_rows)))):
        if not len(rows):
            continue
        rows = np.sort(rows)
        lost = _lost_at_random(task, rows[~has_recent[rows]], random)
        remains = older & (lost[protein, term] == 0)
        past = task.with_training(task.training_table.filter(remains)).with_targets(rows)
        gains = early_terms(task.ontology, task.labels[rows] - past.labels[rows])
        gains -= gains.multiply(past.propagated[rows])
        strangers = ~past.annotated[rows].any(axis=1) & (random.random(len(rows)) < STRANGERS)
        yield Rehearsal(past, gains, has_recent[rows], strangers)


def _lost_at_random(task: Task, rows: Ints, random: np.random.RandomState) -> csr_array:
    """Proteins by terms: annotations whose loss makes `rows` no-, limited- and partial-knowledge targets."""
    labels = task.labels[rows]
    owner, term = row_of_entries(labels), labels.indices
    subset = random.choice(len(SUBSET_SHARES), len(rows), p=SUBSET_SHARES)
    loses_aspect = random.random(task.annotated[rows].shape) < 0.5
    in_lost_aspect = loses_aspect[owner, task.ontology.aspect_of[term]]
    drawn = random.random(len(term)) < LOST_ANNOTATIONS
    lost = np.select([subset[owner] == 1, subset[owner] == 2], [in_lost_aspect, drawn], default=True)
    return incidence(rows[owner[lost]], term[lost], task.labels.shape)
