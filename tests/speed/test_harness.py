import gzip
import shutil
import sys

import plugins
import pytest
from measure import BENCH, measure

from cafabench import load_split


@pytest.fixture(scope="module", autouse=True)
def _compiled(tmp_path_factory):
    """Compile the loops once, as a first run after installing does."""
    measure(BENCH, "run", "blast", cwd=tmp_path_factory.mktemp("first"))


def test_help(command):
    command("--help", rounds=10)


def test_all_with_an_empty_cache(command, tmp_path_factory):
    command("run", "--all", BENCH_CACHE=tmp_path_factory.getbasetemp() / "all")


def test_all_on_lafa(command, shared, tmp_path):
    command("run", "--all", "--split", "lafa", BENCH_CACHE=tmp_path / "cache", PATH="")


def test_all_with_a_warm_cache(command, tmp_path, tmp_path_factory):
    cache = tmp_path_factory.getbasetemp() / "all"
    measure(BENCH, "run", "--all", cwd=tmp_path, BENCH_CACHE=cache)
    command("run", "--all", BENCH_CACHE=cache, rounds=3)


@pytest.mark.parametrize("methods", ["mis mis-net smiss", "gmup-normal gmup-aggressive"])
def test_a_family_on_human(command, tmp_path, methods):
    command("run", *methods.split(), BENCH_CACHE=tmp_path / "cache")


@pytest.mark.parametrize("split", ["human", "human:validation"], ids=["216 MB", "584 MB"])
def test_a_plugin_that_returns_a_dense_matrix(command, tmp_path, split):
    dense = "return np.random.default_rng(0).random((len(task.targets), len(task.terms)), np.float32)"
    command("run", plugins.write(tmp_path / "dense.py", dense=dense), "--split", split, BENCH_CACHE=tmp_path / "cache")


@pytest.mark.parametrize("settings", [2, 20])
def test_tuning(command, tmp_path, settings):
    tops = ",".join(str(100 + 10 * number) for number in range(settings))
    command("run", f"prior[top={tops}]", "--tune", BENCH_CACHE=tmp_path / "cache")


@pytest.mark.parametrize("top", [150, 1500])
def test_saving_predictions(command, tmp_path, top):
    arguments = "run", f"prior[top={top},floor=0]"
    measure(BENCH, *arguments, cwd=tmp_path)
    command(*arguments, "--save", "prior.tsv.gz")


def test_a_program(command):
    """It does next to nothing, so this is the cost of writing the task's files."""
    command("run", r"""sh -c "sed -n 's/^>\([^ ]*\).*/\1 GO:0005515 1/p' {targets} > {output}" [name=sed]""")


def test_gmup_on_a_yeast_fold(command, shared, tmp_path):
    code = f"""
from cafabench import load_split
from cafabench.predictors.gmup.candidates import candidates
task = load_split({str(load_split("yeast-cv").folder)!r}).task()
candidates(task, "normal"), candidates(task, "aggressive")"""
    command("-c", code, program=sys.executable)


@pytest.mark.parametrize("times", [1, 10])
def test_smiss_with_more_targets(command, tmp_path, times):
    """The same targets again, so that the frozen hits serve."""
    code = f"""
from cafabench import load_split
from cafabench.predictors.smiss.methods import mis_net, mis_only, smiss
task = load_split("human").task()
task = task.with_targets(task.target_rows.repeat({times}))
for method in (mis_only, mis_net, smiss):
    method(task)"""
    command("-c", code, program=sys.executable, BENCH_CACHE=tmp_path / "cache")
    shutil.rmtree(tmp_path / "cache")


def test_top_pairs_of_20000_genes(command):
    code = """
import numpy as np
from cafabench.datasets.building.coexpression import most_correlated
values = np.random.default_rng(0).normal(size=(20_000, 200))
most_correlated(np.where(values > 2, np.nan, values), 30_000)"""
    command("-c", code, program=sys.executable)


def test_building_human(command, shared, tmp_path):
    code = f"""
from pathlib import Path
from cafabench.datasets.building.freezing import freeze
from cafabench.datasets.recipes import human
freeze(Path("human"), human.prepare(Path({str(shared)!r}, "open")))"""
    command("-c", code, program=sys.executable, BENCH_CACHE=tmp_path / "cache")


def test_building_from_16_million_gaf_rows(command, shared, tmp_path):
    release = b"".join(path.read_bytes() for path in (shared / "open/annotations").glob("goa-*"))
    assert gzip.decompress(release).count(b"\n") > 1_600_000
    (tmp_path / "large.gaf.gz").write_bytes(release * 10)
    inputs = ["--ontology", shared / "open/ontology/go-2019-01-27.obo.xz", "--annotations", "large.gaf.gz"]
    command(
        "split",
        "build",
        "random",
        "s",
        *inputs,
        "--sequences",
        shared / "open/sequences/swissprot-2014-01-subset.fasta.xz",
    )


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_sharded_search(command, program, tmp_path, jobs):
    program("blastp")
    code = f"""
from cafabench import load_split
from dataclasses import replace
task = load_split("human").task()
replace(task.training, frozen_hits={{}}).search("blastp", task.target_rows[:80], jobs={jobs})"""
    command("-c", code, program=sys.executable, BENCH_CACHE=tmp_path / "cache")
