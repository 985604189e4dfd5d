"""The widget that shows panels in a notebook.

Plotly's own notebook renderer draws a chart from nothing, several times, at each change, and its
`FigureWidget` sends all of plotly.js with each figure. This one sends it once, and updates charts in place.
"""

from functools import cache
from pathlib import Path

import anywidget
import ipywidgets
import plotly.offline
import traitlets

from .panels import ROW, Slot
from .theme import CONFIG

RENDER = """
async function loadPlotly(model) {
  const library = await model.widget_manager.get_model(model.get("library"));
  await import(URL.createObjectURL(new Blob([library.get("value")], { type: "text/javascript" })));
}
export default {
  render({ model, el }) {
    const row = el.appendChild(document.createElement("div"));
    Object.assign(row, { className: "panels", role: "group", ariaLabel: model.get("alt") });
    row.style = model.get("row");
    async function draw() {
      if (model.get("library")) await (window.smileidPlotly ??= loadPlotly(model));
      showPanels(row, model.get("slots"), model.get("plotly_config"));
    }
    model.on("change:slots", draw);
    followDrags(row, (stops) => model.send(stops));
    draw();
  },
};
"""


@cache
def _plotly_library() -> ipywidgets.Text:
    """A widget that is never shown. It carries plotly.js to the browser, and again after a reload."""
    return ipywidgets.Text(plotly.offline.get_plotlyjs())


class LivePanels(anywidget.AnyWidget):
    """A row of panels that `show` replaces."""

    _esm = Path(__file__).with_name("panels.js").read_text("utf-8") + RENDER
    slots: traitlets.List[Slot] = traitlets.List().tag(sync=True)
    alt = traitlets.Unicode().tag(sync=True)
    library = traitlets.Unicode().tag(sync=True)
    row = traitlets.Unicode(f"{ROW};color:var(--jp-content-font-color1)").tag(sync=True)
    plotly_config = traitlets.Dict(CONFIG).tag(sync=True)

    def show(self, slots: list[Slot]) -> None:
        if any(slot.chart_height for slot in slots):
            self.library = _plotly_library().model_id
        self.slots = slots
