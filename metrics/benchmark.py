"""Who and what is scored: for each aspect and subset, the proteins, their true terms and their known ones."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cafabench.datasets.arrays import Floats, Ints, Mask, Triples
from cafabench.datasets.ontology import Ontology
from cafabench.metrics.propagation import Graph, propagate_rows
from cafabench.metrics.protocols import Protocol
from cafabench.metrics.rows import Rows, group

POOLED = "all"
SUBSETS = ("no-knowledge", "limited-knowledge", "partial-knowledge")


@dataclass(frozen=True, eq=False)
class Benchmark:
    """Arrays with an axis of two hold the plain count first, and the weighted one second."""

    aspect: str
    subset: str
    part: int  # which of the grouped predictions it scores
    protocol: Protocol
    graph: Graph
    truth: Rows  # propagated, without the known terms
    known: Rows  # propagated
    worth: Floats  # terms by two: what a term counts for, 0 if it is not scored
    weighted: bool
    eligible: Mask  # the proteins of the subset that have a truth in the aspect
    lenient: bool = False  # a protein counts although none of its true terms is scored

    @cached_property
    def true_worth(self) -> Floats:
        """Proteins by two: the size of each protein's truth."""
        owner, size = np.repeat(np.arange(len(self.eligible)), np.diff(self.truth.start)), len(self.eligible)
        return np.stack([np.bincount(owner, worth[self.truth.terms], size) for worth in self.worth.T], 1, dtype=float)

    @cached_property
    def counts(self) -> Mask:
        """Proteins by two: whether the protein is in the benchmark."""
        has_truth = self.true_worth > 0
        return self.eligible[:, None] & (self.lenient | has_truth[:, [0, int(self.protocol.cafaeval)]])

    @cached_property
    def members(self) -> Ints:
        return np.flatnonzero(self.counts.any(axis=1))

    @property
    def size(self) -> int:
        return int(self.counts[:, 0].sum())

    def among(self, subset: str, proteins: Mask) -> "Benchmark":
        return replace(self, subset=subset, eligible=self.eligible & proteins)

    def on_terms(self, terms: Mask) -> "Benchmark":
        return replace(self, worth=self.worth * terms[:, None], lenient=False)


def by_part(blocks: list[Triples], proteins: int, ontology: Ontology, protocol: Protocol) -> list[Rows]:
    """Group scores by protein, for each aspect or for all of them pooled."""
    if protocol.pooled:
        return group(blocks, proteins, np.zeros(len(ontology), np.int32), 1)
    return group(blocks, proteins, ontology.aspect_of, len(ontology.aspects))


def benchmarks(
    ontology: Ontology,
    protocol: Protocol,
    proteins: int,
    truth: tuple[Ints, Ints],
    known: tuple[Ints, Ints] | None = None,
    weights: Floats | None = None,
    terms: Mask | None = None,
    subsets: Mapping[str, Mask] | None = None,
) -> list[Benchmark]:
    """One for each aspect and subset that has proteins. A subset is a mask of proteins by aspects."""

    def closed(pairs: tuple[Ints, Ints]) -> list[Rows]:
        parts = by_part([(*pairs, np.ones(len(pairs[0])))], proteins, ontology, protocol)
        return [propagate_rows(Graph.of(ontology), rows) for rows in parts]

    counted = protocol.roots | ~ontology.is_root
    weights_counted = np.zeros(len(ontology)) if weights is None else weights * (counted | protocol.cafaeval)
    worth = np.stack([counted, weights_counted], axis=1) * (1 if terms is None else terms[:, None])
    graph = Graph.of(ontology, protocol.propagation == "fill", protocol.max_terms)
    lenient = protocol.cafaeval and known is None and terms is None
    aspects = {POOLED: slice(None)} if protocol.pooled else ontology.aspects
    if not subsets and protocol.subsets_apart and known is not None:
        subsets = knowledge_subsets(ontology, proteins, truth, known)
    subsets = subsets or {}

    found = []
    parts = zip(aspects, closed(truth), closed(known or (truth[0][:0], truth[1][:0])), strict=True)
    for part, (aspect, true, given) in enumerate(parts):
        here = np.zeros_like(worth)
        here[aspects[aspect]] = worth[aspects[aspect]]
        eligible = np.diff(true.start) > 0
        whole = Benchmark(
            aspect,
            "all",
            part,
            protocol,
            graph,
            _without(true, given),
            given,
            here,
            weights is not None,
            eligible,
            lenient,
        )
        if protocol.pooled and subsets:  # the others are known in some aspect
            unknown = subsets.get(SUBSETS[0], np.zeros((proteins, 1), bool)).any(axis=1)
            found.append(whole.among(SUBSETS[0], np.asarray(unknown)))
            continue
        found.append(whole)
        for name, mask in subsets.items() if len(subsets) > 1 else ():
            subset = whole.among(name, mask[:, part])
            if protocol.subsets_apart and not np.diff(given.start)[subset.eligible].any():
                subset = replace(subset, lenient=protocol.cafaeval and terms is None)  # as if no terms were known
            found.append(subset)
    return [benchmark for benchmark in found if benchmark.size]


def knowledge_subsets(
    ontology: Ontology, proteins: int, truth: tuple[Ints, Ints], known: tuple[Ints, Ints]
) -> dict[str, Mask]:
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
    if not len(others.terms):
        return rows
    ours, theirs = (np.repeat(np.arange(len(r.start) - 1) << 32, np.diff(r.start)) | r.terms for r in (rows, others))
    keep = theirs[np.minimum(np.searchsorted(theirs, ours), len(theirs) - 1)] != ours
    return Rows(np.concatenate([[0], np.cumsum(keep)])[rows.start], rows.terms[keep], rows.scores[keep])
