"""Matrix products and Einsum."""

from __future__ import annotations

import math

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.einsum import einsum_labels
from tfg_dialect.semantics.ops.kernel_support.exactness import contracts_without_rounding
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.type_sets import INDICES, INEXACT, NUMBERS, type_set
from tfg_dialect.semantics.ops.shape_support.dims import (
    Dim,
    SymbolicShape,
    broadcast,
    broadcast_dims,
    merge_dims,
    unknown_dims,
)
from tfg_dialect.semantics.ops.shape_support.flop_rules import NodeShapes, multiply_adds
from tfg_dialect.semantics.ops.shape_support.symbols import Size, multiply, sum_of
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["mat_mul_shape"]


def _product(a: Array, b: Array) -> Array:
    require(min(a.ndim, b.ndim) >= 2, "the operands must have two axes or more")
    if b.ndim == 2:
        # One large product is faster than a batch of small ones.
        rows = a.reshape(math.prod(a.shape[:-1]), a.shape[-1])
        return (rows @ b).reshape(*a.shape[:-1], b.shape[1])
    # NumPy falls back from BLAS to a slow loop on strided operands.
    return np.ascontiguousarray(a) @ np.ascontiguousarray(b)


@arithmetic
def mat_mul(a: Array, b: Array, *, transpose_a: bool = False, transpose_b: bool = False) -> Array:
    require(a.ndim == b.ndim == 2, f"expected matrices, not {a.shape} and {b.shape}")
    return _product(a.T if transpose_a else a, b.T if transpose_b else b)


def _product_dims(a: tuple[Dim, ...], b: tuple[Dim, ...], flip_a: bool, flip_b: bool) -> tuple[Dim, Dim]:
    rows, inner_a = a[-2:][:: -1 if flip_a else 1]
    inner_b, columns = b[-2:][:: -1 if flip_b else 1]
    merge_dims(inner_a, inner_b)
    return rows, columns


def mat_mul_shape(
    a: TensorInfo, b: TensorInfo, *_: TensorInfo, transpose_a: bool = False, transpose_b: bool = False
) -> SymbolicShape:
    return _product_dims(a.dims(2), b.dims(2), transpose_a, transpose_b)


def mat_mul_flops(node: NodeShapes) -> Size:
    is_flipped = node.attrs.get("transpose_b") or node.attrs.get("adj_y")
    return multiply_adds(*node.output(), node.input(1)[-1 if is_flipped else -2])


