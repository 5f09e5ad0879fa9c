"""Making and saving figures, without pyplot and its global state."""

from io import BytesIO
from pathlib import Path
from unicodedata import east_asian_width
from warnings import catch_warnings, filterwarnings

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from kdc.core.errors import InputError
from kdc.io.files import PathLike, write_file

INK, MUTED, BLUE, ORANGE, RED = "#1c2530", "#8793a1", "#1f6fb2", "#c8651b", "#c2272d"
UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
FONT_POINTS = 10
# For Chinese, Japanese and Korean, which matplotlib's font lacks: on Linux, macOS and Windows.
WIDE_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")
DOTS_PER_INCH = 200
MAX_PIXELS = 8_000  # along one side; viewers struggle with more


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


def rendered(figure: Figure, kind: str) -> bytes:
    """The same figure gives the same bytes. In SVG, text stays text."""
    buffer, dots = BytesIO(), min(DOTS_PER_INCH, MAX_PIXELS / max(figure.get_size_inches()))
    if spare := [name for name in WIDE_FONTS if name in fontManager.get_font_names()]:
        for text in figure.findobj(Text) * (kind != "svg"):
            text.set_fontfamily([*text.get_fontfamily(), *spare])
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "kdc"}), catch_warnings():
        if kind == "svg":  # the viewer's fonts draw the text
            filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format=kind, dpi=dots, metadata=UNDATED[kind])
    return buffer.getvalue()


def figure_kind(path: PathLike) -> str:
    if (kind := Path(path).suffix.lower().removeprefix(".")) not in UNDATED:
        raise InputError(f"{path}: the name of a picture must end in .svg, .png or .pdf.")
    return kind


def save_figure(figure: Figure, path: PathLike) -> None:
    write_file(path, rendered(figure, figure_kind(path)))
