from itertools import product

import numpy as np
import pyarrow as pa
import pytest
import world
from scipy.optimize import least_squares
from scipy.sparse import csc_array
from sklearn.metrics import average_precision_score

from cafabench import Evaluator, InputError, explain, load_split
from cafabench.predictors.gmup import network, nodes, precision
from cafabench.predictors.gmup.methods import gmup_aggressive
from cafabench.predictors.gmup.vectors import evidence_vectors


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
    monkeypatch.setitem(nodes.PRUNING, "MF", nodes.Pruning(level=2, nodes=9))
    assert vectors(task, "normal") == {("t", "A"): [2, 2]}  # C has only one carrier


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


def test_az_is_average_precision():
    random = np.random.default_rng(0)
    output, right = random.random(300).round(1), random.random(300) < 0.3
    expected = average_precision_score(right, output)
    assert precision.Curve.of(output, right).az == pytest.approx(expected)
    assert precision.Curve.of(output, right, positives=4 * right.sum()).az == pytest.approx(expected / 4)


def test_both_estimates_recover_known_chances():
    # Term 0 is right as often as its output says, term 1 a fifth of the time, and term 3 half of it.
    random = np.random.default_rng(0)
    output, term = random.random(300_000), random.choice([0, 1, 3], 300_000)
    right = random.random(300_000) < np.select([term == 0, term == 1], [output, 0.2], 0.5)
    under = csc_array(np.array([[1, 0], [0, 1], [1, 1], [0, 0]]))
    question = under, precision.Judged(term, output, right), np.array([0, 0, 1, 2, 3]), np.array([0.2, *[0.8] * 4])
    assert precision.precision(*question) == pytest.approx([0.2, 0.8, 0.2, 0.5, 0.5], abs=0.025)
    assert precision.cumulative_precision(*question) == pytest.approx([0.6, 0.9, 0.2, 0.2, 1.6 / 3], abs=0.02)


def test_a_few_right_cases_promise_no_certainty():
    held_out = precision.Judged(np.zeros(5, int), np.array([0.1, 0.2, 0.7, 0.8, 0.9]), np.array([0, 0, 1, 1, 1], bool))
    estimates = precision.precision(csc_array((1, 0)), held_out, np.zeros(2, int), np.array([0.1, 1]))
    assert estimates.tolist() == [0, 0.75]


def test_nodes_are_the_named_categories_and_then_the_commonest(ontology, monkeypatch):
    annotations = [*product("pqr", "B"), *product("pq", "C"), ("r", "D")]
    task = world.task(ontology, {name: f"M{name.upper()}" for name in "tpqr"}, annotations, ["t"])

    def chosen(count):
        monkeypatch.setitem(nodes.PRUNING, "MF", nodes.Pruning(level=2, nodes=count))
        return {task.terms[term] for term in nodes.normal_nodes(task)}

    assert (chosen(1), chosen(9)) == ({"A"}, {"A", "C"})  # D has one carrier
    monkeypatch.setattr(nodes, "NAMED_NODES", ("B", "absent"))
    assert (chosen(1), chosen(2)) == ({"B"}, {"A", "B"})


def test_human_has_the_papers_numbers_of_nodes_and_its_categories():
    task = load_split("human").task()
    chosen = nodes.normal_nodes(task)
    assert np.bincount(task.ontology.aspect_of[chosen]).tolist() == [84, 71, 40]
    assert {"nucleus", "cytoplasm", "ribonucleoprotein complex", "transport"} <= {
        task.ontology.names[t] for t in chosen
    }


def test_an_explanation_gives_the_predictions_own_precision(toy):
    task = toy.task()
    scores = world.as_dict(task, gmup_aggressive(task, score="precision"))
    is_leaf = np.diff(task.ontology.parents.tocsc().indptr) == 0
    protein, term = max((pair for pair in scores if is_leaf[task.ontology.index[pair[1]]]), key=scores.get)
    reasons = explain(protein, term, "gmup-aggressive", split=toy)
    assert reasons.query("evidence == 'precision'").value.tolist() == [scores[protein, term]]


@pytest.mark.parametrize(
    "settings",
    [
        {"classifier": "svm"},
        {"classifier": "RandomForestClassifier"},
        {"balance": "search", "hidden": 4},
        {"score": "precision"},
        {"score": "cumulative_precision"},
        {"sources": "pairs"},
    ],
)
def test_settings_still_learn(toy, settings):
    scores = gmup_aggressive(toy.task(), **settings)
    assert Evaluator(split=toy)(scores).query("subset == 'all'").fmax.mean() > 0.5


def test_evidence_codes(ontology):
    annotations = [("p", "B", "IDA"), ("q", "B", "IDA"), ("r", "C", "IMP"), ("s", "C", "IMP")]
    networks = [("physical", [("p", "q"), ("r", "s"), ("t", "p"), ("t", "r")])]
    task = world.task(ontology, {name: f"M{name.upper()}" for name in "tpqrs"}, annotations, ["t"], networks)
    assert [set(world.as_dict(task, gmup_aggressive(task, codes=codes))) for codes in ("IMP", "IMP+IDA")] == [
        {("t", "C")},
        {("t", "B"), ("t", "C")},
    ]
    with pytest.raises(InputError, match="IEA"):
        gmup_aggressive(task, codes="IEA")
