"""The package can be installed beside each TensorFlow from 2.18 on."""

import tomllib

import pytest
from packaging.requirements import Requirement
from support.commands import ROOT


@pytest.mark.parametrize(
    ("name", "newest_for_tensorflow_2_18"),
    [("protobuf", "5.29.0"), ("numpy", "2.0.2"), ("ml_dtypes", "0.4.1")],
)
def test_the_bounds_admit_what_the_oldest_tensorflow_needs(name, newest_for_tensorflow_2_18):
    lines = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (requirement,) = (each for each in map(Requirement, lines) if each.name == name)
    assert newest_for_tensorflow_2_18 in requirement.specifier
