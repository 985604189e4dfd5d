"""The built site, as a reader's browser meets it."""

import subprocess
import sys
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import jupytext
import nbformat
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from sphinx_external_toc.parsing import parse_toc_yaml

import smileid as si
from book.browser import ROOT, drag_across, open_page, serve
from book.extensions.needs import unmet_needs

PAGES = list(parse_toc_yaml(ROOT / "_toc.yml"))
CHAPTERS = [page for page in PAGES if page.startswith("notebooks/")]

# Plotly invents new ids as it draws, so they do not count as a change.
STUCK_SLIDERS = """async () => {
    const stuck = [];
    for (const slider of document.querySelectorAll(".smileid-figure input")) {
        const seen = new Set(), start = slider.value;
        for (const value of [0, Math.floor(slider.max / 2), slider.max, start]) {
            slider.value = value;
            slider.dispatchEvent(new Event("input", { bubbles: true }));
            await new Promise(requestAnimationFrame);
            const panels = slider.closest("figure").querySelector(".panels");
            seen.add(panels.innerHTML.replace(/ (id|class|clip-path)="[^"]*"/g, ""));
        }
        if (seen.size < 2) stuck.push(slider.parentElement.textContent);
    }
    return stuck;
}"""
UNDRAWN = """async () => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    await Promise.all(all(".panels image").map((image) => image.decode()));
    return [
        ...all(".panels").filter((panels) => panels.offsetHeight < 15),
        ...all(".panels > div[style*=height]").filter((chart) => !chart.querySelector(".trace, .hm")),
        ...all(".math").filter((math) => !math.matches(":has(svg):not(:has([data-mjx-error]))")),
        ...all("mjx-container [fill=red]").map((unknownCommand) => unknownCommand.closest("p, .math")),
        ...all("article img").filter((image) => !image.naturalWidth),
    ].map((element) => element.outerHTML.slice(0, 200));
}"""


@pytest.fixture(scope="module")
def site(request, tmp_path_factory):
    if built := request.config.option.site:
        return Path(built).resolve()
    out = tmp_path_factory.mktemp("site")
    subprocess.run([sys.executable, "-m", "book.build", "--out", out], cwd=ROOT, check=True)
    return out / "html"


@pytest.fixture(scope="module")
def server(site):
    with serve(site) as address:
        yield address


@cache
def parsed(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


def test_every_chapter_is_in_the_contents():
    assert {f"notebooks/{path.stem}" for path in ROOT.glob("notebooks/*.py")} == set(CHAPTERS)


@pytest.mark.parametrize("name", PAGES)
def test_page_is_drawn_and_its_sliders_move(browser, server, name):
    with open_page(browser, server, f"{name}.html") as (page, faults):
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert page.evaluate(UNDRAWN) == []
        assert page.evaluate(STUCK_SLIDERS) == []
        assert page.locator(".modebar-btn").count() == 0
        numbers = [text.partition(")")[0] for text in page.locator(".eqno").all_text_contents()]
        assert numbers == [f"({number}" for number in range(1, len(numbers) + 1)]
        assert faults == []


@pytest.mark.parametrize("name", PAGES)
def test_page_fits_a_phone_in_the_dark(browser, server, name):
    with open_page(browser, server, f"{name}.html", width=420, scheme="dark") as (page, faults):
        assert page.evaluate("document.documentElement.dataset.theme") == "dark"
        assert page.evaluate("document.documentElement.scrollWidth") <= 420
        assert faults == []


@pytest.mark.parametrize("name", PAGES)
def test_page_is_light_and_its_links_resolve(site, name):
    path = site / f"{name}.html"
    assert path.stat().st_size < 3e6
    assert str(ROOT) not in parsed(path).article.get_text()
    for link in parsed(path).select("a[href]"):
        address = urlsplit(link["href"])
        if not address.scheme:
            target = (path.parent / unquote(address.path)).resolve() if address.path else path
            assert target.is_file(), link
            assert not address.fragment or parsed(target).find(id=unquote(address.fragment)), link


@pytest.mark.parametrize("name", CHAPTERS)
def test_chapter_follows_the_skeleton(site, name):
    article = parsed(site / f"{name}.html").article
    for figure in article.select(".smileid-figure"):
        assert figure.figcaption.text and figure.select_one(".panels")["aria-label"]
    if not any(unmet for _, unmet in unmet_needs(jupytext.read(ROOT / f"{name}.py").cells)):
        assert len(article.select(".smileid-figure input")) >= 2
    if name != "notebooks/index":
        assert [h.text.rstrip("#") for h in article.select("h2")][-2:] == ["What we learned", "Exercises"]
        assert len(article.select("details.solution")) >= 2
        numbers = [equation["id"] for equation in article.select("div.math[id]")]
        assert numbers and numbers == [f"equation-{at + 1}" for at in range(len(numbers))]


@pytest.mark.parametrize("name", CHAPTERS)
def test_download_is_the_notebook_that_the_chapter_tests_run(site, name):
    page = site / f"{name}.html"
    notebook = nbformat.read(page.parent / parsed(page).select_one("a[href$='.ipynb']")["href"], 4)
    nbformat.validate(notebook)
    assert notebook.metadata.kernelspec.name == "python3"
    assert [cell.source for cell in notebook.cells] == [
        c.source for c in jupytext.read(ROOT / f"{name}.py").cells
    ]


def test_the_reference_covers_every_public_name(site):
    reference = parsed(site / "book/api.html")
    for package in si, si.datasets, si.plots:
        for name in package.__all__:
            if callable(getattr(package, name)):
                assert reference.find(id=f"{package.__name__}.{name}").find_next("dd").p, name


def test_a_control_point_follows_the_mouse(browser, server):
    with open_page(browser, server, "notebooks/free_form_deformation.html") as (page, faults):
        drag_across(page, start=(95.5, 68), end=(75, 93))
        readouts = page.locator(".smileid-figure").first.locator("output")
        assert readouts.all_text_contents()[:2] == ["-12", "-8"]
        assert faults == []


def test_search_finds_a_term(browser, server):
    with open_page(browser, server, "search.html?q=Lorentzian") as (page, faults):
        expect(page.locator("#search-results a[href*=optical_flow]").first).to_be_visible(timeout=60_000)
        assert faults == []


def test_the_front_door_leads_to_the_landing_page_and_a_phone_gets_the_menu(browser, server):
    with open_page(browser, server, "notebooks/index.html", width=420) as (page, _):
        page.goto(server, wait_until="commit")
        page.wait_for_url("**/notebooks/index.html")
        page.locator(".bd-header-article .primary-toggle").click()
        page.locator(".bd-links a:visible", has_text="A smile in five minutes").click()
        page.wait_for_url("**/five_minutes.html")
