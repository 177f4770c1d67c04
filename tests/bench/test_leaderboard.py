"""A leaderboard grows, and loses or mixes nothing."""

import errno
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import boards
import numpy as np
import pandas as pd
import pytest
from world import ROOT

import cafabench
from cafabench import InputError, remove_from_leaderboard, show_leaderboard
from cafabench.leaderboard.assessment import Assessor
from cafabench.leaderboard.records import MEAN, Cell, Outcome, Result
from cafabench.leaderboard.storage import read_board
from cafabench.metrics.protocols import protocol_named
from cafabench.report import charts
from cafabench.runtime import fingerprint
from cafabench.workflows.publication import publish

RELEASED = ROOT / "tests" / "released"
CAFA = protocol_named("cafa")


@pytest.fixture(autouse=True)
def _no_figures(monkeypatch):
    """They take most of the time, and test_report.py has them."""
    monkeypatch.setattr(charts, "draw", lambda board, folder: None)


@pytest.fixture(scope="module")
def given(toy, tmp_path_factory):
    return boards.write(toy, tmp_path_factory.mktemp("given"))


@pytest.fixture
def run(toy, tmp_path):
    return lambda *methods, **options: cafabench.run(*methods, **{"split": toy, "out": tmp_path, **options})


def labels(out, **options):
    return show_leaderboard(out=out, **options).method.unique().tolist()


def test_rows_added_one_by_one_on_other_machines_equal_one_run(run, given, tmp_path, monkeypatch):
    run(*given.values(), out=tmp_path / "together")
    for number, name in enumerate(["weak", "good", "noisy"]):
        monkeypatch.setenv("BENCH_CACHE", str(tmp_path / f"cache-{number}"))
        checkout = tmp_path / f"machine-{number}"
        (checkout / "toy").mkdir(parents=True)
        for kept in ("results.json", "resamples.npz") if number else ():
            shutil.copy(tmp_path / f"machine-{number - 1}/toy" / kept, checkout / "toy")
        file = shutil.copy(given[name], checkout)
        assert set(run(file, out=checkout).method) == {name}
        (checkout / f"{name}.tsv").unlink()
    for name in ("leaderboard.csv", "leaderboard.md", "resamples.npz"):
        assert (checkout / "toy" / name).read_bytes() == (tmp_path / "together/toy" / name).read_bytes()
    ties = show_leaderboard(out=checkout).query("subset == 'all' and aspect == 'BP'").set_index("method").tied
    assert ties.good and not ties.weak


def test_stored_resamples_test_as_compare_does(run, given, toy, tmp_path):
    run(given["good"], resamples=1000)
    run(given["noisy"], resamples=500, seed=7)
    board = read_board(tmp_path / "toy")
    expected = cafabench.compare(given["noisy"], given["good"], split=toy, resamples=500)
    for row in expected.itertuples():
        stored = board.differences(Cell(row.aspect, "all"), CAFA.metric, board.ranked)["good"]["noisy"]
        assert (stored.difference, stored.low, stored.high) == pytest.approx(
            (row.difference, row.low, row.high), abs=3e-4
        )


def test_a_run_updates_its_own_row_and_replace_starts_afresh(run, given, tmp_path):
    run(given["noisy"], f"{given['weak']}[name=Ours]")
    assert labels(tmp_path) == ["noisy", "Ours"]
    run(f"{given['good']}[name=Ours]")
    assert labels(tmp_path) == ["Ours", "noisy"]
    run(given["weak"], replace=True)
    assert labels(tmp_path) == ["weak"]


