"""Figures for print. Each series has its own marker and dash, and a colour that suits colour-blind readers."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from cafabench.report.looks import Look, numbered_look
from cafabench.report.tables import cell_text
from cafabench.runtime.files import atomic

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SETTINGS = {
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "axes.axisbelow": True,
    "lines.linewidth": 1.1,
    "lines.markersize": 5,
    "pdf.fonttype": 42,
    "text.parse_math": False,
}
# Without dates and versions, the same figure is the same bytes.
_NO_METADATA = {".png": {"Software": None}, ".pdf": {"CreationDate": None, "Producer": None, "Creator": None}}


def style(series: int | Look) -> dict[str, Any]:
    """Matplotlib's keywords for a look, or for the look of the series with this number."""
    look = series if isinstance(series, Look) else numbered_look(series)
    return {"color": look.colour, "marker": look.marker, "linestyle": look.dash}


@contextmanager
def figure(
    path: Path,
    titles: Sequence[str],
    x: str,
    y: str,
    columns: int = 3,
    height: float = 2.5,
    sharex: bool = False,
    sharey: bool = False,
) -> Iterator[list["Axes"]]:
    """Yield one panel for each title, in rows of `height` inches; then add the legend, and save as PNG and PDF."""
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    with matplotlib.rc_context(_SETTINGS):  # type: ignore[arg-type]
        columns = min(columns, len(titles))
        rows = math.ceil(len(titles) / columns)
        canvas = Figure((7.2 if columns > 1 else 5, height * rows))
        grid = list(canvas.subplots(rows, columns, squeeze=False, sharex=sharex, sharey=sharey).flat)
        panels = grid[: len(titles)]
        for unused in grid[len(titles) :]:
            unused.remove()
        for panel, title in zip(panels, titles, strict=True):
            panel.set_title(cell_text(title))
        for lowest in panels[-columns:]:
            lowest.set_xlabel(x)
            lowest.tick_params(labelbottom=True)
        for leftmost in panels[::columns]:
            leftmost.set_ylabel(y)
        yield panels
        _add_legend(canvas, panels)
        ConstrainedLayoutEngine().execute(canvas)  # as the figure's own engine, it would draw twice for each format
        for suffix, metadata in _NO_METADATA.items():
            with atomic(path.with_suffix(suffix)) as draft:
                canvas.savefig(draft, dpi=200, metadata=metadata)


def _add_legend(canvas: "Figure", panels: Sequence["Axes"]) -> None:
    """One legend below all panels, in as many columns as its longest label allows."""
    series = {
        label: handle for panel in panels for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    if series:
        columns = max(1, min(5, int(canvas.get_figwidth() * 15) // (max(map(len, series)) + 9)))
        canvas.set_figheight(canvas.get_figheight() + 0.18 * math.ceil(len(series) / columns) + 0.1)
        canvas.legend(series.values(), series, loc="outside lower center", ncols=columns, frameon=False, handlelength=3)


def legend_text(label: str) -> str:
    """A label with a leading space, since matplotlib hides one that starts with an underscore."""
    return f" {cell_text(label)[:60]}"


def plot_curve(
    panel: "Axes", series: int | Look, label: str, x: ArrayLike, y: ArrayLike, mark: tuple[float, float] | None = None
) -> None:
    """A curve, perhaps with one marked point."""
    line = style(series)
    del line["marker"]
    panel.plot(x, y, label=None if mark else legend_text(label), **line)
    if mark:
        panel.plot(
            *mark, label=legend_text(label), markeredgecolor="white", markeredgewidth=0.4, zorder=3, **style(series)
        )
