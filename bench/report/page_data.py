"""What a leaderboard's page can show. Every number is computed and rounded here; the script only chooses among them."""

from collections.abc import Callable, Iterator
from typing import get_args

from cafabench.leaderboard.board import Board
from cafabench.leaderboard.differences import Difference, Verdict
from cafabench.leaderboard.records import MEAN, Cell, Result
from cafabench.metrics.table import Metric
from cafabench.report import glossary
from cafabench.report.curves import Line, misinformation_against_uncertainty, precision_against_recall
from cafabench.report.layout import size_text
from cafabench.report.looks import DASHES, look_of
from cafabench.report.notes import marked_label
from cafabench.report.tables import score_text

MOST_PAIRS = 80 * 80
VERDICTS = get_args(Verdict)
Json = dict[str, object]


def references(board: Board) -> list[Result]:
    """The methods that a reader can compare with: all of up to 80, and of more only the best."""
    return board.ranked[: max(1, MOST_PAIRS // len(board.ranked))]


def page_data(board: Board) -> Json:
    # The page opens on its menus' first choices, which should be the headline figure.
    aspects = sorted(board.aspects(board.headline.subset), key=lambda aspect: aspect != MEAN)
    return {
        "title": board.title,
        "headline": board.protocol.headline,
        "headlineSubsets": board.headline_subsets,
        "verdicts": VERDICTS,
        "metrics": [
            {"name": metric.name, "label": metric.label, "higher": metric.higher_is_better} for metric in board.metrics
        ],
        "aspects": {aspect: glossary.aspect_text(aspect) for aspect in aspects},
        "subsets": {subset: glossary.subset_text(subset) for subset in board.subsets},
        "methods": [_method(board, result) for result in board.ranked],
        "cells": [_cell(board, cell) for cell in board.cells if not cell.kind],
    }


def _method(board: Board, result: Result) -> Json:
    look, name = look_of(result.label), marked_label(board, result)
    return {"label": result.label, "name": name, "colour": look.colour, "dash": DASHES[look.dash]}


def _cell(board: Board, cell: Cell) -> Json:
    """All that the page shows for one aspect and subset."""
    return {
        "aspect": cell.aspect,
        "subset": cell.subset,
        "size": size_text(board, cell),
        "rows": [_row(board, result, cell) for result in board.ranked],
        "published": [_row(board, result, cell) for result in board.published if cell in result.assessment.values],
        "comparisons": {metric.name: _comparisons(board, cell, metric) for metric in board.metrics},
        "precision": list(_curves(board, cell, precision_against_recall)),
        "misinformation": list(_curves(board, cell, misinformation_against_uncertainty)),
        "strata": list(_strata(board, cell)),
    }


def _row(board: Board, result: Result, cell: Cell) -> Json:
    """Each score as a number, to sort and draw by, and as text."""
    values, scores = result.assessment.values.get(cell, {}), {}
    for metric in board.metrics:
        value, low, high, spread = (values.get(metric.name + suffix) for suffix in ("", "_low", "_high", "_sd"))
        if value is None:
            continue
        score: Json = {"value": value, "text": score_text(value)}
        if low is not None and high is not None:
            score["interval"] = f"{score_text(low)}-{score_text(high)}"
            score["ends"] = round(low, 4), round(high, 4)
        if spread is not None:
            score["sd"] = score_text(spread)
        scores[metric.name] = score
    return {"method": result.label, "scores": scores}


def _comparisons(board: Board, cell: Cell, metric: Metric) -> Json:
    """The best method, and a table of differences: references by methods, both in the order of `board.ranked`."""
    best = board.ranking(cell, metric)[0]
    families, table = board.differences(cell, metric, {best, *references(board)}), []
    for reference in board.ranked:
        differences = families.get(reference.label)
        table.append([_brief(differences.get(result.label)) for result in board.ranked] if differences else [])
    return {"best": best.label, "against": table}


def _brief(test: Difference | None) -> tuple[float, float, float, int] | None:
    """A difference and its interval as they are printed, and the number of its verdict. There are very many."""
    if test is None:
        return None
    return round(test.difference, 3), round(test.low, 3), round(test.high, 3), VERDICTS.index(test.verdict)


def _curves(board: Board, cell: Cell, curve: Callable[[Result, Cell], Line | None]) -> Iterator[Json]:
    for result in board.ranked:
        if line := curve(result, cell):
            points = {"x": line.x.round(3).tolist(), "y": line.y.round(3).tolist()}
            yield {"method": result.label, "mark": line.mark, **points}


def _strata(board: Board, cell: Cell) -> Iterator[Json]:
    metric = board.protocol.metric
    for kind, explanation in glossary.STRATA.items():
        if strata := board.strata(cell, kind):
            yield {
                "kind": kind,
                "explanation": explanation,
                "strata": [(stratum.stratum, size_text(board, stratum)) for stratum in strata],
                "rows": [
                    [result.label, *(score_text(result.score(stratum, metric)) for stratum in strata)]
                    for result in board.ranked
                ],
            }