def test_another_file_of_the_same_name_gets_a_row_of_its_own(run, given, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for author, name in (("alice", "good"), ("bob", "weak"), ("bob", "noisy")):
        (tmp_path / author).mkdir(exist_ok=True)
        shutil.copy(given[name], f"{author}/scores.tsv")
        run(f"{author}/scores.tsv")
    assert labels(tmp_path) == ["scores", "scores (bob/scores.tsv)"]


def test_a_failed_method_leaves_its_row_marked(run, given, toy, tmp_path):
    before = run(given["good"], given["weak"])
    for afresh in (True, False):
        publish(Outcome(toy, CAFA, failed={"good": "it crashed", "new": "so did this"}), tmp_path, afresh)
    after = show_leaderboard(out=tmp_path)
    assert after.fmax.tolist() == before.fmax.tolist()
    assert after.groupby("method").last_run_failed.all().to_dict() == {"good": True, "weak": False}
    text = (tmp_path / "toy/leaderboard.md").read_text()
    assert "good (last run failed)" in text and "it crashed" in text
    run(given["good"])
    assert not show_leaderboard(out=tmp_path).last_run_failed.any()


def test_other_data_or_rules_are_never_mixed_in_or_overwritten(run, given, toy, tmp_path):
    run(given["good"])
    before = boards.contents(tmp_path / "toy")
    rebuilt = boards.variant(toy, "toy")
    with pytest.raises(InputError, match=r"another version of toy.*--replace"):
        run(given["weak"], split=rebuilt)
    with pytest.raises(InputError, match="another protocol: its roots"):
        run(given["weak"], protocol=replace(CAFA, roots=True))
    assert boards.contents(tmp_path / "toy") == before
    run(given["weak"], protocol="cafaeval")
    assert labels(tmp_path, split="toy") == labels(tmp_path, split=toy.folder, protocol="cafa") == ["good"]
    assert labels(tmp_path, split="toy", protocol="cafaeval") == ["weak"]
    run(given["noisy"], split=rebuilt, replace=True)
    assert labels(tmp_path, split="toy") == ["noisy"]


def test_runs_side_by_side_lose_nothing(toy, given, tmp_path):
    assessment = Assessor.for_leaderboard(toy, CAFA, 100).assess(lambda fold: given["good"])
    outcomes = [Outcome(toy, CAFA, [Result(f"method-{number}", assessment)]) for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda outcome: publish(outcome, tmp_path), outcomes))
    assert labels(tmp_path) == [f"method-{number}" for number in range(4)]
    assert show_leaderboard(out=tmp_path).tied.all()


def test_released_results_open_whole_and_stay(run, given, tmp_path):
    shutil.copytree(RELEASED / "leaderboard/toy", tmp_path / "toy")
    released = boards.stored(tmp_path / "toy")
    run(given["weak"], split=RELEASED / "toy")
    grown = boards.stored(tmp_path / "toy")
    kept = [row for row in grown["scores"] if row["method"] != "weak"]
    assert [row | {"tied": None} for row in released["scores"]] == [
        {name: row[name] for name in old} for row, old in zip(kept, released["scores"], strict=True)
    ]
    strata = [row for row in grown["strata"] if row["method"] != "weak" and row["aspect"] != MEAN]
    assert [(row["n"], row["fmax"]) for row in strata] == [(row["n"], row["fmax"]) for row in released["strata"]]
    assert all(old.items() <= grown["methods"][label].items() for label, old in released["methods"].items())
    assert "prior ‡" in (tmp_path / "toy/leaderboard.md").read_text()
    assert (tmp_path / "toy/expected.json").read_bytes() == (RELEASED / "leaderboard/toy/expected.json").read_bytes()

    run(f"{given['good']}[name=blast-knn]", split=RELEASED / "toy")
    ties = show_leaderboard(out=tmp_path).query("subset == 'all' and aspect == 'BP'").set_index("method").tied
    assert ties.to_dict() == {"blast-knn": True, "mis": None, "prior": None, "weak": False}


def test_rows_that_met_other_resamples_are_not_paired(run, given, toy, tmp_path):
    run(given["weak"])
    regrouped = replace(toy)
    vars(regrouped)["families"] = np.arange(len(toy.proteins)) // 2
    run(given["good"], split=regrouped, resamples=101)
    assert show_leaderboard("weak", out=tmp_path).tied.isna().all()


