"""The law of a variable given its parents and latents, by inverting its mechanism in its noise."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from kdc.core.exact.algebra import affine
from kdc.core.exact.limit import OutOfReach
from kdc.geometry.exact.algebra.calculus import Joined, slope
from kdc.geometry.exact.algebra.special import Expr
from kdc.geometry.exact.laws.sources import Source
from kdc.geometry.exact.laws.system import Equation
from kdc.geometry.exact.quantity import Undefined

Map = Callable[[Expr], Expr]

POOL = -1  # the number of a source that stands for several

_INCREASING: dict[type, Map] = {
    sp.exp: sp.log,
    sp.log: sp.exp,
    sp.tanh: sp.atanh,
    sp.sinh: sp.asinh,
    sp.atan: sp.tan,
}


@dataclass(frozen=True)
class Layer:
    """A monotone function. Its `direction` is 1, -1 or the sign of an expression."""

    forward: Map
    backward: Map
    direction: Expr = sp.S.One

    def image(self, low: Expr, high: Expr) -> tuple[Expr, Expr]:
        """The ends of the image of an interval."""
        if self.direction.is_Integer:
            ends = self.forward(low), self.forward(high)
            return ends if self.direction > 0 else ends[::-1]
        if (low, high) == (-sp.oo, sp.oo):
            return low, high
        rising, (left, right) = self.direction > 0, map(self.forward, (low, high))
        return _either(rising, left, right), _either(rising, right, left)


def _either(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    return sp.Piecewise((then, condition), (otherwise, True))


def peel(value: Expr, noise: Collection[Expr]) -> tuple[Layer, Expr] | None:
    """The outermost monotone function of the noise in a value, and what it is applied to."""
    inner = [part for part in value.args if not part.free_symbols.isdisjoint(noise)]
    if len(inner) != 1:
        return None
    if value.func in _INCREASING:
        return Layer(value.func, _INCREASING[value.func]), inner[0]
    if value.is_Add or value.is_Mul:
        rest = value.func(*(part for part in value.args if part != inner[0]))
        return (_shift if value.is_Add else _stretch)(rest), inner[0]
    if not value.is_Pow:
        return None
    base, power = value.args
    if inner[0] == power:
        rate = sp.log(base)
        return Layer(sp.exp, sp.log), rate * power
    if base.is_nonnegative:
        return _raised(power), base
    if power.is_odd and power > 0:
        return Layer(lambda y: y**power, lambda x: sp.sign(x) * abs(x) ** (1 / power)), base
    return None


def _shift(amount: Expr) -> Layer:
    return Layer(lambda y: y if y.is_infinite else y + amount, lambda x: x - amount)


def _stretch(factor: Expr) -> Layer:
    direction = sp.sign(factor)
    return Layer(
        lambda y: y * (direction if y.is_infinite else factor), lambda x: x / factor, direction
    )


def _raised(power: Expr) -> Layer:
    """Of a number that is not negative."""
    return Layer(
        lambda y: (y**power).xreplace({sp.zoo: sp.oo}), lambda x: x ** (1 / power), sp.sign(power)
    )


@dataclass(frozen=True)
class Law:
    """Formulas in a point: the density or mass, and the chances of falling below and above it."""

    density: Expr
    below: Expr = sp.S.NaN
    above: Expr = sp.S.NaN
    low: Expr = -sp.oo
    high: Expr = sp.oo

    @property
    def formulas(self) -> tuple[Expr, ...]:
        return self.density, self.below, self.above

    def everywhere(self, x: Expr) -> "Law":
        """The same law, with formulas that hold outside its support too."""
        ends = [(x < self.low, (0, 0, 1))] * (self.low != -sp.oo)
        ends += [(x > self.high, (0, 1, 0))] * (self.high != sp.oo)
        density, below, above = (
            pieces(*((values[which], past) for past, values in ends), (self.formulas[which], True))
            for which, pieces in enumerate((sp.Piecewise, Joined, Joined))
        )
        return replace(self, density=density, below=below, above=above)


def law_of(equation: Equation, shared: Collection[Source]) -> Law:
    """Given the parents and every source but one, the variable's own noise, which is not shared."""
    if equation.open:
        raise OutOfReach(f"the mechanism of {equation.name} is left open")
    read = frozenset().union(*(source.reads for source in equation.sources))
    own = [each for each in equation.sources if each not in shared and each.symbol not in read]
    value, noises = _pooled(equation.value, own)
    return _Inverter(equation, noises).law(value)


def _pooled(value: Expr, own: Sequence[Source]) -> tuple[Expr, Sequence[Source]]:
    """A sum of normal draws is one normal draw, and each that goes saves an integral."""
    normals = {each.symbol: each for each in own if each.family == "Normal"}
    for part in sp.preorder_traversal(value):
        if len(normals) > 1 and (line := affine(part, normals)) and len(line[0]) > 1:
            terms = [(weight, *normals[each].arguments) for each, weight in line[0].items()]
            centre = sum(weight * mean for weight, mean, _ in terms)
            spread = sp.sqrt(sum((weight * deviation) ** 2 for weight, _, deviation in terms))
            pool = replace(normals[next(iter(line[0]))], number=POOL, arguments=(centre, spread))
            if not (pooled := value.xreplace({part: line[1] + pool.symbol})).has(*line[0]):
                return pooled, [*(each for each in own if each.symbol not in line[0]), pool]
    return value, own


