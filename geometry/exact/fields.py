"""Vector fields, their brackets, and the families that they span. Nothing here knows a model.

>>> x, y = sp.symbols("x y", real=True)
>>> slide, turn = Field((x, y), (1, 0)), Field((x, y), (-y, x))
>>> bracket(slide, turn)
Field((x, y), (0, 1))
>>> structure_constants([slide, Field((x, y), (x, 0))])
{(0, 1): (1, 0)}
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import sympy as sp

from kdc.core.errors import InputError
from kdc.core.exact.algebra import collect_in
from kdc.core.exact.decide import counterexample, is_zero
from kdc.core.exact.limit import SECONDS, OutOfReach, within
from kdc.core.exact.rational import lowest_terms
from kdc.geometry.exact.algebra.calculus import slope
from kdc.geometry.exact.algebra.compiling import Library, compiled
from kdc.geometry.exact.algebra.integrals import Array
from kdc.geometry.exact.algebra.printing import latex
from kdc.geometry.exact.algebra.special import Expr
from kdc.geometry.exact.algebra.tidying import tidy
from kdc.geometry.exact.quantity import Undefined


@dataclass(frozen=True, repr=False)
class Field:
    """The sum of `components[i] * d/d coordinates[i]`. Other symbols in it are constants."""

    coordinates: tuple[Expr, ...]
    components: tuple[Expr, ...]

    def __post_init__(self) -> None:
        if len(self.components) != len(self.coordinates):
            names = ", ".join(map(str, self.coordinates))
            raise InputError(f"A field needs one component for each of {names}.")
        parts = tuple(sp.sympify(each, strict=True) for each in self.components)
        object.__setattr__(self, "components", parts)

    def __repr__(self) -> str:
        return f"Field({self.coordinates}, {self.components})"

    def __getitem__(self, coordinate: str) -> Expr:
        return dict(zip((x.name for x in self.coordinates), self.components, strict=True))[
            coordinate
        ]

    def __call__(self, function: Expr) -> Expr:
        """The derivative of a function along the field."""
        moving = zip(self.components, self.coordinates, strict=True)
        return sp.Add(*(speed * slope(function, x) for speed, x in moving if speed != 0))

    def __add__(self, other: "Field") -> "Field":
        _check_coordinates(self, other)
        return Field(self.coordinates, tuple(map(sp.Add, self.components, other.components)))

    def __sub__(self, other: "Field") -> "Field":
        return self + -other

    def __neg__(self) -> "Field":
        return -1 * self

    def __rmul__(self, factor: Expr) -> "Field":
        return self.map(lambda component: factor * component)

    def map(self, change: Callable[[Expr], Expr]) -> "Field":
        return Field(self.coordinates, tuple(map(change, self.components)))

    def compile(
        self, library: Library = "numpy", constants: Mapping[Expr, Expr] | None = None
    ) -> Callable[[Array], Array]:
        """A function from `points[..., coordinate]` to vectors of the same shape."""
        numbers = {symbol: sp.sympify(v, strict=True) for symbol, v in (constants or {}).items()}
        formulas = [component.xreplace(numbers) for component in self.components]
        function = compiled(formulas, self.coordinates, library)
        return lambda points: function(*(points[..., i] for i in range(len(self.coordinates))))

    def _repr_latex_(self) -> str:
        return f"${latex(sp.Tuple(*self.components))}$"


def _check_coordinates(*fields: Field) -> None:
    if len({field.coordinates for field in fields}) > 1:
        raise InputError("These fields are not in the same coordinates.")


def bracket(u: Field, w: Field) -> Field:
    """The Lie bracket [u, w] = (Dw) u - (Du) w."""
    _check_coordinates(u, w)
    return (w.map(u) - u.map(w)).map(tidy)


def vanishes(expression: Expr) -> bool:
    """Whether it is zero everywhere. Where that is not settled, raise `OutOfReach`."""
    if (expression := lowest_terms(expression).doit(integrals=False)) == 0:
        return True
    if not expression.has(sp.Integral):
        if counterexample(plain := expression.rewrite(sp.erf), "==", sp.S.Zero):
            return False
        if is_zero(plain):
            return True
    raise OutOfReach("it is not settled whether a formula is zero")


def decompose(field: Field, family: Sequence[Field]) -> tuple[tuple[Expr, ...], Field]:
    """Coefficients of the family, and the rest of the field, which is orthogonal to their span.

    Both are functions of the point, and hold wherever the family has its greatest rank. A member
    that the earlier ones span gets the coefficient 0.
    """
    _check_coordinates(field, *family)
    basis: list[tuple[Field, sp.Matrix]] = []  # orthogonal fields, each as a sum of the family

    def split(rest: Field) -> tuple[sp.Matrix, Field]:
        taken = sp.zeros(len(family), 1)
        for axis, recipe in basis:
            share = lowest_terms(dot(rest, axis) / dot(axis, axis))
            rest, taken = (rest - share * axis).map(lowest_terms), taken + share * recipe
        return taken, rest

    for position, member in enumerate(family):
        if len(basis) < len(field.coordinates):
            taken, rest = split(member)
            if not all(map(vanishes, rest.components)):
                basis.append((rest, sp.eye(len(family))[:, position] - taken))
    taken, rest = split(field)
    return tuple(map(lowest_terms, taken)), 0 * rest if len(basis) == len(rest.components) else rest


def dot(u: Field, w: Field) -> Expr:
    return sp.Add(*map(sp.Mul, u.components, w.components))


def structure_constants(
    family: Sequence[Field], seconds: float = SECONDS
) -> dict[tuple[int, int], tuple[Expr, ...]]:
    """For i < j, the c with [f_i, f_j] = sum of c[k] f_k. `Undefined` if the family does not close.

    They are numbers if the family spans a Lie algebra, and else functions of the point.
    """

    def closing(i: int, j: int) -> tuple[Expr, ...]:
        try:
            return coefficients(bracket(family[i], family[j]), family)
        except Undefined:
            pair = f"fields {i + 1} and {j + 1}"
            raise Undefined(f"the bracket of {pair} leaves the span of the family") from None

    pairs = combinations(range(len(family)), 2)
    return within(seconds, lambda: {pair: closing(*pair) for pair in pairs})


def coefficients(field: Field, family: Sequence[Field]) -> tuple[Expr, ...]:
    """The field as a sum of the family: with constant coefficients, if such are found."""
    if (constants := _constant_coefficients(field, family)) is not None:
        return constants
    found, rest = decompose(field, family)
    if not all(map(vanishes, rest.components)):
        raise Undefined("the field does not lie in the span of the family")
    return found


def _constant_coefficients(field: Field, family: Sequence[Field]) -> tuple[Expr, ...] | None:
    """Match the terms of both sides. Fields that are dependent at each point may still do."""
    unknowns = [sp.Dummy() for _ in family]
    for unknown, member in zip(unknowns, family, strict=True):
        field = field - unknown * member
    numerators = (sp.numer(sp.together(component)) for component in field.components)
    equations = [c for each in numerators for c in collect_in(each, field.coordinates).values()]
    for solution in sp.linsolve(equations or [0], unknowns):
        return tuple(lowest_terms(c.xreplace(dict.fromkeys(unknowns, sp.S.Zero))) for c in solution)
    return None


def involutive(family: Sequence[Field], seconds: float = SECONDS) -> bool | None:
    """Whether all brackets of the family lie in its span; None where that is not settled."""
    try:
        structure_constants(family, seconds)
    except OutOfReach as obstacle:
        return False if isinstance(obstacle, Undefined) else None
    return True
