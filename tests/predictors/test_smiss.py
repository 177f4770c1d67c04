import random
from collections import Counter
from itertools import combinations, product
from math import log10, prod

import numpy as np
import pandas as pd
import pytest
import world
from mlxtend.frequent_patterns import association_rules, fpgrowth
from scipy.sparse import csr_array

from cafabench.predictors.smiss import rules
from cafabench.predictors.smiss.combination import scaled
from cafabench.predictors.smiss.methods import mis_net, mis_only, smiss
from cafabench.predictors.smiss.mis import hit_confidence

SEQUENCES = {"t": "ACDEFGH", "p": "ACDEFWWWWWWWWWW", "q": "CDEFGCDEFGYYYYY", "r": "MMMMMMM", "s": "KKK"}


def alone(task, part, **settings):
    weights = dict.fromkeys(("mis", "net", "seq"), 0) | {part: 1}
    return {
        term: score
        for (_, term), score in world.as_dict(task, smiss(task, **weights, scaling="none", **settings)).items()
    }


def test_equation_1():
    assert hit_confidence(np.array([0, 1e-250, 1e-202, 1e-102, 1e-2, 1])).tolist() == [1, 1, 1, 0.5, 0, 0]


def test_equation_2(ontology):
    task = world.task(
        ontology,
        SEQUENCES,
        [("p", "B"), ("q", "B"), ("q", "C")],
        ["t"],
        hits=[("t", "p", 1e-102, 9, 9), ("t", "q", 1e-42, 9, 9)],
    )
    assert alone(task, "mis") == pytest.approx({"B": 1 - 0.5 * 0.8, "C": 0.2})


@pytest.mark.parametrize(("evalue", "expected"), [(0, {"B": 1, "C": 1}), (1e-200, {"B": 0.99})])
def test_rules_extend_only_certain_terms(ontology, evalue, expected):
    annotations = [("p", "B"), *product("qrs", "BC")]
    task = world.task(ontology, SEQUENCES, annotations, ["t"], hits=[("t", "p", evalue, 9, 9)])
    assert alone(task, "mis", confidence=75) == pytest.approx(expected)
    assert "C" not in alone(task, "mis", confidence=76)


def test_equation_3_and_the_choice_of_network(ontology):
    networks = [("physical", [("p", "q"), ("q", "r"), ("q", "s")]), ("hic", [("p", "r")])]
    task = world.task(
        ontology,
        SEQUENCES,
        [("p", "B"), ("q", "C"), ("r", "D"), ("s", "D")],
        ["t"],
        networks,
        [("t", "p", 1e-102, 9, 9)],
    )
    # The hit p is next to q, whose C is joined once to B and twice to D.
    assert alone(task, "net", network="interactions") == pytest.approx({"B": 0.5 / 3, "D": 0.5 * 2 / 3})
    assert alone(task, "net") == alone(task, "net", network="hic") == pytest.approx({"B": 0.5})


def test_equations_4_and_5(ontology):
    task = world.task(ontology, SEQUENCES, [("p", "B"), ("q", "B"), ("q", "C"), ("s", "D")], ["t"])
    assert alone(task, "seq") == pytest.approx({"B": 1 - (1 - 1 / 10) * (1 - 2 / 10), "C": 2 / 10})
    repeats = world.task(ontology, SEQUENCES | {"t": "MMMMMMMMXKKK"}, [("r", "B"), ("s", "D")], ["t"])
    assert alone(repeats, "seq") == {"B": 1}  # three windows over N - 5 = 2


def test_equation_6(ontology):
    task = world.task(
        ontology, SEQUENCES, [("p", "B"), ("r", "C")], ["t"], [("complex", [("p", "r")])], [("t", "p", 1e-102, 9, 9)]
    )
    for method, expected in ((mis_only, 0.5), (mis_net, 1 - 0.75 * 0.89), (smiss, 1 - 0.75 * 0.89 * (1 - 0.028))):
        assert world.as_dict(task, method(task, scaling="none")) == pytest.approx({("t", "B"): expected})


def test_scaling():
    scores = np.array([0.3, 0.025, 0.3, 0.2])
    assert scaled(scores, "one").tolist() == [1, 0.98, 1, 0.99]
    assert scaled(scores, "max").tolist() == [0.3, 0.28, 0.3, 0.29]
    assert scaled(np.linspace(1, 0.5, 150), "one")[98:101].tolist() == [0.02, 0.01, 0.01]


def test_ties_by_the_strength_of_the_hits(ontology):
    annotations = [("p", "B"), ("p", "C"), ("p", "D"), ("q", "B"), ("q", "E"), ("r", "C")]
    hits = [("t", "p", 0, 9, 9), ("t", "q", 1e-102, 9, 9), ("t", "r", 1e-42, 9, 9)]
    task = world.task(ontology, SEQUENCES, annotations, ["t"], hits=hits)
    for ties, expected in (("shared", [1, 1, 1, 0.99]), ("strength", [1, 0.99, 0.98, 0.97])):
        scores = world.as_dict(task, mis_only(task, longest=0, ties=ties))
        assert [scores["t", term] for term in "BCDE"] == expected


