"""The result of checking a submission."""

from collections.abc import Iterable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Finding:
    """All the places where a file goes against one rule.

    Attributes:
        rule: The rule's short name, such as `separator` or `zeros`.
        message: The rule in words.
        count: How many lines or proteins it concerns.
        line: The first such line, if the rule is about lines.
        example: That line, or the first such protein.
        fatal: False if the competition takes the file all the same.
    """

    rule: str
    message: str
    count: int = 1
    line: int | None = None
    example: str = ""
    fatal: bool = True

    def __str__(self) -> str:
        place = f"line {self.line:,}: " if self.line else ""
        first = f"{place}{self.example[:80]!r}" if place or self.example else ""
        cases = f"{self.count:,} cases, first {first}" if self.count > 1 else first
        return f"{self.rule}: {self.message}" + (f" ({cases})" if cases else "")


@dataclass(frozen=True)
class Validation:
    """What `validate` found.

    Attributes:
        competition: `kaggle` or `cafa`.
        predictions: The number of rows with a protein, a term and a score.
        proteins: The number of proteins in those rows.
        findings: The broken rules, then the remarks.
    """

    competition: str
    predictions: int
    proteins: int
    findings: tuple[Finding, ...]

    @property
    def passed(self) -> bool:
        """Whether the file breaks no rule."""
        return not any(finding.fatal for finding in self.findings)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        lines = [f"{'Broken' if finding.fatal else 'Note  '}  {finding}" for finding in self.findings]
        verdict = "keep to" if self.passed else "break"
        size = f"{self.predictions:,} predictions for {self.proteins:,} proteins"
        return "\n".join([*lines, f"{size} {verdict} the rules of {self.competition}."])


def merged(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """One finding for each rule, with the first example and the total count. The fatal ones come first."""
    by_rule: dict[str, Finding] = {}
    for finding in findings:
        first = by_rule.get(finding.message)
        by_rule[finding.message] = replace(first, count=first.count + finding.count) if first else finding
    return tuple(sorted(by_rule.values(), key=lambda finding: not finding.fatal))
