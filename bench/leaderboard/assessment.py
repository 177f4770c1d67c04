"""From a method's predictions to all that is reported about it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from cafabench.datasets.split import Split
from cafabench.leaderboard import assessor
from cafabench.leaderboard.records import Assessment, Cell
from cafabench.metrics.protocols import Protocol
from cafabench.runtime import fingerprint, store
from cafabench.runtime.cache import digest


@dataclass(frozen=True)
class Assessor:
    split: Split
    protocol: Protocol
    resamples: int = 0
    metrics: Sequence[str] = ()
    stratified: bool = False
    jobs: int | None = None

    @classmethod
    def for_leaderboard(cls, split: Split, protocol: Protocol, resamples: int, jobs: int | None = None) -> "Assessor":
        metrics = list(dict.fromkeys([protocol.headline, "fmax", "wfmax", "smin"]))
        return cls(split, protocol, resamples, metrics, True, jobs)

    @cached_property
    def _inner(self) -> assessor.Assessor:
        return assessor.Assessor(self.split, self.protocol, 0, self.resamples, self.metrics, self.stratified, self.jobs)

    def assess(self, predictions: Callable[[int], Any], cache: tuple[Path, Sequence[str]] | None = None) -> Assessment:
        if cache:
            settings = self.split.checksum, asdict(self.protocol), self.resamples, self.metrics, self.stratified
            key = digest(cache[1], settings, fingerprint.environment())
            parts = store.remembered(cache[0] / key, lambda: self._inner.assess(predictions))
        else:
            parts = self._inner.assess(predictions)
        values = {
            Cell(row["aspect"], row.get("subset", "all"), row.get("kind", ""), row.get("stratum", "")): {
                name: value for name, value in row.items() if name not in Cell._fields
            }
            for row in parts["scores"] + parts["strata"]
        }
        deviations = {
            Cell(*key): {metric: samples - values[Cell(*key)][metric] for metric, samples in metrics.items()}
            for key, metrics in parts["samples"].items()
        }
        return Assessment(values, {}, deviations, "", {Cell(*key): curve for key, curve in parts["curves"].items()})

    def headline(self, assessment: Assessment) -> float:
        rows = assessment.scores
        return float(np.mean([row[self.protocol.headline] for row in rows if row["subset"] == rows[0]["subset"]]))

    def best(self, assessments: Mapping[str, Assessment]) -> str:
        choose = min if self.protocol.headline == "smin" else max
        return choose(assessments, key=lambda label: self.headline(assessments[label]))


def over_seeds(assessments: Sequence[Assessment]) -> Assessment:
    if len(assessments) == 1:
        return assessments[0]
    values = {cell: assessor._over_folds([each.values[cell] for each in assessments]) for cell in assessments[0].values}
    for numbers in values.values():
        numbers["seeds"] = numbers.pop("folds")
    return replace(assessments[0], values=values)
