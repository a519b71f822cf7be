"""Converts the steps of the recorded cases to ONNX, runs them in ONNX Runtime, and compares with their kernels."""

from itertools import islice
from typing import NamedTuple

import numpy as np
import onnx
import onnx_ir
from support.op_cases.judging import differences
from support.op_cases.lowering import Call, broadcasts, calls_in, runnable_cases
from support.op_cases.onnx_signals import complex_twins
from support.op_cases.recording import is_scratch

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import OpBug, TfgError
from tfg_dialect.exporters.onnx.complex_values import PART_TYPES, ComplexValue, constant_of_any_type
from tfg_dialect.exporters.onnx.model import End, assemble
from tfg_dialect.exporters.onnx.schemas import DEFAULT_OPSET, ELEMENT_TYPES, ValueType
from tfg_dialect.exporters.onnx.table import ResultType, apply_rule
from tfg_dialect.exporters.onnx.values import NotKnown, Scope, building_in, cast
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.core.inference import has_shape_rule, infer
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.running.onnx_runtime import OnnxProgram

CALLS_PER_MODEL = 40
STATIC, DYNAMIC, ALL_FED = MODES = "static sizes", "dynamic sizes", "dynamic sizes and integers"
"""In the first two, small integer operands after the first are constants, as they are in most models."""


def is_text(array):
    return all(b"\0" not in x and x.decode(errors="ignore").encode() == x for x in array.flat)


def can_be_stated(call):
    """Whether ONNX has the types, and ONNX Runtime's Python interface the strings."""
    arrays = [*call.inputs, *call.outputs]
    if not all(isinstance(x, np.ndarray) for x in arrays):
        return False
    dtypes = [
        *(a for a in call.attrs.values() if isinstance(a, DType)),
        *(DType.from_numpy(x.dtype) for x in arrays),
    ]
    has_types = all(dtype in ELEMENT_TYPES or dtype in PART_TYPES or dtype.is_quantized for dtype in dtypes)
    return has_types and all(is_text(x) for x in arrays if x.dtype == object)


def recorded_calls(ops):
    cases = [steps for steps in runnable_cases() if any(op in ops for op, _, _ in steps)]
    calls = [call for steps in cases for call in calls_in(steps) if call.op in ops and can_be_stated(call)]
    return calls + complex_twins(calls)


def parts_of(value):
    if isinstance(value, np.ndarray):
        return (value.real, value.imag) if value.dtype.kind == "c" else (value,)
    return value.parts if isinstance(value, ComplexValue) else (value,)


def plain_type(dtype):
    """NumPy has no bfloat16, so a session neither takes nor gives it."""
    return DType.FLOAT32 if dtype == DType.BFLOAT16 else dtype


class Converted(NamedTuple):
    call: Call
    mode: str
    feeds: dict
    results: list


def converted(call, mode, scope):
    """Each size and each input is left open, unless the mode or the rule asks for it."""
    are_settings = [x.dtype.kind == "i" and x.ndim <= 2 and x.size <= 12 for x in call.inputs]
    fixed = {i for i, is_setting in enumerate(are_settings) if is_setting and i and mode != ALL_FED}
    shapes = [[*x.shape] if mode == STATIC else [None] * x.ndim for x in call.inputs]
    while True:
        feeds, values, infos = {}, [], []
        for index, (array, shape) in enumerate(zip(call.inputs, shapes, strict=True)):
            values.append(constant_of_any_type(array) if index in fixed else fed(array, shape, scope, feeds))
            infos.append(TensorInfo.of_constant(array) if index in fixed else TensorInfo.of_shape(shape))
        try:
            return Converted(
                call, mode, feeds, apply_rule(call.op, values, call.attrs, result_types(call, infos))
            )
        except NotKnown as error:
            owners = [i for i, value in enumerate(values) if error.value in parts_of(value)]
            if owners and error.axis is None:
                fixed.add(owners[0])
            elif owners:
                shapes[owners[0]][error.axis] = call.inputs[owners[0]].shape[error.axis]
            else:
                raise Unsupported("a value that the rule has computed is not known") from None


def flushed(array):
    """TensorFlow takes subnormal numbers for zero, and ONNX Runtime does not."""
    if array.dtype not in (np.float32, np.float64):
        return array
    return np.where(np.abs(array) < np.finfo(array.dtype).tiny, np.copysign(0, array), array).astype(
        array.dtype
    )


