"""A short pass through every library that we depend on. `.ci/smoke` runs it at their lowest and newest versions."""

import gzip
import importlib.util
import json

import pandas as pd
import pytest
import world
from distributed import LocalCluster
from typer.main import get_command
from typer.testing import CliRunner

import cafabench
from cafabench.cli import app
from cafabench.datasets.building.hic import hic_network
from cafabench.datasets.catalog import NAMED_SPLITS

RELEASED = world.ROOT / "tests/released"


def commands(command, *words):
    yield words
    for name, below in getattr(command, "commands", {}).items():
        yield from commands(below, *words, name)


def test_every_command_has_its_help():
    for words in commands(get_command(app)):
        assert "Usage:" in CliRunner().invoke(app, [*words, "--help"], catch_exceptions=False).output


def test_scores_are_those_of_the_first_release():
    assert cafabench.check(split=RELEASED / "toy", out=RELEASED / "leaderboard").changes == []


def test_a_split_is_built_and_its_methods_ranked(bench, files, toy, tmp_path):
    inputs = "--ontology", files / "go.obo", "--sequences", files / "proteins.fasta"
    bench("split", "build", "random", "mine", *inputs, "--annotations", files / "before.tsv", "--freeze", "pyhmmer")
    assert len(cafabench.load_split(tmp_path / "mine").target_rows()) == 15

    methods = "prior", "blast-knn", "smiss", "gmup-normal", "stack"
    rows = pd.DataFrame(json.loads(bench("run", *methods, "--split", toy.folder, "--resamples", 50, "--json").stdout))
    fmax = rows.groupby("method")["fmax"].mean()
    assert set(fmax.index) == set(methods)
    assert min(fmax["stack"], fmax["blast-knn"]) > fmax["prior"]
    assert "stack" in (tmp_path / "leaderboard/toy/index.html").read_text()


@pytest.mark.parametrize("name", ["a.tsv.gz", "a.parquet", "a.xlsx"])
def test_each_kind_of_table_is_read(files, tmp_path, name):
    perfect = pd.read_csv(files / "after.tsv", sep="\t", names=["protein", "term"]).assign(score=1.0)
    (tmp_path / "a.tsv.gz").write_bytes(gzip.compress(perfect.to_csv(sep="\t", index=False).encode()))
    perfect.to_parquet(tmp_path / "a.parquet")
    perfect.to_excel(tmp_path / "a.xlsx", index=False)
    scores = cafabench.score(tmp_path / name, ontology=files / "go.obo", truth=files / "after.tsv")
    assert scores["fmax"].tolist() == [1, 1, 1]


@pytest.mark.skipif(not importlib.util.find_spec("cooler"), reason="the extra `hic` is not installed")
def test_a_cool_file_is_read(tmp_path):
    import cooler

    bins = pd.DataFrame({"chrom": ["chr1", "chr1"], "start": [0, 100], "end": [100, 200]})
    cooler.create_cooler(str(tmp_path / "a.cool"), bins, pd.DataFrame({"bin1_id": [0], "bin2_id": [1], "count": [9]}))
    genes = world.tsv(tmp_path / "genes.bed", [(1, 0, 20, "A"), (1, 120, 190, "B")])
    assert len(hic_network(tmp_path / "a.cool", genes, threshold=5).a[0]) == 1


def test_a_named_split_is_built_as_it_was_published(shared):
    assert cafabench.load_split("yeast").checksum.startswith(NAMED_SPLITS["yeast"].checksum)


def test_a_cluster_gives_the_same_scores(fresh_cache):
    with LocalCluster(n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None) as local:
        remote = cafabench.run("prior", split=RELEASED / "toy", resamples=10, scheduler=local.scheduler_address)
    recorded = json.loads((RELEASED / "leaderboard/toy/expected.json").read_text())["methods"]["prior"]["scores"]
    assert remote["fmax"][0] == pytest.approx(recorded["MF all"]["fmax"])
