import numpy as np
import pandas as pd
import pytest
import xarray as xr

import smileid as si
from book.browser import chromium, find_chromium
from book.extensions.needs import ADVICE, is_met
from smileid.capture.face_models import import_dlib

pytest_plugins = ["pytester", "tests.chapters"]


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail the run if any test is skipped")
    parser.addoption("--site", help="a built site for the browser tests, which otherwise build their own")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.option.no_skips and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        pytest.skip("needs Chromium: install it, or name it in the variable CHROMIUM")
    with chromium() as running:
        yield running


@pytest.fixture(scope="session")
def dlib():
    if not is_met("needs-dlib"):
        pytest.skip(f"needs {ADVICE['needs-dlib']}")
    return import_dlib()


@pytest.fixture(autouse=True)
def _names_for_examples(request):
    """The names that every docstring example may use."""
    if isinstance(request.node, pytest.DoctestItem):
        if request.node.name.endswith(".find_eyes"):
            request.getfixturevalue("dlib")
        folder = request.getfixturevalue("tmp_path")
        request.getfixturevalue("doctest_namespace").update(si=si, np=np, xr=xr, pd=pd, folder=folder)
