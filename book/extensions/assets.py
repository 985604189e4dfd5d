"""Serve every script from the site itself, and only to the pages that use it."""

import shutil
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

from docutils import nodes

SCRIPTS = {
    "plotly": "plotly/package_data/plotly.min.js",
    "sphinx-mathjax-offline": "sphinx-mathjax-offline/static/mathjax/tex-svg-full.js",
}


def choose_scripts(app, pagename, templatename, context, doctree):
    # sphinx-thebe is unused, and its script throws because Jupyter Book adds it twice.
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes}".lower()
    ]
    markup = "".join(raw.astext() for raw in doctree.findall(nodes.raw)) if doctree else ""
    if "smileid-figure" in markup:
        if "paper_bgcolor" in markup:
            app.add_js_file("plotly.min.js", loading_method="defer")
        app.add_js_file("panels.js", loading_method="defer")
        app.add_js_file("figures.js", loading_method="defer")


def copy_scripts(app):
    static = Path(app.outdir, "_static")
    static.mkdir(parents=True, exist_ok=True)
    for package, script in SCRIPTS.items():
        shutil.copy(distribution(package).locate_file(script), static)
    shutil.copy(files("smileid.plots") / "panels.js", static)
    redirect = f'<!doctype html><meta http-equiv="refresh" content="0; url={app.config.root_doc}.html">'
    Path(app.outdir, "index.html").write_text(redirect)


def setup(app):
    app.connect("html-page-context", choose_scripts, priority=900)
    app.connect("builder-inited", copy_scripts)
    return {"parallel_read_safe": True}
