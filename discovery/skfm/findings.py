"""From SKFM's fit to a result: each edge with its evidence, and the hidden causes."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from kdc.discovery.bridge.findings import Findings, orient
from kdc.discovery.result import Edge, Latent, Residual, Result
from kdc.discovery.skfm.inputs import Role, Source
from kdc.discovery.skfm.pipeline import Fit
from kdc.discovery.skfm.spectrum import District
from kdc.geometry.estimated.atlas import Estimate
from kdc.io.tables.spelling import listing


def report(fit: Fit) -> Result:
    names = fit.outline.atlas.table.names
    base = Findings(fit.outline.bridge, fit.outline.model).result()
    flowing = {names[variable] for variable in fit.mechanisms}
    decided = _decided(fit)
    arrows = [
        _arrow(fit, cause, effect, (cause, effect) in decided)
        for effect, mechanism in fit.mechanisms.items()
        for cause in mechanism.parents
    ]
    pairs = {(edge.source, edge.target) for edge in arrows}

    def inherited(edges: tuple[Edge, ...]) -> list[Edge]:
        """Those into a variable without a flow, and those that regimes on activity show."""
        by_activity = [e for e in edges if e.alternative == "no edge" and e.strength is None]
        kept = [e for e in edges if e.target not in flowing or e in by_activity]
        return [edge for edge in kept if (edge.source, edge.target) not in pairs]

    arcs = [_arc(fit, *pair) for pair in np.argwhere(np.triu(fit.confounded)).tolist()]
    screened = {(edge.source, edge.target) for edge in base.admissible}
    return replace(
        base,
        directed=(*(e for e in arrows if e.marks is None), *inherited(base.directed)),
        undirected=(*(e for e in arrows if e.marks), *inherited(base.undirected)),
        bidirected=(
            *(edge for edge in arcs if {edge.source, edge.target} <= flowing),
            *(edge for edge in base.bidirected if {edge.source, edge.target} - flowing),
        ),
        admissible=(*base.admissible, *(Edge(*pair) for pair in sorted(pairs - screened))),
        absent=(*_absent(fit), *inherited(base.absent)),
        latents=tuple(latent for each in fit.districts for latent in _latents(each, names)),
        residuals=listed(fit.residuals.values()),
        notes=(*base.notes, *_notes(fit)),
        details={**base.details, "spectrum": [_spectrum(each, names) for each in fit.districts]},
    )


def listed(estimates: Iterable[Estimate]) -> tuple[Residual, ...]:
    return tuple(
        Residual(each.regime, each.variable, each.value, each.stderr, each.p_value)
        for each in estimates
        if each.value is not None and each.p_value is not None
    )


def _decided(fit: Fit) -> set[tuple[int, int]]:
    """The arrows whose direction has evidence. It is weighed as in BRIDGE, whose order it is."""
    bridge, model, order = fit.outline.bridge, fit.outline.model, fit.outline.order.tolist()
    parents = model.parents() | {
        order[variable]: [order[each] for each in mechanism.parents]
        for variable, mechanism in fit.mechanisms.items()
    }
    rank = np.argsort(order)
    decided = orient(bridge, model.screen, parents, fit.confounded[np.ix_(rank, rank)])
    return {(int(rank[cause]), int(rank[effect])) for cause, effect in decided}


def _arrow(fit: Fit, cause: int, effect: int, decided: bool) -> Edge:
    outline, mechanism = fit.outline, fit.mechanisms[effect]
    source, target = (outline.atlas.table.names[each] for each in (cause, effect))
    gain = mechanism.gains[Source(cause, Role.VALUE)]
    moved = bool(outline.model.screen.influence[outline.order[cause], outline.order[effect]] > 0)
    reason = f"The flow of {target} follows the value of {source}."
    if required := outline.known.required[cause, effect]:
        reason = "The knowledge requires it."
    elif not decided:
        reason += " Nothing in the data favours a direction."
    elif moved:
        reason += f" Intervening on {source} moves {target}."
    tied = fit.inputs.is_own_noise(cause) and outline.known.confoundable[cause, effect]
    return Edge(
        source,
        target,
        strength=_strength(gain, mechanism.rows),
        marks=None if decided else "---",
        alternative=f"{source} <-> {target}" if tied and not required else None,
        evidence={"reason": reason, "gain": round(gain, 1), "moved": moved},
    )


def _strength(gain: float, rows: int) -> float:
    """The partial correlation that would gain as much."""
    return float(np.sqrt(-np.expm1(-2 * max(gain, 0) / rows)))


def _arc(fit: Fit, first: int, second: int) -> Edge:
    table, measured = fit.outline.atlas.table, fit.dependence
    source, target = table.names[first], table.names[second]
    strength, p_value = measured.strengths[first, second], measured.p_values[first, second]
    reason = "Their noises depend."
    if (later := fit.mechanisms.get(second)) and first in later.partners:
        reason = f"The flow of {target} follows the noise of {source}."
        strength = max(strength, _strength(later.gains[Source(first, Role.NOISE)], later.rows))
    tests = [
        (estimate.p_value, estimate.regime, estimate.value)
        for (regime, variable), estimate in fit.residuals.items()
        if variable == second and table.targeted[regime, first] and estimate.p_value is not None
    ]
    backed = bool(tests) and min(tests)[0] * len(tests) < fit.outline.bridge.alpha
    evidence: dict[str, Any] = {"bracket": backed}
    if backed:
        evidence |= dict(zip(("residual_p", "regime", "residual"), min(tests), strict=True))
        reason += f" {evidence['regime']} does not close at {target}."
    else:
        reason += " No bracket residual backs it, only the model's form."
    evidence = {"reason": reason, **evidence}
    return Edge(source, target, float(strength), float(p_value), evidence=evidence)


def _absent(fit: Fit) -> list[Edge]:
    names, reason = fit.outline.atlas.table.names, "The flow does as well without this input."
    return [
        Edge(names[cause], names[effect], evidence={"reason": reason, "gain": round(gain, 1)})
        for effect, mechanism in fit.mechanisms.items()
        for (cause, role), gain in mechanism.gains.items()
        if role is Role.VALUE and cause not in mechanism.parents
    ]


def _latents(district: District, names: tuple[str, ...]) -> list[Latent]:
    place = district.members.index
    return [
        Latent(
            tuple(names[each] for each in children),
            tuple(district.loadings[list(map(place, children)), at : at + 1].ravel().tolist()),
        )
        for at, children in enumerate(district.children)
    ]


def _spectrum(district: District, names: tuple[str, ...]) -> dict[str, Any]:
    return {
        "variables": [names[each] for each in district.members],
        "curvature": district.curvature.tolist() if district.eigenvalues else None,
        "eigenvalues": district.eigenvalues,
        "thresholds": district.thresholds,
        "rank": district.loadings.shape[1],
    }


def _notes(fit: Fit) -> list[str]:
    names, said = fit.outline.atlas.table.names, []
    if others := [name for at, name in enumerate(names) if at not in fit.mechanisms]:
        said.append(
            f"Discrete or with too few rows for a flow, so BRIDGE chose the causes of: "
            f"{listing(others)}."
        )
    for district in fit.districts:
        if not district.loadings.size:
            why = "vanishes" if district.eigenvalues else "has too few rows"
            said.append(
                f"The curvature of {listing([names[each] for each in district.members])} {why}, so "
                "they are given one hidden cause, without loadings."
            )
    if fit.districts:
        said.append(
            "The number of hidden causes is a lower bound if they are normal and act linearly, "
            "and otherwise an effective rank."
        )
    return said
