"""Short names for what formulas repeat: I for an integral, P for a long sum of parameters."""

from collections.abc import Collection
from dataclasses import dataclass, field

import sympy as sp

from kdc.core.exact.rational import size
from kdc.geometry.exact.algebra.printing import Shorthand
from kdc.geometry.exact.algebra.special import Expr

LONGEST_SUM = 12  # leaves


@dataclass(frozen=True)
class Shorthands:
    """The `names` of parts, each of which holds throughout a derivation."""

    parameters: Collection[Expr]
    names: dict[Expr, Expr] = field(default_factory=dict)

    def shorten(self, formula: Expr) -> tuple[Expr, dict[Expr, Expr]]:
        """The formula with its parts named, and the names that it needs beyond the known ones."""
        new: dict[Expr, Expr] = {}
        seen, pending = set(), [formula]
        while pending:
            if (part := pending.pop()) in seen or part in self.names:
                continue
            seen.add(part)
            if letter := self._letter(part):
                new[part] = Shorthand(letter, len(self.names) + len(new) + 1, real=True)
            else:
                pending += reversed(part.args)
        return formula.xreplace(self.names | new), new

    def _letter(self, part: Expr) -> str:
        if isinstance(part, sp.Integral):
            return "I"
        if not (part.is_Add and all(map(self._is_monomial, part.args))):
            return ""
        return "P" if size(part) > LONGEST_SUM else ""

    def _is_monomial(self, term: Expr) -> bool:
        bases = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(term))
        return all(base.is_Rational or base in self.parameters for base in bases)
