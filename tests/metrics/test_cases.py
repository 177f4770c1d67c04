"""Small cases whose answers can be worked out by hand. R is the root; A, C and D are its children; B is A's."""

import numpy as np
import pandas as pd
import pytest
import world

from cafabench import Evaluator, InputError, score
from cafabench.metrics.protocols import protocol_named

PARENTS = {"R": [], "A": ["R"], "B": ["A"], "C": ["R"], "D": ["R"]}


@pytest.fixture
def case(tmp_path):
    def scored(predictions, truth=("p B",), obo=None, **options):
        (tmp_path / "go.obo").write_text(obo or world.obo(PARENTS))
        for name, rows in {"pred": predictions, "truth": truth, **options}.items():
            if isinstance(rows, list | tuple):
                path = world.tsv(tmp_path / f"{name}.tsv", map(str.split, rows))
                options |= {name: path} if name in options else {}
        return score(tmp_path / "pred.tsv", tmp_path / "go.obo", tmp_path / "truth.tsv", **options).iloc[0]

    return scored


@pytest.mark.parametrize(
    ("predictions", "fmax"),
    [
        (["p B 0.06", "p C 0.05"], 1),
        (["p B 1.0", "p C 0.99"], 1),
        (["p C 0.5"], 0),
        (["p B 0.1", "p B 0.9", "p C 0.5"], 1),
        (["p A 0.5"], 2 / 3),
    ],
)
def test_fmax(case, predictions, fmax):
    assert case(predictions).fmax == pytest.approx(fmax, abs=1e-15)


def test_a_zero_is_no_prediction(case):
    row = case(["p B 0"])
    assert (row.fmax, row.coverage, row.threshold) == (0, 0, None)


def test_smin(case):
    assert case(["p A 0.9", "p D 0.8", "p B 0.3", "p C 0.3"], ia=["A 1", "B 9", "C 1", "D 1"]).smin == 2


def test_fill_keeps_a_low_score_above_a_high_child(tmp_path):
    (tmp_path / "go.obo").write_text(world.obo(PARENTS))
    predictions = pd.DataFrame({"protein": "p", "term": ["B", "A"], "score": [0.9, 0.2]})
    for truth, recall in (("A", 0), ("B", 0.5)):
        evaluator = Evaluator(
            tmp_path / "go.obo", pd.DataFrame({"protein": ["p"], "term": [truth]}), propagation="fill"
        )
        assert evaluator.curves(predictions).set_index("threshold").recall[0.5] == recall


def test_a_score_below_every_threshold_still_blocks_fill(case):
    assert case(["p B 0.9", "p A 0.001"], propagation="fill").recall == 0.5


def test_a_protein_with_only_the_root_is_no_benchmark_protein(case):
    row = case(["p B 0.5"], truth=["p B", "q R"])
    assert (row.n, row.fmax) == (1, 1)


@pytest.mark.parametrize("rules", [{}, {"protocol": "cafaeval"}])
def test_a_protein_whose_truth_is_known_leaves(case, rules):
    row = case(["p B 0.9", "q D 0.9"], truth=["p B", "q C"], known=["p A", "q C"], **rules)
    assert (row.n, row.coverage, row.fmax) == (1, 1, 1)


def test_a_double_edge_counts_once(case):
    doubled = world.obo(PARENTS, extra={"B": "relationship: part_of A ! twice\n"})
    rows = ["p B 0.5", "p C 0.7"]
    train = ["x B", "y A", "z C"]
    assert case(rows, obo=doubled, train=train).equals(case(rows, train=train))


def test_obo_forms(case):
    obo = (
        "default-namespace: things\n[Term]\nid: R\n[Term]\nid: A\nis_a: R\n\n"
        '[Term]\nid: B\n\nis_obsolete: false\nis_a: A {source="x"} ! name\n'
    )
    row = case(["p A 0.5"], obo=obo)
    assert (row.aspect, row.precision, row.recall) == ("things", 1, 0.5)


@pytest.mark.parametrize(
    ("protocol", "old", "fmax"),
    [("cafa", "X", 1), ("cafa", "Y", 1), ("cafaeval", "Y", 1), ("cafaeval", "X", 0.4), ("kaggle", "Y", 1)],
)
def test_retired_ids(case, protocol, old, fmax):
    obo = world.obo(PARENTS | {"X": []}, extra={"X": "is_obsolete: true\nreplaced_by: B\n", "B": "alt_id: Y\n"})
    assert case([f"p {old} 0.5", "p C 0.1"], obo=obo, protocol=protocol, ia=["B 1"]).fmax == pytest.approx(fmax)


