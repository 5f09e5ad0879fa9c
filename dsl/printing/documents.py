"""Documents, models and diagrams as text that parses back to them."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import count
from typing import TYPE_CHECKING, Any

from kdc.core.errors import InputError
from kdc.core.model.claims import Assertion, Claim
from kdc.core.model.diagrams import Diagram, Kernel
from kdc.core.model.documents import Document
from kdc.core.model.expressions import Expression, Parameter
from kdc.core.model.models import Model, Variable
from kdc.core.model.regimes import Regime
from kdc.core.model.spaces import SPACES, Finite, Space, Wires
from kdc.dsl.check.definitions import TAKEN
from kdc.dsl.check.indices import written
from kdc.dsl.check.spaces import spelt_out
from kdc.dsl.printing.expressions import Writer
from kdc.dsl.printing.formatter import format_text
from kdc.dsl.syntax.tokens import quoted, tokenize

if TYPE_CHECKING:
    from kdc.core.knowledge import Knowledge

BREAKS = frozenset({"+", "-", "*", ">>", ",", "else"})
WIDTH = 92  # of a line before it is indented


def unparse(
    thing: Document | Model | Regime | Diagram | Expression | Claim | Assertion,
    model: Model | None = None,
) -> str:
    """A document or a model as a whole spec, and anything else as it would stand in one.

    `model` gives the spaces of the variables that an expression or a claim reads.

    >>> from kdc.dsl import parse
    >>> print(unparse(parse("model M { X[i in 1..2] ~ Normal(i / 2, 1) }")), end="")
    model M {
      X[1]: Real ~ Normal(0.5, 1)
      X[2]: Real ~ Normal(1, 1)
    }
    """
    printer = _Printer()
    writer = printer.writer({each.name: each.space for each in model.variables} if model else {})
    match thing:
        case Document():
            return format_text(printer.document(thing))
        case Model():
            return unparse(Document(models={thing.name: thing}))
        case Regime():
            return _regime(thing, writer)
        case Diagram():
            return printer.diagram(thing)
        case Expression():
            return writer.text(thing)
    return writer.claim(thing.claim if isinstance(thing, Assertion) else thing, printer.diagram)


def comment(lines: Iterable[str]) -> str:
    """Any text at all, as comment lines."""
    return "".join(f"# {part}".rstrip() + "\n" for line in lines for part in line.splitlines())


class _Printer:
    """Whatever is named gets its declaration written first, once."""

    def __init__(self) -> None:
        self._spaces: list[str] = []
        self._declarations: list[str] = []
        self._names: dict[tuple[str, Hashable], str] = {}
        self._taken = {("space", name) for name in SPACES} | {("diagram", name) for name in TAKEN}

    def writer(self, spaces: Mapping[str, Space]) -> Writer:
        return Writer(spaces, self._parameter, self._named_diagram)

    def document(self, document: Document) -> str:
        for name, wires in document.spaces.items():
            if (text := self._wires(wires)) != quoted(name):
                self._spaces.append(f"space {self._fresh('space', name)} = {text}")
        for parameter in document.parameters.values():
            self._parameter(parameter)
        for kernel in document.kernels.values():
            self._kernel(kernel)
        for name, diagram in document.diagrams.items():
            self._named_diagram(diagram, name)
        assertions = self._assertions(document.assertions, self.writer({}))
        declarations = self._declarations
        blocks = [self._model(model) for model in document.models.values()]
        blocks += [_knowledge(name, knowledge) for name, knowledge in document.knowledge.items()]
        return "\n\n".join([_paragraphs(self._spaces, declarations, assertions), *blocks])

    def diagram(self, diagram: Diagram, around: str = "") -> str:
        """`around` is the operator that the diagram is an operand of."""
        return self._named_diagram(diagram) if diagram.name else self._recipe(diagram, around)

    def _recipe(self, diagram: Diagram, around: str = "") -> str:
        if diagram.recipe is None:
            raise InputError("This diagram was not built with >> and @, so it has no text.")
        operator = diagram.recipe.operator
        operands: tuple[Any, ...] = diagram.recipe.operands
        if operator == "kernel":
            return self._kernel(operands[0])
        if operator in {"lan", "ran"}:
            return f"{operator}({', '.join(map(self.diagram, operands))})"
        if operator not in {">>", "@"}:
            return f"{operator}[{', '.join(map(self._wires, operands))}]"
        text = f" {operator} ".join([self.diagram(each, operator) for each in operands])
        return f"({text})" if (operator, around) == (">>", "@") else text

    def _fresh(self, namespace: str, name: str) -> str:
        options = (f"{name}{number if number > 1 else ''}" for number in count(1))
        name = next(option for option in options if (namespace, option) not in self._taken)
        self._taken.add((namespace, name))
        return quoted(name)

    def _space(self, space: Space) -> str:
        if space in SPACES.values() or not isinstance(space, Finite):
            return space.name
        if space.name == (listed := spelt_out(space.states)):
            return listed
        if ("space", space) not in self._names:
            self._names["space", space] = self._fresh("space", space.name)
            self._spaces.append(f"space {self._names['space', space]} = {listed}")
        return self._names["space", space]

    def _wires(self, wires: Wires) -> str:
        return " * ".join(map(self._space, wires)) or "()"

    def _parameter(self, parameter: Parameter) -> str:
        if ("parameter", parameter) not in self._names:
            name = self._names["parameter", parameter] = written(parameter.name)
            value = self.writer({}).text(parameter.value)
            self._declarations.append(f"param {name}: {parameter.space.name} = {value}")
        return self._names["parameter", parameter]

    def _kernel(self, kernel: Kernel) -> str:
        if ("kernel", kernel) not in self._names:
            spaces = dict(zip(kernel.inputs, kernel.domain, strict=True))
            inputs = ", ".join(
                f"{quoted(at)}: {self._space(space)}" for at, space in spaces.items()
            )
            body = self.writer(spaces).mechanism(kernel.body) if kernel.body else ""
            name = self._names["kernel", kernel] = self._fresh("diagram", kernel.name)
            self._declarations.append(
                f"kernel {name}({inputs}) -> {self._space(kernel.output)} {body}"
            )
        return self._names["kernel", kernel]

    def _named_diagram(self, diagram: Diagram, name: str | None = None) -> str:
        name = name or diagram.name
        is_kernel = diagram.recipe and diagram.recipe.operator == "kernel"
        if is_kernel and name in {None, diagram.boxes[0].operation.name}:
            return self._recipe(diagram)
        if ("diagram", (name, diagram)) not in self._names:
            body, signature = (
                self._recipe(diagram),
                map(self._wires, (diagram.domain, diagram.codomain)),
            )
            label = self._names["diagram", (name, diagram)] = self._fresh("diagram", name or "step")
            self._declarations.append(f"diagram {label}: {' -> '.join(signature)} = {body}")
        return self._names["diagram", (name, diagram)]

    def _assertions(self, assertions: Iterable[Assertion], writer: Writer) -> list[str]:
        return [f"assert {writer.claim(each.claim, self.diagram)}" for each in assertions]

    def _model(self, model: Model) -> str:
        """What is first needed here is declared in the model, and forgotten after it."""
        names, taken = dict(self._names), set(self._taken)
        self._declarations = []
        writer = self.writer({each.name: each.space for each in model.variables})
        for parameter in model.parameters:
            self._parameter(parameter)
        variables = [self._variable(variable, writer) for variable in model.variables]
        regimes = [_regime(regime, writer) for regime in model.regimes]
        assertions = self._assertions(model.assertions, writer)
        self._names = names | {key: name for key, name in self._names.items() if key[0] == "space"}
        self._taken = taken | {key for key in self._taken if key[0] == "space"}
        body = _paragraphs(self._declarations, variables, regimes, assertions)
        return f"model {quoted(model.name)} {{\n{body}\n}}"

    def _variable(self, variable: Variable, writer: Writer) -> str:
        stem, bracket, _ = variable.name.partition("[")
        apart = bracket and stem in writer.spaces  # `X[1]` beside X must not found a family X
        name = quoted(variable.name) if apart else written(variable.name)
        head = "latent " * variable.latent + f"{name}: {self._space(variable.space)}"
        if variable.mechanism:
            return f"{head} {writer.mechanism(variable.mechanism)}"
        return (
            f"{head} <- {', '.join(map(written, variable.parents))}" if variable.parents else head
        )


def _regime(regime: Regime, writer: Writer) -> str:
    return f"regime {written(regime.name)} = {', '.join(map(writer.intervention, regime))}"


def _knowledge(name: str, knowledge: "Knowledge") -> str:
    tiers = " < ".join(f"[{', '.join(map(written, tier))}]" for tier in knowledge.tiers)
    rules = [
        f"{keyword} {written(first)} {arrow} {written(second)}"
        for keyword, arrow, pairs in [
            ("forbid", "->", knowledge.forbidden),
            ("forbid", "<->", knowledge.unconfounded),
            ("require", "->", knowledge.required),
        ]
        for first, second in pairs
    ]
    return (
        f"knowledge {quoted(name)} {{\n{_paragraphs([f'tiers {tiers}'] * bool(tiers), rules)}\n}}"
    )


def _paragraphs(*groups: list[str]) -> str:
    texts = ("\n".join(group) for group in groups if group)
    return "\n\n".join("\n".join(map(_wrapped, text.split("\n"))) for text in texts)


def _wrapped(line: str) -> str:
    """Break a long line before a term or after a comma, in the outermost brackets that allow it."""
    if len(line) <= WIDTH:
        return line
    places, depth = [], 0
    for token in tokenize(line):
        depth += (token.kind in "([{") - (token.kind in ")]}")
        if token.kind in BREAKS and line[token.span.end : token.span.end + 1] == " ":
            rank = 2 * depth + (token.kind == "*") - (token.kind == "else")
            places.append((token.span.end if token.kind == "," else token.span.start, rank))
    pieces, start = [], 0
    while len(line) - start > WIDTH:
        near = [(-rank, at) for at, rank in places if start + WIDTH // 3 < at <= start + WIDTH]
        if not near:
            break
        pieces.append(line[start : (start := max(near)[1])])
    return "\n".join([*pieces, line[start:]])
