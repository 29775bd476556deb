"""Lets the tests run where PyTorch is not installed, by skipping those that reach for it.

A test that needs it only in another process or thread says so with `@pytest.mark.torch`.
"""

from importlib.util import find_spec

import pytest

HAS_PYTORCH = find_spec("torch") is not None
_ITS_PACKAGES = {"torch", "torchvision", "timm"}
_REASON = "PyTorch is not installed"


def pytest_configure(config):
    config.addinivalue_line("markers", "torch: skipped where PyTorch is not installed")


def pytest_runtest_setup(item):
    if not HAS_PYTORCH and item.get_closest_marker("torch"):
        pytest.skip(_REASON)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if report.failed and _lacks_pytorch(report.call.excinfo):
        _skip(report, collector)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.failed and _lacks_pytorch(call.excinfo):
        _skip(report, item)
    return report


def _lacks_pytorch(raised):
    error = raised.value if raised and not HAS_PYTORCH else None
    while error is not None:
        if isinstance(error, ModuleNotFoundError) and error.name in _ITS_PACKAGES:
            return True
        error = error.__cause__ or error.__context__
    return False


def _skip(report, node):
    report.outcome = "skipped"
    report.longrepr = (str(node.path), 0, _REASON)
