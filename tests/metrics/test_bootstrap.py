"""Resampling, intervals and tests. `simulation.py` checks the intervals' coverage on real predictions."""

import numpy as np
import pytest
import slow
import world
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score

from cafabench import Evaluator, read_ontology
from cafabench.metrics.bootstrap import Resampling, estimates
from cafabench.metrics.inference import Estimate, holm
from cafabench.metrics.measures import Observed
from cafabench.metrics.summary import score_row

TERMS = [f"T:{n}" for n in range(12)]


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    path = tmp_path_factory.mktemp("flat") / "flat.obo"
    path.write_text(world.obo({"T:R": []} | {term: ["T:R"] for term in TERMS}))
    return read_ontology(path)


def simulate(random, proteins, skills):
    """A fresh truth, and the scores of methods with the given skills."""
    truth = random.random((proteins, len(TERMS))) < 0.25
    truth[np.arange(proteins), random.integers(len(TERMS), size=proteins)] = True
    return truth, [1 / (1 + np.exp(1 - skill * truth - random.normal(size=truth.shape))) for skill in skills]


def observe(ontology, truth, scores, **rules):
    evaluator = Evaluator(ontology, truth, rows=list(map(str, range(len(truth)))), columns=TERMS, jobs=1, **rules)
    return [next(evaluator.measures(matrix)) for matrix in scores]


def estimate(observed, metric="fmax", families=None, count=200):
    families = np.arange(len(observed.benchmark.eligible)) if families is None else families
    return estimates(observed, [metric], Resampling.of(families, count))[metric]


def test_intervals_cover_and_equal_methods_are_rarely_told_apart(flat):
    random = np.random.default_rng(0)
    true_fmax = score_row(observe(flat, *simulate(random, 50_000, [1.5]))[0], auc=False)["fmax"]
    covered, different = [], []
    for _ in range(200):
        first, second = (estimate(method, count=100) for method in observe(flat, *simulate(random, 150, [1.5, 1.5])))
        low, high = first.interval()
        covered.append(low <= true_fmax <= high)
        different.append((first - second).p_value() < 0.05)
    assert 0.90 <= np.mean(covered) <= 0.99
    assert 0.01 <= np.mean(different) <= 0.10


@pytest.mark.parametrize("metric", ["fmax", "aupr", "auc"])
def test_copies_in_one_family_do_not_narrow_the_interval(flat, metric):
    truth, scores = simulate(np.random.default_rng(1), 200, [1.5])
    families = np.repeat(np.arange(200), 4)
    (single,), (copied,) = observe(flat, truth, scores), observe(flat, truth[families], [scores[0][families]])
    spread = estimate(single, metric).samples.std()
    assert estimate(copied, metric, families).samples.std() == pytest.approx(spread, rel=0.01)
    assert estimate(copied, metric).samples.std() == pytest.approx(spread / 2, rel=0.2)


def test_each_family_counts_once(flat):
    random = np.random.default_rng(2)
    truth, scores = simulate(random, 100, [1.5])
    families = np.repeat(np.arange(100), random.integers(1, 9, 100))
    weights = {term: random.random() for term in TERMS}
    (single,) = observe(flat, truth, scores, ia=weights)
    (copied,) = observe(flat, truth[families], [scores[0][families]], ia=weights)
    once = Observed.of(copied.benchmark.each_family_once(families), copied.predicted)
    assert score_row(once) == pytest.approx(score_row(single) | {"n": len(families)})
    for metric in ("smin", "auc"):
        assert estimate(once, metric, families).samples == pytest.approx(estimate(single, metric).samples)


