"""A recording's smile curve, with the episodes found in it."""

import pandas as pd
import plotly.graph_objects as go
import xarray as xr

from .charts import curves
from .theme import FAINT, GREEN, GREY, RED


def episode_curve(
    curve: xr.DataArray, episodes: pd.DataFrame, *, time: float | None = None, threshold: float | None = None
) -> go.Figure:
    """Draw `smile_curve`, shade the rows of `find_episodes`, and mark their neutral and apex frames.

    `time` and `threshold` each add a dotted rule. See the chapter "Faces, alignment and episodes".

    Examples
    --------
    >>> curve = xr.DataArray([0, 0.05, 0], {"time": [0, 1, 2], "frame": ("time", [0, 25, 50])}, "time")
    >>> episodes = pd.DataFrame({"start": [0], "end": [2], "neutral_frame": [0], "apex_frame": [25]})
    >>> si.plots.episode_curve(curve, episodes).data[2].x.tolist()
    [1.0]
    """
    top = 1.15 * max(float(curve.max()), threshold or 0, 0.03)
    axes = {"x_range": curve.time.values[[0, -1]].tolist(), "y_range": (-top / 20, top)}
    figure = curves({"Smile": (curve.time, curve)}, "Time (s)", "Strength (eye distances)", mark=time, **axes)
    for name, colour, symbol in (("Neutral", GREEN, "circle"), ("Apex", RED, "diamond")):
        chosen = curve[curve.frame.isin(episodes[f"{name.lower()}_frame"].to_numpy())]
        marker = {"color": colour, "symbol": symbol, "size": 10}
        figure.add_scatter(
            x=1.0 * chosen.time.values, y=chosen.values, name=name, mode="markers", marker=marker
        )
    shade = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "fillcolor": FAINT, "line": {"width": 0}}
    shapes = [{**shade, "x0": start, "x1": end} for start, end in episodes[["start", "end"]].to_numpy()]
    if threshold is not None:
        rule = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "line": {"color": GREY, "dash": "dot"}}
        shapes.append({**rule, "y0": threshold, "y1": threshold})
    figure.layout.shapes += tuple(shapes)
    return figure
