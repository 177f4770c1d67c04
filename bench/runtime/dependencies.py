"""What a method or a step depends on. We know that of our own code; of a user's, only what is declared."""

import glob
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from cafabench.runtime import fingerprint
from cafabench.runtime.cache import digest
from cafabench.runtime.errors import InputError
from cafabench.runtime.places import is_built_in, source_file

Function = TypeVar("Function", bound=Callable[..., object])


@dataclass(frozen=True)
class Declaration:
    files: tuple[str, ...] = ()
    environment: tuple[str, ...] = ()


def depends_on(*files: str | os.PathLike[str], environment: str | Iterable[str] = ()) -> Callable[[Function], Function]:
    """Declare all that a method or a step reads, so that later runs may reuse its result.

    Without this, your code runs afresh in every run. With it, the result is reused until one of these changes: what you
    name here; the task and the seed; the parameters, and files that they name; the function's source file, and the
    modules beside it that it imports; or the installed libraries.

    Args:
        files: Files, folders or glob patterns. A relative one is looked for in the working folder, and beside the
            function's source file.
        environment: The names of environment variables.

    Returns:
        A decorator, which may stand above or below `@predictor`.

    Examples:
        >>> @depends_on("model.pt", "features/*.parquet", environment=["DROPOUT"])
        ... def embed(task): ...
    """
    if not all(isinstance(file, str | os.PathLike) for file in files):
        raise InputError('depends_on takes paths. Write @depends_on("model.pt"), or @depends_on() if it reads none.')
    variables = (environment,) if isinstance(environment, str) else tuple(environment)

    def declare(function: Function) -> Function:
        vars(function)["cafabench_declaration"] = Declaration(tuple(map(str, files)), variables)
        return function

    return declare


def is_reusable(function: Callable[..., object]) -> bool:
    """Whether `inputs_digest` covers all that the function depends on."""
    return is_built_in(function) or hasattr(function, "cafabench_declaration")


def inputs_digest(
    function: Callable[..., object], parameters: Mapping[str, object], chosen: Collection[str] = ()
) -> str:
    """A digest of the code, files and variables that a call is known to read, as they are now."""
    named = fingerprint.named_files(parameters, chosen)
    if is_built_in(function):
        return digest(fingerprint.code_digest(function.__module__, "cafabench.datasets.split"), named)
    file = Path(source_file(function)).absolute()
    declared = getattr(function, "cafabench_declaration", Declaration())
    return digest(
        os.getcwd(),
        fingerprint.user_code(file),
        fingerprint.environment(),
        named,
        fingerprint.checksums(path for pattern in declared.files for path in _matches(pattern, file)),
        {name: os.environ.get(name) for name in declared.environment},
    )


def _matches(pattern: str, source: Path) -> list[Path]:
    paths = [
        folder / name
        for folder in (Path.cwd(), source.parent)
        for name in (pattern, *glob.glob(pattern, root_dir=folder, recursive=True))
        if (folder / name).exists()
    ]
    if not paths:
        raise InputError(f"{source.name} depends on {pattern}, which does not exist. Correct its @depends_on.")
    return paths
