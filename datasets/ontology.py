"""An ontology as integers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cafabench.datasets.arrays import Floats, Ints, Mask, contiguous, to_numpy
from cafabench.datasets.vocabulary import Vocabulary, term_spelling

if TYPE_CHECKING:
    from scipy.sparse import csr_array

GO_ASPECTS = {"molecular_function": "MF", "biological_process": "BP", "cellular_component": "CC"}
GAF_ASPECTS = {"MF": ("F", "enables"), "BP": ("P", "involved_in"), "CC": ("C", "located_in")}
"""Each aspect's letter in a GAF, and its usual relation there."""
SCHEMA = pa.schema(
    {
        "term": pa.string(),
        "name": pa.string(),
        "namespace": pa.string(),
        "parents": pa.list_(pa.int32()),
        "relations": pa.list_(pa.string()),
        "alt_ids": pa.list_(pa.string()),
        "replaces": pa.list_(pa.string()),
    }
)

Spellings = Literal["live", "alternative", "replaced"]
"""Which ids stand for a term: its own, also its `alt_id`s, or also the obsolete ids that it replaces."""


def aspect_order(namespace: str) -> tuple[int, str]:
    return [*GO_ASPECTS, namespace].index(namespace), namespace


@dataclass(frozen=True, eq=False)
class Ontology:
    """The live terms, joined by `is_a` and `part_of` inside each aspect.

    A term's position is its column in every matrix. The terms of an aspect are adjacent, children before parents.
    """

    table: pa.Table

    def __len__(self) -> int:
        return len(self.table)

    @property
    def version(self) -> str:
        """The `data-version` of its OBO file."""
        return str(self.table.schema.metadata[b"version"].decode())

    @property
    def file_order(self) -> list[str]:
        """The namespaces, in the order in which the file first used them."""
        return list(self.table.schema.metadata[b"namespaces"].decode().split("\n"))

    @cached_property
    def terms(self) -> tuple[str, ...]:
        """The ids of the terms, in the order of every matrix's columns."""
        return tuple(self.table["term"].to_pylist())

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of the terms, in that order."""
        return tuple(self.table["name"].to_pylist())

    @cached_property
    def index(self) -> dict[str, int]:
        """Each id's position in `terms`."""
        return {term: position for position, term in enumerate(self.terms)}

    @cached_property
    def namespaces(self) -> dict[str, str]:
        """The namespace of each aspect. GO's are called MF, BP and CC; any other goes by its own name."""
        return {GO_ASPECTS.get(name, name): name for name in self.table["namespace"].unique().to_pylist()}

    @cached_property
    def aspect_of(self) -> Ints:
        """Each term's aspect, as a position in `aspects`."""
        return to_numpy(contiguous(self.table["namespace"]).dictionary_encode().indices)

    @cached_property
    def aspects(self) -> dict[str, slice]:
        """The columns of each aspect."""
        edges = np.searchsorted(self.aspect_of, np.arange(len(self.namespaces) + 1)).tolist()
        return {aspect: slice(edges[number], edges[number + 1]) for number, aspect in enumerate(self.namespaces)}

    @cached_property
    def aspect_names(self) -> NDArray[np.str_]:
        """Each term's aspect, by name."""
        return np.array(list(self.aspects))[self.aspect_of]

    @cached_property
    def edges(self) -> tuple[Ints, Ints]:
        """`(start, parents)`: term t's parents are `parents[start[t]:start[t + 1]]`."""
        parents = contiguous(self.table["parents"])
        return to_numpy(parents.offsets), to_numpy(parents.values)

    @cached_property
    def is_root(self) -> Mask:
        """For each term, whether it has no parent."""
        return np.diff(self.edges[0]) == 0

    def vocabulary(self, spellings: Spellings = "replaced") -> Vocabulary:
        """Finds the positions of ids, among the `spellings` that may stand for a term."""
        names = [contiguous(self.table["term"])]
        positions = [np.arange(len(self), dtype=np.int32)]
        for column in {"live": [], "alternative": ["alt_ids"], "replaced": ["alt_ids", "replaces"]}[spellings]:
            names.append(contiguous(self.table[column]).flatten())
            positions.append(to_numpy(pc.list_parent_indices(contiguous(self.table[column]))).astype(np.int32))
        return Vocabulary(pa.concat_arrays(names), term_spelling, np.concatenate(positions))

    @cached_property
    def parents(self) -> csr_array:
        """Terms by terms: 1 where the column is a parent of the row."""
        from scipy.sparse import csr_array

        start, parents = self.edges
        return csr_array((np.ones(len(parents), np.float32), parents, start), (len(self), len(self)), copy=True)

    @cached_property
    def ancestors(self) -> csr_array:
        """Terms by terms: 1 where the column is the row or one of its ancestors."""
        from scipy.sparse import eye_array

        reach = eye_array(len(self), dtype=np.float32, format="csr") + self.parents
        while (further := (reach @ reach).sign()).nnz > reach.nnz:
            reach = further
        return reach

    def descendants(self, term: int) -> Ints:
        """A term and all those below it."""
        return self.ancestors[:, [term]].nonzero()[0]

    def propagate(self, labels: csr_array) -> csr_array:
        """Proteins-by-terms labels with every ancestor added."""
        return (labels @ self.ancestors).sign()

    def information_accretion(self, labels: csr_array) -> Floats:
        """ia(t) = log2((N(all parents of t) + 1) / (N(t) + 1)), where N counts annotated proteins. Roots get 0."""
        from scipy.sparse import vstack

        carriers = self.propagate(labels).T.tocsr()
        count = np.diff(carriers.indptr)
        start, parents = self.edges
        above = count.copy()
        degree = np.diff(start)
        above[degree == 1] = count[parents[start[:-1][degree == 1]]]
        # Intersect from the rarest parent on, which costs little where most parents have few carriers.
        by_rarity = parents[np.lexsort((count[parents], np.repeat(np.arange(len(self)), degree)))]
        for terms in np.array_split(np.flatnonzero(degree > 1), 1 + carriers.nnz // 200_000):
            terms = terms[np.argsort(-degree[terms], kind="stable")]
            shared = carriers[by_rarity[start[terms]]]
            for nth in range(1, degree[terms].max(initial=0)):
                more = np.count_nonzero(degree[terms] > nth)
                shared = vstack([shared[:more].multiply(carriers[by_rarity[start[terms[:more]] + nth]]), shared[more:]])
            above[terms] = np.diff(shared.tocsr().indptr)
        return np.asarray(np.log2((above + 1) / (count + 1)))

    def obo(self) -> Iterator[str]:
        """The lines of an OBO file that reads back as this ontology."""
        yield from ("format-version: 1.2", f"data-version: {self.version}")
        for row in self.table.sort_by("term").to_pylist():
            yield from ("", "[Term]", f"id: {row['term']}", f"name: {row['name']}", f"namespace: {row['namespace']}")
            yield from (f"alt_id: {alt}" for alt in row["alt_ids"])
            for parent, relation in zip(row["parents"], row["relations"], strict=True):
                yield f"{'is_a:' if relation == 'is_a' else 'relationship: part_of'} {self.terms[parent]}"
            for old in row["replaces"]:
                yield from ("", "[Term]", f"id: {old}", f"namespace: {row['namespace']}", "is_obsolete: true")
                yield f"replaced_by: {row['term']}"
