import ast
import shutil
import subprocess
import sys
import zipfile

import pytest
from world import ROOT

FOLDERS = {
    "datasets": "cafabench/datasets",
    "metrics": "cafabench/metrics",
    "predictors": "cafabench/predictors",
    "bench": "cafabench",
}
ALLOWED = {
    "datasets": {"runtime", "datasets"},
    "metrics": {"runtime", "datasets", "metrics"},
    "predictors": {"runtime", "datasets", "metrics", "predictors"},
}


@pytest.mark.parametrize("folder", ALLOWED)
def test_imports_point_one_way(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    package, part, *_ = f"{getattr(node, 'module', '')}.{alias.name}.".lstrip(".").split(".")
                    assert package != "cafabench" or part in ALLOWED[folder], f"{path}, line {node.lineno}"


def test_the_wheel_holds_every_file_in_one_package(tmp_path):
    expected = set()
    for folder, place in FOLDERS.items():
        copy = shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
        expected |= {f"{place}/{path.relative_to(copy)}" for path in copy.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-P", "-c", build], cwd=tmp_path, check=True, capture_output=True)
    (wheel,) = (tmp_path / "dist").iterdir()
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected
    assert wheel.stat().st_size <= 40_000_000
