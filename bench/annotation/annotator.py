"""From a method's scores to annotations: live terms, possible in the organism, joined by those already known."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from cafabench.annotation.homologues import NONE, same_proteins
from cafabench.annotation.live_terms import Translation, is_go
from cafabench.annotation.organisms import UNKNOWN, domains, inferred_domains, refuse_foreign, report_inference
from cafabench.annotation.taxon_filter import TaxonFilter, eukaryotic_places
from cafabench.datasets.arrays import Floats, Ints, Mask, to_numpy
from cafabench.datasets.catalog import load_split
from cafabench.datasets.entries import row_of_entries, where
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.source import FilePath
from cafabench.datasets.search.hits import Hits
from cafabench.datasets.search.programs import fastest_program
from cafabench.datasets.split import Split
from cafabench.datasets.task import Task
from cafabench.datasets.taxon_constraints import ORGANELLES, TaxonConstraints, taxon_constraints
from cafabench.runner.direct import scores_of
from cafabench.runner.methods import Method
from cafabench.runtime.errors import InputError, log
from cafabench.runtime.progress import progress
from cafabench.runtime.steps import one_run

DEFAULT_SPLIT = "lafa"
SCORED_AT_ONCE = 2500  # sequences given to the method, which bounds its memory
BATCH = 250


@dataclass(frozen=True)
class Targets:
    """Sequences to annotate. Each array has an entry for each of them."""

    task: Task
    hits: Hits
    taxa: Ints  # as given, else the inferred domain, else 0
    organisms: Ints  # what the method and the constraints go by: the same, but the domain of a taxon that we lack

    def __len__(self) -> int:
        return len(self.taxa)

    def part(self, start: int, stop: int) -> Targets:
        task = self.task.with_targets(self.task.target_rows[start:stop])
        hits = self.hits.where((self.hits.query >= start) & (self.hits.query < stop))
        hits = replace(hits, query=hits.query - start, shape=(len(task.target_rows), hits.shape[1]))
        return Targets(task, hits, self.taxa[start:stop], self.organisms[start:stop])


@dataclass(frozen=True)
class Batch:
    """Some targets with their annotations. The matrices are targets by terms, and propagated."""

    targets: Targets
    predicted: csr_array
    known: csr_array  # 1 for each term that the training data gives the target itself
    same_protein: Ints  # the training protein that each target is, or NONE

    def reaching(self, cutoffs: Floats) -> Batch:
        """Without the predictions below their term's cut-off."""
        return replace(self, predicted=where(self.predicted, self.predicted.data >= cutoffs[self.predicted.indices]))

    @cached_property
    def scores(self) -> csr_array:
        return self.predicted.maximum(self.known)

    @cached_property
    def has_homologue(self) -> Mask:
        """For each target, whether it hits a training protein other than itself."""
        hits = self.targets.hits
        others = hits.protein != self.same_protein[hits.query]
        return np.bincount(hits.query[others], minlength=len(self.targets)) > 0


@dataclass(frozen=True, eq=False)
class Annotator:
    split: Split
    method: Method
    translation: Translation
    constraints: TaxonConstraints
    seed: int

    @classmethod
    def of(cls, method: Method, split: Split, ontology: FilePath | Ontology | None, seed: int) -> Annotator:
        translation = Translation.of(split.ontology, ontology)
        return cls(split, method, translation, _constraints_for(translation.target), seed)

    @property
    def ontology(self) -> Ontology:
        """The one that annotations are given in."""
        return self.translation.target

    @property
    def search(self) -> str:
        """The program that finds the evidence, which a method without a search needs too."""
        return self.method.search or fastest_program().name

    @cached_property
    def task(self) -> Task:
        return self.split.task(seed=self.seed)

    @cached_property
    def frequency(self) -> Floats:
        """Each term's share of the training proteins that are annotated in its aspect."""
        return self.translation.apply(csr_array(self.task.frequency[None])).toarray()[0]

    @cached_property
    def taxon_filter(self) -> TaxonFilter:
        eukaryotic = eukaryotic_places(self.task, self.translation, self.frequency)
        return TaxonFilter(self.ontology, self.constraints, eukaryotic)

    def targets(self, proteins: pa.Table) -> Targets:
        """Search for the proteins' homologues, and settle each one's organism."""
        task = self.task.for_sequences(proteins)
        given = to_numpy(proteins["taxon"])
        taxa = np.where(given > 0, given, task.taxa[task.target_rows])
        refuse_foreign(task, taxa, self.split.name)
        hits = task.hits(self.search)
        unplaced = domains(taxa) == UNKNOWN
        if not unplaced.any():
            return Targets(task, hits, taxa, taxa)
        inferred = inferred_domains(task, hits.where(unplaced[hits.query]))
        report_inference(inferred[unplaced])
        organisms = np.where(unplaced & (inferred != UNKNOWN), inferred, taxa)
        # The method learns the domain too: what is common in bacteria is not what is common overall.
        placed = proteins.set_column(proteins.column_names.index("taxon"), "taxon", pa.array(organisms, pa.int32()))
        return Targets(self.task.for_sequences(placed), hits, np.where(taxa > 0, taxa, inferred), organisms)

    def batches(self, targets: Targets) -> Iterator[Batch]:
        with one_run():
            for first in range(0, len(targets), SCORED_AT_ONCE):
                if first:
                    log.info("Annotated %s of %s sequences.", f"{first:,}", f"{len(targets):,}")
                group = targets.part(first, first + SCORED_AT_ONCE)
                with progress(self.method.label, None):
                    scores = scores_of(self.method, group.task)
                for start in range(0, len(group), BATCH):
                    yield self.batch(group.part(start, start + BATCH), scores[start : start + BATCH])

    def batch(self, targets: Targets, scores: csr_array) -> Batch:
        """What becomes of the method's `scores` for these targets."""
        same = same_proteins(targets.task, targets.hits, targets.organisms)
        predicted = self.taxon_filter.apply(self.translation.of_scores(scores), targets.organisms)
        labels = targets.task.labels[same]
        known = self.translation.apply(where(labels, same[row_of_entries(labels)] != NONE))
        return Batch(targets, predicted, where(known, self.taxon_filter.allows(known, targets.organisms)), same)


def training_split(split: FilePath | Split) -> Split:
    try:
        return load_split(split)
    except InputError as error:
        if split != DEFAULT_SPLIT:
            raise
        raise InputError(
            f"{error}\nThe training data, {DEFAULT_SPLIT}, needs the network once. Without one, use --split human, "
            "which comes with the package but knows only eukaryotes."
        ) from None


def _constraints_for(ontology: Ontology) -> TaxonConstraints:
    if not is_go(ontology):
        return TaxonConstraints(())
    try:
        return taxon_constraints()
    except InputError as error:
        log.warning("%s\nWithout GO's taxon constraints, only organelles are kept from prokaryotes.", error)
        return ORGANELLES
