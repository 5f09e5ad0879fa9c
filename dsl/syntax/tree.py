"""The syntax tree: what was written and where, before any meaning is given to it."""

from dataclasses import dataclass

from kdc.dsl.source import Span


@dataclass(slots=True)
class Node:
    span: Span


@dataclass(slots=True)
class Name(Node):
    text: str


@dataclass(slots=True)
class Number(Node):
    text: str


@dataclass(slots=True)
class Indexed(Node):
    """`X[i - 1]`, `copy[Real]`, or the counterfactual `Y[do X = 1]`."""

    name: Name
    indices: list[Node]


@dataclass(slots=True)
class Call(Node):
    """`name(arguments | given)`."""

    name: Name
    arguments: list[Node]
    given: list[Node]


@dataclass(slots=True)
class Group(Node):
    """Items between brackets, of which `bracket` is the opening one."""

    bracket: str
    items: list[Node]


@dataclass(slots=True)
class Prefix(Node):
    operator: str
    operand: Node


@dataclass(slots=True)
class Chain(Node):
    """Operands with operators of one precedence between them. It is flat, however long."""

    operands: list[Node]
    operators: list[str]


@dataclass(slots=True)
class Conditional(Node):
    condition: Node
    then: Node
    otherwise: Node


@dataclass(slots=True)
class Labelled(Node):
    """`label: value`: an arm of a match, a weighted component, or the chance of a state."""

    label: Node
    value: Node


@dataclass(slots=True)
class Match(Node):
    subjects: list[Node]
    arms: list[Node]


@dataclass(slots=True)
class Repeated(Node):
    """`body for index in values`."""

    body: Node
    index: Name
    values: Node


Reference = Name | Indexed


@dataclass(slots=True)
class Statement(Node):
    pass


@dataclass(slots=True)
class Block(Statement):
    keyword: str
    name: Name
    statements: list[Statement]


@dataclass(slots=True)
class Loop(Statement):
    index: Name
    values: Node
    statements: list[Statement]


@dataclass(slots=True)
class Import(Statement):
    path: str


@dataclass(slots=True)
class Space(Statement):
    name: Name
    value: Node


@dataclass(slots=True)
class Let(Statement):
    name: Name
    value: Node


@dataclass(slots=True)
class Parameter(Statement):
    names: list[Reference]
    space: Node | None
    value: Node | None


@dataclass(slots=True)
class Kernel(Statement):
    name: Name
    inputs: list[tuple[Name, Node]]
    output: Node | None
    mechanism: "Mechanism | None"


@dataclass(slots=True)
class Diagram(Statement):
    name: Name
    inputs: Node | None
    outputs: Node | None
    body: Node


@dataclass(slots=True)
class Assertion(Statement):
    claim: Node


@dataclass(slots=True)
class Mechanism(Node):
    """`~` or `=` with a body, or `<-` with the parents as a Group."""

    operator: str
    body: Node


@dataclass(slots=True)
class Variable(Statement):
    names: list[Reference]
    space: Node | None
    mechanism: Mechanism | None
    latent: bool


@dataclass(slots=True)
class Link(Statement):
    """`X <-> Y` in a model."""

    left: list[Reference]
    arrow: str
    right: list[Reference]


@dataclass(slots=True)
class Change(Node):
    """`operator` is "=" or "~" after `do`, or else "shift" or "scale"."""

    target: Reference
    operator: str
    value: Node


@dataclass(slots=True)
class Regime(Statement):
    name: Reference
    changes: list[Change]


@dataclass(slots=True)
class Tiers(Statement):
    tiers: list[Node]


@dataclass(slots=True)
class Rule(Statement):
    """`forbid` or `require`, and groups of variables with arrows between them."""

    keyword: str
    path: Chain


def bare(node: Node) -> Node:
    """The node without the parentheses around it."""
    while isinstance(node, Group) and node.bracket == "(" and len(node.items) == 1:
        node = node.items[0]
    return node


def binary(node: Node, *operators: str) -> tuple[Node, Node] | None:
    """The two sides, if the node is one use of one of these operators."""
    if isinstance(node, Chain) and len(node.operators) == 1 and node.operators[0] in operators:
        return node.operands[0], node.operands[1]
    return None


def base(reference: Reference) -> Name:
    """`X`, of `X` or of `X[1]`."""
    return reference if isinstance(reference, Name) else reference.name
