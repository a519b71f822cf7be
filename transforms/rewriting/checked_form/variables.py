"""Variables. Each is an argument of the checked form, and a write only changes which tensor later reads give."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.attribute_kinds import declared_shape
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import ReferenceVariable
from tfg_dialect.semantics.analysis.handle_flows import variable_identity
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.random_generators import BLOCKS_PER_SAMPLE
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.transforms.rewriting.checked_form.rules import traces
from tfg_dialect.transforms.rewriting.checked_form.trace import Tensor
from tfg_dialect.transforms.rewriting.checked_form.tracer import Tracer
from tfg_dialect.transforms.rewriting.checked_form.values import Reference, Resource, Traced, UnknownSize

__all__ = ["Variable", "store", "variable_of"]

Variable = Resource | Reference
_PHILOX = 1


@traces("VarHandleOp", "VariableV2", "Variable")
def variable_of(t: Tracer, node: NodeOp) -> Variable:
    identity = variable_identity(node)
    if identity not in t.variables:
        argument = Tensor(node.attr("dtype").base, TensorInfo.of_shape(declared_shape(node)))
        t.variables[identity] = node, Resource(argument, is_variable=True)
    resource = t.variables[identity][1]
    return Reference(resource) if node.has_trait(ReferenceVariable) else resource


@traces("ReadVariableOp", "_ReadVariablesOp", on=Resource)
def _read(t: Tracer, node: NodeOp, *variables: Resource) -> list[Tensor]:
    values = [*map(t.read, variables)]
    for value, slot in zip(values, node.layout.outputs or (), strict=True):
        require(value.dtype == slot.dtype, f"the variable holds {value.dtype}, not {slot.dtype}")
    return values


@traces("Snapshot")
def _snapshot(t: Tracer, _: NodeOp, value: Traced) -> Traced:
    """Unlike an Identity of a TF1 variable, it does not show later writes."""
    return t.settled(value)


@traces("VarIsInitializedOp", "IsVariableInitialized", on=Variable)
def _is_initialized(t: Tracer, _: NodeOp, __: Variable) -> Tensor:
    return t.g.constant(True, DType.BOOL)


@traces("DisableCopyOnRead", on=Resource)
def _disable_copy(t: Tracer, _: NodeOp, __: Resource) -> None:
    """It only tunes TensorFlow's use of memory."""


@traces("VariableShape", on=Resource)
def _shape(t: Tracer, node: NodeOp, variable: Resource) -> Tensor:
    return t.g.Shape(t.read(variable), out_type=node.attr("out_type"))


@traces("ResourceGather", on=Resource)
def _gather(t: Tracer, node: NodeOp, variable: Resource, indices: Tensor) -> Tensor:
    if (batch := node.attr("batch_dims")) < 0:
        batch += len(_shape_of(indices))
    return t.g.GatherV2(t.read(variable), indices, t.g.constant(batch), batch_dims=batch)


@traces("ResourceGatherNd", on=Resource)
def _gather_nd(t: Tracer, _: NodeOp, variable: Resource, indices: Tensor) -> Tensor:
    return t.g.GatherNd(t.read(variable), indices)


def _shape_of(tensor: Tensor) -> tuple[int | None, ...]:
    if tensor.shape is None:
        raise UnknownSize("the rank of an input is not known")
    return tensor.shape


def store(t: Tracer, variable: Variable, value: Traced) -> Reference | None:
    """An update of a TF1 variable gives the reference back, and that of a resource has no output."""
    if not isinstance(value, Tensor):
        raise Unsupported("the variable holds a list")
    t.write(variable, value)
    return variable if isinstance(variable, Reference) else None


@traces("AssignVariableOp", "Assign", on=Variable)
def _assign(t: Tracer, _: NodeOp, variable: Variable, value: Traced) -> Reference | None:
    return store(t, variable, value)


@traces("ResourceStridedSliceAssign", "StridedSliceAssign", on=Variable)
def _assign_slice(t: Tracer, node: NodeOp, variable: Variable, *operands: Tensor) -> Reference | None:
    masks = {name: node.attr(name) for name in node.attrs if name.endswith("_mask")}
    return store(t, variable, t.g.TensorStridedSliceUpdate(t.read(variable), *operands, **masks))


@traces("RngReadAndSkip", on=Resource)
def _read_and_skip(t: Tracer, _: NodeOp, generator: Resource, algorithm: Tensor, count: Tensor) -> Tensor:
    """Philox's state is a counter of 128 bits and a key. The counter moves on for each number."""
    g, state = t.g, t.read(generator)
    if algorithm.info.integer != _PHILOX or state.sizes != (3,):
        raise Unsupported("only a generator that is known to use Philox can be lowered")
    words = g.Bitcast(state, type=DType.UINT64)
    low, high, key = (g.GatherV2(words, g.constant(index), g.constant(0)) for index in range(3))
    moved = g.AddV2(low, g.Mul(g.Reshape(count, g.constant([])), BLOCKS_PER_SAMPLE))
    carry = g.Cast(g.Less(moved, low), DstT=DType.UINT64)
    store(t, generator, g.Bitcast(g.Pack(moved, g.AddV2(high, carry), key), type=DType.INT64))
    return state


def _update(op_type: str) -> Callable[..., Any]:
    def update(t: Tracer, _: NodeOp, variable: Variable, *operands: Tensor) -> Reference | None:
        return store(t, variable, getattr(t.g, op_type)(t.read(variable), *operands))

    return update


traces("AssignAddVariableOp", "AssignAdd", on=Variable)(_update("AddV2"))
traces("AssignSubVariableOp", "AssignSub", on=Variable)(_update("Sub"))
traces("ResourceScatterNdUpdate", "ScatterNdUpdate", on=Variable)(_update("TensorScatterUpdate"))
traces("ResourceScatterNdAdd", "ScatterNdAdd", on=Variable)(_update("TensorScatterAdd"))
traces("ResourceScatterNdSub", "ScatterNdSub", on=Variable)(_update("TensorScatterSub"))
traces("ResourceScatterNdMin", "ScatterNdMin", on=Variable)(_update("TensorScatterMin"))
traces("ResourceScatterNdMax", "ScatterNdMax", on=Variable)(_update("TensorScatterMax"))


def _update_rows(op_type: str) -> Callable[..., Any]:
    def update(t: Tracer, _: NodeOp, variable: Variable, indices: Tensor, rows: Tensor) -> Reference | None:
        g, old = t.g, t.read(variable)
        if not _shape_of(rows):
            rows = g.BroadcastTo(rows, g.Shape(g.GatherV2(old, indices, g.constant(0))))
        flat_indices = g.Reshape(indices, g.constant([-1, 1]))
        flat_rows = g.Reshape(rows, g.Shape(g.GatherNd(old, flat_indices)))
        return store(t, variable, getattr(g, op_type)(old, flat_indices, flat_rows))

    return update


traces("ResourceScatterUpdate", "ScatterUpdate", on=Variable)(_update_rows("TensorScatterUpdate"))
traces("ResourceScatterAdd", "ScatterAdd", on=Variable)(_update_rows("TensorScatterAdd"))
traces("ResourceScatterSub", "ScatterSub", on=Variable)(_update_rows("TensorScatterSub"))
traces("ResourceScatterMin", "ScatterMin", on=Variable)(_update_rows("TensorScatterMin"))
traces("ResourceScatterMax", "ScatterMax", on=Variable)(_update_rows("TensorScatterMax"))
