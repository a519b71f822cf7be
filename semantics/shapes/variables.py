"""Variables, their updates and checkpoints, lookup tables, and other ops that run for their effect."""

from __future__ import annotations

from collections.abc import Sequence

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.shapes.dims import PartialShape, Shape, merge_shapes
from tfg_dialect.semantics.shapes.indexing import gather
from tfg_dialect.semantics.shapes.registry import shape_rule
from tfg_dialect.semantics.shapes.shape_values import shapes
from tfg_dialect.semantics.shapes.tensor_info import Handle, TensorInfo

__all__: list[str] = []

_NO_OUTPUTS = """
    Assert AssignAddVariableOp AssignSubVariableOp AssignVariableOp DisableCopyOnRead InitializeTableV2
    LookupTableImportV2 MergeV2Checkpoints NoOp PrintV2 ResourceApplyAdam ResourceApplyGradientDescent
    ResourceScatterAdd ResourceScatterSub ResourceScatterUpdate SaveV2 StackCloseV2 TensorArrayCloseV3
"""


@shape_rule(*_NO_OUTPUTS.split())
def no_outputs(*_: TensorInfo) -> list[Shape]:
    return []


@shape_rule("IsVariableInitialized", "LookupTableSizeV2", "ShardedFilename", "VarIsInitializedOp")
def scalar(*_: TensorInfo) -> Shape:
    return ()


@shape_rule("VarHandleOp")
def variable_handle(*, dtype: DType, shape: PartialShape) -> TensorInfo:
    return TensorInfo((), handle=Handle(dtype, shape))


@shape_rule("ReadVariableOp")
def read(variable: TensorInfo) -> TensorInfo:
    return TensorInfo.of_shape(variable.handle.shape if variable.handle else None)


@shape_rule("VariableShape")
def variable_shape(variable: TensorInfo) -> TensorInfo:
    return shapes(read(variable))[0]


@shape_rule("ResourceGather")
def resource_gather(variable: TensorInfo, indices: TensorInfo, *, batch_dims: int = 0) -> TensorInfo | Shape:
    batch = batch_dims + (indices.rank or 0) if batch_dims < 0 else batch_dims
    return gather(read(variable), indices, TensorInfo.of_elements(batch), batch_dims=batch)


@shape_rule("Assign", "AssignAdd", "AssignSub")
def assign(ref: TensorInfo, value: TensorInfo, *, validate_shape: bool = True) -> Shape:
    return merge_shapes(ref.shape, value.shape) if validate_shape else value.shape


@shape_rule("ScatterUpdate", "ScatterAdd", "ScatterSub")
def scatter(ref: TensorInfo, *_: TensorInfo) -> Shape:
    return ref.shape


@shape_rule("ApplyGradientDescent", "ApplyAdam")
def apply_gradient(ref: TensorInfo, *inputs: TensorInfo) -> Shape:
    return merge_shapes(ref.shape, inputs[-1].shape)


@shape_rule("LookupTableFindV2")
def find(table: TensorInfo, keys: TensorInfo, default: TensorInfo) -> Shape:
    """Some kinds of table have vectors for keys, so the shape is known only if the kind is."""
    return keys.shape if table.handle and table.handle.shape == () else None


@shape_rule("HashTableV2")
def hash_table(*, value_dtype: DType) -> TensorInfo:
    return TensorInfo((), handle=Handle(value_dtype, ()))


def _slice_shape(spec: bytes) -> PartialShape:
    """A spec such as `4 6 0,2:-` has the whole shape, then a start and a length, or `-`, for each axis."""
    if not spec:
        return None
    *whole, extents = spec.split()
    return tuple(
        int(size if extent == b"-" else extent.split(b",")[1])
        for size, extent in zip(whole, extents.split(b":"), strict=True)
    )


@shape_rule("RestoreV2")
def restore(
    prefix: TensorInfo, names: TensorInfo, slices: TensorInfo, *, dtypes: Sequence[DType]
) -> list[PartialShape]:
    require(slices.size in (None, len(dtypes)), f"expected {len(dtypes)} slices")
    return [None] * len(dtypes) if slices.constant is None else list(map(_slice_shape, slices.constant.flat))
