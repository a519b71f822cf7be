"""Lowers the steps of the recorded cases to StableHLO, runs them in XLA, and compares with their kernels."""

from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from support.op_cases.judging import (
    describe_case,
    differences,
    interpret,
    read_only,
    session_for,
    with_all_attributes,
)
from support.op_cases.recording import TOPICS, cases_of, is_scratch, recorded
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Region

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.signatures import tensorflow_signature
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.core.computing import evaluate, has_kernel
from tfg_dialect.semantics.ops.kernel_support.values import dereference
from tfg_dialect.semantics.running.xla_runtime import XlaError, XlaProgram
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType, is_element_type
from tfg_dialect.stablehlo.values import NotConstant, Value, building_in
from tfg_dialect.transforms.rewriting.stablehlo.table import apply_lowering

CALLS_PER_MODULE = 40


class Call(NamedTuple):
    """One step of a case that TensorFlow runs, with what its kernel gives."""

    op: str
    inputs: list
    attrs: dict
    outputs: list

    def __str__(self):
        stated = {k: v for k, v in self.attrs.items() if not isinstance(v, DType | np.ndarray)}
        return describe_case([(self.op, self.inputs, stated)])


def type_of(array):
    return StaticType(array.shape, DType.from_numpy(array.dtype))


def is_plain(call):
    dtypes = [value for value in call.attrs.values() if isinstance(value, DType)]
    arrays = [*call.inputs, *call.outputs]
    are_numbers = all(isinstance(x, np.ndarray) and x.dtype != object for x in arrays)
    return are_numbers and all(map(is_element_type, dtypes))


def calls_in(steps):
    state, calls = session_for(steps), []

    def apply(op, values, attrs):
        inputs = [*map(dereference, values)] if not tensorflow_signature(op).has_references else values
        outputs = evaluate(op, values, attrs, state=state, node_name=f"step_{len(calls)}")
        calls.append(Call(op, inputs, attrs, outputs))
        return outputs

    [*interpret(with_all_attributes(steps), read_only, apply)]
    return calls


@cache
def runnable_cases():
    return [
        steps
        for topic in TOPICS
        for digest, steps in cases_of(topic).items()
        if '"outputs"' in recorded(topic)[digest] and all(has_kernel(op) for op, _, _ in steps)
    ]


def recorded_calls(ops):
    cases = [steps for steps in runnable_cases() if any(op in ops for op, _, _ in steps)]
    return [call for steps in cases for call in calls_in(steps) if call.op in ops and is_plain(call)]


class Lowered(NamedTuple):
    call: Call
    block: Block
    arguments: list
    results: list


def lowered(call):
    """Each input is an argument, unless the lowering asks for its elements."""
    fixed = set()
    while True:
        free = [index for index in range(len(call.inputs)) if index not in fixed]
        block = Block(arg_types=[type_of(call.inputs[index]).attribute for index in free])
        arguments = dict(zip(free, map(Value, block.args), strict=True))
        with building_in(block):
            values = [arguments[i] if i in arguments else hlo.constant(x) for i, x in enumerate(call.inputs)]
            try:
                results = apply_lowering(call.op, values, call.attrs, [*map(type_of, call.outputs)])
            except NotConstant as error:
                fixed.add(values.index(error.value))
            else:
                return Lowered(call, block, [call.inputs[index] for index in free], results)


def run_together(batch):
    """One module for many calls, since most of XLA's time goes into starting."""
    block, mapping = Block(), {}
    for item in batch:
        mapping |= {
            argument: block.insert_arg(argument.type, len(block.args)) for argument in item.block.args
        }
        block.add_ops([op.clone(mapping) for op in item.block.ops])
    block.add_op(end := func.ReturnOp(*(mapping[value.ssa] for item in batch for value in item.results)))
    module = ModuleOp([func.FuncOp("main", (block.arg_types, end.operand_types), Region(block))])
    module.verify()
    results = iter(
        XlaProgram(str(module).encode(), optimize=False).run([x for i in batch for x in i.arguments])
    )
    return [[*islice(results, len(item.results))] for item in batch]


def faults_in(batch):
    try:
        results = run_together(batch)
    except XlaError as error:
        if len(batch) == 1:
            return [f"{batch[0].call}: {error}"]
        half = len(batch) // 2
        return faults_in(batch[:half]) + faults_in(batch[half:])
    faults = []
    for (call, *_), found in zip(batch, results, strict=True):
        for index, (got, expected) in enumerate(zip(found, call.outputs, strict=True)):
            wrong = np.asarray(differences(got, expected, exact=False))
            if not is_scratch(call.op, call.attrs, index) and wrong.any():
                at = [np.broadcast_to(x, got.shape)[wrong][:6] for x in call.inputs if broadcasts(x, got)]
                faults.append(
                    f"{call}: output {index} is {got[wrong][:6]}, not {expected[wrong][:6]}, at {at}"
                )
    return faults


def broadcasts(x, result):
    return x.ndim == result.ndim and all(a in (1, b) for a, b in zip(x.shape, result.shape, strict=True))


def compare_lowerings(ops):
    """The faults, the calls that were compared, and those that a lowering declined, with its reasons."""
    ready, faults, declined = [], [], []
    for call in recorded_calls(ops):
        try:
            ready.append(lowered(call))
        except Unsupported as reason:
            declined.append((call, str(reason)))
        except TfgError as error:
            faults.append(f"{call}: TensorFlow has an answer, but: {error}")
    for start in range(0, len(ready), CALLS_PER_MODULE):
        faults += faults_in(ready[start : start + CALLS_PER_MODULE])
    return faults, [item.call for item in ready], declined
