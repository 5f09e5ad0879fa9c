import doctest
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "constraint-methods.md"


def test_the_examples_run():
    failed, attempted = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert attempted
    assert not failed
