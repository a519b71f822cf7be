from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.dtypes import DType
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import MAX_TENSOR_BYTES, Array
from tfg_dialect.ir.traits import Elementwise
from tfg_dialect.ir.verifier.malformed import tolerated_attributes
from tfg_dialect.transforms.folding.constant_folding import FoldConstants
from tfg_dialect.transforms.infrastructure.passes import run_step
from tfg_dialect.transforms.rules import Match, RulePass, Term, Value, const, op, rule, x

__all__ = ["FoldWeights"]

_LARGEST_SCALE = 2.0**20
"""The scale moves from a sum to its terms, which might overflow although they would have cancelled."""
_MOST_COPIED_BYTES = 65536

_LINEAR = (op.Conv2D | op.DepthwiseConv2dNative | op.MatMul)(x, const("weights")).exclusive().named("linear")
_BIASED = op.BiasAdd(_LINEAR, const("bias")).exclusive().named("biased")
_BATCH_NORM = op.FusedBatchNorm | op.FusedBatchNormV2 | op.FusedBatchNormV3
_STATISTICS = [const(name) for name in ("gamma", "beta", "mean", "variance")]


class _Channels(NamedTuple):
    """Where the output channels of a linear op are."""

    size: int
    rank: int
    data_format: str

    @classmethod
    def of(cls, linear: NodeOp, weights: Array) -> _Channels | None:
        if linear.attr("T") not in (DType.FLOAT32, DType.FLOAT64) or weights.nbytes > MAX_TENSOR_BYTES:
            return None
        if linear.op_type == "MatMul":
            return (
                cls(weights.shape[0 if linear.attr("transpose_b") else 1], 2, "NHWC")
                if weights.ndim == 2
                else None
            )
        if weights.ndim != 4 or (data_format := linear.attr("data_format")) not in ("NHWC", "NCHW"):
            return None
        return cls(weights.shape[3] * (1 if linear.op_type == "Conv2D" else weights.shape[2]), 4, data_format)

    def vector(self, node: NodeOp, constant: Array) -> Array | None:
        """One number for each channel, if `node` applies `constant` along the channels and no other way."""
        if not node.has_trait(Elementwise):  # A bias or a batch norm finds the channels by its format.
            is_aligned = self.rank == 2 or node.attr("data_format") == self.data_format
            return constant.astype(np.float64) if is_aligned and constant.shape == (self.size,) else None
        shape = (1,) * (self.rank - constant.ndim) + constant.shape
        size = shape[1 if self.data_format == "NCHW" else -1]
        if len(shape) != self.rank or size != constant.size or size not in (1, self.size):
            return None
        return np.broadcast_to(constant.reshape(-1).astype(np.float64), self.size)


@rule(
    *(
        step(source, const("c"))
        for source in (_LINEAR, _BIASED)
        for step in (op.Mul | op.RealDiv, op.Add | op.AddV2 | op.Sub)
    ),
    op.BiasAdd(_BIASED, const("c")),
    exact=False,
)
def fold_step(
    x: Value,
    linear: NodeOp,
    weights: Array,
    c: Array,
    match: Match,
    biased: NodeOp | None = None,
    bias: Array | None = None,
) -> Term | None:
    """One multiplication or addition, as a batch norm is spelled without its fused op."""
    channels, op_type = _Channels.of(linear, weights), match.root.op_type
    if channels is None or (vector := channels.vector(match.root, c)) is None:
        return None
    with np.errstate(all="ignore"):
        scale = {"Mul": vector, "RealDiv": 1 / vector}.get(op_type)
    shift = None if scale is not None else -vector if op_type == "Sub" else vector
    return _affine(x, linear, weights, biased, bias, channels, scale, shift, match)


