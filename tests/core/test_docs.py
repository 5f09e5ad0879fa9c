import doctest
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "calculus.md"


def test_the_examples_run():
    failed, attempted = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert (failed, attempted > 10) == (0, True)
