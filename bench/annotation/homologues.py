"""What the training proteins say directly about a sequence: whether it is one of them, and which hit has a term."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from cafabench.annotation.live_terms import Translation
from cafabench.annotation.ranking import Ranked
from cafabench.datasets.arrays import Ints, Mask
from cafabench.datasets.entries import values_at
from cafabench.datasets.search.hits import Hits
from cafabench.datasets.task import Task
from cafabench.datasets.taxonomy import lineage

NONE = -1


def is_close(task: Task, hits: Hits) -> Mask:
    """For each hit, whether it is at least 80% identical, over enough of the target to score a bit per residue."""
    return np.asarray((hits.identity >= 0.8) & (hits.bitscore >= task.lengths[task.target_rows[hits.query]]))


def same_proteins(task: Task, hits: Hits, organisms: Ints) -> Ints:
    """For each target, the row of the training protein that it is, or NONE.

    That is the one with its id, unless their sequences are too unlike to be two versions of one. Failing that, it is
    the only one with its very sequence whose species does not contradict the target's.
    """
    training = task.training_rows
    targets = task.protein_table.take(task.target_rows)
    position = pc.index_in(targets["protein"], task.protein_table["protein"].take(training))
    namesake = np.append(training, NONE)[position.fill_null(NONE).to_numpy()]
    plausible = (namesake == task.target_rows) | (task.lengths[namesake] == 0)
    plausible[hits.query[is_close(task, hits) & (hits.protein == namesake[hits.query])]] = True
    same = np.where(plausible, namesake, NONE)

    shared = pc.is_in(task.protein_table["sequence"], targets["sequence"]).to_numpy()
    rows_with = defaultdict(list)
    taxa = task.taxa
    candidates = training[shared[training]]
    for row, sequence in zip(candidates, task.sequences(candidates), strict=True):
        rows_with[sequence].append(row)
    for target, sequence in enumerate(task.sequences()):
        rows = [row for row in rows_with.get(sequence, ()) if _compatible(int(taxa[row]), int(organisms[target]))]
        if same[target] == NONE and len(rows) == 1:
            same[target] = rows[0]
    return same


def _compatible(taxon: int, other: int) -> bool:
    """A strain and its species are, and an unknown taxon is with any."""
    return not (lineage(taxon) and lineage(other)) or taxon in lineage(other) or other in lineage(taxon)


def best_carriers(task: Task, hits: Hits, translation: Translation, rows: Ranked) -> Ints:
    """For each row, the position in `hits` of its protein's best hit that has its term, or NONE."""
    labels = task.labels[hits.protein]
    count = len(hits.query)
    # An earlier hit gets a higher value, and propagation keeps each term's highest.
    values = np.repeat(count - np.arange(count, dtype=float), np.diff(labels.indptr))
    starts = labels.indptr[np.searchsorted(hits.query, np.arange(hits.shape[0] + 1))]
    best = translation.apply(csr_array((values, labels.indices, starts), (hits.shape[0], labels.shape[1])))
    value = values_at(best, rows.protein, rows.term).astype(int)
    return np.where(value > 0, count - value, NONE)


def ids_of(task: Task, rows: Ints) -> pa.ChunkedArray:
    """The proteins' ids, and null for NONE."""
    return task.protein_table["protein"].take(pa.array(rows, mask=rows == NONE))
