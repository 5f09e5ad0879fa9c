"""Specs past the limits, each with the code of its refusal, for the tests and the speed study."""

DEEP = 10_000


def _model(body):
    return f"model M {{\n{body}\n}}"


def _layers(first, later):
    return "\n".join([first, *(later.format(n=n, m=n - 1) for n in range(1, 60))])


REFUSED = {
    "nested parentheses": (_model(f"X = {'(' * DEEP}1{')' * DEEP}"), "too-deep"),
    "nested calls": (_model(f"X = {'sin(' * DEEP}1{')' * DEEP}"), "too-deep"),
    "nested signs": (_model(f"X = {'- ' * DEEP}1"), "too-deep"),
    "nested powers": (_model(f"X = {'1^' * DEEP}1"), "too-deep"),
    "nested conditions": (_model(f"X = {'if true then 1 else ' * DEEP}1"), "too-deep"),
    "nested loops": ("for i in 1..1 { " * DEEP + "}" * DEEP, "too-deep"),
    "nested diagrams": (f"diagram d = {'(id[Real] >> ' * DEEP}id[Real]{')' * DEEP}", "too-deep"),
    "nested denials": (f"assert {'not ' * DEEP}1 == 1", "too-deep"),
    "a tower of powers": (_model("X = 9^9^9^9"), "huge-number"),
    "a tower in a claim": ("assert 9^9^9^9 > 0", "huge-number"),
    "a tower of roots": ("assert 9.5^9.5^9.5^9.5 > 0", "huge-number"),
    "a tower of exponentials": ("assert exp(exp(exp(9))) > 0", "huge-number"),
    "a huge exponent": (_model("X = 1e999999999"), "huge-number"),
    "a huge range": (_model("X[i in 1..1000000000000] ~ Normal(0, 1)"), "huge-range"),
    "a huge grid": (_model("X[i in 1..9999, j in 1..9999] ~ Normal(0, 1)"), "huge-range"),
    "a huge space": ("space S = 1..1000000000", "huge-range"),
    "huge loops": ("for i in 1..9999 { for j in 1..9999 { assert i > 0 } }", "too-large"),
    "doubling abbreviations": (
        _layers("param a0 = 1", "let a{n} = a{m} + a{m}"),
        "too-large",
    ),
    "doubling diagrams": (
        _layers("diagram d0 = id[Real]", "diagram d{n} = d{m} @ d{m}"),
        "too-large",
    ),
    "doubling kernels": (
        _layers("kernel k0(x: Real) = sin(x)", "kernel k{n}(x: Real) = k{m}(x) + k{m}(x)"),
        "too-large",
    ),
    "an import cycle": ('import "other.kdc"', "import-cycle"),
}


def write(folder, text):
    """The spec as a file, beside one that imports it back."""
    (folder / "other.kdc").write_text('import "spec.kdc"')
    (folder / "spec.kdc").write_text(text)
    return folder / "spec.kdc"
