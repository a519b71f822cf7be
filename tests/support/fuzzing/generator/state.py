"""Steps with side effects: variables, files, tables, buffers that change in place, and checks."""

import numpy as np
import tensorflow as tf
from tensorflow.python.ops import cond_v2, while_v2

from .scope import COMMON_TYPES, Unfit, Value, add_node, eager, ints
from .tensors import predicate

CHECK_NAME = "check"  # If a node of this name fails, the optimized program must fail too.


def fresh_copy(scope, x):
    """The value in a buffer of its own, mostly by an op that looks as if it did nothing."""
    zero, one = (np.array(number, x.dtype.as_numpy_dtype) for number in (0, 1))
    wider = tf.float64 if x.dtype != tf.float64 else tf.complex128
    return scope.rng.choice(
        [
            lambda: scope.op("AddV2", x, zero),
            lambda: scope.op("Sub", x, zero),
            lambda: scope.op("Mul", x, one),
            lambda: scope.op("Mul", x, one + one),
            lambda: scope.op("Neg", scope.op("Neg", x)),
            lambda: scope.op("Cast", scope.op("Cast", x, DstT=wider), DstT=x.dtype),
            lambda: scope.op("DeepCopy", x),
        ]
    )()


def _copy_in_order(scope, value):
    copy = fresh_copy(scope, value.carried_by(scope.in_order(lambda _: add_node("Identity", value.tensor))))
    scope.last = copy.tensor.op
    return copy


class ResourceVariable:
    def __init__(self, scope, initial):
        self.model = scope.constant(initial)
        shape = initial.shape if scope.chance(0.7) else None
        # Handles with one shared name are one variable, even if that name is empty.
        number = len(scope.program.cells)
        attrs = {"shape": shape, "shared_name": f"shared{number}" if number or scope.chance(0.5) else ""}
        handles = [
            add_node("VarHandleOp", dtype=self.model.dtype, **attrs) for _ in range(1 + scope.chance(0.2))
        ]
        self.handle, self.handle_for_reads = handles[0], handles[-1]
        self.initializer = add_node("AssignVariableOp", self.handle, self.model.tensor)

    def contents(self):
        return add_node("ReadVariableOp", self.handle_for_reads, dtype=self.model.dtype)

    def read(self, scope):
        return self.model.carried_by(scope.effect(lambda _: self.contents()))

    def write(self, scope):
        x, name = scope.result_like(self.model), "AssignVariableOp"
        if x.dtype in COMMON_TYPES and scope.chance(0.6):
            name = scope.rng.choice(["AssignAddVariableOp", "AssignSubVariableOp"])
        scope.effect(lambda tensor: add_node(name, self.handle, tensor), x.tensor)


class ReshapedVariable(ResourceVariable):
    """It is assigned values of other shapes than it declares."""

    def read(self, scope):
        return scope.measured(super().read(scope).tensor)

    def write(self, scope):
        value = scope.program.hidden(scope.array(self.model.dtype, scope.any_shape()))
        scope.effect(lambda tensor: add_node("AssignVariableOp", self.handle, tensor), value.tensor)


class ReferenceVariable:
    def __init__(self, scope, initial):
        self.model = scope.constant(
            initial if initial.dtype.kind in "if" and initial.itemsize > 2 else ints([1, 2])
        )
        self.reference = add_node("VariableV2", shape=self.model.shape, dtype=self.model.dtype)
        self.initializer = add_node("Assign", self.reference, self.model.tensor).op

    def contents(self):
        return add_node("Identity", self.reference)

    def read(self, scope):
        _refuse_in_function(scope)
        return _copy_in_order(scope, self.model.carried_by(self.reference))

    def write(self, scope):
        _refuse_in_function(scope)
        x, name = scope.result_like(self.model), scope.rng.choice(["Assign", "AssignAdd", "AssignSub"])
        scope.effect(lambda tensor: add_node(name, self.reference, tensor), x.tensor)


class ReshapedReference(ReferenceVariable):
    def read(self, scope):
        _refuse_in_function(scope)
        copy = scope.effect(lambda _: add_node("DeepCopy", self.reference))
        return scope.measured(copy)

    def write(self, scope):
        _refuse_in_function(scope)
        value = scope.program.hidden(scope.array(self.model.dtype, scope.any_shape()))
        scope.effect(
            lambda tensor: add_node("Assign", self.reference, tensor, validate_shape=False), value.tensor
        )


