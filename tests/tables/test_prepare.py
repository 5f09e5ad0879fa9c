"""Columns that are set aside before any method sees them."""

import numpy as np
import pandas as pd
import pytest

from kdc import Knowledge
from kdc.discovery.prepare import prepare
from kdc.io.tables.dataset import read_dataset


def prepared(frame, **knowledge):
    return prepare(read_dataset(frame, {}), Knowledge(**knowledge))


def aside(frame, **knowledge):
    return dict(prepared(frame, **knowledge).dataset.set_aside)


@pytest.mark.parametrize(
    "stored",
    [
        lambda frame: frame,
        lambda frame: frame.round(3),
        lambda frame: frame.map(lambda value: float(f"{value:.5g}")),
        lambda frame: frame.astype("float32"),
        lambda frame: (1000 * frame).round(),
    ],
)
def test_a_sum_is_found_however_it_was_rounded(stored, chain):
    assert aside(stored(chain.assign(s=chain.a + chain.b))) == {"s": "exactly s = a + b"}


def test_a_sum_is_found_where_no_row_is_complete():
    draw = np.random.default_rng(1)
    frame = pd.DataFrame(draw.normal(size=(500, 60))).add_prefix("v")
    frame["total"] = frame.v1 + frame.v7
    frame = frame.mask(draw.random(frame.shape) < 0.15)
    assert aside(frame) == {"total": "exactly total = v1 + v7"}


def test_several_relations_at_once(chain):
    frame = chain.assign(s=chain.a + chain.b, t=32 + 1.8 * chain.c, u=np.exp(-chain.a))
    assert aside(frame) == {
        "s": "exactly s = a + b",
        "t": "exactly t = 1.8 c + 32",
        "u": "it is an exact one-to-one function of a",
    }


def test_a_close_relation_is_not_an_exact_one(chain):
    noise = np.random.default_rng(2).normal(size=len(chain))
    assert not aside(chain.assign(s=chain.a + chain.b + 1e-4 * noise))
    assert not aside(chain.assign(s=np.where(chain.index == 7, 0, chain.a + chain.b)))


def test_a_code_for_a_category_and_a_full_set_of_dummies(chain):
    colour = pd.Series(np.random.default_rng(3).choice(["red", "green", "blue"], len(chain)))
    coded = chain.assign(colour=colour, number=colour.map({"red": 1, "green": 3, "blue": 2}))
    assert list(aside(coded)) == ["number"]
    assert len(aside(chain.join(pd.get_dummies(colour)))) == 1


def test_of_two_copies_the_target_or_the_required_one_stays(chain):
    frame = chain.assign(d=2 * chain.a)
    assert list(aside(frame, required=(("d", "b"),))) == ["a"]
    assert list(aside(frame.assign(regime=["obs", "d"] * 250))) == ["a"]


def test_knowledge_reaches_through_a_column_that_is_set_aside(chain):
    found = prepared(chain.assign(k=1), required=(("c", "k"), ("k", "a")))
    assert found.constraints.precedes[2, 0] and not found.constraints.allowed[0, 2]
    assert "not in the graph: c -> k, k -> a" in found.notes[-1]


def test_the_users_frame_is_not_changed(chain):
    before = chain.copy()
    prepared(chain).dataset.table.values[:] = 0
    pd.testing.assert_frame_equal(chain, before)
