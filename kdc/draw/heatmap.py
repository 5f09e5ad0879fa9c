"""The heat map of residuals R(regime, variable)."""

import re
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from kdc.draw.figures import INK, new_figure, plain

MAX_SIDE = 60  # rows or columns; of more, those with the largest residuals are shown
MAX_WRITTEN = 12  # with more columns, numbers do not fit in the cells
LABEL_LETTERS = 24
FAMILY_LEVEL = 0.05
FAINT = 0.05  # the scale reaches at least this far, so that noise about zero stays pale


class Cell(Protocol):
    """It may have a `p_value` too."""

    @property
    def regime(self) -> str: ...
    @property
    def variable(self) -> str: ...
    @property
    def value(self) -> float | None: ...


def caption(cells: Sequence[Cell]) -> str:
    cut = any(len({getattr(c, side) for c in cells}) > MAX_SIDE for side in ("regime", "variable"))
    return (
        f"A dot marks a residual that is significant at {FAMILY_LEVEL:.0%} after Bonferroni's "
        "correction. Grey cells have no residual."
        + f" Only the {MAX_SIDE} rows and columns with the largest residuals are shown."
        * cut
    )


def residual_figure(cells: Sequence[Cell], title: str | None = None) -> Figure:
    regimes, variables = _sides(cells)
    pitch = 0.62 if len(variables) <= MAX_WRITTEN else 0.24
    left, below = (0.075 * max(map(len, map(_short, s)), default=0) for s in (regimes, variables))
    width, height = pitch * len(variables) + left, min(pitch, 0.34) * len(regimes) + below
    figure = new_figure(max(width, 2.5) + 1.6, max(height, 1.2) + 0.9)
    axes = figure.add_subplot()
    draw_residuals(axes, cells)
    if title:
        axes.set_title(plain(title), color=INK)
    return figure


def draw_residuals(axes: Axes, cells: Sequence[Cell]) -> None:
    regimes, variables = _sides(cells)
    row, column = ({name: at for at, name in enumerate(side)} for side in (regimes, variables))
    shown = [cell for cell in cells if cell.regime in row and cell.variable in column]
    grid = np.full((len(regimes) or 1, len(variables) or 1), np.nan)
    for cell in shown:
        grid[row[cell.regime], column[cell.variable]] = cell.value
    largest = grid[np.isfinite(grid)].max(initial=FAINT)
    scale = PowerNorm(0.5, 0, largest, clip=True)
    colours = colormaps["Oranges"].with_extremes(bad="#e4e7eb")
    edges = (np.arange(size + 1) - 0.5 for size in grid.shape[::-1])
    mesh = axes.pcolormesh(*edges, grid, cmap=colours, norm=scale, edgecolor="white", lw=0.5)
    ticks = [tick for tick in MaxNLocator(4).tick_values(0, largest) if tick <= largest]
    bar = axes.figure.colorbar(mesh, ax=axes, label="residual R", ticks=ticks)
    bar.ax.spines[:].set_visible(False)
    upright = max(map(len, variables), default=0) > (6 if len(variables) <= MAX_WRITTEN else 1)
    axes.set_xticks(range(len(variables)), [plain(_short(name)) for name in variables])
    axes.set_yticks(range(len(regimes)), [plain(_short(name)) for name in regimes])
    axes.tick_params(length=0, labelsize=9)
    axes.tick_params("x", labelrotation=90 * upright)
    axes.set(xlabel="variable", ylabel="regime", ylim=(len(grid) - 0.5, -0.5))
    axes.spines[:].set_visible(False)
    for cell in shown:
        x, y = column[cell.variable], row[cell.regime]
        p_value = getattr(cell, "p_value", None)
        dot = "\N{BULLET}" * bool(p_value is not None and p_value * len(cells) < FAMILY_LEVEL)
        digits = _digits(grid[y, x]) if len(variables) <= MAX_WRITTEN else ""
        if text := f"{digits} {dot}".strip():
            ink = "white" if scale(grid[y, x]) > 0.65 else INK
            axes.text(x, y, text, ha="center", va="center", fontsize=8, color=ink, in_layout=False)


def _digits(value: float) -> str:
    if not np.isfinite(value):
        return ""
    return "0" if abs(value) < 0.0005 else f"{value:.3f}" if abs(value) < 1 else f"{value:.3g}"


def _short(name: str) -> str:
    return name if len(name) <= LABEL_LETTERS else f"{name[: LABEL_LETTERS - 1]}\u2026"


def _sides(cells: Sequence[Cell]) -> tuple[list[str], list[str]]:
    """The regimes by name, and the variables as the cells first name them."""
    largest = sorted(cells, key=lambda cell: -(cell.value or 0))

    def side(field: str) -> list[str]:
        kept = set(list(dict.fromkeys(getattr(cell, field) for cell in largest))[:MAX_SIDE])
        return [name for name in dict.fromkeys(getattr(c, field) for c in cells) if name in kept]

    return sorted(side("regime"), key=_natural), side("variable")


def _natural(name: str) -> str:
    """Sorts x2 before x10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name)
