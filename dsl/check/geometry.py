"""The geometric calls of an assertion: residuals, fields, brackets."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from kdc.core.model.claims import Geometric
from kdc.core.model.expressions import Call, Expression, Name, lift
from kdc.dsl import limits
from kdc.dsl.check import indices
from kdc.dsl.check.constants import arithmetic
from kdc.dsl.check.interventions import regime_named
from kdc.dsl.diagnostics import Mistake, mismatch
from kdc.dsl.source import Span
from kdc.dsl.syntax import tree
from kdc.dsl.syntax.errors import too_deep

if TYPE_CHECKING:
    from kdc.dsl.check.queries import QueryTerms


class Signature(NamedTuple):
    """`forms` list the kinds of the arguments. With `repeats`, the last may be given again."""

    result: Literal["number", "claim", "field"]
    forms: tuple[str, ...]
    repeats: bool = False


SIGNATURES = {
    "residual": Signature("number", ("regime variable",)),
    "chart": Signature("number", ("variable", "regime variable")),
    "ratio": Signature("number", ("regime",)),
    "log_ratio": Signature("number", ("regime",)),
    "component": Signature("number", ("field variable",)),
    "curvature": Signature("number", ("variable variable",)),
    "curvature_rank": Signature("number", ("",)),
    "outside": Signature("number", ("field",), repeats=True),
    "structure": Signature("number", ("field field field",), repeats=True),
    "gradient_residual": Signature("number", ("regime regime",)),
    "span_residual": Signature("number", ("regime regime",)),
    "closes": Signature("claim", ("regime", "regime variable")),
    "involutive": Signature("claim", ("field",), repeats=True),
    "field": Signature("field", ("regime",)),
    "first_order": Signature("field", ("regime",)),
    "gradient": Signature("field", ("regime",)),
    "shift_probe": Signature("field", ("variable",)),
    "dilation_probe": Signature("field", ("variable",)),
    "bracket": Signature("field", ("field field",)),
    "vector": Signature("field", ("number",), repeats=True),
}


def result_of(terms: "QueryTerms", node: tree.Node) -> str | None:
    """What the node gives, if it is a geometric call."""
    if not isinstance(node, tree.Call) or terms.scope.find("diagram", node.name.text):
        return None
    return SIGNATURES[node.name.text].result if node.name.text in SIGNATURES else None


def check(terms: "QueryTerms", node: tree.Call, level: int = 0) -> Geometric:
    name, arguments = node.name.text, node.arguments
    signature, visible = SIGNATURES[name], terms.visible(node)
    forms = [form.split() for form in signature.forms]
    if signature.repeats:
        forms[0] += forms[0][-1:] * (
            (len(visible) if name == "vector" else len(arguments)) - len(forms[0])
        )
    kinds = next((form for form in forms if len(form) == len(arguments)), None)
    if kinds is None or node.given:
        usage = " or ".join(f"{name}({', '.join(form)})" for form in forms)
        raise Mistake("arity", node.span, f"These arguments do not suit {name}.", f"Write {usage}.")
    pairs = zip(arguments, kinds, strict=True)
    return Geometric(name, tuple([_argument(terms, *pair, level + 1) for pair in pairs]))


def _argument(terms: "QueryTerms", node: tree.Node, kind: str, level: int) -> Expression:
    if kind == "field":
        return field(terms, node, level)
    if kind == "number":
        return terms.number(node)
    members = indices.members(terms, node) if isinstance(node, tree.Reference) else []
    if len(members) != 1:
        raise mismatch("type-mismatch", node.span, f"the name of a {kind}", "an expression")
    variables = terms.model(node)
    if kind == "regime":
        return Name(regime_named(variables, members[0]).name)
    if variables.get(members[0]).latent:
        message = f"{members[0].name} is latent, and the geometry is that of the visible variables."
        raise Mistake("latent-target", node.span, message)
    return Name(members[0].name)


def is_field(terms: "QueryTerms", node: tree.Node) -> bool:
    pending = [node]
    while pending:
        match node := tree.bare(pending.pop()):
            case tree.Chain(_, operands, _):
                pending += operands
            case tree.Prefix(_, _, operand):
                pending.append(operand)
            case _ if result_of(terms, node) == "field":
                return True
    return False


def field(terms: "QueryTerms", node: tree.Node, level: int = 0) -> Expression:
    """Fields may be added, negated, and multiplied or divided by numbers."""
    if level > limits.NESTING:
        raise too_deep(node.span)
    match node := tree.bare(node):
        case tree.Call() if result_of(terms, node) == "field":
            return check(terms, node, level)
        case tree.Prefix(_, "-", operand):
            return Call("neg", (field(terms, operand, level + 1),))
        case tree.Chain(span, operands, ["+" | "-", *_] as signs):
            return arithmetic([field(terms, each, level + 1) for each in operands], signs, span)
        case tree.Chain(span, operands, ["*" | "/", *_] as signs):
            steps = list(zip(["*", *signs], operands, strict=True))
            fields = [step for step in steps if is_field(terms, step[1])]
            if len(fields) == 1 and fields[0][0] == "*":
                steps.remove(fields[0])
                return _factor(terms, steps, span) * field(terms, fields[0][1], level + 1)
        case tree.Number(_, "0"):
            return Geometric("vector", (lift(0),) * len(terms.visible(node)))
    hint = "Fields come from field, gradient, bracket, vector and the like."
    raise mismatch("type-mismatch", node.span, "a vector field", "something else", hint)


def _factor(terms: "QueryTerms", steps: list[tuple[str, tree.Node]], span: Span) -> Expression:
    """The product of numbers that each multiply or divide."""
    signs, numbers = [sign for sign, _ in steps], [terms.number(node) for _, node in steps]
    if signs[0] == "/":
        return arithmetic([lift(1), *numbers], signs, span)
    return arithmetic(numbers, signs[1:], span) if signs[1:] else numbers[0]
