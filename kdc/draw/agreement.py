"""Estimated residuals against exact ones, and their error against the number of rows."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kdc.core.arrays import Floats
from kdc.draw.figures import BLUE, INK, MUTED, ORANGE, new_figure, plain

Curve = tuple[float, Floats, Floats]
"""An exact value, and its estimates and their standard errors in each sample."""

MOST_LABELS = 6


def agreement_figure(rows: Sequence[int], curves: Mapping[str, Curve]) -> Figure:
    """`rows` are the sizes of the samples, in rising order. A size may repeat."""
    figure = new_figure(8.4, 3.8)
    left, right = figure.subplots(1, 2)
    if curves:
        _against_exact(left, curves)
        _against_rows(right, rows, list(curves.values()))
    left.set(xlabel="exact residual", ylabel=f"estimate from {rows[-1]:,} rows a regime")
    right.set(xlabel="rows a regime", ylabel="error")
    for axes in (left, right):
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _against_exact(axes: Axes, curves: Mapping[str, Curve]) -> None:
    exact, found, stderr = np.transpose([(x, y[-1], s[-1]) for x, y, s in curves.values()])
    axes.axline((0, 0), slope=1, color=MUTED, linewidth=1)
    axes.errorbar(exact, found, 2 * stderr, fmt="o", color=BLUE, ms=4)
    for at in np.argsort(-exact)[:MOST_LABELS]:
        if exact[at] > 0:
            place = {"xytext": (-6, 3), "textcoords": "offset points", "ha": "right"}
            axes.annotate(plain(list(curves)[at]), (exact[at], found[at]), fontsize=8, **place)  # type: ignore[arg-type]
    axes.set_title("bars are ± 2 standard errors", color=INK, fontsize=10)


def _against_rows(axes: Axes, rows: Sequence[int], curves: Sequence[Curve]) -> None:
    """Estimates of 0 err at another rate, so they are shown only where there are no others."""
    shown = [curve for curve in curves if curve[0] > 0] or curves
    errors = np.ma.masked_invalid([np.abs(found - exact) for exact, found, _ in shown])
    stderrs = np.ma.masked_invalid([stderr for _, _, stderr in shown])
    sizes = np.unique(rows)
    typical, claimed = (
        np.ma.stack([np.sqrt(np.mean(each[:, np.equal(rows, size)] ** 2)) for size in sizes])
        for each in (errors, stderrs)
    )
    axes.plot(rows, errors.T, ".", color=MUTED, alpha=0.5)
    axes.plot(sizes, typical, "o-", color=BLUE, label="root mean square error")
    axes.plot(sizes, claimed, "s-", color=ORANGE, ms=4, label="standard error")
    guide = claimed[-1] * np.sqrt(sizes[-1] / sizes)
    axes.plot(sizes, guide, "--", color=INK, linewidth=1, label="1 / root of rows")
    axes.set(xscale="log", yscale="log" if typical.max() > 0 else "linear")
    axes.legend(frameon=False)
