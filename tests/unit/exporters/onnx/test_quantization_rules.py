"""The rules for quantization, on what the recorded cases lack: constant ranges, ties, and ranges without zero."""

from itertools import product

import numpy as np
import pytest
from support.exports import Onnx
from support.op_cases.judging import with_all_attributes
from support.op_cases.lowering import Call
from support.op_cases.onnx_rules import (
    DYNAMIC,
    STATIC,
    Converted,
    compare_rules,
    faults_in,
    fed,
    result_types,
    run_together,
)

import tfg_dialect as tfg
from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx.schemas import DEFAULT_OPSET
from tfg_dialect.exporters.onnx.table import apply_rule
from tfg_dialect.exporters.onnx.values import Scope, building_in, constant
from tfg_dialect.semantics.ops.core.computing import evaluate
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

PAIR = ["QuantizeLinear", "DequantizeLinear"]
QUINT8, QINT8, QINT32 = DType.QUINT8, DType.QINT8, DType.QINT32
RANGES = (-1.0, 2.5), (-3.0, 3.0), (0.0, 6.0), (0.5, 2.0), (-4.0, -1.0)
PER_CHANNEL = [-1.0, 0.0, -0.3], [1.5, 2.0, 0.1]


def floats(*shape):
    return np.random.default_rng(shape).normal(0, 2, shape).astype(np.float32)


def codes(*shape, dtype=np.uint8):
    return np.random.default_rng(shape).integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True)


def call(op, *inputs, **attrs):
    arrays = [x if isinstance(x, np.ndarray) else np.array(x, np.float32) for x in inputs]
    ((_, _, attrs),) = with_all_attributes([(op, arrays, attrs)])
    return Call(op, arrays, attrs, [*map(np.asarray, evaluate(op, arrays, attrs))])


def with_constants(one_call, scope, fed_count):
    feeds = {}
    with building_in(scope):
        values = [
            fed(x, x.shape, scope, feeds) if i < fed_count else constant(x)
            for i, x in enumerate(one_call.inputs)
        ]
        types = result_types(one_call, [*map(TensorInfo.of_constant, one_call.inputs)])
        return Converted(one_call, "constants", feeds, apply_rule(one_call.op, values, one_call.attrs, types))


def op_types(one_call, opset=DEFAULT_OPSET, fed_count=1):
    with_constants(one_call, scope := Scope(opset), fed_count)
    return [node.op_type for node in scope.nodes]


def never(*_):
    return False


def assert_agree_with_constants(calls, opset=DEFAULT_OPSET, fed_count=1):
    scope = Scope(opset)
    faults = faults_in([with_constants(one_call, scope, fed_count) for one_call in calls], scope, never)
    assert not faults, "\n".join(faults)


def assert_agree(calls):
    """With ranges that are constants, and with ranges that are inputs."""
    assert_agree_with_constants(calls)
    faults, _, declined = compare_rules(calls, never, [DYNAMIC])
    assert not declined
    assert not faults, "\n".join(faults)


def simulations(x, bits):
    for narrow in False, True:
        attrs = {"num_bits": bits, "narrow_range": narrow}
        yield from (call("FakeQuantWithMinMaxVars", x, *ends, **attrs) for ends in RANGES)
        yield call("FakeQuantWithMinMaxArgs", x, min=-0.3, max=1.0, **attrs)
        yield call("FakeQuantWithMinMaxVarsPerChannel", x, *PER_CHANNEL, **attrs)
        for signed in False, True:
            given = {"signed_input": signed, "range_given": True, **attrs}
            yield call("QuantizeAndDequantizeV2", x, -1.0, 2.5, **given)
            yield call("QuantizeAndDequantizeV4", x, *PER_CHANNEL, axis=1, **given)


@pytest.mark.parametrize(("bits", "opset"), [(8, 14), (4, 20), (8, 23), (10, 21)])
@pytest.mark.parametrize("fed_count", [0, 1], ids=["weights", "activations"])
def test_a_constant_range_gives_a_pair(bits, opset, fed_count):
    calls = [*simulations(floats(4, 3, 3), bits)]
    assert all(op_types(one_call, opset, fed_count)[-2:] == PAIR for one_call in calls)
    assert_agree_with_constants(calls, opset, fed_count)


def test_only_a_part_of_the_codes_needs_a_clip():
    assert op_types(call("FakeQuantWithMinMaxArgs", floats(3))) == PAIR
    assert op_types(call("FakeQuantWithMinMaxArgs", floats(3), narrow_range=True)) == ["Clip", *PAIR]


