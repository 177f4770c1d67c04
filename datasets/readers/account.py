"""What became of a table's rows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from cafabench.runtime.errors import log


@dataclass(frozen=True)
class Account:
    """How many rows of protein and term were read, and why some were not scored as they were written.

    `asdict(account)` is plain JSON, and `Account(**stored)` brings it back.

    >>> print(Account(100, {"protein outside the benchmark": 40}) + Account(left_out={"NOT qualifier": 2}))
    left out 42 of 100 rows (protein outside the benchmark: 40; NOT qualifier: 2)
    """

    rows: int = 0
    left_out: Mapping[str, int] = field(default_factory=dict)  # rows, by reason
    respelled: Mapping[str, int] = field(default_factory=dict)  # rows whose protein matched in another form, by form

    def __post_init__(self) -> None:
        for name in ("left_out", "respelled"):
            object.__setattr__(self, name, {key: int(rows) for key, rows in getattr(self, name).items() if rows})

    def __add__(self, other: "Account") -> "Account":
        return Account(
            self.rows + other.rows,
            Counter(self.left_out) + Counter(other.left_out),
            Counter(self.respelled) + Counter(other.respelled),
        )

    @property
    def rows_left_out(self) -> int:
        return sum(self.left_out.values())

    @property
    def reasons(self) -> str:
        """Why rows were left out, with their numbers."""
        return _listed(self.left_out)

    def report(self, name: str) -> None:
        """Tell the user, if there is anything to tell about the table with this name."""
        if phrase := str(self):
            log.info("%s: %s.", name, phrase)

    def __str__(self) -> str:
        """A phrase for people; empty if every row was scored as it was written."""
        phrases = []
        if self.left_out:
            phrases.append(f"left out {self.rows_left_out:,} of {self.rows:,} rows ({self.reasons})")
        if self.respelled:
            rows = sum(self.respelled.values())
            phrases.append(f"matched the protein of {rows:,} rows in another form ({_listed(self.respelled)})")
        return " and ".join(phrases)


def _listed(counts: Mapping[str, int]) -> str:
    return "; ".join(f"{reason}: {rows:,}" for reason, rows in Counter(counts).most_common())
