"""Matrix products and Einsum."""

from __future__ import annotations

from tfg_dialect.semantics.geometry.einsum import einsum_labels
from tfg_dialect.semantics.shapes.dims import Dim, Shape, broadcast, broadcast_dims, merge_dims, unknown_dims
from tfg_dialect.semantics.shapes.registry import shape_rule
from tfg_dialect.semantics.shapes.tensor_info import TensorInfo

__all__: list[str] = []


def _product(a: tuple[Dim, ...], b: tuple[Dim, ...], flip_a: bool, flip_b: bool) -> tuple[Dim, Dim]:
    rows, inner_a = a[-2:][:: -1 if flip_a else 1]
    inner_b, columns = b[-2:][:: -1 if flip_b else 1]
    merge_dims(inner_a, inner_b)
    return rows, columns


@shape_rule("MatMul", "_FusedMatMul")
def mat_mul(
    a: TensorInfo, b: TensorInfo, *_: TensorInfo, transpose_a: bool = False, transpose_b: bool = False
) -> Shape:
    return _product(a.dims(2), b.dims(2), transpose_a, transpose_b)


@shape_rule("BatchMatMul")
def batch_mat_mul(a: TensorInfo, b: TensorInfo, *, adj_x: bool = False, adj_y: bool = False) -> Shape:
    rank = a.rank or b.rank
    if rank is None:
        return None
    left, right = a.dims(rank), b.dims(rank)
    return (*map(merge_dims, left[:-2], right[:-2]), *_product(left, right, adj_x, adj_y))


@shape_rule("BatchMatMulV2", "BatchMatMulV3")
def batch_mat_mul_v2(a: TensorInfo, b: TensorInfo, *, adj_x: bool = False, adj_y: bool = False) -> Shape:
    if a.shape is None or b.shape is None:
        return None
    return (*(broadcast(a.shape[:-2], b.shape[:-2]) or ()), *_product(a.shape, b.shape, adj_x, adj_y))


@shape_rule("Einsum")
def einsum(*operands: TensorInfo, equation: str) -> Shape:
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
