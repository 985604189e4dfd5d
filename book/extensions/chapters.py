"""Chapters are written in the plain Markdown that JupyterLab shows. This dresses them for the site."""

import os
import re
from itertools import groupby
from pathlib import Path

import jupytext
import nbformat
from docutils import nodes
from nbformat.v4 import new_markdown_cell
from sphinx.util import logging

from .needs import ADVICE, share_data_folder, unmet_needs

CITATION = re.compile(r"\[([^\]]+)\]\(((?:\.\./book/)?bibliography)\.md#([\w-]+)\)")
EQUATION_TAG = re.compile(r"\\tag\{(\w+)\}")
LAB_ONLY = (
    "```{note}\nThe next cell needs a live kernel. Run `make lab` and open this chapter to use it.\n```"
)


def tags(cell):
    return cell.metadata.setdefault("tags", [])


def _explain_what_cannot_run(cells):
    explained = []
    for cell, unmet in unmet_needs(cells):
        if cell.cell_type == "code":
            if unmet and unmet != explained:
                reasons = " ".join(f"It needs {ADVICE[need]}." for need in unmet)
                notice = f"```{{warning}}\nThis part was not run. {reasons} Then run `make book` again.\n```"
                yield new_markdown_cell(notice, metadata={"tags": list(tags(cell))})
            elif "lab-only" in tags(cell):
                yield new_markdown_cell(LAB_ONLY, metadata={"tags": list(tags(cell))})
            if unmet or "lab-only" in tags(cell):
                tags(cell).append("skip-execution")
            explained = unmet
        yield cell


def _fold_solutions(cells):
    for is_solution, run in groupby(cells, lambda cell: "solution" in tags(cell)):
        if is_solution:
            yield new_markdown_cell('<details class="solution"><summary>Solution</summary>')
        yield from run
        if is_solution:
            yield new_markdown_cell("</details>")


def read_for_site(text):
    notebook = jupytext.reads(text, fmt="py:percent")
    notebook.cells = list(_fold_solutions(_explain_what_cannot_run(notebook.cells)))
    return notebook


def link_citations(app, docname, source):
    """Point `[text](bibliography.md#key)` at the entry's anchor, which MyST cannot see."""
    known = app.env.get_domain("cite").bibdata.data.entries

    def link(match):
        text, page, key = match.groups()
        if key not in known:
            logging.getLogger(__name__).warning(f"references.bib has no entry {key!r}", location=docname)
        return f'<a class="reference citation" href="{page}.html#{key}">{text}</a>'

    source[0] = CITATION.sub(link, source[0])


def number_equations(app, doctree):
    r"""Turn `\tag{3}` into Sphinx's own equation number, which has a permalink and shows on a phone."""
    for equation in doctree.findall(nodes.math_block):
        if tag := EQUATION_TAG.search(equation.astext()):
            equation[:] = [nodes.Text(EQUATION_TAG.sub("", equation.astext()).strip())]
            equation["number"], equation["ids"] = tag[1], [f"equation-{tag[1]}"]


def drop_widgets(app, doctree):
    """Raw widgets, such as progress bars, are dead without a kernel."""
    for output in list(doctree.findall(nodes.container)):
        if output.get("mime_type") == "application/vnd.jupyter.widget-view+json":
            output.parent.parent.remove(output.parent)
    app.env.nb_metadata[app.env.docname].pop("js_files", None)


def offer_notebook(app, pagename, templatename, context, doctree):
    """Put the chapter as its author wrote it, without outputs, behind the download button."""
    if doctree is not None and (source := Path(app.env.doc2path(pagename))).suffix == ".py":
        notebook = jupytext.read(source)
        notebook.metadata.pop("jupytext", None)
        target = Path(app.outdir, "_sources", f"{pagename}.ipynb")
        target.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, target)
        context["ipynb_source"] = f"{pagename}.ipynb"


def spread_chapters(app, env, docnames):
    """Sphinx gives each process a run of pages, so mix the slow chapters evenly among the quick pages."""
    # This extension forgets to say that it is safe, which would keep Sphinx to one process.
    app.extensions["sphinx_multitoc_numbering"].parallel_read_safe = True
    ordered = sorted(docnames)
    docnames[:] = [name for start in range(5) for name in ordered[start::5]]


def setup(app):
    share_data_folder()
    os.environ["SMILEID_STATIC_FIGURES"] = "1"
    app.connect("env-before-read-docs", spread_chapters)
    app.connect("source-read", link_citations)
    app.connect("doctree-read", number_equations)
    app.connect("doctree-read", drop_widgets)
    app.connect("html-page-context", offer_notebook, priority=500.5)  # between the theme's two handlers
    return {"parallel_read_safe": True}
