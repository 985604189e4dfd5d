import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def real_data():
    """A function from a name such as "london" to its path; it skips the test where the data is absent."""

    def locate(name):
        path = Path(os.environ.get("SMILEID_DATA", ROOT / "data")).resolve() / name
        if not path.exists():
            pytest.skip(f"needs the real data {name!r}: set SMILEID_DATA, or run `make data` for London")
        return path

    return locate
