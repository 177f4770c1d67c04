"""The annotations of one file of sequences, made batch by batch, and their rows with the evidence."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from cafabench.annotation.annotator import Annotator, Batch, Targets
from cafabench.annotation.homologues import NONE, best_carriers, ids_of
from cafabench.annotation.ranking import by_information, by_score, highlights
from cafabench.annotation.summary import Summary
from cafabench.datasets.arrays import Floats
from cafabench.datasets.entries import values_at, where
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.taxon_constraints import ORGANELLES
from cafabench.metrics.propagation import without_implied

EVIDENCE = ("known", "homologue", "no homologue", "no homologue has it")


@dataclass(frozen=True, eq=False)
class Annotations:
    annotator: Annotator
    targets: Targets
    cutoffs: dict[str, float]  # for each aspect, the lowest score that is kept
    confident_cutoffs: dict[str, float]  # and the lowest that the table puts forward and the summary counts
    top: int
    ancestors: bool

    @property
    def ontology(self) -> Ontology:
        return self.annotator.ontology

    @property
    def provenance(self) -> str:
        annotator = self.annotator
        return (
            f"Method {annotator.method.label}, search {annotator.search}, trained on {annotator.split.name}"
            + (f", terms of {self.ontology.version}" if self.ontology.version else "")
            + (", without GO's taxon constraints" if annotator.constraints is ORGANELLES else "")
            + f". Lowest score: {', '.join(f'{aspect} {score:g}' for aspect, score in self.cutoffs.items())}."
        )

    @cached_property
    def summary(self) -> Summary:
        """Of the batches that have been made so far."""
        return Summary(self.ontology, self.annotator.frequency)

    def batches(self) -> Iterator[Batch]:
        cutoffs = self._by_term(self.cutoffs)
        confident = self._by_term(self.confident_cutoffs)
        for batch in self.annotator.batches(self.targets):
            self.summary.add(batch.reaching(confident))
            yield batch.reaching(cutoffs)

    def distinct(self, batch: Batch) -> csr_array:
        """The terms whose score no descendant has too, which give all the others back when propagated."""
        return self._with_known(batch, without_implied(self.ontology, batch.scores))

    def most_specific(self, batch: Batch) -> csr_array:
        """The terms that have no annotated descendant."""
        return self._with_known(batch, batch.scores.multiply(without_implied(self.ontology, batch.scores.sign())))

    def most_informative(self, batch: Batch) -> csr_array:
        """The terms to show a reader."""
        confident = batch.scores.data >= self._by_term(self.confident_cutoffs)[batch.scores.indices]
        return self._with_known(batch, highlights(self.ontology, batch.scores, self.annotator.frequency, confident))

    def rows(self, batch: Batch, chosen: csr_array) -> pa.Table:
        """The `chosen` entries in their order, or with `ancestors` all, each with its evidence. Roots are left out."""
        ontology = self.ontology
        targets = batch.targets
        hits = batch.targets.hits
        scores = batch.scores if self.ancestors else chosen
        scores = where(scores, ~ontology.is_root[scores.indices])
        if self.ancestors:
            rows = by_score(ontology, scores, self.top)
        else:
            rows = by_information(ontology, scores, self.annotator.frequency, self.top)

        known = values_at(batch.known, rows.protein, rows.term) > 0
        carrier = best_carriers(targets.task, hits, self.annotator.translation, rows)
        cases = [known, carrier != NONE, ~batch.has_homologue[rows.protein]]
        evidence = np.select(cases, range(len(cases)), len(cases))
        hit = np.where(known, batch.same_protein[rows.protein], np.append(hits.protein, NONE)[carrier])
        identity = np.where(known, np.nan, np.append(hits.identity, np.nan)[carrier])
        return pa.table(
            {
                "protein": ids_of(targets.task, targets.task.target_rows[rows.protein]),
                "aspect": pa.array(list(ontology.aspects)).take(ontology.aspect_of[rows.term]),
                "term": ontology.table["term"].take(rows.term),
                "name": ontology.table["name"].take(rows.term),
                "score": rows.score,
                "evidence": pa.array(EVIDENCE).take(evidence),
                "hit": ids_of(targets.task, hit),
                "identity": pa.array(identity, mask=np.isnan(identity)),
                "taxon": targets.taxa[rows.protein],
                "method": pa.repeat(self.annotator.method.label, len(hit)),
                "search": pa.repeat(self.annotator.method.search or "none", len(hit)),
            }
        )

    def _with_known(self, batch: Batch, chosen: csr_array) -> csr_array:
        """A known term stays listed, even where a prediction implies it."""
        return chosen.maximum(without_implied(self.ontology, batch.known)).tocsr()

    def _by_term(self, by_aspect: dict[str, float]) -> Floats:
        return np.array([by_aspect[aspect] for aspect in self.ontology.aspects])[self.ontology.aspect_of]
