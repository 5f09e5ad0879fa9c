"""`kdc.load`: one object for all that can be asked of a spec.

Each method hands over to an interpreter of the core model, and imports it only when it is called.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from kdc import dsl
from kdc.core.display import Displayed
from kdc.core.exact.limit import SECONDS
from kdc.core.model.documents import Document
from kdc.core.model.expressions import Expression
from kdc.core.model.models import Model
from kdc.io.files import PathLike

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure
    from sympy import Expr

    from kdc.api.agreement import Agreement
    from kdc.api.derivation import Derivation
    from kdc.api.identify import Identification
    from kdc.api.prove.report import Finding, Verification
    from kdc.core.graph.mixed import MixedGraph
    from kdc.geometry.exact import Geometry


@dataclass(frozen=True, repr=False, eq=False)
class CausalModel(Displayed):
    """A checked spec, seen from the `chosen` one of its models, or else from the first.

    >>> coin = parse("model Coin { X: Bool ~ Bernoulli(1/4)  Y: Real ~ Normal(2 * X, 1) }")
    >>> coin.query("E(Y)"), coin.query("E(Y | do X = true)")
    (1/2, 2)
    >>> coin.prove("independent(X, Y)").status
    <Status.REFUTED: 'refuted'>
    """

    document: Document
    chosen: str | None = None

    def __post_init__(self) -> None:
        if self.chosen is not None:
            self.document.model(self.chosen)

    @property
    def core(self) -> Model:
        """The model as immutable data."""
        return self.document.model(self.chosen)

    @property
    def name(self) -> str:
        return self.core.name

    @property
    def variables(self) -> tuple[str, ...]:
        """The visible ones, in causal order."""
        return self.core.visible

    @property
    def latents(self) -> tuple[str, ...]:
        return self.core.latents

    @property
    def targets(self) -> dict[str, list[str]]:
        """Those of each regime, as `kdc.discover` takes them."""
        return {regime.name: list(regime.targets) for regime in self.core.regimes}

    @cached_property
    def graph(self) -> "MixedGraph":
        """The graph of the visible variables, with `<->` for a hidden common cause."""
        from kdc.core.graph.projection import visible_graph

        return visible_graph(self.core)

    @cached_property
    def geometry(self) -> "Geometry":
        """Charts, density ratios, fields, brackets and curvature."""
        from kdc.api.geometry import geometry_of

        return geometry_of(self.core)

    def __str__(self) -> str:
        return dsl.unparse(self.document if self.chosen is None else self.core).rstrip()

    def at(self, /, **values: float | Fraction | str) -> "CausalModel":
        """With other declared values for these parameters. In proofs they remain symbols."""
        from kdc.api.prove.answers import with_values

        return replace(self, document=with_values(self.document, self._context, values))

    def under(self, regime: str) -> "CausalModel":
        """The model that a regime leaves behind."""
        changed = self.core.under(self.core.regime(regime))
        return CausalModel(replace(self.document, models={self.name: changed}), self.name)

    def sample(
        self, rows: int = 1000, seed: int = 0, *, regimes: Sequence[str] = (), latents: bool = False
    ) -> "pd.DataFrame":
        """`rows` rows of each regime, with its label in the column `regime`."""
        from kdc.api.sampling import sample_frame

        return sample_frame(self.core, rows, seed, regimes=regimes, latents=latents)

    def write_sample(
        self,
        folder: PathLike,
        rows: int = 1000,
        seed: int = 0,
        *,
        regimes: Sequence[str] = (),
        latents: bool = False,
    ) -> None:
        """Write data.csv, targets.csv and truth.json."""
        from kdc.api.sampling import truth_of, write_sample

        data = self.sample(rows, seed, regimes=regimes, latents=latents)
        write_sample(folder, data, truth_of(self.core, regimes, latents))

    def query(self, text: str, *, time_limit: float = SECONDS) -> "Expr":
        """The exact value of, say, "E(Y | do X = 1) - E(Y | X = 1)". Parameters stay symbols.

        Raises `OutOfReach` where none is found.
        """
        from kdc.api.prove.answers import formula
        from kdc.core.exact.integrals import unsealed

        return unsealed(formula(self._parsed(text), self._context, time_limit))

    def value(self, text: str, *, time_limit: float = SECONDS) -> float:
        """The same as a number, at the declared parameters."""
        from kdc.api.prove.answers import number

        return number(self._parsed(text), self._context, time_limit)

    def _parsed(self, text: str) -> Expression:
        return dsl.parse_query(text, self.document, self._context)

    def prove(self, claim: str, *, time_limit: float = SECONDS) -> "Finding":
        """Decide one claim, written as it would be after `assert`."""
        from kdc.api.prove.report import judged

        assertion = dsl.parse_claim(claim, self.document, self._context)
        return judged(assertion, self._context, time_limit)

    @property
    def _context(self) -> Model | None:
        return self.core if self.document.models else None

    def verify(
        self,
        *,
        laws: bool = False,
        time_limit: float = SECONDS,
        report: "Callable[[Finding], object] | None" = None,
    ) -> "Verification":
        """Decide the assertions of the chosen model, or else of the whole file.

        `laws` adds the laws of the calculus. `time_limit` is the seconds of processor time for each
        claim, and `report` is called with each finding as soon as it is made.
        """
        from kdc.api.prove.report import verify

        return verify(self.document, self.chosen, laws, time_limit, report or (lambda _: None))

    def residual(self, regime: str, variable: str) -> "Expr":
        """R(regime, variable) in closed form, or as a SymPy float where it takes quadrature."""
        return self.geometry.residual(regime, variable).expression

    def closes(self, regime: str) -> bool | None:
        """Whether all the regime's residuals are 0; None if that is not settled."""
        return self.geometry.closes(regime)

    def derive(self, **options: Any) -> "Derivation":
        """The geometry as a worked example. The options are those of `kdc derive`."""
        from kdc.api.derivation import derive

        return derive(self, **options)

    def agree(self, **options: Any) -> "Agreement":
        """Exact residuals beside estimated ones. The options are those of `kdc.agree`."""
        from kdc.api.agreement import agree

        return agree(self, **options)

    def identify(self, query: str | None = None, **roles: Any) -> "Identification":
        """The formula for, say, "Y | do X", or the hedge that blocks it."""
        from kdc.api.identify import identify

        return identify(self, query, **roles)

    def draw(self, name: str | None = None, **options: Any) -> "Figure":
        """The causal graph, or a string diagram. The options are those of `kdc draw`."""
        from kdc.api.drawing import draw

        return draw(self.document, name or self.chosen, **options)


def load(path: PathLike, model: str | None = None) -> CausalModel:
    """Read and check a .kdc file. `model` picks among its models."""
    return CausalModel(dsl.read(str(path)), model)


def parse(text: str, model: str | None = None) -> CausalModel:
    """As `load`, from the text of a spec."""
    return CausalModel(dsl.parse(text), model)
