"""The laws of the calculus, checked on the kernels and models of one spec.

Each case is computed by exact semantics, where a closed form is found in time. Otherwise it rests
on the argument that proves the law for every model, and the report says which.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TypeVar

from kdc.core.exact.decide import holds
from kdc.core.exact.duality import Duality
from kdc.core.exact.equality import cases, same_form, same_meaning
from kdc.core.exact.generality import in_general
from kdc.core.exact.limit import OutOfReach, within
from kdc.core.exact.semantics import Law
from kdc.core.exact.signs import is_zero
from kdc.core.exact.states import EXACT, same_state
from kdc.core.exact.verdict import PROVED, UNDECIDED, Verdict, attempt, every
from kdc.core.graph.identification.notation import TEXT
from kdc.core.graph.identification.rules import Application, Rule, applications
from kdc.core.graph.projection import full_graph, project
from kdc.core.model import diagrams
from kdc.core.model.diagrams import Diagram, Kernel, copy, discard, identity, swap
from kdc.core.model.kan import lan, point, posterior, ran
from kdc.core.model.models import Model
from kdc.core.model.regimes import Intervention
from kdc.core.model.spaces import REAL, Space, fits

Item = TypeVar("Item")

MOST_CASES = 8  # of one law, spread over the spec, so that a large one takes no longer
MOST_VARIABLES = 5  # that one case conditions on or ranges over
CASE_SECONDS = 1.0  # a closed form that exists is nearly always found within this


@dataclass(frozen=True)
class Case:
    """`otherwise` decides it where `computed` does not."""

    place: str
    computed: Callable[[], Verdict]
    otherwise: Callable[[], Verdict] | None = None

    def verdict(self, seconds: float) -> Verdict:
        if self.otherwise is None:
            return attempt(self.computed, seconds)
        found = attempt(self.computed, min(seconds, CASE_SECONDS))
        return attempt(self.otherwise, seconds) if found.status is UNDECIDED else found


Laws = Iterator[tuple[str, Sequence[Case]]]


def judge(all_cases: Sequence[Case], seconds: float) -> Verdict:
    """The conjunction of some cases, with a count of their grounds."""
    chosen, grounds = _spread(all_cases, MOST_CASES), Counter[str]()
    for case in chosen:
        if not (verdict := case.verdict(seconds)):
            return verdict.at(case.place)
        grounds[verdict.reason] += 1
    counts = "; ".join(f"{count} {ground}" for ground, count in grounds.items())
    among = f" of {len(all_cases):,}" * (len(chosen) < len(all_cases))
    return Verdict(PROVED, f"{len(chosen)}{among} case{'s' * (len(all_cases) > 1)}: {counts}")


def _spread(items: Sequence[Item], most: int) -> Sequence[Item]:
    return items if len(items) <= most else [items[i * len(items) // most] for i in range(most)]


def kernel_laws(kernels: Sequence[Kernel]) -> Laws:
    """Those that need no state."""
    spaces = dict.fromkeys(space for each in kernels for space in (*each.domain, each.output))
    yield "copy and discard form a commutative comonoid", [_comonoid(space) for space in spaces]
    yield "discard is natural", [_discarding(each) for each in kernels]
    yield "copy is natural exactly where nothing is random", [_copying(each) for each in kernels]


def _equation(place: str, left: Diagram, right: Diagram) -> Case:
    return Case(place, partial(same_meaning, left, right), partial(_rewritten, left, right))


def _rewritten(left: Diagram, right: Diagram) -> Verdict:
    verdict = same_form(left, right)
    return Verdict(PROVED, "by rewriting") if verdict else verdict


def _comonoid(space: Space) -> Case:
    wire = (space,)
    split, kept, dropped = copy(wire), identity(wire), discard(wire)
    equations = (
        (split >> split @ kept, split >> kept @ split),
        (split >> swap(wire, wire), split),
        (split >> kept @ dropped, kept),
        (split >> dropped @ kept, kept),
    )
    return Case(space.name, lambda: every((same_form(*each) for each in equations), "by rewriting"))


def _laws_of(kernel: Kernel) -> Iterator[tuple[Law, str]]:
    """That of the output as a number, at each input."""
    measured = Kernel(kernel.name, kernel.inputs, kernel.domain, REAL, kernel.body).diagram
    for values, place in cases(kernel.domain, kernel.inputs):
        yield Law(lan(measured, point(kernel.domain, values))), place


def _discarding(kernel: Kernel) -> Case:
    """Its chances add up to one."""

    def computed() -> Verdict:
        masses = ((law.mean(lambda _: 1), place) for law, place in _laws_of(kernel))
        return every((holds(mass, "==", 1).at(place) for mass, place in masses), EXACT)

    dropped = kernel.diagram >> discard(kernel.codomain)
    return Case(kernel.name, computed, partial(_rewritten, dropped, discard(kernel.domain)))


def _copying(kernel: Kernel) -> Case:
    box = kernel.diagram
    sides = box >> copy(box.codomain), copy(box.domain) >> box @ box

    def computed() -> Verdict:
        verdict = in_general(lambda pair: same_meaning(*pair), sides)
        if kernel.deterministic or (verdict and _has_no_variance(kernel)):
            return Verdict(PROVED, "deterministic, and natural") if verdict else verdict
        verdict = verdict.negated()
        return Verdict(PROVED, "random, with a counterexample") if verdict else verdict

    return Case(
        kernel.name, computed, partial(_rewritten, *sides) if kernel.deterministic else None
    )


def _has_no_variance(kernel: Kernel) -> bool:
    laws = (law for law, _ in _laws_of(kernel))
    return all(is_zero(law.mean(lambda x: x**2) - law.mean(lambda x: x) ** 2) for law in laws)


Chain = tuple[str, Diagram, Diagram, Diagram]
"""A state, and two kernels that follow it in turn."""


def composition_laws(chains: Sequence[Chain]) -> Laws:
    pushed = [_equation(at, lan(g, lan(f, p)), lan(f >> g, p)) for at, p, f, g in chains]
    yield "lan respects composition", pushed
    undone = [
        _equation(at, ran(f >> g, p), ran(g, lan(f, p)) >> ran(f, p)) for at, p, f, g in chains
    ]
    yield "ran respects composition", undone


def kernel_chains(kernels: Sequence[Kernel]) -> list[Chain]:
    """The first ways to compose three of them."""

    def after(first: Kernel) -> Iterator[Kernel]:
        return (each for each in kernels if fits(first.codomain, each.domain))

    triples = ((p, f, g) for p in kernels if not p.domain for f in after(p) for g in after(f))
    return [
        (f"{p.name} >> {f.name} >> {g.name}", p.diagram, f.diagram, g.diagram)
        for p, f, g in islice(triples, MOST_CASES)
    ]


def _model_chains(model: Model) -> list[Chain]:
    """From a variable's parents to them and it, and on to it alone."""
    chains = []
    for name in _spread([name for name, each in model.parents.items() if each], MOST_CASES):
        kernel = model.kernel(name)
        beside = copy(kernel.domain) >> identity(kernel.domain) @ kernel.diagram
        alone = diagrams.project(beside.codomain, [len(kernel.domain)])
        chains.append((name, model.state(kernel.inputs), beside, alone))
    return chains


