"""The protein-term pairs worth scoring, and the table of their features."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, eye_array

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.networks import incidence
from cafabench.datasets.task import Task
from cafabench.predictors.stack import profile
from cafabench.predictors.stack.clades import Frequencies
from cafabench.predictors.stack.evidence import Transfer
from cafabench.predictors.stack.labels import row_of_entries
from cafabench.runtime.compiled import compiled

COMMON_IN_CLADE = 0.04  # a term this frequent is a candidate for every protein of the clade
LIKELY_BY_SEQUENCE = 0.06
REGRESSION_TRUST = 1.4

Name = tuple[str, str]
"""A feature's kind of evidence, and what it measures."""
Places = tuple[Ints, Ints]
"""A sparse matrix's row starts and columns."""


@dataclass(frozen=True)
class Candidates:
    pairs: csr_array  # a block of targets by terms; its entries, in order, are the candidates
    features: Floats  # candidates by features
    names: list[Name]
    profiles: Floats  # for each target, what the profile regression sees
    annotated: Mask  # targets by aspects
    dated: Mask  # the targets whose gains are real ones

    @cached_property
    def target(self) -> Ints:
        return row_of_entries(self.pairs)

    @property
    def term(self) -> Ints:
        return np.asarray(self.pairs.indices)

    def values_of(self, matrix: csr_array) -> Floats:
        return _values_at(matrix, self.pairs)

    def matrix(self, values: Floats) -> csr_array:
        return csr_array((values, self.pairs.indices, self.pairs.indptr), self.pairs.shape)


