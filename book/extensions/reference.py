"""The `public-names` directive: an entry for every name that a package exports, so that none is forgotten."""

import inspect
from collections import defaultdict
from importlib import import_module

from sphinx.util.docutils import SphinxDirective

PARTS = {
    "frames": "Frames and fields",
    "fields": "Frames and fields",
    "motion": "Motion",
    "capture": "Photos, videos and manifests",
    "subspaces": "Subspaces",
    "matching": "Matching",
    "evaluation": "Evaluation",
    "storage": "Files",
    "datasets": "Data sets",
    "plots": "Figures",
}


class PublicNames(SphinxDirective):
    has_content = True

    def run(self):
        parts = defaultdict(list)
        for package in map(import_module, self.content):
            for name in package.__all__:
                value = getattr(package, name)
                if inspect.ismodule(value):
                    continue
                entry = f".. autofunction:: {package.__name__}.{name}"
                if inspect.isclass(value):
                    entry = entry.replace("autofunction", "autoclass")
                    entry += "\n   :members:\n   :inherited-members: tuple"
                parts[PARTS[value.__module__.split(".")[1]]].append(entry)
        sections = [
            f"{title}\n{'-' * len(title)}\n\n" + "\n\n".join(parts[title])
            for title in dict.fromkeys(PARTS.values())
        ]
        return self.parse_text_to_nodes("\n\n".join(sections), allow_section_headings=True)


def setup(app):
    app.add_directive("public-names", PublicNames)
    return {"parallel_read_safe": True}
