"""Turning a wanted precision into a cut-off for each aspect, on the split's validation part."""

from dataclasses import astuple, replace

import numpy as np
import pyarrow as pa

from cafabench.annotation.annotator import Annotator, Targets
from cafabench.annotation.organisms import domains, trained_domains
from cafabench.datasets.arrays import Ints, to_numpy
from cafabench.datasets.entries import row_of_entries, values_at
from cafabench.datasets.networks import incidence
from cafabench.datasets.split import Split
from cafabench.runtime import fingerprint, store
from cafabench.runtime.cache import digest
from cafabench.runtime.errors import log
from cafabench.runtime.steps import results_folder

CUTOFFS = np.arange(1, 1001) / 1000
FEWEST_TERMS = 50  # a precision among fewer is too much a matter of luck


def calibrated_cutoffs(annotator: Annotator, precision: float) -> dict[str, float]:
    """For each aspect, the lowest cut-off that reaches `precision` on the validation part; infinite if none does."""
    cutoffs = {}
    for aspect, (kept, confirmed) in _remembered_counts(annotator).items():
        observed = np.where(kept >= FEWEST_TERMS, confirmed / np.maximum(kept, 1), 0)
        cutoffs[aspect] = float(CUTOFFS[observed >= precision].min(initial=np.inf))
        if observed.max() < precision:
            log.warning(
                "In %s, %s reaches a precision of at most %.2f on the validation part, so only known terms are kept.",
                *(aspect, annotator.method.label, observed.max()),
            )
    return cutoffs


def counts_on(annotator: Annotator, split: Split) -> dict[str, tuple[Ints, Ints]]:
    """For each aspect and each of CUTOFFS: how many terms the split's targets get, and how many its truth confirms.

    Ancestors count, and roots don't. A target counts in the aspects where it had no annotation and has gained one, and
    it goes under another id, so that it is treated as a user's new sequence is. Where the split has taxa, a target
    must be from a domain of the training data, as a user's sequence must.
    """
    annotator = replace(annotator, split=split, translation=replace(annotator.translation, source=split.ontology))
    task = annotator.task
    ontology = annotator.ontology
    table = split.table("truth")
    truth = incidence(to_numpy(table["protein"]), to_numpy(table["term"]), task.labels.shape)
    gained = np.column_stack([truth[:, terms].sum(axis=1) > 0 for terms in split.ontology.aspects.values()])
    counted = gained & ~task.annotated
    rows = task.target_rows[counted[task.target_rows].any(axis=1)]
    if trained := trained_domains(task):
        rows = rows[np.isin(domains(task.taxa[rows]), list(trained))]

    proteins = task.protein_table.take(rows).set_column(0, "protein", pa.array([f"target {row}" for row in rows]))
    new = task.for_sequences(proteins)
    taxa = task.taxa[rows]
    counts = {aspect: np.zeros((2, len(CUTOFFS) + 1), int) for aspect in split.ontology.aspects}
    for batch in annotator.batches(Targets(new, new.hits(annotator.search), taxa, taxa)):
        batch_rows, rows = np.split(rows, [len(batch.targets)])
        protein, term = row_of_entries(batch.predicted), batch.predicted.indices
        is_true = values_at(annotator.translation.apply(truth[batch_rows]), protein, term) > 0
        cutoffs_reached = np.searchsorted(CUTOFFS, batch.predicted.data, side="right")
        for number, (aspect, (kept, confirmed)) in enumerate(counts.items()):
            ours = (ontology.aspect_names == aspect)[term] & ~ontology.is_root[term]
            ours &= counted[batch_rows, number][protein]
            np.add.at(kept, cutoffs_reached[ours], 1)
            np.add.at(confirmed, cutoffs_reached[ours & is_true], 1)
    return {aspect: (_at_least(kept), _at_least(confirmed)) for aspect, (kept, confirmed) in counts.items()}


def _at_least(histogram: Ints) -> Ints:
    """From how many terms reach exactly 0, 1, 2 ... cut-offs, to how many reach each cut-off."""
    return np.cumsum(histogram[::-1])[::-1][1:]


def _remembered_counts(annotator: Annotator) -> dict[str, tuple[Ints, Ints]]:
    method = annotator.method

    def count() -> dict[str, tuple[Ints, Ints]]:
        log.info("Calibrating %s on the validation part of %s.", method.label, annotator.split.name)
        validation = annotator.split.validation()
        frozen = validation.manifest["searches"]
        # Another program's scores differ little, and its search might take an hour.
        if method.search and method.search not in frozen and "diamond" in frozen:
            stand_in = replace(method, chosen={**method.chosen, "search": "diamond"})
            return counts_on(replace(annotator, method=stand_in), validation)
        return counts_on(annotator, validation)

    if not method.reusable:
        return count()
    key = digest(
        method.key(annotator.split),
        annotator.seed,
        annotator.ontology.terms,
        [edges.tolist() for edges in annotator.ontology.edges],
        annotator.translation.positions.tolist(),
        astuple(annotator.constraints),
        fingerprint.code_digest(__name__),
    )
    return store.remembered(results_folder("calibrations") / key, count)
