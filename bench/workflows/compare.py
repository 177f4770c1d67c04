"""Is the gain real? Paired differences between methods."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, cast

from cafabench.datasets.catalog import load_split
from cafabench.leaderboard.assessment import Assessor
from cafabench.leaderboard.board import Board
from cafabench.leaderboard.differences import tested
from cafabench.leaderboard.facts import SplitFacts
from cafabench.leaderboard.growth import grown
from cafabench.leaderboard.means import headline_cell
from cafabench.leaderboard.records import MEAN, Row
from cafabench.metrics.inference import Estimate
from cafabench.metrics.protocols import Protocol, protocol_named
from cafabench.metrics.table import Metric, metric_named
from cafabench.report.ablation import ablation_table
from cafabench.report.latex import latex
from cafabench.report.notes import method_notes, reuse_notes
from cafabench.runner.dispatch import Resources
from cafabench.runner.specs import Specs, resolve_methods
from cafabench.runtime.errors import InputError, MethodFailed
from cafabench.runtime.seeding import checked_seeds
from cafabench.scoring.reference import SplitSource
from cafabench.workflows.evaluation import evaluate

if TYPE_CHECKING:
    import pandas as pd


def compare(
    *methods: Specs,
    split: SplitSource = "human",
    metric: str | None = None,
    subset: str | None = None,
    stratum: str | None = None,
    ablation: bool = False,
    protocol: str | Protocol | None = None,
    seed: int | Sequence[int] = 0,
    resamples: int = 10_000,
    resume: bool = False,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Test the first method against each of the others, in each aspect and in the mean over aspects.

    Args:
        methods: Two or more, in any form that `run` takes.
        split: A split, its name or its folder.
        metric: Any column of scores, such as "smin" or "aupr"; by default the protocol's headline.
        subset: Such as "no-knowledge"; by default the one that ranks methods.
        stratum: Compare only on this stratum of the leaderboard, such as "under 30%" or "each family once".
        ablation: The first is the full method, and each difference is a variant's score minus its score.
        protocol: The rules of scoring, or their name; by default the split's.
        seed: Seeds the methods. With a list, each runs once for each, and the tests allow for their spread.
        resamples: For the bootstrap.
        resume: Reuse what an earlier run of your own code has finished.
        jobs: Cores to use; by default all.

    Returns:
        A row for each pair and `aspect`. `difference` is the `score` of `method` minus the `against_score` of
        `against`, and `low` and `high` are its 95% interval. `p_corrected` is `p` after Holm's correction for all the
        rows, and `verdict` says by it whether `method` is "better" or "worse", or there is "no clear gap".
        `attrs["notes"]` says what shaped the scores, such as rows of predictions that were left out.

    Raises:
        MethodFailed: If any method failed.

    Examples:
        >>> differences = compare("prior[top=100]", "prior[top=3]", resamples=100)
        >>> differences.query("aspect == 'mean'").verdict.tolist()
        ['better']
    """
    import pandas as pd

    frozen = load_split(split)
    rules = protocol_named(protocol, frozen.protocol)
    compared = metric_named(metric or rules.headline)
    chosen = resolve_methods(methods)
    if len(chosen) < 2:
        raise InputError("Name at least two different methods or files to compare.")
    assessor = Assessor(frozen, rules, resamples, [compared.name], stratum or "", jobs=jobs)
    subset = _checked_subset(assessor, subset)
    outcome = evaluate(chosen, assessor, checked_seeds(seed), Resources(jobs, resume=resume))
    if outcome.failed:
        raise MethodFailed(outcome.failed)

    board = grown(Board(SplitFacts.of(frozen), rules, outcome.results), [], {})
    differences = pd.DataFrame(_rows(board, compared, subset, ablation)).astype({"n": "Int64"})
    differences.attrs["notes"] = [*method_notes(board), *reuse_notes([board])]
    return differences


def latex_ablation(differences: pd.DataFrame) -> str:
    """An ablation as a table for a paper.

    Args:
        differences: What `compare(..., ablation=True)` returned.

    Returns:
        LaTeX that needs the packages booktabs and graphicx.

    Examples:
        >>> differences = compare("prior[top=100]", "prior[top=3]", ablation=True, resamples=100)
        >>> "Ablation: Fmax on human" in latex_ablation(differences)
        True
    """
    if differences["against"].nunique() != 1:
        raise InputError("An ablation has one full method. Make its rows with compare(..., ablation=True).")
    return latex(ablation_table(cast("list[Row]", differences.to_dict("records"))))


def _rows(board: Board, metric: Metric, subset: str, ablation: bool) -> Iterator[Row]:
    first, *others = board.results
    resampled = first.assessment.estimates
    aspects = board.aspects(subset)
    cells = [cell for cell in resampled if cell.subset == subset and cell.aspect in aspects]
    cells = [cell for cell in cells if metric.name in resampled[cell]]
    if not cells:
        raise InputError(f"{metric.label} is not defined on so few proteins. Compare by another metric.")
    pairs = [(other, first, cell) if ablation else (first, other, cell) for other in others for cell in cells]
    gaps = Estimate.stack(
        ours.assessment.estimates[cell][metric.name] - theirs.assessment.estimates[cell][metric.name]
        for ours, theirs, cell in pairs
    )
    for (ours, theirs, cell), difference in zip(pairs, tested(gaps, metric), strict=True):
        yield {
            "method": ours.label,
            "against": theirs.label,
            "aspect": cell.aspect,
            "subset": subset,
            "stratum": cell.stratum,
            "metric": metric.name,
            "n": board.cells[cell].get("n"),
            "score": ours.score(cell, metric),
            "against_score": theirs.score(cell, metric),
            **asdict(difference),
            "protocol": board.protocol.name,
            "split": board.split.name,
        }


def _checked_subset(assessor: Assessor, subset: str | None) -> str:
    """The subset to compare on. It and the stratum are checked before any method runs."""
    cells, name = assessor.cells, assessor.split.name
    ranking = headline_cell(cells, assessor.protocol).subset
    subsets = dict.fromkeys([ranking, *(cell.subset for cell in cells)])
    if (subset := subset or ranking) not in subsets:
        raise InputError(f"{name} has no subset {subset}. It has {', '.join(subsets)}.")
    if not any(cell.stratum == assessor.stratum and subset in (cell.subset, MEAN) for cell in cells):
        strata = dict.fromkeys(cell.stratum for cell in replace(assessor, stratum="", detailed=True).cells if cell.kind)
        raise InputError(
            f"{name} has no stratum {assessor.stratum!r} in the subset {subset}. "
            f"Its strata are {', '.join(map(repr, strata))}."
        )
    return subset
