"""A method that is a program: one command line, with placeholders for its files."""

import inspect
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cafabench.datasets.task import Task
from cafabench.predictors.registry import predictor
from cafabench.runtime.cache import file_digest
from cafabench.runtime.errors import InputError

INPUTS = {
    "targets": "targets.fasta",
    "train_fasta": "train.fasta",
    "train_terms": "train.tsv",
    "train_gaf": "train.gaf",
    "ontology": "ontology.obo",
    "folder": "",
}
"""Each placeholder's file, in the folder that `export_task` writes."""

LAFA = "--query_file {targets} --train_sequences {train_fasta} --annot_file {train_gaf} --graph {ontology}"
LAFA += " --output_file {output}"
"""What `{lafa}` stands for."""

_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")
_OF_A_SHELL = ("|", "||", "&&", ";", "<", ">", ">>", "2>")
_SCRIPTS = (".py", ".sh", ".r", ".pl", ".jl", ".jar", ".sif")
# Under such a name, two different methods would take each other's row.
_LAUNCHERS = (
    r"(ba|da|z)?sh|python[\d.]*|Rscript|perl|julia|java|env|make|srun|uv|pixi|conda|(micro)?mamba"
    r"|docker|podman|apptainer|singularity"
)


def is_command(text: str) -> bool:
    return "{output}" in text or "{lafa}" in text


def program(
    command: str, name: str | None = None, *, trained_on: str | None = None, trained_until: str | None = None
) -> "Program":
    """Make a method of a command line, for a program in any language or environment.

    The command is split into words as a shell would, but no shell runs it. The placeholders `{targets}` and
    `{train_fasta}` (FASTA), `{train_terms}` (TSV), `{train_gaf}`, `{ontology}` (OBO) and `{folder}` (which holds them)
    become paths, and `{seed}` the seed. The program writes its predictions to `{output}`. `{lafa}` stands for the
    five options of LAFA's interface.

    Args:
        command: The command line.
        name: Its row in a leaderboard; by default the name of its script, or else of the program. A command
            without a script that starts with a launcher, such as `sh` or `docker`, needs one.
        trained_on: Any data from outside the task that it has seen.
        trained_until: The date of that data, as YYYY-MM.

    Returns:
        A method, for `run` and the other functions that take methods.

    Examples:
        >>> program("conda run -n torch python deepgo.py {lafa}").name
        'deepgo'
    """
    return declare(command, name, (), trained_on, trained_until)


def declare(
    command: str, name: str | None, parameters: Sequence[str], trained_on: str | None, trained_until: str | None
) -> "Program":
    """As `program`, with further placeholders that are the method's parameters."""
    try:
        written = shlex.split(command)
    except ValueError as error:
        raise InputError(f"Cannot read the command {command}: {error}. Check its quotes.") from None
    words = tuple(part for word in written for part in (LAFA.split() if word == "{lafa}" else [word]))
    placeholders = {name for word in words for name in _PLACEHOLDER.findall(word)}
    if "output" not in placeholders:
        raise InputError(f"The command {command} needs {{output}}, or {{lafa}} as a word of its own.")
    if operator := next((word for word in words if word in _OF_A_SHELL), None):
        raise InputError(f"No shell runs the command, so {operator} has no effect. Wrap it in sh -c '...'.")
    known = [*INPUTS, "output", "seed"]
    for word in words:
        alone = re.fullmatch(r"(?:[\w-]+=)?\{(\w+)\}", word)  # within a script, braces may mean anything
        if alone and alone[1] not in (*known, *parameters):
            listed = ", ".join(f"{{{name}}}" for name in known)
            raise InputError(f"The command has {{{alone[1]}}}. Set it, as in [{alone[1]}=1], or use one of {listed}.")
    settable = tuple(name for name in parameters if name in placeholders and name not in known)
    script = _script(words)
    if not (name or script) and re.fullmatch(_LAUNCHERS, Path(words[0]).name):
        raise InputError(f"{words[0]} may run any program, so it names no method. Add a name, as in [name=Ours].")
    script = script or words[0]
    file = Path(script).absolute() if os.path.isfile(script) else None
    method = Program(name or Path(script).stem, words, settable, file, file_digest(file) if file else "")
    return predictor(method.name, trained_on=trained_on, trained_until=trained_until)(method)


def _script(words: Sequence[str]) -> str | None:
    """The first script that a command names, also within a word, as after `sh -c`."""
    parts = (part for word in words for part in ([word] if os.path.isfile(word) else word.split()))
    return next((part for part in parts if Path(part).suffix.lower() in _SCRIPTS), None)


@dataclass(eq=False)
class Program:
    """Called like any method, it writes the task to a folder, runs the command and reads what that wrote."""

    name: str
    words: tuple[str, ...]
    parameters: tuple[str, ...]
    script: Path | None  # tells it from another program of its name
    checksum: str  # of the script, so that an edited one is not resumed

    def __post_init__(self) -> None:
        self.__doc__ = "A program."
        task = inspect.Parameter("task", inspect.Parameter.POSITIONAL_ONLY)
        keywords = (inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=str) for name in self.parameters)
        self.__signature__ = inspect.Signature([task, *keywords])

    def __call__(self, task: Task, /, **parameters: str) -> object:
        from cafabench.datasets.export import export_task
        from cafabench.predictors.output import read_output

        with tempfile.TemporaryDirectory(prefix="cafabench-") as scratch:
            folder = Path(scratch)
            # Hits are large, and only a program that is given the whole folder can want them.
            export_task(task, folder, hits=any("{folder}" in word for word in self.words))
            output = folder / "predictions.tsv"
            paths = {name: folder / file for name, file in INPUTS.items()} | {"output": output}
            values = {name: str(value) for name, value in {**parameters, **paths, "seed": task.seed}.items()}
            self._run([_filled(word, values) for word in self.words])
            # Some programs compress what they write, and add an ending.
            if not (written := sorted(output.parent.glob(f"{output.name}*"))):
                raise InputError(f"{self.words[0]} ended without writing its predictions to {{output}}.")
            return read_output(task, written[0])

    def _run(self, words: list[str]) -> None:
        # The cache holds built splits, and the mirror their sources.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("BENCH_")}
        try:
            code = subprocess.run(words, stdin=subprocess.DEVNULL, stdout=2, env=environment).returncode
        except OSError as error:
            raise InputError(f"Cannot start {words[0]}: {error.strerror}. Check the command and the PATH.") from None
        if code:
            raise InputError(f"{words[0]} ended with exit code {code}. Its own messages are above.")


def _filled(word: str, values: dict[str, str]) -> str:
    """A value stays within its word. In a word that is a script, as after `sh -c`, it is quoted if need be."""
    quoted = shlex.quote if " " in word else str
    return _PLACEHOLDER.sub(lambda match: quoted(values[match[1]]) if match[1] in values else match[0], word)
