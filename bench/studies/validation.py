"""GMUP on proteins whose annotations are held out: its modes, categories, sources, settings and estimated precision."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from textwrap import fill
from typing import Any, get_args

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cafabench.datasets.split import Split
from cafabench.datasets.task import Task, incidence
from cafabench.predictors.gmup.learning import BALANCES, HIDDEN_SIZES, az, precision_sensitivity
from cafabench.predictors.gmup.methods import Examples, candidates
from cafabench.predictors.gmup.nodes import Mode, normal_nodes, offered
from cafabench.report.figures import figure, plot_curve, style
from cafabench.runtime.progress import progress
from cafabench.runtime.threads import in_order
from cafabench.studies import Records, Report

MODES = get_args(Mode)
CATEGORIES = {"BP": 14, "MF": 8, "CC": 5}  # as many as in the paper's Fig. 2
LEVELS = (0.3, 0.6, 0.8)


def _area(rows: pd.DataFrame, positives: int | None = None) -> float:
    """Az, with sensitivity as a share of `positives`, by default those among the rows."""
    right = rows["right"].to_numpy(float)
    return az(rows["output"].to_numpy(), right, 1 - right) * (right.sum() / positives if positives else 1)


@dataclass(frozen=True)
class Validation:
    split: Split
    folds: Sequence[int]
    seed: int
    jobs: int | None

    @cached_property
    def _task(self) -> Task:
        return self.split.task(0, self.seed)

    def _each_fold(self, label: str, work: Any) -> pd.DataFrame:
        frames = []
        with threadpool_limits(1), progress(label, len(self.folds)) as advance:
            for frame in in_order(
                lambda fold: work(self.split.task(fold, self.seed)).assign(fold=fold), self.folds, self.jobs
            ):
                frames.append(frame)
                advance(1)
        return pd.concat(frames, ignore_index=True)

    def _judged(self, task: Task, mode: Mode, **settings: Any) -> pd.DataFrame:
        """The targets' candidates in the aspects where they have a truth, each marked right or not."""
        ontology, truth = task.ontology, self.split.table("truth").to_pandas()
        true = ontology.propagate(incidence(truth["protein"], truth["term"], task.labels.shape)).sorted_indices()
        scored = np.zeros_like(task.annotated)
        scored[truth["protein"], ontology.aspect_of[truth["term"]]] = True
        rows = pd.DataFrame(candidates(task, mode, **settings))
        rows = rows[scored[rows["protein"], ontology.aspect_of[rows["term"]]]]
        right = true[rows["protein"].to_numpy(), rows["term"].to_numpy()] > 0 if len(rows) else []
        return rows.assign(mode=mode, aspect=ontology.aspect_names[rows["term"]], right=right)

    @cached_property
    def _rows(self) -> pd.DataFrame:
        return self._each_fold("Both modes", lambda task: pd.concat(self._judged(task, mode) for mode in MODES))

    def overall(self, codes: str) -> Records:
        areas = (
            self._rows.groupby(["mode", "aspect", "fold"]).apply(_area).groupby(["mode", "aspect"]).agg(["mean", "std"])
        )
        spread = {key: f"{mean:.3f}" + f" ± {sd:.3f}" * (len(self.folds) > 1) for key, (mean, sd) in areas.iterrows()}
        return [
            {"codes": codes, "mode": mode, **{a: spread.get((mode, a)) for a in self._task.ontology.aspects}}
            for mode in MODES
        ]

    def categories(self, report: Report) -> None:
        ontology, nodes = self._task.ontology, normal_nodes(self._task)
        right = (
            self._rows[(self._rows["mode"] == "normal") & self._rows["term"].isin(nodes)]
            .groupby(["aspect", "term"])["right"]
            .sum()
        )
        chosen = [
            (a, term) for a in right.index.unique("aspect") for term in right[a].nlargest(CATEGORIES.get(a, 9)).index
        ]
        # The paper singles out the ribosome, so its categories are shown whatever their size.
        named = [ontology.index[term] for term in ("GO:0003735", "GO:0030529") if term in ontology.index]
        chosen += [
            (list(ontology.aspects)[ontology.aspect_of[term]], term)
            for term in named
            if all(term != other for _, other in chosen)
        ]
        records, titles = [], [f"{aspect}: {ontology.names[term]}" for aspect, term in chosen]
        with figure(
            report.folder / "fig2", titles, "Sensitivity", "Precision", 4, 1.25, sharex=True, sharey=True
        ) as panels:
            for panel, title, (_, term) in zip(panels, titles, chosen, strict=True):
                under = self._rows[self._rows["term"].isin(ontology.descendants(term))]
                records.append({"category": title, "term": ontology.terms[term]})
                for at, mode in enumerate(MODES):
                    rows = under[under["mode"] == mode]
                    records[-1][mode] = _area(rows) if len(rows) else None
                    self._plot(panel, at, mode, rows)
                panel.set_title(fill(title, 34, max_lines=2, placeholder="…"), fontsize=6)
        report.add(
            "fig2", "Fig. 2: Az by category, over all folds", sorted(records, key=lambda row: -(row["normal"] or 0))
        )

    @staticmethod
    def _plot(panel: Any, at: int, label: str, rows: pd.DataFrame, positives: int | None = None) -> None:
        right = rows["right"].to_numpy(float)
        _, precision, sensitivity = precision_sensitivity(rows["output"].to_numpy(), right, 1 - right)
        points = np.unique(np.searchsorted(sensitivity, np.linspace(0.01, 1, 100)))
        points = points[points < len(sensitivity)]
        plot_curve(
            panel, at, label, sensitivity[points] * (right.sum() / positives if positives else 1), precision[points]
        )
        panel.set(xlim=(0, 1), ylim=(0, 1.02))

    def sources(self, report: Report) -> None:
        """Sensitivity is a share of what all sources together could find, so a small source gets a small Az."""
        names = [network.name for network in self._task.networks]
        alone = self._each_fold(
            "Sources",
            lambda task: pd.concat(self._judged(task, "normal", sources=name).assign(source=name) for name in names),
        )
        together = self._rows[self._rows["mode"] == "normal"]
        rows, positives = (
            pd.concat([together.assign(source="all sources"), alone]),
            together.groupby("aspect")["right"].sum(),
        )
        aspects = [aspect for aspect in self._task.ontology.aspects if aspect in positives]
        records: Records = []
        with figure(
            report.folder / "fig3",
            [*names, "all sources"],
            "Sensitivity",
            "Precision",
            5,
            1.4,
            sharex=True,
            sharey=True,
        ) as panels:
            for panel, name in zip(panels, [*names, "all sources"], strict=True):
                records.append({"source": name})
                for at, aspect in enumerate(aspects):
                    ours = rows[(rows["source"] == name) & (rows["aspect"] == aspect)]
                    records[-1][aspect] = _area(ours, positives[aspect])
                    self._plot(panel, at, aspect, ours, positives[aspect])
                panel.title.set_fontsize(7)
        report.add(
            "fig3",
            "Fig. 3: Az of each source alone, normal mode",
            sorted(records, key=lambda row: -sum(row[a] for a in aspects)),
        )

    def settings(self, report: Report, full: bool) -> None:
        """One setting at a time around the defaults, judged on held-out training proteins as a search would."""
        sizes, balances = (HIDDEN_SIZES, (1, *BALANCES)) if full else ((4, 8, 16), (2, 8, 64))
        grid = [("hidden", size, size, 2) for size in sizes] + [("balance", factor, 8, factor) for factor in balances]

        def work(task: Task) -> pd.DataFrame:
            rows = []
            for at, aspect in enumerate(task.ontology.aspects):
                examples = Examples.of(task, task.networks, offered(task, "normal"), at, task.target_rows[:0])
                areas = {
                    pair: examples.outputs("network", *pair, self.seed)[0] for pair in {point[2:] for point in grid}
                }
                rows += [
                    {"setting": point[0], "value": point[1], "aspect": aspect, "az": areas[point[2:]]} for point in grid
                ]
            return pd.DataFrame(rows)

        table = self._each_fold("Settings", work).pivot_table("az", ["setting", "value"], "aspect", sort=False)
        table = table.sort_index()
        with figure(report.folder / "settings", ["Hidden units", "Balance factor"], "", "Az", sharey=True) as panels:
            for panel, setting in zip(panels, ("hidden", "balance"), strict=True):
                for at, aspect in enumerate(table.columns):
                    panel.plot(
                        table.loc[setting].index.astype(str),
                        table.loc[setting][aspect],
                        label=f" {aspect}",
                        **style(at),
                    )
        report.add(
            "settings", "Az on held-out training proteins by hidden size and balance, normal mode", table.reset_index()
        )

    def calibration(self, report: Report) -> None:
        """A curve gives the precision of all predictions above an output, so that is what is compared."""
        records = []
        for (mode, aspect), rows in self._rows.groupby(["mode", "aspect"], sort=False):
            for level in LEVELS:
                if len(sure := rows[rows["precision"] >= level]):
                    near = rows[(rows["precision"] - level).abs() <= 0.05]
                    observed = {"observed": float(sure["right"].mean()), "gap": float(sure["right"].mean() - level)}
                    marginal = {"observed within 0.05 of the level": float(near["right"].mean()) if len(near) else None}
                    records.append(
                        {
                            "mode": mode,
                            "aspect": aspect,
                            "estimated at least": level,
                            "predictions": len(sure),
                            **observed,
                            **marginal,
                        }
                    )
        report.add("precision", "Estimated against observed precision", records)
