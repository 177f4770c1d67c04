"""The protein-term pairs worth scoring, and the table of their features."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypedDict

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.entries import row_of_entries
from cafabench.datasets.networks import incidence
from cafabench.datasets.task import Task
from cafabench.predictors.stack import clades, profile
from cafabench.predictors.stack.evidence import Transfer
from cafabench.predictors.stack.pairs import Pairs

COMMON_IN_CLADE = 0.04  # a term this frequent is a candidate for every protein of the clade
LIKELY_BY_SEQUENCE = 0.06  # and so is one that a regression gives this chance
REGRESSION_TRUST = 1.4  # a regression's weight in the profile


class Scope(TypedDict):
    """The columns of the regressions, which are fixed in training."""

    terms: Ints  # the common terms, which they model
    frequency: Floats  # of each of those
    clades: Ints  # the taxa whose membership they see


class Feature(NamedTuple):
    kind: str  # of evidence
    name: str
    values: Floats  # for each candidate


@dataclass(frozen=True)
class Candidates:
    """What the models see of a block of targets."""

    pairs: Pairs
    features: Floats  # pairs by features, for the trees
    names: list[tuple[str, str]]  # each feature's kind and name
    profiles: Floats  # a row for each target, for the profile regression
    annotated: Mask  # targets by aspects
    dated: Mask  # the targets whose gains are real ones


@dataclass(frozen=True, eq=False)
class Dossier:
    """All that is known about a task's targets."""

    task: Task
    scope: Scope
    known: csr_array  # targets by terms, propagated
    frequencies: clades.Frequencies
    transfers: Sequence[Transfer]
    regressions: Mapping[str, Floats]  # for each kind: targets by common terms
    dated: Mask  # the targets whose gains are real ones
    without: Collection[str]  # kinds of evidence

    def candidates(self, block: slice, wanted: Mask | None = None) -> Candidates:
        """For a block of targets, the unknown terms that some evidence suggests. `wanted` is targets by aspects."""
        ontology = self.task.ontology
        values = [transfer.values(ontology, block) for transfer in self.transfers]
        target, term = (self._nominated(block, values) > self.known[block].astype(bool)).nonzero()
        keep = ~ontology.is_root[term]
        if wanted is not None:
            keep &= wanted[block][target, ontology.aspect_of[term]]
        pairs = Pairs(incidence(target[keep], term[keep], self.known[block].shape))
        every = chain(self._priors(block, pairs), self._surroundings(block, pairs), self._support(block, pairs, values))
        features = [feature for feature in every if feature.kind not in self.without]
        return Candidates(
            pairs,
            # Single precision also hides the last bits, which depend on the processor.
            np.stack([feature.values for feature in features], axis=1, dtype=np.float32),
            [(feature.kind, feature.name) for feature in features],
            self._profiles(block, values),
            self.task.annotated[self.task.target_rows[block]],
            self.dated[block],
        )

    def _nominated(self, block: slice, values: list[csr_array]) -> csr_array:
        groups, position = np.unique(self.frequencies.group[block], return_inverse=True)
        pairs = [csr_array(self.frequencies.close[groups] >= COMMON_IN_CLADE)[position].nonzero()]
        for transfer, value in zip(self.transfers, values, strict=True):
            if transfer.nominates is not None:
                enough = value.data.astype(np.float32) >= np.float32(transfer.nominates)
                pairs.append((row_of_entries(value)[enough], value.indices[enough]))
        for predicted in self.regressions.values():
            target, column = np.nonzero(predicted[block] >= LIKELY_BY_SEQUENCE)
            pairs.append((target, self.scope["terms"][column]))
        targets, terms = map(np.concatenate, zip(*pairs, strict=True))
        return incidence(targets, terms, self.known[block].shape).astype(bool)

    def _priors(self, block: slice, pairs: Pairs) -> Iterator[Feature]:
        """What is known of the term, and of the target, before any evidence joins them."""
        overall = self.frequencies.overall[pairs.term]
        in_clade = self.frequencies.group[block][pairs.target], pairs.term
        yield Feature("prior", "frequency", overall)
        yield Feature("species", "frequency in the close clade", self.frequencies.close[in_clade])
        yield Feature("species", "enrichment in the broad clade", self.frequencies.broad[in_clade] / (overall + 1e-9))
        for name, trait in self._traits.items():
            yield Feature("prior", name, trait[pairs.term])
        yield Feature("prior", "gains are real", self.dated[block][pairs.target])
        yield Feature("sequence", "length", self.task.lengths[self.task.target_rows[block]][pairs.target])

    def _surroundings(self, block: slice, pairs: Pairs) -> Iterator[Feature]:
        """Where the term lies among those that the target has."""
        ontology = self.task.ontology
        rows = self.task.target_rows[block]
        known = self.known[block]
        counts = self.task.annotation_counts[rows]
        parents = np.diff(ontology.parents.indptr)[pairs.term]
        ancestors = np.diff(ontology.ancestors.indptr)[pairs.term]
        yield Feature("known", "annotations in the aspect", counts[pairs.target, ontology.aspect_of[pairs.term]])
        yield Feature("known", "annotations", counts.sum(axis=1)[pairs.target])
        yield Feature("known", "unknown parents", parents - pairs.sums_in(known, ontology.parents))
        yield Feature("known", "unknown ancestors", ancestors - pairs.sums_in(known, ontology.ancestors))
        yield Feature("known", "annotations to a parent", pairs.sums_in(self.task.labels[rows], ontology.parents))
        yield Feature("known", "known siblings", pairs.sums_in(known @ ontology.parents, ontology.parents))

    def _support(self, block: slice, pairs: Pairs, values: list[csr_array]) -> Iterator[Feature]:
        """What each kind of evidence says of the pair."""
        aspect = self.task.ontology.aspect_of[pairs.term]
        target_and_aspect = pairs.target * len(self.task.ontology.aspects) + aspect
        for transfer, matrix in zip(self.transfers, values, strict=True):
            value = pairs.values_in(matrix)
            yield Feature(transfer.kind, transfer.name, value)
            if transfer.totals is not None:
                yield Feature(transfer.kind, f"amount of {transfer.name}", transfer.totals[block][pairs.target, aspect])
                # A target gains only a few terms, however many are likely.
                of_all_candidates = np.bincount(target_and_aspect, value)[target_and_aspect] + 1e-9
                yield Feature(transfer.kind, f"share of {transfer.name}", value / of_all_candidates)
        for kind, predicted in self.regressions.items():
            value = pairs.values_in_table(predicted[block], self.scope["terms"], otherwise=0)
            yield Feature(kind, f"regression on the {kind}", value)

    @cached_property
    def _traits(self) -> dict[str, Floats]:
        """Each term's place in the ontology, and how curators use it."""
        ontology = self.task.ontology
        frequency = self.frequencies.overall
        rarest_parent = np.ones(len(ontology))
        np.minimum.at(rarest_parent, row_of_entries(ontology.parents), frequency[ontology.parents.indices])
        direct = np.bincount(self.task.labels.indices, minlength=len(ontology))
        carriers = frequency * self.task.annotated.sum(axis=0)[ontology.aspect_of]
        return {
            "frequency given the parents": frequency / (rarest_parent + 1e-9),
            "number of ancestors": np.diff(ontology.ancestors.indptr) - 1,
            "share of direct annotations": direct / (carriers + 1),
        }

    def _profiles(self, block: slice, values: list[csr_array]) -> Floats:
        """The evidence for the common terms, added up by how far each kind can be trusted."""
        common = self.scope["terms"]
        aspect = self.task.ontology.aspect_of[common]
        total = np.zeros((self.known[block].shape[0], len(common)))
        trusts = [np.zeros((len(total), 0))]
        for transfer, value in zip(self.transfers, values, strict=True):
            if transfer.trust is not None:
                total += value[:, common].toarray() * transfer.trust[block][:, aspect]
                trusts.append(transfer.trust[block])
        for predicted in self.regressions.values():
            total += REGRESSION_TRUST * predicted[block]
        memberships = clades.membership(self.task.taxa[self.task.target_rows[block]], self.scope["clades"])
        return profile.inputs(total, np.hstack(trusts), memberships, self.scope["frequency"])
