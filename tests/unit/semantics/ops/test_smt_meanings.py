"""The SMT meanings against the kernels, and against TensorFlow's recorded answers."""

import itertools
import sys
from collections import defaultdict
from random import Random

import ml_dtypes
import numpy as np
import pytest
from support.commands import run
from support.op_cases.judging import with_all_attributes
from support.op_cases.recording import TOPICS, answer_from, cases_of, flat_inputs, recorded
from support.op_cases.steps import Many, case, edges
from support.smt_judging import ScalarMeaning, is_covered, kernel_outputs, tensor_faults

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.signatures import tensorflow_op_def
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.core.meanings import MeaningKind, meaning_kind
from tfg_dialect.semantics.ops.core.record_table import all_records, record_of
from tfg_dialect.semantics.ops.smt_support.scalars import has_meaning

DTYPES = [dtype for dtype in DType if has_meaning(dtype)]
UNARY = """Abs Ceil Conj Floor Identity Inv Invert IsFinite IsInf IsNan LeakyRelu LogicalNot Neg OnesLike
    PreventGradient Reciprocal Relu Relu6 Rint Round Sign Snapshot Softsign Sqrt Square StopGradient ZerosLike"""
BINARY = """Add AddV2 BitwiseAnd BitwiseOr BitwiseXor Div DivNoNan Equal FloorDiv FloorMod Greater GreaterEqual
    LeftShift Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mod Mul MulNoNan NotEqual RealDiv RightShift
    SquaredDifference Sub TruncateDiv TruncateMod"""
ARITIES = dict.fromkeys(UNARY.split(), 1) | dict.fromkeys(BINARY.split(), 2) | {"ClipByValue": 3}
MAX_TUPLES = 140


def allowed_types(op):
    listed = [attr.allowed_values.list.type for attr in tensorflow_op_def(op).attr if attr.name == "T"]
    candidates = [DType.COMPLEX64, DType.COMPLEX128] if op == "Conj" else DTYPES if listed else [DType.BOOL]
    types = record_of(op).types
    return [t for t in candidates if (not any(listed) or t in listed[0]) and (not types or t.numpy in types)]


def random_bits(dtype, count, seed):
    if dtype is DType.BOOL:
        return np.random.RandomState(seed).rand(count) < 0.5
    return np.frombuffer(np.random.RandomState(seed).bytes(count * dtype.numpy.itemsize), dtype.numpy)


def edge_values(dtype):
    if dtype is DType.BOOL:
        return np.array([False, True])
    least = [ml_dtypes.finfo(dtype.numpy).tiny] if dtype.is_floating else []
    return np.concatenate([edges(dtype.numpy.type), np.array(least, dtype.numpy)])


