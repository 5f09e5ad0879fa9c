"""Declarations that may stand in a file or in a model: spaces, parameters, kernels, diagrams."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kdc.core.model.diagrams import Diagram, Kernel, copy, discard, identity
from kdc.core.model.distributions import FAMILIES
from kdc.core.model.expressions import Expression, Name, Parameter, is_random, names, walk
from kdc.core.model.functions import FUNCTIONS
from kdc.core.model.spaces import COUNT, REAL, SPACES, Finite, Space, Wires, describe
from kdc.dsl import limits
from kdc.dsl.check import diagrams, indices, spaces
from kdc.dsl.check.bounds import Bounds, bounds_of
from kdc.dsl.check.draws import looks_like_mixture
from kdc.dsl.check.ranges import Ranges
from kdc.dsl.check.scope import Scope
from kdc.dsl.check.terms import Terms
from kdc.dsl.check.typed import Term, finite_part
from kdc.dsl.diagnostics import Mistake, mismatch
from kdc.dsl.syntax import tree
from kdc.dsl.syntax.errors import too_deep

Declaration = tree.Space | tree.Let | tree.Parameter | tree.Kernel | tree.Diagram
TAKEN = frozenset({*FAMILIES, *FUNCTIONS, "Mixture", *diagrams.EXTENSIONS})


def declare(scope: Scope, statement: Declaration) -> None:
    terms = Terms(scope)
    match statement:
        case tree.Space(_, name, value):
            if name.text in SPACES:
                raise Mistake("duplicate-name", name.span, f"'{name.text}' is a built-in space.")
            wires = spaces.wires(terms, value, name.text)
            scope.define("space", name.text, wires, name.span, scope.source[statement.span])
        case tree.Let():
            abbreviate(terms, statement, "abbreviation")
        case tree.Parameter():
            _parameters(terms, statement)
        case tree.Kernel(_, name) | tree.Diagram(_, name) if name.text in TAKEN:
            raise Mistake("duplicate-name", name.span, f"'{name.text}' is a built-in function.")
        case tree.Kernel():
            _kernel(scope, statement)
        case tree.Diagram():
            _diagram(terms, statement)


def abbreviate(terms: Terms, statement: tree.Let, role: str) -> None:
    name, value, scope = statement.name, statement.value, terms.scope
    term = terms.term(value)
    terms.reuse(terms.measured(term.expression, value.span), 1, value.span)
    scope.define(role, name.text, term, name.span, scope.source[statement.span])


def define_value(
    scope: Scope, role: str, name: str, term: Term, reference: tree.Reference, summary: str
) -> None:
    """Define a name, and enter it in its family if it has one."""
    stem = tree.base(reference)
    scope.define(role, name, term, reference.span, summary)
    if name != stem.text:
        family = scope.find("value", stem.text)
        if family is None or family.role != "family":
            scope.define("family", stem.text, [], stem.span, f"{stem.text}[...]")
        scope.get("value", stem.text, stem.span, "family").value.append(name)


def components(name: str, wires: Wires) -> list[tuple[str, Space]]:
    """A name of a product type stands for the family of its components."""
    if len(wires) == 1:
        return [(name, wires[0])]
    return [(indices.member_name(name, [at]), wire) for at, wire in enumerate(wires, start=1)]


def mechanism_term(terms: Terms, operator: str, body: tree.Node, space: Space | None) -> Term:
    """What follows `~` or `=`, as a value of the space if one is declared."""
    term = Term(terms.within(body, space), finite_part(space)) if space else terms.term(body)
    terms.measured(term.expression, body.span)
    if operator == "~" and looks_like_mixture(term.expression):
        message = "This could mean a mixture, or a weighted sum of draws."
        hint = "Write Mixture(weight: distribution, ...) for the one, and `=` for the other."
        raise Mistake("ambiguous-mixture", body.span, message, hint)
    return term


def inferred_space(term: Term, bounds: Bounds) -> Space:
    counts = bounds.whole and bounds.above(0) and bounds.only is None
    return term.space or (COUNT if counts else REAL)


def _parameters(terms: Terms, statement: tree.Parameter) -> None:
    space = spaces.single(terms, statement.space) if statement.space else REAL
    if isinstance(space, Finite):
        assert statement.space
        hint = "Name a fixed state with `let`."
        raise mismatch(
            "type-mismatch", statement.space.span, "a space of numbers", space.name, hint
        )
    if statement.value is None:
        hint = "Add one, as in `= 1`. Proofs still treat the parameter as a symbol."
        message = "A parameter needs a value, to sample with."
        raise Mistake("missing-value", statement.span, message, hint)
    for name, reference, node in _paired(terms, statement.names, statement.value):
        value = terms.measured(terms.number(node), node.span)
        if names(value) or is_random(value) or any(isinstance(at, Parameter) for at in walk(value)):
            message = "The value of a parameter must be a constant."
            raise Mistake("not-constant", node.span, message, "Name a formula with `let`.")
        with terms.locating(node.span):
            Ranges({}).require(value, space, f"The parameter {name}")
        summary = f"param {name}: {space.name} = {terms.scope.source[node.span]}"
        term = Term(Parameter(name, space, value))
        define_value(terms.scope, "parameter", name, term, reference, summary)


def _paired(
    terms: Terms, references: Sequence[tree.Reference], value: tree.Node
) -> Iterator[tuple[str, tree.Reference, tree.Node]]:
    """Each name with its value: the same for all, or the next in a list."""
    value = tree.bare(value)
    listed = value.items if isinstance(value, tree.Group) else None
    count = sum(1 for reference in references for _ in indices.declared(terms, reference))
    if listed is not None and len(listed) != count:
        raise mismatch("arity", value.span, f"{count} values", str(len(listed)))
    values = iter(listed or [value] * count)
    for reference in references:
        for name in indices.declared(terms, reference):
            yield name, reference, next(values)


def _kernel(outer: Scope, statement: tree.Kernel) -> None:
    name, mechanism = statement.name, statement.mechanism
    terms = Terms(outer.inner(hiding={"variable"}))
    inputs: dict[str, Space] = {}
    for label, node in statement.inputs:
        for part, space in components(label.text, spaces.wires(terms, node)):
            term = Term(Name(part), finite_part(space))
            define_value(terms.scope, "input", part, term, label, f"{part}: {space.name}")
            inputs[part] = space
    outputs = spaces.wires(terms, statement.output) if statement.output else None
    if mechanism and mechanism.operator == "<-":
        raise mismatch("syntax", mechanism.span, "'~' or '='", "'<-'")
    if outputs is None or len(outputs) == 1:
        diagram = _box(terms, name.text, inputs, outputs[0] if outputs else None, mechanism).diagram
        role = "kernel"
    else:
        diagram, role = _boxes(terms, statement, inputs, outputs), "diagram"
    outer.states = terms.scope.states
    summary = f"{role} {name.text}: {diagram.signature}"
    outer.define(role, name.text, replace(diagram, name=name.text), name.span, summary)


def _box(
    terms: Terms,
    name: str,
    inputs: dict[str, Space],
    output: Space | None,
    mechanism: tree.Mechanism | None,
) -> Kernel:
    body: Expression | None = None
    if mechanism:
        term = mechanism_term(terms, mechanism.operator, mechanism.body, output)
        body, ranges = term.expression, Ranges({at: bounds_of(s) for at, s in inputs.items()})
        for outside in set(names(body)) - set(inputs):
            message = f"A kernel reads only its inputs, but this reads {outside}."
            raise Mistake("misplaced", mechanism.body.span, message)
        with terms.locating(mechanism.body.span):
            output = output or inferred_space(term, ranges.of(body))
            ranges.require(body, output, f"The value of {name}")
    return Kernel(name, tuple(inputs), tuple(inputs.values()), output or REAL, body)


def _boxes(
    terms: Terms, statement: tree.Kernel, inputs: dict[str, Space], outputs: Wires
) -> Diagram:
    """A kernel into a product: a box for each component, on copies of the inputs."""
    mechanism = statement.mechanism
    body = tree.bare(mechanism.body) if mechanism else None
    if not (mechanism and isinstance(body, tree.Group) and len(body.items) == len(outputs)):
        message = f"A kernel into {describe(outputs)} needs a tuple of {len(outputs)} values."
        hint = "Write `= (first, second)`, or join kernels with `diagram`."
        raise Mistake("arity", body.span if body else statement.span, message, hint)
    if len(outputs) > limits.NESTING:
        raise too_deep(body.span)
    domain = tuple(inputs.values())
    parts = [
        _box(terms, f"{statement.name.text}.{at}", inputs, space, replace(mechanism, body=node))
        for at, (node, space) in enumerate(zip(body.items, outputs, strict=True), start=1)
    ]
    joint = parts[-1].diagram if parts else discard(domain)
    for part in reversed(parts[:-1]):
        joint = copy(domain) >> part.diagram @ joint
    return joint


def _diagram(terms: Terms, statement: tree.Diagram) -> None:
    name, diagram = statement.name, diagrams.check(terms, statement.body)
    if statement.inputs and statement.outputs:
        domain, codomain = (spaces.wires(terms, at) for at in (statement.inputs, statement.outputs))
        try:
            diagrams.fit(domain, diagram.domain, name.span)
            diagrams.fit(diagram.codomain, codomain, name.span)
        except Mistake:
            wanted = f"the type {describe(domain)} -> {describe(codomain)}"
            raise mismatch(
                "wire-mismatch", statement.body.span, wanted, diagram.signature
            ) from None
        if domain != diagram.domain:
            diagram = identity(domain) >> diagram
    summary = f"diagram {name.text}: {diagram.signature}"
    terms.scope.define("diagram", name.text, replace(diagram, name=name.text), name.span, summary)
