"""The page "From equation to code" is complete, and names only what exists."""

import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

TESTS = Path(__file__).parent
PAGE = (TESTS.parent / "book" / "equations.md").read_text("utf-8")
ROW = re.compile(r"^\| ([\d, ]+) \|.*`si\.([\w.]+)`<br>`([\w.]+)::(\w+)` \|$", re.MULTILINE)


def test_every_equation_of_both_papers_has_one_row():
    _, *papers = PAGE.split("\n## ")
    numbers = [sorted(int(n) for row in ROW.findall(paper) for n in row[0].split(",")) for paper in papers]
    assert numbers == [list(range(1, 18)), list(range(1, 6))]


@pytest.mark.parametrize(("function", "file", "test"), sorted({row[1:] for row in ROW.findall(PAGE)}))
def test_the_function_and_its_test_exist(function, file, test):
    assert callable(resolve_name(f"smileid.{function}"))
    assert f"def {test}(" in (TESTS / file).read_text("utf-8")
