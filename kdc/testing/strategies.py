"""Hypothesis strategies. Each takes the fields of `Shape`, and shrinks towards a small model."""

from collections.abc import Callable
from typing import TypeVar, Unpack

from kdc.core.graph.mixed import MixedGraph
from kdc.core.model.regimes import Regime
from kdc.testing.example import ROWS, Example
from kdc.testing.generator import (
    Choose,
    Shape,
    ShapeOptions,
    random_graph,
    random_model,
    random_regime,
)

try:
    from hypothesis import strategies as st
except ModuleNotFoundError as error:
    raise ImportError("The strategies need Hypothesis: pip install 'kdc[testing]'") from error

Made = TypeVar("Made")

SEEDS = range(1000)


def _choosing(make: Callable[[Choose], Made]) -> st.SearchStrategy[Made]:
    @st.composite
    def generated(draw: st.DrawFn) -> Made:
        return make(lambda options: options[draw(st.integers(0, len(options) - 1))])

    return generated()


def graphs(**options: Unpack[ShapeOptions]) -> st.SearchStrategy[MixedGraph]:
    """Mixed graphs, in which each latent has become bidirected edges."""
    shape = Shape(**options)
    return _choosing(lambda choose: random_graph(shape, choose))


def models(**options: Unpack[ShapeOptions]) -> st.SearchStrategy[Example]:
    shape = Shape(**options)
    return _choosing(lambda choose: Example(random_model(shape, choose)))


def regimes(example: Example, **options: Unpack[ShapeOptions]) -> st.SearchStrategy[Regime]:
    """Further regimes for a model, with one or two targets."""
    shape, visible = Shape(**options), example.model.visible
    return _choosing(lambda choose: random_regime("drawn", visible, shape, choose))


def datasets(rows: int = ROWS, **options: Unpack[ShapeOptions]) -> st.SearchStrategy[Example]:
    """Models with `data` of this many rows a regime, which are drawn when first read."""
    shape = Shape(**options)
    return _choosing(lambda choose: Example(random_model(shape, choose), rows, choose(SEEDS)))