@dataclass(frozen=True)
class _Inverter:
    equation: Equation
    own: Sequence[Source]

    def law(self, value: Expr) -> Law:
        x, present = self.equation.symbol, [each for each in self.own if value.has(each.symbol)]
        if self.equation.discrete:
            return Law(self._mass(value, present))
        noises = [each for each in reversed(present) if each.continuous]
        for noise in sorted(noises, key=lambda each: each.support != (-sp.oo, sp.oo)):
            if law := _inverted(value, noise, x):
                return law
        cases = sp.piecewise_fold(value)
        if isinstance(cases, sp.Piecewise):
            tested = sp.Tuple(*(condition for _, condition in cases.args)).free_symbols
            rest = replace(self, own=[each for each in self.own if each.symbol not in tested])
            laws = [(rest.law(branch), condition) for branch, condition in cases.args]
            return _by_cases(laws, x)
        name = self.equation.name
        if not any(value.has(each.symbol) and each.continuous for each in self.equation.sources):
            raise Undefined(f"{name} has no density, as it has no continuous noise")
        raise OutOfReach(f"the mechanism of {name} cannot be inverted in a noise of its own")

    def _mass(self, value: Expr, present: Sequence[Source]) -> Expr:
        x = self.equation.symbol
        for source in present:
            if not source.continuous and not (rest := value - source.symbol).has(source.symbol):
                low, high = source.support
                law = Law(source.density(x - rest), low=low + rest, high=high + rest)
                return (law.everywhere(x) if rest != 0 else law).density
        for source in present:
            if (mass := _threshold_mass(value, source, x)) is not None:
                return mass
        return _either(sp.Eq(x, value), 1, 0)


def _threshold_mass(value: Expr, noise: Source, x: Expr) -> Expr | None:
    """The mass of `if a > b then 1 else 0` and the like, with the noise in the comparison."""
    if not (noise.continuous and isinstance(value, sp.Piecewise) and len(value.args) == 2):
        return None
    (then, test), (otherwise, _) = value.args
    if not (isinstance(test, sp.Lt | sp.Le | sp.Gt | sp.Ge) and (then - otherwise).is_number):
        return None
    margin = sp.Dummy(real=True)
    if law := _inverted(test.gts - test.lts, noise, margin):
        _, below, above = sp.Tuple(*law.everywhere(margin).formulas).xreplace({margin: sp.S.Zero})
        return sp.Piecewise((above, sp.Eq(x, then)), (below, sp.Eq(x, otherwise)), (0, True))
    return None


def _by_cases(laws: Sequence[tuple[Law, Expr]], x: Expr) -> Law:
    rows = [(*law.everywhere(x).formulas, law.low, law.high) for law, _ in laws]
    conditions = [condition for _, condition in laws]
    return Law(*(sp.Piecewise(*zip(c, conditions, strict=True)) for c in zip(*rows, strict=True)))


def _inverted(value: Expr, noise: Source, x: Expr) -> Law | None:
    layers = []
    while value != noise.symbol and not isinstance(value, sp.Abs):
        if peeled := peel(value, {noise.symbol}):
            layers.append(peeled[0])
            value = peeled[1]
        elif value.is_Pow and value.exp.is_even and value.exp > 0:
            layers.append(_raised(value.exp))
            value = sp.Abs(value.base, evaluate=False)
        elif (line := affine(value, {noise.symbol})) and line[0]:
            layers += [_shift(line[1]), _stretch(line[0][noise.symbol])]
            value = noise.symbol
        else:
            return None
    drawn, direction = unwrap(layers, x)
    if value == noise.symbol:
        core = Law(noise.density(drawn), *noise.tails(drawn), *noise.support)
    elif folded := _folded(value.args[0], noise, drawn):
        core = folded
    else:
        return None
    low, high, rising = core.low, core.high, direction > 0
    for layer in reversed(layers):
        low, high = layer.image(low, high)
    tails = _either(rising, core.below, core.above), _either(rising, core.above, core.below)
    return Law(core.density * direction * slope(drawn, x), *tails, low, high)


def _folded(value: Expr, noise: Source, size: Expr) -> Law | None:
    """The law of the absolute value, at `size`, where the value itself takes the whole line."""
    signed = sp.Dummy(real=True)
    law = _inverted(value, noise, signed)
    if law is None or (law.low, law.high) != (-sp.oo, sp.oo):
        return None
    left, right = (Law(*sp.Tuple(*law.formulas).xreplace({signed: end})) for end in (-size, size))
    inside, outside = right.below - left.below, left.below + right.above
    return Law(left.density + right.density, inside, outside, low=sp.S.Zero)


def unwrap(layers: Sequence[Layer], x: Expr) -> tuple[Expr, Expr]:
    """What layers, outermost first, were applied to if they gave x; and whether it rises with x."""
    for layer in layers:
        x = layer.backward(x)
    return x, sp.Mul(*(layer.direction for layer in layers))
