"""A command never destroys a user's file, and never drops an option without a word."""

import gzip
import hashlib
import json
import lzma
import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.main import get_command

from cafabench import InputError
from cafabench.cli import app
from cafabench.datasets.search.programs import PROGRAMS
from cafabench.runtime import store
from cafabench.runtime.files import open_output, write_text
from cafabench.workflows import housekeeping

KEY = "0123456789abcdef" * 2


def test_a_link_is_followed_and_a_mode_is_kept(tmp_path):
    private, link, dangling = tmp_path / "private.tsv", tmp_path / "link.tsv", tmp_path / "dangling.tsv"
    private.touch(0o600)
    link.symlink_to(private)
    dangling.symlink_to("new.tsv")
    for path in (link, dangling):
        write_text(path, "é")
    assert link.is_symlink() and private.read_bytes() == (tmp_path / "new.tsv").read_bytes() == "é".encode()
    assert stat.S_IMODE(private.stat().st_mode) == 0o600 and len(list(tmp_path.iterdir())) == 4


def test_a_pipe_and_an_open_file_are_written_into(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_text)
        write_text(pipe, "through")
    assert received.result() == "through" and pipe.is_fifo()

    with (tmp_path / "log").open("a") as log:
        print("before", file=log, flush=True)
        write_text(tmp_path / f"/dev/fd/{log.fileno()}", "ours\n")
        print("after", file=log)
    assert (tmp_path / "log").read_text().split() == ["before", "ours", "after"]


def test_a_device_stays_a_device(tmp_path):
    ours, theirs = os.openpty()
    terminal = tmp_path / os.ttyname(theirs)
    write_text(terminal, "shown")
    assert os.read(ours, 5) == b"shown" and terminal.is_char_device()
    os.close(ours), os.close(theirs)


@pytest.mark.parametrize(("ending", "library"), [("gz", gzip), ("xz", lzma)])
def test_the_name_chooses_the_compression(tmp_path, ending, library):
    write_text(tmp_path / f"scores.tsv.{ending}", "text")
    assert library.decompress((tmp_path / f"scores.tsv.{ending}").read_bytes()) == b"text"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    write_text(path := tmp_path / "scores.tsv", "old")
    with pytest.raises(KeyboardInterrupt), open_output(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_an_input_is_never_overwritten(tmp_path):
    write_text(truth := tmp_path / "data/truth.tsv", "precious")
    (tmp_path / "link").symlink_to(truth)
    (tmp_path / "twin").hardlink_to(truth)
    for output in (truth, tmp_path / "link", tmp_path / "data/../data/truth.tsv"):
        for given in (truth, [None, str(truth)], f"{truth}[term=2]", truth.parent, tmp_path / "twin"):
            with pytest.raises(InputError, match="one of this command's inputs"):
                write_text(output, "scores", [given])
    assert truth.read_text() == "precious"


def test_clearing_the_cache_leaves_the_users_files(bench, toy, fresh_cache):
    theirs = [f"{kind}/{name}" for kind in housekeeping.KINDS for name in ("mine.tsv", "sub/notes.txt", KEY)]
    theirs += [f"runs/{KEY[::-1]}/lock", "downloads/20240101-go.obo"]
    for name in theirs:
        write_text(fresh_cache / name, "precious")
    shutil.copytree(toy.folder, fresh_cache / "splits/mine-20240101")
    before = set(fresh_cache.rglob("*"))

    shutil.copytree(toy.folder, fresh_cache / "splits/toy-0123abcd")
    for name in (
        "predictions/{}",
        "steps/{}",
        "steps/.partial-{0}/{0}",
        "embeddings/{0}/{0}.zip",
        *(f"searches/{program}-{{}}/1" for program in PROGRAMS),
    ):
        store.save(fresh_cache / name.format(KEY[::-1]), 1)
    write_text(fresh_cache / f"downloads/{hashlib.sha256(b'GO').hexdigest()[:8]}-go.obo", "GO")
    shown = {row["kind"]: row["files"] for row in json.loads(bench("cache", "show", "--json").stdout)}
    assert (shown["predictions"], shown["steps"], shown["scores"]) == (1, 2, 0)
    bench("cache", "clear", "--all")
    assert set(fresh_cache.rglob("*")) == before


def commands(group, words=()):
    for name, command in group.commands.items():
        yield from commands(command, (*words, name)) if hasattr(command, "commands") else [((*words, name), command)]


def test_every_option_given_twice_is_combined_or_refused():
    top, refused = get_command(app), 0
    for words, command in commands(top):
        for option in command.params:
            if option.param_type_name == "option" and not (option.multiple or option.is_flag):
                twice = [option.opts[0], *"1" * option.nargs, option.opts[-1], *"2" * option.nargs]
                with pytest.raises(InputError, match="given 2 times"):
                    top.main([*words, *twice], standalone_mode=False)
                refused += 1
    assert refused > 50
