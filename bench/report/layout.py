"""The tables of one leaderboard, before any format."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cafabench.leaderboard.board import Board
from cafabench.leaderboard.records import MEAN, Cell, Result
from cafabench.metrics.table import METRICS, Metric
from cafabench.report.glossary import STRATA, subset_text
from cafabench.report.notes import TIED, marked_label, notes
from cafabench.report.tables import Best, Table, listed, score_text

PAPER_METRICS = ("fmax", "smin", "aupr", "auc")


def headline_table(board: Board, subset: str, narrow: bool = False) -> Table:
    """The ranking metric in each aspect, with intervals, ties and coverage. `narrow` keeps only the last interval."""
    metric, coverage = board.protocol.metric, METRICS["coverage"]
    cells = [Cell(aspect, subset) for aspect in board.aspects(subset)]
    overall = cells[-1]
    rows = [
        [
            marked_label(board, result),
            *(qualified_score(board, result, cell, with_spread=cell == overall or not narrow) for cell in cells),
            score_text(result.score(overall, coverage)),
        ]
        for result in board.ranking(overall, metric)
    ]
    headings = ["Method", *(_sized_heading(board, cell, narrow) for cell in cells), coverage.label]
    published = _published_rows(board, [*((cell, metric) for cell in cells), (overall, coverage)])
    return Table(f"{metric.label} on {board.title}, {subset_text(subset)}", headings, rows, published=published)


def qualified_score(board: Board, result: Result, cell: Cell, with_spread: bool = True) -> str:
    """A headline score, its spread over folds or seeds, its interval, and the mark of a tie with the best."""
    values, name = result.assessment.values.get(cell, {}), board.protocol.headline
    parts = [score_text(values.get(name))]
    if with_spread and values.get(f"{name}_sd") is not None:
        parts.append(f"± {score_text(values[f'{name}_sd'])}")
    if with_spread and values.get(f"{name}_low") is not None:
        parts.append(f"({score_text(values[f'{name}_low'])}-{score_text(values[f'{name}_high'])})")
    if board.ties.get((result.label, cell)):
        parts.append(TIED)
    return " ".join(parts)


def metrics_table(board: Board, subset: str, metrics: Sequence[Metric]) -> Table:
    """Several metrics in each aspect, with the best of each column marked."""
    aspects = [aspect for aspect in board.aspects(subset) if aspect != MEAN]
    columns = [(Cell(aspect, subset), metric) for metric in metrics for aspect in aspects]
    results = board.ranking(Cell(MEAN, subset), board.protocol.metric)
    labels = [marked_label(board, result) for result in results]
    return Table(
        f"{listed(metric.label for metric in metrics)} on {board.title}, {subset_text(subset)}",
        ["Method", *(cell.aspect for cell, _ in columns)],
        list(zip(labels, *(score_column(results, cell, metric) for cell, metric in columns), strict=True)),
        groups=["", *(metric.label for _, metric in columns)],
        published=_published_rows(board, columns),
    )


def paper_table(board: Board, subset: str) -> Table:
    """The table for a paper: the headline metric, Fmax, Smin, AUPR and AUC."""
    metrics = [METRICS[name] for name in dict.fromkeys([board.protocol.headline, *PAPER_METRICS])]
    return replace(metrics_table(board, subset, metrics), notes=[best_note(metrics), *notes(board)])


def best_note(metrics: Sequence[Metric]) -> str:
    lower = [metric.label for metric in metrics if not metric.higher_is_better]
    direction = f"; lower is better for {listed(dict.fromkeys(lower))}" if lower else ""
    return f"The best ranked method of each column is in bold{direction}."


def score_column(results: Sequence[Result | None], cell: Cell, metric: Metric) -> list[str]:
    """One score of each result, with its spread over seeds. Those that print as the best one does are `Best`."""
    scores = [result.score(cell, metric) if result else None for result in results]
    best = score_text(min(scores, key=metric.rank_key))
    column = []
    for result, score in zip(results, scores, strict=True):
        values = result.assessment.values.get(cell, {}) if result else {}
        spread = values.get(f"{metric.name}_sd") if "seeds" in values else None
        text = score_text(score) if spread is None else f"{score_text(score)} ± {score_text(spread)}"
        column.append(Best(text) if score is not None and score_text(score) == best else text)
    return column


def strata_tables(board: Board, subset: str) -> Iterator[Table]:
    """The headline metric in each stratum: one table for each kind, with a column for each method."""
    metric = board.protocol.metric
    for kind, explanation in STRATA.items():
        rows = [
            [cell.aspect, cell.stratum, size_text(board, cell), *score_column(board.ranked, cell, metric)]
            for aspect in board.aspects(subset)
            for cell in board.strata(Cell(aspect, subset), kind)
        ]
        headings = ["Aspect", kind.capitalize(), "n", *(result.label for result in board.ranked)]
        if rows:
            yield Table(f"{metric.label} by {kind}, {subset_text(subset)}", headings, rows, notes=[explanation])


def without_handicap_table(board: Board) -> Table:
    """The headline metric of each subset without the targets that have no sequence."""
    metric = board.protocol.metric
    subsets = dict.fromkeys([*board.headline_subsets, board.headline.subset])
    columns = (score_column(board.ranked, Cell(MEAN, name, "sequence", "with a sequence"), metric) for name in subsets)
    rows = list(zip((marked_label(board, result) for result in board.ranked), *columns, strict=True))
    return Table(f"{metric.label} of the targets with a sequence, mean over aspects", ["Method", *subsets], rows)


def size_text(board: Board, cell: Cell) -> str:
    """The number of benchmark proteins in a cell. A mean has none of its own."""
    size = board.cells[cell].get("n")
    return "" if size is None else f"{size:,.0f}"


def _sized_heading(board: Board, cell: Cell, narrow: bool) -> str:
    heading = "Mean" if cell.aspect == MEAN else cell.aspect
    size = size_text(board, cell)
    return f"{heading} (n = {size})" if size and not narrow else heading


def _published_rows(board: Board, columns: Sequence[tuple[Cell, Metric]]) -> list[list[str]]:
    return [
        [result.label, *(score_text(result.score(cell, metric)) for cell, metric in columns)]
        for result in board.published
        if any(result.score(cell, metric) is not None for cell, metric in columns)
    ]