def noisy_or(values):
    return 1 - prod(1 - value for value in values)


@pytest.mark.parametrize("seed", range(25))
def test_the_sparse_code_equals_loops(ontology, seed):
    rng, names = random.Random(seed), [f"p{n}" for n in range(14)]
    sequences = {
        name: "".join(rng.choices("ACDX", [5, 5, 5, 1], k=rng.randint(0, 25))) + world.LETTERS[n + 4]
        for n, name in enumerate(names)
    }
    terms = {name: set(rng.sample("ABCDEY", rng.randint(1, 3))) for name in names[3:]}
    taxa, targets = {name: rng.choice([1, 2]) for name in names}, names[:5]
    edges = {
        kind: rng.sample(list(combinations(names, 2)), count)
        for kind, count in (("physical", 30), ("hic", 4), ("genetic", 9))
    }
    hits = [
        (t, s, 10.0**-power, 50, 50)
        for t in targets
        for s, power in zip(rng.sample(list(terms), rng.randint(0, 4)), rng.sample(range(1, 260), 4), strict=False)
    ]
    task = world.task(
        ontology, sequences, [(p, t) for p in terms for t in sorted(terms[p])], targets, list(edges.items()), hits, taxa
    )

    def windows(sequence):
        return [sequence[at : at + 3] for at in range(len(sequence) - 2) if "X" not in sequence[at : at + 3]]

    def implied(left, term):
        having = [ours for ours in terms.values() if set(left) <= ours]
        both = sum(term in ours for ours in having)
        return both >= 0.1 * len(terms) and both >= 0.6 * len(having)

    expected = {}
    for target, term in product(targets, "ABCDEY"):
        ours = sorted((evalue, subject) for query, subject, evalue, *_ in hits if query == target)
        confidence = {subject: min(1, max(0, -log10(evalue) / 200 - 0.01)) for evalue, subject in ours}
        certain = {one for subject in confidence if confidence[subject] > 1 - 1e-9 for one in terms[subject]}
        ruled = any(implied(left, term) for size in range(1, 7) for left in combinations(certain, size))
        mis, net = 1 if ruled else noisy_or(value for subject, value in confidence.items() if term in terms[subject]), 0
        if ours:
            best = ours[0][1]
            within = [pair for pair in edges["physical"] if taxa[pair[0]] == taxa[pair[1]] == taxa[best]]
            network = edges["hic"] if any(best in pair for pair in edges["hic"]) else within
            arrows = network + [pair[::-1] for pair in network]
            counts = Counter((i, j) for a, b in arrows for i in terms.get(a, ()) for j in terms.get(b, ()))
            nearby = {i for a, b in arrows if a == best for i in terms.get(b, ())}
            net = noisy_or(
                confidence[best] * counts[i, term] / sum(n for (first, _), n in counts.items() if first == i)
                for i in nearby
            )
        seq = noisy_or(
            min(1, windows(sequences[p]).count(fragment) / max(len(sequences[p]) - 3, 1))
            for fragment in set(windows(sequences[target]))
            for p in terms
            if term in terms[p]
        )
        if (score := noisy_or([0.5 * mis, 0.22 * net, 0.28 * seq])) > 1e-9:
            expected[target, term] = score
    assert world.as_dict(task, smiss(task, support=10, confidence=60, length=3, scaling="none")) == pytest.approx(
        expected, abs=1e-6
    )


def listed(found):
    return {(frozenset(found.left[[at]].indices.tolist()), int(right)) for at, right in enumerate(found.right)}


@pytest.mark.parametrize(
    ("seed", "support", "confidence"), [(seed, *pair) for seed, pair in enumerate(product([2, 5, 12], [60, 90, 100]))]
)
def test_rules_are_fp_growths_minimal_ones(seed, support, confidence):
    random = np.random.default_rng(seed)
    table = random.random((150, 10)) < 0.3
    table[:, 7], table[:, 8] = table[:, 0] & table[:, 1] | (random.random(150) < 0.05), table[:, 2] | table[:, 7]
    theirs = association_rules(
        fpgrowth(pd.DataFrame(table), support / 100 - 1e-9), metric="confidence", min_threshold=confidence / 100 - 1e-9
    )
    theirs = {
        (left, *right) for left, right in zip(theirs.antecedents, theirs.consequents, strict=True) if len(right) == 1
    }
    minimal = {
        (left, right) for left, right in theirs if not any(other < left and same == right for other, same in theirs)
    }
    assert minimal and listed(rules.mine(csr_array(table.astype(np.float32)), support, confidence, 10)) == minimal


def test_a_complex_does_not_blow_up(monkeypatch, caplog):
    table = np.ones((40, 30), np.float32)
    assert listed(rules.mine(csr_array(table), 0.05, 90, 30)) == {
        (frozenset([a]), b) for a in range(30) for b in range(30) if a != b
    }
    np.fill_diagonal(table, 0)  # now no two sets of terms have the same proteins, which is the worst case
    monkeypatch.setattr(rules, "MAX_SETS", 5000)
    assert (
        len(rules.mine(csr_array(table), 0.05, 90, 30).right) == 30 * 29 and "stops at left sides of 3" in caplog.text
    )
