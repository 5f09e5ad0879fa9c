"""Results as JSON, and back."""

import json
from collections.abc import Mapping
from dataclasses import fields
from math import isfinite
from pathlib import Path
from typing import Any

from kdc.core.errors import InputError
from kdc.discovery.result import MEANINGS, Edge, Latent, Residual, Result
from kdc.io.files import PathLike

FORMAT_VERSION = 1
EDGE_LISTS = ("directed", "undirected", "bidirected", "admissible", "absent", "resampled")
EDGE_FIELDS = tuple(each.name for each in fields(Edge) if each.name != "evidence")


def encode(result: Result) -> dict[str, Any]:
    content = {each.name: getattr(result, each.name) for each in fields(result)}
    content |= {kind: [_flat(edge) for edge in content[kind]] for kind in EDGE_LISTS}
    content |= {kind: [vars(each) for each in content[kind]] for kind in ("latents", "residuals")}
    return {"format_version": FORMAT_VERSION, **plain(content)}


def plain(value: Any) -> Any:
    """Lists, dictionaries and Python's own scalars. JSON has no NaN, so that becomes None."""
    if value is None or isinstance(value, bool | int):
        return value
    if isinstance(value, str):
        return str(value)
    if isinstance(value, float):
        return float(value) if isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return [
        plain(item) for item in (sorted(value) if isinstance(value, set | frozenset) else value)
    ]


def _flat(edge: Edge) -> dict[str, Any]:
    own = {name: value for name in EDGE_FIELDS if (value := getattr(edge, name)) is not None}
    return own | {key: value for key, value in edge.evidence.items() if key not in EDGE_FIELDS}


def load_result(source: PathLike | Mapping[str, Any]) -> Result:
    """A result from its file, or from what `to_dict` gave."""
    origin = "The result" if isinstance(source, Mapping) else str(source)
    try:
        content = source if isinstance(source, Mapping) else json.loads(Path(source).read_bytes())
    except OSError as error:
        raise InputError(f"{origin}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin} is not JSON: {error}.") from None
    try:
        return _decode(content)
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{origin} is not a result of kdc discover: {cause}.") from None


def _decode(content: Mapping[str, Any]) -> Result:
    version = content.get("format_version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise InputError(f"the format has version {version}; this kdc reads {FORMAT_VERSION}.")
    nodes = _names(content["nodes"])
    edges: dict[str, Any] = {k: tuple(map(_edge, content.get(k, ()))) for k in EDGE_LISTS}
    latents = tuple(
        Latent(_names(each["children"]), tuple(each.get("loadings", ())))
        for each in content.get("latents", ())
    )
    used = {end for kind in edges.values() for edge in kind for end in (edge.source, edge.target)}
    if strangers := sorted(used.union(*(each.children for each in latents)) - set(nodes)):
        raise InputError(f"{strangers[0]!r} has an edge, but is not among the nodes.")
    return Result(
        nodes=nodes,
        **edges,
        latents=latents,
        targets={label: _names(names) for label, names in content.get("targets", {}).items()},
        residuals=tuple(Residual(**each) for each in content.get("residuals", ())),
        notes=_names(content.get("notes", ())),
        settings=dict(content.get("settings", {})),
        details=dict(content.get("details", {})),
        partial=bool(content.get("partial", False)),
        set_aside=dict(content.get("set_aside", {})),
    )


def _names(items: Any) -> tuple[str, ...]:
    if isinstance(items, str) or not all(isinstance(item, str) for item in items):
        raise ValueError(f"expected a list of names, not {items!r}")
    return tuple(items)


def _edge(item: Any) -> Edge:
    """An object, or a bare pair as in the truth.json of `kdc sample`."""
    if not isinstance(item, Mapping):
        source, target = _names(item)
        return Edge(source, target)
    own = {name: item[name] for name in EDGE_FIELDS if name in item}
    _names([item["source"], item["target"]])
    if item.get("marks") not in (None, *MEANINGS):
        raise ValueError(f"an edge has the marks {item['marks']!r}")
    for name in ("strength", "p_value", "frequency"):
        if not isinstance(item.get(name), int | float | None):
            raise ValueError(f"the {name} of an edge is {item[name]!r}")
    return Edge(**own, evidence={key: value for key, value in item.items() if key not in own})
