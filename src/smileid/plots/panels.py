"""How a figure's panels are laid out and written as HTML, the same in JupyterLab and in the built site."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import pandas as pd
import plotly.graph_objects as go
import plotly.io
from IPython.display import display

from .pictures import Picture
from .theme import TEMPLATE, plain

Panel: TypeAlias = Picture | go.Figure | pd.DataFrame | str
Panels: TypeAlias = Panel | Sequence[Panel | Sequence[Panel]]
GAP = 12  # CSS pixels between panels
ROW = f"display:flex;flex-wrap:wrap;justify-content:center;gap:{GAP}px"
BREAK = "1 0 100%"


class Slot(NamedTuple):
    """A panel in its place: its CSS `flex`, and its HTML or, with a `chart_height`, its Plotly JSON."""

    flex: str
    content: str
    chart_height: int = 0
    text: str = ""  # what a reader without pictures, or a test, gets to see


def paragraph(text: str, style: str = "") -> str:
    """Plain text as an HTML block."""
    return f'<div class="mathjax_ignore" style="white-space:pre-line;{style}">{plain(text)}</div>'


def _slot(panel: Panel, neighbours: int, columns: int | None) -> Slot:
    share = f"calc(100% / {columns or min(neighbours, 6)} - {GAP}px)"
    if isinstance(panel, Picture):
        # On a phone, up to three pictures stay in one row, four make a square, and more wrap in fours.
        flex = f"0 1 min({panel.size}px, max({160 if neighbours == 4 else 76}px, {share}))"
        return Slot(f"0 1 {share}" if columns else flex, panel._repr_html_())
    if isinstance(panel, go.Figure):
        spec = panel.to_dict()
        height = spec["layout"].get("height", 300)
        spec["layout"].update(template=TEMPLATE, height=height, autosize=True)
        return Slot("1 1 280px", plotly.io.to_json(spec, validate=False), height)
    if isinstance(panel, pd.DataFrame):
        index = not isinstance(panel.index, pd.RangeIndex) or panel.index.name is not None
        table = panel.to_html(index=index, border=0, na_rep="")
        markup = f'<div class="mathjax_ignore jp-RenderedHTMLCommon" style="overflow-x:auto">{table}</div>'
        return Slot("0 1 auto", markup, text=panel.to_string(index=index))
    if isinstance(panel, str):
        return Slot(BREAK, paragraph(panel, "text-align:center;font-size:14px;line-height:1.5"), text=panel)
    raise TypeError(
        f"A panel is a Picture, a Plotly figure, a DataFrame or a string, not {type(panel).__name__}."
    )


def arrange(panels: Panels, columns: int | None) -> list[Slot]:
    """Flatten a panel, a row of panels or a list of rows. An empty slot of full width ends a row."""
    items = list(panels) if isinstance(panels, list | tuple) else [panels]
    nested = any(isinstance(item, list | tuple) for item in items)
    rows = [row if isinstance(row, list | tuple) else [row] for row in items] if nested else [items]
    slots = []
    for row in rows:
        neighbours = sum(not isinstance(panel, str) for panel in row) or 1
        slots += [*(_slot(panel, neighbours, columns) for panel in row), Slot(BREAK, "")]
    return slots[:-1]


def say(text: str) -> None:
    """Show a sentence that holds computed numbers, set like the prose around it.

    Examples
    --------
    >>> si.plots.say(f"The corner moves {6.04:.1f} px.")  # doctest: +ELLIPSIS
    {...'The corner moves 6.0 px.'...}
    """
    display({"text/html": f'<div class="smileid-say">{paragraph(text)}</div>', "text/plain": text}, raw=True)
