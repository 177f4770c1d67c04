"""Named sets of scoring rules. They are data; one engine follows them all."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, cast, get_args, get_type_hints

import numpy as np

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.ontology import Spellings
from cafabench.metrics.table import Metric, metric_named
from cafabench.runtime.errors import InputError

MIN_STEP = 1e-6
ALL = "all"
"""The subset that holds every benchmark protein, and the aspect that pools the others."""

Average = Literal["macro", "micro"]
Norm = Literal["cafa", "pred", "gt"]
Propagation = Literal["max", "fill"]
Cell = tuple[str, str]
"""An aspect and a subset."""


class Thresholds(NamedTuple):
    reported: Floats
    cutoffs: Floats  # the lowest score that passes each

    def take(self, positions: Ints | list[int]) -> "Thresholds":
        return Thresholds(self.reported[positions], self.cutoffs[positions])


@dataclass(frozen=True)
class Protocol:
    """A set of scoring rules. `protocol_named` gives the named ones, and changes their rules."""

    name: str
    spellings: Spellings = "replaced"
    propagation: Propagation = "max"
    roots: bool = False  # whether root terms are scored
    step: float | Literal["exact"] = 0.01
    max_terms: int | None = None  # per protein and aspect, stop reading once one more term than this has a score
    norm: Norm = "cafa"  # divide by covered proteins: only precision, everything (pred) or nothing (gt)
    average: Average = "macro"  # what `fmax` and `wfmax` report
    pooled: bool = False  # score all aspects as one, on no-knowledge targets
    cafaeval: bool = False  # cafaeval's thresholds, and its rules for which proteins and thresholds count
    headline: str = "fmax"  # the metric that ranks methods
    subsets_apart: bool = False  # each knowledge subset is a benchmark of its own, and the headline is their mean

    def __post_init__(self) -> None:
        metric_named(self.headline)
        if self.step != "exact" and not (isinstance(self.step, float) and MIN_STEP <= self.step < 1):
            raise InputError(f"The step must be `exact` or lie between {MIN_STEP:g} and 1, not {self.step}.")
        if self.max_terms is not None and self.max_terms < 0:
            raise InputError(f"The number of terms to read cannot be {self.max_terms}.")
        for rule in ("spellings", "propagation", "norm", "average"):
            if getattr(self, rule) not in (choices := get_args(_TYPES[rule])):
                raise InputError(f"{getattr(self, rule)!r} is no {rule}. Choose one of {', '.join(choices)}.")

    @property
    def metric(self) -> Metric:
        """The metric that ranks methods."""
        return metric_named(self.headline)

    def headline_shares(self, cells: Iterable[Cell]) -> dict[Cell, float]:
        """The cells that enter the headline figure, each with its share of it. The shares add up to 1.

        The figure is the mean over the aspects of the whole benchmark. With `subsets_apart`, it is the mean over the
        subsets of each one's mean over its aspects.
        """
        aspects_of: dict[str, list[str]] = {}
        for aspect, subset in cells:
            aspects_of.setdefault(subset, []).append(aspect)
        apart = [subset for subset in aspects_of if subset != ALL]
        subsets = apart if apart and (self.subsets_apart or ALL not in aspects_of) else list(aspects_of.keys() & {ALL})
        return {
            (aspect, subset): 1 / len(subsets) / len(aspects_of[subset])
            for subset in subsets
            for aspect in aspects_of[subset]
        }

    def headline_figure(self, rows: Iterable[Mapping[str, object]], metric: Metric | None = None) -> float | None:
        """The one figure that ranks a method, from its score rows; or the same mean of another `metric`.

        It is None if a cell that enters it has no value.

        >>> cells = [("MF", "all", 0.5), ("MF", "no-knowledge", 0.75), ("MF", "partial-knowledge", 0.125)]
        >>> rows = [{"aspect": aspect, "subset": subset, "wfmax": value} for aspect, subset, value in cells]
        >>> protocol_named("kaggle").headline_figure(rows), protocol_named("cafa6").headline_figure(rows)
        (0.5, 0.4375)
        """
        values = {cast(Cell, (row["aspect"], row["subset"])): (metric or self.metric).of(row) for row in rows}
        shares = self.headline_shares(values)
        terms = [share * value for cell, share in shares.items() if (value := values[cell]) is not None]
        return sum(terms) if terms and len(terms) == len(shares) else None

    def thresholds(self, scores: Callable[[], Floats] = lambda: np.empty(0)) -> Thresholds:
        """The thresholds at which `scores` are tallied. Only `exact` asks for them."""
        if self.step == "exact":
            distinct = np.unique(scores()).astype(float)
            distinct = distinct[distinct > 0] if distinct.any() else np.ones(1)
            return Thresholds(distinct, distinct)
        if self.cafaeval:
            drifting = np.arange(self.step, 1, self.step)
            return Thresholds(drifting, drifting)
        decimals = np.round(np.arange(1, int(1 / self.step + 1e-9) + 1) * self.step, 12)
        # Compare as 32-bit floats do: 0.06 stored as one is 0.0599999987, and must still pass 0.06.
        single = decimals.astype(np.float32)
        return Thresholds(decimals, (single.astype(float) + np.nextafter(single, np.float32(0))) / 2)

    def require_passing(self, highest: float, name: str) -> None:
        """Refuse predictions whose `highest` score is above 0 but passes no threshold, rather than score them 0."""
        if self.step != "exact" and 0 < highest < self.thresholds().cutoffs[0]:
            raise InputError(
                f"Every score of {name} lies below the first threshold, {self.step:g}: the highest is {highest:g}. "
                "Rescale the scores, or score them with the step `exact`."
            )


_TYPES = get_type_hints(Protocol)
_CAFAEVAL = Protocol("cafaeval", spellings="alternative", roots=True, cafaeval=True)
_KAGGLE = replace(_CAFAEVAL, name="kaggle", propagation="fill", step=0.001, max_terms=500, headline="wfmax")
PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol("cafa"),
        _CAFAEVAL,
        _KAGGLE,
        replace(_KAGGLE, name="cafa6", subsets_apart=True),
        replace(_CAFAEVAL, name="lafa", propagation="fill", roots=False, headline="wfmax_micro", subsets_apart=True),
        Protocol("smiss", roots=True, average="micro", pooled=True),
    )
}


def protocol_named(
    protocol: str | Protocol | None = None,
    default: str | None = None,
    *,
    step: float | str | None = None,
    average: Average | None = None,
    propagation: Propagation | None = None,
    roots: bool | None = None,
    max_terms: int | None = None,
    norm: Norm | None = None,
    headline: str | None = None,
    spellings: Spellings | None = None,
    pooled: bool | None = None,
    cafaeval: bool | None = None,
) -> Protocol:
    """A named protocol, with some of its rules changed. Its name then says how it differs.

    Args:
        protocol: A name in `PROTOCOLS`, or a protocol. None means `default`.
        default: A split's own protocol. None means `cafa`.
        step: The step between thresholds, or `exact` for every distinct score.
        average: Whether `fmax` and `wfmax` average over proteins (`macro`) or sum their counts (`micro`).
        propagation: Whether a term takes its descendants' highest score (`max`), or only if it has none (`fill`).
        roots: Whether root terms are scored.
        max_terms: The limit on the terms that are read for each protein and aspect.
        norm: What is averaged over the proteins with a prediction alone: precision (`cafa`), all (`pred`), none (`gt`).
        headline: The metric that ranks methods.
        spellings: Which ids stand for a term: its own (`live`), `alternative` ones too, or `replaced` ones too.
        pooled: Whether all aspects are scored as one.
        cafaeval: Whether to follow cafaeval's thresholds, and its rules for which proteins count.

    >>> protocol_named(None, default="lafa").name
    'lafa'
    >>> protocol_named("cafa", step="exact", roots=False).name
    'cafa[step=exact]'
    """
    chosen = protocol or default or "cafa"
    if isinstance(chosen, str) and chosen not in PROTOCOLS:
        raise InputError(f"There is no protocol called {chosen!r}. Choose one of {', '.join(PROTOCOLS)}.")
    base = PROTOCOLS[chosen] if isinstance(chosen, str) else chosen
    rules: dict[str, Any] = {
        "roots": roots,
        "norm": norm,
        "propagation": propagation,
        "step": _parsed_step(step),
        "average": average,
        "max_terms": max_terms,
        "headline": headline,
        "spellings": spellings,
        "pooled": pooled,
        "cafaeval": cafaeval,
    }
    changes = {rule: value for rule, value in rules.items() if value not in (None, getattr(base, rule))}
    listed = ",".join(f"{rule}={value}" for rule, value in changes.items())
    return replace(base, name=f"{base.name}[{listed}]", **changes) if changes else base


def _parsed_step(step: float | str | None) -> float | str | None:
    try:
        return step if step is None or step == "exact" else float(step)
    except ValueError:
        raise InputError(f"The step must be `exact` or a number such as 0.01, not {step!r}.") from None
