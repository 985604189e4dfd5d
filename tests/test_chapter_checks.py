"""The chapter tests can fail: each case runs them on a small chapter of its own."""

import re
import subprocess
import sys

import jupytext
import pytest

from book.extensions.chapters import read_for_site, tags
from book.extensions.needs import ROOT, unmet_needs
from tests.chapters import roughly_equal

CALLS = {
    "needs-london": r"load_london\(",
    "needs-cmu": r"load_cmu\(",
    "needs-middlebury": r"load_middlebury\(",
    "needs-dlib": r"(find_eyes|embed_faces)\(",
}
CONTROL = """# %%
from smileid import plots
plots.explore(lambda x: f"{1 / x}", x=plots.slider([1, 2, 0], "x"))
"""
CAPTURED_CONTROL = """# %%
import ipywidgets
ipywidgets.interactive(lambda x: 1 / x and None, x=ipywidgets.IntSlider(1, min=0, max=2))
"""
SECTIONS = """# %% [markdown] tags=["needs-london"]
# ## Real

# %% [markdown]
# ### Still real

# %%
1 / 0

# %% [markdown]
# ## Simulated

# %%
x = 1

# %% tags=["needs-cmu"]
1 / 0
"""


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("SMILEID_DATA", str(pytester.path))
    chapter = pytester.mkdir("notebooks") / "chapter.py"

    def run_chapter(source, *options):
        chapter.write_text(source)
        return pytester.runpytest_subprocess("-p", "tests.chapters", "-rs", chapter, *options)

    return run_chapter


def test_a_changed_number_fails(run):
    chapter = "# %%\nprint('EER', 2.5)\n\n# %%\n{}\n"
    run(chapter.format(6.3), "--write-expected").assert_outcomes(passed=2)
    result = run(chapter.format(6.4))
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*Cell outputs differ*"])


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("ICA 43 0.26", True),
        ("ICA 53 0.32", False),
        ("ICA 40 0.2", False),
        ("PCA 40 0.32", False),
        ("ICA 40", False),
    ],
)
def test_a_rough_cell_allows_only_small_changes_of_its_numbers(text, same):
    assert roughly_equal(text, "ICA 40 0.32") == same


def test_a_callback_that_fails_only_when_its_control_moves_fails(run):
    result = run(f"{CONTROL}\n{CAPTURED_CONTROL}", "--write-expected")
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["*_move(*", "*ZeroDivisionError*"] * 2)


def test_cells_without_their_data_skip_with_the_reason(run):
    result = run(SECTIONS)
    result.assert_outcomes(passed=1, skipped=2)
    result.stdout.fnmatch_lines(["*London*make data*", "*CMU*"])


def test_a_page_without_its_data_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("SMILEID_DATA", str(tmp_path))
    (tmp_path / "cmu_faces").mkdir()
    cells = read_for_site(SECTIONS).cells
    assert "make data" in cells[2].source
    assert ["skip-execution" in c.metadata["tags"] for c in cells if c.cell_type == "code"] == [
        True,
        False,
        False,
    ]
    (tmp_path / "london").mkdir()
    assert not any(unmet for _, unmet in unmet_needs(jupytext.reads(SECTIONS, "py:percent").cells))


@pytest.mark.parametrize("chapter", sorted(ROOT.glob("notebooks/*.py")), ids=lambda path: path.stem)
@pytest.mark.parametrize(
    "present", [[], ["needs-dlib"], ["needs-london"], ["needs-london", "needs-dlib"]], ids=str
)
def test_a_chapter_holds_together_without_what_it_marks_as_needed(chapter, present, monkeypatch):
    monkeypatch.setattr("book.extensions.needs.is_met", present.__contains__)
    cells = read_for_site(chapter.read_text("utf-8")).cells
    code = "\n".join(c.source for c in cells if c.cell_type == "code" and "skip-execution" not in tags(c))
    for need, call in CALLS.items():
        assert need in present or not re.search(call, code), need
    undefined_names = [sys.executable, "-m", "ruff", "check", "--isolated", "--select=F821", "-"]
    assert subprocess.run(undefined_names, input=code, encoding="utf-8").returncode == 0