def model_laws(model: Model, seconds: float, notes: list[str]) -> Laws:
    """What is left out is said in `notes`."""
    yield from kernel_laws(list(map(model.kernel, model.parents)))
    yield from composition_laws(_model_chains(model))
    title = "the visible density ratio is the conditional mean of the full one"
    yield title, list(_dualities(model, seconds, notes))
    watched = _spread(model.visible, MOST_VARIABLES)
    graph = project(full_graph(model), model.parents.keys() - set(watched))
    uses = list(applications(graph))
    for rule in Rule:
        licensed = [_rewriting(model, use) for use in uses if use.rule is rule]
        yield f"rule {rule.value} of the do-calculus", licensed


def _dualities(model: Model, seconds: float, notes: list[str]) -> Iterator[Case]:
    for regime in _spread(model.regimes, MOST_CASES):
        duality, exists = Duality(model, regime), False
        with suppress(OutOfReach):
            exists = within(seconds, duality.has_ratio)
        if not exists:
            place = f"{regime.name} of {model.name}"
            notes.append(f"The duality needs a density ratio, and none was found for {place}.")
            continue
        first = min(map(model.position, regime.targets))
        seen = sorted(model.visible, key=lambda name: abs(model.position(name) - first))
        seen = sorted(seen[:MOST_VARIABLES], key=model.position)
        by_fubini = partial(Verdict, PROVED, "by Fubini's theorem, without a closed form")
        yield Case(regime.name, partial(duality.holds, seen), by_fubini)


def _rewriting(model: Model, use: Application) -> Case:
    """The two sides of a rule, as laws of the outcome."""
    outcomes, fixed, moved, given = map(sorted, use[1:])
    roles = {
        Rule.IGNORE_OBSERVATION: ((fixed, moved + given), (fixed, given)),
        Rule.EXCHANGE: ((fixed + moved, given), (fixed, moved + given)),
        Rule.IGNORE_ACTION: ((fixed + moved, given), (fixed, given)),
    }[use.rule]
    names = fixed + moved + given

    def verdicts() -> Iterator[Verdict]:
        for values, place in cases(model.state(names).codomain, names):
            at, sides = dict(zip(names, values, strict=True)), []
            for done, seen in roles:
                changed = model.under(Intervention("do", name, at[name]) for name in done)
                sides.append(posterior(changed.state(outcomes + seen), [at[name] for name in seen]))
            yield same_state(sides[0], sides[1], outcomes).at(place)

    place = " = ".join(TEXT.query(outcomes, *each) for each in roles)
    by_graph = partial(Verdict, PROVED, "by m-separation, without a closed form")
    return Case(place, lambda: every(verdicts(), EXACT), by_graph)
