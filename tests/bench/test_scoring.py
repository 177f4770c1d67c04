import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import slow
import world
from scipy.sparse import coo_array, csr_matrix

from cafabench import Evaluator, InputError, read_ontology, score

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
    assert not {"pandas", "scipy.sparse", "sklearn", "obonet", "matplotlib"} & set(loaded)


A, B, C = "GO:0000001", "GO:0000002", "GO:0000003"


@pytest.fixture(scope="module")
def ontology(tmp_path_factory):
    path = tmp_path_factory.mktemp("scoring") / "go.obo"
    graph = {"GO:0000010": [], A: ["GO:0000010"], B: ["GO:0000010"], "GO:0000020": [], C: ["GO:0000020"]}
    path.write_text(world.obo(graph, lambda term: "y" if term in (C, "GO:0000020") else "x"))
    return read_ontology(path)


def rows(*proteins, term=A, **columns):
    return pd.DataFrame({"protein": proteins, "term": term, **columns})


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("P12345", "P12345-2"),
        ("P12345-1", "P12345"),
        ("P12345", "sp|P12345-2|A_HUMAN"),
        ("P12345", "p12345"),
        ("P12345", "P12345 A kinase"),
        ("NP_000537", "NP_000537.3"),
        ("NP_000537.2", "NP_000537.3"),
        ("S000001", "SGD:S000001"),
        ("AT1G01010", "at1g01010.1"),
    ],
)
def test_an_id_in_another_form_is_matched(ontology, ours, theirs):
    evaluator = Evaluator(ontology, rows("Q1", ours))
    for predictions in (rows("Q1", theirs), pd.DataFrame({A: [0.5, 0.5]}, ["Q1", theirs])):
        assert evaluator(predictions).fmax.tolist() == [1]
        assert sum(evaluator.read(predictions).account.respelled.values()) == 1


def test_another_form_never_displaces_or_invents_a_protein(ontology):
    isoform = pd.concat([rows("P1", score=0.5), rows("P1-2", term=B, score=0.9)])
    (result,) = score(isoform, ontology, rows("P1")).itertuples()
    assert (result.fmax, result.rows_left_out) == (1, 1) and "isoform" in result.left_out
    assert score(rows("Q1", "NKX2-5"), ontology, rows("Q1", "NKX2-1")).recall.tolist() == [0.5]
    assert score(rows("Q1", "P1-2"), ontology, rows("Q1", "P1"), protocol="cafaeval").recall.tolist() == [0.5]


@pytest.mark.parametrize(
    ("ours", "theirs", "message"),
    [
        (["P1"], ["P1-2", "P1-3"], r"both P1-2 and P1-3 could be the benchmark's P1, .*\(isoform\)"),
        (["Abc", "ABC"], ["abc"], r"abc could be the benchmark's Abc or ABC, .*\(letter case\)"),
        (["P1"], ["T96060000001"], "CAFA target ids, such as T96060000001"),
    ],
)
def test_an_ambiguous_form_is_refused_until_an_id_map_settles_it(ontology, ours, theirs, message):
    truth, predictions = rows("Q1", *ours), rows("Q1", *theirs)
    with pytest.raises(InputError, match=message):
        score(predictions, ontology, truth)
    for id_map in (dict.fromkeys(theirs, ours[0]), pd.DataFrame([(ours[0], name) for name in theirs])):
        assert score(predictions, ontology, truth, id_map=id_map).recall.tolist() == [2 / len(truth)]


def test_known_terms_are_matched_like_predictions(ontology):
    truth = pd.concat([rows("P1"), rows("P1", term=B)])
    assert score(rows("P1"), ontology, truth, known=rows("p1")).fmax.tolist() == [0]


def test_a_list_of_proteins_limits_the_benchmark(ontology, toy, tmp_path):
    truth, predictions = rows("P1", "P2", "P3"), rows("P2", "P3", term=[A, B])
    (tmp_path / "list.txt").write_text("P2\nP9\n")
    (tmp_path / "list.fasta").write_text(">sp|P2|X\nMK\n")
    for proteins in (["P2"], tmp_path / "list.txt", tmp_path / "list.fasta"):
        result = score(predictions, ontology, truth, proteins=proteins, known=rows("P3", "P2", term=B))
        assert result[["n", "fmax", "rows_left_out"]].values.tolist() == [[1, 1, 1]]
    with pytest.raises(InputError, match="it has Q9, the truth has P1"):
        score(predictions, ontology, truth, proteins=["Q9"])

    task = toy.task()
    matrix = np.random.default_rng(0).random((len(task.targets), len(task.terms)))
    everyone, some = (Evaluator(split=toy, proteins=listed) for listed in (None, task.targets[:5]))
    expected = everyone.per_protein(matrix).query("protein in @task.targets[:5]")
    assert (
        some(matrix).set_index(["aspect", "subset"]).n.to_dict()
        == expected.value_counts(["aspect", "subset"]).to_dict()
    )


