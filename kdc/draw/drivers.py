"""What drives the change of each mechanism, over domains or time."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from kdc.draw.figures import BLUE, INK, MUTED, ORANGE, new_figure, plain

MOST_PANELS, COLUMNS = 24, 3
MOST_LABELS = 16  # along one axis
LEGEND: dict[str, Any] = {"ncols": 3, "fontsize": 7, "frameon": False, "borderaxespad": 0}
CAPTION = (
    "Each course is a kernel principal component of one variable's mechanism, with its share of "
    f"the change. Its sign and size are arbitrary. At most {MOST_PANELS} variables are shown."
)


def drivers_figure(
    context: str, positions: Sequence[str | float], of: Mapping[str, Sequence[Mapping[str, Any]]]
) -> Figure:
    """A panel for each variable. The arguments are `details["drivers"]` of a result of cdnod."""
    shown = [(name, courses) for name, courses in of.items() if courses][:MOST_PANELS]
    columns = min(len(shown), COLUMNS) or 1
    rows = ceil(len(shown) / columns)
    figure = new_figure(3.4 * columns, 2.1 * rows + 0.5)
    figure.supxlabel(plain(context if shown else f"Nothing changes with {context}"), fontsize=10)
    labelled = any(isinstance(position, str) for position in positions)
    places = np.arange(len(positions)) if labelled else np.array(positions)
    for number, (name, courses) in enumerate(shown, start=1):
        axes = figure.add_subplot(rows, columns, number)
        for course, colour in zip(courses, (BLUE, ORANGE, MUTED), strict=False):
            values, share = np.array(course["values"], float), f"{course['share']:.0%}"
            axes.plot(places, values, "o:" if labelled else ".-", color=colour, label=share)
        if labelled:
            step = ceil(len(positions) / MOST_LABELS)
            labels = [plain(str(position)) for position in positions[::step]]
            axes.set_xticks(places[::step], labels, rotation=45, ha="right", fontsize=8)
        axes.set_title(plain(name), color=INK, fontsize=10, loc="left")
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), **LEGEND)
        axes.set_yticks([])
        axes.spines[["top", "right", "left"]].set_visible(False)
    return figure
