import base64
import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PIL import Image, ImageColor

from smileid import plots
from smileid.plots import theme

FACE = np.random.default_rng(0).random((96, 128))
MARKUP = '</script><img src=x onerror="alert(1)"> $x$ & <b>'


def pixels(picture):
    encoded = re.search(r'base64,([^"]+)', picture.drawing)[1]
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(encoded))).convert("RGB"))


def stored(figure):
    return json.loads(BeautifulSoup(figure.page(), "html.parser").script.string)


def test_a_picture_is_upright_and_keeps_its_levels():
    levels = np.array([[0, 0.2, 0.4], [0.6, 0.8, 1]])
    assert pixels(plots.picture(levels))[..., 0].tolist() == [[0, 51, 102], [153, 204, 255]]
    colour = np.array([[[255, 0, 0], [0, 0, 255]]], np.uint8)
    assert np.array_equal(pixels(plots.picture(colour)), colour)


def test_a_large_photo_is_sent_small_but_keeps_its_coordinates():
    picture = plots.picture(np.zeros((1500, 2000)))
    assert pixels(picture).shape[:2] == (480, 640)
    assert 'viewBox="-.5 -.5 2000 1500"' in picture._repr_html_()


def test_a_field_is_white_at_rest_and_takes_the_wheels_colour_at_its_limit():
    shown = pixels(plots.colour_field(np.array([[0, 2, 2j, -2, -9j]]), limit=2))[0]
    assert shown.tolist() == [[*ImageColor.getrgb(colour)] for colour in ["white", *theme.WHEEL[::2]]]


def test_directions_stay_apart_without_red_green_vision():
    # Viénot, Brettel and Mollon's projection for deuteranopes, on linear RGB.
    projection = np.array([[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]])
    linear = (np.array([ImageColor.getrgb(colour) for colour in theme.WHEEL[::2]]) / 255) ** 2.2
    seen = (linear @ projection.T).clip(0, 1) ** (1 / 2.2)
    gaps = np.linalg.norm(seen[:, None] - seen, axis=-1)[np.triu_indices(4, 1)]
    assert gaps.min() > 0.3


def test_an_arrow_runs_from_its_pixel_along_the_field():
    picture = plots.picture(np.zeros((8, 8))).arrows(np.full((8, 8), 3 - 2j), step=8)
    assert 'd="M4.0 4.0 7.0 2.0 ' in picture.drawing


def test_a_diverging_map_is_white_in_the_middle():
    shown = pixels(plots.scalar_map(np.array([[-1, 0, 4]]), diverging=True))[0]
    assert shown[1:].tolist() == [[247, 247, 247], [*ImageColor.getrgb(theme.DIVERGING[-1])]]


@pytest.mark.parametrize("draw", [plots.picture, plots.scalar_map, lambda x: plots.colour_field(x + 0j)])
def test_a_stack_is_refused(draw):
    with pytest.raises(ValueError, match="Select one sample"):
        draw(np.zeros((5, 8, 8)))


def test_bars_span_their_intervals():
    table = pd.DataFrame({"name": ["007", "1"], "rate": [5, 7], "low": [4, 2], "high": [9, 8]})
    figure = plots.bars(table, "name", "rate", interval=("low", "high"))
    whiskers = figure.data[0].error_x
    assert (list(whiskers.arrayminus), list(whiskers.array)) == ([1, 5], [4, 1])
    assert figure.layout.yaxis.type == "category"  # or "007" would be read as a number


@pytest.mark.parametrize(
    ("values", "start", "names", "at"),
    [
        (np.arange(0, 0.4, 0.1), 0.3, ["0", "0.1", "0.2", "0.3"], 3),
        (np.float32([0.1, 2]), 2, ["0.1", "2"], 1),
        ([-1e-17, 12345], None, ["0", "12345"], 0),
        ({"1.0": FACE, "007": FACE}, "007", ["1.0", "007"], 1),
    ],
)
def test_a_slider_names_its_values(values, start, names, at):
    control = plots.slider(values, "Label", start)
    assert (control.names, control.start) == (names, at)


def test_a_slider_refuses_a_start_that_it_lacks():
    with pytest.raises(ValueError, match="cannot start at 5"):
        plots.slider([1, 2], "Label", start=5)


def test_the_page_holds_every_state_and_each_picture_once():
    figure = plots.explore(
        lambda x, y: [plots.picture(FACE).points([x, y]), f"{x} {y}"],
        x=plots.slider(range(3), "x"),
        y=plots.slider(range(4), "y"),
    )
    data = stored(figure)
    for state, at in zip(data["states"], np.ndindex(3, 4), strict=True):
        contents = ["".join(data["pieces"][piece] for piece in data["panels"][panel][2:]) for panel in state]
        assert contents == [slot.content for slot in figure.slots(at)]
    assert figure.page().count("base64") == 1


def test_too_many_states_are_refused_before_any_is_drawn():
    with pytest.raises(ValueError, match="fewer values"):
        plots.explore(None, x=plots.slider(range(401), "x")).page()


def test_a_live_slider_redraws():
    def show(count):
        return [plots.curves({"a": ([0, 1], [0, count])}), *[plots.picture(FACE, f"of {count}")] * count]

    panels, control, _ = plots.explore(show, count=plots.slider([1, 2], "Count")).widget().children
    control.value = 1
    assert ["of 2" in slot.content for slot in panels.slots] == [False, True, True]
    assert panels.plotly_config["showSendToCloud"] is False


def test_users_text_stays_text():
    table = pd.DataFrame({MARKUP: [MARKUP], "value": [1]})
    panels = [plots.picture(FACE, MARKUP), plots.scalar_map(FACE, unit=MARKUP), table, MARKUP]
    figure = plots.explore(lambda x: panels, x=plots.slider([MARKUP], MARKUP), caption=MARKUP, alt=MARKUP)
    for markup in [figure.page(), *(slot.content for slot in figure.slots([0]))]:
        parsed = BeautifulSoup(markup, "html.parser")
        assert MARKUP in parsed.get_text()
        assert not parsed.select("b, [onerror]")
    for chart in plots.curves({MARKUP: ([0], [0])}, MARKUP, title=MARKUP), plots.bars(table, MARKUP, "value"):
        assert not re.search(r"<b>|\$", str(chart.to_dict()))