class File:
    """It lies in the folder where the program runs."""

    def __init__(self, scope, _):
        self.path = f"file{len(scope.program.cells)}"
        self.initializer = add_node("WriteFile", self.path, "")

    def contents(self):
        return add_node("ReadFile", self.path)

    def read(self, scope):
        return Value(add_node("StringLength", scope.effect(lambda _: self.contents())), eager(ints(1)))

    def write(self, scope):
        longer = add_node("Add", scope.effect(lambda _: self.contents()), "x" * scope.rng.randint(1, 3))
        scope.last = add_node("WriteFile", self.path, longer)


class Table:
    def __init__(self, scope, _):
        sharing = scope.chance(0.5)
        self.handle = add_node(
            "MutableHashTableV2", key_dtype=tf.int64, value_dtype=tf.float32, use_node_name_sharing=sharing
        )
        self.initializer = add_node("LookupTableInsertV2", self.handle, ints(0, np.int64), 1.0)

    def contents(self):
        return add_node("LookupTableFindV2", self.handle, ints([0, 1, 2], np.int64), -1.0)

    def read(self, scope):
        return Value(scope.effect(lambda _: self.contents()), eager(np.ones(3, np.float32)))

    def write(self, scope):
        key, x = ints(scope.rng.randrange(3), np.int64), scope.result_like(scope.constant(np.float32(0)))
        scope.effect(lambda tensor: add_node("LookupTableInsertV2", self.handle, key, tensor), x.tensor)


CELLS = [ResourceVariable] * 6 + [ReferenceVariable] * 3 + [ReshapedVariable, ReshapedReference, File, Table]


def _refuse_in_function(scope):
    if scope.in_function:
        raise Unfit


def read(scope):
    return [scope.rng.choice(scope.program.cells).read(scope)]


def write(scope):
    cell = scope.rng.choice(scope.program.cells)
    before = [cell.read(scope)] if scope.chance(0.3) else []
    cell.write(scope)
    return [*before, cell.read(scope)] if scope.chance(0.3) else before


def _passed_through(scope, x):
    """The same buffer, after control flow or a tensor list has handed it on."""
    tensor, flag = x.tensor, scope.program.flag.tensor
    ways = [
        lambda: cond_v2.cond_v2(flag, lambda: tensor, lambda: tensor),
        lambda: while_v2.while_loop(lambda i, _: i < 1, lambda i, t: [i + 1, t], [tf.constant(0), tensor])[1],
        lambda: add_node(
            "TensorListPopBack",
            add_node(
                "TensorListPushBack", add_node("EmptyTensorList", -1, -1, element_dtype=x.dtype), tensor
            ),
            -1,
            element_dtype=x.dtype,
        )[1],
    ]
    if not scope.in_function:
        ways.append(lambda: add_node("Merge", list(add_node("Switch", tensor, flag)))[0])
    return x.carried_by(scope.rng.choice(ways)())


def _left_whole(scope, x):
    """These kernels give their input's buffer when they have nothing to do."""
    zeros = ints([0] * len(x.shape))
    return scope.rng.choice(
        [
            lambda: scope.op("Slice", x, zeros, zeros - 1),
            lambda: scope.op("StridedSlice", x, zeros, ints(x.shape), zeros + 1),
            lambda: scope.op("Split", ints(0), x, num_split=1)[0],
            lambda: scope.op("Unpack", scope.op("Pack", [x]), num=1)[0],
            lambda: scope.op("Tile", x, zeros + 1),
            lambda: scope.op("Pad", x, np.stack([zeros, zeros], axis=1)),
            lambda: scope.op("BroadcastTo", x, ints(x.shape)),
            lambda: scope.op(scope.rng.choice(["Sum", "Max"]), x, ints([])),
            lambda: scope.op("AddN", [x]),
        ]
    )()