def mat_mul_gradient(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    flags = ("transpose_a", "transpose_b") if node.op_type == "MatMul" else ("adj_x", "adj_y")
    (a, b), (flip_a, flip_b) = node.inputs, map(node.attr, flags)

    def product(left: SSAValue, flip_left: bool, right: SSAValue, flip_right: bool) -> SSAValue:
        return g.node(node.op_type, left, right, **{flags[0]: flip_left, flags[1]: flip_right}).outputs[0]

    da = product(b, flip_b, dz, True) if flip_a else product(dz, False, b, not flip_b)
    db = product(dz, True, a, flip_a) if flip_b else product(a, not flip_a, dz, False)
    if node.op_type != "BatchMatMulV2":
        return [da, db]
    shapes = [g.Shape(a), g.Shape(b)]
    batches = [g.StridedSlice(shape, *map(g.constant, ([0], [-2], [1]))) for shape in shapes]
    axes = g.node("BroadcastGradientArgs", *batches).outputs
    return [
        g.Reshape(g.Sum(d, summed), shape) for d, summed, shape in zip((da, db), axes, shapes, strict=True)
    ]


define(
    "MatMul",
    kernel=mat_mul,
    types=INEXACT | INDICES,
    exact_if=contracts_without_rounding,
    shape=mat_mul_shape,
    gradient=mat_mul_gradient,
    flops=mat_mul_flops,
)


@arithmetic
def batch_mat_mul_v2(a: Array, b: Array, *, adj_x: bool = False, adj_y: bool = False) -> Array:
    return _product(a.mT.conj() if adj_x else a, b.mT.conj() if adj_y else b)


def batch_mat_mul_v2_shape(
    a: TensorInfo, b: TensorInfo, *, adj_x: bool = False, adj_y: bool = False
) -> SymbolicShape:
    if a.shape is None or b.shape is None:
        return None
    return (*(broadcast(a.shape[:-2], b.shape[:-2]) or ()), *_product_dims(a.shape, b.shape, adj_x, adj_y))


define(
    "BatchMatMulV2",
    kernel=batch_mat_mul_v2,
    types=INEXACT | INDICES | type_set("int16"),
    exact_if=contracts_without_rounding,
    shape=batch_mat_mul_v2_shape,
    gradient=mat_mul_gradient,
    flops=mat_mul_flops,
)


def batch_mat_mul(a: Array, b: Array, *, adj_x: bool = False, adj_y: bool = False) -> Array:
    require(a.shape[:-2] == b.shape[:-2], f"the batch dimensions of {a.shape} and {b.shape} differ")
    return batch_mat_mul_v2(a, b, adj_x=adj_x, adj_y=adj_y)


def batch_mat_mul_shape(
    a: TensorInfo, b: TensorInfo, *, adj_x: bool = False, adj_y: bool = False
) -> SymbolicShape:
    rank = a.rank or b.rank
    if rank is None:
        return None
    left, right = a.dims(rank), b.dims(rank)
    return (*map(merge_dims, left[:-2], right[:-2]), *_product_dims(left, right, adj_x, adj_y))


define(
    "BatchMatMul",
    kernel=batch_mat_mul,
    types=INEXACT | INDICES,
    exact_if=contracts_without_rounding,
    shape=batch_mat_mul_shape,
    gradient=mat_mul_gradient,
    flops=mat_mul_flops,
)


def batch_mat_mul_v3(a: Array, b: Array, *, Tout: DType, adj_x: bool = False, adj_y: bool = False) -> Array:
    return batch_mat_mul_v2(
        a.astype(Tout.numpy, copy=False), b.astype(Tout.numpy, copy=False), adj_x=adj_x, adj_y=adj_y
    )


define(
    "BatchMatMulV3", kernel=batch_mat_mul_v3, types=NUMBERS, shape=batch_mat_mul_v2_shape, flops=mat_mul_flops
)


def _contract(a: Array, left: str, b: Array, right: str, result: str) -> Array:
    """Arranges the operands as one batch of matrix products."""
    shared = "".join(c for c in result if c in left and c in right)
    rows = "".join(c for c in result if c not in right)
    columns = "".join(c for c in result if c not in left)
    summed = "".join(c for c in dict.fromkeys(left) if c in right and c not in result)
    a, b = (
        np.einsum(f"{left}->{shared}{rows}{summed}", a),
        np.einsum(f"{right}->{shared}{summed}{columns}", b),
    )
    n = len(shared)
    row_shape, column_shape = a.shape[n : n + len(rows)], b.shape[n + len(summed) :]
    depth = math.prod(a.shape[n + len(rows) :])
    product = _product(
        a.reshape(*a.shape[:n], math.prod(row_shape), depth),
        b.reshape(*b.shape[:n], depth, math.prod(column_shape)),
    )
    product = product.reshape(product.shape[:n] + row_shape + column_shape)
    return np.einsum(f"{shared}{rows}{columns}->{result}", product)


@arithmetic
def einsum(*operands: Array, equation: str) -> Array:
    labels, result, batch = einsum_labels(equation, [x.ndim for x in operands])
    if len(set(result)) < len(result):
        raise Unsupported("a repeated label in the result is not implemented")
    lengths: dict[str, int] = {}
    for term, x in zip(labels, operands, strict=True):
        for label, length in zip(term, x.shape, strict=True):
            # NumPy would broadcast named axes too.
            require(
                label in batch or lengths.setdefault(label, length) == length,
                f"the axes labelled {label!r} differ in size",
            )
    if len(operands) == 1:
        return np.einsum(f"{labels[0]}->{result}", operands[0])
    return _contract(operands[0], labels[0], operands[1], labels[1], result)


def einsum_shape(*operands: TensorInfo, equation: str) -> SymbolicShape:
    shapes = []
    for x, term in zip(operands, equation.partition("->")[0].split(","), strict=True):
        if x.shape is None and "..." in term:
            return None
        shapes.append(unknown_dims(len(term)) if x.shape is None else x.shape)
    terms, result, batch = einsum_labels(equation, [len(shape) for shape in shapes])
    uses: dict[str, list[Dim]] = {}
    for term, shape in zip(terms, shapes, strict=True):
        for label, dim in zip(term, shape, strict=True):
            uses.setdefault(label, []).append(dim)
    sizes = {label: merge_dims(*dims) for label, dims in uses.items() if label not in batch}
    for label in batch:
        sizes[label] = broadcast_dims(*uses[label])
    return tuple(sizes[label] for label in result)


def einsum_flops(node: NodeShapes) -> Size:
    """As the kernel does, it first sums each operand over the axes that only that operand has."""
    shapes = [node.input(index) for index in range(len(node.inputs))]
    terms, result, _ = einsum_labels(node.attrs["equation"], [len(shape) for shape in shapes])
    operands = [dict(zip(term, shape, strict=True)) for term, shape in zip(terms, shapes, strict=True)]
    shared = set(terms[0]) & set(terms[1]) if len(terms) == 2 else set[str]()
    sums = sum_of(multiply(dims.values()) for dims in operands if dims.keys() - shared - set(result))
    if len(terms) == 1:
        return sums
    depths = [merge_dims(*(dims[label] for dims in operands)) for label in shared - set(result)]
    return sums + multiply_adds(*node.output(), *depths)


def einsum_gradient(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    """Each operand changes places with the result. Only the axes of an ellipsis can have been broadcast."""
    left, _, result = node.attr("equation").partition("->")
    terms = left.split(",")
    letters = [term.replace("...", "") for term in (*terms, result)]
    if any(
        len(set(term)) < len(term) or any("".join(letters).count(c) < 2 for c in term) for term in letters
    ):
        raise Unsupported("the gradient of a trace, or of a sum over one operand alone, is not implemented")
    if len(terms) == 1:
        return [g.Einsum([dz], equation=f"{result}->{left}")]
    if any("..." in term[1:] for term in (*terms, result)):
        raise Unsupported("the gradient is implemented only for an ellipsis that comes first")
    batch, gradients = "..." if "..." in result else "", []
    for x, own, other, term in zip(node.inputs, letters, node.inputs[::-1], terms[::-1], strict=False):
        whole = g.Einsum([dz, other], equation=f"{result},{term}->{batch}{own}")
        gradients.append(g.unbroadcast([x, whole], [whole, whole])[0] if batch else whole)
    return gradients


_USUAL_EQUATIONS = (
    "ab,bc->ac",
    "ab,cb->ac",
    "abc,acd->abd",
    "...ab,...bc->...ac",
    "a,a->",
    "a,b->ab",
    "ab,ab->ab",
    "ab->ba",
    "ab->ab",
    "ab->a",
    "aa->a",
    "abc->acb",
    # Those of Keras's EinsumDense and MultiHeadAttention.
    "abc,cd->abd",
    "abc,cde->abde",
    "aecd,abcd->acbe",
    "acbe,aecd->abcd",
    "abcd,cde->abe",
)


define(
    "Einsum",
    kernel=einsum,
    types=INEXACT | INDICES,
    shape=einsum_shape,
    gradient=einsum_gradient,
    sample_attrs={"equation": _USUAL_EQUATIONS},
    flops=einsum_flops,
)
