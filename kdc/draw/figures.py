"""Making figures, without pyplot and its global state."""

from unicodedata import east_asian_width
from warnings import catch_warnings

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

INK, MUTED, BLUE, ORANGE, RED = "#1c2530", "#8793a1", "#1f6fb2", "#c8651b", "#c2272d"
FONT_POINTS = 10


def new_figure(width: float, height: float) -> Figure:
    """Sizes are in inches."""
    return Figure(figsize=(width, height), layout="constrained", facecolor="white")


def plain(text: str) -> str:
    """A user's text as a label, which matplotlib then does not take for a formula."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text).replace("$", r"\$")


def text_width(text: str) -> float:
    """Of one line at FONT_POINTS, in inches."""
    narrow = "".join(letter for letter in text if east_asian_width(letter) not in "WF")
    font = FontProperties(size=FONT_POINTS)
    with catch_warnings(action="ignore"):  # about missing glyphs, which saving reports
        points = text_to_path.get_text_width_height_descent(narrow, font, False)[0]
    return float(points + FONT_POINTS * (len(text) - len(narrow))) / 72  # wide letters are square
