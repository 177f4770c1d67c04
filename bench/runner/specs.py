"""From what the user typed to methods: names, plug-in files, prediction files, functions and grids."""

import difflib
import itertools
import math
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import TypeAlias, cast

from cafabench.datasets.dates import checked_date
from cafabench.datasets.readers.source import TableFile, for_fold
from cafabench.predictors.parameters import convert
from cafabench.predictors.plugins import Plugin
from cafabench.predictors.registry import Predictor, check_name, declared_by, installed, predictor_of
from cafabench.runner.methods import Method, with_settings
from cafabench.runner.programs import declare, is_command
from cafabench.runtime.errors import InputError
from cafabench.runtime.notation import parse
from cafabench.scoring.sources import PredictionFiles, prediction_files

MAX_GRID = 1000
_DECLARED = "trained_on", "trained_until"  # the settings of a file that are about its method, not about reading it
_RENAME = "Give one another name: in its @predictor, or as in 'my.py[name=Ours]'."

Spec: TypeAlias = str | os.PathLike[str] | Callable[..., object] | Method
"""A method's name, a plug-in, a prediction file or a command, each with any `[key=value]`; or a decorated function."""
Specs: TypeAlias = Spec | Sequence[Spec]
Settings: TypeAlias = dict[str, list[str]]


def flattened(specs: Iterable[Specs]) -> list[Spec]:
    """Methods may be given one by one, or in lists."""
    return [spec for given in specs for spec in (given if isinstance(given, list | tuple) else [given])]  # type: ignore[misc]


def resolve_methods(specs: Iterable[Specs], everything: bool = False) -> list[Method]:
    """The methods that `specs` stand for, each under a label of its own. `everything` adds all installed ones."""

    @cache
    def load(path: Path) -> tuple[Plugin, list[Predictor]]:
        plugin = Plugin.read(path)
        return plugin, plugin.methods()

    def entries(spec: Spec) -> Sequence[Method | TableFile]:
        if isinstance(spec, Method):
            return [spec]
        if not isinstance(spec, str | os.PathLike):
            if not (predictor := predictor_of(spec)):
                raise InputError(f'{spec!r} is not a method. Decorate it with @predictor("name").')
            return _grid(predictor, {})
        if is_command(os.fspath(spec)):
            return _programs(os.fspath(spec))
        name, settings = parse(os.fspath(spec))
        if name.endswith(".py"):
            plugin, predictors = load(Path(os.path.relpath(name)))
            return [method for predictor in predictors for method in _grid(predictor, settings, plugin)]
        if name not in installed() and os.path.exists(for_fold(Path(name), 0)):
            return [TableFile(Path(name), settings)]
        return _grid(_called(name), settings)

    optional = installed().values() if everything else ()
    extras = [replace(method, optional=True) for predictor in optional for method in _grid(predictor, {})]
    named = [entry for spec in flattened(specs) for entry in entries(spec)]
    return _distinct([*extras, *_with_files_joined(named)])


def resolve_one(spec: Spec) -> Method:
    """The method that `spec` stands for, where only one can be taken."""
    method, *others = methods = resolve_methods([spec])
    if others:
        labels = ", ".join(method.label for method in methods)
        raise InputError(f"{spec} stands for {len(methods)} methods: {labels}. Name just one.")
    return method


def _called(name: str) -> Predictor:
    """The installed method of this name, or else one that this program has declared."""
    declared = {method.name: method for module in list(sys.modules.values()) for method in declared_by(module)}
    known = declared | installed()
    if name not in known:
        close = difflib.get_close_matches(name, known, 1)
        advice = f"Did you mean {close[0]}?" if close else "See `bench list`."
        raise InputError(f"{name} is neither a method nor a file. {advice}")
    return known[name]


