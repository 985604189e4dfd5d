"""Figures of the verification protocol. The chapter "The verification protocol" uses them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import ndtri

from .charts import chart, curves
from .theme import BLUE, GREY, RED, plain


def score_heaps(claims: pd.DataFrame, threshold: float) -> list[go.Figure | str]:
    """Histograms of genuine and impostor scores, with the errors that `threshold` makes.

    Examples
    --------
    >>> si.plots.score_heaps(pd.DataFrame({"genuine": [True, False], "score": [0.9, 0.4]}), 0.5)[1]
    'Impostors accepted: 0 of 1 (0.0%). Genuine claims rejected: 0 of 1 (0.0%).'
    """
    genuine, impostor = (claims["score"][claims["genuine"] == kind].to_numpy() for kind in (True, False))
    edges = np.histogram_bin_edges(claims["score"], 40)
    heaps = {
        name: (
            ((edges[1:] + edges[:-1]) / 2).round(3),
            (100 * np.histogram(scores, edges)[0] / len(scores)).round(2),
        )
        for name, scores in {"Genuine": genuine, "Impostor": impostor}.items()
    }
    figure = curves(heaps, "Score", "Claims (%)", mark=threshold).update_traces(
        fill="tozeroy", line_shape="hvh"
    )
    accepted, rejected = (
        f"{errors.sum():,} of {len(errors):,} ({errors.mean():.1%})"
        for errors in (impostor >= threshold, genuine < threshold)
    )
    return [figure, f"Impostors accepted: {accepted}. Genuine claims rejected: {rejected}."]


def error_tradeoff(tables: Mapping[str, pd.DataFrame], det: bool = False) -> go.Figure:
    """The ROC curves of named `error_curve` tables, or with `det=True` their DET curves.

    Examples
    --------
    >>> curve = si.error_curve(pd.DataFrame({"genuine": [True, False], "score": [0.9, 0.4]}))
    >>> si.plots.error_tradeoff({"PCA": curve}, det=True).data[0].name
    'PCA'
    """
    ticks = np.array([0.1, 1, 5, 20, 50] if det else [0, 10, 20, 30, 40, 50])

    def place(rates: np.ndarray) -> np.ndarray:
        return (ndtri(np.clip(rates, 1e-6, 1 - 1e-6)) if det else rates).round(4)

    lines = {}
    for name, table in tables.items():
        far, frr = table["far"].to_numpy(), table["frr"].to_numpy()
        along = ndtri(np.clip(frr, 1e-4, 0.9999)) - ndtri(np.clip(far, 1e-4, 0.9999))
        shown = np.unique((20 * along).round(), return_index=True)[1]  # a few hundred evenly spread points
        lines[name] = place(far[shown]), place(frr[shown])
    ends = place(ticks[[0, -1]] / 100)
    figure = curves(lines, "False accepts (%)", "False rejects (%)", x_range=ends, y_range=ends, height=360)
    figure.add_shape(
        type="line",
        x0=ends[0],
        y0=ends[0],
        x1=ends[1],
        y1=ends[1],
        line={"color": GREY, "dash": "dot", "width": 1},
    )
    axis = {"tickvals": place(ticks / 100), "ticktext": [f"{tick:g}" for tick in ticks]}
    return figure.update_layout(xaxis=axis, yaxis=axis, hovermode=False)


def protocol_grid(claims: pd.DataFrame, fold: int, rotation: int) -> go.Figure:
    """Who trains, who claims to be themselves and who is the impostor, in one fit of a table of claims.

    Examples
    --------
    >>> fields = si.datasets.simulate_smiles(n_people=3, n_episodes=15, images=False).field
    >>> grid = si.plots.protocol_grid(si.verification_scores(fields, si.PCA(2)), fold=0, rotation=1)
    >>> [len(trace.x) for trace in grid.data]
    [8, 2, 1, 4]
    """
    cells = claims[["person", "fold"]].drop_duplicates().sort_values(["person", "fold"])
    absent = cells["person"].isin(claims["person"][(claims["rotation"] == rotation) & ~claims["genuine"]])
    tested = cells["fold"] == fold
    roles = {
        "Training": (~absent & ~tested, GREY, "square"),
        "Genuine claims": (~absent & tested, BLUE, "circle"),
        "Impostor claims": (absent & tested, RED, "diamond"),
        "Unused": (absent & ~tested, GREY, "square-open"),
    }
    figure = chart("Person", "Fold", height=280)
    for name, (chosen, colour, symbol) in roles.items():
        people, marker = (
            [plain(p) for p in cells["person"][chosen]],
            {"color": colour, "symbol": symbol, "size": 11},
        )
        figure.add_scatter(x=people, y=cells["fold"][chosen], name=name, mode="markers", marker=marker)
    return figure.update_xaxes(
        type="category", categoryorder="category ascending", showgrid=False
    ).update_yaxes(dtick=1, showgrid=False, zeroline=False)
