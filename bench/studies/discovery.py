"""GMUP on unannotated proteins: how many predictions it makes, where they fall, and what was found later."""

from typing import get_args

import numpy as np
import pandas as pd

from cafabench.datasets.split import Split
from cafabench.datasets.task import INTERACTIONS, Task
from cafabench.predictors.gmup.methods import candidates
from cafabench.predictors.gmup.nodes import Mode, variant_distances
from cafabench.report.figures import figure, plot_curve, style
from cafabench.studies import Report
from cafabench.studies.validation import LEVELS

IN_NETWORK = 0.7  # the precision that the paper asks for in its Fig. 5
_DRAWN = 10


def for_unannotated(task: Task) -> pd.DataFrame:
    """Both modes' predictions for proteins with no training annotation in the term's aspect."""
    rows = pd.concat(
        pd.DataFrame(task.compute(candidates, mode=mode, everyone=True)).assign(mode=mode) for mode in get_args(Mode)
    )
    part = task.ontology.aspect_of[rows["term"]]
    return rows.assign(aspect=task.ontology.aspect_names[rows["term"]])[~task.annotated[rows["protein"], part]]


def by_precision(report: Report, task: Task, predicted: pd.DataFrame) -> None:
    records, levels = [], np.linspace(0.1, 1, 46)
    with figure(
        report.folder / "fig4",
        get_args(Mode),
        "Unannotated proteins with a prediction",
        "Estimated precision",
        sharey=True,
    ) as panels:
        for panel, mode in zip(panels, get_args(Mode), strict=True):
            for at, aspect in enumerate(task.ontology.aspects):
                rows = predicted[(predicted["mode"] == mode) & (predicted["aspect"] == aspect)]
                best = rows.groupby("protein")["precision"].max()
                plot_curve(panel, at, aspect, [(best >= level).sum() for level in levels], levels)
                counts = {
                    f"at {level}": f"{(rows['precision'] >= level).sum():,} for {(best >= level).sum():,}"
                    for level in LEVELS
                }
                records.append(
                    {"mode": mode, "aspect": aspect, "unannotated": int((~task.annotated[:, at]).sum()), **counts}
                )
    report.add(
        "fig4", "Fig. 4: predictions, and the unannotated proteins they are for, by estimated precision", records
    )


def around(report: Report, task: Task, predicted: pd.DataFrame, term: int) -> None:
    """The proteins most surely predicted for a process, with the partners that are known to take part in it."""
    import networkx

    name, below = task.ontology.names[term], task.ontology.descendants(term)
    surest = predicted[predicted["term"].isin(below)].groupby("protein")["precision"].max().nlargest(_DRAWN)
    known, labels = set(task.propagated[:, [term]].nonzero()[0]), task.protein_table["name"].to_pylist()
    graph, records = networkx.Graph(), []
    for protein, precision in surest.items():
        links = {
            p: one.kind
            for one in reversed(task.networks)
            if one.kind in INTERACTIONS
            for p in one.matrix[[protein]].indices
            if p in known
        }
        graph.add_node(protein)
        graph.add_edges_from(
            (protein, partner, {"kind": links[partner]})
            for partner in sorted(links, key=lambda p: (links[p] != "physical", p))[:4]
        )
        sure = {"precision": precision, f"at least {IN_NETWORK}": "yes" if precision >= IN_NETWORK else "no"}
        records.append(
            {"protein": task.proteins[protein], "name": labels[protein], **sure, "known partners": len(links)}
        )
    graph.remove_nodes_from(list(networkx.isolates(graph)))
    with figure(
        report.folder / "fig5", [f"{name}: up to four known partners of each new protein"], "", "", height=5
    ) as (panel,):
        joined = networkx.Graph(graph)  # a weak tie between the new proteins keeps separate groups near each other
        joined.add_edges_from(
            ((a, b) for a in surest.index for b in surest.index if a < b and a in graph and b in graph), weight=3.0
        )
        place = networkx.kamada_kawai_layout(joined) if len(graph) else {}
        for kind, dashes in (("physical", "-"), ("complex", "--")):
            for a, b in (edge for edge in graph.edges if graph.edges[edge]["kind"] == kind):
                panel.plot(*zip(place[a], place[b], strict=True), dashes, color="#999999", linewidth=0.7, label=kind)
        for node, (x, y) in place.items():
            new = node in surest.index
            panel.plot(x, y, **style(int(new)) | {"linestyle": ""}, label="predicted" if new else "annotated")
            panel.annotate(
                labels[node] or task.proteins[node], (x, y), (0, 4), textcoords="offset points", ha="center", fontsize=6
            )
        panel.set_axis_off()
    report.add("fig5", f"Fig. 5: unannotated proteins predicted for {name}", records)


def against_later(report: Report, split: Split, predicted: pd.DataFrame) -> None:
    """The variant distance from each confident prediction to what its protein was found to do."""
    ontology, truth = split.ontology, split.table("truth").to_pandas()
    truth["aspect"] = ontology.aspect_names[truth["term"]]
    true_terms, frames = truth.groupby(["protein", "aspect"])["term"].agg(list), []
    for key, rows in predicted[predicted["precision"] >= LEVELS[1]].groupby(["protein", "aspect"]):
        if key in true_terms:
            frames.append(
                rows.assign(distance=variant_distances(ontology, np.array(true_terms[key]))[rows["term"]].clip(max=4))
            )
    if not frames:
        return
    found, records = pd.concat(frames), []
    with figure(
        report.folder / "later",
        [f"Estimated precision at least {level}" for level in LEVELS[1:]],
        "Variant distance",
        "Share",
        sharey=True,
    ) as panels:
        for panel, level in zip(panels, LEVELS[1:], strict=True):
            for at, mode in enumerate(get_args(Mode)):
                rows = found[(found["mode"] == mode) & (found["precision"] >= level)]
                counts = np.bincount(rows["distance"].astype(int), minlength=5)
                shares = dict(zip(("0", "1", "2", "3", "4+"), (counts / max(len(rows), 1)).tolist(), strict=True))
                panel.plot(list(shares), list(shares.values()), label=mode, **style(at))
                records.append({"mode": mode, "estimated at least": level, "predictions": len(rows), **shares})
    report.add("later", f"The distance from predictions to the truth of {split.name}", records)