def _same_buffer(scope, x):
    if scope.chance(0.3):
        return scope.rng.choice([_passed_through, _left_whole])(scope, x)
    return scope.rng.choice(
        [
            lambda: x,
            lambda: scope.op(scope.rng.choice(["Identity", "StopGradient", "PreventGradient"]), x),
            lambda: scope.op("IdentityN", [x, scope.pick()])[0],
            lambda: scope.op("Reshape", scope.op("Reshape", x, ints([-1])), ints(x.shape)),
            lambda: scope.op("Squeeze", scope.op("ExpandDims", x, ints(0)), axis=[0]),
            lambda: scope.op("Transpose", x, ints(range(len(x.shape)))),
            lambda: scope.op("Bitcast", x, type=x.dtype),
            lambda: scope.op("Cast", x, DstT=x.dtype),
            lambda: scope.op("EnsureShape", x, shape=x.shape),
            lambda: x.carried_by(tf.function(lambda t: t, autograph=False)(x.tensor)),
        ]
    )()


def in_place(scope):
    """Updates a private copy in place. Its source, and an equal copy, must not show that."""
    source = scope.pick(lambda v: v.dtype in COMMON_TYPES and v.shape and v.size)
    state = scope.rng.getstate()
    private = fresh_copy(scope, source)
    scope.rng.setstate(state)
    twin = fresh_copy(scope, source)
    name = scope.rng.choice(["InplaceAdd", "InplaceSub", "InplaceUpdate"])
    row = scope.array(source.dtype, (1, *source.shape[1:])) + 1

    def update(tensor):
        return add_node(name, tensor, [0], row)

    if scope.chance(0.3):
        update = tf.function(update, autograph=False)
    updated = add_node("Identity", update(_same_buffer(scope, _same_buffer(scope, private)).tensor))
    later = [add_node("DeepCopy", scope.after(updated.op, v.tensor)) for v in (private, twin, source)]
    return [source.carried_by(tf.stop_gradient(tensor)) for tensor in scope.rng.sample([updated, *later], 3)]


def temporary_variable(scope):
    if scope.depth:  # Its name must be unique in a run.
        raise Unfit
    x = scope.pick(lambda v: v.dtype in COMMON_TYPES)
    variable = add_node("TemporaryVariable", shape=x.shape, dtype=x.dtype)
    total = add_node("AssignAdd", add_node("Assign", variable, x.tensor), scope.like(x).tensor)
    result = add_node("DestroyTemporaryVariable", total, var_name=variable.op.name)
    return [x.carried_by(tf.stop_gradient(result))]


def summary(scope):
    """Its result holds the name of its node, which only the graph's nodes keep."""
    if not scope.program.can_fetch(scope):
        raise Unfit
    x = scope.pick(lambda v: v.dtype.is_integer)
    for _ in range(scope.rng.randint(1, 2)):
        scope.program.fetch(add_node("TensorSummary", x.tensor))
    return []


def draws(scope):
    """Whether two draws are equal. They are long enough that they never are."""
    image = np.arange(400, dtype=np.float32).reshape(1, 400, 1, 1)
    ratio = {"pooling_ratio": [1, 1.5, 1, 1]}
    draw = scope.rng.choice(
        [
            lambda: add_node(name, [8], dtype=tf.float32),
            lambda: add_node("RandomShuffle", image.ravel()),
            lambda: add_node("FractionalMaxPool", image, **ratio)[1],
            lambda: add_node("FractionalAvgPool", image, **ratio)[1],
        ]
    )
    name = scope.rng.choice(["RandomUniform", "RandomStandardNormal", "TruncatedNormal"])
    return [Value(add_node("All", add_node("Equal", draw(), draw()), [0]), eager(np.False_))]


def check(scope):
    x = scope.pick()
    if scope.chance(0.5):
        holds = predicate(scope) if scope.chance(0.3) else scope.program.hidden(np.True_)
        scope.effect(lambda tensor: add_node("Assert", tensor, [0], name=CHECK_NAME), holds.tensor)
        return []
    if x.dtype.is_floating and scope.chance(0.5):
        name, attrs = "CheckNumerics", {"message": ""}
    else:
        x = scope.program.hidden(scope.array(x.dtype, x.shape if scope.chance(0.8) else scope.any_shape()))
        name, attrs = "EnsureShape", {"shape": scope.rng.choice([x.shape, [None] * len(x.shape), [None]])}
    checked = scope.effect(lambda tensor: add_node(name, tensor, name=CHECK_NAME, **attrs), x.tensor)
    return [x.carried_by(checked)]
