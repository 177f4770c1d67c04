"""Who and what is scored: for each aspect and subset, the proteins, their true terms and their known ones."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.manifest import SUBSETS
from cafabench.datasets.ontology import Ontology
from cafabench.metrics.curves import PLAIN, WEIGHTED
from cafabench.metrics.propagation import Graph, propagate_rows
from cafabench.metrics.protocols import ALL, Protocol
from cafabench.metrics.rows import Rows, group
from cafabench.runtime.compiled import compiled

Pairs = tuple[Ints, Ints]
"""Proteins and terms."""


@dataclass(frozen=True, eq=False)
class Benchmark:
    """One aspect and subset. An axis of two is indexed by `PLAIN` and `WEIGHTED`."""

    aspect: str
    subset: str
    part: int  # which of the grouped predictions it scores
    protocol: Protocol
    graph: Graph
    truth: Rows  # propagated, without the known terms
    known: Rows  # propagated
    term_weights: Floats  # terms by two: what a term counts for, 0 if it is not scored
    weighted: bool  # whether there are weights at all
    truth_sizes: Floats  # proteins by two: the size of each protein's truth
    eligible: Mask  # the proteins of the subset that have a truth in the aspect
    lenient: bool = False  # a protein counts although none of its true terms is scored
    families: Ints | None = None  # if given, each family counts once, however many members it has

    @cached_property
    def included(self) -> Mask:
        """Proteins by two: whether the protein is in the benchmark."""
        deciding = [PLAIN, WEIGHTED if self.protocol.cafaeval else PLAIN]
        return self.eligible[:, None] & (self.lenient | (self.truth_sizes[:, deciding] > 0))

    @cached_property
    def protein_weights(self) -> Floats:
        """Proteins by two: what a protein counts for, 0 if it is not in the benchmark."""
        weights = np.ascontiguousarray(self.included, float)
        if self.families is not None:
            family = np.unique(self.families, return_inverse=True)[1]
            for kind in (PLAIN, WEIGHTED):
                weights[:, kind] /= np.bincount(family, weights[:, kind]).clip(1)[family]
        return weights

    @cached_property
    def false_sizes(self) -> Floats:
        """Proteins by two: the size of all that is scored for a protein and not true of it."""
        return self.term_weights.sum(axis=0) - self.truth_sizes - sizes(self.known, self.term_weights)

    @cached_property
    def members(self) -> Ints:
        """The proteins that count for anything."""
        return np.flatnonzero(self.included[:, PLAIN] | self.included[:, WEIGHTED])

    @property
    def size(self) -> int:
        return int(self.included[:, PLAIN].sum())

    def among(self, subset: str, proteins: Mask) -> Benchmark:
        """The benchmark of only these proteins."""
        return replace(self, subset=subset, eligible=self.eligible & proteins)

    def on_terms(self, terms: Mask) -> Benchmark:
        """The benchmark in which only these terms are scored."""
        weights = np.where(terms[:, None], self.term_weights, 0)
        return replace(self, term_weights=weights, truth_sizes=sizes(self.truth, weights), lenient=False)

    def each_family_once(self, families: Ints) -> Benchmark:
        """The benchmark in which a family's members share one vote. `families` has a number for each protein."""
        return replace(self, families=families)


@compiled
def sizes(rows: Rows, term_weights: Floats) -> Floats:
    """Proteins by two: the summed weights of each protein's terms."""
    start, terms, _ = rows
    sums = np.zeros((len(start) - 1, 2))
    for protein in range(len(sums)):
        for term in terms[start[protein] : start[protein + 1]]:
            sums[protein, PLAIN] += term_weights[term, PLAIN]
            sums[protein, WEIGHTED] += term_weights[term, WEIGHTED]
    return sums


def parts_of(ontology: Ontology, protocol: Protocol) -> tuple[Ints, int]:
    """Each term's part of the ontology, and the number of parts: one for each aspect, or one for all."""
    if protocol.pooled:
        return np.zeros(len(ontology), np.int32), 1
    return ontology.aspect_of, len(ontology.aspects)


