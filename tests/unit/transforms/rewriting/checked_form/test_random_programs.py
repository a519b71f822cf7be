"""Random programs of calls, branches, loops and variables keep their results in the checked form and in XLA."""

import pytest
from support.exports import assert_checked_form
from support.random_programs import REGIONS, random_program

import tfg_dialect as tfg


def checked(seed, passes):
    module, feeds, fetches = random_program(seed)
    tfg.choose_interface(module, feeds=[f"{name}=2x3" for name in feeds], fetches=fetches)
    report = tfg.check_passes(module, passes, feeds)
    unchecked = [name for name in report.unchecked if not name.startswith("a branch that")]
    assert (set(report.checked), unchecked) == ({*fetches, "variable v"}, []), seed
    return module, report


@pytest.mark.parametrize("preparation", ["tfg-toposort", REGIONS])
def test_the_checked_form_gives_the_same_and_is_a_fixed_point(preparation):
    for seed in range(len(preparation), len(preparation) + 10):
        module, report = checked(seed, preparation + ",tfg-to-checked-form{optimize=false}")
        assert_checked_form(module)
        count = len([*module.walk()])
        tfg.run_passes(module, "tfg-to-checked-form")
        assert len([*module.walk()]) == count and not report.runtime


def test_xla_gives_the_same():
    for seed in range(100, 108):
        assert checked(seed, "tfg-lower-to-stablehlo")[1].runtime == "XLA"
