"""From a task to GMUP's candidates: each has the network's output, and two estimates of its precision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.entries import values_at
from cafabench.datasets.networks import Network
from cafabench.datasets.task import Task
from cafabench.predictors.gmup.learning import BALANCES, HIDDEN_SIZES, Tally, learn
from cafabench.predictors.gmup.nodes import Mode, normal_nodes, offered, only_terms
from cafabench.predictors.gmup.precision import Curve, Judged, cumulative_precision, precision
from cafabench.predictors.gmup.vectors import Vectors, evidence_vectors
from cafabench.predictors.parameters import require
from cafabench.runtime.errors import Unavailable

HELD_OUT = 0.1  # of the training proteins: they test the network, and it never learns from them
HIDDEN = 8
BALANCE = 2
Searchable = int | Literal["search"]


class Candidates(NamedTuple):
    """Columns with a value for each pair of a protein and a term that one of its partners offers."""

    protein: Ints
    term: Ints
    output: Floats
    precision: Floats
    cumulative_precision: Floats


@dataclass(frozen=True)
class Examples:
    """One aspect's candidates, and which of them teach the network and which test it."""

    vectors: Vectors
    right: Mask  # at variant distance 0 from the protein's training terms
    teaching: Mask
    testing: Mask

    @classmethod
    def of(cls, task: Task, networks: Sequence[Network], offers: csr_array, aspect: str, targets: Ints) -> "Examples":
        """The candidates of the proteins that are annotated in the aspect, and of `targets`."""
        annotated = task.annotated[:, list(task.ontology.aspects).index(aspect)]
        proteins = np.union1d(np.flatnonzero(annotated), targets)
        vectors = evidence_vectors(networks, only_terms(offers, task.ontology.aspects[aspect]), proteins)
        held_out = np.random.RandomState(task.seed).random(len(annotated)) < HELD_OUT
        return cls(
            vectors,
            right=is_carried(task.propagated, vectors.protein, vectors.term),
            teaching=(annotated & ~held_out)[vectors.protein],
            testing=(annotated & held_out)[vectors.protein],
        )

    def outputs(self, classifier: str, hidden: int, balance: int, seed: int) -> Floats:
        """Train a model, and give its output for each candidate."""
        counts, vector = self.vectors.counts, self.vectors.vector
        right, wrong = (
            np.bincount(vector[self.teaching & verdict], minlength=len(counts)).astype(float)
            for verdict in (self.right, ~self.right)
        )
        return np.asarray(learn(counts, Tally(right, wrong), classifier, hidden, balance, seed).round(6)[vector])

    def tested(self, outputs: Floats) -> Judged:
        """The candidates of the held-out training proteins."""
        return Judged(self.vectors.term, outputs, self.right).where(self.testing)

    def az(self, outputs: Floats) -> float:
        """Az on the held-out training proteins."""
        return Curve.of(outputs[self.testing], self.right[self.testing]).az


def is_carried(labels: csr_array, protein: Ints, term: Ints) -> Mask:
    """Whether a proteins-by-terms matrix has each of these pairs."""
    labels = labels if labels.has_sorted_indices else labels.sorted_indices()  # which makes each look-up a bisection
    return values_at(labels, protein, term) > 0


def chosen_sources(task: Task, sources: str) -> list[Network]:
    """The networks that the parameter `sources` names."""
    names = [network.name for network in task.networks]
    if not names:
        raise Unavailable("The split has no pair evidence. Build one with interactions, complexes or expression.")
    wanted = names if sources == "all" else sources.split("+")
    require(set(wanted) <= set(names), f"The sources are {'+'.join(names)}")
    return [network for network in task.networks if network.name in wanted]


def with_codes(task: Task, codes: str) -> Task:
    """The task with the training annotations that the parameter `codes` names."""
    task = task if codes == "all" else task.with_evidence_codes(codes.upper().split("+"))
    require(task.labels.nnz > 0, f"No training annotation has the evidence codes {codes}")
    return task


def candidates(
    task: Task,
    mode: Mode,
    hidden: Searchable = HIDDEN,
    balance: Searchable = BALANCE,
    classifier: str = "network",
    codes: str = "all",
    sources: str = "all",
    everyone: bool = False,
) -> Candidates:
    """The candidates of the targets, or of every protein. Each aspect has a network of its own."""
    require(hidden == "search" or 1 <= hidden <= 64, "hidden lies between 1 and 64")
    require(balance == "search" or balance >= 1, "balance is at least 1")
    networks = chosen_sources(task, sources)
    task = with_codes(task, codes)
    targets = np.arange(len(task.taxa)) if everyone else task.target_rows
    offers = offered(task, mode)
    under = task.ontology.ancestors[:, normal_nodes(task)].tocsc()

    def in_aspect(aspect: str) -> Candidates:
        examples = Examples.of(task, networks, offers, aspect, targets)
        trials = (
            examples.outputs(classifier, units, factor, task.seed)
            for units in (HIDDEN_SIZES if hidden == "search" else [hidden])
            for factor in (BALANCES if balance == "search" else [balance])
        )
        outputs = max(trials, key=examples.az)
        held_out = examples.tested(outputs)
        wanted = np.isin(examples.vectors.protein, targets)
        term, output = examples.vectors.term[wanted], outputs[wanted]
        return Candidates(
            examples.vectors.protein[wanted].astype(np.int32),
            term.astype(np.int32),
            output,
            precision(under, held_out, term, output).round(6),
            cumulative_precision(under, held_out, term, output).round(6),
        )

    return Candidates(*map(np.concatenate, zip(*map(in_aspect, task.ontology.aspects), strict=True)))
