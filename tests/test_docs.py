"""The manual's examples, run page by page as a reader would.

- A block whose first line is `# name.ext` is saved under that name. Any other `sh` or `python` block is run.
- A `text` block directly below one is its output. Each line of it must be printed, in that order. Runs of spaces count
  as one, and `...` stands for anything.
- `<!-- not run: why -->` above a block marks it as one to pass over.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from world import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r"(?P<passed_over><!-- not run: [^\n]*? -->\s*)?^```(?P<language>sh|python)\n(?P<code>.*?)^```\n"
    r"(?:\n*```text\n(?P<output>.*?)^```)?",
    re.M | re.S,
)


class Example(NamedTuple):
    language: str
    code: str
    output: str


def examples(page):
    blocks = BLOCK.finditer(page.read_text())
    return [Example(b["language"], b["code"], b["output"] or "") for b in blocks if not b["passed_over"]]


def first_line_not_printed(shown, printed):
    remaining = (" ".join(line.split()) for line in printed.splitlines())
    for line in shown.splitlines():
        pattern = " ?.*".join(re.escape(" ".join(piece.split())) + " ?" for piece in line.split("..."))
        if line.strip(". ") and not any(re.fullmatch(pattern, candidate) for candidate in remaining):
            return line
    return None


@pytest.mark.parametrize(
    ("shown", "missed"),
    [
        ("prior 0.268\n...\nRan blast in ... s.", None),
        ("prior  ...", None),
        ("prior 0.26", "prior 0.26"),
        ("blast 0.453\nprior 0.268", "prior 0.268"),
    ],
)
def test_shown_output_is_held_to_the_printed(shown, missed):
    assert first_line_not_printed(shown, "prior   0.268 \nblast   0.453\nRan blast in 1.2 s.") == missed


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples(page, tmp_path, program, request):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"}
    for language, code, output in examples(page):
        if name := re.match(r"# (\w+\.\w+)\n", code):
            (tmp_path / name[1]).write_text(code)
            continue
        command = [program("bash"), "-euo", "pipefail", "-c"] if language == "sh" else [sys.executable, "-c"]
        done = subprocess.run(
            [*command, code], cwd=tmp_path, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        if "BENCH_MIRROR" in done.stdout:  # a download failed, which is a skip only if the mirror is absent
            request.getfixturevalue("shared")
        assert done.returncode == 0, f"{code}\n{done.stdout}"
        assert first_line_not_printed(output, done.stdout) is None, f"{code}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
