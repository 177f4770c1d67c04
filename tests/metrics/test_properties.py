"""The engine against independent answers, on seeded random cases."""

import math
import random
from itertools import product

import numpy as np
import pandas as pd
import pytest
import slow
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score, roc_auc_score

from cafabench import Evaluator, read_ontology
from cafabench.datasets.networks import incidence
from cafabench.metrics import pair_counts


def evaluator_for(case, folder, known=False, terms=False, **options):
    case.write(folder)
    optional = {name: folder / f"{name}.tsv" for name, used in (("known", known), ("terms", terms)) if used}
    return Evaluator(folder / "go.obo", folder / "truth.tsv", ia=case.ia, **optional, **options)


@pytest.mark.parametrize(("seed", "flags"), list(enumerate(list(product([False, True], repeat=3)) * 5)))
def test_cafa_equals_the_set_based_version(tmp_path, seed, flags):
    case, (known, terms, exact) = slow.Case.random(seed), flags
    found = evaluator_for(case, tmp_path, known, terms, step="exact" if exact else None).scores(case.frame)
    assert len(found) == 2
    for aspect, row in enumerate(found):
        sets = case.sets(aspect, known, terms)
        expected = slow.scores(sets, case.ia, exact)
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-12)
        at_threshold = slow.measures(sets, row["threshold"] or 2, lambda _: 1)
        assert (row["precision"], row["recall"], row["fmax"]) == pytest.approx(
            (*at_threshold[:2], slow.f(*at_threshold))
        )


def test_exact_thresholds_with_thousands_of_distinct_scores(tmp_path):
    case = slow.Case.random(1, proteins=4)
    rng = random.Random(0)
    case.predictions += [
        (rng.choice(["p0", "p1", "p2"]), rng.choice(list(case.parents)), rng.random() * 0.3) for _ in range(12_000)
    ]
    found = evaluator_for(case, tmp_path, step="exact").scores(case.frame)
    assert [row["fmax"] for row in found] == pytest.approx(
        [slow.scores(case.sets(at), case.ia, True)["fmax"] for at in (0, 1)]
    )


@pytest.mark.parametrize("seed", range(12))
def test_areas_equal_scikit_learns(tmp_path, monkeypatch, seed):
    if seed >= 8:
        monkeypatch.setattr(pair_counts, "_BATCH", 50)
    case, known, terms = slow.Case.random(seed, proteins=90), seed % 2, seed % 4 > 1
    evaluator = evaluator_for(case, tmp_path, known, terms)
    per_term = evaluator.per_term(case.frame).set_index("term").auc
    for aspect, row in enumerate(evaluator.scores(case.frame)):
        pairs = [
            (t, t in true, scores[t]) for ours, true, scores in case.sets(aspect, known, terms).values() for t in ours
        ]
        pairs = pd.DataFrame(pairs, columns=["term", "true", "score"])
        assert row["aupr"] == pytest.approx(average_precision_score(pairs.true, pairs.score), abs=1e-12)
        weighted = average_precision_score(pairs.true, pairs.score, sample_weight=pairs.term.map(case.ia))
        assert row["waupr"] == pytest.approx(weighted, abs=1e-12)
        areas = {
            term: (rows.true.sum(), roc_auc_score(rows.true, rows.score))
            for term, rows in pairs.groupby("term")
            if rows.true.nunique() == 2
        }
        assert row["auc"] == pytest.approx(
            np.mean([area for positives, area in areas.values() if positives >= 10]), abs=1e-12
        )
        assert per_term[list(areas)].tolist() == pytest.approx([area for _, area in areas.values()])


def test_areas_of_more_terms_and_scores_than_32_bits_can_number(tmp_path):
    random = np.random.default_rng(0)
    terms = [f"X:{number}" for number in range(1, 8001)]
    (tmp_path / "x.obo").write_text("[Term]\nid: X:0\n" + "".join(f"[Term]\nid: {t}\nis_a: X:0\n" for t in terms))
    true = random.permuted(np.tile(np.arange(50)[:, None] < 25, len(terms)), axis=0)
    scores = (random.random(true.shape) + 0.2 * true) / 1.2
    assert 3 * true.sum() * len(terms) > 2**32
    (row,) = Evaluator(tmp_path / "x.obo", true, rows=map(str, range(50)), columns=terms).scores(scores)
    ranks = rankdata(scores, axis=0)  # for Mann and Whitney's U
    assert row["auc"] == pytest.approx((((ranks * true).sum(axis=0) - 25 * 26 / 2) / 25**2).mean(), abs=1e-12)
    assert row["aupr"] == pytest.approx(average_precision_score(true.ravel(), scores.ravel()), abs=1e-12)


@pytest.mark.parametrize(
    "rules", [{}, {"propagation": "fill", "step": 0.001}, {"protocol": "cafaeval"}, {"step": "exact"}]
)
def test_threads_and_row_order_change_nothing(tmp_path, rules):
    case = slow.Case.random(3, proteins=400)
    one = evaluator_for(case, tmp_path, known=True, jobs=1, **rules)(case.frame)
    many = evaluator_for(case, tmp_path, known=True, jobs=5, **rules)(case.frame.sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(one, many, rtol=0, atol=1e-12)


def test_per_protein_results(tmp_path):
    case = slow.Case.random(5, proteins=30)
    table = evaluator_for(case, tmp_path).per_protein(case.frame).query("aspect == 'MF'")
    sets = case.sets(0)
    assert set(table.protein) == set(sets)
    for row in table.itertuples():
        plain, weighted = (
            slow.measures({0: sets[row.protein]}, row.threshold, worth) for worth in (lambda _: 1, case.ia.get)
        )
        assert np.nan_to_num([row.precision, row.recall, row.ru, row.mi]) == pytest.approx([*plain[:2], *weighted[3:]])


@pytest.mark.parametrize("seed", range(10))
def test_information_accretion(tmp_path, seed):
    case = slow.Case.random(seed, proteins=20)
    ontology = read_ontology(case.write(tmp_path) / "go.obo")
    sets = [{a for p, t in case.truth if p == protein for a in case.up(t)} for protein in dict(case.truth)]
    labels = incidence(
        [int(p[1:]) for p, _ in case.truth], [ontology.index[t] for _, t in case.truth], (20, len(ontology))
    )
    expected = [
        math.log2(
            (sum(set(case.parents[t] or [t]) <= terms for terms in sets) + 1) / (sum(t in terms for terms in sets) + 1)
        )
        for t in ontology.terms
    ]
    assert ontology.information_accretion(labels) == pytest.approx(expected)
