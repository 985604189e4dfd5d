"""What every benchmark shares: one way to time, and one place for its table."""

import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

RESULTS = Path(__file__).parent / "results"


def seconds(call: Callable[[], object], repeats: int = 5, warm_up: bool = True) -> float:
    """The shortest wall time of `call`: other load on the machine can only make a run longer."""
    if warm_up:
        call()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def report(name: str, rows: list[dict[str, object]] | pd.DataFrame) -> None:
    """Print a table and store it for the book's "Results and benchmarks" page, which shows it as it is."""
    table = pd.DataFrame(rows)
    print(f"\n{name}\n{table.to_string(index=False)}", flush=True)
    table.to_csv(RESULTS / f"{name}.csv", index=False)
