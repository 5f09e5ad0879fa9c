"""The exact mean of an expression in noises, taken over one noise at a time."""

from contextlib import suppress

import sympy
from sympy import Expr, S, Symbol, oo
from sympy.core.relational import Relational

from kdc.core.exact.algebra import Terms, affine, collect, collect_in
from kdc.core.exact.calculus import (
    integral,
    is_natural,
    no_closed_form,
    pieces,
    poisson_mean,
    stretches,
)
from kdc.core.exact.integrals import BOUNDED, Average
from kdc.core.exact.limit import OutOfReach
from kdc.core.exact.noise import (
    Noises,
    ancestors,
    covariance,
    fresh,
    pinned,
    rewritten,
    straightened,
)
from kdc.core.exact.regions import KINKED, cased, conditions


def average(integrand: Expr, noises: Noises) -> Expr:
    """Raises `OutOfReach` unless the mean is known to exist. It may hold an `Average`."""
    if noises.keys().isdisjoint(integrand.free_symbols):
        return integrand
    plain = _even_part(cased(_with_tanh(integrand)), noises)
    rotated, axes = _aligned(plain, noises)
    if rotated == plain:
        return _iterated(plain, noises)
    try:
        return _iterated(rotated, axes)
    except OutOfReach:
        return _iterated(plain, noises)


def _iterated(integrand: Expr, noises: Noises) -> Expr:
    value = integrand
    while present := [symbol for symbol in noises if value.has(symbol)]:
        read = ancestors(present, noises)
        last = next(symbol for symbol in reversed(present) if symbol not in read)
        value = _over(cased(value), last, noises)
        if value.has(sympy.I) and not integrand.has(sympy.I):
            value = _real_part(value)
    return value


def _real_part(value: Expr) -> Expr:
    """Sines and cosines are integrated as complex exponentials. This brings them back."""
    terms = collect(value, lambda part: part.has(sympy.I))
    return sympy.Add(*(sympy.re(sympy.expand(key)) * weight for key, weight in terms.items()))


def _even_part(integrand: Expr, noises: Noises) -> Expr:
    """Without the curved terms that change sign when all the symmetric noises do."""
    read = {symbol for noise in noises.values() for symbol in noise.reads}
    mirror = {
        at: -at for at, each in noises.items() if each.family.location_scale and at not in read
    }

    def is_odd(term: Expr) -> bool:
        return term.has(*BOUNDED) and term.xreplace(mirror) == -term and _is_tame(term, noises)

    return sympy.Add(*(term for term in sympy.Add.make_args(integrand) if not is_odd(term)))


def _with_tanh(expression: Expr) -> Expr:
    """Sigmoids as hyperbolic tangents, which are known to be bounded and odd."""

    def is_sigmoid(node: Expr) -> bool:
        return bool(node.is_Pow and node.exp.is_negative and (node.base - 1).func is sympy.exp)

    return expression.replace(
        is_sigmoid, lambda node: ((1 - sympy.tanh((node.base - 1).exp / 2)) / 2) ** -node.exp
    )


def _aligned(integrand: Expr, noises: Noises) -> tuple[Expr, Noises]:
    """Rotate the normal noises, so that each condition or curve brings in one more of them."""
    free = [symbol for symbol, noise in noises.items() if noise.is_normal]
    for _ in range(len(free)):
        if (found := _simplest_sum(integrand, free, noises)) is None:
            break
        node, slopes, rest = found
        if len(slopes) == 1:
            free.remove(*slopes)
            continue
        axis: Noises = {}
        sum_ = fresh(axis, "Normal", (S.Zero, sympy.sqrt(covariance(slopes, slopes, noises))))
        change = pinned(slopes, sum_, noises)
        noises = rewritten(noises, change) | axis
        change[node] = node.func(sum_ + rest, *[0] * node.is_Relational)
        integrand = straightened(integrand.xreplace(change), noises)
    return integrand, noises


def _simplest_sum(
    integrand: Expr, free: list[Symbol], noises: Noises
) -> tuple[Expr, Terms, Expr] | None:
    """A condition or curve of a sum of these noises, with its slopes and the rest of the sum."""
    nodes = integrand.atoms(Relational, sympy.tanh, sympy.atan, sympy.erf)
    for node in sorted(
        nodes, key=lambda each: (sympy.count_ops(each), sympy.default_sort_key(each))
    ):
        inner = node.lhs - node.rhs if node.is_Relational else node.args[0]
        slopes, rest = affine(inner, free) or ({}, inner)
        if slopes and not any(slope.has(*noises) for slope in slopes.values()):
            return node, slopes, rest
    return None


