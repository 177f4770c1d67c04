"""The pages: one for each leaderboard, and an index of all. Each is one file that works offline."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from cafabench.leaderboard.board import Board
from cafabench.report import glossary
from cafabench.report.notes import notes
from cafabench.report.overview import overview_table
from cafabench.report.page_data import page_data, references
from cafabench.report.paragraph import citation, paragraph
from cafabench.report.tables import Best

PAGE = "index.html"


def board_page(board: Board) -> str:
    return _rendered(
        "board.html.jinja",
        board=board,
        data=page_data(board),
        references=references(board),
        glossary=glossary,
        notes=notes(board),
        paragraph=paragraph(board),
        citation=citation(board),
        index=f"../{PAGE}" if board.protocol.name == board.split.protocol else f"../../{PAGE}",
    )


def index_page(boards: Sequence[Board], out: Path) -> str:
    """A board whose page has not been written, as in a fresh checkout, is linked by its Markdown."""
    links = {}
    for board in boards:
        folder = board.folder or out
        file = folder / PAGE if (folder / PAGE).exists() else folder / "leaderboard.md"
        links[board] = quote(file.relative_to(out).as_posix())
    return _rendered("index.html.jinja", links=links, table=overview_table(boards))


def _rendered(template: str, **values: object) -> str:
    import jinja2

    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = jinja2.Environment(loader=loader, autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.tests["best"] = lambda cell: isinstance(cell, Best)
    return environment.get_template(template).render(values)
