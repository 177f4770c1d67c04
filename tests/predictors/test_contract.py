"""What every registered method must do."""

import gc
import random
import re
import types
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pyarrow as pa
import pytest
import world

from cafabench import Evaluator
from cafabench.datasets.building.freezing import freeze
from cafabench.datasets.readers.fasta import SCHEMA
from cafabench.datasets.search.database import Database
from cafabench.datasets.search.programs import PROGRAMS
from cafabench.datasets.split import Split
from cafabench.predictors.output import as_scores
from cafabench.predictors.reasons import Reason
from cafabench.predictors.registry import installed

METHODS = [name for name, method in installed().items() if method.function.__module__.startswith("cafabench")]


@pytest.fixture(scope="module")
def predict(toy, tmp_path_factory):
    """Runs a method with no stored steps. Methods that need embeddings get each sequence's letter counts."""
    task, path = toy.task(), tmp_path_factory.mktemp("own") / "embeddings.npz"
    counts = [
        [sequence.count(letter) for letter in world.LETTERS] for sequence in task.protein_table["sequence"].to_pylist()
    ]
    np.savez(path, ids=[*task.proteins, "short", "odd"], embeddings=[*counts, counts[0], counts[0]])

    def run(name, task, explain=None):
        method = installed()[name]
        settings = {"embeddings": str(path)} if "embeddings" in method.parameters else {}
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("BENCH_RESULTS", str(tmp_path_factory.mktemp("results")))
            if explain is not None:
                return method.explain(
                    task, explain, **{key: each.default for key, each in method.parameters.items()} | settings
                )
            return as_scores(task, method.function(task, **settings))

    return run


@pytest.fixture(scope="module")
def other_truth(toy, files, tmp_path_factory):
    """The toy split with the same targets, whose true terms are all different."""
    rng, rows = random.Random(1), map(str.split, (files / "after.tsv").read_text().splitlines())
    before = set(map(tuple, map(str.split, (files / "before.tsv").read_text().splitlines())))
    world.tsv(
        files / "other.tsv", [(p, t if (p, t) in before else t[:4] + f"{rng.randrange(2, 32):06}") for p, t in rows]
    )

    def with_the_toys_electronic(folder, draft, **options):  # the world makes those up from the later terms
        design = replace(draft.design, electronic=toy.annotations("electronic").to_pandas())
        return freeze(folder, replace(draft, design=design), **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(world, "freeze", with_the_toys_electronic)
        return world.build(files, tmp_path_factory.mktemp("splits") / "other", "other.tsv")


def test_all_documented_methods_are_registered():
    first_cells = re.findall(r"^\| (`.*?) \|", (world.ROOT / "docs/methods.md").read_text().partition("\n## ")[0], re.M)
    assert set(METHODS) == set(re.findall(r"`([a-z-]+)`", " ".join(first_cells)))


@pytest.mark.parametrize("name", METHODS)
def test_valid_repeatable_and_blind_to_the_truth(name, predict, toy, other_truth):
    assert other_truth.checksum != toy.checksum and other_truth.task().key == toy.task().key
    task = toy.task(seed=3)
    scores = predict(name, task)
    assert scores.shape == (len(task.targets), len(task.terms)) and scores.nnz
    assert np.all((scores.data >= 0) & (scores.data <= 1))
    assert (scores != predict(name, other_truth.task(seed=3))).nnz == 0
    mean = Evaluator(split=toy)(scores).query("subset == 'all'").fmax.mean()
    assert (
        name in ("prior", "electronic")
        or mean > Evaluator(split=toy)(predict("prior", task)).query("subset == 'all'").fmax.mean()
    )


@pytest.mark.parametrize("name", METHODS)
def test_the_best_score_is_explained(name, predict, toy):
    targets = toy.task().target_rows
    task = toy.task().with_targets(targets[toy.task().electronic[targets].sum(axis=1) > 0][:1])
    scores = predict(name, task).multiply(~task.ontology.is_root).tocsr()
    rows = predict(name, task, explain=int(scores.argmax()))
    assert rows and all(isinstance(row, Reason) for row in rows)


@pytest.mark.parametrize("name", [name for name in METHODS if not name.startswith("gmup")])
def test_no_hit_no_network_short_and_odd_sequences(name, predict, toy, monkeypatch):
    search = Database.search
    monkeypatch.setattr(Database, "search", lambda self, _, *arguments: search(self, PROGRAMS["pyhmmer"], *arguments))
    new = pa.table([["short", "odd"], ["", ""], [0, 5], ["MKV", "XXXXBZUOJXXX"]], schema=SCHEMA)
    scores = predict(name, replace(toy.task(), networks=(), key="bare").for_sequences(new))
    assert scores.shape[0] == 2 and bool(scores.nnz) == (name in ("prior", "esm-knn", "stack", "stack-esm"))


def test_nothing_on_a_task_leads_to_the_split(toy):
    task = toy.task()
    assert len(task.hits().query) and len(task.weights)
    seen, todo = {}, [task]
    while todo:
        item = todo.pop()
        if id(item) not in seen and not isinstance(item, type | types.ModuleType | types.FunctionType):
            seen[id(item)] = item
            todo += gc.get_referents(item)
    assert not [
        item
        for item in seen.values()
        if isinstance(item, Split | PurePath) or (isinstance(item, str) and toy.folder.name in item)
    ]
