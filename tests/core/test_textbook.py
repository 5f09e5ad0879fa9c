"""Claims as a researcher would write them: each is proved, and each near miss is refuted."""

from dataclasses import replace
from fractions import Fraction
from importlib.resources import files
from pathlib import Path

import pytest

from kdc.api.prove.claims import prove
from kdc.core.model.claims import Comparison, Not
from kdc.dsl import read

TEXTBOOK = sorted((Path(__file__).parent / "textbook").glob("*.kdc"))
SHIPPED = [
    files("kdc.specs") / f"{name}.kdc" for name in ("bow", "chain", "fork", "markov", "smoking")
]
REVERSED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def claims(paths):
    for path in paths:
        document = read(path)
        for model in (*document.models.values(), None):
            for each in (model or document).assertions:
                yield pytest.param(each.claim, model, id=f"{path.name}:{each.line}")


def near_miss(claim, error):
    if claim.operator == "==":
        return replace(claim, right=claim.right + error)
    return replace(claim, operator=REVERSED[claim.operator])


@pytest.mark.parametrize(("claim", "model"), list(claims(TEXTBOOK)))
def test_textbook(claim, model):
    assert (verdict := prove(claim, model)), verdict.reason
    if isinstance(claim, Comparison):
        assert prove(near_miss(claim, Fraction(1, 10**12)), model).status == "refuted"


@pytest.mark.parametrize(("claim", "model"), list(claims(SHIPPED)))
def test_shipped(claim, model):
    assert prove(claim, model).status == "proved"
    assert prove(Not(claim), model).status == "refuted"
    if isinstance(claim, Comparison):
        assert prove(near_miss(claim, 1), model).status == "refuted"
