"""What `help()` and editors show of the public names, and the examples in every docstring."""

import doctest
import importlib
import inspect
import pickle
import re
from functools import cached_property

import pandas as pd
import pytest
from world import ROOT

import cafabench

PACKAGES = "cafabench", "cafabench.metrics", "cafabench.methods"
PUBLIC = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in map(importlib.import_module, PACKAGES)
    for name in package.__all__
}
CLASSES = {name: value for name, value in PUBLIC.items() if inspect.isclass(value)}
FUNCTIONS = {name: value for name, value in PUBLIC.items() if inspect.isfunction(value)}
MODULES_WITH_EXAMPLES = [
    ".".join(("cafabench", *path.relative_to(ROOT).with_suffix("").parts))
    .replace(".bench.", ".", 1)
    .removesuffix(".__init__")
    for folder in ("bench", "datasets", "metrics", "predictors")
    for path in sorted((ROOT / folder).rglob("*.py"))
    if ">>> " in path.read_text()
]


def unexplained(function, docstring):
    """The parameters that the docstring passes over, and any that hide others."""
    return [
        str(parameter)
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind == parameter.VAR_KEYWORD
        or not (name in ("self", "task") or re.search(rf"\b{name}\b", docstring))
    ]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_explains_every_parameter(name):
    assert unexplained(FUNCTIONS[name], inspect.getdoc(FUNCTIONS[name])) == []


def test_the_main_functions_have_examples():
    main = (name for name in FUNCTIONS if not name.startswith("cafabench.methods"))
    assert [name for name in main if ">>> " not in FUNCTIONS[name].__doc__] == []


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_documents_its_members(name):
    cls = CLASSES[name]
    assert not cls.__doc__.startswith(f"{cls.__name__}(")  # which is what a dataclass gets in place of a docstring
    if inspect.isfunction(cls.__init__):
        assert not inspect.getfullargspec(cls.__init__).varkw
    undocumented = [
        member
        for member, value in vars(cls).items()
        if not member.startswith("_")
        and isinstance(value, property | cached_property | classmethod | type(unexplained))
        if not (value.__doc__ or re.search(rf"\b{member}\b", cls.__doc__))
    ]
    assert undocumented == []


@pytest.mark.parametrize("module", MODULES_WITH_EXAMPLES)
def test_examples(module, tmp_path, monkeypatch, capsys, request):
    monkeypatch.chdir(tmp_path)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    outcome = doctest.testmod(importlib.import_module(module), extraglobs={"cafabench": cafabench}, optionflags=flags)
    failures = capsys.readouterr().out
    if "BENCH_MIRROR" in failures:  # a download failed, which is a skip only if the mirror is absent
        request.getfixturevalue("shared")
    assert outcome.attempted and not outcome.failed, failures


def test_the_overview_and_dir_name_only_what_exists():
    mentioned = set(re.findall(r"`(\w+)`", cafabench.__doc__))
    assert mentioned <= set(cafabench.__all__) <= set(dir(cafabench))


def test_errors_survive_pickling():
    error = pickle.loads(pickle.dumps(cafabench.InputError("why")))
    assert (str(error), error.args) == ("why", ("why",))
    failure = pickle.loads(pickle.dumps(cafabench.MethodFailed({"mine": "why"})))
    assert (failure.failed, str(failure)) == ({"mine": "why"}, "mine failed: why")
    failure = pickle.loads(pickle.dumps(cafabench.MethodFailed({"mine": "died"}, pd.DataFrame({"fmax": [0.5]}))))
    assert (str(failure), failure.failed, failure.scores.fmax[0]) == ("mine failed: died", {"mine": "died"}, 0.5)
