"""The declarations of a model's variables."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from kdc.core.model.diagrams import Diagram, Kernel
from kdc.core.model.expressions import Apply, Expression, Name
from kdc.core.model.models import Variable
from kdc.core.model.spaces import REAL, Space, describe
from kdc.dsl.check import calls, indices, spaces
from kdc.dsl.check.definitions import components, define_value, inferred_space, mechanism_term
from kdc.dsl.check.scope import Echo, Scope
from kdc.dsl.check.soundness import Soundness
from kdc.dsl.check.terms import Terms
from kdc.dsl.check.typed import Term, finite_part
from kdc.dsl.diagnostics import Mistake, mismatch
from kdc.dsl.source import Span
from kdc.dsl.syntax import tree

Target = tuple[str, Space | None, tree.Reference]


class Variables:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.soundness = Soundness()
        self.declared = self.soundness.variables
        self._shared: dict[str, tuple[str, ...]] = {}  # the hidden causes that `<->` adds

    def in_order(self) -> tuple[Variable, ...]:
        hidden = [Variable(name, REAL, latent=True) for name in self._shared]
        variables = dict(self.declared)
        for latent, children in self._shared.items():
            for child in map(variables.__getitem__, children):
                variables[child.name] = replace(child, open_parents=(*child.open_parents, latent))
        return (*hidden, *variables.values())

    def get(self, member: indices.Member) -> Variable:
        definition = self.scope.find("value", member.name, member.span)
        if definition is None or definition.role != "variable":
            raise self.scope.unknown("variable", member.name, member.span, self.declared)
        return self.declared[member.name]

    def declare(self, statement: tree.Variable) -> None:
        terms, mechanism = Terms(self.scope), statement.mechanism
        body = tree.bare(mechanism.body) if mechanism and mechanism.operator != "<-" else None
        diagram = _joint_diagram(self.scope, body)
        if not diagram and not isinstance(body, tree.Group):
            for target in self._targets(terms, statement):
                self._single(terms, target, statement)
            return
        assert mechanism and body
        targets = list(self._targets(terms, statement))
        size = len(
            body.items if isinstance(body, tree.Group) else diagram.codomain if diagram else ()
        )
        if size != len(targets):
            raise mismatch("arity", body.span, f"{len(targets)} value(s)", str(size))
        if diagram:
            self._splice(terms, targets, diagram, body, statement.latent)
        for target, item in zip(
            targets, body.items if isinstance(body, tree.Group) else (), strict=False
        ):
            self._single(terms, target, replace(statement, mechanism=replace(mechanism, body=item)))

    def link(self, statement: tree.Link) -> None:
        if statement.arrow == "->":
            cause, effect = (
                self.scope.source[at[0].span] for at in (statement.left, statement.right)
            )
            hint = f"Write `{effect}: Real <- {cause}`."
            raise Mistake(
                "misplaced", statement.span, "In a model, each variable names its parents.", hint
            )
        members = indices.listed(Terms(self.scope), [*statement.left, *statement.right])
        if len(members) != 2 or members[0].name == members[1].name:
            raise Mistake("arity", statement.span, "`<->` joins two different variables.")
        for member in members:
            if self.get(member).mechanism is not None:
                message = f"{member.name} has a mechanism, which does not read this hidden cause."
                hint = "Declare a `latent` variable, and use it in both mechanisms."
                raise Mistake("misplaced", member.span, message, hint)
        children = tuple(member.name for member in members)
        self._shared[self._fresh("U_" + "_".join(children))] = children

    def _fresh(self, stem: str) -> str:
        names = (stem + "_" * extra for extra in count())
        taken = self.scope.ahead, self.declared, self._shared
        return next(name for name in names if not any(name in group for group in taken))

    def _targets(self, terms: Terms, statement: tree.Variable) -> Iterator[Target]:
        """Each name that is declared. While it is the current one, its indices are bound."""
        wires = spaces.wires(terms, statement.space) if statement.space else None
        references = statement.names
        if wires is None or len(wires) == 1:
            for reference in references:
                for name in indices.declared(terms, reference):
                    yield name, wires[0] if wires else None, reference
        elif len(references) == len(wires) and all(isinstance(at, tree.Name) for at in references):
            yield from (
                (tree.base(at).text, wire, at) for at, wire in zip(references, wires, strict=True)
            )
        elif wires and len(references) == 1 and isinstance(reference := references[0], tree.Name):
            yield from ((name, wire, reference) for name, wire in components(reference.text, wires))
        else:
            message = f"The type {describe(wires)} needs one plain name, or one for each factor."
            raise Mistake("arity", references[0].span.to(references[-1].span), message)

    def _single(self, terms: Terms, target: Target, statement: tree.Variable) -> None:
        name, space, reference = target
        mechanism = statement.mechanism
        variable = Variable(name, space or REAL, latent=statement.latent)
        try:
            if mechanism and mechanism.operator == "<-":
                parents = (self.get(each).name for each in indices.listed(terms, [mechanism.body]))
                variable = replace(variable, open_parents=tuple(dict.fromkeys(parents)))
            elif mechanism:
                term = mechanism_term(terms, mechanism.operator, mechanism.body, space)
                with terms.locating(mechanism.body.span):
                    space = space or inferred_space(term, self.soundness.bounds(term.expression))
                variable = Variable(name, space, term.expression, statement.latent)
            self._add(terms, variable, reference, (mechanism or statement).span)
        except (Mistake, Echo):
            if space and not self.scope.find("value", name):  # its uses can still be checked
                self._add(
                    terms, Variable(name, space, latent=statement.latent), reference, reference.span
                )
            raise

    def _add(self, terms: Terms, variable: Variable, reference: tree.Reference, span: Span) -> None:
        if not self.scope.find("value", variable.name):
            with terms.locating(span):
                self.soundness.add(variable)
        summary = "latent " * variable.latent + f"{variable.name}: {variable.space.name}"
        summary += f" <- {', '.join(variable.parents)}" if variable.parents else ""
        term = Term(Name(variable.name), finite_part(variable.space))
        define_value(self.scope, "variable", variable.name, term, reference, summary)

    def _splice(
        self, terms: Terms, targets: list[Target], diagram: Diagram, body: tree.Node, latent: bool
    ) -> None:
        """A variable for each output of the diagram, and a latent one for each wire inside it."""
        label = tree.Name(body.span, diagram.name or "")
        call = body if isinstance(body, tree.Call) else tree.Call(body.span, label, [], [])
        wires = list(calls.arguments_for(terms, call, diagram))
        reads = Counter([*diagram.outputs, *(wire for box in diagram.boxes for wire in box.inputs)])
        for wire, argument in enumerate(wires):
            terms.reuse(argument, max(reads[wire] - 1, 0), body.span)
        for box, written in diagram.steps():
            if not isinstance(box.operation, Kernel):
                message = (
                    "A diagram with several outputs cannot hold `ran` when used as a mechanism."
                )
                raise Mistake("misplaced", body.span, message)
            value: Expression = Apply(box.operation.diagram, tuple(wires[at] for at in box.inputs))
            terms.measured(value, body.span)
            if reads[written.start] > 1:
                name = self._fresh(f"{targets[0][0]}_{box.operation.name}")
                inner = Variable(name, box.operation.output, value, latent=True)
                self._add(terms, inner, tree.Name(body.span, name), body.span)
                value = Name(name)
            wires.append(value)
        for (name, space, reference), wire in zip(targets, diagram.outputs, strict=True):
            term = Term(wires[wire], finite_part(diagram.wires[wire]))
            space = space or diagram.wires[wire]
            value = terms.convert(term, finite_part(space), body.span)
            self._add(terms, Variable(name, space, value, latent), reference, body.span)


def _joint_diagram(scope: Scope, body: tree.Node | None) -> Diagram | None:
    """The diagram that the body applies, if it has several outputs."""
    name = body.name if isinstance(body, tree.Call) else body
    definition = scope.find("diagram", name.text) if isinstance(name, tree.Name) else None
    if name and definition and len(definition.value.codomain) > 1:
        diagram: Diagram = scope.get("diagram", definition.name, name.span, "diagram").value
        return diagram
    return None
