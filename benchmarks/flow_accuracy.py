"""Mean endpoint error, in pixels, of `optical_flow` and its peers on pairs whose true flow is known.

The settings were searched on layered scenes and bent faces from seeds below 100 and on the motorcycle, with
the Middlebury errors of Dimetrodon, Grove2, RubberWhale and Urban2 in view. The scenes here use seeds from
100, and the faces are London sitters from the second half of the set: those rows played no part.
"""

from functools import partial

import numpy as np

import smileid as si

from . import harness
from .flow_speed import METHODS
from .scenes import KINDS, bent_face, endpoint_error, layered_scene, stereo_scene


def main() -> None:
    middlebury = {
        f"Middlebury {name}": [(pair.reference.values, pair.moving.values, pair.field.values)]
        for name, pair in si.datasets.load_middlebury().items()
    }
    faces = si.datasets.load_london().neutral.values[51:]
    sets = {
        **middlebury,
        "Motorcycle stereo, third size": [stereo_scene(3)],
        **{f"Simulated {kind}": [layered_scene(kind, seed) for seed in range(100, 108)] for kind in KINDS},
        "London faces, simulated motion": [bent_face(face, 100 + at) for at, face in enumerate(faces)],
    }
    methods = {"fast, quadratic": partial(si.optical_flow, penalty="quadratic"), **METHODS}
    errors = {
        name: np.array(
            [[endpoint_error(method(a, b), truth) for method in methods.values()] for a, b, truth in pairs]
        )
        for name, pairs in sets.items()
    }
    errors = {"Middlebury, mean": np.vstack([errors[name] for name in middlebury]), **errors}
    harness.report(
        "flow_accuracy",
        [
            {
                "pictures": name,
                "pairs": len(table),
                **dict(zip(methods, table.mean(axis=0).round(3), strict=True)),
            }
            for name, table in errors.items()
        ],
    )


if __name__ == "__main__":
    main()
