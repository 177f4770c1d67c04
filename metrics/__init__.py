"""Scores from arrays: the table of metrics, protocols, propagation, the threshold sweep, areas and statistics.

`fmax` and `smin` are plain functions on dense arrays. For files, ontologies and every other metric, see
`cafabench.score` and `cafabench.Evaluator`.
"""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from cafabench.metrics.plain import fmax as fmax
    from cafabench.metrics.plain import smin as smin
    from cafabench.metrics.table import METRICS as METRICS

# Imported when first used, so that reading a protocol does not load the compiler.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"plain": ["fmax", "smin"], "table": ["METRICS"]}
)