def submission(model, *proteins, term=A):
    return f"AUTHOR Team\nMODEL {model}\n" + "".join(f"{protein}\t{term}\t0.90\n" for protein in proteins) + "END\n"


def test_a_teams_files_are_joined_by_author_and_model(ontology, tmp_path):
    files = {"a": submission(1, "P1"), "b": submission(1, "P2"), "c": submission(1), "d": submission(2, "P1")}
    (tmp_path / "team").mkdir()
    with zipfile.ZipFile(tmp_path / "team.zip", "w") as archive:
        for name, text in files.items():
            (tmp_path / f"team/{name}.txt").write_text(text)
            archive.writestr(f"{name}.txt", text)
    truth = rows("P1", "P2")
    for source in (tmp_path / "team", tmp_path / "team.zip", sorted((tmp_path / "team").iterdir())):
        result = score(source, ontology, truth)
        assert (result.method[0], result.recall.tolist()) == ("Team_1", [1, 0.5])
    (tmp_path / "joined.txt").write_text(files["a"] + files["b"])
    assert score(tmp_path / "joined.txt", ontology, truth).recall.tolist() == [1]
    with pytest.raises(InputError, match="holds 2 methods"):
        Evaluator(ontology, truth)(tmp_path / "team.zip")

    (tmp_path / "team/rerun.txt").write_text(submission(1, "P1", "P2", term=B))
    with pytest.raises(InputError, match=r"rerun\.txt has the AUTHOR and MODEL of .*a\.txt"):
        score(tmp_path / "team", ontology, truth)


def test_any_files_are_joined_on_request(ontology, tmp_path):
    x, y = world.tsv(tmp_path / "x.tsv", [("P1", A, 0.5)]), world.tsv(tmp_path / "y.tsv", [("P1", C, 0.5)])
    truth = rows("P1", "P1", term=[A, C])
    for source in ([f"{x}[name=mine]", f"{y}[name=mine]"], f"{tmp_path}[name=mine]", {"mine": [x, y]}):
        assert score(source, ontology, truth)[["method", "fmax"]].values.tolist() == [["mine", 1]] * 2
    assert score([x, y], ontology, truth).fmax.tolist() == [1, 0, 0, 1]


def test_predictions_that_would_score_0_by_mistake_are_refused(ontology, tmp_path):
    with pytest.raises(InputError, match="below the first threshold"):
        score(rows("P1", score=0.004), ontology, rows("P1"))
    assert score(rows("P1", score=0.004), ontology, rows("P1"), step="exact").fmax.tolist() == [1]
    assert score(rows("P1", score=0), ontology, rows("P1")).fmax.tolist() == [0]
    without_goterms = world.tsv(tmp_path / "a.tsv", [("P1", "a" * 32, 9, "Pfam", "PF1", "x", 1, 5, 0.1, "T", "-")])
    with pytest.raises(InputError, match="gives no protein any term"):
        score(without_goterms, ontology, rows("P1"))


def test_rounding_is_allowed_for_and_masks_are_obeyed(ontology, tmp_path):
    evaluator = Evaluator(ontology, rows("P1"), ia={A: 1, B: -1e-16}, rows=["P1"], columns=[A, B])
    off = np.array([[1.0000000000000002, -1e-16]])
    path = world.tsv(tmp_path / "a.tsv", [("P1", A, off[0, 0]), ("P1", B, off[0, 1])])
    masked = np.ma.masked_array([[0.5, 0.9]], [[False, True]])
    for predictions in (off, csr_matrix(off), path, rows("P1", "P1", term=[A, B], score=off[0]), masked):
        assert evaluator(predictions)[["fmax", "wfmax"]].values.tolist() == [[1, 1]]
    assert off[0, 0] > 1  # the caller's array is as it was
    for wrong in (off * 1.001, csr_matrix(off * 1.001), off * np.nan):
        with pytest.raises(InputError, match=f"P1 and {A}: the score"):
            evaluator(wrong)


def test_a_dense_matrix_is_not_copied_and_its_rows_are_accounted_for(ontology):
    values = np.array([[0.5, 0, 0.2], [0.5, 0.5, 0.5]], np.float32)
    reading = Evaluator(ontology, rows("P1")).reference.read(values, ["P1", "P9"], [A, B, "GO:0000099"])
    assert reading.scores.values is values
    assert (
        str(reading.account) == "left out 4 of 5 rows (protein outside the benchmark: 3; term outside the ontology: 1)"
    )


def test_a_matrix_of_scores_is_no_truth(ontology):
    with pytest.raises(InputError, match="looks like predictions"):
        Evaluator(ontology, np.array([[0.9, 0.1]]), rows=["P1"], columns=[A, B])
