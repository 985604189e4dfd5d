"""Plotly charts in the book's theme. Each is an ordinary `go.Figure`, which takes further traces."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from .theme import GREY, SYMBOLS, TEMPLATE, plain


def chart(
    x_title: str = "",
    y_title: str = "",
    *,
    title: str = "",
    x_range: Sequence[float] | None = None,
    y_range: Sequence[float] | None = None,
    log_x: bool = False,
    log_y: bool = False,
    height: int = 300,
) -> go.Figure:
    """Empty axes. Ranges are in the data's units, also on a log axis; fix them wherever a control moves.

    Examples
    --------
    >>> si.plots.chart("Score", "Claims").add_histogram(x=[0.1, 0.2]).layout.xaxis.title.text
    'Score'
    """

    def axis(name: str, limits: Sequence[float] | None, log: bool) -> dict[str, Any]:
        span = None if limits is None else list(np.log10(limits) if log else limits)
        return {"title": {"text": plain(name)}, "range": span, **({"type": "log"} if log else {})}

    axes = {"xaxis": axis(x_title, x_range, log_x), "yaxis": axis(y_title, y_range, log_y)}
    return go.Figure(layout={"template": TEMPLATE, "title": {"text": plain(title)}, "height": height, **axes})


def curves(
    lines: Mapping[str, tuple[ArrayLike, ArrayLike]],
    x_title: str = "",
    y_title: str = "",
    *,
    mode: str = "lines",
    mark: float | None = None,
    **axes: Any,
) -> go.Figure:
    """Named `(x, y)` curves, or with `mode="markers"` clouds of points. `mark` draws a rule at one x.

    Further keywords go to `chart`.

    Examples
    --------
    >>> si.plots.curves({"cost": ([0, 1, 2], [9, 4, 3])}, "Step", "Cost", mark=1).data[0].name
    'cost'
    """
    figure = chart(x_title, y_title, **axes)
    for (name, (x, y)), symbol in zip(lines.items(), cycle(SYMBOLS)):
        figure.add_scatter(
            x=np.asarray(x), y=np.asarray(y), name=plain(name), mode=mode, marker_symbol=symbol
        )
    if mark is not None:
        rule = {"color": GREY, "dash": "dot", "width": 1.5}
        figure.add_shape(type="line", x0=mark, x1=mark, y0=0, y1=1, yref="paper", line=rule)
    return figure


def bars(
    table: pd.DataFrame,
    label: str,
    value: str,
    *,
    interval: tuple[str, str] | None = None,
    group: str | None = None,
    x_title: str | None = None,
    **axes: Any,
) -> go.Figure:
    """A horizontal bar for each row of a table. The arguments name its columns.

    `interval` names the lower and upper ends, and `group` colours the bars. Further keywords go to `chart`.

    Examples
    --------
    >>> rates = pd.DataFrame({"method": ["a", "b"], "eer": [6, 3], "low": [4, 2], "high": [9, 5]})
    >>> si.plots.bars(rates, "method", "eer", interval=("low", "high")).data[0].error_x.array.tolist()
    [3, 2]
    """
    axes.setdefault("height", 110 + (18 if group else 28) * len(table))
    figure = chart(value if x_title is None else x_title, **axes)
    for name, rows in table.groupby(group, sort=False) if group else [(value, table)]:
        whiskers = None
        if interval:
            below, above = rows[value] - rows[interval[0]], rows[interval[1]] - rows[value]
            whiskers = {"array": above, "arrayminus": below, "color": GREY, "thickness": 1.5, "width": 3}
        labels = [plain(text) for text in rows[label]]
        figure.add_bar(x=rows[value], y=labels, name=plain(name), orientation="h", error_x=whiskers)
    figure.update_traces(marker_opacity=0.8)  # so that a whisker shows through its bar
    return figure.update_layout(yaxis={"type": "category", "autorange": "reversed"})
