"""Each variable's parents and partners, in two rounds.

The first gives a flow the values of its candidates. A value that only stands in for a hidden cause
helps in most rows, but misleads in the regimes that target it, and is dropped. The second round
adds the noises that the flow's chart still depends on. They stand in for the hidden causes, which
frees the parents' effects of them, and shows which parents were only there for that purpose.
"""

from kdc.discovery.skfm.inputs import Inputs, Role, Source
from kdc.discovery.skfm.slots import Bid, Mechanism, Trainer

CONFIRMED = 5.0  # nats that a value gains in the regimes on it, beyond which it is no stand-in
KEPT_UP = 0.35  # and the share of its usual gain a row that it must keep there
NOISE_PRICE = 1.5  # a noise has more features than a value. On a tie, the arrow stays.
DOUBTED_PRICE = 2.0


def mechanisms(inputs: Inputs) -> dict[int, Mechanism]:
    """Of each continuous variable that has enough rows."""
    trainer, flowing = Trainer(inputs), inputs.outline.atlas.flow.flowing
    first = trainer.fit({variable: _values(inputs, variable) for variable in flowing})
    if inputs.outline.bridge.problem.budget.exhausted:
        return first
    second = trainer.fit({at: bids for at in first if (bids := _with_noises(inputs, at, first))})
    for variable, mechanism in second.items():
        mechanism.gains.update(first[variable].gains | mechanism.gains)
    return first | second


def _values(inputs: Inputs, variable: int) -> dict[Source, Bid]:
    candidates = {*inputs.outline.candidates(variable), *inputs.overlooked(variable)}
    return dict.fromkeys(inputs.admitted(variable, Role.VALUE, candidates), Bid())


def _confirmed(inputs: Inputs, own: Mechanism, parent: int) -> bool:
    source, share = Source(parent, Role.VALUE), inputs.targeted[parent].sum() / own.rows
    return bool(own.experimental[source] > max(CONFIRMED, KEPT_UP * share * own.gains[source]))


def _with_noises(inputs: Inputs, variable: int, first: dict[int, Mechanism]) -> dict[Source, Bid]:
    """Empty if nothing points to a hidden cause."""
    own = first[variable]
    # A parent that no experiment confirms may, with its own parents, only be spelling its noise.
    spelt = {
        parent: behind
        for parent in own.parents
        if parent in first and not _confirmed(inputs, own, parent)
        if (behind := {*first[parent].parents, *first[parent].misleading} & {*own.parents})
    }
    # A parent that shares a hidden cause with a partner may share it with the variable too.
    pairs = [{at, each} for at, other in first.items() for each in other.misleading]
    cousins = [p for p in own.parents if any({p, each} in pairs for each in own.misleading)]
    # Where experiments on it were made and show little, the noises have the benefit of the doubt.
    tested = [each for each in spelt if inputs.targeted[each].any()]
    doubted = {*tested, *(each for behind in spelt.values() for each in behind)}
    suspects = [*own.misleading, *spelt, *cousins, *(b for each in tested for b in spelt[each])]
    suspects += inputs.echoed(variable, own.chart, suspects)
    noises = inputs.admitted(variable, Role.NOISE, suspects)
    if not noises and not own.misleading:
        return {}
    return {
        **{each: Bid(DOUBTED_PRICE if each.variable in doubted else 1) for each in own.kept},
        **{Source(each, Role.VALUE): Bid(experimental=True) for each in own.misleading},
        **dict.fromkeys(noises, Bid(NOISE_PRICE)),
    }
