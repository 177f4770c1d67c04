"""The benchmarks: `pytest tests/speed`. They measure, and assert nothing about time."""

import pytest
from measure import BENCH, measure


@pytest.fixture
def command(benchmark, tmp_path, request):
    """Times a whole process, and notes its peak memory. `before` runs ahead of each round, outside the clock."""

    def timed(*arguments, rounds=1, program=BENCH, cwd=tmp_path, before=None, **environment):
        cost = benchmark.pedantic(
            lambda: measure(program, *arguments, cwd=cwd, **environment), setup=before, rounds=rounds
        )
        benchmark.extra_info["megabytes"] = cost.megabytes
        request.node.user_properties.append(("megabytes", cost.megabytes))

    return timed


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.stats.get("passed", []):
        for _, megabytes in report.user_properties:
            terminalreporter.line(f"{megabytes:6,} MB in the largest process of {report.head_line}")
