"""Combining methods or prediction files into one, as a row of the leaderboard or as a file."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from cafabench.annotation.competitions import competition_named
from cafabench.annotation.submissions import submission
from cafabench.blending import members
from cafabench.blending.mixture import Mixture, weighted_mean
from cafabench.blending.weights import fitted, normalised
from cafabench.datasets.catalog import load_split
from cafabench.datasets.dates import is_later
from cafabench.datasets.readers.obo import OntologySource
from cafabench.datasets.readers.source import FilePath, for_fold
from cafabench.datasets.split import Split
from cafabench.leaderboard.assessment import Assessor
from cafabench.leaderboard.board import Board
from cafabench.leaderboard.records import Outcome, Provenance, Result
from cafabench.metrics.protocols import Protocol, protocol_named
from cafabench.predictors.registry import check_name, installed
from cafabench.runner.methods import Method
from cafabench.runner.specs import Specs, resolve_methods
from cafabench.runner.writing import as_table, write_predictions
from cafabench.runtime.errors import InputError, log
from cafabench.runtime.files import check_output, open_output
from cafabench.scoring.evaluator import Evaluator
from cafabench.scoring.reference import SplitSource
from cafabench.workflows.publication import check_destination, publish
from cafabench.workflows.run import RESAMPLES


@dataclass(frozen=True, eq=False)
class Blend:
    """What `blend` made.

    Attributes:
        label: Its name on the leaderboard.
        weights: Each member's share, by its label. They sum to 1.
    """

    label: str
    weights: dict[str, float]
    folds: list[Mixture] = field(repr=False)
    board: Board | None = field(default=None, repr=False)

    @property
    def scores(self) -> pd.DataFrame:
        """Its rows of the leaderboard, with the columns that `run` returns. It is empty without a split."""
        return pd.DataFrame(self.board.own_rows if self.board else [])

    def predictions(self, fold: int = 0) -> pd.DataFrame:
        """The columns `protein`, `term` and `score`, with every ancestor listed."""
        mixture = self.folds[fold]
        return as_table(mixture.proteins, mixture.mean(list(self.weights.values())), mixture.ontology).to_pandas()


def blend(
    *methods: Specs,
    weights: Sequence[float] | None = None,
    fit: bool = False,
    validation: Sequence[FilePath] = (),
    split: SplitSource | None = None,
    ontology: OntologySource | None = None,
    name: str | None = None,
    output: FilePath | None = None,
    format: str = "table",
    author: str | None = None,
    out: FilePath | None = None,
    protocol: str | Protocol | None = None,
    seed: int = 0,
    resamples: int = RESAMPLES,
    jobs: int | None = None,
) -> Blend:
    """Combine methods or prediction files: propagate each one's scores, and take their weighted mean.

    Args:
        methods: Two or more methods or prediction files, as for `run`.
        weights: One for each, in order. Only their ratios matter. The default is equal weights.
        fit: Choose the weights that score best on the split's validation part.
        validation: With `fit`, for each prediction file among `methods`, its counterpart on the validation part.
        split: The split to run and score on. The default is `human`, unless you give an `ontology`.
        ontology: An OBO file, to blend files that belong to no split, such as submissions. Nothing is scored then.
        name: The blend's label. The default spells out the weights.
        output: A file for the blended predictions. On a split with several folds its name must hold `{fold}`.
        format: That of `output`: a `table` (TSV, CSV or Parquet, by its name), or a `kaggle` or `cafa` submission.
        author: The team's name, for a `cafa` submission.
        out: A folder whose leaderboard gets the blend as a row. Without it no leaderboard is written.
        protocol: The scoring rules, whose headline `fit` optimises. The default is the split's.
        seed: The methods' seed.
        resamples: For the bootstrap's intervals.
        jobs: How many cores to use. The default is all.

    Returns:
        The blend, with its weights, scores and predictions.

    Examples:
        >>> mixed = blend("blast-knn", "prior[top=50]", weights=[3, 1], resamples=100)
        >>> mixed.label
        '0.75 blast-knn + 0.25 prior[top=50]'
        >>> mixed.predictions().columns.tolist()
        ['protein', 'term', 'score']
    """
    if fit and weights is not None:
        raise InputError("Give --weights or --fit, not both.")
    if validation and not fit:
        raise InputError("--validation names the files to fit the weights on. Add --fit, or leave it out.")
    if ontology is not None and (split or fit or protocol):
        raise InputError("--ontology is for files that belong to no split. Leave out --split, --fit and --protocol.")
    _check_format(format, output, author)
    chosen = resolve_methods(methods)
    benchmark = load_split(split or "human") if ontology is None else None
    labels = [(method.on(benchmark) if benchmark else method).label for method in chosen]
    if len(labels) < 2 or len(set(labels)) < len(labels):
        raise InputError("Name at least two methods or files to blend, all different.")
    if name is not None:
        _check_name(name, labels)
    given = normalised([1] * len(labels) if weights is None else weights, len(labels))
    paths = [] if output is None else _output_paths(output, chosen, benchmark, [ontology, *validation])

    if benchmark is None:
        assert ontology is not None
        shares = dict(zip(labels, given, strict=True))
        result = Blend(name or _formula(shares), shares, [members.from_files(chosen, ontology, jobs)])
    else:
        rules = protocol_named(protocol, benchmark.protocol)
        check_destination(out, benchmark, rules)
        if fit:
            given = _fit(chosen, validation, benchmark.validation(), rules, seed, jobs)
        shares = dict(zip(labels, given, strict=True))
        mixtures, of_members = members.on_folds(chosen, benchmark, seed, jobs)
        result = Blend(name or _formula(shares), shares, mixtures)
        assessment = Assessor.for_leaderboard(benchmark, rules, resamples, jobs).assess(result.predictions)
        assessment = assessment.after(of_members)
        provenance = _provenance(chosen, shares, name, benchmark.validation() if fit else None, seed)
        outcome = Outcome(benchmark, rules, [Result(result.label, assessment, provenance)])
        result = replace(result, board=publish(outcome, out))
    for path, mixture in zip(paths, result.folds, strict=False):
        _write(path, mixture, given, format, author or "cafabench")
    return result


def _check_format(format: str, output: FilePath | None, author: str | None) -> None:
    if format != "table":
        competition_named(format)
        if output is None:
            raise InputError("--format is that of the file to write. Name one with --output.")
    if author and format != "cafa":
        raise InputError("Only a CAFA submission has an author. Give --format cafa, or leave out --author.")


def _check_name(name: str, members: Sequence[str]) -> None:
    """Under another method's name, the blend would replace that method's row."""
    check_name(name)
    if name in members or name in installed():
        raise InputError(f"There is already a method called {name}. Give the blend another name.")


def _output_paths(output: FilePath, methods: Sequence[Method], split: Split | None, others: list[object]) -> list[Path]:
    """One for each fold. They are checked against the inputs now, so that a mistake does not cost a run."""
    folds = split.folds if split else range(1)
    if len(folds) > 1 and "{fold}" not in os.fspath(output):
        raise InputError(f"The split has {len(folds)} folds. Put {{fold}} in the name {output}.")
    paths = [for_fold(Path(output), fold) for fold in folds]
    files = [method.files.for_fold(fold).paths for method in methods if method.files for fold in folds]
    plugins = [method.path for method in methods]
    for path in paths:
        check_output(path, [files, plugins, others, split and split.folder])
    return paths


def _fit(
    methods: Sequence[Method], files: Sequence[FilePath], part: Split, protocol: Protocol, seed: int, jobs: int | None
) -> list[float]:
    """The weights with the best headline score on a validation part."""
    (mixture,), _ = members.on_folds(members.for_validation(methods, files, part), part, seed, jobs)
    evaluator = Evaluator(split=part, protocol=protocol, jobs=jobs)
    propagated = mixture.propagated()

    def figure(weights: list[float]) -> float | None:
        blended = evaluator.read(weighted_mean(propagated, weights), rows=mixture.proteins)
        return protocol.headline_figure(evaluator.scores(blended, auc=protocol.metric.area))

    best = fitted(len(propagated), lambda weights: protocol.metric.rank_key(figure(weights)))
    log.info("The fitted blend has a mean %s of %.4f on %s.", protocol.metric.label, figure(best), part.name)
    return best


def _write(path: Path, mixture: Mixture, weights: list[float], format: str, author: str) -> None:
    if format == "table":
        write_predictions(path, mixture.batches(weights), mixture.ontology)
    else:
        with open_output(path) as file:
            file.writelines(
                map(str.encode, submission(mixture.batches(weights), mixture.ontology, format, author=author))
            )


def _formula(shares: Mapping[str, float]) -> str:
    return " + ".join(f"{share:.3g} {label}" for label, share in shares.items())


def _provenance(
    methods: Sequence[Method], shares: Mapping[str, float], name: str | None, fitted_on: Split | None, seed: int
) -> Provenance:
    """A blend has seen whatever outside data its members have. It is undated if any of that is."""
    declared = [method for method in methods if method.trained_on or method.trained_until]
    dates = [method.trained_until for method in declared if method.trained_until]
    latest = next((date for date in dates if not any(is_later(other, date) for other in dates)), None)
    note = f"{_formula(shares)}, " if name else ""
    note += f"with weights fitted on {fitted_on.name}." if fitted_on else "with given weights."
    return Provenance(
        named=name is not None,
        summary=f"A blend: {_formula(shares)}.",
        parameters=shares,
        trained_on=", ".join(dict.fromkeys(method.trained_on or "outside data" for method in declared)) or None,
        trained_until=latest if len(dates) == len(declared) else None,
        seeds=(seed,),
        notes=(note,),
    )
