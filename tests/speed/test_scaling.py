"""Every command on a tenth of `human`, on all of it, and on ten times as much. `-k` picks sizes and commands."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from measure import BENCH, measure
from scaled import scaled_files

SIZES = {"tenth": (1, 0.1), "usual": (1, 1), "tenfold": (10, 1)}
BUILD = "--ontology data/task/ontology.obo --sequences data/task/train.fasta --annotations data/task/train.tsv"
TEMPORAL = "--t0 2019 --later data/truth/truth.tsv --sequences data/task/targets.fasta"
COMMANDS = {
    "show": "split show s",
    "export": "split export s {out}",
    "build-random": f"split build random {{out}} {BUILD} --evidence data/task/pairs.tsv",
    "build-temporal": f"split build temporal {{out}} {BUILD} {TEMPORAL}",
    "import": "split import kaggle {out}",
    "score": "score theirs.tsv --split s",
    "score-details": "score theirs.tsv --split s --details {out}",
    "score-train": "score theirs.tsv --ontology data/task/ontology.obo --truth data/truth/truth.tsv "
    "--train data/task/train.tsv",
    "run-file": "run theirs.tsv --split s --out {out}",
    "run-baselines": "run prior blast gotcha blast-knn --split s --out {out}",
    "run-smiss": "run mis mis-net smiss --split s --out {out}",
    "run-gmup": "run gmup-normal gmup-aggressive --split s --out {out}",
    "run-stack": "run stack --split s --out {out}",
    "run-esm-knn": "run 'esm-knn[embeddings=vectors.tsv]' --split s --out {out}",
    "compare": "compare theirs.tsv blast --split s",
    "run-tune": "run 'prior[top=10,100,1000]' --tune --split s --out {out}",
    "run-seeds": "run blast-knn --seed 0,1,2 --split s --out {out}",
    "run-save": "run blast-knn --split s --out {out} --save {out}.parquet",
    "compare-ablation": "compare blast-knn gotcha blast --ablation --split s",
    "blend-files": "blend theirs.tsv 'theirs.tsv[name=again]' --ontology data/task/ontology.obo -o {out}",
    "blend-row": "blend theirs.tsv blast --split s --out {out}",
    "blend-fit": "blend 'prior[top=10,1000]' --fit --split s --out {out}",
    "errors": "errors theirs.tsv blast --split s -o {out}",
    "check": "check blast-knn --update --split s --out {out}",
    "predict-file": "predict new.fasta --with 'blast-knn[search=diamond]' --split s --out {out}",
    "predict-table": "predict new.fasta --with 'blast-knn[search=diamond]' --split s",
    "predict-json": "predict new.fasta --with 'blast-knn[search=diamond]' --split s --json",
    "explain": "explain new0 GO:0005737 --fasta new.fasta --with 'smiss[search=diamond]' --split s",
    "study-database": "study database {out} --split s",
    "study-gmup": "study gmup --split s --out {out}",
    "study-smiss": "study smiss --split s --out {out}",
}


@pytest.fixture(scope="module", params=SIZES)
def inputs(request, tmp_path_factory):
    """They take minutes to write at the largest size, so `BENCH_SCALED` may name a folder to keep them in."""
    home = Path(os.environ.get("BENCH_SCALED") or tmp_path_factory.getbasetemp())
    folder = scaled_files(home / request.param, *SIZES[request.param])
    measure(BENCH, "score", "theirs.tsv", "--split", "s", cwd=folder)  # compiles the loops
    return folder


@pytest.mark.parametrize("name", COMMANDS)
def test_command(command, inputs, tmp_path, name):
    arguments = shlex.split(COMMANDS[name].format(out=shlex.quote(str(tmp_path / "out"))))
    command(*arguments, cwd=inputs, BENCH_RESULTS=tmp_path / "cache", BENCH_CACHE=tmp_path / "cache")
    shutil.rmtree(tmp_path)


def test_hold_out(command, inputs):
    """It has no command of its own."""
    code = "import cafabench; cafabench.hold_out(cafabench.load_split('s').task())"
    command("-c", code, program=sys.executable, cwd=inputs)
