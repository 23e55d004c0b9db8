"""treekeccak-verify.html, opened as a local file in one Chromium for each module."""

import contextlib

import pytest
from browser import driving
from page import PAGE, Page


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    if not PAGE.exists():
        pytest.skip("this build has no page")
    with contextlib.chdir(tmp_path_factory.mktemp("chromium")), driving() as opened:
        yield opened


@pytest.fixture
def page(driver):
    return Page(driver)
