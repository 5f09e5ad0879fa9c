"""The laws of a Markov category, and its non-laws, on generated diagrams.

Each verdict is held to stochastic matrices, which are multiplied without the prover.
"""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import kdc
from kdc.core.exact.equality import same_diagram, same_form, same_meaning
from kdc.core.model.bayes import simplified
from kdc.core.model.normal_form import normal_form
from kdc.core.model.spaces import BOOL
from tests.core.random_diagrams import THREE, Copy, Discard, Id, Swap, arrows, kernels, wires


def equal(left, right):
    """Whether the matrices are equal. Semantics must say the same, and rewriting no more."""
    truth = bool((left.matrix == right.matrix).all())
    sides = left.diagram, right.diagram
    assert same_meaning(*sides).status == ("proved" if truth else "refuted")
    assert truth or not same_form(*sides)
    return truth


def is_law(left, right):
    return equal(left, right) and same_form(left.diagram, right.diagram)


@st.composite
def chains(take, length, start=None):
    found = [take(arrows(start))]
    while len(found) < length:
        found.append(take(arrows(found[-1].codomain)))
    return found


@st.composite
def noisy_chains(take):
    """A state and two channels, after each of which every value is possible."""
    found = [take(kernels(())) @ take(kernels(()))]
    for _ in range(2):
        before = take(arrows(found[-1].codomain))
        found.append(before >> take(kernels(before.codomain)))
    return found


@given(chains(3))
def test_composition_is_associative_with_identities(chain):
    f, g, h = chain
    assert is_law((f >> g) >> h, f >> (g >> h))
    assert is_law(Id(f.domain) >> f >> Id(f.codomain), f)


@given(st.data())
def test_boxes_slide_past_each_other_and_through_swaps(data):
    f, g = data.draw(arrows()), data.draw(kernels(data.draw(wires)[:1]))
    assert is_law(f @ Id(g.domain) >> Id(f.codomain) @ g, Id(f.domain) @ g >> f @ Id(g.codomain))
    assert is_law(f @ g >> Swap(f.codomain, g.codomain), Swap(f.domain, g.domain) >> g @ f)


@pytest.mark.parametrize(("a", "b"), [((), (BOOL,)), ((THREE,), ()), ((BOOL, BOOL), (BOOL,))])
def test_copy_and_discard_are_commutative_comonoids(a, b):
    assert is_law(Copy(a) >> Copy(a) @ Id(a), Copy(a) >> Id(a) @ Copy(a))
    assert is_law(Copy(a) >> Swap(a, a), Copy(a))
    assert is_law(Copy(a) >> Id(a) @ Discard(a), Id(a))
    assert is_law(Copy(b + b), Copy(b) @ Copy(b) >> Id(b) @ Swap(b, b) @ Id(b))
    assert is_law(Swap(a, b) >> Swap(b, a), Id(a + b))


@given(arrows())
def test_discard_is_natural(f):
    assert is_law(f >> Discard(f.codomain), Discard(f.domain))


@given(arrows(deterministic=True))
def test_copy_is_natural_for_deterministic_diagrams(f):
    assert is_law(f >> Copy(f.codomain), Copy(f.domain) >> f @ f)


@given(wires.flatmap(kernels))
def test_copy_is_not_natural_for_random_kernels(f):
    assert not equal(f >> Copy(f.codomain), Copy(f.domain) >> f @ f)


@given(st.data())
def test_any_two_diagrams_are_compared_rightly(data):
    f = data.draw(arrows())
    g = data.draw(arrows(f.domain))
    first, second = (each >> data.draw(kernels(each.codomain)) for each in (f, g))
    assume(first.codomain == second.codomain)
    truth = equal(first, second)
    assert bool(same_diagram(first.diagram, second.diagram)) == truth


@given(arrows())
def test_the_normal_form_keeps_the_meaning_and_is_final(f):
    form = normal_form(f.diagram)
    assert same_meaning(form, f.diagram)
    assert normal_form(form) == form


@given(noisy_chains())
def test_lan_and_ran_respect_composition(chain):
    p, f, g = chain
    assert is_law(g.lan(f.lan(p)), (f >> g).lan(p))
    assert is_law((f >> g).ran(p), g.ran(f.lan(p)) >> f.ran(p))


@given(noisy_chains())
def test_ran_gives_the_same_joint_law(chain):
    p, f, _ = chain
    a, b = f.domain, f.codomain
    assert is_law(p >> Copy(a) >> Id(a) @ f, f.lan(p) >> Copy(b) >> f.ran(p) @ Id(b))


@given(noisy_chains())
def test_an_inferred_cause_is_not_the_true_one(chain):
    p, f, _ = chain
    a = f.domain
    guessed = p >> Copy(a) >> Id(a) @ (f >> f.ran(p))
    assert not equal(guessed, p >> Copy(a))
    assert same_meaning(simplified(guessed.diagram), guessed.diagram)


OPEN = """
kernel p() -> Real  kernel q() -> Real  kernel f(x: Real) -> Real  kernel g(x: Real) -> Real
kernel yes() -> Bool = true  kernel no() -> Bool = false
kernel h(x: Bool) -> Bool  kernel r() -> Bool
"""


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("ran(f, p) == ran(f, q)", "refuted"),
        ("lan(f, q) >> ran(f, p) == q", "refuted"),
        ("lan(f, q) >> ran(f, p) == p", "refuted"),
        ("ran(f >> g, p) == ran(g, p) >> ran(f, p)", "refuted"),
        ("p >> f >> ran(f, p) >> f == p >> f", "proved"),
        ("ran(copy[Real], p) == id[Real] @ discard[Real]", "proved"),
        ("h >> h == h", "refuted"),
        ("r >> copy[Bool] >> id[Bool] @ (h >> ran(h, r)) >> swap[Bool, Bool]"
         " == r >> copy[Bool] >> id[Bool] @ (h >> ran(h, r))", "proved"),
        ("no >> ran(id[Bool], yes) == yes", "undecided"),
        ("no >> ran(id[Bool], yes) == no", "undecided"),
    ],
)  # fmt: skip
def test_open_kernels_and_undefined_inverses(claim, status):
    assert kdc.parse(OPEN).prove(claim).status == status
