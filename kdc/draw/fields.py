"""Vector fields in a plane, side by side."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from kdc.core.arrays import Floats
from kdc.draw.figures import BLUE, INK, MUTED, ORANGE, new_figure, plain

NEGLIGIBLE = 1e-9  # a field that is this short everywhere is rounding error
TYPICAL = 90  # this percentile of the lengths fills one cell of the grid; longer arrows are cut


def fields_figure(
    grid: Floats, vectors: Mapping[str, Floats], names: tuple[str, str], cloud: Floats
) -> Figure:
    """A panel for each of `vectors[title][row, column, axis]`, over a cloud of observations.

    The last one, the bracket, has a colour of its own. Each panel has its own scale, and says it.
    """
    figure = new_figure(3.5 * len(vectors), 3.8)
    panels = figure.subplots(1, len(vectors), sharex=True, sharey=True)
    low, high = grid[0, 0], grid[-1, -1]
    pitch = (high - low) / (len(grid) - 1)
    for axes, (title, field) in zip(panels, vectors.items(), strict=True):
        axes.scatter(*cloud.T, s=3, color=MUTED, alpha=0.25, linewidths=0)
        field = np.where(np.isfinite(field), field, 0)
        cells = np.linalg.norm(field / pitch, axis=-1, keepdims=True)
        if cells.max() > NEGLIGIBLE:
            unit = np.percentile(cells[cells > NEGLIGIBLE], TYPICAL) / 0.9
            arrows = field / np.maximum(unit, cells)
            colour = ORANGE if axes is panels[-1] else BLUE
            style = {"angles": "xy", "scale_units": "xy", "scale": 1, "pivot": "middle"}
            axes.quiver(*grid.T, *arrows.T, color=colour, width=0.006, **style)
            caption = f"drawn at {1 / unit:.2g} times its length"
        else:
            caption = "zero in this plane"
        axes.set_title(f"{plain(title)}\n{caption}", color=INK, fontsize=10)
        limits = np.transpose([low - pitch, high + pitch])
        axes.set(xlim=limits[0], ylim=limits[1], xlabel=plain(names[0]))
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel(plain(names[1]))
    return figure
