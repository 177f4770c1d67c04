"""The search programs: how each is called and how its output is read.

A program sees sequences named by position, so no id or description of a user's can confuse it.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cafabench.runtime.errors import InputError, Unavailable

MAX_EVALUE = 0.01
MAX_HITS = 500
_COLUMNS = "qseqid sseqid evalue bitscore pident"

Alignment = tuple[int, int, float, float, float]
"""Query position, subject position, E-value, bit score and percent identity."""


@dataclass(frozen=True)
class Program:
    name: str
    package: str | None  # Debian's, or None for a program that runs in this process
    options: str
    shard: int  # queries per unit of work
    seconds: float  # CPU time per query and million residues of database
    index: Callable[[Path], None]
    align: Callable[["Program", Path, Path, int], Iterator[Alignment]]

    @property
    def installed(self) -> bool:
        return self.package is None or shutil.which(self.name) is not None

    def version(self) -> str:
        if self.package is None:
            from importlib.metadata import version

            return version(self.name)
        flag = "version" if self.name == "diamond" else "-version"
        return re.findall(r"\d+(?:\.\d+)+", _call([self.name, flag]))[0]


def _call(command: Sequence[str], folder: Path | None = None, queries: Path | None = None) -> str:
    # BLAST splits a database path at spaces, so programs run inside the database's folder.
    text, offline = queries.read_text() if queries else "", os.environ | {"BLAST_USAGE_REPORT": "false"}
    done = subprocess.run(command, cwd=folder, input=text, env=offline, capture_output=True, text=True)
    if done.returncode:
        raise InputError(f"{command[0]} failed with exit code {done.returncode}: {done.stderr.strip()[-500:]}")
    return done.stdout


def _alignment(line: str) -> Alignment:
    query, subject, evalue, bitscore, identity = line.split("\t")
    return int(query[1:]), int(subject[1:]), float(evalue), float(bitscore), float(identity)


def last_rounds(report: str) -> Iterator[Alignment]:
    """Read BLAST's commented table. PSI-BLAST repeats a query once per round; the last one counts."""
    rounds: dict[str, list[Alignment]] = {}
    for line in report.splitlines():
        if line.startswith("# Query:"):
            hits = rounds[line] = []
        elif "\t" in line:  # not a comment, a blank line or "Search has CONVERGED!"
            hits.append(_alignment(line))
    for hits in rounds.values():
        yield from hits


def _index_blast(folder: Path) -> None:
    _call(["makeblastdb", "-in", "db.fasta", "-dbtype", "prot", "-out", "db"], folder)


def _blast(program: Program, folder: Path, queries: Path, threads: int) -> Iterator[Alignment]:
    command = [program.name, *program.options.split(), "-db", "db", "-outfmt", f"7 {_COLUMNS}"]
    return last_rounds(_call(command, folder, queries))


def _index_diamond(folder: Path) -> None:
    _call(["diamond", "makedb", "--in", "db.fasta", "--db", "db", "--quiet"], folder)


def _diamond(program: Program, folder: Path, queries: Path, threads: int) -> Iterator[Alignment]:
    command = ["diamond", "blastp", *program.options.split(), "--db", "db", "--query", str(queries), "--quiet"]
    command += ["--threads", str(threads), "--tmpdir", str(queries.parent), "--outfmt", "6", *_COLUMNS.split()]
    return map(_alignment, _call(command, folder).splitlines())


def _phmmer(program: Program, folder: Path, queries: Path, threads: int) -> Iterator[Alignment]:
    from pyhmmer import easel, plan7

    amino = easel.Alphabet.amino()

    def read(path: Path) -> Any:
        with easel.SequenceFile(path, "fasta", digital=True, alphabet=amino) as file:
            return file.read_block()

    database = read(folder / "db.fasta")
    for position, query in enumerate(read(queries)):
        found = plan7.Pipeline(amino, E=MAX_EVALUE).search_seq(query, database)
        for hit in [hit for hit in found.reported if len(hit.domains)][:MAX_HITS]:
            best = hit.best_domain.alignment
            same = sum(a == b for a, b in zip(best.hmm_sequence.upper(), best.target_sequence.upper(), strict=True))
            yield position, int(hit.name[1:]), hit.evalue, hit.score, 100 * same / len(best.hmm_sequence)


_BLAST = f"-evalue {MAX_EVALUE} -max_target_seqs {MAX_HITS} -max_hsps 1"
_DIAMOND = f"--ultra-sensitive --evalue {MAX_EVALUE} --max-target-seqs 100"
PROGRAMS = {
    program.name: program
    for program in (
        Program("blastp", "ncbi-blast+", _BLAST, 40, 0.022, _index_blast, _blast),
        Program("psiblast", "ncbi-blast+", f"{_BLAST} -num_iterations 3", 10, 0.1, _index_blast, _blast),
        Program("diamond", "diamond-aligner", _DIAMOND, 4000, 0.0015, _index_diamond, _diamond),
        Program("pyhmmer", None, f"phmmer -E {MAX_EVALUE}, best {MAX_HITS}", 5, 0.08, lambda _: None, _phmmer),
    )
}


def program_named(name: str) -> Program:
    if name not in PROGRAMS:
        raise InputError(f"There is no search called {name!r}. Choose one of {', '.join(PROGRAMS)}.")
    return PROGRAMS[name]


def require(program: Program, minutes: float) -> None:
    """Say what to install, and how long the search will then take."""
    if not program.installed:
        raise Unavailable(
            f"This needs a {program.name} search of about {max(1, minutes):.0f} CPU minutes. "
            f"Install the program (`apt install {program.package}`), or choose the search pyhmmer."
        )
