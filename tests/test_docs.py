"""The manual's examples, run page by page as a reader would.

A block whose first line is `# name.ext` is saved under that name. `<!-- not run: why -->` marks one to pass over.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from world import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run: .*? -->\s*)?^```(sh|python)\n(.*?)^```", re.M | re.S)


def examples(page):
    return [(language, code) for passed_over, language, code in BLOCK.findall(page.read_text()) if not passed_over]


@pytest.mark.parametrize("page", filter(examples, PAGES), ids=lambda page: page.name)
def test_examples(page, tmp_path, program):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in examples(page):
        if name := re.match(r"# (\w+\.\w+)\n", code):
            (tmp_path / name[1]).write_text(code)
        else:
            command = [program("bash"), "-euo", "pipefail", "-c"] if language == "sh" else [sys.executable, "-c"]
            done = subprocess.run([*command, code], cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
