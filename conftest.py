import numpy as np
import pandas as pd
import pytest
import xarray as xr

import smileid as si

pytest_plugins = ["pytester", "tests.chapters"]


@pytest.fixture(autouse=True)
def _names_for_examples(request):
    """The names that every docstring example may use."""
    if isinstance(request.node, pytest.DoctestItem):
        folder = request.getfixturevalue("tmp_path")
        request.getfixturevalue("doctest_namespace").update(si=si, np=np, xr=xr, pd=pd, folder=folder)
