"""Conditional independence: by d-separation where that shows it, else as an equality of states."""

from collections.abc import Iterator, Sequence

from kdc.core.exact.equality import cases
from kdc.core.exact.limit import OpenMechanism, OutOfReach
from kdc.core.exact.states import EXACT, same_state
from kdc.core.exact.verdict import PROVED, UNDECIDED, Verdict, every
from kdc.core.graph.projection import full_graph
from kdc.core.graph.separation import separated
from kdc.core.model.claims import Independent
from kdc.core.model.kan import posterior
from kdc.core.model.models import Model

Names = Sequence[str]


def independent(model: Model, claim: Independent) -> Verdict:
    """Raises `OutOfReach` or says undecided where it finds no answer. This sets no time limit."""
    left, right = (
        [name for name in side if name not in claim.given] for side in (claim.left, claim.right)
    )
    changed = model.under(claim.interventions)
    if not set(left) & set(right) and separated(full_graph(changed), left, right, claim.given):
        return Verdict(PROVED, "by d-separation")
    return _by_laws(changed, left, right, claim.given)


def _by_laws(model: Model, left: Names, right: Names, given: Names) -> Verdict:
    """Three statements of the same fact. Each has a closed form where the others may have none."""
    for verdicts in (_unmoved(model, right, left, given), _unmoved(model, left, right, given)):
        try:
            verdict = every(verdicts, EXACT)
        except OpenMechanism:
            raise
        except OutOfReach:
            continue
        if verdict.status is not UNDECIDED:
            return verdict
    return every(_factorises(model, left, right, given), EXACT)


def _factorises(model: Model, left: Names, right: Names, given: Names) -> Iterator[Verdict]:
    """The joint law is the product of the two marginal ones."""
    for values, place in cases(model.state(given).codomain, given):
        joint, one, other = (
            posterior(model.state([*names, *given]), values)
            for names in ([*left, *right], left, right)
        )
        yield same_state(joint, one @ other, [*left, *right]).at(place)


def _unmoved(model: Model, outcomes: Names, causes: Names, given: Names) -> Iterator[Verdict]:
    """The law of the outcomes is the same at any two values of the causes."""
    state, wires = model.state([*outcomes, *causes, *given]), model.state(causes).codomain
    for fixed, place in cases(model.state(given).codomain, given):
        for first, here in cases(wires, causes):
            for second, there in cases(wires, [f"{name}'" for name in causes]):
                one, other = (posterior(state, (*values, *fixed)) for values in (first, second))
                where = ", ".join(filter(None, (place, here, there)))
                yield same_state(one, other, outcomes).at(where)
