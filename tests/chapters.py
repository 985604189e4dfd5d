"""A pytest plugin that runs each chapter through nbval, compares its text and moves its controls.

nbval reads only `.ipynb` files with stored outputs. Chapters store none, so the text that each cell should
print is kept in tests/expected, and `--write-expected` rewrites it.
"""

import re
from collections import defaultdict

import jupytext
import pytest
from nbformat.v4 import new_code_cell, new_output
from nbval.plugin import IPyNbCell, IPyNbFile

from book.extensions.needs import ADVICE, share_data_folder, unmet_needs

WIDGET = "application/vnd.jupyter.widget-view+json"
NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")
MOVE_CONTROLS = """
def _move(widget):
    import ipywidgets
    if isinstance(widget, str):  # a closed widget, such as a finished progress bar, stays a string
        widget = ipywidgets.widget_serialization["from_json"]("IPY_MODEL_" + widget, None)
    for child in getattr(widget, "children", ()):
        _move(child)
    if getattr(widget, "options", None):
        start, last = widget.index, len(widget.options) - 1
        for widget.index in (0, last // 2, last, start):
            pass
    elif isinstance(widget, (ipywidgets.IntSlider, ipywidgets.FloatSlider)):
        for widget.value in (widget.min, widget.max, widget.value):
            pass
    elif isinstance(widget, (ipywidgets.Checkbox, ipywidgets.ToggleButton)):
        for widget.value in (not widget.value, widget.value):
            pass
for _model in {models}:
    _move(_model)
"""


def pytest_addoption(parser):
    parser.addoption(
        "--write-expected", action="store_true", help="store the chapters' outputs as the right ones"
    )


def pytest_configure(config):
    share_data_folder()
    config.option.nbval_current_env = True
    config.option.nbval_cell_timeout = 600


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path, parent):
    collectors = yield
    if file_path.suffix == ".py" and file_path.parent.name == "notebooks":
        return [Chapter.from_parent(parent, path=file_path)]  # and never import it as a module
    return collectors


def visible_text(outputs):
    """What a cell printed or showed as text, without warnings and progress bars."""
    parts = []
    for output in outputs:
        text = output.get("data", {}).get("text/plain", "")
        if output.output_type == "stream" and output.name == "stdout":
            parts.append(output.text)
        elif WIDGET not in output.get("data", {}) or text.startswith("Figure:"):
            parts.append(text)
    return "\n".join(line.rstrip() for part in parts for line in part.splitlines() if line.strip())


def roughly_equal(text, expected):
    """Whether two texts have the same words, and numbers within a quarter or three of their last digit."""
    (words, numbers), (right_words, right_numbers) = (
        (NUMBER.sub(" ", each).split(), NUMBER.findall(each)) for each in (text, expected)
    )
    return (words, len(numbers)) == (right_words, len(right_numbers)) and all(
        float(number) == pytest.approx(float(right), rel=0.25, abs=3.01 * 0.1 ** len(right.partition(".")[2]))
        for number, right in zip(numbers, right_numbers, strict=True)
    )


class Chapter(IPyNbFile):
    def collect(self):
        self.nb = jupytext.read(self.path)
        self.store = self.path.parents[1] / "tests" / "expected" / f"{self.path.stem}.txt"
        stored = self.store.read_text("utf-8") if self.store.exists() else ""
        _, *parts = re.split(r"^--- cell (\d+)\n", stored, flags=re.MULTILINE)
        self.expected = {int(at): text.rstrip() for at, text in zip(parts[::2], parts[1::2], strict=True)}
        cells = [(cell, unmet) for cell, unmet in unmet_needs(self.nb.cells) if cell.cell_type == "code"]
        self.expected = {at: self.expected.get(at, "") for at in range(len(cells))}
        for at, (cell, unmet) in enumerate(cells):
            cell.execution_count = at + 1  # nbval compares nothing in a cell that has no count
            cell.outputs = [new_output("stream", text=self.expected[at])]
            tags = cell.metadata.get("tags", [])
            options = defaultdict(bool, check="nbval-ignore-output" not in tags)
            options["check_exception"] = "raises-exception" in tags
            item = Cell.from_parent(self, name=f"cell {at}", cell_num=at, cell=cell, options=options)
            if unmet:
                item.add_marker(pytest.mark.skip(reason=f"needs {ADVICE[unmet[0]]}"))
            yield item

    def teardown(self):
        super().teardown()
        if self.config.option.write_expected:
            self.store.parent.mkdir(parents=True, exist_ok=True)
            entries = [f"--- cell {at}\n{text}\n" for at, text in self.expected.items() if text]
            self.store.write_text("".join(entries), "utf-8")


class Cell(IPyNbCell):
    def compare_outputs(self, test, ref, skip_compare=None):
        text = visible_text(test)
        if self.config.option.write_expected:
            self.parent.expected[self.cell_num] = text
            return True
        if "rough" in self.cell.metadata.get("tags", []) and roughly_equal(text, ref[0].text):
            return True
        return super().compare_outputs([new_output("stream", text=text)], ref)

    def runtest(self):
        self.output_timeout = 60
        super().runtest()
        models = [out.data[WIDGET]["model_id"] for out in self.test_outputs if WIDGET in out.get("data", {})]
        if models:
            self.cell, self.options = new_code_cell(MOVE_CONTROLS.format(models=models)), defaultdict(bool)
            super().runtest()
