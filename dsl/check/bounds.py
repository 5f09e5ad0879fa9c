"""Interval arithmetic, exact on rationals, that knows whether each end can be reached."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from kdc.core.model.spaces import Finite, Space

Extended = Fraction | float  # a float only where it is infinite
EXACT_BITS = 1_200  # more than any float needs; longer fractions are rounded, or they would grow


class End(NamedTuple):
    value: Extended
    closed: bool

    @classmethod
    def at(cls, value: Extended, closed: bool = True) -> "End":
        if isinstance(value, float) and math.isinf(value):
            return cls(value, False)
        exact = Fraction(value)
        if max(abs(exact.numerator), exact.denominator).bit_length() > EXACT_BITS:
            return cls.at(_rounded(exact), False)
        return cls(exact, closed)

    def __neg__(self) -> "End":
        return End(-self.value, self.closed)


def _rounded(value: Extended) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


@dataclass(frozen=True)
class Bounds:
    """The values that an expression may take.

    >>> print(ANY.power(2) + Bounds.point(1))
    [1, inf)
    >>> print(ANY.through(math.exp).reciprocal())
    (0, inf)
    """

    low: End
    high: End
    whole: bool = False

    @classmethod
    def point(cls, value: Fraction | int) -> "Bounds":
        end = End(Fraction(value), True)
        return cls(end, end, value.denominator == 1)

    @classmethod
    def spanning(cls, ends: Iterable[End], whole: bool = False) -> "Bounds":
        ends = list(ends)
        return cls(min(ends, key=lambda end: (end.value, not end.closed)), max(ends), whole)

    @property
    def only(self) -> Fraction | None:
        """The value, if there is just one."""
        value = self.low.value
        return value if isinstance(value, Fraction) and value == self.high.value else None

    def above(self, limit: Extended, strict: bool = False) -> bool:
        return self.low.value > limit or (
            self.low.value == limit and not (strict and self.low.closed)
        )

    def below(self, limit: Extended, strict: bool = False) -> bool:
        return (-self).above(-limit, strict)

    def holds(self, value: int) -> bool:
        return not (self.above(value, strict=True) or self.below(value, strict=True))

    def interior(self) -> "Bounds":
        return Bounds(End(self.low.value, False), End(self.high.value, False))

    def __or__(self, other: "Bounds") -> "Bounds":
        ends = self.low, self.high, other.low, other.high
        return Bounds.spanning(ends, self.whole and other.whole)

    def __and__(self, other: "Bounds") -> "Bounds":
        low = max(self.low, other.low, key=lambda end: (end.value, not end.closed))
        both = Bounds(low, min(self.high, other.high), self.whole or other.whole)
        return (
            Bounds(_whole_above(both.low), -_whole_above(-both.high), True) if both.whole else both
        )

    @property
    def empty(self) -> bool:
        return self.low.value > self.high.value

    def __neg__(self) -> "Bounds":
        return Bounds(-self.high, -self.low, self.whole)

    def __add__(self, other: "Bounds") -> "Bounds":
        if self is ANY or other is ANY:
            return ANY
        low, high = _sum(self.low, other.low), _sum(self.high, other.high)
        return Bounds(low, high, self.whole and other.whole)

    def __mul__(self, other: "Bounds") -> "Bounds":
        if (self is ANY and other.only != 0) or (other is ANY and self.only != 0):
            return ANY
        ends = (_product(a, b) for a in (self.low, self.high) for b in (other.low, other.high))
        return Bounds.spanning(ends, self.whole and other.whole)

    def __abs__(self) -> "Bounds":
        if self.above(0) or self.below(0):
            return self if self.above(0) else -self
        return Bounds(End(Fraction(0), True), max(-self.low, self.high), self.whole)

    def reciprocal(self) -> "Bounds":
        if not self.above(0):
            return -(-self).reciprocal() if self.below(0) else ANY
        low, high = (
            End.at(1 / end.value if end.value else math.inf, end.closed)
            for end in (self.high, self.low)
        )
        return Bounds(low, high)

    def power(self, exponent: int) -> "Bounds":
        if exponent <= 0:
            return self.power(-exponent).reciprocal() if exponent else Bounds.point(1)
        base = self if exponent % 2 else abs(self)
        low, high = (End.at(end.value**exponent, end.closed) for end in (base.low, base.high))
        return Bounds(low, high, self.whole)

    def through(self, increasing: Callable[[float], float]) -> "Bounds":
        """The image under a strictly increasing function, to the precision of floats."""
        return Bounds(_image(increasing, self.low), _image(increasing, self.high))

    def __str__(self) -> str:
        low, high = (f"{_rounded(end.value):.6g}" for end in (self.low, self.high))
        return f"{'(['[self.low.closed]}{low}, {high}{')]'[self.high.closed]}"


def _sum(first: End, second: End) -> End:
    for end in first, second:
        if isinstance(end.value, float):
            return end
    return End.at(first.value + second.value, first.closed and second.closed)


def _product(first: End, second: End) -> End:
    if zeros := [end for end in (first, second) if end.value == 0]:
        return max(zeros)
    if isinstance(first.value, float) or isinstance(second.value, float):
        return End(math.inf if (first.value > 0) == (second.value > 0) else -math.inf, False)
    return End.at(first.value * second.value, first.closed and second.closed)


def _image(increasing: Callable[[float], float], end: End) -> End:
    try:
        return End.at(increasing(_rounded(end.value)), end.closed)
    except (OverflowError, ValueError):  # too large, or at the edge of the domain, as in log(0)
        return End(math.inf if end.value > 0 else -math.inf, False)


def _whole_above(end: End) -> End:
    if isinstance(end.value, float):
        return end
    return End(Fraction(math.ceil(end.value) if end.closed else math.floor(end.value) + 1), True)


ANY = Bounds(End.at(-math.inf), End.at(math.inf))


@cache
def bounds_of(space: Space) -> Bounds:
    """For a finite space, those of its states' positions."""
    if isinstance(space, Finite):
        return Bounds.point(0) | Bounds.point(len(space.states) - 1)
    bounds = Bounds(End.at(space.low, not space.strict), End.at(space.high))
    return ANY if bounds == ANY and not space.whole else replace(bounds, whole=space.whole)
