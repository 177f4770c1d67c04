"""GMUP's two modes, each with one network for each aspect."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.task import Network, Task
from cafabench.predictors.gmup.learning import BALANCES, HIDDEN_SIZES, az, fit
from cafabench.predictors.gmup.nodes import Mode, normal_nodes, offered
from cafabench.predictors.gmup.precision import estimate
from cafabench.predictors.gmup.vectors import Vectors, evidence_vectors
from cafabench.predictors.parameters import require
from cafabench.predictors.reasons import Reason
from cafabench.predictors.registry import Need, predictor
from cafabench.runtime.errors import Unavailable

HELD_OUT = 0.1
Searchable = int | Literal["search"]


@dataclass(frozen=True)
class Examples:
    """One aspect's candidates, and which of them teach the network and which test it."""

    vectors: Vectors
    right: Mask  # at variant distance 0 from the protein's training terms
    teaching: Mask
    testing: Mask

    @classmethod
    def of(cls, task: Task, networks: Sequence[Network], offers: csr_array, aspect: int, targets: Ints) -> "Examples":
        annotated, ours = task.annotated[:, aspect], task.ontology.aspect_of == aspect
        offers = offers.multiply(ours).tocsr()
        offers.eliminate_zeros()
        vectors = evidence_vectors(networks, offers, np.union1d(np.flatnonzero(annotated), targets))
        true = task.propagated.sorted_indices()
        right = true[vectors.protein, vectors.term] > 0 if len(vectors.term) else np.zeros(0, bool)
        held = np.random.RandomState(task.seed).random(len(annotated)) < HELD_OUT
        return cls(vectors, right, (annotated & ~held)[vectors.protein], (annotated & held)[vectors.protein])

    def _tally(self, among: Mask) -> tuple[Floats, Floats]:
        vector, size = self.vectors.vector[among], len(self.vectors.counts)
        return np.bincount(vector, self.right[among], size), np.bincount(vector, ~self.right[among], size)

    def outputs(self, classifier: str, hidden: int, balance: int, seed: int) -> tuple[float, Floats]:
        """Az on the held-out training proteins, and the output for each candidate."""
        model = fit(self.vectors.counts, *self._tally(self.teaching), classifier, hidden, balance, seed)
        output = model(self.vectors.counts).round(6)
        return az(output, *self._tally(self.testing)), output[self.vectors.vector]


def _sources(task: Task, sources: str) -> list[Network]:
    names = [network.name for network in task.networks]
    if not names:
        raise Unavailable("The split has no pair evidence. Build one with interactions, complexes or expression.")
    require(sources == "all" or set(sources.split("+")) <= set(names), f"The sources are {'+'.join(names)}")
    return [network for network in task.networks if sources == "all" or network.name in sources.split("+")]


def _with_codes(task: Task, codes: str) -> Task:
    task = task if codes == "all" else task.with_evidence_codes(codes.upper().split("+"))
    require(task.labels.nnz > 0, f"No training annotation has the evidence codes {codes}")
    return task


def candidates(
    task: Task,
    mode: Mode,
    hidden: Searchable = 8,
    balance: Searchable = 2,
    classifier: str = "network",
    codes: str = "all",
    sources: str = "all",
    everyone: bool = False,
) -> dict[str, Any]:
    """Protein, term, output and estimated precision of each candidate: the targets', or `everyone`'s."""
    require(hidden == "search" or 1 <= hidden <= 64, "hidden lies between 1 and 64")
    require(balance == "search" or balance >= 1, "balance is at least 1")
    networks, task = _sources(task, sources), _with_codes(task, codes)
    targets = np.arange(len(task.taxa)) if everyone else task.target_rows
    offers, under = offered(task, mode), task.ontology.ancestors[:, normal_nodes(task)]
    parts = []
    for aspect in range(len(task.ontology.aspects)):
        examples = Examples.of(task, networks, offers, aspect, targets)
        tried = (
            examples.outputs(classifier, units, factor, task.seed)
            for units in (HIDDEN_SIZES if hidden == "search" else [hidden])
            for factor in (BALANCES if balance == "search" else [balance])
        )
        output = max(tried, key=lambda trial: trial[0])[1]
        protein, term, held = examples.vectors.protein, examples.vectors.term, examples.testing
        wanted = np.isin(protein, targets)
        precision = estimate(under, term[wanted], output[wanted], term[held], output[held], examples.right[held])
        parts.append(
            (protein[wanted].astype(np.int32), term[wanted].astype(np.int32), output[wanted], precision.round(6))
        )
    return dict(
        zip(("protein", "term", "output", "precision"), map(np.concatenate, zip(*parts, strict=True)), strict=True)
    )


def _partners(mode: Mode, task: Task, term: int, sources: str, codes: str, **_: Any) -> list[Reason]:
    offers = offered(_with_codes(task, codes), mode)
    below = task.ontology.descendants(term)
    rows = []
    for network in _sources(task, sources):
        partners = network.matrix[task.target_rows].indices
        for partner, at in zip(*offers[partners][:, below].nonzero(), strict=True):
            detail = f"{network.name}: carries {task.terms[below[at]]}"
            rows.append(Reason("partner", task.proteins[partners[partner]], detail, 1))
    return rows


def _register(mode: Mode, summary: str) -> None:
    def gmup(
        task: Task,
        hidden: Searchable = 8,
        balance: Searchable = 2,
        classifier: str = "network",
        codes: str = "all",
        sources: str = "all",
        score: Literal["output", "precision"] = "output",
    ) -> csr_array:
        settings = {"hidden": hidden, "balance": balance, "classifier": classifier, "codes": codes, "sources": sources}
        found = task.origin.compute(candidates, mode=mode, everyone=task.origin is not task, **settings)
        places = found["protein"], found["term"]
        return csr_array((found[score], places), (len(task.taxa), len(task.terms)))[task.target_rows]

    gmup.__doc__ = summary
    predictor(
        f"gmup-{mode}",
        needs=Need("pair evidence", lambda task: task.networks),
        explain=partial(_partners, mode),
    )(gmup)


_register("normal", "A neural network over partners' terms, at one broad level of the ontology.")
_register("aggressive", "A neural network over partners' most specific terms.")
