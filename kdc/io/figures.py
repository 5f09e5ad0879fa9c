"""Figures as files."""

from io import BytesIO
from pathlib import Path
from warnings import catch_warnings, filterwarnings

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.text import Text

from kdc.core.errors import InputError
from kdc.io.files import PathLike, write_file

UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
# For Chinese, Japanese and Korean, which matplotlib's font lacks: on Linux, macOS and Windows.
WIDE_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")
DOTS_PER_INCH = 200
MAX_PIXELS = 8_000  # along one side; viewers struggle with more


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
