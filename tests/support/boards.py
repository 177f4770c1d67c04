"""Prediction files for tests of leaderboards. Files are scored in process, so such tests start no worker."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from cafabench.predictors.baselines import gotcha

HOSTILE = "=a|b_$x^$ <img src=x onerror=window.hit=1> *&* \\end %"


def as_table(task, scores):
    rows, columns = np.nonzero(scores)
    names = {"protein": np.array(task.targets)[rows], "term": np.array(task.terms)[columns]}
    return pd.DataFrame(names | {"score": scores[rows, columns]})


def tables(split):
    """Predictions from best to worst: homology, the same with noise, and the terms' frequencies."""
    task = split.task()
    good = gotcha(task).toarray()
    noise = np.random.RandomState(0).rand(*good.shape)
    matrices = {"good": good, "noisy": 0.4 * good + 0.6 * noise**3, "weak": np.tile(task.frequency, (len(good), 1))}
    return {name: as_table(task, scores) for name, scores in matrices.items()}


def write(split, folder):
    """Those predictions as files, by name."""
    paths = {}
    for name, table in tables(split).items():
        paths[name] = folder / f"{name}.tsv"
        table.to_csv(paths[name], sep="\t", index=False)
    return paths


def truth(split):
    rows = split.table("truth").to_pandas()
    ids = np.array(split.proteins["protein"].to_pylist())
    return pd.DataFrame({"protein": ids[rows.protein], "term": np.array(split.ontology.terms)[rows.term]})


def variant(split, name, manifest=None, **properties):
    """The same data as another split, with some of its manifest and its cached properties set."""
    checksum = name.encode().hex().ljust(32, "0")
    other = replace(split, manifest=split.manifest | {"name": name, "checksum": checksum} | (manifest or {}))
    vars(other).update(properties)
    return other


def stored(folder):
    return json.loads((folder / "results.json").read_text())


def contents(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}
