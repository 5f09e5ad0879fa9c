"""What `derive` returns, and how it reads as text, as LaTeX and as JSON."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from textwrap import fill
from typing import TYPE_CHECKING, Any

from sympy import Rational

from kdc.core.display import Displayed
from kdc.core.latex import latex_name
from kdc.geometry.exact import Geometry, Quantity, Residual
from kdc.geometry.exact.algebra.printing import latex, quoted, text
from kdc.geometry.exact.algebra.special import Expr

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDTH = 100
LONGEST_NUMBER = 80  # characters of a closed form; past this, the decimal says more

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
    """One formula, or a `Quantity`, or the `remark` that stands in its place."""

    kind: str
    about: tuple[str, ...]
    formula: Expr | None = None
    quantity: Quantity | None = None
    remark: str = ""

    def text(self) -> str:
        label = LABELS[self.kind][0].format(*map(quoted, self.about))
        sides = [text(side) if not isinstance(side, str) else side for side in self._sides()]
        return " = ".join([label, *sides]) + (f"  ({self._remark})" if self._remark else "")

    def latex(self) -> str:
        label = LABELS[self.kind][1].format(*map(latex_name, self.about))
        sides = [
            side.replace("±", r"\pm") if isinstance(side, str) else latex(side)
            for side in self._sides()
        ]
        remark = rf" \quad {latex_name(f'({self._remark})')}" if self._remark else ""
        return f"{label} &{' '.join(f'= {side}' for side in sides)}{remark}"

    def _sides(self) -> Iterator[Expr | str]:
        if self.formula is not None:
            yield self.formula
        if (quantity := self.quantity) is None:
            return
        exact, value = quantity.exact, quantity.value
        if exact is not None and (exact.free_symbols or _short(exact)):
            yield exact
        if value is not None and not (exact is not None and exact.is_Integer):
            yield f"{value:.4g}" + (f" ± {quantity.error:.1g}" if quantity.error else "")

    @property
    def _remark(self) -> str:
        if (quantity := self.quantity) is None:
            return self.remark
        if quantity.value is None and quantity.exact is None:
            return str(quantity)
        symbolic = quantity.exact is not None and quantity.exact.free_symbols
        return "the number is at the declared values" if symbolic else quantity.note

    def to_dict(self) -> dict[str, Any]:
        if self.quantity:
            return {"of": list(self.about), **self.quantity.to_dict()}
        formula = None if self.formula is None else text(self.formula)
        return {"of": list(self.about), "formula": formula, "note": self.remark}


def _short(number: Expr) -> bool:
    digits = sum(abs(each.p).bit_length() + each.q.bit_length() for each in number.atoms(Rational))
    return bool(digits <= 2 * LONGEST_NUMBER and len(text(number)) <= LONGEST_NUMBER)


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
        }
        for section in self.sections:
            regime = {"regime": section.regime} if section.regime else {}
            for line in (line for step in section.steps for line in step.lines):
                if line.kind != "residual":
                    content.setdefault(f"{line.kind}s", []).append(regime | line.to_dict())
        return content | {"notes": list(self.notes)}

    def figure(self) -> "Figure":
        """A heat map of the residuals."""
        from kdc.draw.heatmap import residual_figure

        return residual_figure(self.residuals, f"Exact residuals of {self.geometry.model.name}")


def _text(section: Section) -> Iterator[str]:
    yield section.title
    for step in section.steps:
        yield fill(step.prose, WIDTH, initial_indent="  ", subsequent_indent="  ")
        yield from (f"    {line.text()}" for line in step.lines)


def latex_text(prose: str) -> str:
    return latex_name(prose).removeprefix(r"\text")


def _latex(section: Section) -> Iterator[str]:
    yield rf"\subsection*{{{latex_text(section.title)}}}"
    for step in section.steps:
        yield latex_text(step.prose)
        if step.lines:
            body = " \\\\\n".join(f"  {{}}{line.latex()}" for line in step.lines)
            yield f"\\begin{{align*}}\n{body}\n\\end{{align*}}"