def _grid(predictor: Predictor, settings: Settings, plugin: Plugin | None = None) -> list[Method]:
    """A method for each combination of the parameters' values."""
    settings = dict(settings)
    alias = None if "name" in predictor.parameters else _alias(settings)
    if math.prod(map(len, settings.values())) > MAX_GRID:
        raise InputError(f"The grid for {predictor.name} has more than {MAX_GRID} points. Make it smaller.")
    methods = []
    for texts in itertools.product(*settings.values()):
        written = dict(zip(settings, texts, strict=True))
        varying = {name: text for name, text in written.items() if len(settings[name]) > 1}
        methods.append(
            Method(
                label=with_settings(alias, varying) if alias else with_settings(predictor.name, written),
                predictor=predictor,
                chosen={name: convert(predictor, name, text) for name, text in written.items()},
                written=written,
                plugin=plugin,
                alias=alias,
                trained_on=predictor.trained_on,
                trained_until=predictor.trained_until,
            )
        )
    return methods


def _programs(spec: str) -> list[Method]:
    """A command line. It may have brackets of its own, so only a last pair with `key=` in it holds settings."""
    parts = re.fullmatch(r"(.*?)\s*(\[\s*\w+\s*=[^\[\]]*\])?", spec, re.DOTALL)
    assert parts
    settings = parse(f"command{parts[2]}")[1] if parts[2] else {}
    trained_on, until = (", ".join(settings.pop(key, ())) or None for key in _DECLARED)
    parameters = [key for key in settings if key != "name"]
    predictor = predictor_of(declare(parts[1], _alias(dict(settings)), parameters, trained_on, until))
    assert predictor
    return _grid(predictor, settings)


def _with_files_joined(entries: Sequence[Method | TableFile]) -> list[Method]:
    """Make methods of the files among `entries`. Several files may be one, which stands where the first was named."""
    sources = {
        place: replace(entry, settings={key: values for key, values in entry.settings.items() if key not in _DECLARED})
        for place, entry in enumerate(entries)
        if isinstance(entry, TableFile)
    }
    placed = [(place, entry) for place, entry in enumerate(entries) if isinstance(entry, Method)]
    for label, files in prediction_files(sources.values()).items():
        place = next(place for place, source in sources.items() if _leads_to(source, label, files))
        settings = cast(TableFile, entries[place]).settings
        trained_on, until = (", ".join(settings.get(key, ())) or None for key in _DECLARED)
        alias = label if "name" in settings else None
        until = until and checked_date(until)
        placed.append((place, Method(label, files=files, alias=alias, trained_on=trained_on, trained_until=until)))
    return [method for _, method in sorted(placed, key=itemgetter(0))]


def _leads_to(source: TableFile, label: str, files: PredictionFiles) -> bool:
    """Whether the method's first file came from `source`, which may be its folder."""
    settings = dict(source.settings)
    name = ",".join(settings.pop("name", [label]))
    first = files.files[0]
    return name == label and settings == first.settings and first.path.is_relative_to(source.path)


def _alias(settings: Settings) -> str | None:
    """Take the setting `name` out of `settings`."""
    if "name" not in settings:
        return None
    check_name(alias := ", ".join(settings.pop("name")))
    return alias


def _distinct(methods: list[Method]) -> list[Method]:
    """Drop repeats, label a file by its path if its name is taken, and refuse different methods that share a label."""
    unique = {
        (method.label, method.predictor and id(method.predictor.function), method.files, repr(method.written)): method
        for method in methods
    }
    uses = Counter(method.label for method in unique.values())
    labelled: dict[str, Method] = {}
    for method in unique.values():
        if method.files and not method.alias and uses[method.label] > 1:
            method = replace(method, label=str(method.files) if "/" in str(method.files) else f"./{method.files}")
        if method.predictor and installed().get(method.name, method.predictor) != method.predictor:
            raise InputError(f"There is already a method called {method.name}. {_RENAME}")
        if (other := labelled.setdefault(method.label, method)) is not method:
            origins = f", in {other.origin} and {method.origin}" if other.origin and method.origin else ""
            raise InputError(f"Two different methods are called {method.label}{origins}. {_RENAME}")
    return list(labelled.values())
