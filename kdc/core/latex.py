"""Users' text inside LaTeX."""

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def latex_text(text: str) -> str:
    """Running prose, in which nothing is a command."""
    return text.translate(_ESCAPES)


def latex_name(name: str) -> str:
    r"""One letter is a symbol. Anything else stays text, and is never a command.

    >>> print(latex_name("X"), latex_name("lambda"), latex_name(r"5% \a_b"))
    X \text{lambda} \text{5\% \textbackslash{}a\_b}
    """
    if len(name) == 1 and name.isascii() and name.isalpha():
        return name
    return rf"\text{{{latex_text(name)}}}"
