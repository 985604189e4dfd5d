"""Build the site, or one page of it: `python -m book.build [notebooks/NAME.py] [--out FOLDER]`."""

import argparse
import io
import os
import shutil
import sys
from pathlib import Path

from jupyter_book.sphinx import build_sphinx
from PIL import Image

from .extensions.needs import ROOT

VIEWS = {"wide": (1400, "light"), "narrow": (420, "dark")}
TILE = 2000  # pixels of page in one screenshot


def build(out, page=None, source=ROOT):
    """Run the chapters and write `out/html`. Return whether that went without a warning."""
    out = Path(out).resolve()
    for stale in ("html", ".doctrees", "jupyter_execute"):
        shutil.rmtree(out / stale, ignore_errors=True)
    out.mkdir(parents=True, exist_ok=True)
    settings = {"external_toc_path": str(source / "_toc.yml")}
    if page:
        (out / "_toc.yml").write_text(f"root: {page}\n")
        settings = {
            "external_toc_path": str(out / "_toc.yml"),
            "suppress_warnings": ["myst.xref_missing", "ref.doc"],
        }
    status = build_sphinx(
        source,
        out / "html",
        noconfig=True,
        path_config=source / "_config.yml",
        confoverrides={**settings, "latex_individualpages": False},
        warningiserror=True,
        keep_going=True,
        quiet=bool(page),
        jobs=1 if page else min(os.cpu_count() or 1, 4),
    )
    return status == 0


def screenshot(out, page):
    """Save the page wide and light, and narrow and dark, with its solutions unfolded."""
    from .browser import chromium, open_page, serve

    for old in out.glob(f"{Path(page).name}-*.png"):
        old.unlink()
    with serve(out / "html") as server, chromium() as browser:
        for view, (width, scheme) in VIEWS.items():
            with open_page(browser, server, f"{page}.html", width, scheme) as (tab, faults):
                tab.evaluate(
                    "document.querySelectorAll('details.solution').forEach(fold => fold.open = true)"
                )
                tab.wait_for_timeout(500)
                if tab.evaluate("document.documentElement.scrollWidth") > width:
                    faults.append(f"scrolls sideways at {width} px")
                whole = Image.open(io.BytesIO(tab.screenshot(full_page=True, animations="disabled")))
                for tile, top in enumerate(range(0, whole.height, TILE), 1):
                    path = out / f"{Path(page).name}-{view}-{tile}.png"
                    whole.crop((0, top, width, min(top + TILE, whole.height))).save(path, compress_level=1)
                    print(path)
                for fault in faults:
                    print("FAULT:", fault)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", nargs="?", type=Path, help="one chapter or page; by default the whole book")
    parser.add_argument("--out", type=Path, help="by default _build, or _build/preview for one page")
    parser.add_argument("--screenshots", action="store_true", help="also save pictures of that one page")
    arguments = parser.parse_args()
    page = arguments.page and arguments.page.resolve().relative_to(ROOT).with_suffix("").as_posix()
    out = arguments.out or ROOT / ("_build/preview" if page else "_build")
    clean = build(out, page)
    built = out / "html" / f"{page or 'index'}.html"
    if page and built.exists():
        print(f"{built.stat().st_size / 1e6:.2f} MB")
        if arguments.screenshots:
            screenshot(out, page)
    print(f"Open {built}" if clean else "The build failed; see the warnings above.")
    sys.exit(not clean)


if __name__ == "__main__":
    main()
