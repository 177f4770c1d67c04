"""One table over several leaderboards: every method on every split."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from cafabench.leaderboard.board import Board
from cafabench.leaderboard.records import MEAN, Cell, Result
from cafabench.report.layout import best_note, qualified_score, score_column
from cafabench.report.notes import TIED, marked_label, method_notes
from cafabench.report.tables import Table


def overview_table(boards: Sequence[Board]) -> Table:
    """Each board's headline metric in each aspect, with the best of each column marked."""
    lines = _lines(boards)
    groups, headings, columns = [""], ["Method"], []
    for number, board in enumerate(boards):
        results = [line[number] for line in lines.values()]
        for aspect in board.aspects(board.headline.subset):
            groups.append(board_heading(board))
            headings.append("Mean" if aspect == MEAN else aspect)
            columns.append(score_column(results, Cell(aspect, board.headline.subset), board.protocol.metric))
    names = (_marked_name(boards, name, line) for name, line in lines.items())
    notes = [best_note([board.protocol.metric for board in boards]), *_notes(boards)]
    return Table("Every method on every split", headings, list(zip(names, *columns, strict=True)), groups, notes=notes)


def headline_overview(boards: Sequence[Board]) -> Table:
    """Each board's headline figure alone, with its interval and ties. It fits a terminal."""
    rows = [
        [
            _marked_name(boards, name, line),
            *(
                qualified_score(board, result, board.headline) if result else "-"
                for board, result in zip(boards, line, strict=True)
            ),
        ]
        for name, line in _lines(boards).items()
    ]
    ties = f"In brackets: 95% intervals. {TIED} marks the best of a column, and those not significantly worse."
    headings = ["Method", *map(board_heading, boards)]
    return Table("Means over aspects", headings, rows, notes=[ties, *_notes(boards)])


def board_heading(board: Board) -> str:
    """A board's split and metric, and its protocol unless that is the split's own."""
    name = board.split.name if board.protocol.name == board.split.protocol else board.title
    return f"{name}: {board.protocol.metric.label}"


def _lines(boards: Sequence[Board]) -> dict[str, list[Result | None]]:
    """Each method's result on each board. Methods that are, on average, nearest to a board's best come first."""
    lines: dict[str, list[Result | None]] = {}
    shortfalls: dict[str, list[float]] = {}
    for number, board in enumerate(boards):
        scores = [result.score(board.headline, board.protocol.metric) or 0 for result in board.ranked]
        for result, score in zip(board.ranked, scores, strict=True):
            name = board.common_name(result)
            lines.setdefault(name, [None for _ in boards])[number] = result
            shortfalls.setdefault(name, []).append(abs(score - scores[0]) / (scores[0] or 1))
    return dict(sorted(lines.items(), key=lambda line: fmean(shortfalls[line[0]])))


def _marked_name(boards: Sequence[Board], name: str, line: Sequence[Result | None]) -> str:
    """A name with the most marks that it has on any board."""
    marked = (
        marked_label(board, result).removeprefix(result.label)
        for board, result in zip(boards, line, strict=True)
        if result
    )
    return name + max(marked, key=len)


def _notes(boards: Sequence[Board]) -> Iterator[str]:
    splits_of: dict[str, list[str]] = {}
    for board in boards:
        sentences = list(method_notes(board))
        if renamed := [result.label for result in board.ranked if board.common_name(result) != result.label]:
            sentences.append(f"The split's own search was used: {', '.join(renamed)}.")
        if board.split.folds > 1:
            sentences.append(f"Scores are means over {board.split.folds} folds.")
        if board.split.targets_without_sequence:
            sentences.append(f"{board.split.targets_without_sequence:,} targets have no sequence, but are scored.")
        if board.headline.subset == MEAN:
            sentences.append("Scores are means over the knowledge subsets, which are scored apart.")
        for sentence in sentences:
            splits_of.setdefault(sentence, []).append(board.split.name)
    for sentence, splits in splits_of.items():
        yield sentence if len(splits) == len(boards) else f"On {', '.join(dict.fromkeys(splits))}: {sentence}"