def _over(integrand: Expr, symbol: Symbol, noises: Noises) -> Expr:
    parts = []
    for term, coefficient in collect_in(integrand, [symbol]).items():
        if term != 1 and not _is_tame(coefficient, noises):
            average(coefficient, noises)  # a mean of zero must not hide a factor that has no mean
        parts.append(coefficient * _mean(term, symbol, noises))
    return sympy.Add(*parts)


def _is_tame(expression: Expr, noises: Noises) -> bool:
    """Whether all its moments certainly exist."""
    if noises.keys().isdisjoint(expression.free_symbols) or expression.func in BOUNDED:
        return True
    if isinstance(expression, Average):
        return _is_tame(expression.shape.bound, noises)
    if expression.func in KINKED:
        return all(_is_tame(part, noises) for part in expression.args)
    if expression in noises:
        noise = noises[expression]
        return noise.family.name != "StudentT" and not noise.reads & noises.keys()
    if expression.func in (sympy.exp, sympy.sinh, sympy.cosh):
        line = affine(expression.args[0], [each for each in noises if noises[each].is_normal])
        gentle = line is not None and not any(
            each.has(*noises) for each in (*line[0].values(), line[1])
        )
        return gentle or bool(expression.func is sympy.exp and expression.exp.is_nonpositive)
    if expression.is_Pow and not expression.exp.has(*noises):
        floor, rest = expression.base.as_independent(*noises, as_Add=True)
        away = floor.is_positive and rest.is_nonnegative
        return bool(expression.exp.is_positive or away) and _is_tame(expression.base, noises)
    if expression.is_Piecewise:
        return all(_is_tame(value, noises) for value, _ in expression.args)
    return (expression.is_Add or expression.is_Mul) and all(
        _is_tame(part, noises) for part in expression.args
    )


def _mean(term: Expr, symbol: Symbol, noises: Noises) -> Expr:
    """The mean over one noise of a product that has no factor free of it."""
    noise = noises[symbol]
    base, power = term.as_base_exp()
    if term == 1:
        return term
    if base == symbol and is_natural(power):
        moment = S(noise.family.moment(sympy, int(power), *noise.arguments))
        if moment is S.NaN:
            raise OutOfReach(f"{noise.family.name} noise has no moment of order {power} here")
        return moment
    if noise.is_count:
        return _count_mean(term, symbol, noises)
    if noise.family.location_scale and _is_tame(term, noises) and _is_odd(term, symbol):
        return S.Zero
    low, high = noise.support
    parts = [_part(*piece, symbol, noises) for piece in pieces(term, symbol, low, high)]
    return sympy.Add(*parts)


def _is_odd(term: Expr, symbol: Symbol) -> bool:
    return bool(term.xreplace({symbol: -symbol}) == -term)


def _part(smooth: Expr, start: Expr, end: Expr, symbol: Symbol, noises: Noises) -> Expr:
    """The share of a mean that comes from between two ends."""
    noise = noises[symbol]
    if not smooth.has(symbol):
        known = dict(zip(noise.support, (S.Zero, S.One), strict=True))
        known |= {S.Zero: S.Half} if noise.family.location_scale else {}
        if cdf := noise.family.cdf:
            known = {
                x: cdf(sympy, x, *noise.arguments) for x in {start, end} - known.keys()
            } | known
        if start in known and end in known:
            return smooth * (known[end] - known[start])
    for rule in (integral, Average.of):
        if (value := rule(smooth * noise.density(symbol), symbol, start, end)) is not None:
            return value
    raise no_closed_form(smooth, symbol)


def _count_mean(term: Expr, symbol: Symbol, noises: Noises) -> Expr:
    (rate,) = noises[symbol].arguments
    with suppress(OutOfReach):
        if (value := _by_large_counts(term, symbol, noises)) is not None:
            return value
    if (value := Average.over_counts(term, symbol, rate)) is None:
        raise no_closed_form(term, symbol)
    return value


def _by_large_counts(term: Expr, symbol: Symbol, noises: Noises) -> Expr | None:
    """The mean of the formula that holds at large counts, corrected at the small ones."""
    noise, tail, last = noises[symbol], term, -1
    least = {each: S.Zero for each in noises if each.is_nonnegative}
    while found := conditions(tail, [symbol]):
        start, _, truth = stretches(found[0], symbol)[-1]
        if start != -oo:
            latest = start.xreplace(least)
            if not (latest.is_number and (latest - start).is_nonnegative):
                return None
            last = max(last, int(sympy.floor(latest)))
        tail = tail.xreplace({found[0]: S(truth)})
    if (large := poisson_mean(tail, symbol, *noise.arguments)) is None:
        return None
    counts = map(sympy.Integer, range(last + 1))
    return large + sympy.Add(
        *((term - tail).xreplace({symbol: n}) * noise.density(n) for n in counts)
    )
