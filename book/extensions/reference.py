"""The API reference: an entry for every exported name, linked to the chapter that explains it."""

import inspect
import re
from collections import defaultdict
from functools import cache
from importlib import import_module

from sphinx.util.docutils import SphinxDirective

from .needs import ROOT

PARTS = {
    "Frames and fields": ["frames", "fields"],
    "Motion": ["motion"],
    "Photos, videos and manifests": ["capture"],
    "Subspaces": ["subspaces"],
    "Matching": ["matching"],
    "Evaluation": ["evaluation"],
    "Files": ["storage"],
    "Data sets": ["datasets"],
    "Figures": ["plots"],
}


class PublicNames(SphinxDirective):
    has_content = True

    def run(self):
        entries = defaultdict(dict)
        for package in map(import_module, self.content):
            for name in package.__all__:
                value, path = getattr(package, name), f"{package.__name__}.{name}"
                if callable(value):
                    kind = "autoclass" if inspect.isclass(value) else "autofunction"
                    entries[value.__module__.split(".")[1]][path] = f".. {kind}:: {path}"
        blocks = []
        for title, modules in PARTS.items():
            part = {path: entry for module in modules for path, entry in entries[module].items()}
            index = " · ".join(f":py:obj:`~{path}`" for path in part)
            blocks += [f"{title}\n{'-' * len(title)}", index, *part.values()]
        return self.parse_text_to_nodes("\n\n".join(blocks), allow_section_headings=True)


@cache
def _pages_by_title():
    pages = [*ROOT.glob("notebooks/*.py"), *ROOT.glob("book/*.md")]
    title = re.compile(r"^(?:# )?# ([A-Z0-9].*)", re.MULTILINE)
    return {title.search(page.read_text("utf-8"))[1]: f"/{page.parent.name}/{page.stem}" for page in pages}


def link_chapters(app, what, name, value, options, lines):
    """Turn a page's title in quotation marks into a link."""

    def link(quoted):
        page = _pages_by_title().get(" ".join(quoted[1].split()))
        return f":doc:`{page}`" if page else quoted[0]

    prose, *examples = re.split(r"(?=>>> )", "\n".join(lines), maxsplit=1)
    lines[:] = "".join([re.sub(r'"([^"]+)"', link, prose), *examples]).split("\n")


def setup(app):
    app.add_directive("public-names", PublicNames)
    app.connect("autodoc-process-docstring", link_chapters)
    return {"parallel_read_safe": True}
