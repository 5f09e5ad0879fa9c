"""Plain-text layout for results."""

from collections.abc import Iterable, Sequence

Cell = str | float | None


def cell(value: Cell) -> str:
    """Three significant digits for a measurement, and a dash for one that is absent."""
    if value is None:
        return "-"
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def tabulate(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    """Aligned columns.

    >>> print(tabulate(["edge", "strength"], [["a -> b", 0.12345]]))
    edge    strength
    a -> b  0.123
    """
    lines = [list(header), *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
