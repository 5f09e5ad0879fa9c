"""Building formulas in their simplest form, with the independences of a graph.

>>> chain = MixedGraph.of("ABC", directed=["AB", "BC"])
>>> joint = probability(chain, "C", given={"A", "B"}) * probability(chain, "B", given="A")
>>> total(chain, "B", joint) == probability(chain, "C", given="A")
True
"""

from kdc.core.graph.identification.formula import Conditional, Formula, Sum
from kdc.core.graph.mixed import MixedGraph, Names, Nodes, as_nodes, reachable
from kdc.core.graph.separation import relevant


def probability(graph: MixedGraph, variables: Names, given: Names = ()) -> Formula:
    """P(variables | given) by the chain rule, each factor conditioned on no more than it needs."""
    chain, given = graph.ordered(variables), as_nodes(given)
    return Formula.of(
        *(
            Conditional(variable, relevant(graph, variable, given.union(chain[:index])))
            for index, variable in enumerate(chain)
        )
    )


def total(graph: MixedGraph, variables: Names, body: Formula) -> Formula:
    """The sum of the body over the variables, done in closed form for as many as possible."""
    bound, body = _unnest(as_nodes(variables), body)
    for variable in reversed(graph.ordered(bound)):
        if (summed := _eliminate(graph, variable, body)) is not None:
            return total(graph, bound - {variable}, summed)
    neighbours = {variable: body.mentioning(as_nodes(variable)).free & bound for variable in bound}
    groups = {reachable([variable], neighbours.__getitem__) for variable in bound}
    sums = Formula.of(*(Sum(group, body.mentioning(group)) for group in groups))
    return body / body.mentioning(bound) * sums


def _unnest(bound: Nodes, body: Formula) -> tuple[Nodes, Formula]:
    """Take over the inner sums that depend on these variables, unless that captures a variable."""
    inner = [f for f, power in body.mentioning(bound).powers if isinstance(f, Sum) and power == 1]
    for each in sorted(inner, key=lambda each: (sorted(each.bound), sorted(each.free))):
        rest = body / Formula.of(each)
        if each.bound.isdisjoint(rest.free | bound):
            return _unnest(bound | each.bound, rest * each.body)
    return bound, body


def _eliminate(graph: MixedGraph, variable: str, body: Formula) -> Formula | None:
    """The sum over one variable, where the factors that mention it have a closed one."""
    involved = body.mentioning(as_nodes(variable))
    if (joint := _as_joint(graph, involved, body)) is not None:
        variables, given = joint
        if variable in variables:
            kept = probability(graph, variables - {variable}, given)
            return body / probability(graph, variables, given) * kept
    match list(involved.powers):
        case [(Sum(bound, inner) as only, 1)]:
            summed = _eliminate(graph, variable, inner)
            return summed and body / Formula.of(only) * total(graph, bound, summed)
    return None


def _as_joint(graph: MixedGraph, part: Formula, body: Formula) -> tuple[Nodes, Nodes] | None:
    """Variables and conditions of one joint law whose factors are in the body and cover `part`."""
    plain = {f for f, power in body.powers if isinstance(f, Conditional) and power == 1}
    if not part.powers <= {(factor, 1) for factor in plain}:
        return None
    group = {factor for factor in plain if (factor, 1) in part.powers}
    while True:
        product = Formula.of(*group)
        variables = Nodes(factor.variable for factor in group)
        given = product.free - variables
        if probability(graph, variables, given) == product:
            return variables, given
        if not (links := {factor for factor in plain if factor.variable in given}):
            return None
        group |= links
