"""What qualifies a leaderboard's numbers: the marks beside them, and the sentences below them."""

from collections.abc import Iterator, Sequence

from cafabench.leaderboard.board import Board
from cafabench.leaderboard.records import Result
from cafabench.report.tables import listed

TIED, NEWER_DATA, UNTESTED, FAILED = "≈", "†", "‡", "(last run failed)"


def marked_label(board: Board, result: Result) -> str:
    """A method's label, with the marks that the notes explain."""
    marks = {
        NEWER_DATA: board.split.may_have_leaked_to(result.provenance),
        UNTESTED: not result.assessment.draws,
        FAILED: result.provenance.failed is not None,
    }
    return " ".join([result.label, *(mark for mark, applies in marks.items() if applies)])


def ties_note(board: Board) -> str:
    unit = "protein families" if board.split.has_families else "proteins"
    return (
        f"In brackets: 95% intervals, from resampling {unit}. "
        f"{TIED} marks the best {board.protocol.metric.label} of a column, and those not significantly worse."
    )


def notes(board: Board) -> list[str]:
    folds = board.split.folds
    spread = [f"Scores are means over {folds} folds; ± is their standard deviation."] if folds > 1 else []
    return [*spread, *method_notes(board), *published_notes(board), *board.split.notes]


def method_notes(board: Board) -> Iterator[str]:
    if not all(result.assessment.draws for result in board.results):
        yield (
            f"{UNTESTED} marks rows without stored resamples. They are untested until they are run again, "
            "and so is every column that one of them leads."
        )
    labels_of: dict[tuple[str, str], list[str]] = {}
    for result in board.ranked:
        for marked_sentence in _about(board, result):
            labels_of.setdefault(marked_sentence, []).append(result.label)
    for (mark, sentence), labels in labels_of.items():
        yield f"{mark} {', '.join(labels)}: {sentence}".lstrip()


def _about(board: Board, result: Result) -> Iterator[tuple[str, str]]:
    """Sentences about one method, each after the mark that it explains, if any."""
    method = result.provenance
    if len(method.seeds) > 1:
        yield "", f"the mean over {len(method.seeds)} seeds, whose standard deviation (±) widens the intervals."
    if method.trained_on or method.trained_until:
        date = f"until {method.trained_until}" if method.trained_until else "undated"
        claim = f"trained on {method.trained_on or 'outside data'} ({date})"
        if board.split.may_have_leaked_to(method):
            yield NEWER_DATA, f"{claim}, which may be newer than the split's training data."
        else:
            yield "", f"{claim}."
    if method.failed is not None:
        yield "", f"the scores are from an earlier run, since the last one failed: {method.failed}"
    if account := str(result.assessment.account):
        yield "", f"{account}."
    yield from (("", note) for note in method.notes)


def published_notes(board: Board) -> Iterator[str]:
    split = board.split
    if split.targets_without_sequence:
        yield (
            f"{split.targets_without_sequence:,} of the {split.targets:,} targets have no sequence here. They stay in "
            "the truth and no method predicts for them, which is a handicap that published rows do not carry. "
            'The stratum "with a sequence" leaves them out.'
        )
    subsets = dict.fromkeys(row["subset"] for row in board.published_rows)
    for source in dict.fromkeys(result.provenance.summary for result in board.published):
        yield f"Published rows, for {listed(subsets)} targets, are from {source.rstrip('.')}."
    if board.published and split.reconstruction_shift:
        yield (
            "Our split is a reconstruction. Baselines that we rebuilt on it differ from their published rows by up to "
            f"{split.reconstruction_shift:g}, so a smaller gap between the two blocks says nothing."
        )


def reuse_notes(boards: Sequence[Board]) -> Iterator[str]:
    """Which rows the current run has not computed afresh. Only its own output says this."""
    for board in boards:
        where = f" on {board.split.name}" if len(boards) > 1 else ""
        if reused := [label for label, is_reused in board.reused.items() if is_reused]:
            yield f"Reused from the cache{where}: {', '.join(reused)}."
        if board.reused and (kept := [result.label for result in board.ranked if result.label not in board.reused]):
            yield f"Kept from earlier runs{where}: {', '.join(kept)}."
