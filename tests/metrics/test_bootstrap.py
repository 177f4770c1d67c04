import numpy as np
import pytest
import slow
import world

from cafabench import Evaluator, read_ontology
from cafabench.metrics.bootstrap import centred, holm, interval, p_value, resampled

TERMS = [f"T:{n}" for n in range(12)]


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    path = tmp_path_factory.mktemp("flat") / "flat.obo"
    path.write_text(world.obo({"T:R": []} | {term: ["T:R"] for term in TERMS}))
    return read_ontology(path)


def simulate(ontology, random, proteins, skills):
    """An evaluator of a fresh sample of proteins, and the predictions of methods with the given skills."""
    truth = random.random((proteins, len(TERMS))) < 0.25
    truth[np.arange(proteins), random.integers(len(TERMS), size=proteins)] = True
    evaluator = Evaluator(ontology, truth, rows=list(map(str, range(proteins))), columns=TERMS)
    return evaluator, [
        evaluator.read(1 / (1 + np.exp(1 - skill * truth - random.normal(size=truth.shape)))) for skill in skills
    ]


def samples(evaluator, read, resamples=500):
    drawn = resampled(evaluator.benchmarks[0], read[0], ["fmax"], resamples)["fmax"]
    return centred(drawn, evaluator.scores(read, auc=False)[0]["fmax"], "fmax")


def test_intervals_cover_and_equal_methods_are_rarely_told_apart(flat):
    random = np.random.default_rng(0)
    population, (read,) = simulate(flat, random, 100_000, [1.5])
    true_fmax = population.scores(read, auc=False)[0]["fmax"]
    covered = different = 0
    for _ in range(1000):
        evaluator, methods = simulate(flat, random, 250, [1.5, 1.5])
        first, second = (samples(evaluator, read) for read in methods)
        low, high = interval(first)
        covered += low <= true_fmax <= high
        different += p_value(first - second) < 0.05
    print(f"coverage {covered / 1000:.3f}, false findings {different / 1000:.3f}")
    assert 0.90 <= covered / 1000 <= 0.985
    assert 0.03 <= different / 1000 <= 0.07


def test_a_real_gain_is_found(flat):
    evaluator, (better, worse) = simulate(flat, np.random.default_rng(1), 250, [2, 1.5])
    assert p_value(samples(evaluator, better, 1000) - samples(evaluator, worse, 1000)) == 2 / 1001
    assert p_value(np.zeros(100)) == 1


def test_a_resample_is_scored_as_a_benchmark_of_its_own(tmp_path):
    case = slow.Case.random(2, proteins=15)
    evaluator = Evaluator(case.write(tmp_path) / "go.obo", tmp_path / "truth.tsv", ia=case.ia)
    benchmark = evaluator.benchmarks[0]
    found = resampled(benchmark, evaluator.read(case.frame)[0], ["fmax", "wfmax", "smin"], 5, seed=7)
    sets = list(case.sets(0).values())
    for at, draw in enumerate(np.random.RandomState([7, 0]).randint(len(sets), size=(5, len(sets)))):
        expected = slow.scores(dict(enumerate(sets[n] for n in draw)), case.ia)
        assert {name: values[at] for name, values in found.items()} == pytest.approx(
            {name: expected[name] for name in found}
        )


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
