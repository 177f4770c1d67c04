"""GMUP on proteins whose annotations are held out: its modes, categories, sources, settings and estimated precision."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.networks import incidence
from cafabench.datasets.split import Split
from cafabench.datasets.task import Task
from cafabench.predictors.gmup.candidates import BALANCE, HIDDEN, Examples, candidates, chosen_sources, is_carried
from cafabench.predictors.gmup.learning import BALANCES, HIDDEN_SIZES
from cafabench.predictors.gmup.nodes import MODES, named_nodes, offered
from cafabench.predictors.gmup.precision import Curve
from cafabench.report.figures import figure, plot_curve, style
from cafabench.runtime.progress import progress
from cafabench.runtime.threads import in_order
from cafabench.studies.report import Record, Table

CATEGORIES = {"BP": 14, "MF": 8, "CC": 5}  # as many as in the paper's Fig. 2
LEVELS = (0.3, 0.6, 0.8)  # of precision, at which the paper reports
SETTINGS_FOLDS = 5  # each trains eleven networks an aspect, which is most of the study's work
ALL_SOURCES = "all sources"


@dataclass(frozen=True)
class Fold:
    task: Task
    truth: csr_array  # proteins by terms, propagated

    def judged(self, protein: Ints, term: Ints, **columns: Floats) -> pd.DataFrame:
        """Those candidates whose protein is a target with a truth in their aspect, each marked right or not."""
        ontology = self.task.ontology
        has_truth = np.zeros_like(self.task.annotated)
        for aspect, terms in enumerate(ontology.aspects.values()):
            has_truth[self.task.target_rows, aspect] = self.truth[self.task.target_rows][:, terms].sum(axis=1) > 0
        aspect = pd.Categorical.from_codes(ontology.aspect_of[term], list(ontology.aspects))
        rows = pd.DataFrame({"protein": protein, "term": term, "aspect": aspect, **columns})
        rows = rows[has_truth[protein, ontology.aspect_of[term]]]
        return rows.assign(right=is_carried(self.truth, rows["protein"].to_numpy(), rows["term"].to_numpy()))


@dataclass(frozen=True)
class Validation:
    split: Split
    folds: Sequence[int]
    seed: int
    folder: Path  # for the figures

    def _each_fold(self, label: str, work: Callable[[Fold], Iterable[pd.DataFrame]]) -> pd.DataFrame:
        table, ontology = self.split.table("truth"), self.split.ontology
        shape = len(self.split.proteins), len(ontology)
        truth = ontology.propagate(incidence(table["protein"].to_numpy(), table["term"].to_numpy(), shape))
        truth.sort_indices()

        def in_fold(fold: int) -> pd.DataFrame:
            return pd.concat(work(Fold(self.split.task(fold, self.seed), truth))).assign(fold=fold)

        frames = []
        with threadpool_limits(1), progress(label, len(self.folds)) as advance:
            for frame in in_order(in_fold, self.folds):
                frames.append(frame)
                advance(1)
        return pd.concat(frames, ignore_index=True)

    @cached_property
    def _predictions(self) -> pd.DataFrame:
        """Both modes' candidates in every fold, with the columns of `Candidates` and aspect, right, mode and fold."""

        def both_modes(fold: Fold) -> Iterator[pd.DataFrame]:
            for mode in MODES:
                yield fold.judged(**candidates(fold.task, mode)._asdict()).assign(mode=mode)

        return self._each_fold("Both modes", both_modes)

    def az_by_fold(self) -> pd.Series:
        """Indexed by mode, aspect and fold."""
        groups = self._predictions.groupby(["mode", "aspect", "fold"], observed=True)
        return groups[["output", "right"]].apply(lambda rows: _curve(rows).az)

    def categories(self) -> Table:
        """The paper's Fig. 2."""
        ontology, chosen = self.split.ontology, self._largest_categories()
        titles = [f"{ontology.aspect_names[term]}: {ontology.names[term]}" for term in chosen]
        records: list[Record] = []
        grid = figure(self.folder / "fig2", titles, "Sensitivity", "Precision", 4, 1.25, sharex=True, sharey=True)
        with grid as panels:
            for panel, title, term in zip(panels, titles, chosen, strict=True):
                inside = self._predictions[self._predictions["term"].isin(ontology.descendants(term))]
                curves: dict[str, Curve] = {mode: _curve(inside[inside["mode"] == mode]) for mode in MODES}
                _plot(panel, curves)
                panel.set_title(fill(title, 34, max_lines=2, placeholder="…"), fontsize=6)
                records.append({"category": title, "term": ontology.terms[term], **_areas(curves)})
        caption = "Over all folds, for the categories that the paper names and the nodes with most right candidates."
        return Table("fig2", "Fig. 2: Az by category", caption, _best_first(records, ["normal"]), has_figure=True)

    def _largest_categories(self) -> list[int]:
        """In each aspect, the named nodes and then those with the most right candidates."""
        normal = self._predictions[self._predictions["mode"] == "normal"]
        nodes = normal.groupby(["aspect", "term"], observed=True)["right"].sum().reset_index()
        nodes["named"] = nodes["term"].isin(named_nodes(self.split.ontology))
        ranked = nodes.sort_values(["named", "right"], ascending=False).groupby("aspect", observed=True)["term"]
        return [term for aspect, terms in ranked for term in terms[: CATEGORIES.get(aspect, CATEGORIES["BP"])]]

    def sources(self) -> tuple[Table, Table]:
        """The paper's Fig. 3, and the same with one denominator for the sensitivity of all sources."""

        def each_alone(fold: Fold) -> Iterator[pd.DataFrame]:
            task, offers = fold.task, offered(fold.task, "normal")
            for network in chosen_sources(task, "all"):
                for aspect in task.ontology.aspects:
                    examples = Examples.of(task, [network], offers, aspect, task.target_rows)
                    output = examples.outputs("network", HIDDEN, BALANCE, self.seed)
                    judged = fold.judged(examples.vectors.protein, examples.vectors.term, output=output)
                    yield judged[["aspect", "output", "right"]].assign(source=network.name)

        together = self._predictions[self._predictions["mode"] == "normal"]
        by_source = dict(iter(self._each_fold("Sources", each_alone).groupby("source", sort=False)))
        by_source[ALL_SOURCES] = together
        positives = together.groupby("aspect", observed=True)["right"].sum().to_dict()

        def table(name: str, title: str, caption: str, denominators: Mapping[str, int | None]) -> Table:
            records: list[Record] = []
            titles = list(by_source)
            grid = figure(self.folder / name, titles, "Sensitivity", "Precision", 5, 1.4, sharex=True, sharey=True)
            with grid as panels:
                for panel, (source, rows) in zip(panels, by_source.items(), strict=True):
                    curves = {
                        aspect: _curve(rows[rows["aspect"] == aspect], denominator)
                        for aspect, denominator in denominators.items()
                    }
                    _plot(panel, curves)
                    panel.title.set_fontsize(7)
                    records.append({"source": source, **_areas(curves)})
            return Table(name, title, caption, _best_first(records, list(denominators)), has_figure=True)

        own = "Sensitivity is a share of the source's own right candidates, so Az says how reliable the source is."
        shared = "Sensitivity is a share of the right candidates of all sources, so Az says how much the source finds."
        return (
            table("fig3-own", "Fig. 3: Az of each source alone, normal mode", own, dict.fromkeys(positives)),
            table("fig3", "Az of each source alone, with one denominator for all", shared, positives),
        )

    def settings(self, full: bool) -> Table:
        """One setting at a time around the defaults, judged on held-out training proteins as a search would."""
        sizes, balances = (HIDDEN_SIZES, (1, *BALANCES)) if full else ((4, 8, 16), (2, 8, 64))
        grid = {("hidden", size): (size, BALANCE) for size in sizes}
        grid |= {("balance", factor): (HIDDEN, factor) for factor in balances}

        def each_setting(fold: Fold) -> Iterator[pd.DataFrame]:
            task, offers = fold.task, offered(fold.task, "normal")
            for aspect in task.ontology.aspects:
                examples = Examples.of(task, task.networks, offers, aspect, targets=np.zeros(0, int))
                az = {pair: examples.az(examples.outputs("network", *pair, self.seed)) for pair in set(grid.values())}
                rows = [(setting, value, aspect, az[pair]) for (setting, value), pair in grid.items()]
                yield pd.DataFrame(rows, columns=["setting", "value", "aspect", "az"])

        first_folds = replace(self, folds=self.folds[:SETTINGS_FOLDS])
        areas = first_folds._each_fold("Settings", each_setting)
        means = areas.pivot_table("az", ["setting", "value"], "aspect", sort=False)
        means = means.loc[list(grid)]
        with figure(self.folder / "settings", ["Hidden units", "Balance factor"], "", "Az", sharey=True) as panels:
            for panel, setting in zip(panels, ("hidden", "balance"), strict=True):
                for series, (aspect, az) in enumerate(means.loc[setting].items()):
                    panel.plot(az.index.astype(str), az, label=f" {aspect}", **style(series))
        caption = (
            f"Normal mode, on the held-out training proteins of {len(first_folds.folds)} fold(s). "
            "A balance of 1 is none, and is our addition: the paper's factors start at 2."
        )
        records = means.reset_index().to_dict("records")
        return Table("settings", "Az by hidden size and balance", caption, records, has_figure=True)

    def calibration(self) -> Table:
        """Each estimate against what it claims to be, and the paper's against what a reader may take it for."""
        records: list[Record] = []
        for (mode, aspect), rows in self._predictions.groupby(["mode", "aspect"], observed=True, sort=False):
            for level in LEVELS:
                near = rows[(rows["precision"] - level).abs() <= 0.05]
                near_cumulative = rows[(rows["cumulative_precision"] - level).abs() <= 0.05]
                records.append(
                    {
                        "mode": mode,
                        "aspect": aspect,
                        "level": level,
                        "predictions near it": len(near),
                        "precision near it": _share_right(near),
                        "cumulative near it": _share_right(near_cumulative),
                        "cumulative at least it": _share_right(rows[rows["cumulative_precision"] >= level]),
                    }
                )
        caption = (
            "The share that is right of the predictions whose own precision is within 0.05 of a level, of those whose "
            "cumulative precision is, and of all whose cumulative precision reaches the level."
        )
        return Table("precision", "Estimated against observed precision", caption, records)


