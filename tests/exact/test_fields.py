import numpy as np
import pytest
import sympy as sp
import torch

from kdc.core.errors import InputError
from kdc.geometry.exact import Field, Undefined, bracket, decompose, involutive, structure_constants
from tests.exact.building import geometry, shipped
from tests.exact.oracle import rows_of

x, y, z = SPACE = sp.symbols("x y z", real=True)


def test_rotations_have_constant_structure_though_they_are_dependent_at_each_point():
    turns = [Field(SPACE, each) for each in ((0, z, -y), (-z, 0, x), (y, -x, 0))]
    assert structure_constants(turns) == {(0, 1): (0, 0, 1), (0, 2): (0, -1, 0), (1, 2): (1, 0, 0)}


def test_structure_may_depend_on_the_point():
    family = [Field(SPACE, (1, 0, 0)), Field(SPACE, (0, 1 + x**2, 0))]
    assert structure_constants(family) == {(0, 1): (0, 2 * x / (x**2 + 1))}


def test_the_contact_planes_do_not_close():
    family = [Field(SPACE, (1, 0, 0)), Field(SPACE, (0, 1, x))]
    assert involutive(family) is False
    with pytest.raises(Undefined, match="fields 1 and 2"):
        structure_constants(family)
    shares, rest = decompose(bracket(*family), [*family, 2 * family[0]])
    assert shares == (0, x / (x**2 + 1), 0)
    assert rest.components == (0, -x / (x**2 + 1), 1 / (x**2 + 1))


def test_fields_must_share_coordinates():
    with pytest.raises(InputError, match="same coordinates"):
        bracket(Field((x,), (1,)), Field((y,), (1,)))


def test_the_first_order_field_of_a_scaling_and_of_a_replacement():
    model = geometry("""X: Real ~ Normal(0, 1)  Y: Real ~ Normal(X, 1)
        regime wide = scale X by 2  regime set = do Y ~ Normal(3, 1)  regime odd = do Y = 1""")
    first, _ = model.coordinates
    assert model.first_order("wide").components == (sp.log(2) * first,) * 2
    assert model.field("wide").components == (first / 2,) * 2
    assert model.first_order("set").components == (0, 3 - first)
    with pytest.raises(Undefined, match="no strength"):
        model.first_order("odd")


def test_the_mean_of_the_ratio_is_exactly_one():
    model = shipped("fork")
    assert sp.simplify(model.mean(model.ratio("nudge")).exact) == 1


@pytest.mark.parametrize("name", ["fork", "chain", "circle"])
def test_numpy_and_torch_agree(name):
    model = shipped(name)
    formulas = [model.log_ratio("nudge"), *model.field("nudge").components]
    points = rows_of(model.model, "nudge", 20)
    found = model.compile(formulas, "torch")(torch.tensor(points))
    np.testing.assert_allclose(found, model.compile(formulas)(points), rtol=1e-9, atol=1e-9)
