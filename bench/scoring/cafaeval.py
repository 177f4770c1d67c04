"""cafaeval's tables and files, from our engine."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cafabench.datasets.arrays import Floats
from cafabench.metrics.curves import Curve, best, ratio
from cafabench.runtime.errors import InputError
from cafabench.runtime.files import write_text
from cafabench.scoring.reference import Reference
from cafabench.scoring.score import read_each
from cafabench.scoring.sources import files_in

Tables = dict[tuple[str, str], dict[str, Floats]]
"""For each file and namespace, the columns of `evaluation_all.tsv`."""


def _columns(curve: Curve) -> dict[str, Floats]:
    return {
        "n": curve.covered,
        "tp": curve.tp,
        "fp": curve.misinformation,
        "fn": curve.uncertainty,
        "pr": curve.precision,
        "rc": curve.recall,
        "cov": ratio(curve.covered, curve.size),
        "mi": curve.misinformation,
        "ru": curve.uncertainty,
        "f": curve.f,
        "s": curve.s,
        "pr_micro": curve.micro_precision,
        "rc_micro": curve.micro_recall,
        "f_micro": curve.micro_f,
    }


def evaluate(reference: Reference, folder: Path, jobs: int | None = None) -> Tables:
    ontology, tables = reference.ontology, {}
    files = {"_".join(path.relative_to(folder).parts): path for path in files_in(folder)}
    if len(files) < len(files_in(folder)):
        raise InputError(f"Two files in {folder} have the same name once / becomes _. Rename one.")
    for filename, evaluator, read in read_each(reference, files, jobs):
        measures = {ontology.namespaces[observed.benchmark.aspect]: observed for observed in evaluator.measures(read)}
        for namespace in sorted(measures, key=ontology.file_order.index):
            observed = measures[namespace]
            columns = {"tau": observed.swept.thresholds, **_columns(observed.plain)}
            if observed.benchmark.weighted:
                columns |= {f"{name}_w": values for name, values in _columns(observed.weighted).items()}
            if (covered := columns["n"] > 0).any():
                tables[filename, namespace] = {name: values[covered] for name, values in columns.items()}
    return tables


def write(tables: Tables, folder: Path, step: float) -> None:
    number = f"\t%.{math.ceil(-math.log10(step)) + 1}f"

    def lines(tables: Tables) -> Iterator[str]:
        names = list(next(iter(tables.values())))
        yield "\t".join(["filename", "ns", *names]) + "\n"
        row = number * len(names) + "\n"
        for key, columns in tables.items():
            label = "\t".join(key)
            yield from (label + row % tuple(values) for values in np.column_stack(list(columns.values())).tolist())

    def best_row(columns: dict[str, Floats], metric: str) -> dict[str, Floats]:
        row = best(-columns[metric] if metric == "s" else columns[metric])
        coverage = columns["cov_w" if metric.endswith("_w") else "cov"]
        return {name: values[[row]] for name, values in columns.items()} | {"cov_max": coverage[[0]]}

    write_text(folder / "evaluation_all.tsv", "".join(lines(tables)))
    for metric in ("f", "s", "f_micro", "f_w", "f_micro_w"):
        if metric in next(iter(tables.values())):
            rows = {key: best_row(tables[key], metric) for key in sorted(tables)}
            write_text(folder / f"evaluation_best_{metric}.tsv", "".join(lines(rows)))
