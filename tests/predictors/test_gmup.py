import numpy as np
import pyarrow as pa
import pytest
import world
from scipy.optimize import least_squares
from scipy.sparse import csr_array
from sklearn.metrics import average_precision_score

from cafabench import Evaluator, InputError
from cafabench.predictors.gmup import network, nodes, precision
from cafabench.predictors.gmup.learning import az
from cafabench.predictors.gmup.vectors import evidence_vectors
from cafabench.predictors.registry import installed


def vectors(task, mode):
    found = evidence_vectors(task.networks, nodes.offered(task, mode), task.target_rows)
    return {
        (task.proteins[p], task.terms[t]): found.counts[v].tolist()
        for p, t, v in zip(found.protein, found.term, found.vector, strict=True)
    }


def test_vectors_by_hand(ontology, monkeypatch):
    networks = [("physical", [("t", "p"), ("q", "t"), ("t", "q"), ("p", "r")]), ("genetic", [("t", "q"), ("t", "r")])]
    annotations = [("t", "E"), ("p", "B"), ("p", "A"), ("q", "B"), ("q", "C"), ("r", "A")]
    task = world.task(ontology, {name: f"M{name.upper()}" for name in "tpqr"}, annotations, ["t"], networks)
    assert vectors(task, "aggressive") == {("t", "B"): [2, 1], ("t", "C"): [1, 1], ("t", "A"): [0, 1]}
    assert vectors(task, "normal") == {("t", "B"): [2, 1]}  # MF's level 3
    monkeypatch.setitem(nodes.LEVELS, "MF", 2)
    assert vectors(task, "normal") == {("t", "A"): [2, 2], ("t", "C"): [1, 1]}


def test_levels_and_variant_distances_by_hand(ontology):
    def by_term(values):
        return {term: values[ontology.index[term]] for term in "RABCY"}

    assert by_term(nodes.levels(ontology)) == {"R": 1, "A": 2, "B": 3, "C": 2, "Y": 2}
    assert by_term(nodes.variant_distances(ontology, [ontology.index["B"]])) == {
        "R": 0,
        "A": 0,
        "B": 0,
        "C": 3,
        "Y": np.inf,
    }
    assert by_term(nodes.variant_distances(ontology, [ontology.index["A"]])) == {
        "R": 0,
        "A": 0,
        "B": 1,
        "C": 2,
        "Y": np.inf,
    }


def test_own_and_held_out_annotations_never_reach_a_vector(toy):
    task = toy.task()
    rows, held = task.training_table.to_pandas(), task.training_rows[::4]

    def with_other_terms(proteins):
        changed = rows.assign(term=np.where(rows.protein.isin(proteins), 0, rows.term))
        return task.with_training(pa.Table.from_pandas(changed))

    for protein in held[:10]:
        one = np.array([protein])
        assert (
            vectors(task.with_targets(one), "aggressive")
            == vectors(with_other_terms(one).with_targets(one), "aggressive")
            != {}
        )
    for mode in ("normal", "aggressive"):
        assert vectors(task.holding_out(held), mode) == vectors(with_other_terms(held).holding_out(held), mode)
    assert vectors(task.with_targets(held), "aggressive") != vectors(
        with_other_terms(held).with_targets(held), "aggressive"
    )


def test_the_jacobian_matches_finite_differences():
    random = np.random.default_rng(0)
    inputs, weights, scale = (
        network.with_bias(random.normal(size=(40, 3))),
        random.normal(size=4 * 5 + 1),
        random.random(40),
    )
    assert 0 < np.count_nonzero(network.output(weights, inputs)) < 40
    steps = np.eye(len(weights)) * 1e-6
    numeric = [
        (network.output(weights + step, inputs) - network.output(weights - step, inputs)) / 2e-6 * scale
        for step in steps
    ]
    assert network.jacobian(weights, inputs, scale) == pytest.approx(np.transpose(numeric), abs=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_the_trainer_reaches_scipys_loss(seed):
    random = np.random.default_rng(seed)
    inputs, importance = network.with_bias(random.normal(size=(300, 2))), random.integers(1, 5, 300).astype(float)
    targets = (
        0.5 + 0.3 * np.tanh(2 * inputs[:, 0] - inputs[:, 1]) + 0.1 * np.tanh(inputs[:, 1]) + random.normal(0, 0.05, 300)
    )

    def residuals(weights):
        return np.sqrt(importance) * (network.output(weights, inputs) - targets)

    theirs = least_squares(residuals, network.initial(3, 2, np.average(targets, weights=importance), seed), method="lm")
    assert (
        residuals(network.train(inputs, targets, importance, 2, seed, iterations=100)) ** 2
    ).sum() <= 1.01 * 2 * theirs.cost


def test_az_of_merged_rows_is_average_precision():
    random = np.random.default_rng(0)
    output, right, wrong = random.random(30).round(1), random.integers(0, 4, 30), random.integers(0, 9, 30)
    expected = average_precision_score(
        np.repeat([1, 0], [right.sum(), wrong.sum()]), np.r_[np.repeat(output, right), np.repeat(output, wrong)]
    )
    assert az(output, right * 1.0, wrong * 1.0) == pytest.approx(expected)


def test_estimated_precision_is_that_of_everything_above_an_output():
    random = np.random.default_rng(0)
    output, term = random.random(200_000), random.integers(2, size=200_000)
    right = random.random(200_000) < np.where(term == 0, output, 0.2)
    under, at = csr_array(np.array([[1, 0], [0, 1], [1, 1], [0, 0]])), np.array([0.2, 0.8, 0.8, 0.8, 0.8])
    found = precision.estimate(under, np.array([0, 0, 1, 2, 3]), at, term, output, right)
    assert found == pytest.approx([0.6, 0.9, 0.2, 0.2, 0.55], abs=0.02)


@pytest.mark.parametrize(
    "settings",
    [
        {"classifier": "svm"},
        {"classifier": "RandomForestClassifier"},
        {"balance": "search", "hidden": 4},
        {"score": "precision"},
        {"sources": "pairs"},
    ],
)
def test_settings_still_learn(toy, settings):
    scores = installed()["gmup-aggressive"].function(toy.task(), **settings)
    assert Evaluator(split=toy)(scores).query("subset == 'all'").fmax.mean() > 0.5


def test_evidence_codes(ontology):
    annotations = [("p", "B", "IDA"), ("q", "B", "IDA"), ("r", "C", "IMP"), ("s", "C", "IMP")]
    networks = [("physical", [("p", "q"), ("r", "s"), ("t", "p"), ("t", "r")])]
    task = world.task(ontology, {name: f"M{name.upper()}" for name in "tpqrs"}, annotations, ["t"], networks)
    gmup = installed()["gmup-aggressive"].function
    assert [set(world.as_dict(task, gmup(task, codes=codes))) for codes in ("IMP", "IMP+IDA")] == [
        {("t", "C")},
        {("t", "B"), ("t", "C")},
    ]
    with pytest.raises(InputError, match="IEA"):
        gmup(task, codes="IEA")
