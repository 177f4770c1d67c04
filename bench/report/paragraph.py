"""The evaluation in words, for a paper's Methods."""

from cafabench.leaderboard.board import Board


def paragraph(board: Board) -> str:
    split, protocol = board.outcome.split, board.outcome.protocol
    sizes = {row["aspect"]: row["n"] for row in board.rows if row["subset"] == board.subsets[0]}
    proteins = ", ".join(f"{size:,} in {aspect}" for aspect, size in sizes.items())
    if not split.manifest["held_out"]:
        design = f"Methods saw annotations up to {split.manifest['t0'] or 'a cut-off'}, and were scored on later ones"
    elif len(split.folds) > 1:
        design = f"Scores are means over {len(split.folds)} folds, each with proteins held out of training"
    else:
        design = "Methods were scored on proteins held out of training"
    ontology = f" of ontology {split.manifest['ontology']}" if split.manifest["ontology"] else ""
    rule = (
        "the highest score of a term's descendants"
        if protocol.propagation == "max"
        else "only into terms without a score"
    )
    steps = "every distinct score" if protocol.step == "exact" else f"thresholds in steps of {protocol.step:g}"
    sentences = [
        f"We evaluated with cafabench {board.provenance['versions']['cafabench']} on the split {split.name} "
        f"(checksum {split.checksum[:12]}), under protocol {protocol.name}.",
        f"{design} (benchmark proteins: {proteins}).",
        f"Annotations and scores were propagated over the is_a and part_of edges{ontology}, passing on {rule}.",
        f"Root terms were {'included' if protocol.roots else 'excluded'}.",
        "Terms that were known at the cut-off were not scored." * bool(len(split.table("known"))),
        f"Fmax is the highest {protocol.average}-averaged F-measure over {steps}; "
        "weighted Fmax and Smin weigh terms by information accretion.",
        f"Intervals are 95% percentile intervals from {board.outcome.resamples:,} bootstrap resamples of the proteins "
        f"(seed {board.outcome.seed}), with the threshold chosen anew in each, and centred on the estimate.",
        "Methods were compared on the same resamples, with Holm's correction.",
    ]
    return " ".join(filter(None, sentences))
