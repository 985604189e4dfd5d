"""How long each control takes to redraw, in a real JupyterLab in headless Chromium.

Every chapter is run, so this takes several minutes; name chapters after the command to time only those. Each
slider is stepped four times by its arrow keys. The clock runs from the key press to the last change that the
step makes to its figure, so it covers the kernel, the messages and the drawing. A slider counts
with its median.
"""

import statistics
import sys

import pandas as pd

from book.browser import ROOT, chromium, jupyterlab, run_chapter

from . import harness

STEP = """(handle) => new Promise((done) => {
    const panels = handle.closest(".widget-vbox").querySelector(".panels");
    const key = +handle.ariaValueNow < +handle.ariaValueMax ? "ArrowRight" : "ArrowLeft";
    let last = null, timer = setTimeout(finish, 3000);
    const observer = new MutationObserver(() => {
        last = performance.now() - start;
        clearTimeout(timer);
        timer = setTimeout(finish, 400);
    });
    function finish() { observer.disconnect(); done(last); }
    observer.observe(panels, { childList: true, attributes: true, subtree: true });
    const start = performance.now();
    handle.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
})"""


def by_chapter(sliders: pd.DataFrame) -> pd.DataFrame:
    columns = {"sliders": "size", "median (ms)": "median", "slowest (ms)": "max"}
    return sliders.groupby("chapter").ms.agg(**columns).round().astype(int).reset_index()


def main(chapters: list[str] | None = None) -> None:
    rows = []
    with jupyterlab() as lab, chromium() as browser:
        for chapter in chapters or sorted(path.stem for path in ROOT.glob("notebooks/*.py")):
            with run_chapter(browser, lab, chapter) as (page, _):
                page.wait_for_timeout(2000)
                for slider in page.locator(".widget-slider").all():
                    steps = [slider.locator(".noUi-handle").first.evaluate(STEP) for _ in range(4)]
                    if times := [time for time in steps if time is not None]:
                        label = slider.locator(".widget-label").inner_text()
                        rows.append(
                            {"chapter": chapter, "control": label, "ms": round(statistics.median(times))}
                        )
    harness.report("controls", by_chapter(pd.DataFrame(rows)))


if __name__ == "__main__":
    main(sys.argv[1:])
