"""A result in the formats of other tools."""

from io import BytesIO
from typing import TYPE_CHECKING

from kdc.core.errors import unknown
from kdc.discovery.result import PLAIN_MARKS, Orientation, Result
from kdc.io.tables.spelling import inert

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

DOT_ENDS = {"-": "none", ">": "normal", "<": "normal", "o": "odot"}


def to_networkx(result: Result) -> "nx.MultiDiGraph":
    import networkx as nx

    graph = nx.MultiDiGraph()
    graph.add_nodes_from(result.nodes)
    for kind, marks in PLAIN_MARKS.items():
        for edge in getattr(result, kind):
            own = {**vars(edge), **edge.evidence, "kind": kind, "marks": edge.marks or marks}
            scalars = {k: v for k, v in own.items() if isinstance(v, str | int | float)}
            del scalars["source"], scalars["target"]
            graph.add_edges_from([(edge.source, edge.target, kind, scalars)])
    return graph


def to_graphml(result: Result) -> str:
    import networkx as nx

    keyed, numbered, buffer = to_networkx(result), nx.MultiDiGraph(), BytesIO()
    numbered.add_nodes_from((name, {"label": name}) for name in keyed)
    for number, (source, target, data) in enumerate(keyed.edges(data=True)):  # ids must be unique
        numbered.add_edges_from([(source, target, f"e{number}", data)])
    nx.write_graphml_xml(numbered, buffer, infer_numeric_types=True, named_key_ids=True)
    return buffer.getvalue().decode()


def _quoted(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def to_dot(result: Result) -> str:
    """Graphviz reads entities such as &lt; in a label, so a name with & gets a label of its own."""
    lines = [
        _quoted(name) + f" [label={_quoted(name.replace('&', '&amp;'))}]" * ("&" in name)
        for name in result.nodes
    ]
    for edge, marks in result.edges():
        style = f"dir=both, arrowtail={DOT_ENDS[marks[0]]}, arrowhead={DOT_ENDS[marks[-1]]}"
        style += ", style=dashed, constraint=false" * (marks == "<->")
        arrow = f"{_quoted(edge.source)} -> {_quoted(edge.target)}"
        lines.append(arrow if marks == "-->" else f"{arrow} [{style}]")
    return "".join(["digraph {\n", *(f"  {line};\n" for line in lines), "}\n"])


def to_dagitty(result: Result) -> str:
    used = {marks for _, marks in result.edges()}
    kind = "pag" if used & {"o->", "o-o", "--o"} else "pdag" if "---" in used else "dag"
    spelling = {"-->": "->", "---": "--", "<->": "<->", "o->": "@->", "o-o": "@-@", "--o": "--@"}
    lines = [_quoted(name) for name in result.nodes]
    lines += [f"{_quoted(e.source)} {spelling[m]} {_quoted(e.target)}" for e, m in result.edges()]
    return "\n".join([f"{kind} {{", *lines, "}\n"])


def to_matrix(result: Result, rows: Orientation, edges: str) -> "pd.DataFrame":
    import numpy as np
    import pandas as pd

    if rows not in ("causes", "effects"):
        raise unknown("orientation", rows, ("causes", "effects"))
    if edges not in (kinds := (*PLAIN_MARKS, "admissible")):
        raise unknown("kind of edge", edges, kinds)
    position = {name: at for at, name in enumerate(result.nodes)}
    matrix = np.zeros((len(position), len(position)), dtype=np.int8)
    for edge in getattr(result, edges):
        matrix[position[edge.source], position[edge.target]] = 1
    if edges in ("undirected", "bidirected"):
        matrix |= matrix.T
    causes, effects = (pd.Index(result.nodes, name=name) for name in ("cause", "effect"))
    frame = pd.DataFrame(matrix, causes, effects)
    return frame if rows == "causes" else frame.T


def matrix_csv(result: Result, rows: Orientation) -> str:
    """An undirected edge has a 1 both ways. The corner cell says which way round the rest is."""
    matrix = to_matrix(result, rows, "directed") | to_matrix(result, rows, "undirected")
    corner = f"{matrix.index.name} \\ {matrix.columns.name}"
    named = matrix.rename(index=inert, columns=inert)
    return str(named.to_csv(index_label=corner, lineterminator="\n"))
