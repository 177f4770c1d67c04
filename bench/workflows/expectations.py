"""`expected.json`: the scores that methods are known to get, and the setting in which they got them."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from cafabench.runtime.errors import InputError
from cafabench.runtime.files import write_text

FORMAT = 1
Scores = dict[str, dict[str, float | None]]
"""Each metric's value, under headings such as "MF all": an aspect and a subset."""


@dataclass(frozen=True)
class Entry:
    """One method's record."""

    file: str  # its plug-in or predictions, from the folder that holds `leaderboard/`; empty if it has no file
    scores: Scores


@dataclass(frozen=True)
class Expectations:
    """All that the file holds."""

    split: str  # the split's checksum
    protocol: dict[str, object]
    seed: int
    methods: dict[str, Entry]

    @classmethod
    def read(cls, path: Path) -> "Expectations":
        try:
            content = json.loads(path.read_bytes())
            version = content["format"]
            if version <= FORMAT:
                methods = {label: _checked_entry(**entry) for label, entry in content["methods"].items()}
                return cls(content["split"], dict(content["protocol"]), content["seed"], methods)
        except FileNotFoundError:
            raise InputError(f"{path} does not exist. Create it with `bench check --update`.") from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"{path} is damaged. Restore it, or remove it and run `bench check --update`.") from None
        raise InputError(f"{path} has format {version}. Upgrade cafabench to read it.")

    def write(self, path: Path) -> None:
        write_text(path, json.dumps({"format": FORMAT, **asdict(self)}, indent=1) + "\n")


def _checked_entry(file: str, scores: Scores) -> Entry:
    """Raises ValueError unless the entry is whole. A row without Fmax would pass any check."""
    has_fmax = all("fmax" in row for row in scores.values())
    numeric = all(isinstance(value, int | float | None) for row in scores.values() for value in row.values())
    if not (isinstance(file, str) and has_fmax and numeric):
        raise ValueError(file)
    return Entry(file, scores)
