"""What competes: a method with its parameters, or a file of ready predictions."""

import difflib
import itertools
import math
import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cafabench.datasets.dates import checked_date
from cafabench.datasets.search.programs import PROGRAMS
from cafabench.predictors.parameters import convert
from cafabench.predictors.plugins import Plugin
from cafabench.predictors.registry import Predictor, installed, predictor_of
from cafabench.runtime.errors import InputError
from cafabench.runtime.notation import parse
from cafabench.scoring.sources import named

MAX_GRID = 1000


@dataclass(frozen=True)
class Method:
    label: str
    predictor: Predictor | None = None
    chosen: dict[str, Any] = field(default_factory=dict)  # the parameters that were given
    file: Path | None = None
    trained_on: str | None = None
    trained_until: str | None = None
    optional: bool = False  # it came with `--all`, and is skipped if it cannot run

    @property
    def parameters(self) -> dict[str, Any]:
        declared = self.predictor.parameters.values() if self.predictor else ()
        return {one.name: one.default for one in declared if one.default is not one.empty} | self.chosen

    @property
    def origin(self) -> str:
        """The name of the file that it comes from, if any."""
        return (
            self.file.name
            if self.file
            else self.predictor.plugin.path.name
            if self.predictor and self.predictor.plugin
            else ""
        )

    @property
    def search(self) -> str | None:
        """The homology search that its parameter `search` names."""
        name = self.parameters.get("search")
        return name if isinstance(name, str) and name in PROGRAMS else None

    @property
    def needs(self) -> str:
        needs = [
            self.search and f"{self.search} hits",
            self.predictor and self.predictor.needs and self.predictor.needs.what,
        ]
        return " and ".join(str(need) for need in needs if need) or "training annotations"

    def file_for(self, fold: int) -> Path:
        return Path(str(self.file).replace("{fold}", str(fold)))


def flattened(methods: tuple[Any, ...]) -> list[Any]:
    return [one for method in methods for one in (method if isinstance(method, list | tuple) else [method])]


def resolve_methods(specs: Iterable[Any], everything: bool = False) -> list[Method]:
    """Resolve names such as `smiss[scaling=one,none]`, plug-in files, prediction files and decorated functions."""
    parsed = [_parse(spec) for spec in specs]
    methods = dict(installed())
    plugins = {name: _plugin(Path(name)) for name, _ in parsed if isinstance(name, str) and name.endswith(".py")}
    for method in itertools.chain(*plugins.values()):
        if (other := methods.setdefault(method.name, method)).plugin != method.plugin:
            raise InputError(
                f"{method.plugin and method.plugin.path} names a method {other.name}, which is taken. Rename it."
            )

    found = [replace(one, optional=True) for method in installed().values() if everything for one in _grid(method, {})]
    for name, settings in parsed:
        if isinstance(name, Predictor):
            found += _grid(name, settings)
        elif name in plugins:
            found += [one for method in plugins[name] for one in _grid(method, settings)]
        elif name in methods:
            found += _grid(methods[name], settings)
        elif os.path.exists(name.replace("{fold}", "0")):
            found += _files(name, settings)
        else:
            close = difflib.get_close_matches(name, methods, 1)
            raise InputError(
                f"{name} is neither a method nor a file. "
                + (f"Did you mean {close[0]}?" if close else "See `bench list`.")
            )

    distinct = {(one.label, one.file): one for one in found}.values()
    shared = [label for label, count in Counter(one.label for one in distinct).items() if count > 1]
    return [replace(one, label=_by_path(one.file)) if one.file and one.label in shared else one for one in distinct]


def _by_path(file: Path) -> str:
    """The label of a file whose name is taken."""
    return str(file) if len(file.parts) > 1 else f"./{file}"


def _parse(spec: Any) -> tuple[Any, dict[str, list[str]]]:
    if not isinstance(spec, str | os.PathLike):
        if not (method := predictor_of(spec)):
            raise InputError(f'{spec!r} is not a method. Decorate it with @predictor("name").')
        return method, {}
    return parse(os.fspath(spec))


def _plugin(path: Path) -> list[Predictor]:
    try:
        return Plugin(path.resolve(), path.read_bytes()).load()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _grid(method: Predictor, settings: dict[str, list[str]]) -> list[Method]:
    if math.prod(map(len, settings.values())) > MAX_GRID:
        raise InputError(f"The grid for {method.name} has more than {MAX_GRID} points. Make it smaller.")
    found = []
    for texts in itertools.product(*settings.values()):
        written = dict(zip(settings, texts, strict=True))
        label = f"{method.name}[{','.join(map('='.join, written.items()))}]" if written else method.name
        chosen = {name: convert(method, name, text) for name, text in written.items()}
        found.append(Method(label, method, chosen, None, method.trained_on, method.trained_until))
    return found


def _files(name: str, settings: dict[str, list[str]]) -> list[Method]:
    if unknown := settings.keys() - {"trained_on", "trained_until"}:
        raise InputError(f"A prediction file takes trained_on and trained_until, not {unknown.pop()}.")
    trained_on, until = (", ".join(settings.get(key, [])) or None for key in ("trained_on", "trained_until"))
    return [
        Method(
            re.sub(r"[-_.]?\{fold\}", "", label) or label,
            None,
            {},
            Path(path),
            trained_on,
            until and checked_date(until),
        )
        for label, path in named(name).items()
    ]
