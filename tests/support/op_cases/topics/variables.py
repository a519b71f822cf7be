"""Variables and lookup tables."""

import itertools

from support.op_cases.steps import (
    F64,
    FLOAT,
    INT,
    differentiated,
    random,
    step,
)

from tfg_dialect.dtypes import DType


def cases():
    yield from gradients()
    yield from reads_and_writes()


def gradients():
    handle, value, factor = (0, 0), random(3, 2), random(2)
    variable = (
        step("VarHandleOp", dtype=FLOAT, shape=(3, 2), shared_name="v"),
        step("AssignVariableOp", handle, value),
    )
    read = step("ReadVariableOp", handle, dtype=FLOAT)
    for steps in (
        [read, step("Mul", (2, 0), factor)],
        [read, step("StopGradient", (2, 0)), step("Mul", (3, 0), factor)],
        [read, read, step("Mul", (2, 0), (3, 0))],
        [step("Identity", handle), step("ReadVariableOp", (2, 0), dtype=FLOAT), step("Square", (3, 0))],
        [step("VariableShape", handle), read, step("Reshape", (3, 0), (2, 0))],
        [step("ResourceGather", handle, [[2, 0], [2, 2]], dtype=FLOAT)],
        [step("ResourceGatherNd", handle, [[2], [0], [2]], dtype=FLOAT)],
    ):
        yield differentiated(*variable, *steps)
    yield differentiated(
        step("VarHandleOp", dtype=DType.FLOAT64, shape=(3,), shared_name="v"),
        step("AssignVariableOp", handle, random(3, dtype=F64)),
        step("ReadVariableOp", handle, dtype=DType.FLOAT64),
        step("Square", (2, 0)),
    )


def reads_and_writes():
    x, handle = random(3, 2), (0, 0)
    resource = [step("VarHandleOp", dtype=FLOAT, shape=(3, 2), shared_name="v")]
    read = step("ReadVariableOp", handle, dtype=FLOAT)
    yield [*resource, read]
    yield [*resource, step("VarIsInitializedOp", handle)]
    yield [
        *resource,
        step("AssignVariableOp", handle, x),
        resource[0],
        step("ReadVariableOp", (2, 0), dtype=FLOAT),
    ]
    updates = [
        ("AssignAdd", [x]),
        ("AssignSub", [x]),
        ("AssignAdd", [x[0]]),
        ("ApplyGradientDescent", [0.5, x]),
    ]
    for op in "ScatterUpdate", "ScatterAdd", "ScatterSub":
        updates += [(op, [[2, 0], x[:2]]), (op, [[1, 1], 2.0]), (op, [[3], x[:1]])]
    for op, inputs in updates:
        on_resource = f"{op}VariableOp" if op.startswith("Assign") else f"Resource{op}"
        yield [*resource, step("AssignVariableOp", handle, x), read, step(on_resource, handle, *inputs), read]
        yield [
            step("VariableV2", dtype=FLOAT, shape=(3, 2)),
            step("Assign", handle, x),
            step(op, (1, 0), *inputs),
        ]
    for last in (
        step("VarIsInitializedOp", handle),
        step("VariableShape", handle),
        step("DisableCopyOnRead", handle),
        step("ResourceGather", handle, [[2], [0]], dtype=FLOAT),
        step("ResourceGather", handle, [3], dtype=FLOAT),
        step("ResourceGather", handle, [[1], [0], [1]], dtype=FLOAT, batch_dims=1),
        step("ReadVariableOp", handle, dtype=INT),
        step("AssignVariableOp", handle, x[0], validate_shape=True),
    ):
        yield [*resource, step("AssignVariableOp", handle, x), last]
    for op in "Variable", "VariableV2":
        ref = step(op, dtype=FLOAT, shape=(3, 2))
        yield [ref, step("IsVariableInitialized", handle)]
        yield [ref, step("Neg", handle)]
        yield [ref, step("Assign", handle, x[0])]
        yield [ref, step("Assign", handle, x[0], validate_shape=False)]
        yield [
            ref,
            step("Assign", handle, x),
            step("RefIdentity", handle),
            step("AssignAdd", (2, 0), x),
            step("Neg", handle),
        ]
    for name in "t", "other":
        yield [
            step("TemporaryVariable", dtype=FLOAT, shape=(3, 2), var_name="t"),
            step("Assign", handle, x),
            step("DestroyTemporaryVariable", (1, 0), var_name=name),
        ]
    for op, rows in itertools.product(
        ("InplaceUpdate", "InplaceAdd", "InplaceSub"), ([2, 0], [1, 1], [-1, 4], [0])
    ):
        yield [step("DeepCopy", x), step(op, (0, 0), rows, x[1:])]
    table = step("HashTableV2", key_dtype=DType.STRING, value_dtype=INT)
    find = step("LookupTableFindV2", handle, [[b"a", b"z"]], -1)
    yield [table, find]
    for op, keys in itertools.product(
        ("LookupTableImportV2", "InitializeTableV2"), ([b"a", b"b"], [b"a", b"a"])
    ):
        yield [table, step(op, handle, keys, [1, 2]), find, step("LookupTableSizeV2", handle)]
