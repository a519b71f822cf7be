"""Stateful random ops in ONNX Runtime have TensorFlow's distributions, and are independent of each other."""

import itertools
import math

import numpy as np
import onnxruntime
import pytest
from support.exports import Onnx
from support.programs import ControlFlowProgram

import tfg_dialect as tfg
from tfg_dialect.dtypes import DType

COUNT = 20_000
F32 = DType.FLOAT32


@pytest.fixture(autouse=True)
def seeded_runtime():
    onnxruntime.set_seed(1)


class Program(ControlFlowProgram):
    def input(self, name, dtype, *shape):
        return self.body.add("Placeholder", (), {"dtype": dtype, "shape": shape}, name=name).outputs[0]

    def finished(self, *results):
        names = [f"out{index}" for index in range(len(results))]
        for name, result in zip(names, results, strict=True):
            self.body.add("Identity", [result], name=name)
        tfg.choose_interface(self.module, fetches=names)
        return self.module

    def sampler(self, *results, **options):
        model = Onnx(self.finished(*results), **options)
        return lambda **feeds: [*model.run(feeds).values()]


def assert_distributed(samples, distribution):
    """The test of Kolmogorov and Smirnov, at a level of 1 in 100 000."""
    ordered = np.sort(samples.astype(float), axis=None)
    gaps = np.vectorize(distribution)(ordered) - np.arange(ordered.size) / ordered.size
    assert np.abs(gaps).max() < 2.5 / math.sqrt(ordered.size)


def assert_shares(samples, shares):
    found = np.bincount(samples, minlength=len(shares)) / len(samples)
    assert (np.abs(found - shares) <= 4.5 * np.sqrt(np.divide(shares, len(samples)))).all()


def assert_independent(draws):
    correlations = np.corrcoef(draws) - np.eye(len(draws))
    assert np.abs(correlations).max() < 4.5 / math.sqrt(len(draws[0]))


DISTRIBUTIONS = {
    "RandomUniform": lambda x: x,
    "RandomStandardNormal": lambda x: (1 + math.erf(x / 2**0.5)) / 2,
    "TruncatedNormal": lambda x: (1 + math.erf(x / 2**0.5) / math.erf(2**0.5)) / 2,
}


@pytest.mark.parametrize(("op", "opset"), [*zip(DISTRIBUTIONS, [14, 20, 21], strict=True)])
def test_floats_have_their_distribution_in_any_shape(op, opset):
    p, dtypes = Program(), (DType.FLOAT16, F32, DType.FLOAT64)
    shape, draw = p.input("shape", DType.INT32, 2), getattr(p.g, op)
    scalar = draw(p.g.constant([], DType.INT32), dtype=F32)
    run = p.sampler(*(draw(shape, dtype=dtype) for dtype in dtypes), scalar, opset=opset)
    for samples, dtype in zip(run(shape=np.int32([4, COUNT // 4])), dtypes, strict=False):
        assert (samples.shape, samples.dtype) == ((4, COUNT // 4), dtype.numpy)
        assert_distributed(samples, DISTRIBUTIONS[op])
        assert op != "TruncatedNormal" or np.abs(samples).max() <= 2
        assert op != "RandomUniform" or (samples + 1).max() < 2  # Dropout rounds such a sum down.
    assert [x.shape for x in run(shape=np.int32([0, 3]))] == [(0, 3)] * 3 + [()]


@pytest.mark.parametrize("dtype", [DType.INT32, DType.INT64])
def test_integers_fill_their_range(dtype):
    p, limits = Program(), np.iinfo(dtype.numpy)
    bounds = p.input("low", dtype), p.input("high", dtype)
    run, number = p.sampler(p.g.RandomUniformInt(p.g.constant([COUNT]), *bounds)), dtype.numpy.type
    assert_shares(run(low=number(-2), high=number(3))[0] + 2, [0.2] * 5)
    (samples,) = run(low=number(limits.min), high=number(limits.max))
    assert_distributed(samples, lambda x: x / limits.max / 2 + 0.5)
    assert_shares(samples % 4, [0.25] * 4)


def test_classes_are_drawn_by_their_logits():
    p = Program()
    run = p.sampler(p.g.Multinomial(p.input("logits", F32, None, None), p.input("count", DType.INT32)))
    logits = np.float32([np.log([1, 2, 3, 4]) + 1000, [-np.inf, 0, np.nan, 0]])
    ((first, second),) = run(logits=logits, count=np.int32(COUNT))
    assert_shares(first, [0.1, 0.2, 0.3, 0.4])
    assert_shares(second, [0, 0.5, 0, 0.5])
    assert run(logits=logits, count=np.int32(0))[0].shape == (2, 0)


def test_all_orders_of_rows_are_equally_likely():
    p, rows = Program(), np.arange(6, dtype=np.int32).reshape(3, 2)
    run = p.sampler(p.g.RandomShuffle(p.input("x", DType.INT32, None, 2)))
    orders = [*map(list, itertools.permutations(rows.tolist()))]
    assert_shares([orders.index(run(x=rows)[0].tolist()) for _ in range(1200)], [1 / 6] * 6)
    assert run(x=rows[:0])[0].shape == (0, 2)


def everywhere(seed):
    """Equal nodes, side by side and in the bodies of two loops, whose last two iterations are kept."""
    p = Program()

    def draw(g):
        return g.RandomUniform(g.constant([COUNT]), dtype=F32, seed=seed)

    carried = [p.g.constant(0), p.input("turns", DType.INT32), draw(p.g), draw(p.g)]
    results = carried[2:]
    for _ in range(2):
        test = p.function(carried, lambda g, i, turns, *_: g.Less(i, turns))
        body = p.function(carried, lambda g, i, turns, _, last: [g.AddV2(i, 1), turns, last, draw(g)])
        results += p.g.node("While", carried, cond=test, body=body).outputs[2:]
    return p.finished(*results)


@pytest.mark.parametrize("seed", [0, 7])
def test_nodes_iterations_and_runs_are_independent(seed):
    model = Onnx(everywhere(seed))
    assert model.ops.count("Loop") == 2
    assert_independent([x for _ in range(2) for x in model.run({"turns": np.int32(3)}).values()])


@pytest.mark.parametrize("seed", [0, 7])
def test_the_file_is_always_the_same_and_only_a_seed_makes_sessions_repeat(seed):
    first = Onnx(everywhere(seed))
    onnxruntime.set_seed(987654321)
    second = Onnx(everywhere(seed))
    assert first.model == second.model
    draws = [model.run({"turns": np.int32(2)})["out0"] for model in (first, second)]
    assert np.array_equal(*draws) == bool(seed)


def test_an_opset_without_a_kernel_is_refused():
    with pytest.raises(tfg.TfgError, match="only with --opset 21 or earlier"):
        Onnx(everywhere(0), opset=22)
