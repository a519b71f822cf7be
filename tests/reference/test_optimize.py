"""tfg-optimize and other pipelines keep what graphs compute. TFG_PROGRAMS sets the number of random programs."""

import os

import numpy as np
import pytest
from support.random_programs import PIPELINES, random_program
from support.sessions import tensorflow_answers

import tfg_dialect as tfg

PROGRAMS = int(os.environ.get("TFG_PROGRAMS", 60))


def test_traps(reference, traps):
    reference.assert_traps_pass(traps, "tfg-optimize")


def test_traps_with_each_simplification_before_any_cleanup(reference, traps):
    passes = "remove-unused-parameters,simplify-arithmetic,simplify-chains,remove-identities,simplify-control-edges"
    reference.assert_traps_pass(traps, f"tfg-{passes},fold-weights,clear-devices".replace(",", ",tfg-"))


@pytest.mark.parametrize(
    ("name", "count"),
    [("optimize", PROGRAMS), ("optimize in regions", PROGRAMS // 4), ("all in regions", PROGRAMS // 4)],
)
def test_random_programs(reference, name, count):
    seeds, jobs, changed = range(count), [], 0
    for seed in seeds:
        module, feeds, fetches = random_program(seed)
        jobs.append((tfg.to_bytes(module), feeds, fetches))
        for passes in PIPELINES[name]:
            tfg.run_passes(module, passes)
        jobs.append((tfg.to_bytes(module), feeds, fetches))
        changed += jobs[-1][0] != jobs[-2][0]
    answers, faults = tensorflow_answers(reference, jobs), {}
    for seed, before, after in zip(seeds, answers[::2], answers[1::2], strict=True):
        if isinstance(before, str) or isinstance(after, str):
            faults[seed] = (
                before if isinstance(before, str) else "",
                after if isinstance(after, str) else "",
            )
        elif not all(map(same_bits, before[0], after[0])):
            faults[seed] = before[0], after[0]
    assert not faults
    assert changed > 0.9 * len(seeds)


def same_bits(before, after):
    before, after = (np.where(np.isnan(values), np.nan, values) for values in (before, after))
    return before.shape == after.shape and before.tobytes() == after.tobytes()
