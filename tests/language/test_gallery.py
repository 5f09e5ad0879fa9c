"""Every shipped spec is true, tidy and commented."""

from dataclasses import replace

import pytest

import kdc
from kdc.api.model import CausalModel
from kdc.core.model.claims import Not
from kdc.dsl import format_text
from tests.language.support import GALLERY, ROOT

each_spec = pytest.mark.parametrize("path", GALLERY, ids=lambda path: path.stem)


def negated(owner):
    claims = (replace(each, claim=Not(each.claim)) for each in owner.assertions)
    return replace(owner, assertions=tuple(claims))


@each_spec
def test_each_assertion_is_proved_and_its_denial_refuted(path):
    spec = kdc.load(path)
    assert [str(each) for each in spec.verify() if each.status != "proved"] == []
    models = {name: negated(model) for name, model in spec.document.models.items()}
    denials = CausalModel(replace(negated(spec.document), models=models)).verify()
    assert [str(each) for each in denials if each.status != "refuted"] == []


@each_spec
def test_it_is_formatted_commented_and_listed_in_the_tutorial(path):
    text = path.read_text(encoding="utf-8")
    assert format_text(text) == text
    assert text.startswith("# ")
    assert f"/{path.name})" in (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
