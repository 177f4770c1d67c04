"""The words that a reader of the results needs explained."""

from cafabench.leaderboard.records import MEAN
from cafabench.metrics.protocols import ALL

ASPECTS = {
    "MF": ("molecular function", "What a protein does, such as catalysing a reaction or binding DNA."),
    "BP": ("biological process", "The larger process that it takes part in, such as cell division."),
    "CC": ("cellular component", "Where in the cell it acts."),
}
SUBSETS = {
    ALL: "Every target that has a true term in the aspect.",
    "no-knowledge": "Targets that had no experimental annotation at all when the training data ends.",
    "limited-knowledge": "Targets that had experimental annotations then, but only in other aspects.",
    "partial-knowledge": "Targets that had annotations in this aspect then, and gained more. Only gains are scored.",
}
STRATA = {
    "identity": "The sequence identity between a target and its best hit among the other training proteins.",
    "species": "Each species that has at least ten benchmark proteins.",
    "partners": "Whether a target has a partner in any of the split's networks. Network methods need one.",
    "sequence": "Without the targets that have no sequence here, for which no method can predict.",
    "term frequency": "Only the terms that this share of the annotated training proteins have.",
    "family": "Similar proteins share one vote, so that no large family decides the score.",
}


def aspect_text(aspect: str) -> str:
    """An aspect as a heading names it."""
    if aspect == MEAN:
        return "mean over aspects"
    if aspect == ALL:
        return "all aspects pooled"
    return f"{aspect} ({ASPECTS[aspect][0]})" if aspect in ASPECTS else aspect


def subset_text(subset: str) -> str:
    """A subset as a heading names it."""
    return "mean over subsets" if subset == MEAN else f"{subset} targets"
