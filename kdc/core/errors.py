"""The one kind of error that is the user's to fix."""

from collections.abc import Iterable
from difflib import get_close_matches

LISTED_CHOICES = 8  # more than this would bury the message


class InputError(ValueError):
    """Bad input. The message names the place and the cause; commands print it and exit with 2."""


def suggestion(name: str, choices: Iterable[str]) -> str:
    """A sentence that points from a name that does not exist to those that do.

    >>> suggestion("aa", ["a", "b"])
    "Did you mean 'a'?"
    """
    folded = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(name.casefold(), folded, n=1):
        return f"Did you mean {folded[close[0]]!r}?"
    listed = ", ".join(list(folded.values())[:LISTED_CHOICES]) or "none"
    return f"The choices are: {listed}{', ...' if len(folded) > LISTED_CHOICES else '.'}"


def unknown(what: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among the choices, such as an unknown "variable"."""
    return InputError(f"Unknown {what} {name!r}. {suggestion(name, choices)}")
