"""The evaluation in words, for a paper's Methods."""

from collections.abc import Iterator

from cafabench.leaderboard.board import Board
from cafabench.leaderboard.facts import SplitFacts
from cafabench.metrics.protocols import Protocol
from cafabench.report.layout import size_text


def paragraph(board: Board) -> str:
    return " ".join([citation(board), _design(board), *_rules(board.split, board.protocol), *_statistics(board)])


def citation(board: Board) -> str:
    """The sentence that lets a reader repeat the evaluation."""
    versions = sorted({result.provenance.versions.get("cafabench", "") for result in board.results})
    return (
        f"We evaluated with cafabench {' and '.join(filter(None, versions))} on the split {board.split.name} "
        f"(checksum {board.split.checksum[:12]}), under protocol {board.protocol.name}."
    )


def _design(board: Board) -> str:
    split, subsets = board.split, board.headline_subsets
    if not split.held_out:
        until = f" up to {split.t1}" if split.t1 else ""
        design = f"Methods saw annotations up to {split.t0 or 'a cut-off'}, and were scored on later ones{until}"
    elif split.folds > 1:
        design = f"Scores are means over {split.folds} folds, each a new random draw of proteins held out of training"
    else:
        design = "Methods were scored on proteins held out of training"
    sizes = {
        subset: ", ".join(
            f"{size_text(board, cell)} in {cell.aspect}"
            for cell in board.cells
            if cell.is_plain and cell.subset == subset
        )
        for subset in subsets
    }
    listed = sizes[subsets[0]] if len(subsets) == 1 else "; ".join(f"{name}, {text}" for name, text in sizes.items())
    return f"{design} (benchmark proteins: {listed})."


def _rules(split: SplitFacts, protocol: Protocol) -> Iterator[str]:
    edges = "the is_a and part_of edges" + (f" of ontology {split.ontology}" if split.ontology else "")
    passing = {"max": "passing on the highest score of a term's descendants", "fill": "filling only unscored terms"}
    steps = "every distinct score" if protocol.step == "exact" else f"thresholds in steps of {protocol.step:g}"
    yield f"Annotations and scores were propagated over {edges}, {passing[protocol.propagation]}."
    yield f"Root terms were {'included' if protocol.roots else 'excluded'}."
    if split.has_known_terms:
        yield "Terms that were known at the cut-off were not scored."
    yield (
        f"Fmax is the highest {protocol.average}-averaged F-measure over {steps}; "
        "weighted Fmax and Smin weigh terms by information accretion."
    )


def _statistics(board: Board) -> Iterator[str]:
    over = "aspects" if len(board.headline_subsets) == 1 else "aspects and knowledge subsets"
    yield f"Methods are ranked by the mean of {board.protocol.metric.label} over the {over}."
    if counts := sorted({result.assessment.resamples for result in board.results} - {0}):
        resamples = f"{counts[0]:,}" if len(counts) == 1 else f"at least {counts[0]:,}"
        unit = "families of similar proteins" if board.split.has_families else "proteins"
        yield (
            f"The 95% intervals and p-values come from the bias and standard error in {resamples} bootstrap "
            f"resamples of the {unit}, with the threshold chosen anew in each."
        )
        yield "Methods were compared on the same resamples, with Holm's correction."
