"""The pages: one for each leaderboard, and an index of all. Each is one file that works offline.

Every number is computed and rounded here. The page's script only chooses what to show.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from cafabench.leaderboard.board import Board
from cafabench.leaderboard.records import MEAN, Cell, Result
from cafabench.metrics.table import Metric
from cafabench.report import glossary
from cafabench.report.curves import misinformation_against_uncertainty, precision_against_recall
from cafabench.report.layout import size_text
from cafabench.report.looks import DASHES, look_of
from cafabench.report.notes import marked_label, notes
from cafabench.report.overview import overview_table
from cafabench.report.paragraph import citation, paragraph
from cafabench.report.tables import Best, difference_text, interval_text, score_text

MOST_PAIRS = 6400
"""Every two of up to 80 methods are compared. Of more, only the best can be picked to compare with."""

Json = dict[str, object]


def board_page(board: Board) -> str:
    references = board.ranked[: max(1, MOST_PAIRS // len(board.ranked))]
    # The page opens on the headline figure, so the mean comes first.
    aspects = sorted(board.aspects(board.headline.subset), key=lambda aspect: aspect != MEAN)
    data = {
        "title": board.title,
        "headline": board.protocol.headline,
        "metrics": [{"name": m.name, "label": m.label, "higher": m.higher_is_better} for m in board.metrics],
        "aspects": {aspect: glossary.aspect_text(aspect) for aspect in aspects},
        "subsets": {subset: glossary.subset_text(subset) for subset in board.subsets},
        "methods": [_method(board, result) for result in board.ranked],
        "cells": [_cell(board, cell, references) for cell in board.cells if not cell.kind],
    }
    return _rendered(
        "board.html.jinja",
        board=board,
        data=data,
        references=references,
        glossary=glossary,
        notes=notes(board),
        paragraph=paragraph(board),
        citation=citation(board),
        index="../index.html" if board.protocol.name == board.split.protocol else "../../index.html",
    )


def index_page(boards: Sequence[Board], out: Path) -> str:
    links = [quote(board.folder.relative_to(out).as_posix()) + "/index.html" for board in boards if board.folder]
    linked = list(zip(boards, links, strict=True))
    return _rendered("index.html.jinja", boards=linked, table=overview_table(boards), Best=Best, isinstance=isinstance)


def _rendered(template: str, **values: object) -> str:
    import jinja2

    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")))
    environment.autoescape = True
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(template).render(values)


def _method(board: Board, result: Result) -> Json:
    look = look_of(result.label)
    return {
        "label": result.label,
        "name": marked_label(board, result),
        "colour": look.colour,
        "dash": DASHES[look.dash],
    }


def _cell(board: Board, cell: Cell, references: Sequence[Result]) -> Json:
    """All that the page shows for one aspect and subset. Lists of methods are in the order of `board.ranked`."""
    size = size_text(board, cell)
    return {
        "aspect": cell.aspect,
        "subset": cell.subset,
        "size": f"n = {size}" if size else "",
        "rows": [_scores(board, result, cell) for result in board.ranked],
        "published": [_scores(board, result, cell) for result in board.published if cell in result.assessment.values],
        "comparisons": {metric.name: _comparisons(board, cell, metric, references) for metric in board.metrics},
        "curves": {
            name: [
                {
                    "method": result.label,
                    "x": line.x.round(3).tolist(),
                    "y": line.y.round(3).tolist(),
                    "mark": line.mark,
                }
                for result in board.ranked
                if (line := curve(result, cell))
            ]
            for name, curve in (
                ("precision", precision_against_recall),
                ("misinformation", misinformation_against_uncertainty),
            )
        },
        "strata": list(_strata(board, cell)),
    }


def _scores(board: Board, result: Result, cell: Cell) -> Json:
    values, scores = result.assessment.values.get(cell, {}), {}
    for metric in board.metrics:
        value, low, high, spread = (values.get(metric.name + suffix) for suffix in ("", "_low", "_high", "_sd"))
        if value is not None:
            score: Json = {"value": value, "text": score_text(value)}
            if low is not None and high is not None:
                score |= {
                    "low": round(low, 4),
                    "high": round(high, 4),
                    "interval": f"{score_text(low)}-{score_text(high)}",
                }
            if spread is not None:
                score["sd"] = score_text(spread)
            scores[metric.name] = score
    return {"method": result.label, "scores": scores}


def _comparisons(board: Board, cell: Cell, metric: Metric, references: Sequence[Result]) -> Json:
    """The best method, and for each reference the difference, interval and verdict of every method that has them."""
    best, against = board.ranking(cell, metric)[0], []
    for reference in board.ranked:
        differences = board.differences(cell, metric, reference) if reference is best or reference in references else {}
        tests = (differences.get(result.label) for result in board.ranked) if differences else ()
        against.append(
            [
                test and (difference_text(test.difference), interval_text(test.low, test.high), test.verdict)
                for test in tests
            ]
        )
    return {"best": best.label, "against": against}


def _strata(board: Board, cell: Cell) -> Iterator[Json]:
    for kind, explanation in glossary.STRATA.items():
        strata = [part for part in board.cells if part._replace(stratum="") == cell._replace(kind=kind)]
        if strata:
            yield {
                "kind": kind,
                "explanation": explanation,
                "strata": [(part.stratum, size_text(board, part)) for part in strata],
                "rows": [
                    [result.label, *(score_text(result.score(part, board.protocol.metric)) for part in strata)]
                    for result in board.ranked
                ],
            }
