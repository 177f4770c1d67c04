"""Named sets of scoring rules. They are data; one engine follows them all."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args, get_type_hints

import numpy as np

from cafabench.datasets.arrays import Floats
from cafabench.datasets.ontology import Spellings
from cafabench.runtime.errors import InputError

MIN_STEP = 1e-6
Norm = Literal["cafa", "pred", "gt"]


@dataclass(frozen=True)
class Protocol:
    name: str
    spellings: Spellings = "replaced"
    propagation: Literal["max", "fill"] = "max"
    roots: bool = False  # whether root terms are scored
    step: float | Literal["exact"] = 0.01
    max_terms: int | None = None  # per protein and aspect, stop reading once one more term than this has a score
    norm: Norm = "cafa"  # divide by covered proteins: only precision, everything (pred) or nothing (gt)
    average: Literal["macro", "micro"] = "macro"  # what `fmax` and `wfmax` report
    pooled: bool = False  # score all aspects as one, on no-knowledge targets
    cafaeval: bool = False  # cafaeval's thresholds, and its rules for which proteins and thresholds count
    headline: str = "fmax"  # the score that ranks methods

    def __post_init__(self) -> None:
        if self.step != "exact" and not (isinstance(self.step, float) and MIN_STEP <= self.step < 1):
            raise InputError(f"The step must be `exact` or lie between {MIN_STEP:g} and 1, not {self.step}.")
        if self.max_terms is not None and self.max_terms < 0:
            raise InputError(f"The number of terms to read cannot be {self.max_terms}.")
        for rule in ("spellings", "propagation", "norm", "average"):
            if getattr(self, rule) not in (choices := get_args(_TYPES[rule])):
                raise InputError(f"{getattr(self, rule)!r} is no {rule}. Choose one of {', '.join(choices)}.")

    def thresholds(self, scores: Floats) -> tuple[Floats, Floats]:
        """The thresholds as reported, and the lowest score that passes each."""
        if self.step == "exact":
            distinct = np.unique(scores[scores > 0]) if scores.any() else np.ones(1)
            return distinct, distinct
        if self.cafaeval:
            drifting = np.arange(self.step, 1, self.step)
            return drifting, drifting
        decimals = np.round(np.arange(1, int(1 / self.step + 1e-9) + 1) * self.step, 12)
        # Compare as 32-bit floats do: 0.06 stored as one is 0.0599999987, and must still pass 0.06.
        single = decimals.astype(np.float32)
        return decimals, (single.astype(float) + np.nextafter(single, np.float32(0))) / 2


_TYPES = get_type_hints(Protocol)
_CAFAEVAL = Protocol("cafaeval", spellings="alternative", roots=True, cafaeval=True)
PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol("cafa"),
        _CAFAEVAL,
        replace(
            _CAFAEVAL, name="kaggle", spellings="live", propagation="fill", step=0.001, max_terms=500, headline="wfmax"
        ),
        replace(_CAFAEVAL, name="lafa", propagation="fill", roots=False, headline="wfmax_micro"),
        Protocol("smiss", roots=True, average="micro", pooled=True),
    )
}


def protocol_named(protocol: str | Protocol = "cafa", **changes: Any) -> Protocol:
    """A protocol, with those of `changes` that are not None. Its name then says how it differs."""
    if isinstance(protocol, str) and protocol not in PROTOCOLS:
        raise InputError(f"There is no protocol called {protocol!r}. Choose one of {', '.join(PROTOCOLS)}.")
    base = PROTOCOLS[protocol] if isinstance(protocol, str) else protocol
    if isinstance(changes.get("step"), str) and changes["step"] != "exact":
        try:
            changes["step"] = float(changes["step"])
        except ValueError:
            raise InputError(f"The step must be `exact` or a number such as 0.01, not {changes['step']!r}.") from None
    changes = {rule: value for rule, value in changes.items() if value not in (None, getattr(base, rule))}
    listed = ",".join(f"{rule}={value}" for rule, value in changes.items())
    return replace(base, name=f"{base.name}[{listed}]", **changes) if changes else base
