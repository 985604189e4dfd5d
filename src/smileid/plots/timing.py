"""Figures for the chapter "Timing and fusion"."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go
import xarray as xr

from .charts import curves
from .theme import BLUE, FAINT, RED


def smile_course(tracked: xr.Dataset, **options: Any) -> go.Figure:
    """One smile's strength from `track_smile`, with its fitted phases. Options go to `curves`.

    See "Timing and fusion".

    Examples
    --------
    >>> clip = si.datasets.simulate_clips(1, 1, variation=si.datasets.Variation(head_motion=0), frame_rate=8)
    >>> [label.text for label in si.plots.smile_course(si.track_smile(clip.frames[0])).layout.annotations]
    ['onset', 'apex', 'offset']
    """
    moments = tracked["moments"].values.round(3)
    lines: dict = {
        "measured": (tracked["time"], tracked["strength"].round(3)),
        "fitted": (moments, [0, 1, 1, 0]),
    }
    figure = curves(lines, "Time (s)", "Strength", **{"y_range": (-0.15, 1.3), **options})
    figure.add_shape(type="rect", x0=moments[1], x1=moments[2], y0=0, y1=1, fillcolor=FAINT, line_width=0)
    for name, middle in zip(["onset", "apex", "offset"], (moments[:-1] + moments[1:]) / 2, strict=True):
        figure.add_annotation(x=middle, y=1.18, text=name, showarrow=False)
    return figure


def score_plane(x: pd.DataFrame, y: pd.DataFrame, x_title: str, y_title: str, **options: Any) -> go.Figure:
    """Two tables of the same claims, one score against the other, with up to 400 claims of each kind.

    See "Timing and fusion".

    Examples
    --------
    >>> claims = pd.DataFrame({"genuine": [True, False], "score": [0.9, 0.4]})
    >>> [cloud.name for cloud in si.plots.score_plane(claims, claims, "Motion", "Timing").data]
    ['impostor', 'genuine']
    """
    shuffled = x.assign(other=y["score"]).sample(frac=1, random_state=0).round(3)
    kinds = {"impostor": shuffled[~shuffled["genuine"]][:400], "genuine": shuffled[shuffled["genuine"]][:400]}
    clouds = {name: (claims["score"], claims["other"]) for name, claims in kinds.items()}
    figure = curves(clouds, x_title, y_title, mode="markers", **options)
    for cloud, colour, symbol in zip(figure.data, (RED, BLUE), ("x", "circle"), strict=True):
        cloud.marker = {"color": colour, "symbol": symbol, "size": 5, "opacity": 0.6}
    return figure
