"""What each competition asks of a submission. The writer and the validator both follow these records."""

from dataclasses import dataclass

from cafabench.runtime.errors import InputError

MAX_TERMS = 1500
"""For each protein, over all aspects."""


@dataclass(frozen=True)
class Pattern:
    """A rule for one field: a regular expression, and the same in words."""

    expression: str
    rule: str


@dataclass(frozen=True)
class Competition:
    name: str
    decimals: int  # of the scores that we write
    digits: Pattern
    target: Pattern
    tabs_only: bool  # else any run of white space parts the fields
    framed: bool  # AUTHOR and MODEL lines come before the predictions, and END after them
    free_text: bool  # a row may hold a sentence in place of a term


COMPETITIONS = {
    competition.name: competition
    for competition in (
        Competition(
            "kaggle",
            decimals=3,
            digits=Pattern(r"-?[0.]*(\d\.?){0,3}[0.]*([eE].*)?", "A score has at most 3 significant figures."),
            target=Pattern(r"[\w.-]+", "A protein is named by its bare id in the test set, such as P04637."),
            tabs_only=True,
            framed=False,
            free_text=True,
        ),
        Competition(
            "cafa",
            decimals=2,
            digits=Pattern(r"-?\d\.\d\d", "A score is written with two decimals, such as 0.80."),
            target=Pattern(r"(T|M|EFI)\d{5,20}", "A protein is named by its CAFA target id, such as T96060020120."),
            tabs_only=False,
            framed=True,
            free_text=False,
        ),
    )
}


def competition_named(name: str) -> Competition:
    if name not in COMPETITIONS:
        raise InputError(f"There is no competition called {name!r}. Choose one of {', '.join(COMPETITIONS)}.")
    return COMPETITIONS[name]
