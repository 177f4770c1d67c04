"""The papers' own experiments, repeated on our splits."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cafabench.report.tables import delimited, markdown_table, markdown_text
from cafabench.runtime.files import write_text

Records = list[dict[str, Any]]


@dataclass
class Report:
    """A study's tables and figures, gathered into one Markdown page."""

    folder: Path
    title: str
    tables: dict[str, tuple[str, Records]] = field(default_factory=dict)

    def add(self, name: str, title: str, records: Any) -> None:
        records = (
            records
            if isinstance(records, list)
            else records.astype(object).where(records.notna(), None).to_dict("records")
        )
        if records:
            self.tables[name] = (
                title,
                [{key: round(v, 6) if isinstance(v, float) else v for key, v in row.items()} for row in records],
            )

    def write(self) -> "Report":
        parts = [f"# {markdown_text(self.title)}"]
        for name, (title, records) in self.tables.items():
            write_text(self.folder / f"{name}.csv", delimited(records))
            parts += [
                f"## {markdown_text(title)}",
                markdown_table(list(records[0]), (list(row.values()) for row in records)),
            ]
            parts += [f"![{name}]({name}.png)"] * (self.folder / f"{name}.png").exists()
        write_text(self.folder / "README.md", "\n\n".join(parts) + "\n")
        return self