def test_files_change_only_with_the_results_or_the_reports_code(run, given, tmp_path, monkeypatch):
    run(given["good"])
    before = boards.contents(tmp_path / "toy")
    run(given["good"])
    assert boards.contents(tmp_path / "toy") == before
    (tmp_path / "toy/leaderboard.md").write_text("spoilt")
    cafabench.write_leaderboards(tmp_path)
    restored = boards.contents(tmp_path / "toy")
    assert all(restored[name][0] == content for name, (content, _) in before.items())
    monkeypatch.setattr(fingerprint, "source", lambda *packages: "edited")
    run(given["good"])
    assert boards.contents(tmp_path / "toy")["index.html"][1] > restored["index.html"][1]


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("results.json", lambda text: text[:500], "damaged"),
        ("results.json", lambda text: b'{"my": "own results"}', "not a leaderboard"),
        ("results.json", lambda text: text.replace(b'"fmax": 0.', b'"fmax": "x", "y": 0.', 1), "damaged"),
        ("results.json", lambda text: text.replace(b'"format": 2', b'"format": 3'), "Upgrade"),
        ("resamples.npz", lambda text: text[:500], "resamples.npz is damaged"),
        ("resamples.npz", lambda text: b"version https://git-lfs", "resamples.npz is damaged"),
    ],
)
def test_a_damaged_leaderboard_is_refused_and_left_alone(run, given, tmp_path, name, spoil, message):
    run(given["good"])
    path = tmp_path / "toy" / name
    path.write_bytes(spoil(path.read_bytes()))
    before = boards.contents(tmp_path / "toy")
    with pytest.raises(InputError, match=message):
        run(given["weak"])
    assert boards.contents(tmp_path / "toy") == before


def test_a_full_disk_leaves_the_earlier_leaderboard_whole(run, given, tmp_path, monkeypatch):
    run(given["weak"])
    before = {path: path.read_bytes() for path in tmp_path.glob("toy/*")}
    write = Path.write_text

    def no_room(path, text, **options):
        if path.name != "index.html":
            return write(path, text, **options)
        write(path, text[:10], **options)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_text", no_room)
    with pytest.raises(OSError, match="No space"):
        run(given["good"])
    assert before and {path: path.read_bytes() for path in tmp_path.glob("toy/*")} == before


def test_removing_rows_deletes_nothing_else(run, given, tmp_path):
    run(*given.values())
    (tmp_path / "toy/mine.txt").write_text("notes")
    with pytest.raises(InputError, match=r"no row called god\. It has good, noisy, weak"):
        remove_from_leaderboard("noisy", "god", split="toy", out=tmp_path)
    assert remove_from_leaderboard("good", "noisy", split="toy", out=tmp_path) == ["weak"]
    assert show_leaderboard(out=tmp_path).tied.all() and "noisy" not in (tmp_path / "index.html").read_text()
    assert remove_from_leaderboard("weak", split="toy", out=tmp_path) == []
    assert [path.name for path in (tmp_path / "toy").iterdir()] == ["mine.txt"]


def test_somebody_elses_index_page_is_kept(run, given, tmp_path):
    (tmp_path / "index.html").write_text("my home page")
    run(given["good"])
    assert (tmp_path / "index.html").read_text() == "my home page"


def test_the_command_shows_without_the_split(run, given, bench, tmp_path):
    scores = run(given["good"], given["weak"], out=tmp_path / "leaderboard")
    rows = json.loads(bench("leaderboard", "show", "--split", "toy", "--json").stdout)
    assert [row["fmax"] for row in rows] == scores.fmax.tolist()
    assert "no leaderboard in" in bench("leaderboard", "remove", "good", "--split", "cafa3", code=2).stderr


def test_junk_never_ties_with_a_perfect_method(toy):
    truth, assessor = boards.truth(toy), Assessor.for_leaderboard(toy, CAFA, resamples=1)
    perfect = assessor.assess(lambda fold: truth.assign(score=1.0))
    junk = assessor.assess(lambda fold: truth.head(1).assign(score=1.0))
    results = [Result("perfect", perfect), *(Result(f"junk-{number}", junk) for number in range(60))]
    rows = pd.DataFrame(publish(Outcome(toy, CAFA, results), None).rows)
    assert rows.tied.tolist() == (rows.method == "perfect").tolist()


@pytest.mark.parametrize("headline", ["smin", "aupr"])
def test_any_metric_can_rank(run, given, tmp_path, headline):
    scores = run(given["weak"], given["good"], headline=headline).query("subset == 'all'")
    assert scores.method.unique().tolist() == ["good", "weak"] and scores.tied.tolist() == [True] * 3 + [False] * 3
    best = scores.iloc[0]
    cell = "{:.3f} ({:.3f}-{:.3f}) ≈".format(*best[[headline, f"{headline}_low", f"{headline}_high"]])
    assert cell in (tmp_path / f"toy/cafa[headline={headline}]/leaderboard.md").read_text()