def benchmarks(
    ontology: Ontology,
    protocol: Protocol,
    proteins: int,
    truth: Pairs,
    known: Pairs | None = None,
    weights: Floats | None = None,
    terms: Mask | None = None,
    subsets: Mapping[str, Mask] | None = None,
) -> list[Benchmark]:
    """One for each aspect and subset that has proteins. A subset is a mask of proteins by aspects."""

    def propagated(pairs: Pairs) -> list[Rows]:
        parts = group([(*pairs, np.ones(len(pairs[0])))], proteins, *parts_of(ontology, protocol))
        return [propagate_rows(Graph.of(ontology), rows) for rows in parts]

    if not subsets and protocol.subsets_apart and known is not None:
        subsets = knowledge_subsets(ontology, proteins, truth, known)
    term_weights = _term_weights(ontology, protocol, weights, terms)
    graph = Graph.of(ontology, protocol.propagation == "fill")
    aspects = {ALL: slice(None)} if protocol.pooled else ontology.aspects
    true_parts, known_parts = propagated(truth), propagated(known or (truth[0][:0], truth[1][:0]))
    lenient_without_known = protocol.cafaeval and terms is None

    listed: list[Benchmark] = []
    for part, (aspect, columns) in enumerate(aspects.items()):
        aspect_weights = np.zeros_like(term_weights)
        aspect_weights[columns] = term_weights[columns]
        unknown_truth = _without(true_parts[part], known_parts[part])
        everyone = Benchmark(
            aspect=aspect,
            subset=ALL,
            part=part,
            protocol=protocol,
            graph=graph,
            truth=unknown_truth,
            known=known_parts[part],
            term_weights=aspect_weights,
            weighted=weights is not None,
            truth_sizes=sizes(unknown_truth, aspect_weights),
            eligible=np.diff(true_parts[part].start) > 0,
            lenient=lenient_without_known and known is None,
        )
        listed += _in_subsets(everyone, subsets or {}, lenient_without_known)
    return [benchmark for benchmark in listed if benchmark.size]


def _term_weights(ontology: Ontology, protocol: Protocol, weights: Floats | None, terms: Mask | None) -> Floats:
    listed = np.ones(len(ontology), bool) if terms is None else terms
    scored = listed if protocol.roots else listed & ~ontology.is_root
    weighed = listed if protocol.cafaeval else scored  # cafaeval weighs the roots even where it does not count them
    return np.stack([scored, np.where(weighed, 0 if weights is None else weights, 0)], axis=1, dtype=float)


def _in_subsets(everyone: Benchmark, subsets: Mapping[str, Mask], lenient_without_known: bool) -> Iterator[Benchmark]:
    """The benchmarks that the protocol makes of one aspect."""
    if everyone.protocol.pooled and subsets:
        no_knowledge = SUBSETS[0]  # the other targets are known in some aspect
        if no_knowledge in subsets:
            yield everyone.among(no_knowledge, np.asarray(subsets[no_knowledge].any(axis=1)))
        return
    yield everyone
    if len(subsets) > 1:
        has_known = np.diff(everyone.known.start) > 0
        for name, mask in subsets.items():
            subset = everyone.among(name, mask[:, everyone.part])
            scored_without_known = everyone.protocol.subsets_apart and not has_known[subset.eligible].any()
            yield replace(subset, lenient=lenient_without_known) if scored_without_known else subset


def knowledge_subsets(ontology: Ontology, proteins: int, truth: Pairs, known: Pairs) -> dict[str, Mask]:
    """The subsets that have proteins, by whether a protein was known in no aspect, only in others, or in this one."""

    def annotated(protein: Ints, term: Ints) -> Mask:
        mask = np.zeros((proteins, len(ontology.aspects)), bool)
        mask[protein, ontology.aspect_of[term]] = True
        return mask

    known_here = annotated(*known)
    known_anywhere = known_here.any(axis=1, keepdims=True)
    masks = ~known_anywhere, known_anywhere & ~known_here, known_here
    subsets = {name: annotated(*truth) & mask for name, mask in zip(SUBSETS, masks, strict=True)}
    return {name: mask for name, mask in subsets.items() if mask.any()}


def _without(rows: Rows, others: Rows) -> Rows:
    """`rows` less the entries of `others`. Both have each protein's terms in order."""
    if not len(others.terms):
        return rows
    ours, theirs = (rows.proteins() << 32 | rows.terms), (others.proteins() << 32 | others.terms)
    return rows.where(theirs[np.searchsorted(theirs, ours).clip(max=len(theirs) - 1)] != ours)