def test_what_a_pair_cannot_state_is_arithmetic():
    x = floats(4, 3)
    calls = [
        call("FakeQuantWithMinMaxArgs", x, num_bits=10),
        call("FakeQuantWithMinMaxVars", x, 0.0, 0.0),
        call("FakeQuantWithMinMaxVarsPerChannel", x, [-1.0, 0.0, 0.0], [1.0, 0.0, 2.0]),
        call("QuantizeAndDequantizeV2", x, -1.0, 1.0, range_given=True, round_mode="HALF_UP"),
        call("QuantizeAndDequantizeV2", x, -2.0, -1.0, range_given=True, signed_input=False),
        call("QuantizeAndDequantizeV2", x, 0.0, 0.0),
        call("QuantizeAndDequantize", x.astype(float), range_given=True, input_min=-1.0, input_max=1.0),
    ]
    assert not any(PAIR[0] in op_types(one_call) for one_call in calls)
    assert_agree_with_constants(calls)


def test_only_ties_of_activations_go_to_the_even_level():
    x = np.arange(-130, 130, 0.25, np.float32)
    ties = call("FakeQuantWithMinMaxVars", x, -128.0, 127.0)
    ((found,),) = run_together([with_constants(ties, scope := Scope(DEFAULT_OPSET), 1)], scope)
    assert np.array_equal(found, np.rint(x.clip(-128, 127)))
    assert set(x[found != ties.outputs[0]] % 2) == {0.5}
    assert_agree_with_constants([ties], fed_count=0)
    assert_agree_with_constants([ties], fed_count=3)


def test_conversions():
    x, calls = np.append(floats(200), np.arange(-4, 4, 1 / 16, np.float32)), []
    for mode, dtype in product(("MIN_COMBINED", "MIN_FIRST", "SCALED"), (QUINT8, QINT8, DType.QUINT16)):
        for ends in (-3.0, 3.0), (0.5, 2.0):
            calls.append(call("QuantizeV2", x, *ends, T=dtype, mode=mode))
            calls.append(call("Dequantize", calls[-1].outputs[0], *ends, T=dtype, mode=mode))
    wide = codes(300, dtype=np.int32)
    calls += [
        call("QuantizeV2", x, -3.0, 3.0, T=QINT32, mode="MIN_FIRST"),
        call("Dequantize", wide, -3.0, 3.0, T=QINT32, mode="MIN_FIRST"),
        call("QuantizeDownAndShrinkRange", wide >> 12, -5e4, 5e4, out_type=QUINT8),
        *(call("Requantize", wide, -3.0, 4.0, *ends, out_type=QUINT8) for ends in ((-1.0, 2.5), (0.0, 0.0))),
    ]
    assert_agree(calls)


def test_layers_with_ranges_that_lack_zero():
    image, calls = codes(2, 5, 6, 3), []
    for left, right in zip(RANGES, RANGES[1:] + RANGES[:1], strict=True):
        calls += [
            call("QuantizedMatMul", codes(7, 3), codes(7, 4), *left, *right, transpose_a=True),
            call(
                "QuantizedConv2D",
                image,
                codes(3, 2, 3, 4),
                *left,
                *right,
                strides=[1, 2, 2, 1],
                padding="SAME",
            ),
            call("QuantizedBiasAdd", image, codes(3), *left, *right, out_type=QINT32),
            call("QuantizedAdd", codes(1), image, *left, *right),
            call("QuantizedRelu6", image, *left),
        ]
    assert_agree(calls)


def test_a_whole_mean_is_not_rounded_down():
    flat = np.broadcast_to(np.arange(256, dtype=np.uint8), (1, 7, 7, 256)).copy()
    window = {"ksize": [1, 7, 7, 1], "strides": [1, 1, 1, 1], "padding": "SAME"}
    assert_agree([call("QuantizedAvgPool", x, 0.0, 1.0, **window) for x in (flat, codes(1, 7, 7, 9))])


def test_a_product_of_signed_codes_is_refused():
    unsigned = call("QuantizedMatMul", codes(2, 2), codes(2, 2), *RANGES[0], *RANGES[1])
    signed = unsigned._replace(inputs=[unsigned.inputs[0].view(np.int8), *unsigned.inputs[1:]])
    _, _, declined = compare_rules([signed], never, [STATIC])
    assert [reason for _, reason in declined] == ["it is implemented only from quint8 to qint32"]


