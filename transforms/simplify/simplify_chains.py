from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from tfg_dialect.dtypes import DType
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.ops.kernel_support.type_sets import INTEGERS
from tfg_dialect.semantics.ops.shape_support.dims import Element
from tfg_dialect.transforms.rules import Match, RulePass, Term, Value, const, op, rule, var, x, y, z

__all__ = ["SimplifyChains"]

_SQUEEZED = op.Squeeze(x, squeeze_dims=var("axes"))
p, q = const("p"), const("q")


@rule(op.Reshape(op.ExpandDims(x, y), z), op.Reshape(_SQUEEZED, z))
def reshape_once(x: Value, z: Value) -> Term:
    return op.Reshape(x, z)


@rule(op.Reshape(op.Reshape(x, y).named("inner"), z))
def reshape_twice(x: Value, inner: NodeOp, z: Value, match: Match) -> Term | None:
    """Beside a 0, TensorFlow works out a -1 from the input's sizes that are not 0, so its shape matters."""
    sizes = match.analyses.get(ShapeAnalysis).info(z).flat()
    shapes = match.shape(x), match.shape(inner.outputs[0])
    has_elements = any(s is not None and all(isinstance(d, int) and d for d in s) for s in shapes)
    if has_elements or (sizes is not None and not _may_infer_beside_zero(sizes)):
        return op.Reshape(x, z)
    return None


def _may_infer_beside_zero(sizes: Sequence[Element]) -> bool:
    inferred = [i for i, size in enumerate(sizes) if size in (-1, None)]
    empty = [i for i, size in enumerate(sizes) if size == 0 or not isinstance(size, int)]
    return any(i != j for i in inferred for j in empty)


@rule(op.Reshape(x, y), op.Squeeze(x), op.BroadcastTo(x, y), op.Tile(x, p), op.Slice(x, 0, y))
def same_shape(x: Value, match: Match) -> Value | None:
    return x if match.keeps_shape(x) else None


@rule(op.Squeeze(op.ExpandDims(x, y)), op.ExpandDims(_SQUEEZED, y), op.Squeeze(op.Reshape(x, y)))
def back_to_the_same_shape(x: Value, match: Match) -> Value | None:
    return x if match.keeps_shape(x) else None


@rule(op.Pad(x, 0), op.PadV2(x, 0, y))
def no_padding(x: Value) -> Value:
    return x


def _is_permutation(p: Array) -> bool:
    return p.ndim == 1 and p.size <= 254 and sorted(p.tolist()) == list(range(p.size))


@rule(op.Transpose(x, p))
def transpose_in_place(x: Value, p: Array) -> Value | None:
    return x if _is_permutation(p) and p.tolist() == list(range(p.size)) else None


@rule(op.Transpose(op.Transpose(x, p), q))
def transpose_once(x: Value, p: Array, q: Array) -> Term | None:
    return op.Transpose(x, p[q]) if _is_permutation(p) and _is_permutation(q) and p.size == q.size else None


@rule(op.Cast(x), op.Bitcast(x))
def cast_to_itself(x: Value, match: Match) -> Value | None:
    return x if dtype_of(x) == match.dtype else None


_HOLDS_EXACTLY = {
    DType.FLOAT16: {DType.FLOAT32, DType.FLOAT64},
    DType.INT8: {DType.INT16, DType.INT32, DType.INT64, DType.FLOAT32, DType.FLOAT64},
    DType.UINT8: {DType.INT16, DType.INT32, DType.INT64, DType.FLOAT32, DType.FLOAT64},
    DType.INT16: {DType.INT32, DType.INT64, DType.FLOAT32, DType.FLOAT64},
    DType.INT32: {DType.INT64, DType.FLOAT64},
    DType.FLOAT32: {DType.FLOAT64},
    DType.BOOL: {DType.INT8, DType.UINT8, DType.INT32, DType.INT64, DType.FLOAT32, DType.FLOAT64},
}


@rule(op.Cast(op.Cast(x, Truncate=False).named("wide"), Truncate=False))
def cast_once(x: Value, wide: NodeOp, match: Match) -> Value | Term | None:
    """The first cast must lose nothing, and the second mean the same for the original type."""
    first, middle, last = dtype_of(x) or DType.INVALID, wide.attr("DstT"), match.dtype
    exact = _HOLDS_EXACTLY.get(first, ())
    if middle not in exact:
        return None
    if last == first:
        return x
    # Between types of four bits and bool, TensorFlow has no kernel.
    is_integral = middle.is_integer and last.is_integer and last.numpy in INTEGERS
    return op.Cast(x, DstT=last) if last in exact or is_integral else None


@rule(op.Split(y, x, num_split=1))
def split_in_one(x: Value) -> Value:
    return x


@dataclass(frozen=True)
class SimplifyChains(RulePass):
    """Shortens chains of reshapes, transposes and casts, and removes those that change nothing.

    Two casts are merged only if the first loses no information. Two reshapes are merged only if the tensor is
    known to have elements, or if the second target shape cannot contain both a -1 and a 0. Shapes are
    inferred, and never read from `_output_shapes`.
    """

    name = "tfg-simplify-chains"
    forms = Form.REGIONS
    rules = (
        reshape_once,
        reshape_twice,
        same_shape,
        back_to_the_same_shape,
        no_padding,
        transpose_in_place,
        transpose_once,
        cast_to_itself,
        cast_once,
        split_in_one,
    )
