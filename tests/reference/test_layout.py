"""TensorFlow runs random CNNs before and after `tfg-layout`. On a CPU only oneDNN runs them in NCHW."""

import numpy as np
from support.random_cnns import random_cnn
from support.sessions import tensorflow_answers

import tfg_dialect as tfg

GRAPHS = 20
ONLY_NHWC = {"DepthToSpace", "MaxPoolV2", "SpaceToDepth"}


def test_results_stay(reference):
    jobs = {}
    for seed in range(GRAPHS):
        module, feeds, fetches = random_cnn(seed, steps=8, formats=["NHWC"])
        runs_in_nchw = ONLY_NHWC.isdisjoint(node.op_type for node in tfg.graph_of(module).nodes)
        for layout in ("original", "NCHW", "NHWC"):
            if layout != "original":
                tfg.run_passes(module, f"tfg-layout{{to={layout}}}")
            if layout != "NCHW" or runs_in_nchw:
                fed = {f"{name}:0": array for name, array in feeds.items()}
                jobs[seed, layout] = tfg.to_bytes(module, "pb"), fed, fetches
    assert len(jobs) > 2.5 * GRAPHS
    answers = tensorflow_answers(reference, jobs.values(), env={"TF_ENABLE_ONEDNN_OPTS": "1"})
    answers = dict(zip(jobs, answers, strict=True))
    assert not {key: answer for key, answer in answers.items() if isinstance(answer, str)}
    for (seed, layout), (arrays, _) in answers.items():
        for found, expected in zip(arrays, answers[seed, "original"][0], strict=True):
            np.testing.assert_allclose(found, expected, 1e-3, 1e-3, err_msg=f"{seed}, {layout}", strict=True)
