"""The built-in methods, to build on. Each takes a task and returns a sparse matrix of its targets by its terms.

>>> from cafabench.methods import blast_knn, prior
>>> @cafabench.predictor("mixed")
... def mixed(task, share: float = 0.8):
...     return share * blast_knn(task) + (1 - share) * prior(task)
"""

from cafabench.predictors.baselines import blast, blast_knn, electronic, gotcha, prior
from cafabench.predictors.esm import esm_knn
from cafabench.predictors.gmup.methods import gmup_aggressive, gmup_normal
from cafabench.predictors.smiss.methods import mis_net, smiss
from cafabench.predictors.smiss.methods import mis_only as mis
from cafabench.predictors.stack.methods import stack, stack_esm

__all__ = [
    "blast",
    "blast_knn",
    "electronic",
    "esm_knn",
    "gmup_aggressive",
    "gmup_normal",
    "gotcha",
    "mis",
    "mis_net",
    "prior",
    "smiss",
    "stack",
    "stack_esm",
]
