"""What the distinct values of a column say about it."""

import re

import numpy as np

from kdc.core.arrays import Floats, Ints
from kdc.core.table import Kind

MAX_LEVELS = 50  # each level costs a parameter in every regression
MAX_GRADES = 7  # rating scales have up to seven points
ROWS_PER_LEVEL = 3  # with fewer, repeats are too rare to tell levels from measurements or names
TIED_SHARE = 0.05  # counts whose commonest value is rarer than this behave like real numbers
COUNTING_SHARE = 0.9  # of the rows: a counter that starts again in each group still steps by 1
APART = 2  # a code for a missing value lies this many times the others' range away from them

IDENTIFIER = re.compile(
    r"(?i:(.*[ _.-])?(id|idx|uuid)|row|#|unnamed: \d+|subject|patient|participant)|.*[a-z]I[Dd]"
)
SERIAL = re.compile(r"(?i)index|key|case|record|sample|(.*[ _.-])?(no\.?|nr\.?|number)")
CALENDAR = re.compile(r"(?i)(.*[ _.-])?(date|datetime|timestamp)")
NINES = re.compile(r"-?99+\.[09]+")
ANSWERS = (
    ("no", "n", "false", "f", "off", "absent", "negative"),
    ("yes", "y", "true", "t", "on", "present", "positive"),
)
SCALES = (
    ("none", "very low", "low", "medium", "mid", "moderate", "normal", "high", "very high"),
    ("none", "mild", "moderate", "severe"),
    ("small", "medium", "large"),
    ("very poor", "poor", "fair", "good", "very good", "excellent"),
    ("never", "rarely", "sometimes", "often", "always"),
    ("strongly disagree", "disagree", "neutral", "agree", "strongly agree"),
)


class NotAVariable(Exception):
    """The column is set aside. The message says why."""


def refuse_numbering(name: str, values: Floats, distinct: Floats, counts: Ints) -> None:
    """Whole numbers that label the rows measure nothing."""
    if len(distinct) <= MAX_GRADES or (distinct % 1).any():
        return
    year, month, day = distinct // 10_000, distinct // 100 % 100, distinct % 100
    dates = (abs(year - 2000) <= 100) & (abs(month - 6.5) < 6) & (abs(day - 16) < 16)  # 20240131
    if CALENDAR.fullmatch(name) or dates.all():
        raise NotAVariable("it holds dates or times")
    unique = counts.max() == 1
    counting = len(distinct) > MAX_LEVELS and np.mean(np.diff(values) == 1) > COUNTING_SHARE
    if counting or (unique and distinct[-1] - distinct[0] == len(distinct) - 1):
        raise NotAVariable("it numbers the rows")
    if IDENTIFIER.fullmatch(name) or (unique and SERIAL.fullmatch(name)):
        raise NotAVariable("it looks like ids")


def is_missing_code(extreme: float, values: Floats) -> bool:
    """Whether the least or greatest value is a row of nines that stands far from the others.

    >>> [is_missing_code(99.0, np.array([3, 99, other])) for other in (5, 70)]
    [True, False]
    """
    if not NINES.fullmatch(repr(extreme)):
        return False
    others = values[np.abs(values - extreme) > 0]
    return bool(others.size and np.abs(others - extreme).min() > APART * np.ptp(others) > 0)


def numeric_kind(distinct: Floats, counts: Ints) -> Kind:
    """Whole numbers stay measurements unless they take so few values that ties matter."""
    if len(distinct) == 2:
        return Kind.BINARY
    if len(distinct) < 2 or (distinct % 1).any() or counts.mean() < ROWS_PER_LEVEL:
        return Kind.REAL
    if len(distinct) <= MAX_GRADES and distinct[-1] - distinct[0] == len(distinct) - 1:
        return Kind.ORDINAL
    tied = counts.max() >= TIED_SHARE * counts.sum()
    return Kind.COUNT if tied and 0 <= distinct[0] <= 1 else Kind.REAL


def graded(labels: list[str]) -> list[str] | None:
    """The labels from lowest to highest, if they all belong to one familiar scale."""
    words = {label: label.casefold().replace("_", " ") for label in labels}
    scale = next((scale for scale in SCALES if set(words.values()) <= set(scale)), None)
    return sorted(labels, key=lambda label: scale.index(words[label])) if scale else None


def answers(labels: list[str]) -> tuple[list[int], tuple[str, str]] | None:
    """For spellings of no and yes: the value of each, and the commonest spelling of both."""
    no, yes = ([label for label in labels if label.casefold() in words] for words in ANSWERS)
    if not (no and yes) or len(no) + len(yes) < len(labels):
        return None
    return [int(label in yes) for label in labels], (no[0], yes[0])
