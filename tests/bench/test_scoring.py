import json
import subprocess
import sys

import pandas as pd
import pytest
import slow
from scipy.sparse import coo_array, csr_matrix

from cafabench import Evaluator, InputError, score

FILES = ["--ontology", "go.obo", "--truth", "truth.tsv"]


@pytest.fixture
def case(tmp_path):
    case = slow.Case.random(0, proteins=20)
    case.write(tmp_path)
    return case


def test_every_form_of_input_scores_the_same(case, tmp_path):
    wide = case.frame.pivot_table("score", "protein", "term", "max", fill_value=0)
    case.frame.to_parquet(tmp_path / "a.parquet")
    labels = {"rows": list(wide.index), "columns": list(wide.columns)}
    evaluator = Evaluator(tmp_path / "go.obo", pd.DataFrame(case.truth), ia=pd.Series(case.ia))
    expected = score(tmp_path / "pred", tmp_path / "go.obo", tmp_path / "truth.tsv", ia=tmp_path / "ia.tsv")
    respelled = case.frame.assign(protein="sp|" + case.frame.protein + "|X", term=case.frame.term.str.lower())
    for source in (
        case.frame,
        respelled,
        wide,
        tmp_path / "a.parquet",
        wide.to_numpy(),
        csr_matrix(wide),
        coo_array(wide),
    ):
        pd.testing.assert_frame_equal(evaluator(source, **labels), expected.drop(columns="method"))


def test_a_stored_zero_in_a_sparse_truth_is_not_true(case, tmp_path):
    truth = csr_matrix(([1, 0], ([0, 1], [0, 0])), (2, 1))
    assert Evaluator(tmp_path / "go.obo", truth, rows=["p", "q"], columns=["GO:1000003"])(truth).n.tolist() == [1]


def test_a_matrix_needs_its_labels(case, tmp_path):
    evaluator = Evaluator(tmp_path / "go.obo", tmp_path / "truth.tsv")
    with pytest.raises(InputError, match="rows="):
        evaluator(csr_matrix((20, 24)))
    with pytest.raises(InputError, match="shape"):
        evaluator(csr_matrix((20, 24)), ["p0"], ["GO:1000003"])


def test_the_command(case, bench, tmp_path):
    done = bench(
        "score",
        "-",
        *FILES,
        "--train",
        "truth.tsv",
        "--write-ia",
        "made.tsv",
        "--details",
        "more",
        "--json",
        input=(tmp_path / "pred/a.tsv").read_text(),
    )
    rows = pd.DataFrame(json.loads(done.stdout)).drop(columns="method")
    again = score(case.frame, tmp_path / "go.obo", tmp_path / "truth.tsv", ia=tmp_path / "made.tsv")
    pd.testing.assert_frame_equal(rows, again.drop(columns="method"))
    assert rows.fmax.tolist() == pytest.approx([slow.scores(case.sets(at), case.ia)["fmax"] for at in (0, 1)])
    assert len(pd.read_csv(tmp_path / "more/per_protein.tsv", sep="\t")) == rows.n.sum()
    assert f"{rows.fmax[0]:.3f}" in bench("score", "pred", *FILES).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["score", "truth.tsv", "--ontology", "go.obo", "--truth", "pred/a.tsv"],
            "pred/a.tsv, line 1: this row has a score",
        ),
        (["score", "pred", "--ontology", "truth.tsv", "--truth", "go.obo"], "truth.tsv has no [Term]"),
        (["score", "absent.tsv", *FILES], "Cannot read absent.tsv"),
        (["score", "pred", "--split", "human"], "Was it made for another split?"),
        (["score", "pred", *FILES, "--step", "2"], "The step must"),
        (["score", "pred", *FILES, "--protocol", "kaggle"], "Give `ia` or `train`"),
        (["score", "pred", *FILES, "--ia", "ia.tsv", "--write-ia", "truth.tsv"], "one of this command's inputs"),
        (["cafaeval", "go.obo", "truth.tsv", "pred"], "Cannot read pred"),
    ],
)
def test_bad_input_gets_one_message(case, bench, arguments, message):
    done = bench(*arguments, code=2)
    assert message in done.stderr and not done.stdout


def test_predictions_for_other_proteins_name_an_id_from_each_side(case, tmp_path):
    with pytest.raises(InputError, match=r"it has other-p\d+, the benchmark has p0"):
        score(
            case.frame.query("protein != 'other'").assign(protein=lambda rows: "other-" + rows.protein),
            tmp_path / "go.obo",
            tmp_path / "truth.tsv",
        )


def test_the_scorer_loads_no_heavy_library(case, bench, tmp_path):
    arguments = ["cafaeval", "go.obo", "pred", "truth.tsv", "-ia", "ia.tsv", "-known", "known.tsv", "-toi", "terms.tsv"]
    (tmp_path / "pred/a.tsv").write_text("p0\tGO:1000003\t0.5\nother\tGO:1000003\t0.5\n")
    bench(*arguments)
    code = "import atexit, sys; from cafabench.cli import main; atexit.register(lambda: print(*sys.modules)); main()"
    loaded = subprocess.run(
        [sys.executable, "-c", code, *arguments], cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"pandas", "scipy.sparse", "scipy.linalg", "sklearn", "obonet", "matplotlib"} & set(loaded)
