"""Every example in a docstring runs. Modules are found by the names that users import."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import kdc

ROOT = Path(kdc.__file__).parent
SOURCES = [path for layer in sorted(ROOT.iterdir()) for path in sorted(layer.glob("**/*.py"))]
MODULES = [
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in SOURCES
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", MODULES)
def test_examples(name):
    assert doctest.testmod(import_module(name)).failed == 0
