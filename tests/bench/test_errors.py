import json

import pandas as pd
import pytest
import world

import cafabench
from cafabench import InputError


def with_ancestors(term):
    """The toy ontology is a binary tree in each aspect. Roots are not scored."""
    aspect, number = int(term[3]) - 1, int(term[4:])
    return {world.term(aspect, number >> shift) for shift in range(number.bit_length() - 1)}


@pytest.fixture(scope="module")
def report(toy):
    return cafabench.errors("blast", "prior", split=toy)


@pytest.fixture(scope="module")
def evaluator(toy):
    return cafabench.Evaluator(split=toy)


def test_one_planted_mistake_is_the_whole_report(toy, tmp_path):
    truth = toy.table("truth").to_pandas()
    rows = [
        (toy.proteins["protein"][p].as_py(), toy.ontology.terms[t])
        for p, t in zip(truth.protein, truth.term, strict=True)
    ]
    protein, true_term = max(row for row in rows if row[1].startswith("GO:2"))
    false_term = world.term(1, int(true_term[4:]) ^ 3)  # a cousin
    kept = [row for row in rows if not (row[0] == protein and row[1].startswith("GO:2"))]
    file = world.tsv(tmp_path / "almost.tsv", [(*row, 0.9) for row in [*kept, (protein, false_term)]])

    report = cafabench.errors(file, split=toy)
    worst = report.proteins.iloc[0]
    assert tuple(worst[["protein", "aspect", "wrong_terms", "missed_terms"]]) == (protein, "BP", false_term, true_term)
    assert (report.proteins["f"][1:] == 1).all()
    verdicts = report.mistakes.groupby("verdict")["term"].agg(set)
    assert verdicts["wrong"] == with_ancestors(false_term) - with_ancestors(true_term)
    assert verdicts["missed"] == with_ancestors(true_term) - with_ancestors(false_term)
    assert set(report.terms["term"][:4]) == verdicts["wrong"] | verdicts["missed"]


@pytest.mark.parametrize(("method", "column"), [("blast", "f"), ("prior", "other_f")])
def test_proteins_are_judged_as_the_scorer_judges_them(report, evaluator, toy, method, column):
    (scores,) = cafabench.predictions(method, split=toy)[method]
    scored = evaluator.per_protein(scores).query("subset == 'all'").set_index(["aspect", "protein"])["f"]
    assert report.proteins.set_index(["aspect", "protein"])[column].to_dict() == pytest.approx(scored.to_dict())


def test_the_tables_agree_with_each_other_and_with_the_training_data(report, toy):
    task = toy.task()
    counts = report.mistakes["verdict"].value_counts()
    for verdict in ("wrong", "missed"):
        assert report.proteins[verdict].sum() == report.terms[verdict].sum() == counts[verdict]
    assert report.identity["wins"].sum() == (report.proteins["f"] > report.proteins["other_f"]).sum() > 0
    assert report.proteins["f"].is_monotonic_increasing and report.terms["bits"].is_monotonic_decreasing

    training = task.annotations.groupby("protein")["term"].agg(lambda terms: set().union(*map(with_ancestors, terms)))
    for row in report.mistakes.dropna(subset="nearest").itertuples():
        assert row.nearest != row.protein and row.nearest[:3] == row.protein[:3]  # of its family
        assert row.nearest_has_term == (row.term in training[row.nearest])
        in_aspect = [terms for terms in training if any(term[:4] == row.term[:4] for term in terms)]
        assert row.frequency == pytest.approx(sum(row.term in terms for terms in in_aspect) / len(in_aspect))


def test_the_command_prints_a_summary_and_writes_the_tables(report, bench, toy, tmp_path):
    summary = bench("errors", "blast", "prior", "--split", toy.folder, "--top", 2, "-o", "errors").stdout
    assert report.proteins["protein"][0] in summary and "Terms where blast beats prior" in summary
    assert len(pd.read_csv(tmp_path / "errors/mistakes.tsv", sep="\t")) == len(report.mistakes)
    tables = json.loads(
        bench("errors", "prior", "--split", toy.folder, "--subset", "limited-knowledge", "--json").stdout
    )
    assert {row["aspect"] for row in tables["proteins"]} == {"BP", "CC"}


def test_bad_input(toy):
    with pytest.raises(InputError, match="stands for 2 methods"):
        cafabench.errors("prior[top=1,2]", split=toy)
    with pytest.raises(InputError, match="no subset some"):
        cafabench.errors("prior", split=toy, subset="some")
