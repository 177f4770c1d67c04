"""GO's evidence codes, and the ECO classes that GPAD writes for them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from cafabench.runtime.errors import InputError


def _classes() -> Iterator[tuple[str, str]]:
    for line in Path(__file__).with_name("eco.txt").read_text().splitlines():
        code, *spans = line.split()
        for ends in (span.split("-") for span in spans if code != "#"):
            yield from ((f"ECO:{number:07}", code) for number in range(int(ends[0]), int(ends[-1]) + 1))


CODE_OF = dict(_classes())
CODES = tuple(dict.fromkeys(CODE_OF.values()))
EXPERIMENTAL = ("EXP", "IDA", "IPI", "IMP", "IGI", "IEP", "TAS", "IC", "HTP", "HDA", "HMP", "HGI", "HEP")


def codes_named(names: Iterable[str]) -> list[str] | None:
    """The codes that some names stand for: codes, ECO classes, or `experimental`. For `all` it is None."""
    codes = {name.upper() for name in names}
    if odd := {code for code in codes if not code.startswith("ECO:")} - {*CODES, "ALL", "EXPERIMENTAL"}:
        raise InputError(f"{odd.pop()} is no evidence code. Choose from all, experimental, {', '.join(CODES)}.")
    if "EXPERIMENTAL" in codes:
        codes = codes - {"EXPERIMENTAL"} | set(EXPERIMENTAL)
    return None if "ALL" in codes else sorted(codes)
