"""Figures for the chapters "Robust optical flow" and "Is it really motion?"."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..fields import Array, as_field, magnitude
from .charts import bars
from .panels import Panel
from .pictures import colour_field, scalar_map
from .theme import GREY


def flow_errors(flow: Array, truth: Array, *, limit: float) -> list[Panel]:
    """A true flow, a measured one and the distance between them. See "Robust optical flow".

    Examples
    --------
    >>> si.plots.flow_errors(np.ones((2, 8, 8)), np.zeros((2, 8, 8)), limit=2)[-1]
    Picture('Endpoint error: mean 1.41 px')
    """
    error = magnitude(as_field(flow) - as_field(truth))
    return [
        colour_field(truth, "True flow", limit=limit),
        colour_field(flow, "Measured flow", limit=limit),
        scalar_map(
            error, f"Endpoint error: mean {float(error.mean()):.2f} px", limits=(0, limit / 2), unit="px"
        ),
    ]


def control_bars(controls: pd.DataFrame) -> go.Figure:
    """The error rates of `motion_controls` with their intervals, and a rule at guessing.

    See "Is it really motion?".

    Examples
    --------
    >>> controls = pd.DataFrame({"eer": 0.1, "low": 0.05, "high": 0.2}, ["smiles"])
    >>> si.plots.control_bars(controls).data[0].x.tolist()
    [10.0]
    """
    percent = (100 * controls[["eer", "low", "high"]].dropna()).round(1).reset_index(names="control")
    reach = float(np.max(percent["high"].to_numpy(), initial=60))
    figure = bars(percent, "control", "eer", interval=("low", "high"), x_title="EER (%)", x_range=(0, reach))
    rule = {"color": GREY, "dash": "dot", "width": 1.5}
    figure.add_annotation(x=50, y=1, yref="paper", yanchor="bottom", text="guessing", showarrow=False)
    return figure.add_shape(type="line", x0=50, x1=50, y0=0, y1=1, yref="paper", line=rule)