@pytest.mark.parametrize(
    ("scores", "line"), [(["87", "3"], 1), (["0.5", "-1"], 2), (["NaN"], 1), (["x"], 1), (["0.5", "0.2", "inf"], 3)]
)
def test_bad_scores_name_file_and_line(case, scores, line):
    with pytest.raises(InputError, match=rf"pred\.tsv, line {line}: the score"):
        case([f"p B {value}" for value in scores])


def test_every_threshold_is_passed_by_its_32_bit_float(tmp_path):
    (tmp_path / "go.obo").write_text(world.obo(PARENTS))
    evaluator = Evaluator(tmp_path / "go.obo", np.array([[1, 0]]), rows=["p"], columns=["B", "C"])
    for hundredths in range(2, 101):
        scores = np.array([[hundredths / 100, hundredths / 100 - 1e-6]], np.float32)
        assert evaluator(scores, auc=False).loc[0, ["fmax", "threshold"]].tolist() == [1, hundredths / 100]


def test_an_aspect_without_predictions_scores_zero(tmp_path):
    (tmp_path / "go.obo").write_text(
        world.obo(PARENTS | {"S": [], "E": ["S"]}, lambda term: "x" if term in "SE" else "y")
    )
    truth = pd.DataFrame({"protein": "p", "term": ["B", "E"]})
    found = score(pd.DataFrame({"protein": ["p"], "term": ["B"], "score": [1]}), tmp_path / "go.obo", truth)
    assert dict(zip(found.aspect, found.fmax, strict=True)) == {"x": 0, "y": 1}


def test_smiss_pools_counts_and_keeps_roots(case):
    # p has {R, A, B} and gets all three; q has {R, C} and gets {R, D}: 4 right of 5 predicted and 5 true.
    row = case(["p B 0.5", "q D 0.5"], truth=["p B", "q C"], protocol="smiss")
    assert (row.aspect, row.fmax, row.best_product) == ("all", pytest.approx(0.8), pytest.approx(0.64))


def test_lafa_is_weighted_micro_f(case):
    row = case(["p B 0.5", "q D 0.5"], truth=["p B", "q C"], ia=["A 1", "B 2", "C 4", "D 8"], protocol="lafa")
    assert row.wfmax_micro == pytest.approx(2 * 3 / (2 * 3 + 4 + 8))


def test_cafa2s_official_numbers(shared):
    folder = shared / "samples/cafa2"
    for options in ({}, {"protocol": "cafaeval", "roots": False}):
        found = score(
            *(folder / name for name in ("blast.tsv.xz", "go.obo.xz", "truth.tsv.xz")),
            ia=folder / "ia.tsv.xz",
            **options,
        )
        numbers = found.set_index("aspect")[["n", "fmax", "smin"]].round(6).T.to_dict("list")
        assert numbers == {"mfo": [421, 0.450768, 7.858447], "cco": [1259, 0.346878, 4.993309]}


def test_cafa6_averages_the_subsets_means(tmp_path):
    # p is known nowhere, q in the other aspect, r and s in this one. Only p's and r's predictions are right.
    (tmp_path / "go.obo").write_text(world.obo(PARENTS | {"S": [], "E": ["S"]}, lambda term: "xy"[term in "SE"]))
    files = {
        "pred": ["p B 0.5", "q C 0.5", "r B 0.5", "p E 0.5"],
        "truth": ["p B", "q B", "r B", "s B", "p E"],
        "known": ["q E", "r A", "s A"],
        "ia": ["A 1", "B 1", "C 1", "E 1"],
    }
    pred, truth, known, ia = (world.tsv(tmp_path / f"{name}.tsv", map(str.split, rows)) for name, rows in files.items())
    evaluator = Evaluator(tmp_path / "go.obo", truth, known=known, ia=ia, protocol="cafa6")
    assert evaluator.protocol.headline_figure(evaluator.scores(pred)) == pytest.approx((1 + 0 + 2 / 3) / 3)


def test_rows_beyond_the_limit_on_terms_are_counted(case, caplog):
    row = case(["p C 0.5", "p C 0.4", "p D 0.5", "p B 0.9", "p A 0", "p C 0.9"], max_terms=1)
    assert (row.fmax, row.rows_left_out) == (0, 2)
    assert "limit of 1 terms" in row.left_out and "2 of 6 rows" in caplog.text


def test_a_misspelt_keyword_or_metric_is_refused_by_name():
    with pytest.raises(TypeError, match="stpe"):
        Evaluator(split="human", stpe=0.1)
    with pytest.raises(InputError, match="no metric called 'fmin'"):
        protocol_named(headline="fmin")


def test_the_best_smin_is_the_lowest():
    assert sorted([3, None, 2], key=protocol_named(headline="smin").metric.rank_key) == [2, 3, None]