@rule(*(_BATCH_NORM(source, *_STATISTICS, is_training=False) for source in (_LINEAR, _BIASED)), exact=False)
def fold_batch_norm(
    x: Value,
    linear: NodeOp,
    weights: Array,
    gamma: Array,
    beta: Array,
    mean: Array,
    variance: Array,
    match: Match,
    biased: NodeOp | None = None,
    bias: Array | None = None,
) -> Term | None:
    channels, norm = _Channels.of(linear, weights), match.root
    is_only_output = not any(v.first_use or match.body.is_fetched(v) for v in norm.outputs[1:])
    if (
        channels is None
        or not is_only_output
        or any(channels.vector(norm, s) is None for s in (gamma, beta, mean, variance))
    ):
        return None
    with np.errstate(all="ignore"):
        scale = gamma / np.sqrt(variance.astype(np.float64) + norm.attr("epsilon"))
        return _affine(x, linear, weights, biased, bias, channels, scale, beta - mean * scale, match)


def _affine(
    x: Value,
    linear: NodeOp,
    weights: Array,
    biased: NodeOp | None,
    bias: Array | None,
    channels: _Channels,
    scale: Array | None,
    shift: Array | None,
    match: Match,
) -> Term | None:
    """The linear op and one bias, for `(linear + bias) * scale + shift`."""
    with np.errstate(all="ignore"):
        if biased is not None and bias is not None:
            if (old := channels.vector(biased, bias)) is None:
                return None
            old = old if scale is None else old * scale
            shift = old if shift is None else old + shift
        new_bias = None if shift is None else shift.astype(weights.dtype)
    product = linear if scale is None else _scaled(x, linear, weights, scale, match)
    if product is None or (new_bias is not None and not np.isfinite(new_bias).all()):
        return None
    if new_bias is None:
        return product  # pyright: ignore[reportReturnType]
    return op.BiasAdd(product, new_bias, data_format=channels.data_format)


def _underflows(weights: Array, scale: Array, factors: Array, scaled: Array) -> bool:
    """Whether a weight loses its digits, or one that TensorFlow reads as 0 comes to count."""
    tiny = np.finfo(weights.dtype).tiny
    if ((np.abs(factors) < tiny) & (scale != 0)).any():
        return True
    was_tiny, is_tiny = np.abs(weights) < tiny, np.abs(scaled) < tiny
    return bool(((was_tiny != is_tiny) & (scale != 0)).any())


def _scaled(x: Value, linear: NodeOp, weights: Array, scale: Array, match: Match) -> Term | None:
    source = linear.inputs[1]
    is_shared = source.has_more_than_one_use() or match.body.is_fetched(source)
    is_splat = not any(weights.strides)
    if (is_shared or is_splat) and weights.nbytes > _MOST_COPIED_BYTES:
        return None
    if np.abs(scale).max(initial=0) > _LARGEST_SCALE:
        return None
    if linear.op_type == "DepthwiseConv2dNative":
        scale = scale.reshape(weights.shape[2:])
    with np.errstate(all="ignore"):
        factors = (scale[:, None] if linear.attr("transpose_b") else scale).astype(weights.dtype)
        scaled = weights * factors
    if not np.isfinite(scaled).all() or _underflows(weights, scale.reshape(factors.shape), factors, scaled):
        return None
    dropped = {"_class", "_output_shapes", *tolerated_attributes(linear)}
    attributes = {name: a for name, a in linear.explicit_attributes.items() if name not in dropped}
    return op[linear.op_type](x, scaled, **attributes)


@dataclass(frozen=True)
class FoldWeights(RulePass):
    """Folds batch norms and biases into Conv2D, depthwise convolution and MatMul. This changes rounding.

    It takes a fused batch norm for inference, and any chain of Mul, RealDiv, Add, Sub and BiasAdd by
    constants along the output channels; the Rsqrt of a constant variance is folded for that. What
    remains is the linear op and one BiasAdd.

    It leaves alone types other than float32 and float64, scales over 2^20, weights that would overflow or
    underflow, a linear op that has other users, and weights of over 64 KiB that something else uses too.
    """

    name = "tfg-fold-weights"
    forms = Form.REGIONS
    rules = (fold_step, fold_batch_norm)

    def run(self, module: ModuleOp) -> bool:
        return run_step(FoldConstants(approximate=("Rsqrt",)), module, convert=False) | super().run(module)
