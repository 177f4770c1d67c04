"""Is the gain real? Paired differences between methods."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cafabench.datasets.catalog import load_split
from cafabench.metrics.bootstrap import holm, interval, p_value
from cafabench.metrics.protocols import Protocol, protocol_named
from cafabench.metrics.summary import CURVE_METRICS
from cafabench.runner.dispatch import Resources
from cafabench.runner.specs import flattened, resolve_methods
from cafabench.runtime.errors import InputError, MethodFailed
from cafabench.workflows.evaluation import evaluate_methods

if TYPE_CHECKING:
    import pandas as pd


def compare(
    *methods: Any,
    split: Any = "human",
    metric: str | None = None,
    subset: str | None = None,
    protocol: str | Protocol = "cafa",
    seed: int = 0,
    resamples: int = 10_000,
    jobs: int | None = None,
) -> pd.DataFrame:
    """The first method against each of the others, in each aspect.

    `difference` is the first one's score minus the other's, with its 95% interval. `p_corrected` allows, by Holm's
    method, for every row of the table.
    """
    import pandas as pd

    rules, chosen = protocol_named(protocol), resolve_methods(flattened(methods))
    if (metric := metric or rules.headline) not in CURVE_METRICS:
        raise InputError(f"Methods can be compared by {', '.join(CURVE_METRICS)}, not by {metric}.")
    if len(chosen) < 2:
        raise InputError("Name at least two different methods or files to compare.")
    outcome = evaluate_methods(chosen, load_split(split), rules, seed, Resources(jobs), resamples, [metric])
    if outcome.failed:
        raise MethodFailed(outcome.failed)
    first, *others = outcome.results
    subsets = list(dict.fromkeys(row["subset"] for row in first.scores))
    if (subset := subset or subsets[0]) not in subsets:
        raise InputError(f"{outcome.split.name} has no subset {subset}. It has {', '.join(subsets)}.")

    rows = []
    for other in others:
        for ours, theirs in zip(first.scores, other.scores, strict=True):
            if ours["subset"] == subset:
                key = ours["aspect"], subset
                differences = first.samples[key][metric] - other.samples[key][metric]
                low, high = interval(differences)
                names = {
                    "method": first.method.label,
                    "against": other.method.label,
                    "aspect": key[0],
                    "subset": subset,
                }
                scores = {"metric": metric, "n": ours["n"], "score": ours[metric], "against_score": theirs[metric]}
                rows.append(
                    names
                    | scores
                    | {"difference": ours[metric] - theirs[metric], "low": low, "high": high, "p": p_value(differences)}
                )
    table = pd.DataFrame(rows)
    return table.assign(p_corrected=holm(list(table["p"])), protocol=rules.name, split=outcome.split.name)