def exported(build, x):
    """The model, which must give the interpreter's answer."""
    module = tfg.new_module()
    body = tfg.Body(tfg.graph_of(module))
    source = body.add("Placeholder", [], {"dtype": DType.FLOAT32, "shape": x.shape}, name="x").outputs[0]

    def add(op, *inputs, **attrs):
        operands = [body.constant(x) if isinstance(x, np.ndarray | np.generic) else x for x in inputs]
        outputs = body.add(op, operands, attrs).outputs
        return outputs[0] if len(outputs) == 1 else outputs

    body.add("Identity", [build(add, body, source)], {}, name="y")
    tfg.choose_interface(module, fetches=["y"])
    (expected,) = tfg.Interpreter(module).run({"x": x}, ["y"]).values()
    model = Onnx(module)
    np.testing.assert_allclose(*model.run({"x": x}).values(), expected, atol=1e-5)
    return model


def test_a_trained_model_keeps_the_pairs_of_its_weights():
    def build(add, _, x):
        filters = add("FakeQuantWithMinMaxVarsPerChannel", floats(3, 3, 2, 3), *np.float32(PER_CHANNEL))
        image = add(
            "Conv2D", add("FakeQuantWithMinMaxArgs", x), filters, strides=[1, 1, 1, 1], padding="SAME"
        )
        rows = add("Reshape", add("FakeQuantWithMinMaxArgs", image, min=-20.0, max=20.0), np.int32([2, -1]))
        return add("MatMul", rows, add("FakeQuantWithMinMaxArgs", floats(48, 5) / 50, min=-0.1, max=0.1))

    model = exported(build, floats(2, 4, 4, 2))
    assert [op for op in model.ops if op in PAIR] == PAIR * 4
    makers = {node.output[0]: node.op_type for node in model.model.graph.node}
    products = [node for node in model.model.graph.node if node.op_type in ("Conv", "MatMul")]
    assert [makers[node.input[1]] for node in products] == [PAIR[1]] * 2


@pytest.mark.parametrize("is_transposed", [False, True])
def test_paired_weights_do_not_round_the_other_factor(is_transposed):
    def build(add, _, x):
        weights = add("FakeQuantWithMinMaxArgs", floats(64, 64) / 50, min=-0.1, max=0.1)
        return add("BiasAdd", add("MatMul", x, weights, transpose_b=is_transposed), floats(64))

    assert exported(build, floats(5, 64)).ops[:2] == PAIR


@pytest.mark.parametrize(("ends", "pairs"), [({}, 2), ({"min": -1.0, "max": 9.0}, 1)])
def test_pairs_in_a_row_have_the_same_levels(ends, pairs):
    def build(add, _, x):
        window = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "SAME"}
        return add(
            "FakeQuantWithMinMaxArgs", add("MaxPool", add("FakeQuantWithMinMaxArgs", x), **window), **ends
        )

    assert exported(build, floats(1, 6, 6, 4)).ops.count(PAIR[0]) == pairs


def test_a_pair_between_convolutions_needs_no_transposes():
    def build(add, _, x):
        def convolved(image):
            return add("Conv2D", image, floats(1, 1, 2, 2) / 4, strides=[1, 1, 1, 1], padding="SAME")

        return convolved(add("QuantizeAndDequantizeV2", convolved(x), *np.float32([-3, 3]), range_given=True))

    model = exported(build, floats(1, 3, 3, 2))
    assert model.ops == ["Transpose", "Conv", *PAIR, "Conv", "Transpose"]


def test_weights_that_are_stored_as_codes_stay_small():
    def build(add, body, x):
        stored = body.constant(codes(64, 64), QUINT8), np.float32(-0.01), np.float32(0.02)
        return add("MatMul", x, add("Dequantize", *stored, mode="MIN_FIRST"))

    model = exported(build, floats(2, 64))
    assert model.ops == ["Cast", "Mul", "Add", "MatMul"]
    assert model.model.ByteSize() < 2 * 64 * 64


def test_codes_are_reshaped():
    def build(add, _, x):
        quantized, *ends = add("QuantizeV2", x, np.float32(-3), np.float32(3), T=QUINT8)
        return add("Dequantize", *add("QuantizedReshape", quantized, np.int32([-1]), *ends))

    assert "Reshape" in exported(build, floats(2, 3)).ops
