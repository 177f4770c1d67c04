"""The annotated proteins that methods learn from. Tasks with other targets share one of these, and its matrices."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints, Mask, to_numpy
from cafabench.datasets.networks import incidence
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.search.database import Database
from cafabench.datasets.search.hits import Hits
from cafabench.datasets.search.programs import program_named
from cafabench.datasets.search.shards import Shard

if TYPE_CHECKING:
    from concurrent.futures import Executor

ANNOTATIONS = pa.schema({"protein": pa.int32(), "term": pa.int32(), "evidence": pa.string(), "date": pa.int32()})
"""Protein and term are positions. The date is a number such as 20190114, or 0 if it is not known."""


@dataclass(frozen=True, eq=False, repr=False)
class TrainingData:
    """`Task` describes the attributes, and is where methods read them."""

    ontology: Ontology
    protein_table: pa.Table
    table: pa.Table  # as ANNOTATIONS
    searched_rows: Ints  # the proteins that make up the search database: all that are annotated, and maybe more
    frozen_hits: Mapping[str, bytes] = field(default_factory=dict)
    electronic_table: pa.Table = field(default_factory=ANNOTATIONS.empty_table)

    def _matrix(self, table: pa.Table) -> csr_array:
        shape = len(self.protein_table), len(self.ontology)
        return incidence(table["protein"].to_numpy(), table["term"].to_numpy(), shape)

    def sequences(self, rows: Ints) -> list[str]:
        return list(self.protein_table["sequence"].take(rows).to_pylist())

    @cached_property
    def proteins(self) -> tuple[str, ...]:
        return tuple(self.protein_table["protein"].to_pylist())

    @cached_property
    def labels(self) -> csr_array:
        return self._matrix(self.table)

    @cached_property
    def electronic(self) -> csr_array:
        return self._matrix(self.electronic_table)

    @cached_property
    def propagated(self) -> csr_array:
        return self.ontology.propagate(self.labels)

    @cached_property
    def annotation_counts(self) -> Ints:
        return np.column_stack([np.diff(self.labels[:, terms].indptr) for terms in self.ontology.aspects.values()])

    @cached_property
    def annotated(self) -> Mask:
        return self.annotation_counts > 0

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(np.diff(self.labels.indptr))

    @cached_property
    def frequency(self) -> Floats:
        carriers = np.bincount(self.propagated.indices, minlength=len(self.ontology))
        return np.asarray(carriers / np.maximum(self.annotated.sum(0), 1)[self.ontology.aspect_of])

    @cached_property
    def weights(self) -> Floats:
        return self.ontology.information_accretion(self.labels)

    @cached_property
    def _searched(self) -> list[str]:
        return self.sequences(self.searched_rows)

    @cached_property
    def _database(self) -> Database:
        return Database.of(self._searched)

    @cached_property
    def _subjects(self) -> Ints:
        """Each annotated protein's position in the database, and -1 for the others."""
        position = {sequence: number for number, sequence in enumerate(self._database.sequences)}
        subjects = np.full(len(self.protein_table), -1)
        subjects[self.searched_rows] = [position[sequence] for sequence in self._searched]
        return np.where(np.diff(self.labels.indptr) > 0, subjects, -1)

    @cached_property
    def _decoded_hits(self) -> dict[str, Shard]:
        return {}

    def search(self, program: str, rows: Ints, executor: Executor | None = None, jobs: int | None = None) -> Shard:
        if program in self.frozen_hits and program not in self._decoded_hits:
            self._decoded_hits[program] = Shard.from_bytes(self.frozen_hits[program])
        queries = list(dict.fromkeys(self.sequences(rows)))
        return self._database.search(program_named(program), queries, self._decoded_hits.get(program), executor, jobs)

    def hits(self, program: str, rows: Ints) -> Hits:
        queries = self.protein_table["sequence"].take(rows).combine_chunks().dictionary_encode().indices
        return Hits.of(self.search(program, rows), to_numpy(queries), self._subjects)
