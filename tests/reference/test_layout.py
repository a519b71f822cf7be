"""TensorFlow runs random CNNs before and after `tfg-layout`."""

import numpy as np
from support.random_cnns import random_cnn
from support.sessions import tensorflow_answers

import tfg_dialect as tfg

GRAPHS = 25
PIPELINES = ["", "tfg-layout", "tfg-layout,tfg-layout{to=NHWC}"]


def test_results_stay(reference):
    jobs = []
    for seed in range(GRAPHS):
        for passes in PIPELINES:
            module, feeds, fetches = random_cnn(seed, steps=8, formats=["NHWC"])
            tfg.run_passes(module, passes)
            jobs.append((tfg.to_bytes(module, "pb"), {f"{name}:0": x for name, x in feeds.items()}, fetches))
    answers, ran_in_nchw = tensorflow_answers(reference, jobs), 0
    for seed in range(GRAPHS):
        original, first, back = answers[3 * seed : 3 * seed + 3]
        assert not isinstance(original, str), original
        is_refused = isinstance(first, str) and ("NHWC" in first or "NDHWC" in first)
        ran_in_nchw += not is_refused
        for answer in [back] if is_refused else [first, back]:
            assert not isinstance(answer, str), f"seed {seed}: {answer}"
            for found, expected in zip(answer[0], original[0], strict=True):
                np.testing.assert_allclose(found, expected, 1e-3, 1e-3, err_msg=f"seed {seed}", strict=True)
    assert ran_in_nchw
