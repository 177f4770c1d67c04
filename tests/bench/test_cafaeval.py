"""Protocol `cafaeval` against the installed cafaeval, which is only ever run."""

import os
import random
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import slow
import world
from cafaeval.evaluation import cafa_eval
from scipy.sparse import csr_array

from cafabench import load_split, propagate, score
from cafabench.datasets.manifest import SUBSETS
from cafabench.scoring.cafaeval import evaluate
from cafabench.scoring.reference import Reference

FLAGS = list(product([False, True], [False, True], ["cafa", "pred", "gt"], ["max", "fill"], [None, 3]))


@pytest.fixture
def fork():
    return os.environ.get("BENCH_PROTEA") or pytest.skip("BENCH_PROTEA does not name cafaeval-protea's program")


def written(seed, folder):
    """A random case in which some rows use an alt_id, and some a term that does not exist."""
    case, rng = slow.Case.random(seed), random.Random(seed)
    case.predictions = [
        (p, t + rng.choice(["", "", "", "9", "77"]), s) for p, t, s in case.predictions
    ] + case.predictions[:40]
    case.truth = [(p, t + rng.choice(["", "", "9"])) for p, t in case.truth]
    world.tsv(folder / "pred/sub/b.txt", [row for row in case.predictions if row[1][3] == "1"])
    return case.write(folder)


@pytest.mark.parametrize(("seed", "flags"), list(enumerate(FLAGS)))
def test_every_cell_equals_cafaevals(tmp_path, seed, flags):
    (weighted, no_orphans, norm, prop, max_terms), step = flags, [0.01, 0.05, 0.003, 0.3, 0.07][seed % 5]
    obo, pred, truth, ia = (str(written(seed, tmp_path) / name) for name in ("go.obo", "pred", "truth.tsv", "ia.tsv"))
    ia = ia if weighted else None
    theirs, _ = cafa_eval(
        obo, pred, truth, ia=ia, no_orphans=no_orphans, norm=norm, prop=prop, max_terms=max_terms, th_step=step, n_cpu=1
    )
    rules = {"roots": not no_orphans, "norm": norm, "propagation": prop, "max_terms": max_terms, "step": step}
    tables = evaluate(Reference.of(obo, truth, ia=ia, protocol="cafaeval", **rules), Path(pred))
    ours = pd.concat(pd.DataFrame(columns).assign(filename=name, ns=ns) for (name, ns), columns in tables.items())
    ours = ours.set_index(["filename", "ns", "tau"])
    pd.testing.assert_frame_equal(
        ours.sort_index(), theirs.sort_index(), check_dtype=False, check_index_type=False, rtol=0, atol=1e-9
    )


def assert_same_files(ours, theirs):
    assert sorted(os.listdir(ours)) == sorted(os.listdir(theirs))
    for name in os.listdir(theirs):
        a, b = (
            pd.read_csv(folder / name, sep="\t").sort_values(["filename", "ns"], kind="stable", ignore_index=True)
            for folder in (ours, theirs)
        )
        assert list(a.columns) == list(b.columns) and a.iloc[:, :3].equals(b.iloc[:, :3]), name
        assert np.abs(a.iloc[:, 3:] - b.iloc[:, 3:]).max(axis=None) < 0.00011, name  # a half may round either way


def test_the_command_writes_cafaevals_files(tmp_path, bench):
    arguments = [
        "go.obo",
        "pred",
        "truth.tsv",
        "-ia",
        "ia.tsv",
        "-prop",
        "fill",
        "-th_step",
        "0.001",
        "-no_orphans",
        "-threads",
        "1",
    ]
    subprocess.run(
        [Path(sys.executable).with_name("cafaeval"), *arguments, "-out_dir", "theirs"],
        cwd=written(1, tmp_path),
        check=True,
    )
    bench("cafaeval", *arguments)
    assert_same_files(tmp_path / "results", tmp_path / "theirs")


@pytest.mark.parametrize(
    ("seed", "flags"),
    [
        (0, ["-toi", "terms.tsv"]),
        (1, ["-known", "known.tsv"]),
        (2, ["-toi", "terms.tsv", "-known", "known.tsv", "-no_orphans"]),
    ],
)
def test_term_lists_and_known_terms_equal_the_forks(tmp_path, bench, fork, seed, flags):
    case = slow.Case.random(seed, proteins=20)
    if "-known" in flags:  # the fork has a fault where a whole truth is known, so every protein keeps an unknown term
        leaves = [world.term(aspect, 11) for aspect in (0, 1)]
        case.truth += [(protein, leaf) for protein in dict(case.truth) for leaf in leaves]
        case.known = [row for row in case.known if row[1] not in leaves]
    arguments = ["go.obo", "pred", "truth.tsv", "-ia", "ia.tsv", "-th_step", "0.001", "-threads", "1", *flags]
    subprocess.run([fork, *arguments, "-out_dir", "theirs"], cwd=case.write(tmp_path), check=True)
    bench("cafaeval", *arguments)
    assert_same_files(tmp_path / "results", tmp_path / "theirs")


def test_lafas_no_and_limited_knowledge_subsets_equal_the_forks(tmp_path, shared, fork):
    """The fork gets each subset as a truth file of its own, as in LAFA, and we get the split."""
    split, random = load_split("lafa"), np.random.default_rng(0)
    ontology, truth = split.ontology, split.table("truth").to_pandas().query("subset < 2")
    ids, terms = np.array(split.proteins["protein"]), np.array(ontology.terms)

    # Each target gets its true terms and others' at random scores.
    # They are propagated, so that the fork needs no `fill`, which is faulty in its version 0.1.0.
    protein, term = np.tile(truth.protein, 3), np.concatenate([truth.term, *random.choice(truth.term, (2, len(truth)))])
    guesses = csr_array((random.integers(1, 100, len(term)) / 300, (protein, term)), (len(ids), len(terms))).minimum(1)
    scores = propagate(ontology, guesses).tocoo()
    predictions = world.tsv(tmp_path / "pred/a.tsv", zip(ids[scores.row], terms[scores.col], scores.data, strict=True))
    ours = score(predictions, split=split).set_index(["subset", "aspect"])

    used = np.unique(scores.col)  # the fork takes far longer on the whole ontology
    parents = {terms[term]: terms[ontology.parents[[term]].indices].tolist() for term in used}
    namespaces = dict(zip(terms, ontology.table["namespace"].to_pylist(), strict=True))
    (tmp_path / "go.obo").write_text(world.obo(parents, namespaces.get))
    world.tsv(tmp_path / "ia.tsv", zip(terms[used], split.weights()[used], strict=True))
    world.tsv(tmp_path / "toi.tsv", zip(terms[used[split.terms_of_interest[used]]]))
    for subset, rows in truth.groupby("subset"):
        world.tsv(tmp_path / "truth.tsv", zip(ids[rows.protein], terms[rows.term], strict=True))
        arguments = "go.obo pred truth.tsv -ia ia.tsv -toi toi.tsv -no_orphans -threads 1 -out_dir theirs"
        subprocess.run([fork, *arguments.split()], cwd=tmp_path, check=True)
        theirs = pd.read_csv(tmp_path / "theirs/evaluation_all.tsv", sep="\t").groupby("ns")
        for aspect, namespace in ontology.namespaces.items():
            row, curve = ours.loc[SUBSETS[subset], aspect], theirs.get_group(namespace)
            expected = curve.f_micro_w.max(), curve.f_w.max(), curve.f.max(), curve.s_w.min()
            assert (row.wfmax_micro, row.wfmax, row.fmax, row.smin) == pytest.approx(expected, abs=0.00051)
