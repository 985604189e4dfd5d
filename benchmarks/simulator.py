"""How long the simulator takes, on all cores with a warm numba cache: the best of two runs.

No other library draws such faces, so there is no peer.
"""

from functools import partial

from smileid.datasets import simulate_clips, simulate_expressions, simulate_smiles

from . import harness

COHORTS = {
    "22 people, 563 episodes, with pictures": simulate_smiles,
    "22 people, 563 episodes, true fields": partial(simulate_smiles, images=False),
    "220 people, 5,630 episodes, true fields": partial(simulate_smiles, 220, 5630, images=False),
    "1,000 people, 5,630 episodes, true fields": partial(simulate_smiles, 1000, 5630, images=False),
    "100 people × 4 expressions × 2 sessions": simulate_expressions,
    "2 people, 4 clips of 100 frames": simulate_clips,
}


def main() -> None:
    simulate_smiles(1, 1)
    times = {name: harness.seconds(call, repeats=2, warm_up=False) for name, call in COHORTS.items()}
    harness.report("simulator", [{"cohort": name, "seconds": round(time, 2)} for name, time in times.items()])


if __name__ == "__main__":
    main()
