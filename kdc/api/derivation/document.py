"""What `derive` returns, and how it reads as text, as LaTeX and as JSON."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from textwrap import fill
from typing import TYPE_CHECKING, Any

from kdc.core.display import Displayed
from kdc.core.latex import latex_name, latex_text
from kdc.geometry.exact import Geometry, Quantity, Residual
from kdc.geometry.exact.algebra.printing import latex, quoted, text
from kdc.geometry.exact.algebra.special import Expr

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDTH = 100

# How each kind of line starts, in text and in LaTeX. The names that it is about fill the slots.
LABELS = {
    "control_chart": ("z[{0}]", "z_{{{0}}}"),
    "chart": ("Z[{0}]", "Z_{{{0}}}"),
    "log_ratio": ("log rho", r"\log\rho"),
    "field": ("v[{0}]", "v^{{{0}}}"),
    "shift_bracket": ("[v, s[{0}]]", "[v, s_{{{0}}}]^{{{0}}}"),
    "dilation_bracket": ("[v, d[{0}]]", "[v, d_{{{0}}}]^{{{0}}}"),
    "residual": ("R({0}, {1})", "R({0}, {1})"),
    "curvature": ("C[{0}, {1}]", "C_{{{0}, {1}}}"),
    "rank": ("rank", r"\operatorname{{rank}}"),
    "gradient": ("g[{0}]", "g_{{{0}}}"),
    "gradient_bracket": ("[g[{0}], g[{1}]]", "[g_{{{0}}}, g_{{{1}}}]"),
    "gradient_residual": ("E|[g[{0}], g[{1}]]|^2", r"E\lVert[g_{{{0}}}, g_{{{1}}}]\rVert^2"),
    "span_residual": ("outside({0}, {1})", r"\operatorname{{outside}}({0}, {1})"),
}


@dataclass(frozen=True)
class Line:
    """A formula, the number of a `Quantity`, or both; or the `remark` that stands in their place.

    `where` pairs each shorthand that first occurs in the formula with its meaning.
    """

    kind: str
    about: tuple[str, ...]
    formula: Expr | None = None
    quantity: Quantity | None = None
    remark: str = ""
    where: tuple[tuple[Expr, Expr], ...] = ()

    def text(self) -> Iterator[str]:
        label = LABELS[self.kind][0].format(*map(quoted, self.about))
        remark = f"  ({self._remark})" if self._remark else ""
        yield " = ".join([label, *self._sides(text, "±")]) + remark
        yield from (f"  where {text(name)} = {text(part)}" for name, part in self.where)

    def latex(self) -> Iterator[str]:
        label = LABELS[self.kind][1].format(*map(latex_name, self.about))
        sides = " ".join(f"= {side}" for side in self._sides(latex, r"\pm"))
        remark = rf" \quad {latex_name(f'({self._remark})')}" if self._remark else ""
        yield f"{label} &{sides}{remark}"
        yield from (rf"\text{{where }} {latex(n)} &= {latex(part)}" for n, part in self.where)

    def _sides(self, printed: Callable[[Expr], str], plus_minus: str) -> Iterator[str]:
        if self.formula is not None:
            yield printed(self.formula)
        if (found := self.quantity) is None or found.value is None:
            return
        if self.formula is None or not self.formula.is_Integer:
            yield f"{found.value:.4g}" + f" {plus_minus} {found.error:.1g}" * bool(found.error)

    @property
    def _remark(self) -> str:
        if self.remark or (quantity := self.quantity) is None:
            return self.remark
        if quantity.exact is None:
            return str(quantity) if quantity.value is None else quantity.note
        symbolic = quantity.exact.free_symbols and quantity.value is not None
        return "the number is at the declared values" if symbolic else ""

    def to_dict(self) -> dict[str, Any]:
        """Shorthands are left to the derivation, which lists them all."""
        if self.quantity:
            return {"of": list(self.about), **self.quantity.to_dict()}
        formula = None if self.formula is None else text(self.formula)
        return {"of": list(self.about), "formula": formula, "note": self.remark}


@dataclass(frozen=True)
class Step:
    """A sentence, and the lines that follow from it."""

    prose: str
    lines: tuple[Line, ...] = ()


@dataclass(frozen=True)
class Section:
    title: str
    steps: tuple[Step, ...]
    regime: str | None = None


@dataclass(frozen=True, repr=False)
class Derivation(Displayed):
    geometry: Geometry = field(compare=False)
    sections: tuple[Section, ...]
    residuals: tuple[Residual, ...]
    closes: Mapping[str, bool | None]
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return "\n\n".join("\n".join(_text(section)) for section in self.sections)

    def latex(self) -> str:
        """A fragment for a document that loads amsmath."""
        return "\n\n".join("\n".join(_latex(section)) for section in self.sections)

    def to_dict(self) -> dict[str, Any]:
        model = self.geometry.model
        content: dict[str, Any] = {
            "model": model.name,
            "order": list(model.visible),
            "parameters": {str(name): float(v) for name, v in self.geometry.parameters.items()},
            "residuals": [residual.to_dict() for residual in self.residuals],
            "closes": dict(self.closes),
            "shorthands": {},
        }
        for section in self.sections:
            regime = {"regime": section.regime} if section.regime else {}
            for line in (line for step in section.steps for line in step.lines):
                content["shorthands"] |= {text(name): text(part) for name, part in line.where}
                if line.kind != "residual":
                    content.setdefault(f"{line.kind}s", []).append(regime | line.to_dict())
        return content | {"notes": list(self.notes)}

    def figure(self) -> "Figure":
        """A heat map of the residuals."""
        from kdc.draw.heatmap import residual_figure

        model = self.geometry.model
        cells = sorted(self.residuals, key=lambda each: model.position(each.variable))
        return residual_figure(cells, f"Exact residuals of {model.name}")


def _text(section: Section) -> Iterator[str]:
    yield section.title
    for step in section.steps:
        yield fill(step.prose, WIDTH, initial_indent="  ", subsequent_indent="  ")
        yield from (f"    {row}" for line in step.lines for row in line.text())


def _latex(section: Section) -> Iterator[str]:
    yield rf"\subsection*{{{latex_text(section.title)}}}"
    for step in section.steps:
        yield latex_text(step.prose)
        if step.lines:
            body = " \\\\\n".join(f"  {{}}{row}" for line in step.lines for row in line.latex())
            yield f"\\begin{{align*}}\n{body}\n\\end{{align*}}"
