"""Searching a set of sequences. Each query is searched once; finished shards survive any interruption."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from cafabench.datasets.search.programs import PROGRAMS, Program, require
from cafabench.datasets.search.shards import Shard, sequence_key
from cafabench.runtime.cache import cache_folder, digest, file_digest
from cafabench.runtime.errors import log
from cafabench.runtime.files import atomic
from cafabench.runtime.progress import progress
from cafabench.runtime.threads import cores


@dataclass(frozen=True)
class Database:
    sequences: list[str]  # sorted and distinct

    @classmethod
    def of(cls, sequences: Iterable[str]) -> "Database":
        return cls(sorted(set(sequences)))

    @cached_property
    def key(self) -> str:
        return hashlib.sha256("\n".join(self.sequences).encode()).hexdigest()[:32]

    def search(
        self,
        program: Program,
        queries: Sequence[str],
        frozen: Shard | None = None,
        executor: Executor | None = None,
        jobs: int | None = None,
    ) -> Shard:
        """The hits of distinct `queries`: the `frozen` ones if they are complete, else searched on `executor`."""
        name = program.name
        keys = list(map(sequence_key, queries))
        if frozen and frozen.search["database"] == self.key and set(keys) <= set(frozen.queries):
            return Shard.gather([frozen], keys)
        minutes = program.seconds * sum(map(len, self.sequences)) / 1e6 / 60  # of CPU, per query
        require(program, minutes * len(queries))
        about = {"program": name, "version": program.version(), "options": program.options, "database": self.key}
        folder = cache_folder("searches", f"{name}-{digest(about)}").absolute()
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            shards = [Shard.of(about, [], []), *_finished(folder)]
            done = {key for shard in shards for key in shard.queries}
            if todo := [query for query, key in zip(queries, keys, strict=True) if key not in done]:
                estimate = f"{minutes * len(todo):.0f} CPU minutes" if minutes * len(todo) > 1 else "a CPU minute"
                log.info("Searching %d sequences with %s: about %s.", len(todo), name, estimate)
                shards += self._run(program, about, folder, todo, executor, cores(jobs))
        return Shard.gather(shards, keys)

    def _run(
        self,
        program: Program,
        about: dict[str, str],
        folder: Path,
        todo: list[str],
        executor: Executor | None,
        jobs: int,
    ) -> list[Shard]:
        # The index takes seconds to make, so it is never kept, and never found damaged.
        index = folder / "index"
        shutil.rmtree(index, ignore_errors=True)
        index.mkdir()
        _write_fasta(index / "db.fasta", "s", self.sequences)
        program.index(index)
        # DIAMOND has a high fixed cost and uses cores well; the others run one shard to a core.
        threads = jobs if program.name == "diamond" and executor is None else 1
        size = program.shard if program.name == "diamond" else min(program.shard, -(-len(todo) // (4 * jobs)))
        todo = sorted(todo, key=len, reverse=True)  # the quick shards come last, and fill the gaps
        with ExitStack() as stack:
            stack.callback(shutil.rmtree, index, ignore_errors=True)
            pool = executor or stack.enter_context(ThreadPoolExecutor(jobs // threads))
            parts = [todo[at : at + size] for at in range(0, len(todo), size)]
            futures = [pool.submit(search_shard, about, folder, part, threads) for part in parts]
            stack.callback(lambda: [future.cancel() for future in futures])
            advance = stack.enter_context(progress(program.name, len(todo)))
            shards = []
            for future in as_completed(futures):
                shards.append(Shard.from_bytes(future.result()))
                advance(len(shards[-1].queries))
        return shards


def search_shard(about: dict[str, str], folder: Path, queries: list[str], threads: int) -> bytes:
    """One unit of work."""
    program = PROGRAMS[about["program"]]
    with tempfile.TemporaryDirectory() as scratch:
        _write_fasta(Path(scratch, "queries.fasta"), "q", queries)
        alignments = list(program.align(program, folder / "index", Path(scratch, "queries.fasta"), threads))
    content = Shard.of(about, queries, alignments).to_bytes()
    with atomic(folder / f"{hashlib.sha256(content).hexdigest()}.parquet") as draft:
        draft.write_bytes(content)
    return content


def _finished(folder: Path) -> list[Shard]:
    """A shard is named by its checksum, so a damaged one is passed over."""
    return [
        Shard.from_bytes(path.read_bytes())
        for path in sorted(folder.glob("*.parquet"))
        if file_digest(path) == path.stem
    ]


def _write_fasta(path: Path, prefix: str, sequences: Sequence[str]) -> None:
    path.write_text("".join(f">{prefix}{at}\n{sequence}\n" for at, sequence in enumerate(sequences)))