@dataclass(frozen=True, eq=False)
class Case:
    """All that is known about a task's targets."""

    task: Task
    known: csr_array  # targets by terms, propagated
    frequencies: Frequencies
    transfers: Sequence[Transfer]
    common: Ints  # the terms that regressions model
    frequency: Floats  # of each of those
    clades: Floats  # targets by large clades
    regressions: Mapping[str, Floats]  # for each kind: targets by common terms
    dated: Mask  # the targets whose gains are real ones
    without: Collection[str] = ()  # kinds of evidence

    def candidates(self, block: slice, wanted: Mask | None = None) -> Candidates:
        """For a block of targets, the unknown terms that some evidence suggests. `wanted` is targets by aspects."""
        ontology = self.task.ontology
        values = [transfer.values(ontology, block) for transfer in self.transfers]
        target, term = (self._nominated(block, values) > self.known[block].astype(bool)).nonzero()
        keep = ~ontology.is_root[term]
        if wanted is not None:
            keep &= wanted[block][target, ontology.aspect_of[term]]
        target, term = target[keep], term[keep]
        pairs = incidence(target, term, self.known[block].shape)
        columns = {
            name: column.astype(np.float32)  # this also hides the last bits, which depend on the processor
            for name, column in self._features(block, pairs, values)
            if name[0] not in self.without
        }
        features = np.stack(list(columns.values()), axis=1)
        annotated = self.task.annotated[self.task.target_rows[block]]
        return Candidates(pairs, features, list(columns), self._profiles(block, values), annotated, self.dated[block])

    def _nominated(self, block: slice, values: list[csr_array]) -> csr_array:
        groups, position = np.unique(self.frequencies.group[block], return_inverse=True)
        pairs = [csr_array(self.frequencies.close[groups] >= COMMON_IN_CLADE)[position].nonzero()]
        for transfer, value in zip(self.transfers, values, strict=True):
            if transfer.nominates is not None:
                enough = value.data.astype(np.float32) >= np.float32(transfer.nominates)
                pairs.append((row_of_entries(value)[enough], value.indices[enough]))
        for predicted in self.regressions.values():
            target, column = np.nonzero(predicted[block] >= LIKELY_BY_SEQUENCE)
            pairs.append((target, self.common[column]))
        targets, terms = map(np.concatenate, zip(*pairs, strict=True))
        return incidence(targets, terms, self.known[block].shape).astype(bool)

    def _features(self, block: slice, pairs: csr_array, values: list[csr_array]) -> Iterator[tuple[Name, Floats]]:
        task, frequencies = self.task, self.frequencies
        ontology, rows = task.ontology, task.target_rows[block]
        target, term = row_of_entries(pairs), pairs.indices
        aspect, group = ontology.aspect_of[term], frequencies.group[block][target]

        yield ("prior", "frequency"), frequencies.overall[term]
        yield ("species", "frequency in the close clade"), frequencies.close[group, term]
        yield (
            ("species", "enrichment in the broad clade"),
            frequencies.broad[group, term] / (frequencies.overall[term] + 1e-9),
        )
        for name, trait in self._traits.items():
            yield ("prior", name), trait[term]
        yield ("prior", "gains are real"), self.dated[block][target]
        yield ("sequence", "length"), task.lengths[rows][target]

        known = self.known[block]
        known_parents = _values_at(known @ self._children, pairs)
        yield ("known", "annotations in the aspect"), task.annotation_counts[rows][target, aspect]
        yield ("known", "annotations"), task.annotation_counts[rows].sum(axis=1)[target]
        yield ("known", "unknown parents"), np.diff(ontology.edges[0])[term] - known_parents
        yield (
            ("known", "unknown ancestors"),
            np.diff(ontology.ancestors.indptr)[term] - _sums_at(known, ontology.ancestors, pairs),
        )
        yield ("known", "annotations to a parent"), _sums_at(task.labels[rows], ontology.parents, pairs)
        yield ("known", "known siblings"), _sums_at(known @ ontology.parents, ontology.parents, pairs)

        cell = target * len(ontology.aspects) + aspect
        for transfer, matrix in zip(self.transfers, values, strict=True):
            value = _values_at(matrix, pairs)
            yield (transfer.kind, transfer.name), value
            if transfer.totals is not None:
                yield (transfer.kind, f"amount of {transfer.name}"), transfer.totals[block][target, aspect]
                # A target gains only a few terms, however many are likely.
                among_candidates = np.bincount(cell, value)[cell] + 1e-9
                yield (transfer.kind, f"share of {transfer.name}"), value / among_candidates
        for kind, predicted in self.regressions.items():
            yield (kind, f"regression on the {kind}"), self.of_common(predicted[block], target, term, 0)

    def of_common(self, predicted: Floats, target: Ints, term: Ints, otherwise: float) -> Floats:
        """Some pairs' values in a table of targets by common terms."""
        column = np.full(len(self.task.ontology), -1)
        column[self.common] = np.arange(len(self.common))
        modelled = column[term] >= 0
        values = np.full(len(term), otherwise, float)
        values[modelled] = predicted[target[modelled], column[term[modelled]]]
        return values

    @cached_property
    def _children(self) -> csr_array:
        return self.task.ontology.parents.T.tocsr()

    @cached_property
    def _traits(self) -> dict[str, Floats]:
        """Each term's place in the ontology, and how curators use it."""
        ontology, frequency = self.task.ontology, self.frequencies.overall
        starts, parents = ontology.edges
        rarest_parent = np.ones(len(ontology))
        np.minimum.at(rarest_parent, np.repeat(np.arange(len(ontology)), np.diff(starts)), frequency[parents])
        direct = np.bincount(self.task.labels.indices, minlength=len(ontology))
        carriers = frequency * self.task.annotated.sum(axis=0)[ontology.aspect_of]
        return {
            "frequency given the parents": frequency / (rarest_parent + 1e-9),
            "number of ancestors": np.diff(ontology.ancestors.indptr) - 1,
            "share of direct annotations": direct / (carriers + 1),
        }

    def _profiles(self, block: slice, values: list[csr_array]) -> Floats:
        """The evidence for the common terms, added up by how far each kind can be trusted."""
        aspect = self.task.ontology.aspect_of[self.common]
        total = np.zeros((self.known[block].shape[0], len(self.common)))
        trusts = [np.zeros((len(total), 0))]
        for transfer, value in zip(self.transfers, values, strict=True):
            if transfer.trust is not None:
                total += value[:, self.common].toarray() * transfer.trust[block][:, aspect]
                trusts.append(transfer.trust[block])
        for predicted in self.regressions.values():
            total += REGRESSION_TRUST * predicted[block]
        return profile.inputs(total, np.hstack(trusts), self.clades[block], self.frequency)


def _values_at(matrix: csr_array, pairs: csr_array) -> Floats:
    """A matrix's values at the places of `pairs`, in their order."""
    return _sums_at(matrix, eye_array(matrix.shape[1], dtype=np.float32, format="csr"), pairs)


def _sums_at(matrix: csr_array, related: csr_array, pairs: csr_array) -> Floats:
    """For each pair, the sum of its target's row of `matrix` over the terms that are `related` to its term."""
    return _gather(_places(matrix), matrix.data.astype(float, copy=False), _places(related), _places(pairs))


def _places(matrix: csr_array) -> Places:
    return matrix.indptr.astype(np.int32, copy=False), matrix.indices.astype(np.int32, copy=False)


@compiled
def _gather(places: Places, values: Floats, related: Places, pairs: Places) -> Floats:
    starts, columns = places
    related_starts, related_terms = related
    pair_starts, terms = pairs
    row = np.zeros(len(related_starts))
    sums = np.zeros(len(terms))
    for target in range(len(starts) - 1):
        for entry in range(starts[target], starts[target + 1]):
            row[columns[entry]] = values[entry]
        for pair in range(pair_starts[target], pair_starts[target + 1]):
            for entry in range(related_starts[terms[pair]], related_starts[terms[pair] + 1]):
                sums[pair] += row[related_terms[entry]]
        for entry in range(starts[target], starts[target + 1]):
            row[columns[entry]] = 0
    return sums
