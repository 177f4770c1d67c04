"""Inputs for timing, on the full GO: real predictions, and made-up ones of any size."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from cafabench import Evaluator, load_split, run
from cafabench.datasets.networks import incidence


def write(path, **columns):
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    with path.open("ab") as file:
        csv.write_csv(pa.table(columns), file, options)


def scoring_inputs(folder: Path, proteins=5000, per_protein=500, seed=0, shuffled=False) -> Path:
    """Write go.obo, truth.tsv, known.tsv, ia.tsv and pred/a.tsv, unless they are there.

    Each protein has the annotations of a real one. Its predictions are those, and terms drawn from the whole
    ontology: half uniformly and half by how often they are used.
    """
    if (folder / "go.obo").exists():
        return folder
    (folder / "pred").mkdir(parents=True)
    split, random = load_split("human"), np.random.default_rng(seed)
    task, terms = split.task(), split.ontology.table["term"].combine_chunks()
    ids = pa.array([f"T{n:07}" for n in range(proteins)])
    true = task.labels[random.choice(task.training_rows, proteins)]
    row, column = true.nonzero()
    write(folder / "truth.tsv", protein=ids.take(row), term=terms.take(column))
    # The fork has a fault where a protein's whole truth is known, so those get no known terms in that aspect.
    ontology, row, column = (
        split.ontology,
        np.arange(3 * proteins) // 3,
        random.choice(task.labels.indices, 3 * proteins),
    )
    unknown = ontology.propagate(true) > ontology.propagate(incidence(row, column, true.shape))
    left = unknown @ (split.weights()[:, None] * np.eye(3)[ontology.aspect_of])
    keep = left[row, ontology.aspect_of[column]] > 0
    write(folder / "known.tsv", protein=ids.take(row[keep]), term=terms.take(column[keep]))
    write(folder / "ia.tsv", term=terms, weight=split.weights())
    for start in range(0, proteins, 5000):
        block = true[start : start + 5000]
        shape = block.shape[0], per_protein
        term = np.where(
            random.random(shape) < 0.5,
            random.integers(len(terms), size=shape),
            random.choice(task.labels.indices, shape),
        )
        score = random.beta(1, 3, shape)
        row, column = block.nonzero()
        place = (np.arange(len(row)) - block.indptr[row]) % per_protein
        term[row, place], score[row, place] = column, random.beta(3, 1.5, len(row))
        protein = np.repeat(np.arange(start, start + shape[0]), per_protein)
        order = random.permutation(len(protein)) if shuffled else slice(None)
        score = score.ravel().round(3).clip(0.001)
        write(
            folder / "pred/a.tsv",
            protein=ids.take(protein[order]),
            term=terms.take(term.ravel()[order]),
            score=score[order],
        )
    (folder / "go.obo").write_text("\n".join(split.ontology.obo()) + "\n")
    return folder


def real_inputs(folder: Path, split_name: str, method: str) -> Path:
    """Write go.obo, truth.tsv, known.tsv, ia.tsv, terms.tsv and a method's pred/a.tsv, unless they are there."""
    if (folder / "go.obo").exists():
        return folder
    (folder / "pred").mkdir(parents=True)
    split = load_split(split_name)
    run(method, split=split, out=folder / "leaderboard", save=folder / "pred/a.tsv")
    ids, terms = split.proteins["protein"], split.ontology.table["term"]
    # The fork has a fault where nothing of a protein's truth is left to score, so such proteins are left out.
    scored = np.zeros((len(ids), len(split.ontology.aspects)), bool)
    for benchmark in Evaluator(split=split, protocol="lafa").benchmarks:
        scored[split.target_rows(0), benchmark.part] |= benchmark.included.all(axis=1)
    for name in ("truth", "known"):
        table = split.table(name)
        table = table.filter(scored[table["protein"], split.ontology.aspect_of[table["term"]]])
        write(folder / f"{name}.tsv", protein=ids.take(table["protein"]), term=terms.take(table["term"]))
    write(folder / "ia.tsv", term=terms, weight=split.weights())
    write(
        folder / "terms.tsv", term=terms if split.terms_of_interest is None else terms.filter(split.terms_of_interest)
    )
    (folder / "go.obo").write_text("\n".join(split.ontology.obo()) + "\n")
    return folder
