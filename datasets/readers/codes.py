"""GO's evidence codes, and the ECO classes that GPAD writes for them."""

from collections.abc import Iterator
from pathlib import Path


def _classes() -> Iterator[tuple[str, str]]:
    for line in Path(__file__).with_name("eco.txt").read_text().splitlines():
        code, *spans = line.split()
        for ends in (span.split("-") for span in spans if code != "#"):
            yield from ((f"ECO:{number:07}", code) for number in range(int(ends[0]), int(ends[-1]) + 1))


CODE_OF = dict(_classes())
CODES = tuple(dict.fromkeys(CODE_OF.values()))
EXPERIMENTAL = ("EXP", "IDA", "IPI", "IMP", "IGI", "IEP", "TAS", "IC", "HTP", "HDA", "HMP", "HGI", "HEP")
