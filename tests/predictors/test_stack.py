from dataclasses import replace
from itertools import combinations

import lightgbm
import numpy as np
import pyarrow as pa
import pytest
from scipy.special import logit
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale

from cafabench.predictors import esm
from cafabench.predictors.registry import installed
from cafabench.predictors.stack import clades, composition, labels, model, profile, sequence, trees
from cafabench.predictors.stack.evidence import Evidence, usable_hits
from cafabench.predictors.stack.methods import stack
from cafabench.predictors.stack.rehearsal import practice_rows, rehearsals


@pytest.fixture(scope="module")
def rich(toy):
    """The toy task with about twice the annotations, of which the last twentieth is newer than the rest."""
    task = toy.task()
    rows = task.training_table.to_pandas().assign(date=20100101)
    more = rows.assign(term=np.random.default_rng(0).permutation(rows.term))
    more.loc[more.index[::10], "date"] = 20150101
    return task.with_training(pa.concat_tables(pa.table(part, task.training_table.schema) for part in (rows, more)))


def terms_of(matrix, row):
    return set(matrix[[row]].nonzero()[1].tolist())


def test_the_trees_learn_chances_and_say_which_feature_decided():
    random = np.random.default_rng(0)
    chance = random.choice([0.02, 0.2, 0.7], 20_000)
    features = np.column_stack([chance, random.random(len(chance))])
    forest = trees.fit(features, 1.0 * (random.random(len(chance)) < chance), np.ones(len(chance)), 0)
    predicted, added = trees.probability(forest, features), trees.contributions(forest, features[:50])
    assert [predicted[chance == level].mean() for level in (0.02, 0.2, 0.7)] == pytest.approx(
        [0.02, 0.2, 0.7], abs=0.02
    )
    assert predicted == pytest.approx(lightgbm.Booster(model_str=forest["text"]).predict(features, num_threads=1))
    assert np.ptp(logit(predicted[:50]) - added.sum(axis=1)) < 1e-6
    assert np.abs(added[:, 0]).mean() > 5 * np.abs(added[:, 1]).mean()


def test_leave_one_out_equals_refitting():
    random = np.random.default_rng(0)
    inputs, answers, seen = random.normal(0, 50, (12, 4)), random.random((12, 2)), np.arange(12) < 9
    _, unseen = sequence.solve(inputs[seen].T @ inputs[seen], inputs[seen].T @ answers[seen], inputs, answers, seen)
    for row in range(12):
        others = seen & (np.arange(12) != row)
        refitted = Ridge(sequence.PENALTY, fit_intercept=False).fit(inputs[others], answers[others])
        assert unseen[row] == pytest.approx(refitted.predict(inputs[[row]])[0])


def test_early_terms_equal_a_count_over_all_draws(rich):
    early, above = labels.early_terms(rich.ontology, rich.labels).toarray(), rich.ontology.ancestors.toarray()
    assert rich.annotation_counts.max() > labels.FIRST
    for protein in rich.training_rows[:40]:
        for terms in rich.ontology.aspects.values():
            own = [term for term in rich.labels[[protein]].indices if terms.start <= term < terms.stop]
            draws = combinations(own, min(labels.FIRST, len(own)))
            expected = np.mean([above[list(draw)].any(axis=0) for draw in draws], axis=0)
            assert early[protein, terms] == pytest.approx(expected[terms])


def test_the_profile_regression_equals_scikit_learns():
    random = np.random.default_rng(0)
    inputs, gains = random.random((45, 3), np.float32), random.random((40, 6))
    distances = euclidean_distances(inputs.astype(float), squared=True)
    kernel = np.exp(-distances / np.median(distances[:40, :40]))
    fitted = KernelRidge(profile.PENALTY, kernel="precomputed").fit(kernel[:40, :40], gains - gains.mean(axis=0))
    expected = gains.mean(axis=0) + fitted.predict(kernel[40:, :40])
    assert profile.predict(profile.fit(inputs[:40], gains), inputs[40:]) == pytest.approx(expected, abs=1e-5)


def test_composition_by_hand():
    measures = composition.describe(["AAKX", "D" * 30 + "L" * 21 + "D" * 30])
    assert (measures[0, :20] ** 2).tolist() == pytest.approx([0.5, *[0] * 7, 0.25, *[0] * 11])
    # The second has one membrane helix, of leucines (3.8), and a charge of -60.
    assert measures[1, 80:].tolist() == pytest.approx(
        [
            -3.5 / 9,
            (15 * 3.8 - 4 * 3.5) / 19,
            3.8,
            3.8 - 7.3 / 19,
            1,
            1,
            (21 * 3.8 - 210) / 81,
            0,
            -12,
            -30,
            -60 / 81,
            np.log(81),
        ]
    )


