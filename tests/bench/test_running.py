import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import plugins
import pytest

import cafabench
from cafabench import InputError, predictor
from cafabench.predictors import registry
from cafabench.predictors.output import as_scores
from cafabench.runner.specs import resolve_methods

FIELDS = {
    "method",
    "aspect",
    "subset",
    "n",
    "fmax",
    "threshold",
    "precision",
    "recall",
    "coverage",
    "aupr",
    "auc",
    "wfmax",
    "smin",
}


def test_all_with_a_plugin_and_no_search_program(bench, toy, tmp_path):
    plugins.write(tmp_path / "my.py", "print('loading')", mine="print('working')\n" + plugins.dense())
    command, bare = ["run", "--all", "my.py", "--split", toy.folder, "--json"], os.environ | {"PATH": ""}
    first = bench(*command, env=bare)
    rows = pd.DataFrame(json.loads(first.stdout))
    skipped = set(re.findall(r"Skipped (.*?):", first.stderr))
    assert set(rows.method) == {*registry.installed(), "mine"} - skipped and len(skipped) <= 3
    assert set(rows) >= FIELDS and "Skipped esm-knn: it needs embeddings" in first.stderr

    published = {path: path.stat().st_mtime_ns for path in (tmp_path / "leaderboard/toy").glob("*.*")}
    again = bench(*command, env=bare)
    assert [line.split()[1] for line in again.stderr.splitlines() if line.startswith("Ran")] == ["mine"]
    repeated = pd.DataFrame(json.loads(again.stdout))
    assert set(repeated.method[~repeated.reused]) == {"mine"}
    pd.testing.assert_frame_equal(repeated.drop(columns="reused"), rows.drop(columns="reused"))
    assert published == {path: path.stat().st_mtime_ns for path in (tmp_path / "leaderboard/toy").glob("*.*")}
    assert not (tmp_path / "leaderboard/toy/expected.json").exists()


def test_a_function_a_file_and_the_scorer_agree(toy, tmp_path):
    def guess(task):
        return (
            task.annotations.groupby("term")
            .size()
            .div(50)
            .clip(upper=1)
            .reset_index(name="score")
            .merge(pd.Series(task.targets, name="protein"), how="cross")
        )

    guess(toy.task()).to_csv(tmp_path / "theirs.csv.gz", index=False)
    theirs = f"{tmp_path / 'theirs.csv.gz'}[trained_on=Swiss-Prot,trained_until=2021-03]"
    scores = cafabench.run(
        predictor("mine", trained_on="x", trained_until="2019")(guess), theirs, split=toy, resamples=10
    )
    assert scores.groupby("method").newer_data.all().to_dict() == {"mine": False, "theirs": True}
    alone = cafabench.score(tmp_path / "theirs.csv.gz", split=toy).drop(columns="method")
    for _, rows in scores.groupby("method"):
        pd.testing.assert_frame_equal(rows[alone.columns].reset_index(drop=True), alone)


def test_an_entry_point(bench, toy, tmp_path):
    plugins.write(tmp_path / "their_package.py", theirs=plugins.dense())
    (tmp_path / "their_package-1.dist-info").mkdir()
    (tmp_path / "their_package-1.dist-info/METADATA").write_text("Name: their-package\nVersion: 1\n")
    (tmp_path / "their_package-1.dist-info/entry_points.txt").write_text(
        "[cafabench.predictors]\ntheirs = their_package:theirs\nbroken = nowhere:x\n"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert "alpha=0.5" in bench("list", env=environment).stdout
    code = (
        f"import cafabench; assert cafabench.predictions('theirs', split={str(toy.folder)!r})['theirs'][0].max() == 0.5"
    )
    subprocess.run([sys.executable, "-P", "-c", code], env=environment, check=True)


def test_grids_and_parameters():
    found = resolve_methods(
        ["smiss[scaling=one,none, seq=0]", "gmup-normal[hidden=search,4]", "prior[top=none]", "prior[top=none]"]
    )
    assert [one.label for one in found[:2]] == ["smiss[scaling=one,seq=0]", "smiss[scaling=none,seq=0]"]
    assert [one.chosen for one in found[1:]] == [
        {"scaling": "none", "seq": 0.0},
        {"hidden": "search"},
        {"hidden": 4},
        {"top": None},
    ]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("smis", "Did you mean smiss"),
        ("mis[colour=red]", "no parameter colour"),
        ("mis[scaling=up]", "one, max, none"),
        ("mis[none]", "key=value"),
        ("absent.py", "Cannot read"),
        (len, "not a method"),
    ],
)
def test_bad_specs(spec, message):
    with pytest.raises(InputError, match=message):
        resolve_methods([spec])


def test_bad_plugins(tmp_path):
    for top, bodies, message in (
        ("", {"prior": "pass"}, "already a method called prior"),
        ("1 / 0", {}, r"ZeroDivisionError.*my\.py, line 4"),
        ("", {}, "declares no method"),
    ):
        with pytest.raises(InputError, match=message):
            resolve_methods([plugins.write(tmp_path / "my.py", top, **bodies)])


def test_files_with_one_name_stay_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a/prior.tsv", "b/prior.tsv"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("P1\tGO:0000001\t1\n")
    for specs in (["a/prior.tsv", "prior", "b/prior.tsv"], ["prior", "a/prior.tsv", "b/prior.tsv"]):
        assert sorted(one.label for one in resolve_methods(specs)) == ["a/prior.tsv", "b/prior.tsv", "prior"]


def test_folds_give_a_mean_and_a_spread(files, tmp_path):
    from cafabench.datasets.building.user_split import Recipe
    from cafabench.predictors.baselines import prior

    split = Recipe(files / "go.obo", [files / "proteins.fasta"], [files / "before.tsv"], folds=3, share=0.3).build(
        tmp_path / "cv"
    )
    each = (
        pd.concat(cafabench.score(prior(split.task(fold)), split=split, fold=fold) for fold in split.folds)
        .groupby("aspect", sort=False)
        .fmax
    )
    found = cafabench.run("prior", split=split)
    assert found.fmax.tolist() == pytest.approx(each.mean().tolist()) and found.fmax_sd.tolist() == pytest.approx(
        each.std().tolist()
    )
    assert ((found.fmax_low < found.fmax) & (found.fmax < found.fmax_high)).all()
    shutil.copy(files / "before.tsv", tmp_path / "one.tsv")
    with pytest.raises(InputError, match="one file for each"):
        cafabench.run(tmp_path / "one.tsv", split=split)


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (lambda table, shape: np.full(shape, np.nan), "(?i)nan"),
        (lambda table, shape: table.assign(score=7), "7.* between 0 and 1"),
        (lambda table, shape: table.assign(protein="nobody"), "Almost no protein"),
        (lambda table, shape: np.ones((2, 2)), r"has shape \(2, 2\)"),
        (lambda table, shape: None, "returned NoneType"),
    ],
)
def test_what_a_method_may_not_return(toy, returned, message):
    task = toy.task()
    table = task.annotations.head(40).assign(protein=task.targets[0], score=0.5)
    with pytest.raises(InputError, match=message):
        as_scores(task, returned(table, (len(task.targets), len(task.terms))))