def test_a_resample_is_scored_as_a_benchmark_of_its_own(tmp_path):
    case = slow.Case.random(2, proteins=15)
    evaluator = Evaluator(
        case.write(tmp_path) / "go.obo", tmp_path / "truth.tsv", ia=case.ia, known=tmp_path / "known.tsv"
    )
    observed, sets = next(evaluator.measures(case.frame)), list(case.sets(0, known=True).values())
    resampling = Resampling.of(np.arange(15) // 2, 100, seed=7)
    drawn = estimates(observed, ["fmax", "wfmax", "smin", "coverage", "aupr"], resampling)
    for resample, times in enumerate(resampling.times_drawn(observed.benchmark.members, 0)[:5].astype(int)):
        proteins = [protein for protein, copies in zip(sets, times, strict=True) for _ in range(copies)]
        pairs = [(term in true, scores[term]) for scored, true, scores in proteins for term in scored]
        expected = slow.scores(dict(enumerate(proteins)), case.ia)
        expected["aupr"] = average_precision_score(*zip(*pairs, strict=True))
        for metric, found in drawn.items():
            assert found.samples[resample] == pytest.approx(expected[metric]), metric


def test_resampled_areas_follow_scikit_learns(flat):
    truth, (scores,) = simulate(np.random.default_rng(3), 300, [1.5])
    scores[scores < 0.2] = 0
    for column, positives in ((0, 9), (1, 10)):  # two badly predicted terms that only some resamples rate
        truth[:, column], scores[:positives, column] = np.arange(300) < positives, 0.3
    truth[:, 2] |= ~truth.any(axis=1)
    (observed,) = observe(flat, truth, [scores])
    resampling = Resampling.of(np.arange(300), 100)
    drawn = estimates(observed, ["aupr", "auc"], resampling)
    for resample, times in enumerate(resampling.times_drawn(np.arange(300), 0)[:5]):
        rated = times @ truth >= 10
        exact = {
            "aupr": average_precision_score(truth, scores, average="micro", sample_weight=times),
            "auc": roc_auc_score(truth[:, rated], scores[:, rated], sample_weight=times),
        }
        for metric, found in drawn.items():
            assert found.samples[resample] == pytest.approx(exact[metric], abs=0.2 * found.samples.std())


def test_tiny_scores_with_exact_thresholds_have_the_spread_of_large_ones(flat):
    truth, scores = simulate(np.random.default_rng(4), 200, [1.5])
    (tiny,), (usual,) = observe(flat, truth, [scores[0] * 1e-5], step="exact"), observe(flat, truth, scores)
    assert estimate(tiny).samples.std() == pytest.approx(estimate(usual).samples.std(), rel=0.05)


def test_the_draws_never_change_and_more_of_them_begin_alike():
    few, many = (Resampling.of(np.array([5, 9, 5, 7, 3]), count) for count in (100, 300))
    assert few.key == many.key != Resampling.of(np.arange(5), 100).key
    assert np.array_equal(few.times_drawn(np.arange(5), 0), many.times_drawn(np.arange(5), 0)[:100])
    assert few.times_drawn(np.arange(5), 0)[:3].tolist() == [[3, 0, 3, 1, 0], [2, 0, 2, 1, 1], [0, 1, 0, 1, 2]]


def test_folds_share_their_draws():
    resampling = Resampling.of(np.arange(50), 100)
    first, second = (resampling.for_proteins(rows) for rows in (np.arange(30), np.arange(20, 50)))
    assert np.array_equal(first.times_drawn(np.arange(20, 30), 0), second.times_drawn(np.arange(10), 0))


def test_few_resamples_and_many_methods_never_read_as_a_tie(flat):
    truth, scores = simulate(np.random.default_rng(5), 250, [3, 1.5])
    better, worse = (estimate(method, count=1) for method in observe(flat, truth, scores))
    assert max(holm((Estimate.stack([worse] * 1000) - better).p_value())) < 1e-6
    assert (better - better).p_value() == 1
    assert (Estimate(1.0, np.ones(100)) - Estimate(0.0, np.zeros(100))).p_value() < 1e-9


def test_few_families_give_students_test():
    gains = np.array([0.1, 0.3, 0.2, 0.05])
    resampling, everyone = Resampling.of(np.arange(4), 5000), np.arange(4)
    times = np.concatenate([resampling.times_drawn(everyone, first) for first in range(0, 5000, 250)])
    mean = Estimate(gains.mean(), times @ gains / 4, families=resampling.effective_families(everyone, np.ones(4)))
    assert mean.p_value() == pytest.approx(stats.ttest_1samp(gains, 0).pvalue, rel=0.1)


def test_one_family_proves_nothing(flat):
    truth, scores = simulate(np.random.default_rng(6), 50, [3, 0])
    better, worse = (estimate(method, families=np.zeros(50, int)) for method in observe(flat, truth, scores))
    assert (better - worse).p_value() > 0.05 and better.interval((0, 1)) == (0, 1)


def test_seeds_alone_give_welchs_test():
    ours, theirs = [0.50, 0.52, 0.55], [0.48, 0.49, 0.47, 0.50]
    first, second = (Estimate.over_seeds([Estimate(v, np.full(100, v)) for v in values]) for values in (ours, theirs))
    welch = stats.ttest_ind(ours, theirs, equal_var=False)
    assert (first - second).p_value() == pytest.approx(welch.pvalue)
    assert (first - second).interval() == pytest.approx(tuple(welch.confidence_interval()))


@pytest.mark.parametrize("bias", [-0.05, -0.005, 0, 0.005, 0.05])
def test_an_interval_holds_the_value_and_agrees_with_the_test(bias):
    values = np.linspace(-0.1, 0.1, 201)
    differences = Estimate(values, values[:, None] + np.random.default_rng(0).normal(bias, 0.01, 500))
    low, high = differences.interval()
    assert (low < values).all() and (values < high).all()
    assert np.array_equal(differences.p_value() < 0.05, (low > 0) | (high < 0))


def test_the_mean_of_cells():
    cells = [Estimate(0.2, np.array([0.1, 0.3])), Estimate(0.6, np.array([0.7, 0.5]))]
    mean = Estimate.mean(cells, [0.75, 0.25])
    assert [mean.value, *mean.samples] == pytest.approx([0.3, 0.25, 0.35])


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
