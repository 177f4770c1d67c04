"""A CAFA-style benchmark for protein function prediction."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cafabench.annotating import predict as predict
    from cafabench.checking import check as check
    from cafabench.comparing import compare as compare
    from cafabench.datasets.catalog import load_split as load_split
    from cafabench.datasets.errors import InputError as InputError
    from cafabench.datasets.errors import MethodFailed as MethodFailed
    from cafabench.datasets.readers.obo import read_ontology as read_ontology
    from cafabench.datasets.split import Split as Split
    from cafabench.datasets.task import Task as Task
    from cafabench.evaluator import Evaluator as Evaluator
    from cafabench.explaining import explain as explain
    from cafabench.metrics.protocols import Protocol as Protocol
    from cafabench.predictors.registry import predictor as predictor
    from cafabench.running import run as run
    from cafabench.scoring import score as score

# A plain `pip install -e` finds `datasets`, which has no __init__.py, only through this hook of setuptools.
__path__ += [hook for hook in sys.path if hook.startswith("__editable__.cafabench-")]

# Each name is imported when first used, so that a command pays only for what it needs.
_HOMES = {
    "Evaluator": "evaluator",
    "InputError": "datasets.errors",
    "MethodFailed": "datasets.errors",
    "Protocol": "metrics.protocols",
    "Split": "datasets.split",
    "Task": "datasets.task",
    "check": "checking",
    "compare": "comparing",
    "explain": "explaining",
    "load_split": "datasets.catalog",
    "predict": "annotating",
    "predictor": "predictors.registry",
    "read_ontology": "datasets.readers.obo",
    "run": "running",
    "score": "scoring",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
