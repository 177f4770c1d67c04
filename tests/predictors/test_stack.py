from dataclasses import replace
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale

from cafabench.predictors import esm
from cafabench.predictors.stack import composition, evidence, labels, model, priors, profile, ridge, trees
from cafabench.predictors.stack.methods import stack


def test_trees_as_arrays_predict_as_scikit_learn():
    random = np.random.default_rng(0)
    features = random.random((3000, 4)).round(2).astype(np.float32)
    fitted = HistGradientBoostingClassifier(max_iter=20).fit(
        features, random.random(3000) < features[:, 0] * features[:, 1]
    )
    arrays = trees.as_arrays(fitted)
    assert trees.probability(arrays, features) == pytest.approx(fitted.predict_proba(features)[:, 1])
    importance = np.abs(trees.contributions(arrays, features)).mean(axis=0)
    assert importance[:2].min() > 3 * importance[2:4].max()


def test_sampling_the_wrong_candidates_keeps_probabilities_calibrated():
    random = np.random.default_rng(0)
    chance = random.choice([0.02, 0.2, 0.7], 60_000)
    forest = trees.fit(chance[:, None], np.where(chance > 0.5, chance, random.random(len(chance)) < chance), 0)
    assert trees.probability(forest, np.array([[0.02], [0.2], [0.7]])) == pytest.approx([0.02, 0.2, 0.7], abs=0.02)


def test_leave_one_out_equals_refitting():
    random = np.random.default_rng(0)
    inputs, labels, seen = random.normal(size=(12, 4)), random.random((12, 2)), np.arange(12) < 9
    _, unseen = ridge.solve(inputs[seen].T @ inputs[seen], inputs[seen].T @ labels[seen], 2.0, inputs, labels, seen)
    for row in range(12):
        others = seen & (np.arange(12) != row)
        assert unseen[row] == pytest.approx(
            Ridge(2.0, fit_intercept=False).fit(inputs[others], labels[others]).predict(inputs[[row]])[0]
        )


def test_early_terms_equal_a_count_over_all_draws(toy):
    task = toy.task()
    rows, random = task.training_table.to_pandas(), np.random.default_rng(0)
    more = rows.assign(term=random.permutation(rows.term))
    task = replace(
        task, training_table=pa.concat_tables([task.training_table, pa.table(more, task.training_table.schema)])
    )
    found, above = labels.early_terms(task).toarray(), task.ontology.ancestors.toarray()
    assert task.annotation_counts.max() > labels.FIRST
    for protein in task.training_rows[:40]:
        for terms in task.ontology.aspects.values():
            own = [term for term in task.labels[[protein]].indices if terms.start <= term < terms.stop]
            draws = combinations(own, min(labels.FIRST, len(own)))
            expected = np.mean([above[list(draw)].any(axis=0) for draw in draws], axis=0)
            assert found[protein, terms] == pytest.approx(expected[terms])


def test_the_profile_regression_equals_scikit_learns(toy):
    task, random = toy.task(), np.random.default_rng(0)
    task = task.with_targets(task.training_rows)
    size = len(task.target_rows)
    inputs, taxa = random.random((size + 5, 3), np.float32), random.integers(2, size=size + 5)
    found = profile.predict(profile.fit(task, inputs[:size], taxa[:size]), inputs[size:], taxa[size:])

    distances = euclidean_distances(inputs.astype(float), squared=True)
    kernel = np.exp(-distances / np.median(distances[:size, :size]))
    kernel *= np.where(taxa[:, None] == taxa, 1, profile.OTHER_SPECIES)
    seen, terms = np.flatnonzero(task.annotated[task.target_rows, 0]), ridge.modelled_terms(task)[0]
    truth = labels.early_terms(task)[task.target_rows[seen]][:, terms].toarray()
    fitted = KernelRidge(profile.PENALTY, kernel="precomputed").fit(kernel[seen][:, seen], truth - truth.mean(axis=0))
    assert found[:, : len(terms)] == pytest.approx(truth.mean(axis=0) + fitted.predict(kernel[size:, seen]), abs=1e-5)


def test_composition_by_hand():
    measures, pairs = composition.describe(["AAKX", "D" * 30 + "L" * 21 + "D" * 30])
    assert (measures[0, :20] ** 2).tolist() == pytest.approx([0.5, *[0] * 7, 0.25, *[0] * 11])
    assert pairs[0].nonzero()[0].tolist() == [0, 8] and measures[:, 85].tolist() == [
        0,
        1,
    ]  # AA and AK; one membrane helix


def test_a_practice_proteins_terms_never_reach_its_own_evidence(toy):
    task = toy.task()
    rows, protein, columns = task.training_table.to_pandas(), task.training_rows[5], task.ontology.aspects["MF"]
    changed = rows.assign(term=np.where((rows.protein == protein) & (rows.term < columns.stop), 0, rows.term))
    assert not changed.equals(rows)

    def evidence_about(task):
        task, visible = task.with_targets(np.array([protein])), np.ones(1, bool)
        hits = evidence.usable_hits(task, "diamond")
        found = [*evidence.homology(task, hits), *evidence.smiss(task, hits), *evidence.networks(task, hits, visible)]
        found += [evidence.net_score(task, "diamond", True), next(evidence.known_terms(task, visible))]
        sparse = [one.values.toarray()[0, columns] for one in found if one.values.shape[1] == len(task.terms)]
        return np.concatenate(
            [
                *sparse,
                *(values[columns] for values in next(priors.frequencies(task, task.taxa[task.target_rows], True))[1:]),
            ]
        )

    assert evidence_about(task) == pytest.approx(evidence_about(task.with_training(pa.Table.from_pandas(changed))))


def test_scores_are_consistent_with_the_ontology_whatever_is_left_out(toy):
    task = toy.task()
    child, parent = task.ontology.parents.nonzero()
    for without in ("nothing", "homology+species", "+".join(model.KINDS)):
        scores = stack(task, without).toarray()
        assert scores.any() and (scores[:, parent] >= scores[:, child]).all()


def test_embedding_neighbours_equal_scikit_learns(toy, tmp_path):
    task = toy.task().with_targets(toy.task().training_rows[:9])
    vectors = np.random.default_rng(0).normal(3, 2, (len(task.proteins), 4))
    np.savez(tmp_path / "own.npz", ids=np.array(task.proteins), embeddings=vectors)
    search = NearestNeighbors(n_neighbors=5, metric="cosine").fit(scale(vectors[task.training_rows]))
    distances, places = (found[:9] for found in search.kneighbors())
    found = esm.neighbours(task, str(tmp_path / "own.npz"), 5)
    assert found.nnz == 45
    assert np.take_along_axis(found.toarray(), task.training_rows[places], 1) == pytest.approx(
        (1 - distances) ** esm.SHARPNESS, abs=1e-4
    )
