"""What a predictor sees: a split without its truth."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints, Mask, to_numpy
from cafabench.datasets.networks import Network
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.search.hits import Hits
from cafabench.datasets.search.shards import Shard
from cafabench.datasets.training import TrainingData
from cafabench.runtime.cache import digest
from cafabench.runtime.steps import shared_step

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import pandas as pd

T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """Training data and targets: all that a method is given.

    Matrices have a row for each of `proteins` and a column for each of `terms`. Attributes named `..._rows` are
    positions in `proteins`.

    >>> from cafabench import load_split
    >>> task = load_split("human").task()
    >>> task.labels.shape == (len(task.proteins), len(task.terms))
    True
    """

    key: str
    """A digest of the training data and the targets."""
    training: TrainingData
    target_rows: Ints
    """The proteins to predict, in the order of a result's rows."""
    networks: tuple[Network, ...]
    """The sources of protein pairs."""
    practice_rows: Ints
    """Training proteins that resemble the targets, to learn on. A split that has frozen DIAMOND hits has theirs."""
    seed: int = 0
    source: Task | None = None
    one_off: bool = False  # its steps are not worth keeping

    def __repr__(self) -> str:
        return f"Task({len(self.target_rows):,} targets, {len(self.training_rows):,} training proteins)"

    @property
    def ontology(self) -> Ontology:
        """The ontology at t0."""
        return self.training.ontology

    @property
    def terms(self) -> tuple[str, ...]:
        """The term ids, in the order of every matrix's columns."""
        return self.ontology.terms

    @property
    def proteins(self) -> tuple[str, ...]:
        """The ids of all proteins: annotated, to be predicted, or neither."""
        return self.training.proteins

    @property
    def protein_table(self) -> pa.Table:
        """The columns `protein`, `name`, `taxon` and `sequence`."""
        return self.training.protein_table

    @property
    def targets(self) -> list[str]:
        """The ids of the proteins to predict."""
        return [self.proteins[row] for row in self.target_rows]

    @property
    def taxa(self) -> Ints:
        """Each protein's NCBI taxon, or 0."""
        return to_numpy(self.protein_table["taxon"])

    @property
    def lengths(self) -> Ints:
        """Each protein's number of residues."""
        return to_numpy(pc.binary_length(self.protein_table["sequence"]))

    def sequences(self, rows: Ints | None = None) -> list[str]:
        """The sequences of the targets, or of the proteins at `rows`."""
        return self.training.sequences(self.target_rows if rows is None else rows)

    @property
    def training_table(self) -> pa.Table:
        """The training annotations: `protein` and `term` as positions, the `evidence` code, and the `date`.

        A date is a number such as 20190114, or 0 if it is not known.
        """
        return self.training.table

    @property
    def annotations(self) -> pd.DataFrame:
        """The training annotations, not propagated: columns `protein` and `term`."""
        rows, columns = self.labels.nonzero()
        ids = self.protein_table["protein"].take(rows), self.ontology.table["term"].take(columns)
        return pa.table(ids, ["protein", "term"]).to_pandas()

    @property
    def labels(self) -> csr_array:
        """The training annotations as a matrix, not propagated."""
        return self.training.labels

    @property
    def propagated(self) -> csr_array:
        """`labels` with every ancestor."""
        return self.training.propagated

    @property
    def electronic(self) -> csr_array:
        """The non-experimental annotations at t0, not propagated. A temporal split gives the targets' own too."""
        return self.training.electronic

    @property
    def annotation_counts(self) -> Ints:
        """Proteins by aspects: the number of training annotations."""
        return self.training.annotation_counts

    @property
    def annotated(self) -> Mask:
        """Proteins by aspects: whether the protein has a training annotation there."""
        return self.training.annotated

    @property
    def training_rows(self) -> Ints:
        """The proteins that have a training annotation."""
        return self.training.rows

    @property
    def frequency(self) -> Floats:
        """Each term's share of the training proteins that are annotated in its aspect."""
        return self.training.frequency

    @property
    def weights(self) -> Floats:
        """Each term's information accretion among the training proteins."""
        return self.training.weights

    def links(self, *kinds: str) -> csr_array:
        """Proteins by proteins: how many networks of these kinds join the two."""
        nothing = csr_array((len(self.protein_table),) * 2, dtype=np.float32)
        return sum((network.matrix for network in self.networks if network.kind in kinds), nothing)

    def hits(self, search: str = "blastp", rows: Ints | None = None) -> Hits:
        """The training proteins that the targets, or the proteins at `rows`, hit with E <= 0.01."""
        return self.training.hits(search, self.target_rows if rows is None else rows)

    def search(self, program: str, rows: Ints, executor: Executor | None = None, jobs: int | None = None) -> Shard:
        """The raw result behind `hits`, for the distinct sequences of `rows` in their order."""
        return self.training.search(program, rows, executor, jobs)

    def compute(self, function: Callable[..., T], **parameters: object) -> T:
        """`function(task, **parameters)`, computed once for all methods and read-only."""
        return function(self, **parameters) if self.one_off else shared_step(function, self, parameters)

    @property
    def origin(self) -> Task:
        """The task that `for_sequences` made this one from. A model trained on it serves any new sequences."""
        return self.source or self

    def with_targets(self, rows: Ints) -> Task:
        """The same training data, with other proteins to predict."""
        return replace(self, key=digest(self.key, "targets", rows.tolist()), target_rows=rows, source=self.origin)

    def with_training(self, table: pa.Table) -> Task:
        """This task with other training annotations, given like `training_table`.

        Frozen hits serve as long as no protein joins those that the split annotates; else methods search anew.
        """
        searched = np.union1d(self.training.searched_rows, table["protein"].to_numpy())
        values = [table[name].to_numpy().astype("<i4").tobytes().hex() for name in ("protein", "term", "date")]
        return replace(
            self,
            key=digest(self.key, "training", values, table["evidence"].to_pylist()),
            training=replace(self.training, table=table, searched_rows=searched),
            source=None,
        )

    def with_evidence_codes(self, codes: Collection[str]) -> Task:
        """This task with only the training annotations that have one of `codes`."""
        return self.with_training(self.training_table.filter(pc.field("evidence").isin(list(codes))))

    def with_electronic(self, of_targets: bool = False) -> Task:
        """This task with the electronic annotations as training annotations too; the targets' own only if asked."""
        electronic = self.training.electronic_table
        if not of_targets:
            electronic = electronic.filter(~np.isin(electronic["protein"].to_numpy(), self.target_rows))
        return self.with_training(pa.concat_tables([self.training_table, electronic]).combine_chunks())

    def holding_out(self, rows: Ints) -> Task:
        """A task to validate on: the proteins at `rows` become its targets and lose all their annotations."""

        def of_others(table: pa.Table) -> pa.Table:
            return table.filter(~np.isin(table["protein"].to_numpy(), rows))

        training = replace(
            self.training,
            table=of_others(self.training_table),
            electronic_table=of_others(self.training.electronic_table),
        )
        return replace(
            self,
            key=digest(self.key, "holding out", rows.tolist()),
            training=training,
            target_rows=rows,
            practice_rows=np.setdiff1d(self.practice_rows, rows),
            source=None,
        )

    def for_sequences(self, proteins: pa.Table) -> Task:
        """A task with these targets. One with the id and sequence of a known protein keeps its species and partners."""
        rows = pc.index_in(proteins["protein"], self.protein_table["protein"])
        new = ~pc.equal(self.protein_table["sequence"].take(rows), proteins["sequence"]).fill_null(False).to_numpy()
        table = pa.concat_tables([self.protein_table, proteins.filter(new)]).combine_chunks()
        return replace(
            self,
            key=digest(self.key, proteins.to_pydict()),
            training=replace(self.training, protein_table=table),
            target_rows=np.where(new, len(self.protein_table) + np.cumsum(new) - 1, rows.fill_null(0).to_numpy()),
            networks=tuple(replace(network, size=len(table)) for network in self.networks),
            source=self.origin,
            one_off=True,
        )
