"""The duality of `lan` and `ran`: a visible density ratio is a conditional mean of the full one."""

from collections.abc import Sequence

import sympy
from sympy import Expr, S

from kdc.core.exact.decide import holds
from kdc.core.exact.equality import cases
from kdc.core.exact.limit import OutOfReach
from kdc.core.exact.regions import cased, regions
from kdc.core.exact.semantics import Law
from kdc.core.exact.states import EXACT, VACUOUS, edges
from kdc.core.exact.symbols import to_sympy
from kdc.core.exact.verdict import Verdict, every
from kdc.core.exact.worlds import Known
from kdc.core.model.expressions import Expression, Name
from kdc.core.model.kan import lan, point, posterior
from kdc.core.model.models import Model
from kdc.core.model.regimes import Regime
from kdc.core.model.spaces import REAL


class Duality:
    """For the laws p of a model and q of one of its regimes."""

    def __init__(self, model: Model, regime: Regime) -> None:
        self.models, self.targets = (model, model.under(regime)), regime.targets

    def has_ratio(self) -> bool:
        """Whether dq/dp is known to exist: each new mechanism keeps within the old one's reach."""
        try:
            return all(map(self._keeps_within, self.targets))
        except OutOfReach:
            return False

    def holds(self, seen: Sequence[str]) -> Verdict:
        """d lan(k, q) / d lan(k, p) = E[dq/dp] under ran(k, p), where k keeps these variables."""
        wires = self.models[0].state(seen).codomain
        return every((self._at(seen, values).at(at) for values, at in cases(wires, seen)), EXACT)

    def _at(self, seen: Sequence[str], values: Sequence[Expression]) -> Verdict:
        place = list(map(to_sympy, values))
        before, after = (Law(model.state(seen)).density(place) for model in self.models)
        if before == 0:
            return VACUOUS
        read = list(dict.fromkeys(name for each in self.targets for name in self._family(each)))

        def full_ratio(*drawn: Expr) -> Expr:
            known = dict(zip(read, drawn, strict=True))
            pairs = [self._densities(target, known) for target in self.targets]
            return sympy.Mul(*(new / old if old != 0 else S.Zero for old, new in pairs))

        state = self.models[0].measure([(REAL, Name(name)) for name in (*read, *seen)])
        sides = after / before, Law(posterior(state, values)).mean(full_ratio)
        return holds(sides[0], "==", sides[1], where=[before, *edges(*sides)])

    def _family(self, target: str) -> list[str]:
        parents = (name for model in self.models for name in model.parents[target])
        return list(dict.fromkeys([target, *parents]))

    def _densities(self, target: str, known: dict[str, Expr]) -> list[Expr]:
        """Those of the old and the new mechanism, at these values of the target and its parents."""
        densities = []
        for model in self.models:
            kernel = model.kernel(target)
            given = point(kernel.domain, [Known(known[name]) for name in kernel.inputs])
            law = Law(lan(kernel.diagram, given))
            densities.append(law.density([known[target]]))
        return densities

    def _keeps_within(self, target: str) -> bool:
        family = self._family(target)
        for values, _ in cases(self.models[0].state(family).codomain, family):
            known = dict(zip(family, map(to_sympy, values), strict=True))
            pair = cased(sympy.Tuple(*self._densities(target, known)))
            spread = [each for each in known.values() if not each.is_integer]
            if any(old == 0 and new != 0 for (old, new), _ in regions(pair, spread)):
                return False
        return True
