"""The generated stubs. What pyright makes of them is tested in tests/reference."""

from support.commands import ROOT, run

from tfg_dialect import rules
from tfg_dialect.transforms import rules as parts


def test_the_stubs_are_current():
    run("warm-python", ROOT / "scripts/write_op_stubs.py", "--check")


def test_the_stub_of_the_public_module_gets_its_names_from_the_package():
    assert {*rules.__all__} == {*parts.__all__, "fusion"}
