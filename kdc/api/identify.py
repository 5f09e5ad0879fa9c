"""Whether observation alone gives an effect, and by which formula."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from kdc.api.queries import roles
from kdc.api.structure import Source, structure
from kdc.core.display import Displayed
from kdc.core.errors import InputError
from kdc.core.graph.identification import algorithm
from kdc.core.graph.identification.adjustment import minimal_adjustments, optimal_adjustment
from kdc.core.graph.identification.formula import Formula
from kdc.core.graph.identification.front_door import FrontDoor, front_door
from kdc.core.graph.identification.hedge import Hedge
from kdc.core.graph.identification.instruments import Instrument, instruments
from kdc.core.graph.identification.notation import LATEX, TEXT, Notation
from kdc.core.graph.identification.undetermined import Undetermined, undetermined
from kdc.core.graph.mixed import MixedGraph
from kdc.discovery.storage import plain

LISTED = 10  # minimal adjustment sets, of which there may be exponentially many; and instruments
MARGIN = 14  # columns for a label

Variables = tuple[str, ...]


@dataclass(frozen=True)
class Routes:
    """The plain ways to an effect. The last two are sought for one treatment and one outcome."""

    adjustments: tuple[Variables, ...]
    """Minimal sets: `((),)` if none is needed, and `()` if none is possible."""
    more_adjustments: bool
    front_door: FrontDoor | None
    optimal: Variables | None = None
    instruments: tuple[Instrument, ...] | None = None

    @property
    def adjustment(self) -> str:
        if not self.adjustments:
            return "none possible"
        return "possible" if self.adjustments[0] else "none needed"

    def lines(self) -> Iterator[str]:
        sets = [*map(_braced, self.adjustments), *["others"] * self.more_adjustments]
        yield _field("adjustment", sets if self.adjustment == "possible" else [self.adjustment])
        if self.optimal and (self.optimal,) != self.adjustments:
            yield _field("most precise", [_braced(self.optimal)])
        doors = [self.front_door] if self.front_door else []
        yield _field("front door", [_given(_braced(d.mediators), d.covariates) for d in doors])
        if self.instruments is not None:
            each = [_given(TEXT.name(z.variable), z.covariates) for z in self.instruments]
            yield _field("instruments", each[:LISTED] + ["others"] * (len(each) > LISTED))

    def to_dict(self) -> dict[str, Any]:
        return {
            "adjustment": {
                "status": self.adjustment,
                "minimal": self.adjustments,
                "more": self.more_adjustments,
                "optimal": self.optimal,
            },
            "front_door": self.front_door and vars(self.front_door),
            "instruments": self.instruments and [vars(each) for each in self.instruments],
        }


@dataclass(frozen=True, repr=False)
class Identification(Displayed):
    graph: MixedGraph
    outcomes: Variables
    treatments: Variables
    given: Variables
    answer: Formula | Hedge | Undetermined
    routes: Routes | None
    """None for a conditional query, and for a graph with open marks."""
    notes: tuple[str, ...] = ()

    @property
    def identifiable(self) -> bool:
        return isinstance(self.answer, Formula)

    @property
    def arbitrary(self) -> Variables:
        """Variables of the formula whose values do not change it."""
        free = self.answer.free if isinstance(self.answer, Formula) else frozenset()
        return self.graph.ordered(free.difference(self.outcomes, self.treatments, self.given))

    def query(self, notation: Notation = TEXT) -> str:
        return notation.query(self.outcomes, self.treatments, self.given)

    def formula(self, notation: Notation = TEXT) -> str | None:
        if not isinstance(self.answer, Formula):
            return None
        return notation.formula(self.answer, self.graph, (*self.treatments, *self.given))

    @property
    def latex(self) -> str:
        if isinstance(hedge := self.answer, Hedge):
            sets = (", ".join(map(LATEX.name, each)) for each in (hedge.graph.order, hedge.inner))
            blocked = ", ".join(rf"\{{{each}\}}" for each in sets)
            return rf"{self.query(LATEX)} \text{{ is not identifiable: hedge }} {blocked}"
        if isinstance(self.answer, Undetermined):
            return rf"{self.query(LATEX)} \text{{ is not determined by the graph}}"
        free = ", ".join(map(LATEX.name, self.arbitrary))
        condition = free and rf" \quad \text{{for any }} {free}"
        return f"{self.query(LATEX)} = {self.formula(LATEX)}{condition}"

    def to_dict(self) -> dict[str, Any]:
        content = {
            "query": self.query(),
            "outcomes": self.outcomes,
            "treatments": self.treatments,
            "given": self.given,
            "identifiable": self.identifiable,
            "formula": self.formula(),
            "latex": self.formula(LATEX),
            "arbitrary": self.arbitrary,
            "hedge": self.answer.to_dict() if isinstance(self.answer, Hedge) else None,
            "cases": self.answer.to_list() if isinstance(self.answer, Undetermined) else None,
            **(self.routes.to_dict() if self.routes else {}),
            "notes": self.notes,
        }
        return dict(plain(content))

    def __str__(self) -> str:
        if isinstance(self.answer, Hedge):
            verdict = f"{self.query()} is not identifiable.\n{self.answer}."
        elif isinstance(self.answer, Undetermined):
            verdict = f"{self.query()} is not determined by the graph.\n{self.answer}"
        else:
            free = ", ".join(map(TEXT.name, self.arbitrary))
            verdict = f"{self.query()} = {self.formula()}{free and f', for any {free}'}"
        return "\n".join([verdict, *(["", *self.routes.lines()] if self.routes else [])])


def identify(
    source: Source,
    query: str | None = None,
    *,
    treatment: str | Sequence[str] = (),
    outcome: str | Sequence[str] = (),
    given: str | Sequence[str] = (),
    model: str | None = None,
) -> Identification:
    """A formula for a query such as "Y | do X, Z", or the hedge that blocks it.

    >>> print(identify(MixedGraph.of("ZXY", directed=["ZX", "ZY", "XY"]), "Y | do X"))
    P(Y | do X) = sum_{Z} P(Y | Z, X) P(Z)
    <BLANKLINE>
    adjustment:   {Z}
    front door:   none
    instruments:  none
    """
    asked, known = roles(query, outcome, treatment, given), structure(source, model)
    outcomes, treatments, seen = (
        tuple(dict.fromkeys(map(known.variable, names))) for names in asked[:3]
    )
    graph = known.graph.possible
    answered = partial(Identification, graph, outcomes, treatments, seen, notes=known.notes)
    if known.single:
        answer = algorithm.identify(graph, outcomes, treatments, seen)
        return answered(answer, None if seen else _routes(graph, treatments, outcomes))
    if seen or len(treatments + outcomes) > 2 or treatments == outcomes:
        raise InputError(
            "This result stands for several graphs, so a query on it takes one treatment, one "
            "other variable as the outcome, and no conditions. kdc discover --spec writes one of "
            "the graphs as a model."
        )
    return answered(undetermined(known.graph, *treatments, *outcomes), None)


def _routes(graph: MixedGraph, treatments: Variables, outcomes: Variables) -> Routes:
    found = islice(minimal_adjustments(graph, treatments, outcomes), LISTED + 1)
    sets = sorted(map(graph.ordered, found), key=len)
    always = tuple(sets[:LISTED]), len(sets) > LISTED, front_door(graph, treatments, outcomes)
    if len(treatments) > 1 or len(outcomes) > 1:
        return Routes(*always)
    best = optimal_adjustment(graph, treatments[0], outcomes[0])
    optimal = None if best is None else graph.ordered(best)
    return Routes(*always, optimal, instruments(graph, treatments[0], outcomes[0]))


def _field(label: str, choices: list[str]) -> str:
    """One choice a line."""
    return f"{label}:".ljust(MARGIN) + ("\n" + "or ".rjust(MARGIN)).join(choices or ["none"])


def _braced(names: Variables) -> str:
    return f"{{{', '.join(map(TEXT.name, names))}}}"


def _given(text: str, covariates: Variables) -> str:
    return f"{text} given {_braced(covariates)}" if covariates else text
