"""What a run found out about each method."""

from dataclasses import dataclass, field
from typing import Any

from cafabench.datasets.split import Split
from cafabench.metrics.protocols import Protocol
from cafabench.runner.methods import Method


@dataclass(frozen=True)
class Result:
    method: Method
    scores: list[dict[str, Any]]  # for each aspect and subset
    samples: dict[tuple[str, str], dict[str, Any]]
    curves: dict[tuple[str, str], dict[str, Any]]
    strata: list[dict[str, Any]]
    cost: dict[str, Any]  # time and memory, or a file's checksum


@dataclass(frozen=True)
class Outcome:
    split: Split
    protocol: Protocol
    seed: int
    resamples: int
    results: list[Result] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
