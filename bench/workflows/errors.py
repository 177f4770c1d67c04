"""Finding out what a method gets wrong, and where another does better."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cafabench.datasets.catalog import load_split
from cafabench.datasets.split import Split
from cafabench.diagnosis import tables
from cafabench.diagnosis.neighbours import with_training_facts
from cafabench.diagnosis.verdicts import judge
from cafabench.metrics.protocols import Protocol, protocol_named
from cafabench.report.tables import delimited
from cafabench.runner.methods import Method
from cafabench.runner.specs import Spec, resolve_one
from cafabench.runtime.files import write_text
from cafabench.workflows.predictions import predictions


@dataclass(frozen=True, eq=False)
class ErrorReport:
    """A method's mistakes, at the threshold of each aspect's Fmax and after propagation.

    In every table, `bits` is the information accretion of the terms that are wrong or missed, and `frequency` is a
    term's share of the training proteins. `nearest` is the most similar training protein that is annotated in the
    aspect. Columns that start with `other_`, and `gain`, are there only if a second method was given. A split with
    several folds adds `fold`.

    Attributes:
        method: The method's label.
        other: The label of the method that it is held against, or None.
        proteins: One row for each aspect and protein, worst first: `aspect`, `protein`, `name`, `f`, the counts
            `right`, `wrong` and `missed`, `bits`, `gain` (in F), `threshold`, `nearest`, `identity`, and the most
            specific `wrong_terms` and `missed_terms`.
        terms: One row for each term, worst first: `aspect`, `term`, `name`, `f`, `right`, `wrong`, `missed`, `bits`,
            `gain` (in bits) and `frequency`.
        mistakes: One row for each wrong or missed pair: `aspect`, `protein`, `term`, `name`, `verdict`, `score`,
            `specific` (no child of the term has the same verdict), `bits`, `frequency`, `nearest` and
            `nearest_has_term`.
        identity: The proteins grouped by their nearest's identity: `aspect`, `identity`, `n`, the mean `f`, and how
            often the method `wins` and `losses` against the other.
    """

    method: str
    other: str | None
    proteins: pd.DataFrame
    terms: pd.DataFrame
    mistakes: pd.DataFrame
    identity: pd.DataFrame

    def tables(self) -> dict[str, pd.DataFrame]:
        """The four tables by name."""
        return {"proteins": self.proteins, "terms": self.terms, "mistakes": self.mistakes, "identity": self.identity}


def errors(
    method: Spec,
    other: Spec | None = None,
    *,
    split: str | os.PathLike[str] | Split = "human",
    subset: str | None = None,
    output: str | os.PathLike[str] | None = None,
    protocol: str | Protocol | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> ErrorReport:
    """List the proteins and terms that a method gets most wrong, and where it beats another.

    Args:
        method: One method or prediction file, as for `run`.
        other: A second one, to hold the first against.
        split: A split's name or folder. While you are still improving the method, use its validation part.
        subset: Such as "no-knowledge". The default is all targets.
        output: A folder to write the tables to, as TSV files.
        protocol: The scoring rules. The default is the split's.
        seed: The methods' seed.
        jobs: How many cores to use. The default is all.

    Returns:
        Tables of the proteins, the terms and the single mistakes.

    Examples:
        >>> report = errors("blast-knn")
        >>> report.terms.loc[0, ["aspect", "name"]].tolist()
        ['MF', ...]
    """
    split = load_split(split)
    rules = protocol_named(protocol, split.protocol)
    ours = resolve_one(method).on(split)
    theirs = None if other is None else resolve_one(other).on(split)
    pairs = _judged(ours, split, rules, subset, seed, jobs)
    other_pairs = _judged(theirs, split, rules, subset, seed, jobs) if theirs else None
    proteins = tables.by_protein(pairs, other_pairs, split)
    report = ErrorReport(
        method=ours.label,
        other=theirs.label if theirs else None,
        proteins=proteins,
        terms=tables.by_term(pairs, other_pairs, split),
        mistakes=tables.mistakes(pairs, split),
        identity=tables.by_identity(proteins, pairs["aspect"].unique()),
    )
    if output is not None:
        for name, table in report.tables().items():
            write_text(Path(output, f"{name}.tsv"), delimited(table.round(6), "\t"), inputs=[method, other])
    return report


def _judged(
    method: Method, split: Split, protocol: Protocol, subset: str | None, seed: int, jobs: int | None
) -> pd.DataFrame:
    """A file goes to the scorer as it is, since a limit on terms depends on the order of its lines."""
    if method.files:
        pairs = judge(method.files_by_fold(split), split, protocol, subset, jobs)
    else:
        (folds,) = predictions(method, split=split, seed=seed, jobs=jobs).values()
        pairs = judge(folds, split, protocol, subset, jobs)
    return with_training_facts(pairs, split)
