"""What a result looks like."""

from dataclasses import replace

from kdc.discovery.result import Result
from kdc.draw.picture import Link, Picture

SHAKY = 0.5  # an edge that most resamples lack is drawn grey


def picture(result: Result) -> Picture:
    edges = list(result.edges())
    if result.settings.get("screen_only"):
        edges += [(edge, "-->") for edge in result.admissible]
    links: dict[object, Link] = {}
    for edge, marks in edges:
        doubtful = edge.alternative or (edge.frequency is not None and edge.frequency < SHAKY)
        link = Link(edge.source, edge.target, marks, edge.strength)
        link = replace(link, style="doubtful") if doubtful else link
        links[link.track] = replace(link, marks="---") if link.track in links else link
    targeted = frozenset(name for names in result.targets.values() for name in names)
    return Picture(result.nodes, tuple(links.values()), targeted=targeted)


def strongest(whole: Picture, nodes: int, links: int) -> tuple[Picture, list[str]]:
    """The part with the strongest edges that stays within these sizes, and a line that says so."""
    if len(whole.nodes) <= nodes and len(whole.links) <= links:
        return whole, []
    kept, names = list[Link](), set[str]()
    for link in sorted(whole.links, key=lambda link: -(link.weight or 0)):
        if len(kept) < links and len(grown := names | {link.source, link.target}) <= nodes:
            kept, names = [*kept, link], grown
    part = replace(whole, nodes=tuple(n for n in whole.nodes if n in names), links=tuple(kept))
    return part, [f"Only the strongest {len(kept)} of {len(whole.links):,} edges."]
