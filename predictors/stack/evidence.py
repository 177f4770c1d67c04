"""Each kind of evidence about a task's targets, as terms passed to them from other proteins or from other terms."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.entries import row_of_entries
from cafabench.datasets.networks import INTERACTIONS
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.search.hits import Hits
from cafabench.datasets.task import Task
from cafabench.predictors import esm
from cafabench.predictors.stack.labels import by_aspect, early_terms
from cafabench.predictors.transfer import nearest, without_self

HITS = 100
PARTNERS = 60
ALIKE, MOST_ALIKE = 100, 20  # proteins with annotations like the target's
RULE_SMOOTHING = 3  # proteins without the term, added to each rule's count
WEAKEST_RULE = 0.003


class Trust(NamedTuple):
    """How much some votes weigh in the profile."""

    most: float
    half_at: float  # the amount of votes that earns half of that


@dataclass(frozen=True)
class Transfer:
    """Evidence for terms, whose value is `weights @ terms / totals`. The sources are proteins, or other terms."""

    kind: str
    name: str
    weights: csr_array  # targets by sources
    terms: csr_array  # sources by terms
    totals: Floats | None = None  # targets by aspects: how much evidence there is, if the value is a share of that
    nominates: float | None = None  # a term with this value is a candidate
    trust: Floats | None = None  # targets by aspects: its weight in the profile, if it is part of that

    def values(self, ontology: Ontology, block: slice) -> csr_array:
        """A block of targets by terms."""
        values = self.weights[block] @ self.terms
        if self.totals is not None:
            values.data /= self.totals[block][row_of_entries(values), ontology.aspect_of[values.indices]]
        return values


def usable_hits(task: Task, search: str) -> Hits:
    """Each target's best hits, itself aside."""
    hits = task.hits(search)
    rank = np.arange(len(hits.query)) - np.searchsorted(hits.query, hits.query)
    return hits.where((rank < HITS) & (hits.protein != task.target_rows[hits.query]))


