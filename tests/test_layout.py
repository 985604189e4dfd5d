import ast
import subprocess
import sys
from pathlib import Path

import smileid as si

PACKAGE = Path(si.__file__).parent
PARTS = ["motion", "capture", "subspaces", "matching", "evaluation", "datasets", "plots"]


def test_a_part_imports_only_those_before_it():
    uses = set()
    for path in PACKAGE.rglob("*.py"):
        steps = path.relative_to(PACKAGE).parts
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(steps):
                uses.add((steps[0], node.module.split(".")[0]))
    order = {part: at for at, part in enumerate(PARTS)}
    assert ("capture", "motion") in uses
    assert [(user, used) for user, used in uses if order.get(used, -1) > order.get(user, -1)] == []


def test_the_numerical_parts_load_no_plotting_video_or_face_library():
    names = "ffd optical_flow PCA LDA Verifier expression_distances verification_scores error_rates"
    code = f"import sys, smileid; [getattr(smileid, n) for n in {names.split()}]; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "numba" in loaded.split()
    assert {"plotly", "ipywidgets", "av", "dlib"}.isdisjoint(loaded.split())
