"""A true graph beside a discovered one, and exact residuals beside their estimates."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kdc.draw.figures import BLUE, INK, ORANGE, new_figure, plain
from kdc.draw.graph import arrange, draw_graph
from kdc.draw.picture import Picture

Residuals = Mapping[str, tuple[float, float, float]]
"""By name: the exact value, the estimate, and its standard error."""

MOST_RESIDUALS = 12
PLOT_WIDTH = 5.0  # inches


def comparison_figure(truth: Picture, found: Picture, residuals: Residuals) -> Figure:
    layout = arrange(truth, found)
    widths = [layout.width + 0.4, layout.width + 0.4, PLOT_WIDTH]
    figure = new_figure(sum(widths), layout.height + 0.5)
    panels = figure.subplots(1, 3, width_ratios=widths)
    draw_graph(panels[0], truth, layout)
    draw_graph(panels[1], found, layout)
    _draw_residuals(panels[2], residuals)
    for axes, title in zip(panels, ("Truth", "Discovered", "Bracket residuals"), strict=True):
        axes.set_title(title, color=INK)
    return figure


def _draw_residuals(axes: Axes, residuals: Residuals) -> None:
    """Those with the greatest estimates."""
    names = sorted(residuals, key=lambda name: residuals[name][1])[-MOST_RESIDUALS:]
    exact, estimates, errors = np.transpose([residuals[name] for name in names])
    places = np.arange(len(names))
    axes.plot(exact, places, "|", color=ORANGE, ms=16, mew=2, label="exact")
    label = "estimated, ± 2 standard errors"
    axes.errorbar(estimates, places, xerr=2 * errors, fmt="o", color=BLUE, ms=4, label=label)
    axes.set_yticks(places, [plain(name) for name in names])
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
