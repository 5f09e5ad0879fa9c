"""What is known about a graph before discovery."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

import numpy as np

from kdc.core.arrays import Bools, Ints
from kdc.core.errors import InputError, unknown

Pair = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Constraints:
    """Knowledge about the columns of one table. Each matrix is indexed `[cause, effect]`."""

    allowed: Bools
    """The arrow may exist. False on the diagonal."""
    required: Bools
    """The arrow must exist."""
    confoundable: Bools
    """The pair may share a hidden cause. Symmetric, and False on the diagonal."""
    precedes: Bools
    """By tiers or required arrows, the second variable is no ancestor of the first."""

    def take(self, columns: Sequence[int] | Ints) -> "Constraints":
        """The same knowledge about these columns, in this order."""
        kept = np.asarray(columns, dtype=np.int64)
        return Constraints(**{name: each[kept[:, None], kept] for name, each in vars(self).items()})


@dataclass(frozen=True)
class Knowledge:
    """No variable of a later tier causes one of an earlier tier. Pairs are (cause, effect)."""

    tiers: tuple[tuple[str, ...], ...] = ()
    forbidden: tuple[Pair, ...] = ()
    required: tuple[Pair, ...] = ()
    unconfounded: tuple[Pair, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.tiers or self.forbidden or self.required or self.unconfounded)

    def __post_init__(self) -> None:
        # Lists, and a bare name for a tier of one, are what people type.
        object.__setattr__(self, "tiers", tuple(map(_names, _several(self.tiers))))
        for kind in ("forbidden", "required", "unconfounded"):
            pairs = tuple(map(_names, _several(getattr(self, kind))))
            if odd := [pair for pair in pairs if len(pair) != 2]:
                raise InputError(
                    f"{kind} must be a list of pairs, as in [('a', 'b')]; it has {odd[0]}."
                )
            object.__setattr__(self, kind, pairs)
        tier_of: dict[str, int] = {}
        for number, tier in enumerate(self.tiers, start=1):
            for name in tier:
                if tier_of.setdefault(name, number) != number:
                    raise InputError(f"{name!r} is in tiers {tier_of[name]} and {number}.")
        for cause, effect in sorted(set(self.required) & set(self.forbidden)):
            raise InputError(f"The arrow {cause} -> {effect} is both required and forbidden.")
        try:
            self._sorter().prepare()
        except CycleError as error:
            raise InputError(_conflict(error.args[1])) from None

    def _sorter(self) -> "TopologicalSorter[str | int]":
        """Required arrows, and a numbered gate between each tier and the next."""
        sorter: TopologicalSorter[str | int] = TopologicalSorter()
        for cause, effect in self.required:
            sorter.add(effect, cause)
        for gate, tier in enumerate(self.tiers):
            sorter.add(gate + 1, gate, *tier)
            for name in tier:
                sorter.add(name, gate)
        return sorter

    def constraints(self, names: Sequence[str]) -> Constraints:
        """The same knowledge as matrices over these variables."""
        position = {name: index for index, name in enumerate(names)}

        def locate(group: Sequence[str]) -> list[int]:
            for name in group:
                if name not in position:
                    raise unknown("variable in the knowledge:", name, names)
            return [position[name] for name in group]

        def matrix(pairs: Sequence[Pair]) -> Bools:
            marked = np.zeros((len(names), len(names)), dtype=np.bool_)
            for pair in pairs:
                marked[tuple(locate(pair))] = True
            return marked

        required, unconfounded = matrix(self.required), matrix(self.unconfounded)
        precedes, earlier = required.copy(), list[int]()
        for tier in map(locate, self.tiers):
            precedes[np.ix_(earlier, tier)] = True
            earlier += tier
        for middle in np.flatnonzero(required.any(axis=0) | required.any(axis=1)):
            precedes[precedes[:, middle]] |= precedes[middle]
        distinct = ~np.eye(len(names), dtype=np.bool_)
        return Constraints(
            allowed=distinct & ~matrix(self.forbidden) & ~precedes.T,
            required=required,
            confoundable=distinct & ~unconfounded & ~unconfounded.T,
            precedes=precedes,
        )


def _several(given: object) -> list[object]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _names(given: object) -> tuple[str, ...]:
    return tuple(map(str, _several(given)))


def _conflict(cycle: list[str | int]) -> str:
    if all(isinstance(step, str) for step in cycle):
        return f"The required arrows form a cycle: {' -> '.join(map(str, cycle))}."
    arrows = [
        f"{cause} -> {effect}"
        for cause, effect in pairwise(cycle)
        if isinstance(cause, str) and isinstance(effect, str)
    ]
    return f"The tiers contradict what is required: {', '.join(arrows)}."
