"""What to write instead, for spellings that people bring from papers and other languages."""

import re

WINDOW = 200  # characters on either side of a mistake, in which a habit is looked for
BACKQUOTES = "Put a name with spaces or signs in backquotes: `like this`."
AS_NAME = "As a name, it goes in backquotes: `{}`."
DECIMALS = "Write decimals with a point: 0.5."
VARIABLE = "Declare a variable as in `X: Real ~ Normal(0, 1)`."

HABITS = {
    r"//|/\*|^\s*(%|--)": "A comment starts with `#`.",
    r"_\|\|_|[\u22a5\u27c2\u2aeb]": "Write independent(X, Y | Z).",
    r"\w_\{": "A counterfactual is written Y[do X = 1].",
    r"\bxor\b[^(]\s*\S*": "Write xor(A, B).",
    r"\bmod\b[^(]\s*\S*|[\w)] *% *[\w(]": "Write mod(a, b).",
    r"[0-9] ?%": "Write 5% as 0.05.",
    r"\?|[\w)] +if\b(?!.*\bthen\b)": "Write `if condition then a else b`.",
    r"[-+*/^] *if\b": "Inside a formula, put `(if ... then ... else ...)` in parentheses.",
    r"\b(else|default) *(:|=>)": "The arm for all other cases is `_: ...`.",
    r"\bmatch\b.*->": "An arm is written `state: value`.",
    r"[=(,+*-] *\|[^|]+\|": "Write abs(x).",
    r"(?<!\w)<-\s*\S*\s*[-+*/^(]|<- *[0-9]": "`<-` only names parents. An equation takes `=`.",
    r"≈": "Claims are exact. Write abs(a - b) < 0.01.",
    r"[²³]": "Write a power as `^2`.",
    r"[^\W\d]\w*\.[^\W\d]": "A state is written without its space. " + BACKQUOTES,
    r"(?<![\w.])[0-9]+,[0-9]": DECIMALS,
    r"[0-9][_'\u2019 ][0-9]{3}": "Write a number without separators: 1000.",
    r"\b(sum|prod)\[.*": "Write sum(X[i] for i in 1..3).",
    r"(?i)\bmixture *\{.*": "Write Mixture(3/10: Normal(0, 1), 7/10: Normal(3, 1)).",
    r"\( *\w+ *,[\w ,]+\) *[:~=]": "List the variables without parentheses: `X, Y: Real * Real`.",
    r"\bimport\b.*\bas\b.*|\bfrom\b.*\bimport\b": "An import brings in all that a file defines.",
    r"\w *-> *\w+ *->": "In a model, each variable names its parents: `Y: Real <- X, Z`.",
    r"[\w)][\"'\u2018\u2019]|[\"'\u2018“]": "Only `import` takes quotes. " + BACKQUOTES,
    r"\0": "The file may have been saved as UTF-16. Save it as UTF-8.",
}
FORMS = {
    "assert": "`assert P(Y = 1 | do X = 1) == 1/2`",
    "diagram": "`diagram both: Real -> Real * Real = copy[Real] >> f @ g`",
    "for": "`for t in 1..10 { ... }`",
    "forbid": "`forbid a -> b` or `forbid [a, b] <-> c`, with one rule in each statement",
    "import": '`import "other.kdc"`',
    "kernel": "`kernel f(x: Real) -> Real = 2 * x`, or with `~ Normal(x, 1)` for a random one",
    "knowledge": "`knowledge Name { ... }`",
    "latent": "`latent L: Real ~ Normal(0, 1)`",
    "let": "`let n = 10`. A function is a `kernel`",
    "model": "`model Name { ... }`",
    "param": "`param a: Real = 1`, with one value in each statement",
    "regime": "`regime name = do X = 1, shift Y by 1, scale Z by 2`",
    "require": "`require a -> b`, with one rule in each statement",
    "space": "`space Coin = {heads, tails}`",
    "tiers": "`tiers [a, b] < [c] < [d]`",
}
"""How each kind of statement goes."""
OTHER_WORDS = {
    **dict.fromkeys(("def", "fn", "fun", "func", "function"), "kernel"),
    **dict.fromkeys(("const", "constant"), "let"),
    **dict.fromkeys(("exogenous", "hidden", "unobserved"), "latent"),
    **dict.fromkeys(("do", "experiment", "intervention", "policy"), "regime"),
    **dict.fromkeys(("enum", "type"), "space"),
    **dict.fromkeys(("dag", "graph", "network", "scm"), "model"),
    **dict.fromkeys(("from", "include", "use"), "import"),
    **dict.fromkeys(("check", "prove", "query"), "assert"),
    "parameter": "param",
}
"""What other languages call our statements."""


def habit_at(line: str, column: int) -> str | None:
    """The hint for a spelling that touches this place in the line, which counts from 0."""
    start = max(0, column - WINDOW)
    excerpt, place = line[start : column + WINDOW], column - start
    for pattern, hint in HABITS.items():
        if any(each.start() <= place <= each.end() for each in re.finditer(pattern, excerpt)):
            return hint
    return None


def form_of(keyword: str) -> str | None:
    return f"Write {FORMS[keyword]}." if keyword in FORMS else None
