"""Layouts and pictures."""

from itertools import combinations
from random import Random
from xml.etree import ElementTree

import numpy as np
import pytest

from kdc.core.errors import InputError
from kdc.core.graph.mixed import MixedGraph
from kdc.discovery.result import Residual
from kdc.draw.figures import FONT_POINTS, text_width
from kdc.draw.graph import Link, Picture, arrange, graph_figure
from kdc.draw.heatmap import residual_figure
from kdc.draw.layout.routes import distance
from kdc.io.figures import rendered, save_figure


def random_picture(size, seed):
    draw = Random(seed)
    names = [f"v{at}{' long name' * draw.randrange(3)}" for at in range(size)]
    pairs = list(combinations(names, 2))
    graph = MixedGraph.of(names, draw.sample(pairs, 3 * size // 2), draw.sample(pairs, size // 3))
    return Picture.of(graph)


def texts(figure):
    root = ElementTree.fromstring(rendered(figure, "svg"))
    return [each.text for each in root.iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize(("size", "seed"), [(5, 0), (10, 1), (10, 2), (30, 3), (30, 4)])
def test_arrows_point_down_and_nothing_touches_a_node(size, seed):
    picture = random_picture(size, seed)
    layout = arrange(picture)
    centres = np.array([layout.centres[name] for name in picture.nodes])
    sizes = np.array([layout.sizes[name] for name in picture.nodes])
    for a, b in combinations(range(size), 2):
        assert (np.abs(centres[a] - centres[b]) > (sizes[a] + sizes[b]) / 2).any()
    for link in picture.links:
        gaps = distance(layout.course(link), centres, sizes)
        source, target = map(picture.nodes.index, (link.source, link.target))
        assert gaps.min() > 0 and gaps[0, source] < 0.06 and gaps[-1, target] < 0.06
        assert link.bidirected or centres[source, 1] > centres[target, 1]


def test_a_tree_has_no_crossings():
    names = [f"n{at}" for at in range(15)]
    links = [Link(names[(at - 1) // 2], names[at]) for at in range(1, 15)]
    layout = arrange(Picture(tuple(Random(0).sample(names, 15)), tuple(links)))
    for one, other in combinations(links, 2):
        above = layout.centres[one.source] - layout.centres[other.source]
        below = layout.centres[one.target] - layout.centres[other.target]
        assert above[1] != 0 or above[0] * below[0] >= 0


def test_pictures_that_disagree_share_a_layout():
    forward, back = Link("a", "b"), Link("b", "a")
    layout = arrange(Picture(("a", "b"), (forward,)), Picture(("b", "a", "c"), (back,)))
    assert layout.centres["a"][1] > layout.centres["b"][1]
    np.testing.assert_array_equal(layout.course(back), layout.course(forward)[::-1])


@pytest.mark.parametrize("links", [(), (Link("a", "b", "<->"),), (Link("a", "b", "o-o"),)])
def test_graphs_without_arrows(links):
    assert texts(graph_figure(Picture(("a", "b"), links))) == ["a", "b"]


def test_files_are_reproducible_and_need_a_known_suffix(tmp_path):
    picture = random_picture(5, 0)
    assert rendered(graph_figure(picture), "svg") == rendered(graph_figure(picture), "svg")
    save_figure(graph_figure(picture), tmp_path / "graph.PNG")
    assert (tmp_path / "graph.PNG").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match=r"must end in \.svg"):
        save_figure(graph_figure(picture), tmp_path / "graph.bmp")


def test_wide_letters_get_room():
    assert text_width("体重体重") == pytest.approx(4 * FONT_POINTS / 72)


def test_too_large_a_graph_is_refused():
    with pytest.raises(InputError, match="301 nodes"):
        arrange(Picture(tuple(map(str, range(301)))))


def test_the_heat_map_marks_what_is_significant():
    cells = [Residual("$x^$", "a", 0.167, 0.01, 1e-9), Residual("$x^$", "b", 0.004, 0.01, 0.04)]
    assert {"$x^$", "0.167 \N{BULLET}", "0.004"} <= set(texts(residual_figure(cells)))
