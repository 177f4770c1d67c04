"""The scorer as a function, for one or many sets of predictions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cafabench.datasets.errors import InputError
from cafabench.datasets.readers.tables import is_path
from cafabench.reference import Reference

if TYPE_CHECKING:
    import pandas as pd

    from cafabench.evaluator import Evaluator, Predictions

_ENDINGS = (".gz", ".xz", ".bz2", ".zst", ".zip", ".parquet", ".tsv", ".csv", ".txt")


def files_in(folder: Path) -> list[Path]:
    """The files under a folder, without the hidden ones that systems and editors leave."""
    visible = (
        path for path in sorted(folder.rglob("*")) if not any(part[0] == "." for part in path.relative_to(folder).parts)
    )
    if files := [path for path in visible if path.is_file()]:
        return files
    raise InputError(f"{folder} is not a folder with prediction files. Check the path and the order of the arguments.")


def method_name(path: Path) -> str:
    """A prediction file's name without its endings."""
    while path.suffix.lower() in _ENDINGS:
        path = path.with_suffix("")
    return path.as_posix()


def named(predictions: Any) -> dict[str, Any]:
    """Each set of predictions under its method's name: a mapping's key, or its file's name."""
    if isinstance(predictions, Mapping):
        return dict(predictions)
    found: list[tuple[str, Any]] = []
    for source in predictions if isinstance(predictions, list | tuple) else [predictions]:
        if not is_path(source):
            found.append(
                (f"predictions-{len(found) + 1}" if isinstance(predictions, list | tuple) else "predictions", source)
            )
        elif Path(source).is_dir():
            found += [(method_name(path.relative_to(source)), path) for path in files_in(Path(source))]
        else:
            found.append((method_name(Path(Path(source).name)), source))
    names = [name for name, _ in found]
    return {name if names.count(name) == 1 else str(source): source for name, source in found}


def read_each(
    reference: Reference, sources: Mapping[str, Any], jobs: int | None = None, **labels: Any
) -> Iterator[tuple[str, Evaluator, Predictions]]:
    """Read each source in turn. The first is parsed while the compiled code loads, which takes about as long."""
    if not sources:
        raise InputError("There are no predictions to score.")
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(reference.predictions, next(iter(sources.values())), jobs=jobs, **labels)
        from cafabench.evaluator import Evaluator

        evaluator = Evaluator(reference, jobs=jobs)
    for at, (name, source) in enumerate(sources.items()):
        yield name, evaluator, evaluator.read(source, **labels) if at else evaluator.grouped(first.result())


def score(
    predictions: Any, ontology: Any = None, truth: Any = None, jobs: int | None = None, **options: Any
) -> pd.DataFrame:
    """Score a file, folder, table or matrix, or several in a list or a dict. The options are `Evaluator`'s."""
    import pandas as pd

    labels = {axis: options.pop(axis, None) for axis in ("rows", "columns") if options.get("split")}
    each = read_each(Reference.of(ontology, truth, **options), named(predictions), jobs, **labels)
    return pd.DataFrame({"method": name, **row} for name, evaluator, read in each for row in evaluator.scores(read))
