"""What every form of the leaderboard shows: ranked rows with intervals, ties, notes and provenance."""

import platform
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from cafabench.datasets.dates import is_later
from cafabench.leaderboard.results import Outcome, Result
from cafabench.metrics.bootstrap import LEVEL, holm, interval, p_value
from cafabench.report import LABELS

LIBRARIES = ("cafabench", "numpy", "scipy", "numba", "pyarrow", "scikit-learn")
TIE_MARK, OUTSIDE_MARK = "≈", "†"


@dataclass(frozen=True)
class Board:
    outcome: Outcome

    def folder(self, out: Path) -> Path:
        """Another protocol's results never replace those of `cafa`."""
        name = self.outcome.protocol.name
        return out / self.outcome.split.name / ("" if name == "cafa" else name)

    @property
    def headline(self) -> str:
        return self.outcome.protocol.headline

    @property
    def title(self) -> str:
        return f"{self.outcome.split.name}, protocol {self.outcome.protocol.name}"

    @cached_property
    def aspects(self) -> list[str]:
        return list(dict.fromkeys(row["aspect"] for row in self.outcome.results[0].scores))

    @cached_property
    def subsets(self) -> list[str]:
        return list(dict.fromkeys(row["subset"] for row in self.outcome.results[0].scores))

    @cached_property
    def ranked(self) -> list[Result]:
        """By the headline score's mean over the aspects."""

        def mean(result: Result) -> float:
            return float(np.mean([row[self.headline] for row in result.scores if row["subset"] == self.subsets[0]]))

        return sorted(self.outcome.results, key=lambda result: (-round(mean(result), 9), result.method.label))

    def may_have_seen_answers(self, result: Result) -> bool:
        """Whether the method declares outside data that is undated, or newer than the split's training data."""
        method, t0 = result.method, self.outcome.split.manifest["t0"]
        if not (method.trained_on or method.trained_until):
            return False
        return not (t0 and method.trained_until) or is_later(method.trained_until, t0)

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """One for each method, aspect and subset. `tied` marks the best, and those that cannot be told from it."""
        about = {"protocol": self.outcome.protocol.name, "split": self.outcome.split.name}
        rows, groups = [], dict[tuple[str, str], list[Any]]()
        for result in self.ranked:
            for scores in result.scores:
                key = scores["aspect"], scores["subset"]
                rows.append({"method": result.method.label, **scores})
                for metric, samples in result.samples[key].items():
                    rows[-1][f"{metric}_low"], rows[-1][f"{metric}_high"] = interval(samples)
                rows[-1] |= {"tied": True, "newer_data": self.may_have_seen_answers(result), **about}
                groups.setdefault(key, []).append((rows[-1], result.samples[key][self.headline]))
        for group in groups.values():
            (_, best), *others = sorted(group, key=lambda member: -member[0][self.headline])
            for (row, _), p in zip(others, holm([p_value(best - samples) for _, samples in others]), strict=True):
                row["tied"] = p >= 1 - LEVEL
        return rows

    @cached_property
    def published(self) -> list[dict[str, Any]]:
        """Results from the literature. They are shown for comparison, and never returned as scores."""
        listed = self.outcome.split.manifest.get("published", []) if self.outcome.protocol.name == "cafa" else []
        return [
            {"method": f"{one['method']} (published)", "aspect": aspect, "subset": one["subset"], "fmax": fmax}
            for one in listed
            for aspect, fmax in one["scores"].items()
        ]

    @cached_property
    def strata(self) -> list[dict[str, Any]]:
        return [{"method": result.method.label, **row} for result in self.ranked for row in result.strata]

    def lines(self, subset: str) -> dict[str, dict[str, dict[str, Any]]]:
        """For one subset, each method's row in each aspect, best method first."""
        lines: dict[str, dict[str, dict[str, Any]]] = {}
        for row in (*self.rows, *self.published):
            if row["subset"] == subset:
                name = row["method"] + f" {OUTSIDE_MARK}" * row.get("newer_data", False)
                lines.setdefault(name, {})[row["aspect"]] = row
        return dict(sorted(lines.items(), key=lambda line: -round(self.mean(line[1]), 9)))

    def mean(self, line: dict[str, dict[str, Any]]) -> float:
        return float(np.mean([row[self.headline] for row in line.values()]))

    @cached_property
    def notes(self) -> list[str]:
        folds = len(self.outcome.split.folds)
        notes = [
            f"{TIE_MARK} marks the best {LABELS[self.headline]} of an aspect, and those not significantly below it."
        ]
        notes += [f"Scores are means over {folds} folds; ± is their standard deviation."] * (folds > 1)
        for result in self.ranked:
            if (one := result.method).trained_on or one.trained_until:
                flagged = self.may_have_seen_answers(result)
                risk = ", which may be newer than the split's training data" if flagged else ""
                date = f"until {one.trained_until}" if one.trained_until else "undated"
                data = f"{one.trained_on or 'outside data'} ({date})"
                notes.append(f"{f'{OUTSIDE_MARK} ' * flagged}{one.label} was trained on {data}{risk}.")
        return notes + list(self.outcome.split.manifest.get("notes", []))

    @cached_property
    def provenance(self) -> dict[str, Any]:
        manifest = self.outcome.split.manifest
        return {
            "split": {
                name: manifest.get(name)
                for name in ("name", "checksum", "t0", "t1", "ontology", "folds", "searches", "credit")
            },
            "protocol": asdict(self.outcome.protocol),
            "seed": self.outcome.seed,
            "resamples": self.outcome.resamples,
            "versions": {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}},
            "methods": {
                result.method.label: {
                    "file": result.method.origin or None,
                    "parameters": result.method.parameters,
                    "trained_on": result.method.trained_on,
                    "trained_until": result.method.trained_until,
                    **result.cost,
                }
                for result in self.ranked
            },
        }
