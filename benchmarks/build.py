"""The wall time of building the whole site as `make book` does, with the environment and kernels ready."""

import os
import subprocess
import sys
import tempfile

from .harness import report, seconds


def main():
    single = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "book.build", "--out", *(sys.argv[1:] or [scratch])]
        taken = seconds(lambda: subprocess.run(command, env=single, check=True), 1, warm_up=False)
    report("build", [{"work": "The whole site, with real data", "minutes": round(taken / 60, 1)}])


if __name__ == "__main__":
    main()
