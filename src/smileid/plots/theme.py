"""One look for every figure: colours that survive colour blindness, on a light or a dark page."""

import html

import plotly.io

# Okabe and Ito's palette, without its black and yellow, which vanish on one page or the other.
BLUE, RED, GREEN, PINK, ORANGE, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
GREY, FAINT = "#7a7f88", "rgba(128,128,128,0.2)"
YELLOW = "#f0e442"  # for marks on top of a face
COLOURS = [BLUE, RED, GREEN, PINK, ORANGE, SKY, GREY]
SYMBOLS = ["circle", "square", "diamond", "triangle-up", "x"]

SEQUENTIAL = ["#000004", "#3b0f70", "#8c2981", "#de4968", "#fe9f6d", "#fcfdbf"]
DIVERGING = ["#2166ac", "#67a9cf", "#f7f7f7", "#ef8a62", "#b2182b"]
# Clockwise from rightward. Blue against orange tells left from right, and dark against light tells up from
# down, so no direction rests on red against green.
WHEEL = ["#ee9500", "#c9c22b", "#62cf9b", "#22aed1", "#1769d6", "#4436ad", "#86176e", "#cf3f27"]

_AXIS = {
    "automargin": True,
    "gridcolor": FAINT,
    "linecolor": GREY,
    "zeroline": False,
    "title": {"standoff": 8},
}
TEMPLATE = {
    "layout": {
        "colorway": COLOURS,
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": GREY},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 10, "r": 10, "t": 28, "b": 10},
        "title": {"font": {"size": 13}, "x": 0.5},
        "legend": {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "x": 0},
        "hoverlabel": {"bgcolor": "#30343b", "font": {"color": "#ffffff"}},
        "dragmode": False,  # a finger on a chart should scroll the page
        "xaxis": {**_AXIS, "showline": True},
        "yaxis": {**_AXIS, "ticklabelstandoff": 4},
    }
}

# Plotly's toolbar would offer to upload the figure, and these figures describe faces.
CONFIG = {"showSendToCloud": False, "displayModeBar": False, "typesetMath": False}
plotly.io.renderers["plotly_mimetype"].config["showSendToCloud"] = False


def plain(text: object) -> str:
    """Escape text so that neither a browser, Plotly nor MathJax reads markup into it."""
    return html.escape(str(text), quote=False).replace("$", "&#36;")
