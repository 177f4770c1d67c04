"""`bench predict` with its defaults, in the order in which a new user meets it, and `bench validate`."""

import numpy as np
import pytest

from cafabench import load_split


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """Empty for the first call, which the later ones build on. Run the file as a whole."""
    return tmp_path_factory.mktemp("annotation-cache")


@pytest.fixture(scope="module")
def new_sequences():
    """Real sequences, each with one residue added, so that no search has seen them."""
    sequences = sorted(set(load_split("human").proteins["sequence"].to_pylist()) - {""})
    order = iter(np.random.default_rng(0).permutation(len(sequences)))

    def write(path, count):
        path.write_text("".join(f">new{number}\n{sequences[next(order)]}A\n" for number in range(count)))

    return write


@pytest.mark.parametrize(
    ("count", "rounds"), [(5, 1), (5, 3), (5000, 1)], ids=["first call", "later call", "5,000 sequences"]
)
def test_predict(command, program, tmp_path, cache, new_sequences, count, rounds):
    """The first call builds `lafa` and trains `stack`. Every round has sequences of its own, so it must search."""
    program("diamond")
    fasta = tmp_path / "new.fasta"
    command(
        "predict",
        fasta,
        "-o",
        "terms.tsv",
        rounds=rounds,
        before=lambda: new_sequences(fasta, count),
        BENCH_CACHE=cache,
    )


@pytest.mark.parametrize("proteins", [5000, 50_000])
def test_validate(command, tmp_path, proteins):
    """Each protein has 500 terms."""
    terms, generator = np.array(load_split("human").ontology.terms), np.random.default_rng(0)
    with (tmp_path / "submission.tsv").open("w") as file:
        for protein in range(proteins):
            chosen, scores = terms[generator.choice(len(terms), 500, replace=False)], generator.integers(1, 1000, 500)
            rows = zip(chosen.tolist(), scores.tolist(), strict=True)
            file.writelines(f"P{protein:05}\t{term}\t0.{score:03}\n" for term, score in rows)
    command("validate", "submission.tsv", "--for", "kaggle", rounds=3)
