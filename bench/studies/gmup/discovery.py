"""GMUP on unannotated proteins: how many predictions it makes, where they fall, and what was found later.

These are the paper's experiments, so they select predictions by its estimate, the cumulative precision.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from cafabench.datasets.split import Split
from cafabench.datasets.task import Task
from cafabench.predictors.gmup.nodes import MODES, named_nodes, variant_distances
from cafabench.report.figures import figure, plot_curve, style
from cafabench.studies.gmup.database import all_predictions
from cafabench.studies.gmup.neighbourhood import draw_neighbourhood, known_partners
from cafabench.studies.gmup.validation import LEVELS
from cafabench.studies.report import Record, Table

DISTANCES = ("0", "1", "2", "3", "4+")
_LISTED = 5  # categories of each aspect
_DRAWN = 10  # proteins around a process


@dataclass(frozen=True)
class Discovery:
    split: Split
    task: Task
    predicted: pd.DataFrame  # for proteins with no training annotation in the term's aspect
    folder: Path  # for the figures

    @classmethod
    def of(cls, split: Split, seed: int, folder: Path) -> "Discovery":
        task = split.task(seed=seed)
        rows = pd.concat(rows[rows["unannotated"]] for rows in all_predictions(task))
        return cls(split, task, rows.assign(aspect=task.ontology.aspect_names[rows["term"]]), folder)

    def fig4(self) -> Table:
        """The paper's Fig. 4A."""
        records: list[Record] = []
        levels = np.linspace(0.1, 1, 46)
        axes = "Unannotated proteins with a prediction", "Cumulative precision"
        with figure(self.folder / "fig4", MODES, *axes, sharey=True) as panels:
            for panel, mode in zip(panels, MODES, strict=True):
                for position, aspect in enumerate(self.task.ontology.aspects):
                    rows = self.predicted[(self.predicted["mode"] == mode) & (self.predicted["aspect"] == aspect)]
                    estimates = rows["cumulative_precision"]
                    surest = estimates.groupby(rows["protein"].to_numpy()).max()
                    plot_curve(panel, position, aspect, [(surest >= level).sum() for level in levels], levels)
                    counts = {
                        f"at {level}": f"{(estimates >= level).sum():,} for {(surest >= level).sum():,}"
                        for level in LEVELS
                    }
                    unannotated = int((~self.task.annotated[:, position]).sum())
                    records.append({"mode": mode, "aspect": aspect, "unannotated": unannotated, **counts})
        caption = f"On {self.split.name}: how many predictions reach a cumulative precision, and for how many proteins."
        return Table("fig4", "Fig. 4A: predictions for unannotated proteins", caption, records, has_figure=True)

    def fig4_by_category(self) -> Table:
        """The paper's Fig. 4B."""
        normal = self.predicted[self.predicted["mode"] == "normal"]
        reaching = normal.assign(**{f"at {level}": normal["cumulative_precision"] >= level for level in LEVELS})
        counts = reaching.groupby(["aspect", "term"])[[f"at {level}" for level in LEVELS]].sum()
        ranked = counts.sort_values(["aspect", f"at {LEVELS[0]}"], ascending=False)
        records: list[Record] = [
            {"aspect": aspect, "category": self.task.ontology.names[term], **reached}
            for (aspect, term), reached in ranked.groupby("aspect").head(_LISTED).to_dict("index").items()
        ]
        caption = "The normal-mode nodes with the most predictions, by their cumulative precision."
        return Table("fig4-categories", "Fig. 4B: those predictions by category", caption, records)

    def fig5(self, process: int) -> Table:
        """The proteins most surely predicted for a process, with the partners that are known to take part in it."""
        task, name = self.task, self.task.ontology.names[process]
        inside = self.predicted[self.predicted["term"].isin(task.ontology.descendants(process))]
        surest = inside.groupby("protein")[["cumulative_precision", "precision"]].max()
        surest = surest.nlargest(_DRAWN, "cumulative_precision")
        partners = {protein: known_partners(task, protein, process) for protein in surest.index}
        draw_neighbourhood(
            self.folder / "fig5", f"{name}: up to four known partners of each new protein", task, partners
        )
        records: list[Record] = [
            {
                "protein": task.proteins[protein],
                "name": task.protein_table["name"][protein].as_py(),
                "cumulative precision": estimates["cumulative_precision"],
                "precision": estimates["precision"],
                "known partners": len(partners[protein]),
            }
            for protein, estimates in surest.iterrows()
        ]
        caption = "The surest predictions. The paper draws those with a cumulative precision of 0.7 or more."
        return Table("fig5", f"Fig. 5: unannotated proteins predicted for {name}", caption, records, has_figure=True)

    @cached_property
    def _with_distances(self) -> pd.DataFrame:
        """The confident predictions whose protein gained a truth in their aspect, with their distance from it."""
        ontology, truth = self.split.ontology, self.split.table("truth").to_pandas()
        true_terms = truth.groupby(["protein", ontology.aspect_names[truth["term"]]])["term"].agg(list)
        confident = self.predicted[self.predicted["cumulative_precision"] >= LEVELS[1]]
        measured = [
            rows.assign(distance=variant_distances(ontology, np.array(true_terms[key]))[rows["term"]])
            for key, rows in confident.groupby(["protein", "aspect"])
            if key in true_terms
        ]
        return pd.concat(measured) if measured else confident.iloc[:0].assign(distance=0.0)

    def later(self) -> Table:
        """The variant distance from each confident prediction to what its protein was found to do."""
        records: list[Record] = []
        measured = self._with_distances
        titles = [f"Cumulative precision at least {level}" for level in LEVELS[1:]]
        with figure(self.folder / "later", titles, "Variant distance", "Share", sharey=True) as panels:
            for panel, level in zip(panels, LEVELS[1:], strict=True):
                for series, mode in enumerate(MODES):
                    rows = measured[(measured["mode"] == mode) & (measured["cumulative_precision"] >= level)]
                    distances = rows["distance"].clip(upper=len(DISTANCES) - 1).astype(int)
                    shares = np.bincount(distances, minlength=len(DISTANCES)) / max(len(rows), 1)
                    panel.plot(DISTANCES, shares, label=mode, **style(series))
                    by_distance = dict(zip(DISTANCES, shares.tolist(), strict=True))
                    expected = rows["precision"].mean() if len(rows) else None
                    about = {"mode": mode, "at least": level, "predictions": len(rows), "mean precision": expected}
                    records.append({**about, **by_distance})
        caption = (
            "The predictions that reach a cumulative precision, the mean of their own precision, and their shares by "
            f"the distance to the truth of {self.split.name}. Distance 0 is right."
        )
        return Table("later", "Predictions against later annotations", caption, records, has_figure=True)

    def later_by_category(self) -> Table:
        ontology, measured = self.split.ontology, self._with_distances
        normal = measured[measured["mode"] == "normal"]

        def confirmed(category: str, rows: pd.DataFrame) -> Record:
            distances = {level: rows.loc[rows["cumulative_precision"] >= level, "distance"] for level in LEVELS[1:]}
            counts = {f"at {level}": f"{(sure == 0).sum():,} of {len(sure):,}" for level, sure in distances.items()}
            return {"category": category, **counts}

        records = [confirmed(ontology.names[term], normal[normal["term"] == term]) for term in named_nodes(ontology)]
        records.append(confirmed("all nodes", normal))
        caption = "How many of the normal-mode predictions that reach a cumulative precision were confirmed."
        return Table("later-categories", "The same for the categories that the paper names", caption, records)
