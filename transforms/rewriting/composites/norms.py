"""Finds layer norms and RMS norms. In the polynomials, `m` is the mean of `x` and `q` is the mean of its square."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import shape_of
from tfg_dialect.transforms.rewriting.composites.expansion import (
    Fusion,
    PolynomialExpansion,
    beside_number,
    made_by,
    number_of,
    plain_constant,
    sources_of,
)
from tfg_dialect.transforms.rewriting.composites.finders import finds_around
from tfg_dialect.transforms.rewriting.composites.polynomials import Coefficient, Polynomial, times, total

__all__: list[str] = []

_VARIANCE, _MEAN_SQUARE = {"q": 1.0, "mm": -1.0}, {"q": 1.0}


def _first_axis(mean: NodeOp, body: Body) -> int | None:
    """If the node averages over the axes from that one through the last, and keeps them."""
    axes, shape = plain_constant(mean.inputs[1], body), shape_of(mean.inputs[0])
    if axes is None or not shape or not axes.size or not mean.attr("keep_dims"):
        return None
    listed = sorted(axis + len(shape) if axis < 0 else axis for axis in axes.numpy().ravel().tolist())
    return listed[0] if listed[0] >= 0 and listed == [*range(listed[0], len(shape))] else None


class _Moments(PolynomialExpansion):
    """It also expands means over the normalized axes, and quotients by `divisor`, whose reciprocal is `a`."""

    def __init__(self, body: Body, x: SSAValue, axis: int) -> None:
        self.axis = axis
        self.divisor: SSAValue | None = None
        self.sizes: tuple[Any, ...] = (shape_of(x) or ())[axis:]
        super().__init__(body, x, self.sizes)

    def _of_node(self, node: NodeOp, steps: int) -> Polynomial | None:
        match node.op_type:
            case "Mean" if _first_axis(node, self.body) == self.axis:
                return _mean_of(self.of(node.inputs[0], steps))
            case "Maximum" if (found := beside_number(node, self.body)) and found[1] == 0:
                # Only rounding can make a variance negative.
                operand = self.of(found[0], steps)
                return operand if self.equals(operand, _VARIANCE) else None
            case "Reciprocal" if node.inputs[0] is self.divisor:
                return {"a": 1.0}
            case "RealDiv" if node.inputs[1] is self.divisor:
                return (dividend := self.of(node.inputs[0], steps)) and times(dividend, {"a": 1.0})
            case _:
                return super()._of_node(node, steps)

    def weight(self, coefficient: Coefficient) -> Array:
        array = np.asarray(coefficient)
        return np.broadcast_to(array.reshape(array.shape[-len(self.sizes) :]), self.sizes)

    def layer_norm(self, root: NodeOp, scale: Coefficient, offset: Coefficient, epsilon: float) -> Fusion:
        weights = {"scale": self.weight(scale), "offset": self.weight(offset)}
        return Fusion(root, "_LayerNorm", self.x, weights, {"epsilon": epsilon, "axis": self.axis})


def _mean_of(p: Polynomial | None) -> Polynomial | None:
    """Along the axes only `x` varies, the normalized `y`, and a coefficient that is an array."""
    if p is None or any(m.count("x") > 2 or "y" in m or not isinstance(c, float) for m, c in p.items()):
        return None
    return total(("".join(sorted(m.replace("xx", "q").replace("x", "m"))), c) for m, c in p.items())


def _first_mean(value: SSAValue) -> NodeOp | None:
    """That which a variance is computed from, looking through the Maximum that keeps it from being negative."""
    sources = sources_of(value)
    floors = filter(None, (made_by(source, "Maximum") for source in sources))
    sources += [source for floor in floors for operand in floor.inputs for source in sources_of(operand)]
    return next(filter(None, (made_by(source, "Mean") for source in sources)), None)


@finds_around("Rsqrt", "Sqrt", "Pow")
def _norm(body: Body, anchor: NodeOp) -> Iterator[Fusion]:
    exponent = {"Rsqrt": -0.5, "Sqrt": 0.5}.get(anchor.op_type) or number_of(anchor.inputs[1], body)
    mean = _first_mean(anchor.inputs[0]) if exponent in (0.5, -0.5) else None
    if mean is None or (axis := _first_axis(mean, body)) is None:
        return
    candidates = sources_of(mean.inputs[0])
    averaged = {m.inputs[0] for m in (made_by(value, "Mean") for value in candidates) if m is not None}
    # What is centered comes first, since a layer norm is also the RMS norm of its centered input.
    for x in sorted(candidates, key=lambda value: value not in averaged):
        e = _Moments(body, x, axis)
        if not e.sizes or None in e.sizes or (spread := e.of(anchor.inputs[0])) is None:
            continue
        epsilon = spread.get("", 0.0)
        if not (isinstance(epsilon, float) and e.fits_attribute(epsilon) and epsilon >= 0):
            continue
        e.known[anchor.results[0]] = None if exponent == 0.5 else {"a": 1.0}
        e.divisor = anchor.results[0] if exponent == 0.5 else None
        moments = {monomial: c for monomial, c in spread.items() if monomial}
        if e.equals(moments, _VARIANCE):
            yield from _layer_norms(e, anchor, epsilon)
        elif e.equals(moments, _MEAN_SQUARE):
            yield from _rms_norms(e, anchor, epsilon)


def _layer_norms(e: _Moments, anchor: NodeOp, epsilon: float) -> Iterator[Fusion]:
    for root, p in e.ends_after(anchor):
        if p.keys() - {""} == {"ax", "am"} and np.all(p["ax"] == -p["am"]) and e.is_self_contained(root):
            yield e.layer_norm(root, p["ax"], p.get("", 0.0), epsilon)


def _rms_norms(e: _Moments, anchor: NodeOp, epsilon: float) -> Iterator[Fusion]:
    for root, p in e.ends_after(anchor):
        if p.keys() == {"ax"} and e.is_self_contained(root):
            yield Fusion(
                root, "_RmsNorm", e.x, {"scale": e.weight(p["ax"])}, {"epsilon": epsilon, "axis": e.axis}
            )


def _is_filled_with(value: SSAValue, number: float, body: Body) -> bool:
    fill = made_by(value, "Fill")
    tensor = plain_constant(value if fill is None else fill.inputs[1], body)
    return tensor is not None and bool(np.all(tensor.numpy() == number))


def _restores_shape(reshape: NodeOp, x: SSAValue) -> bool:
    """The number of elements is that of `x`, which settles one unknown size."""
    if (measured := made_by(reshape.inputs[1], "Shape")) is not None and measured.inputs[0] is x:
        return True
    shape = shape_of(x)
    return shape is not None and shape == shape_of(reshape.results[0]) and shape.count(None) < 2


@finds_around("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
def _layer_norm_by_batch_norm(body: Body, norm: NodeOp) -> Iterator[Fusion]:
    """tf.keras 2 reshapes the input so that each row to normalize is a channel of one image."""
    if not norm.attr("is_training") or norm.attr("data_format") != "NCHW":
        return
    before, uses = made_by(norm.inputs[0], "Reshape"), [*norm.results[0].uses]
    after = uses[0].operation if len(uses) == 1 else None
    if before is None or not isinstance(after, NodeOp) or after.op_type != "Reshape":
        return
    x, image = before.inputs[0], shape_of(norm.inputs[0])
    if image is None or len(image) != 4 or image[0] != 1 or not _restores_shape(after, x):
        return
    if not (_is_filled_with(norm.inputs[1], 1, body) and _is_filled_with(norm.inputs[2], 0, body)):
        return
    shape = shape_of(x) or ()
    axes = (a for a in reversed(range(len(shape))) if _count(shape[a:]) == _count(image[2:]) > 0)
    if (axis := next(axes, None)) is None:
        return
    e = _Moments(body, x, axis)
    e.known[after.results[0]] = {"y": 1.0}
    ignored = before.inputs[1], after.inputs[1], *norm.inputs[1:]
    for root, p in e.ends_after(after):
        if p.keys() - {""} == {"y"} and e.is_self_contained(root, ignored):
            yield e.layer_norm(root, p["y"], p.get("", 0.0), norm.attr("epsilon"))


def _count(sizes: tuple[int | None, ...]) -> int:
    """Of the elements, or 0 if that is not known."""
    return math.prod(size or 0 for size in sizes)
