"""A claim is about all mechanisms and all parameters, so one choice of them can refute it."""

from collections.abc import Callable
from contextlib import suppress

from kdc.core.exact.limit import Impossible, OpenMechanism, OutOfReach, Result
from kdc.core.exact.verdict import REFUTED, UNDECIDED, Verdict
from kdc.core.model.instances import Thing, fixed, instance, tabled


def in_general(decide: Callable[[Thing], Verdict], subject: Thing) -> Verdict:
    """The verdict on a subject; failing that, a refutation of a special case of it."""
    try:
        return with_tables(decide, subject)
    except Impossible:
        raise
    except OutOfReach as obstacle:
        verdict = Verdict(UNDECIDED, str(obstacle))
    special = subject
    for choose, place in (
        (instance, "for some choice of the open mechanisms"),
        (fixed, "at the declared parameters"),
    ):
        before, special = special, choose(special)
        with suppress(OutOfReach):
            if special != before and (found := decide(special)).status is REFUTED:
                return found.at(place)
    return verdict


def with_tables(compute: Callable[[Thing], Result], subject: Thing) -> Result:
    """If the result turns on open finite mechanisms, it is found in terms of their tables."""
    try:
        return compute(subject)
    except OpenMechanism:
        return compute(tabled(subject))
