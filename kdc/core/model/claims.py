"""What an `assert` holds. A claim is about all values of the parameters; `Not` denies that."""

from dataclasses import dataclass
from typing import Literal

from kdc.core.model.diagrams import Diagram
from kdc.core.model.expressions import Expression, walk
from kdc.core.model.regimes import Intervention


@dataclass(frozen=True)
class Counterfactual(Expression):
    """`Y[do X = 1]`: what a variable would have been, with the same noise. Only in a `Query`."""

    variable: str
    interventions: tuple[Intervention, ...]


@dataclass(frozen=True)
class Query(Expression):
    """A number: `P(Y = 1 | do X = 1, Z = 2)`, `E(X * Y)` or `Var(Y | X = 2)`.

    The target of P and each condition are Bool expressions of variables. Conditions are read after
    the interventions.
    """

    kind: Literal["P", "E", "Var"]
    target: Expression
    given: tuple[Expression, ...] = ()
    interventions: tuple[Intervention, ...] = ()


@dataclass(frozen=True)
class Geometric(Expression):
    """A call such as `residual(nudge, Y)`. A `Name` in it may be that of a regime."""

    function: str
    arguments: tuple[Expression, ...]


def mentions_geometry(*expressions: Expression) -> bool:
    return any(isinstance(node, Geometric) for each in expressions for node in walk(each))


@dataclass(frozen=True)
class Comparison:
    """`a != b` is `Not` of `a == b`."""

    operator: Literal["==", "<", "<=", ">", ">="]
    left: Expression
    right: Expression


@dataclass(frozen=True)
class SameDiagram:
    left: Diagram
    right: Diagram


@dataclass(frozen=True)
class Independent:
    """`independent(X, Y | Z, do W = 0)`: a fact about the law, and not only about the graph."""

    left: tuple[str, ...]
    right: tuple[str, ...]
    given: tuple[str, ...] = ()
    interventions: tuple[Intervention, ...] = ()


@dataclass(frozen=True)
class Identifiable:
    """`identifiable(Y | do X, Z)`: from the graph and observational data alone."""

    outcomes: tuple[str, ...]
    treatments: tuple[str, ...]
    given: tuple[str, ...] = ()


@dataclass(frozen=True)
class Holds:
    """A geometric call that is itself true or false, such as `closes(nudge)`."""

    call: Geometric


@dataclass(frozen=True)
class Not:
    claim: "Claim"


Claim = Comparison | SameDiagram | Independent | Identifiable | Holds | Not


@dataclass(frozen=True)
class Assertion:
    """A claim, with its line in the file and its text after the word `assert`."""

    claim: Claim
    line: int = 0
    text: str = ""
