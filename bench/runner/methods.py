"""What competes: a method with its parameters, or a file of ready predictions."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from cafabench.datasets.search.programs import PROGRAMS
from cafabench.datasets.split import Split
from cafabench.predictors.plugins import Plugin
from cafabench.predictors.registry import Predictor
from cafabench.runner.programs import Program
from cafabench.runner.sending import pack
from cafabench.runtime.cache import digest
from cafabench.runtime.dependencies import inputs_digest, is_reusable
from cafabench.runtime.errors import InputError
from cafabench.runtime.fingerprint import code_digest, value_digest
from cafabench.runtime.places import is_built_in

if TYPE_CHECKING:
    from cafabench.scoring.sources import PredictionFiles


@dataclass(frozen=True)
class Method:
    """One row of a leaderboard, before it has scores. It has either a `predictor` or `files`."""

    label: str
    predictor: Predictor | None = None
    chosen: Mapping[str, object] = field(default_factory=dict)  # the parameters that were given
    written: Mapping[str, str] = field(default_factory=dict)  # the same, as the user wrote them
    plugin: Plugin | None = None  # the file that declares the predictor
    files: PredictionFiles | None = None
    alias: str | None = None  # the label that the user gave it, with [name=...]
    trained_on: str | None = None
    trained_until: str | None = None
    optional: bool = False  # it came with `--all`, and is skipped if it cannot run
    notes: tuple[str, ...] = ()  # sentences that go with its row
    unsearched_label: str | None = None  # its label before `on` added the split's search

    @property
    def name(self) -> str:
        """The label without any parameters."""
        return self.alias or (self.predictor.name if self.predictor else self.label)

    @property
    def label_on_any_split(self) -> str:
        return self.unsearched_label or self.label

    @property
    def summary(self) -> str:
        return self.predictor.summary if self.predictor else ""

    @property
    def parameters(self) -> dict[str, object]:
        """The defaults, and those that were given."""
        declared = self.predictor.parameters if self.predictor else {}
        defaults = {name: each.default for name, each in declared.items() if each.default is not each.empty}
        return defaults | dict(self.chosen)

    @property
    def built_in(self) -> bool:
        return self.predictor is not None and self.plugin is None and is_built_in(self.predictor.function)

    @property
    def reusable(self) -> bool:
        """Whether `key` covers all that its predictions depend on."""
        model = self.chosen.get("embeddings") if self.built_in else None
        may_move = isinstance(model, str) and not os.path.exists(model)  # a model on the hub, whose revision may change
        return self.predictor is not None and is_reusable(self.predictor.function) and not may_move

    @property
    def path(self) -> Path | None:
        """The plug-in, a program's script, or the first prediction file."""
        if self.files:
            return self.files.paths[0].absolute()
        if self.plugin:
            return self.plugin.path
        function = self.predictor.function if self.predictor else None
        return function.script if isinstance(function, Program) else None

    @property
    def origin(self) -> str:
        """`path` as others may see it: from the working folder if it lies there, else only its name; or ""."""
        if not self.path:
            return ""
        path = self.path.parent.resolve() / self.path.name
        return path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else path.name

    @property
    def search(self) -> str | None:
        """The homology search that its parameter `search` names."""
        name = self.parameters.get("search")
        return name if isinstance(name, str) and name in PROGRAMS else None

    @property
    def needs(self) -> str:
        needs = [f"{self.search} hits"] if self.search else []
        if self.predictor and self.predictor.needs:
            needs.append(self.predictor.needs.what)
        return " and ".join(needs) or "training annotations"

    def on(self, split: Split) -> Method:
        """This method with the split's default search, where that stands in for its own. The label shows it."""
        search = split.default_search
        keeps_its_own = "search" in self.chosen or self.search in (None, search, *split.manifest["searches"])
        if not search or keeps_its_own:
            return self
        written = {**self.written, "search": search}
        method = replace(self, chosen={**self.chosen, "search": search}, written=written)
        if self.alias:
            return method.noting(f"{self.label} searched with {search}.")
        return replace(method, label=with_settings(self.name, written), unsearched_label=self.label)

    def noting(self, note: str) -> Method:
        return replace(self, notes=(*self.notes, note))

    def search_version(self, split: Split) -> str:
        """That of the search program, if the method needs hits that the split does not bring."""
        program = PROGRAMS[self.search] if self.search and self.search not in split.manifest["searches"] else None
        return program.version() if program and program.installed else ""

    def inputs(self) -> str:
        """A digest of the code, files and variables that it is known to read, as they are now."""
        assert self.predictor
        return inputs_digest(self.predictor.function, self.parameters, self.chosen)

    def key(self, split: Split) -> str:
        """A digest of all that is known to shape its predictions on a split, but the fold and the seed."""
        assert self.predictor
        code = hashlib.sha256(self.plugin.source if self.plugin else pack(self.predictor)).hexdigest()
        parameters = {name: value_digest(value) for name, value in self.parameters.items()}
        searcher = self.search_version(split)
        output = code_digest("cafabench.predictors.output")
        return digest(split.checksum, self.predictor.name, code, parameters, self.inputs(), output, searcher)

    def isolated(self) -> AbstractContextManager[None]:
        """The setting in which to call the predictor in this process: a plug-in has its own modules and variables."""
        return self.plugin.isolated() if self.plugin else nullcontext()

    def files_by_fold(self, split: Split) -> list[PredictionFiles]:
        assert self.files
        if len(split.folds) > 1 and not self.files.has_folds:
            raise InputError(
                f"{split.name} has {len(split.folds)} folds. Name one file for each, as in theirs-{{fold}}.tsv."
            )
        return list(map(self.files.for_fold, split.folds))


def with_settings(name: str, settings: Mapping[str, str]) -> str:
    """The notation `name[key=value,key=value]`."""
    return f"{name}[{','.join(map('='.join, settings.items()))}]" if settings else name


def on_split(methods: Iterable[Method], split: Split) -> list[Method]:
    """The methods as they run on a split. Two that its default search makes the same become one."""
    return list({method.label: method for method in (method.on(split) for method in methods)}.values())
