"""Run every benchmark, or those named, each in a process of its own so that none warms or burdens another."""

import platform
import subprocess
import sys
from datetime import date
from importlib.metadata import version
from pathlib import Path

import psutil

from .harness import report

HERE = Path(__file__).parent


def main():
    every = sorted(path.stem for path in HERE.glob("[a-z]*.py") if "\ndef main(" in path.read_text())
    failed = [
        name
        for name in sys.argv[1:] or every
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode
    ]
    machine = (
        f"{platform.machine()}, {psutil.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GB"
    )
    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba"))
    report(
        "machine",
        [
            {
                "date": date.today(),
                "machine": machine,
                "software": f"Python {platform.python_version()}, {versions}",
            }
        ],
    )
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
