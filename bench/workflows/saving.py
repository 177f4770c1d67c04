"""`bench run --save`: which file gets which predictions."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote

from cafabench.datasets.split import Split
from cafabench.runner.methods import Method
from cafabench.runner.running import Attempt
from cafabench.runner.writing import write_predictions
from cafabench.runtime.errors import InputError, log
from cafabench.runtime.files import check_output


class Saver:
    """Writes each method's predictions to a file whose name may hold {method}, {split}, {seed} and {fold}.

    Given a folder, it makes up such a name. It refuses beforehand a name that two sets of predictions would share.
    """

    def __init__(
        self,
        destination: str | os.PathLike[str],
        methods: Sequence[Method],
        splits: Sequence[Split],
        seeds: Sequence[int],
        tuned: bool,
    ) -> None:
        rows = {method.name if tuned else method.label for method in methods if method.predictor}
        if not rows:
            raise InputError("--save writes the predictions of methods that run, and only files were named.")
        folds = max(len(split.folds) for split in splits)
        counts = {"method": len(rows), "split": len(splits), "seed": len(seeds), "fold": folds}
        varying = [name for name, count in counts.items() if count > 1]
        path = Path(destination)
        if path.is_dir() or not (path.suffix or path.exists()):
            endings = {"split": "-{split}", "seed": "-seed{seed}", "fold": "-{fold}"}
            path /= "{method}" + "".join(endings.get(name, "") for name in varying) + ".tsv.gz"
        if missing := [name for name in varying if f"{{{name}}}" not in str(path)]:
            raise InputError(f"This run has several {missing[0]}s. Put {{{missing[0]}}} in {path}, or name a folder.")
        self._pattern = str(path)
        self._inputs = [
            *(split.folder for split in splits),
            *(method.path for method in methods),
            *(method.files.paths for method in methods if method.files),
            *(value for method in methods for value in method.chosen.values()),
        ]
        check_output(path, self._inputs)

    def save(self, split: Split, attempt: Attempt) -> None:
        for (seed, fold), stored in sorted(attempt.stored.items()):
            values = {"method": attempt.method.label, "split": split.name, "seed": seed, "fold": fold}
            path = Path(re.sub(r"\{(method|split|seed|fold)\}", partial(_file_name_part, values), self._pattern))
            rows = split.target_rows(fold)
            targets = split.proteins["protein"].take(rows[split.has_sequence[rows]]).to_pylist()
            write_predictions(path, [(targets, stored.scores())], split.ontology, self._inputs)
            log.info("The predictions of %s are in %s", attempt.method.label, path)


def _file_name_part(values: Mapping[str, object], placeholder: re.Match[str]) -> str:
    """A label cannot lead to another folder, and different labels stay different."""
    return quote(str(values[placeholder[1]]), safe="[]=,+: ")
