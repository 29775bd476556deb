"""Lets the tests run without the packages in heavy-packages.txt, by skipping those that import one.

A test that needs PyTorch only in another process or thread says so with `@pytest.mark.torch`.
"""

from importlib.util import find_spec
from pathlib import Path

import pytest

_HEAVY = Path(__file__).with_name("heavy-packages.txt").read_text().split()
_MISSING = {name for name in _HEAVY if find_spec(name) is None}


def pytest_configure(config):
    config.addinivalue_line("markers", "torch: skipped where PyTorch is not installed")


def pytest_runtest_setup(item):
    if "torch" in _MISSING and item.get_closest_marker("torch"):
        pytest.skip("torch is not installed")


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if report.failed:
        _skip_if_for_a_missing_package(report, collector, report.call.excinfo)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.failed:
        _skip_if_for_a_missing_package(report, item, call.excinfo)
    return report


def _skip_if_for_a_missing_package(report, node, raised):
    error = raised and raised.value
    while error is not None:
        if isinstance(error, ModuleNotFoundError) and error.name in _MISSING:
            report.outcome = "skipped"
            report.longrepr = (str(node.path), 0, f"{error.name} is not installed")
        error = error.__cause__ or error.__context__
