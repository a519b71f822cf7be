"""Shared fixtures. Those for the comparisons with TensorFlow skip their tests if their variable is not set."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from support.commands import ROOT
from support.reference import Reference


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail the tests that would be skipped")


def pytest_configure():
    # Some tests send signals that `nohup` or `&` ignore. Commands would inherit that, but not a handler.
    for number in (signal.SIGHUP, signal.SIGINT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and item.config.getoption("no_skips"):
        report.outcome, report.longrepr = "failed", f"--no-skips: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def folder_of_this_run(tmp_path_factory, worker_id):
    """A temporary folder that all workers share."""
    own = tmp_path_factory.getbasetemp()
    return own if worker_id == "master" else own.parent


@pytest.fixture
def model(tmp_path):
    """A copy of the example SavedModel."""
    return Path(shutil.copytree(ROOT / "examples/model", tmp_path / "model"))


def _folder(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable]).resolve(strict=True)


@pytest.fixture(scope="session")
def reference():
    """The folder with `tf-python`, `tf-reference` and the checkers."""
    return Reference(_folder("TFG_REFERENCE"))


@pytest.fixture(scope="session")
def corpus():
    """A folder of real graphs, listed in its MANIFEST.tsv."""
    return _folder("TFG_CORPUS")


@pytest.fixture(scope="session")
def traps():
    """The folder with `check_traps.py` and its cases."""
    return _folder("TFG_TRAPS")


@pytest.fixture(scope="session")
def faults():
    """The folder of small models on which earlier releases went wrong."""
    return _folder("TFG_FAULTS")


@pytest.fixture(scope="session")
def models():
    """The benchmark models, as `make_models.py` writes them."""
    return _folder("TFG_MODELS")


@pytest.fixture(scope="session")
def zoo():
    """Deployable models with TensorFlow's answers, as `make_zoo.py` writes them."""
    return _folder("TFG_ZOO")


@pytest.fixture(scope="session")
def clients():
    """A folder into which OpenCV, onnx and tf2onnx are installed, for TensorFlow's Python."""
    return _folder("TFG_CLIENTS")
