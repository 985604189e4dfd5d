"""Install smileid as a user would, in a clean venv outside the checkout: `check_package.py wheel|git`."""

import re
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
USE_THE_PACKAGE = """
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

import smileid as si

assert Path(si.__file__).is_relative_to(Path.cwd()), si.__file__
assert Path(si.__file__).with_name("py.typed").exists()
for unwanted in ("dlib", "dask", "sphinx", "jupyter_book", "jupyterlab", "jupytext", "plotly", "pytest"):
    assert find_spec(unwanted) is None, f"the plain install pulled in {unwanted}"
for package in (si, si.datasets):
    for name in package.__all__:
        getattr(package, name)

frame = si.Frame(200, 200, 48, 80)
smile = si.datasets.simulate_smiles(1, 1, frame=frame).isel(sample=0)
for name in ("neutral", "apex"):
    Image.fromarray(np.uint8(255 * smile[name].values)).save(f"{name}.png")
Path("study.csv").write_text(
    "person,neutral,apex,left_eye_x,left_eye_y,right_eye_x,right_eye_y\\n"
    "007,neutral.png,apex.png," + ",".join(map(str, frame.eyes.ravel()))
)
fields = si.smile_fields(si.read_manifest("study.csv"))
assert fields.shape == (1, 2, 128, 128) and fields.person.item() == "007"
assert 1 < si.magnitude(fields).max() < 25
"""


def main(route):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        venv.create(folder / "venv", with_pip=True, symlinks=True)

        def python(*arguments):
            subprocess.run([folder / "venv/bin/python", *arguments], cwd=folder, check=True)

        source = f"git+{ROOT.as_uri()}"
        if route == "wheel":
            python("-m", "pip", "wheel", "--quiet", "--no-deps", ROOT)
            [source] = folder.glob("*.whl")
        python("-m", "pip", "install", "--quiet", "--no-compile", "--only-binary=:all:", source)
        python("-c", USE_THE_PACKAGE)
        python("-c", re.search(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"))[1])
    print(f"The package works from {route} on Python {sys.version.split()[0]}.")


if __name__ == "__main__":
    main(sys.argv[1])
