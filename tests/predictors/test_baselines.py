from math import log

import numpy as np
import pytest
import world

from cafabench.predictors.baselines import blast, blast_knn, electronic, gotcha, prior
from cafabench.predictors.transfer import heaviest
from cafabench.runtime.errors import Unavailable


@pytest.fixture
def task(ontology):
    sequences = {"t": "MT", "lone": "ML", "p": "MP", "twin": "MP", "q": "MQ", "r": "MR"}
    annotations = [("p", "B"), ("twin", "Y"), ("q", "A"), ("q", "C"), ("r", "C")]
    return world.task(
        ontology, sequences, annotations, ["t", "lone"], hits=[("t", "p", 0, 300, 40), ("t", "q", 1e-20, 100, 90)]
    )


def of(protein, **scores):
    return pytest.approx({(protein, term): score for term, score in scores.items()})


def test_prior(task):
    shares = {"R": 1, "A": 2 / 3, "B": 1 / 3, "C": 2 / 3, "X": 1, "Y": 1}
    assert world.as_dict(task, prior(task)) == pytest.approx(
        {(p, term): share for p in task.targets for term, share in shares.items()}
    )
    assert {term for _, term in world.as_dict(task, prior(task, top=5))} == set("RACXY")


def test_electronic_gives_a_target_its_own_terms_alone(ontology, task):
    sequences = {"t": "MT", "lone": "ML", "p": "MP"}
    own = [("t", "B"), ("t", "Y"), ("p", "C")]
    with_own = world.task(ontology, sequences, [("p", "A")], ["t", "lone"], electronic=own)
    assert world.as_dict(with_own, electronic(with_own)) == of("t", B=1, Y=1)
    with pytest.raises(Unavailable, match="no electronic annotations"):
        electronic(task)


def test_blast(task):
    assert world.as_dict(task, blast(task)) == of("t", R=0.9, A=0.9, B=0.4, C=0.9, X=0.4, Y=0.4)


def test_votes_count_only_hits_annotated_in_the_aspect(task):
    assert world.as_dict(task, blast_knn(task)) == of("t", R=1, A=1, B=0.75, C=0.25, X=1, Y=1)
    near, far = -log(1e-180), -log(1e-20)
    assert world.as_dict(task, gotcha(task)) == of("t", R=1, A=1, B=near / (near + far), C=far / (near + far), X=1, Y=1)


@pytest.mark.parametrize("size", [0, 3, 40, 5000])
@pytest.mark.parametrize("levels", [2, 1000])
def test_the_heaviest_neighbours_equal_a_full_sort(size, levels):
    random = np.random.default_rng(size)
    proteins, weights = random.permutation(size), random.integers(-1, levels, size) / 2
    expected = sorted((-weight, protein) for protein, weight in zip(proteins, weights, strict=True) if weight > 0)[:7]
    found, values = heaviest(proteins, weights, 7)
    assert list(zip(-values, found, strict=True)) == expected
