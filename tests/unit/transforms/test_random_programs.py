"""Random programs give the same bits in the interpreter after each pass."""

import pytest
from support.random_programs import PIPELINES, random_program

import tfg_dialect as tfg

PROGRAMS = 12


@pytest.mark.parametrize("name", PIPELINES)
def test_results_stay(name):
    first_seed, changed = 1000 * list(PIPELINES).index(name), 0
    preparation, passes = PIPELINES[name]
    for seed in range(first_seed, first_seed + PROGRAMS):
        module, feeds, fetches = random_program(seed)
        prepared = module.clone()
        tfg.run_passes(prepared, preparation)
        try:
            report = tfg.check_passes(module, f"{preparation},{passes}".lstrip(","), feeds, tolerance=0)
        except tfg.TfgError as error:
            error.add_note(f"in random_program({seed})")
            raise
        # One set of feeds does not take every branch.
        unchecked = [name for name in report.unchecked if not name.startswith("a branch that")]
        assert (set(report.checked), unchecked) == ({*fetches, "variable v"}, []), seed
        changed += tfg.to_text(module) != tfg.to_text(prepared)
    assert changed >= PROGRAMS / 2, "the passes hardly do anything to these programs"