@dataclass(frozen=True, eq=False)
class Evidence:
    """A method for each kind of evidence."""

    task: Task
    strangers: Mask  # the targets whose partners and electronic annotations may not be used

    @cached_property
    def early(self) -> csr_array:
        """The training annotations, as `early_terms` reads them."""
        return early_terms(self.task.ontology, self.task.labels)

    @cached_property
    def carried(self) -> csr_array:
        """`task.propagated`, which costs nothing once `early` is there."""
        carried = self.early.copy()
        carried.data[:] = 1
        return carried

    def _votes(
        self,
        kind: str,
        name: str,
        voters: csr_array,
        terms: csr_array,
        nominates: float,
        trust: Trust | None = None,
    ) -> Transfer:
        """Each term's share of a target's weighted voters, among those that are annotated in its aspect."""
        voters = without_self(self.task, voters)
        totals = voters @ self.task.annotated
        earned = trust.most * totals / (totals + trust.half_at) if trust else None
        return Transfer(kind, name, voters, terms, totals, nominates, earned)

    def homology(self, hits: Hits) -> Iterator[Transfer]:
        task = self.task
        kind = "homology"
        queries = task.target_rows[hits.query]
        same_species = hits.where(task.taxa[hits.protein] == task.taxa[queries])
        closeness = hits.matrix((hits.bitscore * hits.identity) ** 2)
        yield self._votes(
            kind, "bit score votes", hits.matrix(hits.bitscore), self.carried, nominates=0.06, trust=Trust(1, 100)
        )
        yield self._votes(kind, "close votes", closeness, self.early, nominates=0.01)
        yield self._votes(
            kind, "same-species votes", same_species.matrix(same_species.bitscore), self.early, nominates=0.05
        )
        # A sum of high powers is close to the highest of them.
        yield Transfer(kind, "identity of carriers", hits.matrix(hits.identity**8), self.carried)
        yield Transfer(
            kind, "bits per residue of carriers", hits.matrix((hits.bitscore / task.lengths[queries]) ** 2), self.early
        )
        yield Transfer(kind, "hits that carry it", hits.matrix(np.ones(len(queries))), self.carried)

    def networks(self) -> Iterator[Transfer]:
        groups = (
            ("partners", INTERACTIONS, Trust(1, 0.3)),
            ("other links", ("genetic", "expression", "functional"), Trust(0.5, 1)),
        )
        for name, kinds, trust in groups:
            if any(network.kind in kinds for network in self.task.networks):
                links = self.task.links(*kinds).astype(float)
                # A hub says little about any one partner, and agreement between sources says much.
                weights = self._own(links).power(2).multiply(1 / np.sqrt(1 + links.sum(axis=0))).tocsr()
                partners = nearest(weights, PARTNERS)
                yield self._votes("networks", f"votes of {name}", partners, self.early, nominates=0.04, trust=trust)

    def electronic(self) -> Iterator[Transfer]:
        if self.task.electronic.nnz:
            early = early_terms(self.task.ontology, self._own(self.task.electronic))
            has_any = (early @ by_aspect(self.task.ontology)).sign().toarray()
            itself = eye_array(early.shape[0], format="csr")
            yield Transfer(
                "electronic", "electronic annotations", itself, early, has_any, nominates=1e-9, trust=has_any
            )

    def embedding(self, source: str) -> Iterator[Transfer]:
        neighbours = esm.neighbours(self.task, source, 30)
        yield self._votes(
            "embedding", "votes of embedding neighbours", neighbours, self.early, nominates=0.03, trust=Trust(0.7, 0.1)
        )

    def known(self) -> Iterator[Transfer]:
        """What else the proteins have that share the target's annotations."""
        task = self.task
        kind = "known"
        alike = self._alike()
        yield self._votes(
            kind, "votes of the most alike", nearest(alike, MOST_ALIKE).power(4), self.carried, nominates=0.15
        )
        yield self._votes(kind, "votes of the alike", alike.power(2), self.early, nominates=0.01, trust=Trust(1, 2))

        own = task.labels[task.target_rows]
        used = np.unique(own.indices)
        own = own[:, used].astype(float)
        rules = self._rules(used)
        count = own.sum(axis=1)[:, None] + np.zeros(len(task.ontology.aspects))
        yield Transfer(kind, "mean rule", own, rules, count)
        yield Transfer(kind, "strongest rule", own, rules.power(3), nominates=0.05**3)

    def _alike(self) -> csr_array:
        """Targets by proteins: the highest cosines between annotations, in which rare terms count most."""
        task = self.task
        if not task.annotated[task.target_rows].any():
            return csr_array((len(task.target_rows), len(task.taxa)))
        rarity = np.where(task.frequency < 0.05, -np.log(np.maximum(task.frequency, 1e-9)), 0)
        profiles = (2 * task.labels + self.carried.multiply(task.frequency < 0.005)).multiply(rarity).tocsr()
        profiles.eliminate_zeros()
        profiles.data /= np.sqrt(profiles.power(2).sum(axis=1))[row_of_entries(profiles)]
        others = profiles.T.tocsr()
        blocks = np.array_split(task.target_rows, 1 + len(task.target_rows) // 512)
        return vstack([nearest(profiles[rows] @ others, ALIKE) for rows in blocks], "csr")

    def _rules(self, given: Ints) -> csr_array:
        """Given terms by terms: the mean of `early` among the proteins that have the given term."""
        holders = self.task.labels[:, given].T.tocsr()
        rules = holders @ self.early
        annotated = holders @ self.task.annotated
        rules.data /= annotated[row_of_entries(rules), self.task.ontology.aspect_of[rules.indices]] + RULE_SMOOTHING
        rules.data[rules.data < WEAKEST_RULE] = 0
        rules.eliminate_zeros()
        return rules

    def _own(self, matrix: csr_array) -> csr_array:
        """The targets' rows, of which the strangers' are empty."""
        own = matrix[self.task.target_rows].multiply(~self.strangers[:, None]).tocsr()
        own.eliminate_zeros()
        return own