def modes(az_by_codes: Mapping[str, pd.Series]) -> Table:
    """From `Validation.az_by_fold`, for each choice of evidence codes."""

    def spread(az: pd.Series) -> str:
        return f"{az.mean():.3f} ± {az.std():.3f}" if len(az) > 1 else f"{az.mean():.3f}"

    records: list[Record] = []
    for codes, az in az_by_codes.items():
        cells = az.groupby(["mode", "aspect"], observed=True).agg(spread)
        aspects = cells.index.unique("aspect")
        records += [
            {"codes": codes, "mode": mode, **{aspect: cells.get((mode, aspect)) for aspect in aspects}}
            for mode in MODES
        ]
    caption = "Az is the area under the precision-sensitivity curve: its mean and standard deviation over folds."
    return Table("modes", "Az of each mode, by evidence codes", caption, records)


def _curve(rows: pd.DataFrame, positives: int | None = None) -> Curve:
    return Curve.of(rows["output"].to_numpy(), rows["right"].to_numpy(), positives)


def _areas(curves: Mapping[str, Curve]) -> Record:
    return {label: curve.az for label, curve in curves.items()}


def _share_right(rows: pd.DataFrame) -> float | None:
    return float(rows["right"].mean()) if len(rows) else None


def _best_first(records: list[Record], columns: list[str]) -> list[Record]:
    return sorted(records, key=lambda record: -sum(float(record[column] or 0) for column in columns))


def _plot(panel: Axes, curves: Mapping[str, Curve]) -> None:
    """At most a hundred points of each curve."""
    for series, (label, curve) in enumerate(curves.items()):
        points = np.unique(np.searchsorted(curve.sensitivity, np.linspace(0.01, 1, 100)))
        points = points[points < len(curve.sensitivity)]
        plot_curve(panel, series, label, curve.sensitivity[points], curve.precision[points])
    panel.set(xlim=(0, 1), ylim=(0, 1.02))