def test_a_rare_species_takes_the_frequencies_of_its_relatives(toy, monkeypatch):
    human, mouse, rat, yeast = 9606, 10090, 10116, 559292
    task = toy.task()
    taxa = np.resize([human, mouse, yeast], len(task.taxa)).astype(np.int32)
    task = replace(
        task, training=replace(task.training, protein_table=task.protein_table.set_column(2, "taxon", [taxa]))
    )
    monkeypatch.setattr(clades, "CLOSE", 5)
    monkeypatch.setattr(clades, "SMOOTHING", 1e-9)
    frequencies = clades.frequencies(task, task.propagated, np.array([rat, 0]))
    of_mice = (
        task.propagated[taxa == mouse].sum(axis=0) / task.annotated[taxa == mouse].sum(axis=0)[task.ontology.aspect_of]
    )
    assert frequencies.close[frequencies.group] == pytest.approx(np.array([of_mice, task.frequency]), abs=1e-6)


def test_a_rehearsal_hides_its_answers_and_replays_real_gains(rich):
    rows = rich.training_table.to_pandas()
    older = rows[rows.date < 20150101].groupby("protein").term.agg(set)
    practised, replayed, subsets = [], set(), set()
    for rehearsal in rehearsals(rich):
        past = rehearsal.task
        practised += past.target_rows.tolist()
        for target, row in enumerate(past.target_rows):
            gains = terms_of(rehearsal.gains, target)
            assert gains == terms_of(rich.propagated, row) - terms_of(past.propagated, row)
            if rehearsal.dated[target]:
                replayed.add(row)
                assert all(terms_of(past.labels, other) <= terms for other, terms in older.items())
                assert terms_of(past.labels, row) == older[row]
            subsets |= {
                (past.annotated[row].any(), past.annotated[row, past.ontology.aspect_of[term]]) for term in gains
            }
    assert sorted(practised) == np.repeat(practice_rows(rich), 2).tolist() and len(subsets) == 3
    assert replayed == {row for row in practised if older[row] != terms_of(rich.labels, row)} != set()


def test_evidence_equals_a_count_over_sets(rich):
    task = rich.with_targets(rich.training_rows[:6])
    evidence, hits = Evidence(task, np.zeros(6, bool)), usable_hits(task, "diamond")
    transfers = {transfer.name: transfer for transfer in (*evidence.homology(hits), *evidence.known())}
    votes, rules = (
        transfers[name].values(task.ontology, slice(None)).toarray() for name in ("bit score votes", "mean rule")
    )
    early, carried, direct = (matrix.toarray() for matrix in (evidence.early, task.propagated, task.labels))
    annotated = task.annotated[:, task.ontology.aspect_of]
    for target, row in enumerate(task.target_rows):
        proteins, bits = hits.protein[hits.query == target], hits.bitscore[hits.query == target]
        assert len(proteins) and row not in proteins
        assert votes[target] == pytest.approx(bits @ carried[proteins] / np.maximum(bits @ annotated[proteins], 1))
        each = [early[has].sum(axis=0) / (annotated[has].sum(axis=0) + 3) for has in (direct.T > 0)[direct[row] > 0]]
        assert rules[target] == pytest.approx(np.mean(each, axis=0), abs=0.003)


def test_training_depends_on_neither_the_targets_nor_the_threads(toy, monkeypatch):
    task, scores = toy.task(), []
    for targets, threads in ((task.target_rows, "1"), (task.training_rows[:3], "2")):
        monkeypatch.setenv("BENCH_JOBS", threads)
        trained = model.train(replace(task, target_rows=targets), (), "", "diamond")
        scores.append(model.apply(task, trained, "diamond").toarray())
    assert (scores[0] == scores[1]).all()


@pytest.mark.parametrize("without", ["nothing", "homology+species", "+".join(model.KINDS)])
def test_scores_are_consistent_with_the_ontology_whatever_is_left_out(toy, without):
    task = toy.task()
    child, parent = task.ontology.parents.nonzero()
    scores = stack(task, without).toarray()
    assert (scores[:, parent] >= scores[:, child]).all() and ((scores > 0) & (scores < 1)).any()
    assert (scores[task.propagated[task.target_rows].nonzero()] == 1).all()


def test_the_models_in_an_explanation_add_up_to_the_score(toy):
    task = toy.task()
    task = task.with_targets(task.target_rows[~task.annotated[task.target_rows].any(axis=1)][:1])
    scores = stack(task).toarray()[0]
    for term in np.argsort(-scores)[:8]:
        reasons = installed()["stack"].explain(task, term, without="nothing", search="diamond")
        assert sum(row.value for row in reasons if row.evidence == "model") == pytest.approx(scores[term], abs=1e-6)


def test_embedding_neighbours_equal_scikit_learns(toy, tmp_path):
    task = toy.task().with_targets(toy.task().training_rows[:9])
    vectors = np.random.default_rng(0).normal(3, 2, (len(task.proteins), 4))
    np.savez(tmp_path / "own.npz", ids=np.array(task.proteins), embeddings=vectors)
    search = NearestNeighbors(n_neighbors=5, metric="cosine").fit(scale(vectors[task.training_rows]))
    distances, places = (nearest[:9] for nearest in search.kneighbors())
    weights = esm.neighbours(task, str(tmp_path / "own.npz"), 5)
    assert weights.nnz == 45
    assert np.take_along_axis(weights.toarray(), task.training_rows[places], 1) == pytest.approx(
        (1 - distances) ** esm.SHARPNESS, abs=1e-4
    )
