"""What a predictor sees: a split without its truth."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints, Mask, to_numpy
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.search.database import Database
from cafabench.datasets.search.shards import Shard
from cafabench.runtime.cache import digest
from cafabench.runtime.steps import shared_step

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import pandas as pd

T = TypeVar("T")
INTERACTIONS = ("physical", "complex")
"""The kinds of network whose pairs bind each other."""


def incidence(rows: Any, columns: Any, shape: tuple[int, int]) -> csr_array:
    """A matrix with 1 at each listed place."""
    places = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    return csr_array((np.ones(len(places[0]), np.float32), places), shape).sign()


@dataclass(frozen=True, eq=False)
class Network:
    """One source of protein pairs."""

    name: str
    kind: str  # physical, complex, genetic, expression, hic or functional
    pairs: tuple[Ints, Ints]
    size: int

    @cached_property
    def matrix(self) -> csr_array:
        """Proteins by proteins: symmetric, with nothing on the diagonal."""
        return incidence(np.concatenate(self.pairs), np.concatenate(self.pairs[::-1]), (self.size, self.size))


@dataclass(frozen=True, eq=False)
class Hits:
    """Training proteins found by a search, query by query and best first."""

    query: Ints  # a position among the queries
    protein: Ints  # a position in `Task.proteins`
    evalue: Floats
    bitscore: Floats
    identity: Floats  # from 0 to 1
    shape: tuple[int, int]

    def matrix(self, values: Floats) -> csr_array:
        """Queries by proteins, with one of `values` for each hit."""
        return csr_array((values, (self.query, self.protein)), self.shape)

    def where(self, keep: Mask) -> Hits:
        return replace(self, **{name: values[keep] for name, values in vars(self).items() if name != "shape"})


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """Training data and targets. Matrices have a row for each of `proteins` and a column for each of `terms`."""

    key: str  # a digest of everything below, the seed aside
    ontology: Ontology
    protein_table: pa.Table  # protein, name, taxon, sequence
    training_table: pa.Table  # protein and term as positions, and the evidence code
    target_rows: Ints
    networks: tuple[Network, ...]
    searched_rows: Ints  # the proteins that make up the search database
    practice_rows: Ints  # training proteins that resemble the targets, to learn on
    frozen_hits: Mapping[str, bytes] = field(default_factory=dict)
    seed: int = 0
    source: Task | None = None
    one_off: bool = False  # its steps are not worth keeping

    def __repr__(self) -> str:
        return f"Task({len(self.target_rows):,} targets, {len(self.training_rows):,} training proteins)"

    @property
    def terms(self) -> tuple[str, ...]:
        return self.ontology.terms

    @cached_property
    def proteins(self) -> tuple[str, ...]:
        return tuple(self.protein_table["protein"].to_pylist())

    @property
    def targets(self) -> list[str]:
        """The ids of the proteins to predict."""
        return [self.proteins[row] for row in self.target_rows]

    @property
    def taxa(self) -> Ints:
        """Each protein's NCBI taxon, or 0."""
        return to_numpy(self.protein_table["taxon"])

    @cached_property
    def lengths(self) -> Ints:
        return to_numpy(pc.binary_length(self.protein_table["sequence"]))

    def sequences(self, rows: Ints | None = None) -> list[str]:
        """The sequences of the targets, or of the proteins at `rows`."""
        return list(self.protein_table["sequence"].take(self.target_rows if rows is None else rows).to_pylist())

    @property
    def annotations(self) -> pd.DataFrame:
        """The training annotations, not propagated: columns `protein` and `term`."""
        rows, columns = self.labels.nonzero()
        ids = self.protein_table["protein"].take(rows), self.ontology.table["term"].take(columns)
        return pa.table(ids, ["protein", "term"]).to_pandas()

    @cached_property
    def labels(self) -> csr_array:
        """The training annotations as a matrix, not propagated."""
        shape = len(self.protein_table), len(self.ontology)
        return incidence(to_numpy(self.training_table["protein"]), to_numpy(self.training_table["term"]), shape)

    @cached_property
    def propagated(self) -> csr_array:
        """`labels` with every ancestor."""
        return self.ontology.propagate(self.labels)

    @cached_property
    def annotation_counts(self) -> Ints:
        """Proteins by aspects: the number of training annotations."""
        return np.column_stack([np.diff(self.labels[:, terms].indptr) for terms in self.ontology.aspects.values()])

    @cached_property
    def annotated(self) -> Mask:
        """Proteins by aspects: whether the protein has a training annotation there."""
        return self.annotation_counts > 0

    @cached_property
    def training_rows(self) -> Ints:
        return np.flatnonzero(np.diff(self.labels.indptr))

    @cached_property
    def frequency(self) -> Floats:
        """Each term's share of the training proteins that are annotated in its aspect."""
        carriers = np.bincount(self.propagated.indices, minlength=len(self.ontology))
        return np.asarray(carriers / np.maximum(self.annotated.sum(0), 1)[self.ontology.aspect_of])

    @cached_property
    def weights(self) -> Floats:
        """Each term's information accretion among the training proteins."""
        return self.ontology.information_accretion(self.labels)

    def links(self, *kinds: str) -> csr_array:
        """Proteins by proteins: how many networks of these kinds join the two."""
        nothing = csr_array((len(self.protein_table),) * 2, dtype=np.float32)
        return sum((network.matrix for network in self.networks if network.kind in kinds), nothing)

    def search(self, program: str, rows: Ints, executor: Executor | None = None, jobs: int | None = None) -> Shard:
        """The raw result behind `hits`, for the distinct sequences of `rows` in their order."""
        frozen = Shard.from_bytes(self.frozen_hits[program]) if program in self.frozen_hits else None
        return self._database.search(program, list(dict.fromkeys(self.sequences(rows))), frozen, executor, jobs)

    @cached_property
    def _database(self) -> Database:
        return Database.of(self.sequences(self.searched_rows))

    @cached_property
    def _subjects(self) -> Ints:
        """Each training protein's position in the database."""
        position = {sequence: at for at, sequence in enumerate(self._database.sequences)}
        return np.array([position[sequence] for sequence in self.sequences(self.training_rows)], int)

    def hits(self, search: str = "blastp", rows: Ints | None = None) -> Hits:
        """The training proteins that the targets, or the proteins at `rows`, hit with E <= 0.01."""
        rows = self.target_rows if rows is None else rows
        found = self.search(search, rows).rows
        queries = self.protein_table["sequence"].take(rows).combine_chunks().dictionary_encode().indices.to_numpy()
        # Identical sequences were searched as one; each protein gets its copy of the hit.
        query, hit = _matches(queries, to_numpy(found["query"]))
        copy, protein = _matches(to_numpy(found["subject"])[hit], self._subjects)
        evalue, bitscore, identity = (to_numpy(found[name])[hit[copy]] for name in ("evalue", "bitscore", "identity"))
        shape = len(rows), len(self.protein_table)
        return Hits(
            query[copy], self.training_rows[protein], 10 ** (evalue / -100), bitscore * 1.0, identity / 1000, shape
        )

    def compute(self, function: Callable[..., T], **parameters: Any) -> T:
        """`function(task, **parameters)`, computed once for all methods and read-only."""
        return function(self, **parameters) if self.one_off else shared_step(function, self, parameters)

    @property
    def origin(self) -> Task:
        """The task that `for_sequences` made this one from. A model trained on it serves any new sequences."""
        return self.source or self

    def holding_out(self, rows: Ints) -> Task:
        """A task to validate on: the proteins at `rows` become its targets and lose their annotations."""
        hidden = np.isin(to_numpy(self.training_table["protein"]), rows)
        return replace(
            self,
            key=digest(self.key, "holding out", rows.tolist()),
            training_table=self.training_table.filter(~hidden),
            target_rows=rows,
            practice_rows=np.setdiff1d(self.practice_rows, rows),
            source=None,
        )

    def with_targets(self, rows: Ints) -> Task:
        """The same training data, with other proteins to predict."""
        task = replace(self, key=digest(self.key, "targets", rows.tolist()), target_rows=rows, source=self.origin)
        vars(task).update(vars(self) | vars(task))  # no cached property depends on the targets
        return task

    def with_evidence_codes(self, codes: Collection[str]) -> Task:
        """This task with only the training annotations that have one of `codes`."""
        kept = self.training_table.filter(pc.is_in(self.training_table["evidence"], pa.array(list(codes), pa.string())))
        return replace(self, key=digest(self.key, "codes", sorted(codes)), training_table=kept, source=None)

    def for_sequences(self, proteins: pa.Table) -> Task:
        """A task with these targets. One with the id and sequence of a known protein keeps its species and partners."""
        rows = pc.index_in(proteins["protein"], self.protein_table["protein"])
        new = ~pc.equal(self.protein_table["sequence"].take(rows), proteins["sequence"]).fill_null(False).to_numpy()
        table = pa.concat_tables([self.protein_table, proteins.filter(new)]).combine_chunks()
        return replace(
            self,
            key=digest(self.key, proteins.to_pydict()),
            protein_table=table,
            target_rows=np.where(new, len(self.protein_table) + np.cumsum(new) - 1, rows.fill_null(0).to_numpy()),
            networks=tuple(replace(network, size=len(table)) for network in self.networks),
            source=self.origin,
            one_off=True,
        )


def _matches(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """All pairs of positions with `left[i] == right[j]`, ordered by i and then j."""
    order = np.argsort(right, kind="stable")
    first, last = (np.searchsorted(right[order], left, side) for side in ("left", "right"))
    i = np.repeat(np.arange(len(left)), last - first)
    return i, order[np.arange(len(i)) + (last - np.cumsum(last - first))[i]]