def operand_tuples(op, dtype, count):
    """All pairs of the values that IEEE 754 treats apart, a sample of other edge values, and random bits."""
    values = edge_values(dtype)
    tuples = [*itertools.product(values, repeat=count)]
    if len(tuples) > MAX_TUPLES:
        special = [x for x in values if x == 0 or not np.isfinite(x) or 0 < abs(float(x)) < 1e-4]
        tuples = Random(f"{op} {dtype}").sample(tuples, MAX_TUPLES // 2)
        tuples += itertools.product(special, repeat=count) if count == 2 else []
    return [*tuples, *zip(*(random_bits(dtype, 12, seed) for seed in range(count)), strict=True)]


def judged(steps, tuples):
    """The operands, by what is found of them."""
    ((op, inputs, attrs),) = with_all_attributes(steps)
    meaning = ScalarMeaning(op, [DType.from_numpy(x.dtype) for x in flat_inputs(inputs)], attrs)
    found = defaultdict(list)
    for values in tuples:
        found[meaning.judge(values)].append(values)
    return found


@pytest.mark.parametrize("op", ARITIES)
def test_an_elementwise_meaning_is_the_kernel_in_each_type(op):
    assert allowed_types(op)
    for dtype in allowed_types(op):
        tuples = operand_tuples(op, dtype, ARITIES[op])
        found = judged(case(op, *tuples[0]), tuples)
        assert found["wrong"] == found["open"] == [] and found["same"], dtype


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_casts_are_the_kernels(source):
    # Around the limits of the integer types, and where rounding twice differs from rounding once.
    limits = [
        sign * 2.0**n + offset for n in (7, 8, 16, 31, 63) for sign in (1, -1) for offset in (0, -0.5, -1)
    ]
    with np.errstate(all="ignore"):
        more = np.array([*limits, 1 + 2**-11 + 2**-40, 2**24 + 2**16 + 1, 1e-40, 1e-7]).astype(source.numpy)
    values = [(x,) for x in (*edge_values(source), *more, *random_bits(source, 10, 0))]
    for target in DTYPES:
        found = judged(case("Cast", values[0][0], DstT=target), values)
        assert found["wrong"] == found["open"] == [], target
        if DType.BOOL not in (source, target) and source.numpy.itemsize == target.numpy.itemsize:
            found = judged(case("Bitcast", values[0][0], type=target), values)
            assert found["wrong"] == [] and all(x != x for (x,) in found["open"]), target


class Draw(Random):
    """Operands that are often valid and often not."""

    def shape(self, least_rank=0):
        return [self.choice([0, 1, 1, 2, 2, 2, 3, 4]) for _ in range(self.randint(least_rank, 3))]

    def tensor(self, shape=None, dtype=np.int16):
        shape = self.shape() if shape is None else shape
        return (np.arange(np.prod(shape, dtype=int)) + self.randint(0, 99)).reshape(shape).astype(dtype)

    def near(self, numbers):
        """Mostly the same list, and otherwise one with a number changed, dropped or added."""
        numbers = [*numbers]
        if self.random() < 0.35:
            at = self.randint(0, len(numbers))
            numbers[at : at + self.randint(0, 1)] = self.choice([[], [0], [1], [1], [2], [3]])
        return numbers

    def like(self, x, dtype=None):
        return self.tensor(self.near(x.shape), dtype or x.dtype)

    def broadcast(self, x, dtype=None):
        shape = [self.choice([1, size, size]) for size in x.shape[self.randint(0, 1) :]]
        return self.tensor(self.near(shape), dtype or x.dtype)

    def mask(self, like):
        return np.asarray(like % 3 == 0)

    def axis(self, rank):
        return self.randint(-rank - 1, rank)

    def numbers(self, count, *choices):
        return self.near([self.choice(choices) for _ in range(count)])

    def paddings(self, x):
        rows = len(self.near(x.shape))
        return np.array(self.choices([0, 1, 2, -1], [9, 6, 3, 1], k=2 * rows), np.int32).reshape(rows, 2)

    def new_shape(self, x):
        dims = self.choice([self.sample(x.shape, x.ndim), [x.size], [1, x.size], [2, x.size // 2], [0, 2]])
        return self.near([self.choice([size, size, -1]) for size in dims])

    def strided_slice(self, x):
        count = self.randint(0, x.ndim + 1)
        bounds = ([self.randint(-5, 5) for _ in range(count)] for _ in range(2))
        masks = {f"{name}_mask": self.randrange(8) for name in ("begin", "end")}
        masks |= {
            f"{n}_mask": self.choice([0, 0, 0, 1, 2, 5]) for n in ("ellipsis", "new_axis", "shrink_axis")
        }
        return call(x, *bounds, self.choices([1, 1, -1, 2, -2, 3], k=count), **masks)

    def indices(self, x):
        return np.asarray(self.tensor(self.choice([[], [2], x.shape[:1], [*x.shape[:1], 2]]), np.int64) % 3)


def call(*inputs, **attrs):
    return inputs, attrs


RANDOM_CALLS = {
    "AddN": lambda d, x: call(Many([x, d.like(x), x][: d.randint(1, 3)])),
    "BiasAdd": lambda d, x: call(x, d.tensor(d.near(x.shape[-1:])), data_format=d.choice(["NHWC", "NCHW"])),
    "BroadcastTo": lambda d, x: call(d.broadcast(x), d.near(x.shape)),
    "ClipByValue": lambda d, x: call(x, d.choice([d.like(x), d.tensor([])]), d.like(x)),
    "Concat": lambda d, x: call(d.axis(x.ndim), Many([x, d.like(x)])),
    "ConcatV2": lambda d, x: call(Many([x, d.like(x), x]), d.axis(x.ndim)),
    "Div": lambda d, x: call(d.broadcast(x), np.asarray(d.broadcast(x) % 5)),
    "EnsureShape": lambda d, x: call(x, shape=[d.choice([size, None]) for size in d.near(x.shape)]),
    "Equal": lambda d, x: call(x, d.broadcast(x), incompatible_shape_error=d.random() < 0.7),
    "ExpandDims": lambda d, x: call(x, d.choice([d.axis(x.ndim + 1), d.near([0])])),
    "Fill": lambda d, x: call(d.numbers(2, 0, 1, 2, 3, -1), d.tensor(d.near([]))),
    "Gather": lambda d, x: call(x, d.indices(x)),
    "GatherV2": lambda d, x: call(x, d.indices(x), d.axis(x.ndim), batch_dims=d.choice([0, 0, 1, -1])),
    "NotEqual": lambda d, x: call(x, d.broadcast(x), incompatible_shape_error=d.random() < 0.7),
    "Pack": lambda d, x: call(Many([x, d.like(x)][: d.randint(1, 2)]), axis=d.axis(x.ndim + 1)),
    "Pad": lambda d, x: call(x, d.paddings(x)),
    "PadV2": lambda d, x: call(x, d.paddings(x), d.tensor(d.near([]))),
    "Reshape": lambda d, x: call(x, d.new_shape(x)),
    "ReverseV2": lambda d, x: call(x, [d.axis(x.ndim) for _ in range(d.randint(0, 2))]),
    "Select": lambda d, x: call(d.mask(d.tensor(d.near(x.shape[: d.randint(0, 3)]))), x, d.like(x)),
    "SelectV2": lambda d, x: call(d.mask(d.broadcast(x)), d.broadcast(x), d.broadcast(x)),
    "Slice": lambda d, x: call(
        x, d.numbers(x.ndim, 0, 0, 0, 1, 1, -1), d.numbers(x.ndim, -1, -1, 1, 1, 2, -2)
    ),
    "Split": lambda d, x: call(d.axis(x.ndim), x, num_split=d.randint(1, 3)),
    "SplitV": lambda d, x: call(
        x, d.choice([[1, -1], [-1, 2], d.numbers(2, -1, 0, 1, 2)]), d.axis(x.ndim), num_split=2
    ),
    "Squeeze": lambda d, x: call(x, squeeze_dims=[d.axis(x.ndim) for _ in range(d.randint(0, 2))]),
    "StridedSlice": Draw.strided_slice,
    "Sub": lambda d, x: call(d.broadcast(x), d.broadcast(x)),
    "Tile": lambda d, x: call(x, d.numbers(x.ndim, 0, 1, 1, 2, 2, 3, -1)),
    "Transpose": lambda d, x: call(
        x, d.near([a - d.choice([0, x.ndim]) for a in d.sample(range(x.ndim), x.ndim)])
    ),
    "Unpack": lambda d, x: call(x, num=2, axis=d.axis(x.ndim)),
}
CALLS_THAT_CANNOT_FAIL = {
    "Const": lambda d, x: call(value=x, dtype=DType.INT16),
    "HostConst": lambda d, x: call(value=np.broadcast_to(np.int16(7), x.shape), dtype=DType.INT16),
    "IdentityN": lambda d, x: call(Many([x, d.tensor()])),
    "Rank": lambda d, x: call(x),
    "Shape": lambda d, x: call(x, out_type=DType.INT64),
    "ShapeN": lambda d, x: call(Many([x, d.tensor()])),
    "Size": lambda d, x: call(x),
}
CALL_COUNT = 60


@pytest.mark.parametrize("op", RANDOM_CALLS | CALLS_THAT_CANNOT_FAIL)
def test_shapes_and_failures_are_the_kernels_whether_sizes_are_known_or_not(op):
    draw, failures = Draw(op), set()
    for _ in range(CALL_COUNT if op in RANDOM_CALLS else 8):
        operands, given = (RANDOM_CALLS | CALLS_THAT_CANNOT_FAIL)[op](draw, draw.tensor())
        ((_, inputs, attrs),) = with_all_attributes(case(op, *operands, **given))
        inputs = flat_inputs(inputs)
        expected = kernel_outputs(op, inputs, attrs)
        failures.add(expected is None)
        for hides in (False, True):
            assert tensor_faults(op, inputs, attrs, expected, hides) == [], (inputs, attrs, hides)
    assert failures == {False, op in RANDOM_CALLS}


def test_each_meaning_is_compared_with_its_kernel():
    stated = {name for name, record in all_records().items() if record.smt}
    assert stated - {*ARITIES, *RANDOM_CALLS, *CALLS_THAT_CANNOT_FAIL, "Cast", "Bitcast"} == set()


def test_the_meanings_admit_tensorflows_recorded_answers():
    """Also those that differ from the kernel's, such as the signs of some zeros."""
    compared, faults = set(), []
    for topic in TOPICS:
        for digest, steps in cases_of(topic).items():
            record = record_of(steps[0][0])
            if len(steps) > 1 or record is None or record.smt is None:
                continue
            ((op, inputs, attrs),), answer = with_all_attributes(steps), answer_from(recorded(topic)[digest])
            inputs = flat_inputs(inputs)
            if "outputs" in answer and all(map(is_covered, inputs)):
                try:
                    found = tensor_faults(op, inputs, attrs, answer["outputs"][0], hides=False)
                except Unsupported:
                    continue
                compared.add(op)
                faults += [f"{op} {digest} {inputs[0].dtype}: {fault}" for fault in found]
    assert faults == []
    assert compared >= {*RANDOM_CALLS, *BINARY.split()} - {"SquaredDifference"}


def test_an_uninterpreted_op_broadcasts_and_fails_on_no_float():
    """That is all that a proof assumes of it."""
    names = [
        name for name, record in all_records().items() if meaning_kind(record) is MeaningKind.UNINTERPRETED
    ]
    assert {"Exp", "Pow", "Xlogy"} <= {*names}
    values = edges(np.float32, "Pow")
    for op in (name for name in names if DType.FLOAT32 in allowed_types(name)):
        operands = [values, values[:, None]][: len(tensorflow_op_def(op).input_arg)]
        ((_, inputs, attrs),) = with_all_attributes(case(op, *operands))
        (result,) = kernel_outputs(op, inputs, attrs)
        assert result.shape == (values.size,) * len(inputs), op


WITHOUT_Z3 = """
import sys
sys.modules["z3"] = None
import tfg_dialect as tfg
from tfg_dialect.semantics.ops.core.record_table import all_records
from tfg_dialect.semantics.running.solving.equivalence import check_equivalence

all_records()
module = tfg.new_module()
tfg.Body(tfg.graph_of(module)).constant(1.0, name="out")
try:
    check_equivalence(module, module, ["out:0"], example={})
except tfg.TfgError as error:
    print(error)
"""


def test_only_proving_needs_z3():
    assert "pip install 'tfg-opt[prove]'" in run(sys.executable, "-c", WITHOUT_Z3).stdout
