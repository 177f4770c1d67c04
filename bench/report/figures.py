"""Figures for print. Each series has its own marker and dash, and a colour that suits colour-blind readers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cafabench.report import LABELS
from cafabench.report.tables import cell_text
from cafabench.runtime.files import atomic

if TYPE_CHECKING:
    from cafabench.leaderboard.board import Board

# Okabe and Ito's palette without its yellow, and three of Paul Tol's colours.
_COLOURS = "#0072B2 #D55E00 #009E73 #CC79A7 #E69F00 #56B4E9 #000000 #882255 #999933 #777777".split()  # noqa: SIM905
STYLES = list(zip(_COLOURS, "osD^vP*Xph", strict=True))
_DASHES = ("-", "--", "-.", ":")
_LOOK = {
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


def style(at: int) -> dict[str, Any]:
    # Past the last colour, markers shift by one, so that no pair of them repeats.
    colour, marker = STYLES[at % len(STYLES)][0], STYLES[(at + at // len(STYLES)) % len(STYLES)][1]
    return {"color": colour, "marker": marker, "linestyle": _DASHES[at % len(_DASHES)]}


@contextmanager
def figure(
    path: Path, titles: Sequence[str], x: str, y: str, columns: int = 3, height: float = 2.5, **shared: bool
) -> Iterator[Any]:
    """Yield one panel for each title; then add the legend, and save as PNG and PDF."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_LOOK):  # type: ignore[arg-type]
        columns = min(columns, len(titles))
        rows = -(-len(titles) // columns)
        canvas = Figure((7.2 if columns > 1 else 5, height * rows), layout="constrained")
        grid = canvas.subplots(rows, columns, squeeze=False, **shared)  # type: ignore[call-overload]
        panels = list(grid.flat)
        for at, panel in enumerate(panels):
            if at < len(titles):
                panel.set(
                    title=cell_text(titles[at]),
                    xlabel=x * (at + columns >= len(titles)),
                    ylabel=y * (at % columns == 0),
                )
                if at + columns >= len(titles):
                    panel.tick_params(labelbottom=True)
            else:
                panel.remove()
        yield panels[: len(titles)]
        # Labels carry a leading space, since matplotlib hides one that starts with an underscore.
        series = {
            label: handle for panel in panels for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
        }
        if series:
            across = max(1, min(5, int(canvas.get_figwidth() * 15) // (max(map(len, series)) + 9)))
            canvas.set_figheight(height * rows + 0.18 * -(-len(series) // across) + 0.1)
            canvas.legend(
                series.values(), series, loc="outside lower center", ncols=across, frameon=False, handlelength=3
            )
        for suffix, metadata in (
            (".png", {"Software": None}),
            (".pdf", {"CreationDate": None, "Producer": None, "Creator": None}),
        ):
            with atomic(path.with_suffix(suffix)) as draft:
                canvas.savefig(draft, dpi=200, metadata=metadata)
            canvas.set_layout_engine("none")


def plot_curve(panel: Any, at: int, label: str, x: Any, y: Any, mark: tuple[float, float] | None = None) -> None:
    """A curve, perhaps with one marked point."""
    label = f" {cell_text(label)[:60]}"
    panel.plot(x, y, label=None if mark else label, **style(at) | {"marker": ""})
    if mark:
        panel.plot(*mark, label=label, markeredgecolor="white", markeredgewidth=0.4, zorder=3, **style(at))


def draw(board: "Board", folder: Path) -> None:
    subset, shown_results = board.subsets[0], board.ranked[:20]
    rows = {(row["method"], row["aspect"]): row for row in board.rows if row["subset"] == subset}
    series = [(at, result.method.label, result.curves) for at, result in enumerate(shown_results)]

    with figure(folder / "precision-recall", board.aspects, "Recall", "Precision", sharey=True) as panels:
        for panel, aspect in zip(panels, board.aspects, strict=True):
            for at, label, curves in series:
                curve, row = curves[aspect, subset], rows[label, aspect]
                plot_curve(panel, at, label, curve["recall"], curve["precision"], (row["recall"], row["precision"]))
            panel.set(xlim=(0, 1), ylim=(0, 1))

    with figure(
        folder / "uncertainty-misinformation", board.aspects, "Remaining uncertainty", "Misinformation"
    ) as panels:
        for panel, aspect in zip(panels, board.aspects, strict=True):
            for at, label, curves in series:
                ru, mi = curves[aspect, subset]["ru"], curves[aspect, subset]["mi"]
                least = np.nan_to_num(np.hypot(ru, mi), nan=np.inf).argmin()
                plot_curve(panel, at, label, ru, mi, (ru[least], mi[least]))
            panel.set(xlim=(0, None), ylim=(0, 2 * max(rows[label, aspect]["smin"] for _, label, _ in series) or 1))

    metric = board.headline
    with figure(
        folder / "scores", board.aspects, LABELS[metric], "", height=0.9 + 0.19 * len(series), sharey=True
    ) as panels:
        for panel, aspect in zip(panels, board.aspects, strict=True):
            for at, label, _ in series:
                row = rows[label, aspect]
                panel.hlines(-at, row[f"{metric}_low"], row[f"{metric}_high"], style(at)["color"])
                panel.plot(row[metric], -at, **style(at))
            panel.set_yticks([-at for at, _, _ in series], [cell_text(label)[:40] for _, label, _ in series])
