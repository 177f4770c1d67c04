"""A study's tables and figures, gathered into one Markdown page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cafabench.report.tables import delimited, markdown_table, markdown_text
from cafabench.runtime.files import write_text

Record = dict[str, str | int | float | None]


@dataclass(frozen=True)
class Table:
    """One experiment's result."""

    name: str  # of its files, and its key in `--json`
    title: str
    caption: str
    records: Sequence[Mapping[str, str | int | float | None]]  # empty if the split cannot serve the experiment
    has_figure: bool = False

    @property
    def rounded(self) -> list[Record]:
        return [
            {column: round(float(value), 6) if isinstance(value, float) else value for column, value in record.items()}
            for record in self.records
        ]


@dataclass(frozen=True)
class Report:
    folder: Path
    title: str
    from_paper: list[Table] = field(default_factory=list)
    our_own: list[Table] = field(default_factory=list)

    @property
    def tables(self) -> list[Table]:
        return self.from_paper + self.our_own

    def write(self) -> None:
        """Write the page, and each table as CSV."""
        parts = [f"# {markdown_text(self.title)}"]
        for heading, tables in (("The paper's experiments", self.from_paper), ("Our own experiments", self.our_own)):
            parts.append(f"## {heading}")
            for table in tables:
                parts += [f"### {markdown_text(table.title)}", markdown_text(table.caption)]
                if records := table.rounded:
                    write_text(self.folder / f"{table.name}.csv", delimited(records))
                    parts.append(markdown_table(list(records[0]), (list(record.values()) for record in records)))
                if table.has_figure:
                    parts.append(f"![{markdown_text(table.title)}]({table.name}.png)")
        write_text(self.folder / "README.md", "\n\n".join(parts) + "\n")
