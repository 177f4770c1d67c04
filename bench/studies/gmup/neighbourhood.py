"""The paper's Fig. 5: newly predicted proteins among their partners that are known to take part in a process."""

from collections.abc import Mapping
from itertools import combinations
from pathlib import Path

import networkx

from cafabench.datasets.networks import INTERACTIONS
from cafabench.datasets.task import Task
from cafabench.report.figures import figure, style

_PARTNERS = 4  # drawn for each new protein
_DASHES = {"physical": "-", "complex": "--"}


def known_partners(task: Task, protein: int, process: int) -> dict[int, str]:
    """The binding partners that carry the term `process`, each with the kind of the first source that has it."""
    takes_part = task.propagated[:, [process]].toarray().ravel() > 0
    kinds: dict[int, str] = {}
    for network in task.networks:
        if network.kind in INTERACTIONS:
            partners = network.matrix[[protein]].indices
            kinds = dict.fromkeys(partners[takes_part[partners]].tolist(), network.kind) | kinds
    return kinds


def draw_neighbourhood(path: Path, title: str, task: Task, partners: Mapping[int, Mapping[int, str]]) -> None:
    """`partners` has the result of `known_partners` for each new protein."""
    graph = networkx.Graph()
    for protein, kinds in partners.items():
        physical_first = sorted(kinds, key=lambda partner: (kinds[partner] != "physical", partner))
        graph.add_edges_from((protein, partner, {"kind": kinds[partner]}) for partner in physical_first[:_PARTNERS])
    joined = graph.copy()  # a weak tie between the new proteins keeps separate groups near each other
    joined.add_edges_from(combinations((protein for protein in partners if protein in graph), 2), weight=3.0)
    place = networkx.kamada_kawai_layout(joined) if len(graph) else {}

    with figure(path, [title], "", "", height=5) as (panel,):
        for first, second, kind in graph.edges.data("kind"):
            ends = zip(place[first], place[second], strict=True)
            panel.plot(*ends, _DASHES[kind], color="#999999", linewidth=0.7, label=kind)
        for protein, (x, y) in place.items():
            series, label = (1, "predicted") if protein in partners else (0, "annotated")
            look = style(series)
            panel.plot(x, y, linestyle="", color=look["color"], marker=look["marker"], label=label)
            name = task.protein_table["name"][protein].as_py() or task.proteins[protein]
            panel.annotate(name, (x, y), (0, 4), textcoords="offset points", ha="center", fontsize=6)
        panel.set_axis_off()
