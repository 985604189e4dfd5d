"""Figures and their controls: live ipywidgets in JupyterLab, and every state computed ahead in the site."""

import html
import itertools
import json
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import ipywidgets
from IPython.display import display

from .live import LivePanels
from .panels import ROW, Panels, Slot, arrange, paragraph
from .theme import CONFIG

MOST_STATES = 400
# Pictures, paths and arrays: the parts of a panel that are worth storing only once.
LONG_VALUE = re.compile(r'("[^"]{80,}"|\[[^\[\]{}]{80,}\])')


class Slider(NamedTuple):
    """The values that one control steps through, the text shown for each, and the position it starts at."""

    label: str
    values: list[Any]
    names: list[str]
    start: int


def slider(values: Iterable[Any] | Mapping[str, Any], label: str, start: Any = None) -> Slider:
    """A control for `explore`. A mapping gives each value a name, and then `start` is a name too.

    Examples
    --------
    >>> si.plots.slider(np.linspace(0, 1, 5), "Smile", start=0.75).start
    3
    """
    keys = list(values)

    def name(key: Any) -> str:
        return (
            f"{round(float(key), 10) + 0:.4g}" if hasattr(key, "as_integer_ratio") and key % 1 else f"{key}"
        )

    names = [name(key) if isinstance(key, str) else name(key).removesuffix(".0") for key in keys]
    if not keys:
        raise ValueError(f"The slider {label!r} needs at least one value.")
    at = [i for i, key in enumerate(keys) if start is None or key == start or name(key) == name(start)]
    if not at:
        raise ValueError(f"The slider {label!r} cannot start at {start!r}. Choose one of {names}.")
    return Slider(label, list(values.values()) if isinstance(values, Mapping) else keys, names, at[0])


class Figure:
    """What `figure` and `explore` return. A notebook shows it when it is a cell's last expression."""

    def __init__(
        self,
        draw: Callable[..., Panels],
        sliders: dict[str, Slider],
        caption: str,
        alt: str,
        columns: int | None,
    ) -> None:
        self.draw, self.sliders, self.caption, self.alt, self.columns = draw, sliders, caption, alt, columns

    def slots(self, positions: Iterable[int]) -> list[Slot]:
        """The panels with each slider at the given position."""
        chosen = {name: s.values[at] for (name, s), at in zip(self.sliders.items(), positions, strict=True)}
        return arrange(self.draw(**chosen), self.columns)

    def widget(self) -> ipywidgets.VBox:
        """The live figure. It calls `draw` whenever a slider moves."""
        controls = [
            ipywidgets.SelectionSlider(
                options=[(name, at) for at, name in enumerate(s.names)],
                value=s.start,
                description=s.label,
                style={"description_width": "150px"},
                layout={"width": "min(100%, 620px)", "margin": "2px auto"},
            )
            for s in self.sliders.values()
        ]
        panels = LivePanels(alt=self.alt)

        def redraw(_change: object = None) -> None:
            panels.show(self.slots(control.value for control in controls))

        def follow_drag(_panels: LivePanels, stops: list[int], _buffers: object) -> None:
            for control, at in zip(controls, stops, strict=False):
                control.value = at

        redraw()
        panels.on_msg(follow_drag)
        for control in controls:
            control.observe(redraw, "value")
        caption = ipywidgets.HTML(paragraph(self.caption, "opacity:0.75;line-height:1.4"))
        return ipywidgets.VBox([panels, *controls, caption], layout={"max_width": "820px"})

    def page(self) -> str:
        """The figure as HTML that holds every state. The site's figures.js shows the one that is chosen."""
        steps = [range(len(control.values)) for control in self.sliders.values()]
        if math.prod(map(len, steps)) > MOST_STATES:
            raise ValueError(f"These sliders have over {MOST_STATES} combinations. Give them fewer values.")
        pieces: dict[str, int] = {}
        panels: dict[tuple[Any, ...], int] = {}

        def store(slot: Slot) -> int:
            parts = (pieces.setdefault(part, len(pieces)) for part in LONG_VALUE.split(slot.content))
            return panels.setdefault((slot.flex, slot.chart_height, *parts), len(panels))

        states = [[store(slot) for slot in self.slots(at)] for at in itertools.product(*steps)]
        names = [control.names for control in self.sliders.values()]
        data = {"states": states, "panels": [*panels], "pieces": [*pieces], "names": names, "config": CONFIG}
        script = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
        controls = "".join(
            f'<label><span>{html.escape(s.label)}</span><input type="range" autocomplete="off" '
            f'max="{len(s.values) - 1}" value="{s.start}"><output></output></label>'
            for s in self.sliders.values()
        )
        return (
            f'<figure class="smileid-figure mathjax_ignore"><div class="panels" style="{ROW}" role="group" '
            f'aria-label="{html.escape(self.alt)}"></div><div class="controls">{controls}</div>'
            f"<figcaption>{html.escape(self.caption)}</figcaption>"
            f'<script type="application/json">{script}</script></figure>'
        )

    def _ipython_display_(self) -> None:
        if os.environ.get("SMILEID_STATIC_FIGURES"):  # set while the site is built
            display({"text/html": self.page()}, raw=True)
        else:
            widget = self.widget()
            lines = [
                f"Figure: {self.caption}",
                *(slot.text for slot in widget.children[0].slots if slot.text),
            ]
            display({**widget._repr_mimebundle_(), "text/plain": "\n".join(lines)}, raw=True)


def figure(panels: Panels, *, caption: str = "", alt: str = "", columns: int | None = None) -> Figure:
    """A figure without controls: one panel, a list of panels, or a list of rows.

    A panel is a `Picture`, a Plotly figure, a DataFrame or a line of text. Rows wrap on a narrow page unless
    `columns` fixes the number of pictures across. `alt` says what there is to see, for those who cannot.

    Examples
    --------
    >>> faces = [si.plots.picture(np.eye(64), name) for name in ("Neutral", "Apex")]
    >>> "Two diagonals" in si.plots.figure(faces, caption="Simulated.", alt="Two diagonals").page()
    True
    """
    return Figure(lambda: panels, {}, caption, alt, columns)


def explore(
    make_figure: Callable[..., Panels],
    *,
    caption: str = "",
    alt: str = "",
    columns: int | None = None,
    **sliders: Slider,
) -> Figure:
    """A figure with a slider for each argument of `make_figure`, which returns panels as `figure` takes them.

    See "A smile in five minutes".

    Examples
    --------
    >>> def dimmed(level):
    ...     return si.plots.picture(level * np.eye(64))
    >>> shown = si.plots.explore(dimmed, level=si.plots.slider([0.5, 1], "Brightness"))
    >>> shown.slots([0]) == shown.slots([1])
    False
    """
    return Figure(make_figure, sliders, caption, alt, columns)
