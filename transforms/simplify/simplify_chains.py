from __future__ import annotations

from dataclasses import dataclass

from tfg_dialect.dtypes import DType
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.transforms.rules import Match, RulePass, Term, Value, const, op, rule, var, x, y, z

__all__ = ["SimplifyChains"]

_SQUEEZED = op.Squeeze(x, squeeze_dims=var("axes"))
_RESHAPED = [op.Reshape(x, y), op.ExpandDims(x, y), _SQUEEZED]
p, q = const("p"), const("q")


@rule(*(op.Reshape(inner, z) for inner in _RESHAPED))
def reshape_once(x: Value, z: Value) -> Term:
    return op.Reshape(x, z)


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
    return op.Cast(x, DstT=last) if last in exact or (middle.is_integer and last.is_integer) else None


@rule(op.Split(y, x, num_split=1))
def split_in_one(x: Value) -> Value:
    return x


@dataclass(frozen=True)
class SimplifyChains(RulePass):
    """Shortens chains of reshapes, transposes and casts, and removes those that change nothing.

    Two casts become one only if the first loses nothing. Shapes are inferred, never read from
    `_output_shapes`.
    """

    name = "tfg-simplify-chains"
    forms = Form.REGIONS
    rules = (
        reshape_once,
        same_shape,
        back_to_the_same_shape,
        no_padding,
        transpose_in_place,
        transpose_once,
        cast_to_itself,
        cast_once,
        split_in_one,
    )
