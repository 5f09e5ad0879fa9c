"""The eigenvalues of latent curvature, against what chance gives."""

from collections.abc import Mapping, Sequence
from math import ceil
from textwrap import shorten

import numpy as np
from matplotlib.figure import Figure

from kdc.draw.figures import BLUE, MUTED, ORANGE, new_figure, plain

ACROSS, MOST_PANELS = 4, 24


def scree_figure(spectra: Mapping[str, tuple[Sequence[float], Sequence[float]]]) -> Figure:
    """A panel for each district, with its eigenvalues and their thresholds."""
    shown = sorted(spectra, key=lambda name: -len(spectra[name][0]))[:MOST_PANELS]
    across, down = min(len(shown), ACROSS) or 1, ceil(len(shown) / ACROSS) or 1
    figure = new_figure(1.4 + 2.6 * across, 0.5 + 2.4 * down)
    if not shown:
        figure.text(0.5, 0.5, "No hidden cause has a spectrum.", ha="center", color=MUTED)
        return figure
    for at, name in enumerate(shown):
        axes, (values, thresholds) = figure.add_subplot(down, across, at + 1), spectra[name]
        places = np.arange(1, len(values) + 1)
        axes.bar(places, values, 0.6, color=np.where(np.greater(values, thresholds), BLUE, MUTED))
        bars = axes.hlines(thresholds, places - 0.4, places + 0.4, ORANGE, label="threshold")
        axes.set(xticks=places, ylim=(0, 1), xlim=(0.4, len(spectra[shown[0]][0]) + 0.6))
        axes.set_title(plain(shorten(name, 36, placeholder=" ...")), fontsize=9)
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("hidden cause", fontsize=10)
    figure.supylabel("eigenvalue of the curvature", fontsize=10)
    figure.axes[0].legend(handles=[bars], frameon=False)
    if len(shown) < len(spectra):
        figure.suptitle(f"The {len(shown)} districts of highest rank, of {len(spectra)}")
    return figure
