"""Chapters in a real JupyterLab, started by `make lab`."""

import pytest
from playwright.sync_api import expect

from book.browser import drag_across, jupyterlab, run_chapter

PATIENCE = 120_000  # milliseconds


@pytest.fixture(scope="module")
def lab():
    with jupyterlab() as running:
        yield running


def test_a_chapter_opens_as_a_notebook_runs_and_its_sliders_redraw(browser, lab):
    with run_chapter(browser, lab, "five_minutes") as (page, faults):
        expect(page.locator(".jp-OutputArea-output").get_by_text("LDA: EER")).to_be_visible(timeout=PATIENCE)
        assert (
            page.locator("[data-mime-type='application/vnd.jupyter.stderr']", has_text="Error").count() == 0
        )
        for label, drawn in {"Smile": "image >> nth=1", "Threshold": ".shapelayer path"}.items():
            slider = page.locator(".widget-slider", has_text=label)
            part = page.locator(".widget-vbox", has=slider).locator(drawn)
            name = "href" if label == "Smile" else "d"
            before = part.get_attribute(name)
            slider.locator(".noUi-handle").press("ArrowRight")
            expect(part).not_to_have_attribute(name, before, timeout=PATIENCE)
        assert page.locator(".modebar-btn").count() == 0
        assert faults == []


def test_a_control_point_follows_the_mouse(browser, lab):
    with run_chapter(browser, lab, "free_form_deformation") as (page, faults):
        expect(page.locator(".jp-InputArea-prompt", has_text="*")).to_have_count(0, timeout=PATIENCE)
        drag_across(page, start=(95.5, 68), end=(75, 93))
        for label, value in {"To the right": "-12", "Up (px)": "-8"}.items():
            readout = page.locator(".widget-slider", has_text=label).locator(".widget-readout")
            expect(readout).to_have_text(value, timeout=PATIENCE)
        assert faults == []


def test_an_uploaded_pair_of_photos_gives_a_field(browser, lab, real_data, dlib):
    london = real_data("london")
    photos = {"neutral.jpg": "neutral_front/001_03.jpg", "smile.jpg": "smiling_front/001_08.jpg"}
    with run_chapter(browser, lab, "own_recordings") as (page, faults):
        desk = page.locator(".smileid-desk")
        with page.expect_file_chooser() as chooser:
            desk.get_by_role("button", name="Upload").click()
        chooser.value.set_files(
            [
                {"name": name, "mimeType": "image/jpeg", "buffer": (london / path).read_bytes()}
                for name, path in photos.items()
            ]
        )
        expect(desk.get_by_alt_text("colour wheel")).to_be_visible(timeout=PATIENCE)
        expect(desk).to_contain_text("Residual")
        assert faults == []