def fed(array, shape, scope, feeds):
    values = []
    for part in parts_of(array):
        dtype = DType.from_numpy(part.dtype)
        value = scope.add_input(ValueType(plain_type(dtype), tuple(shape)))
        feeds[value] = flushed(part.astype(plain_type(dtype).numpy))
        values.append(cast(value, dtype))
    return ComplexValue(*values) if len(values) == 2 else values[0]


def result_types(call, infos):
    """The shapes that the checked form would state."""
    found = (
        infer(call.op, infos, call.attrs) if has_shape_rule(call.op) else [TensorInfo()] * len(call.outputs)
    )
    return [
        ResultType(DType.from_numpy(x.dtype), (None,) * x.ndim if info.shape is None else info.static_shape)
        for x, info in zip(call.outputs, found, strict=True)
    ]


def run_together(batch, scope):
    feeds = {value: array for item in batch for value, array in item.feeds.items()}
    with building_in(scope):
        parts = [part for item in batch for result in item.results for part in parts_of(result)]
        scope.inputs, scope.outputs = [*feeds], [cast(part, plain_type(part.dtype)) for part in parts]
    inputs, outputs = (
        [End(f"{side}{i}", value.shape) for i, value in enumerate(values)]
        for side, values in (("in", scope.inputs), ("out", scope.outputs))
    )
    proto = onnx_ir.to_proto(assemble(scope, inputs, outputs))
    onnx.checker.check_model(proto, full_check=True)
    arrays = {end.name: array for end, array in zip(inputs, feeds.values(), strict=True)}
    found = iter(OnnxProgram(proto.SerializeToString()).run(arrays))
    return [
        [joined([*islice(found, len(parts_of(x)))], x.dtype) for x in item.call.outputs] for item in batch
    ]


def joined(parts, dtype):
    if len(parts) == 1:
        return parts[0].astype(dtype)
    whole = parts[0].astype(dtype)
    whole.imag = parts[1]
    return whole


def faults_in(batch, scope, excuse):
    try:
        results = run_together(batch, scope)
    except (TfgError, onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        if len(batch) == 1:
            is_excused = "Runtime fails" in str(error) and excuse(batch[0].call, None)
            return [] if is_excused else [f"{batch[0].call} with {batch[0].mode}: {error}"]
        half = len(batch) // 2
        return faults_in(batch[:half], scope, excuse) + faults_in(batch[half:], scope, excuse)
    return [
        f"{item.call} with {item.mode}: output {index} {fault}"
        for item, found in zip(batch, results, strict=True)
        for index, (got, expected) in enumerate(zip(found, item.call.outputs, strict=True))
        if not is_scratch(item.call.op, item.call.attrs, index)
        and (fault := fault_of(item.call, got, expected, excuse))
    ]


def fault_of(call, got, expected, excuse):
    if got.shape != expected.shape:
        return "" if excuse(call, None) else f"has shape {got.shape}, not {expected.shape}"
    if expected.dtype == np.complex128:  # It has no tolerance of its own.
        pairs = zip(parts_of(got), parts_of(expected), strict=True)
        return "".join(fault_of(call, *pair, excuse) for pair in pairs)
    wrong = np.asarray(differences(got, expected, exact=False))
    if wrong.any() and (wrong := np.asarray(wrong & ~np.asarray(excuse(call, expected)))).any():
        at = [np.broadcast_to(x, got.shape)[wrong][:6] for x in call.inputs if broadcasts(x, got)]
        return f"is {got[wrong][:6]}, not {expected[wrong][:6]}, at {at}"
    return ""


def compare_rules(calls, excuse, modes=MODES, opset=DEFAULT_OPSET):
    """The faults, the calls that were compared, and those that a rule declined, with its reasons.

    `excuse(call, expected)` tells which elements may differ, or for None whether the run may fail.
    """
    faults, compared, declined = [], [], []
    pending = iter([(call, mode) for call in calls for mode in modes])
    while chosen := [*islice(pending, CALLS_PER_MODEL)]:
        batch = []
        with building_in(Scope(opset)) as scope:
            for call, mode in chosen:
                try:
                    batch.append(converted(call, mode, scope))
                except Unsupported as reason:
                    declined.append((call, str(reason)))
                except (TfgError, OpBug) as error:
                    faults.append(f"{call} with {mode}: TensorFlow has an answer, but: {error}")
        faults += faults_in(batch, scope, excuse) if any(item.results for item in batch) else []
        compared += [item.call for item in batch]
    return faults, compared, declined
