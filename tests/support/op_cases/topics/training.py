"""Optimizers, and other ops that change variables."""

import itertools

import numpy as np
from support.op_cases.steps import F32, FLOAT, I32, INT, Many, fractions, random, step

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.signatures import tensorflow_signature

# For each optimizer, how many variables it has, and how many settings come before and after the gradient.
OPTIMIZERS = {
    "Momentum": (2, 1, 1),
    "KerasMomentum": (2, 1, 1),
    "Adagrad": (2, 1, 0),
    "AdagradV2": (2, 2, 0),
    "Adadelta": (3, 3, 0),
    "RMSProp": (3, 4, 0),
    "CenteredRMSProp": (4, 4, 0),
    "Adam": (3, 6, 0),
    "AdamWithAmsgrad": (4, 6, 0),
    "AdaMax": (3, 5, 0),
    "ProximalGradientDescent": (1, 3, 0),
    "ProximalAdagrad": (2, 3, 0),
    "Ftrl": (3, 0, 4),
    "FtrlV2": (3, 0, 5),
}
OPTIONS = {"use_nesterov": True, "update_slots": False, "multiply_linear_by_lr": True}


def cases():
    yield from optimizers()
    yield from updates()


def on_variables(op, values, *inputs, first=(), **attrs):
    """Sets a variable to each value, runs the op on them, and reads them. An op for references needs no reading."""
    is_resource = "Resource" in op
    make, assign = ("VarHandleOp", "AssignVariableOp") if is_resource else ("VariableV2", "Assign")
    dtype, handles = DType.from_numpy(values[0].dtype), [(i, 0) for i in range(len(values))]
    return [
        *(step(make, dtype=dtype, shape=x.shape, shared_name=f"v{i}") for i, x in enumerate(values)),
        *(step(assign, handle, x) for handle, x in zip(handles, values, strict=True)),
        *first,
        step(op, *handles, *inputs, **attrs),
        *(step("ReadVariableOp", h, dtype=dtype) if is_resource else step("Identity", h) for h in handles),
    ]


def optimizers():
    for (name, (count, before, after)), kind in itertools.product(
        OPTIMIZERS.items(), ("Apply", "ResourceApply", "SparseApply", "ResourceSparseApply")
    ):
        if (signature := tensorflow_signature(kind + name)) is None:
            continue
        # Rising values keep the variance of the centered optimizer positive.
        values = [fractions(3) + F32(2 * max(i - 1, 0)) for i in range(count)]
        inputs = [*fractions(before), random(3), *fractions(after)]
        if "Ftrl" in name:
            inputs[-1] = -inputs[-1]
        if "Sparse" in kind:
            inputs.insert(before + 1, [2, 0, 2])
        # After a step that is not exact, the variables are compared within rounding.
        inexact = step("Tanh", 1.0)
        yield on_variables(kind + name, values, *inputs, first=[inexact])
        if options := {key: value for key, value in OPTIONS.items() if key in signature.attrs}:
            yield on_variables(kind + name, values, *inputs, first=[inexact], **options)
    yield on_variables("ResourceApplyAdagrad", [random(3), random(2)], 0.5, random(3))
    yield on_variables("ResourceApplyAdagrad", [random(3), random(3)], [0.5], random(3))
    rows = [fractions(3, 2) for _ in range(3)]
    for indices, rate in ([2, 0], 0.5), ([3, 0], 0.5), ([1], 0.5), ([2, 0], 0.0):
        settings = rate, 0.6, 0.1, -0.5
        yield on_variables("ResourceSparseApplyFtrl", rows, random(2, 2), indices, *settings, first=[inexact])


def updates():
    x = random(3, 2)
    for kind in "", "Resource":
        for op in "Mul", "Div", "Max", "Min":
            yield from (
                on_variables(f"{kind}Scatter{op}", [x], [2, 0, 2], new) for new in (random(3, 2), 0.0)
            )
        for op in "Update", "Add", "Sub", "Max", "Min":
            for at, new in ([[2, 1], [0, 0]], random(2)), ([[2], [0]], random(2, 2)), ([[3]], random(1, 2)):
                yield on_variables(f"{kind}ScatterNd{op}", [x], at, new)
        yield on_variables(f"{kind}StridedSliceAssign", [x], [1], [2], [1], random(2), shrink_axis_mask=1)
        typed = {"T": INT} if kind else {}
        yield from (
            on_variables(f"{kind}CountUpTo", [np.array(4, I32)], limit=limit, **typed) for limit in (4, 5)
        )
    yield on_variables("ResourceGatherNd", [x], [[2, 1], [0, 0]], dtype=FLOAT)
    destroyed = on_variables("DestroyResourceOp", [x])
    yield from (destroyed, [*destroyed[:-1], step("VarIsInitializedOp", (0, 0))])
    yield [*destroyed[:2], step("_ReadVariablesOp", Many([(0, 0), (0, 0)]), dtypes=[FLOAT, FLOAT])]