@pytest.mark.parametrize("protocol", ["smiss", "kaggle", "cafa6"])
def test_each_protocol_ranks_by_its_own_headline_figure(run, given, toy, tmp_path, protocol):
    run(given["noisy"], protocol=protocol, resamples=100)
    board, rows = read_board(tmp_path / "toy" / protocol), cafabench.score(given["noisy"], split=toy, protocol=protocol)
    expected = board.protocol.headline_figure(rows.to_dict("records"))
    assert board.ranked[0].score(board.headline, board.protocol.metric) == pytest.approx(expected)


def test_a_folder_that_cannot_be_written_is_refused_before_anything_runs(run, given):
    with pytest.raises(InputError, match="cannot be written into"):
        run("prior", out=given["good"])


def test_rows_left_out_are_reported_on_every_run(run, given, tmp_path):
    (tmp_path / "odd.tsv").write_text(given["good"].read_text() + "P0009\tGO:9999999\t0.5\n" * 3)
    for _ in range(2):
        assert set(run(tmp_path / "odd.tsv").rows_left_out) == {3}
    run(given["weak"])
    assert "odd: left out 3 of" in (tmp_path / "toy/leaderboard.md").read_text()


def test_a_stratum_scores_as_its_proteins_or_terms_alone(run, given, toy, tmp_path):
    task, truth = toy.task(), boards.truth(toy)
    family = np.array([int(protein[1:3]) for protein in task.proteins])
    taxa = np.where(family < 8, 9606, 10090)
    proteins = toy.proteins.set_column(2, "taxon", [taxa])
    run(given["noisy"], split=boards.variant(toy, "related", families=family, proteins=proteins))
    strata = pd.DataFrame(boards.stored(tmp_path / "related")["strata"]).query("aspect != 'mean'").set_index("stratum")

    common = [term for term, share in zip(task.terms, task.frequency, strict=True) if share >= 0.1]
    expected = cafabench.score(given["noisy"], task.ontology, truth, terms=common)
    assert strata.fmax["10% and over"].tolist() == pytest.approx(expected.fmax.tolist())
    human = truth[truth.protein.isin(np.array(task.proteins)[taxa == 9606])]
    expected = cafabench.score(given["noisy"], task.ontology, human)
    assert strata.fmax["Homo sapiens"].tolist() == pytest.approx(expected.fmax.tolist())
    assert strata.query("aspect == 'BP'").groupby("kind").n.sum()[["identity", "partners"]].tolist() == [45, 45]
    assert "each family once" in strata.index


def test_subsets_apart_with_published_rows_and_targets_without_a_sequence(run, given, toy, tmp_path):
    task, truth = toy.task(), boards.truth(toy)
    missing = task.target_rows[:6]
    theirs = {"method": "Theirs", "metric": "wfmax_micro", "protocol": "lafa", "source": "Their paper"}
    published = [theirs | {"subset": "no-knowledge", "scores": {"MF": 0.99, "BP": 0.98, "CC": 0.97}}]
    manifest = {"protocol": "lafa", "published": published, "reconstruction_shift": 0.012}
    split = boards.variant(toy, "apart", manifest, has_sequence=~np.isin(np.arange(len(task.proteins)), missing))
    scores = run(given["noisy"], given["weak"], split=split).query("method == 'noisy' and subset != 'all'")

    results = boards.stored(tmp_path / "apart")
    means = pd.DataFrame(results["means"]).set_index(["method", "aspect", "subset"]).wfmax_micro
    assert means["noisy", MEAN, MEAN] == pytest.approx(scores.groupby("subset").wfmax_micro.mean().mean())
    strata = pd.DataFrame(results["strata"]).query("kind == 'sequence' and method == 'noisy' and aspect == 'BP'")
    with_sequence = truth[~truth.protein.isin(np.array(task.proteins)[missing]) & truth.term.str.startswith("GO:2")]
    assert strata.n.sum() == with_sequence.protein.nunique()

    text = (tmp_path / "apart/leaderboard.md").read_text()
    assert "Theirs" not in labels(tmp_path) and text.index("Published, not ranked") < text.index("| Theirs | 0.990")
    assert all(words in text for words in ("6 of the 45 targets have no sequence", "Their paper", "up to 0.012"))
