"""What a proteome was given: the share annotated in each aspect, and its commonest functions."""

from pathlib import Path
from textwrap import shorten

import numpy as np

from cafabench.annotation.annotator import Batch
from cafabench.annotation.homologues import NONE
from cafabench.datasets.arrays import Floats, Ints, Mask
from cafabench.datasets.entries import row_of_entries
from cafabench.datasets.ontology import Ontology
from cafabench.report.tables import cell_text
from cafabench.runtime.errors import InputError
from cafabench.runtime.files import open_output

SPECIFIC = 0.1
"""A term is specific if at most this share of the training proteins have it."""
_FIGURE_FORMATS = ("png", "pdf", "svg")


class Summary:
    """Counts of the known and confident terms. Printing it gives the shares.

    Attributes:
        proteins: The number of sequences.
        known: How many of them the training data annotates.
        without_homologue: How many of the others hit no training protein.
        annotated: For each aspect, how many have a term below its root.
        specific: For each aspect, how many have a term that at most a tenth of the training proteins have.
    """

    def __init__(self, ontology: Ontology, frequency: Floats) -> None:
        self.proteins = 0
        self.known = 0
        self.without_homologue = 0
        self.annotated = dict.fromkeys(ontology.aspects, 0)
        self.specific = dict.fromkeys(ontology.aspects, 0)
        self._ontology = ontology
        self._is_specific: Mask = (frequency <= SPECIFIC) & ~ontology.is_root
        self._carriers: Ints = np.zeros(len(ontology), int)

    def add(self, batch: Batch) -> None:
        """Count a batch of proteins with their confident terms."""
        ontology = self._ontology
        protein = row_of_entries(batch.scores)
        term = batch.scores.indices
        self.proteins += len(batch.targets)
        self.known += int(np.sum(batch.same_protein != NONE))
        self.without_homologue += int(np.sum(~batch.has_homologue & (batch.same_protein == NONE)))
        self._carriers += np.bincount(term, minlength=len(ontology))
        for number, aspect in enumerate(ontology.aspects):
            ours = ontology.aspect_of[term] == number
            self.annotated[aspect] += len(np.unique(protein[ours & ~ontology.is_root[term]]))
            self.specific[aspect] += len(np.unique(protein[ours & self._is_specific[term]]))

    def commonest(self, aspect: str, count: int = 12) -> list[tuple[str, str, int]]:
        """The id, name and number of proteins of the commonest specific terms, none an ancestor of another."""
        ontology = self._ontology
        eligible = self._is_specific & (ontology.aspect_names == aspect) & (self._carriers > 0)
        terms: list[int] = []
        while len(terms) < count and eligible.any():
            term = int(np.argmax(np.where(eligible, self._carriers, 0)))  # of equals, the most specific
            terms.append(term)
            eligible[ontology.descendants(term)] = False
            eligible[ontology.ancestors[[term]].indices] = False
        return [(ontology.terms[term], ontology.names[term], int(self._carriers[term])) for term in terms]

    def __str__(self) -> str:
        def shares(counts: dict[str, int]) -> str:
            return ", ".join(f"{aspect} {count / self.proteins:.0%}" for aspect, count in counts.items())

        return (
            f"Sequences: {self.proteins:,}. Known: {self.known:,}. With no homologue: {self.without_homologue:,}.\n"
            f"With a confident term: {shares(self.annotated)}. With a specific one: {shares(self.specific)}."
        )

    def draw(self, path: Path) -> None:
        """Save bars of the commonest functions, with a panel for each aspect."""
        from matplotlib.figure import Figure

        aspects = list(self._ontology.aspects)
        figure = Figure((8, 2.8 * len(aspects)), layout="constrained")
        for panel, aspect in zip(figure.subplots(len(aspects), squeeze=False).flat, aspects, strict=True):
            commonest = self.commonest(aspect)
            names = [shorten(cell_text(name or term), 60, placeholder=" ...") for term, name, _ in commonest]
            panel.bar_label(
                panel.barh(range(len(names)), [count for *_, count in commonest], color="#0072B2"), padding=2
            )
            panel.set_yticks(range(len(names)), names, parse_math=False)
            panel.set(xticks=[], ylim=(11.6, -0.6))
            panel.spines[["top", "right", "bottom"]].set_visible(False)
            shares = (counts[aspect] / self.proteins for counts in (self.annotated, self.specific))
            title = "{}: {:.0%} annotated, {:.0%} specifically".format(aspect, *shares)
            panel.set_title(title, loc="left", parse_math=False)
        figure.supxlabel(f"Proteins with the term, of {self.proteins:,}", size="medium")
        with open_output(path) as file:
            figure.savefig(file, format=figure_format(path), dpi=150)


def figure_format(path: Path) -> str:
    if (suffix := path.suffix.lower().removeprefix(".")) not in _FIGURE_FORMATS:
        raise InputError(f"The summary is a figure. End the name {path} with one of .{', .'.join(_FIGURE_FORMATS)}.")
    return suffix
