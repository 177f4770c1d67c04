"""Paired differences: `compare`, seeds and ablations."""

import json

import boards
import numpy as np
import pytest
from scipy import stats

import cafabench
from cafabench import InputError, compare
from cafabench.leaderboard.assessment import Assessor, over_seeds
from cafabench.leaderboard.differences import tested as paired_tests
from cafabench.leaderboard.records import MEAN, Cell
from cafabench.metrics.protocols import protocol_named


@pytest.fixture(scope="module")
def given(toy, tmp_path_factory):
    return boards.write(toy, tmp_path_factory.mktemp("given"))


@pytest.mark.parametrize("metric", ["fmax", "smin", "aupr", "auc"])
def test_each_aspect_and_their_mean_get_a_test(given, toy, metric):
    rows = compare(given["good"], given["weak"], split=toy, metric=metric, resamples=200).set_index("aspect")
    good, weak = (cafabench.score(given[name], split=toy).query("subset == 'all'")[metric] for name in ("good", "weak"))
    assert rows.difference.tolist() == pytest.approx([*(good - weak), (good - weak).mean()])
    assert (rows.low < rows.difference).all() and (rows.difference < rows.high).all()
    assert set(rows.verdict) == {"better"} and (rows.p <= rows.p_corrected).all()


def test_a_method_does_not_differ_from_its_copy(given, toy):
    rows = compare(given["good"], f"{given['good']}[name=copy]", split=toy, resamples=200)
    assert set(rows.verdict) == {"no clear gap"} and set(rows.p) == {1} and set(rows.high) == {0}


def test_a_stratum_is_compared_alone(given, toy):
    task = toy.task()
    common = [term for term, share in zip(task.terms, task.frequency, strict=True) if share >= 0.1]
    expected = cafabench.score(given["noisy"], task.ontology, boards.truth(toy), terms=common)
    rows = compare(given["noisy"], given["weak"], split=toy, stratum="10% and over", resamples=200)
    assert rows.score.tolist() == pytest.approx([*expected.fmax, expected.fmax.mean()])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stratum": "mice"}, "no stratum 'mice'.*'with partners'"),
        ({"subset": "some"}, "no subset some. It has all, no-knowledge"),
        ({"metric": "f1"}, "no metric called 'f1'"),
    ],
)
def test_an_unknown_choice_is_refused_with_the_known_ones(given, toy, options, message):
    with pytest.raises(InputError, match=message):
        compare(given["good"], given["weak"], split=toy, **options)


def test_seeds_make_one_row_whose_tests_allow_for_their_spread(given, toy):
    protocol, cell = protocol_named("cafa"), Cell(MEAN, "all")
    assessor = Assessor(toy, protocol, 500, ["fmax"])
    good, noisy, weak = (assessor.assess(lambda fold, path=path: path) for path in given.values())
    scores = [each.values[cell]["fmax"] for each in (good, noisy, weak)]
    erratic = over_seeds([good, noisy, weak])
    values = erratic.values[cell]
    assert (values["fmax"], values["fmax_sd"], values["seeds"]) == pytest.approx(
        (np.mean(scores), np.std(scores, ddof=1), 3)
    )

    def against_weak(assessment):
        return paired_tests(assessment.estimates[cell]["fmax"] - weak.estimates[cell]["fmax"], protocol.metric)[0]

    steady = over_seeds([noisy, noisy, noisy])
    assert (against_weak(steady).low, against_weak(steady).verdict) == (
        pytest.approx(against_weak(noisy).low),
        "better",
    )
    # The seeds' spread dwarfs that of the proteins, so this is nearly Student's test on three scores.
    assert against_weak(erratic).p == pytest.approx(stats.ttest_1samp(scores, scores[-1]).pvalue, abs=0.03)


def test_an_ablation_gives_each_variant_minus_the_full_method(given, toy, bench):
    rows = compare(*given.values(), split=toy, ablation=True, resamples=200)
    forward = compare(*given.values(), split=toy, resamples=200)
    assert set(rows.against) == {"good"} and rows.low.tolist() == pytest.approx((-forward.high).tolist())
    mean = rows.iloc[-1]
    last_cell = f"$-${-mean.difference:.3f} ($-${-mean.low:.3f} to $-${-mean.high:.3f}) {{*}} \\\\"
    assert mean.verdict == "worse" and last_cell in cafabench.latex_ablation(rows)
    with pytest.raises(InputError, match="ablation=True"):
        cafabench.latex_ablation(forward)
    printed = bench("compare", *given.values(), "--split", toy.folder, "--ablation", "--resamples", 200, "--json")
    assert [row["difference"] for row in json.loads(printed.stdout)] == rows.difference.tolist()
