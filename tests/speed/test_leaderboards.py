import shutil

import pytest
from measure import BENCH, measure
from world import ROOT


@pytest.fixture
def check_out(tmp_path):
    """Puts the published leaderboards in the working folder, as a fresh checkout has them, and empties the cache."""

    def afresh():
        shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        shutil.rmtree(tmp_path / "leaderboard", ignore_errors=True)
        shutil.copytree(ROOT / "leaderboard", tmp_path / "leaderboard", ignore=shutil.ignore_patterns("study-*"))

    return afresh


def test_adding_a_file_to_humans_leaderboard(command, check_out, tmp_path):
    """The file has the million predictions of `blast-knn`."""
    measure(BENCH, "run", "blast-knn", "--save", "theirs.tsv.gz", "--out", "first", cwd=tmp_path)
    command("run", "theirs.tsv.gz", before=check_out, rounds=3, BENCH_CACHE=tmp_path / "cache")


@pytest.mark.parametrize("words", ["show", "remove prior --split human", "remove prior --split lafa", "write"])
def test_a_command_on_the_published_leaderboards(command, check_out, words):
    command("leaderboard", *words.split(), before=check_out, rounds=3)
