"""Predictions as tables and files of protein, term and score."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from cafabench.datasets.ontology import Ontology
from cafabench.predictors.output import Scores, without_repeats
from cafabench.runtime.files import open_output

SCHEMA = pa.schema({"protein": pa.string(), "term": pa.string(), "score": pa.float64()})
_PROTEINS_AT_ONCE = 64


def as_table(proteins: Sequence[str], scores: Scores, ontology: Ontology) -> pa.Table:
    """The columns protein, term and score. Each protein's best terms come first, as a limit on terms expects."""
    pairs = without_repeats(scores).tocoo()
    order = np.lexsort((-pairs.data, pairs.row))
    ids = pa.array(proteins, pa.string()).take(pairs.row[order]), ontology.table["term"].take(pairs.col[order])
    return pa.table([*ids, pairs.data[order].astype(float)], schema=SCHEMA)


def write_predictions(
    path: Path,
    batches: Iterable[tuple[Sequence[str], Scores]],
    ontology: Ontology,
    inputs: Iterable[object] = (),
) -> None:
    """Write batches of protein ids and their scores, at full precision.

    The name chooses Parquet, CSV with a header, or else CAFA's three tab-separated columns without one.
    """

    def tables() -> Iterator[pa.Table]:
        for proteins, scores in batches:
            for start in range(0, len(proteins), _PROTEINS_AT_ONCE):
                rows = slice(start, start + _PROTEINS_AT_ONCE)
                yield as_table(proteins[rows], scores[rows], ontology)

    with open_output(path, inputs) as file:
        if path.suffix == ".parquet":
            writer = parquet.ParquetWriter(file, SCHEMA, compression="zstd")
        elif ".csv" in path.suffixes:
            writer = csv.CSVWriter(file, SCHEMA)
        else:
            plain = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
            writer = csv.CSVWriter(file, SCHEMA, write_options=plain)
        with writer:
            for table in tables():
                writer.write_table(table)
