from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.dtypes import DType
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import MAX_TENSOR_BYTES, Array
from tfg_dialect.ir.traits import Elementwise
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.verifier.malformed import tolerated_attributes
from tfg_dialect.transforms.folding.constant_folding import FoldConstants
from tfg_dialect.transforms.infrastructure.passes import run_step
from tfg_dialect.transforms.rewriting.channels import Channels, channels_after, channels_of
from tfg_dialect.transforms.rewriting.grouped_convolutions import has_groups
from tfg_dialect.transforms.rewriting.weight_scaling import scaled_weights
from tfg_dialect.transforms.rules import Match, RulePass, Term, Value, const, op, rule, var, x

__all__ = ["FoldWeights"]

_MOST_COPIED_BYTES = 65536
_HALVES = (DType.FLOAT16, DType.BFLOAT16)
_TYPES = (*_HALVES, DType.FLOAT32, DType.FLOAT64)

_WEIGHTS = const("weights")
_PRODUCT = op.MatMul | op.BatchMatMul | op.BatchMatMulV2 | op.BatchMatMulV3 | op.Einsum
_LINEAR = (
    (op.Conv2D | op.DepthwiseConv2dNative | op.Conv3D | _PRODUCT)(x, _WEIGHTS),
    (op.Conv2DBackpropInput | op.Conv3DBackpropInputV2)(var("sizes"), _WEIGHTS, x),
    op.Einsum(_WEIGHTS, x),
)
_VIEWS = ("squeezed", "reshaped", "gathered", "transposed")
"""What may rearrange the result of the linear op, in this order."""
_ADD = op.Add | op.AddV2
_BATCH_NORM = op.FusedBatchNorm | op.FusedBatchNormV2 | op.FusedBatchNormV3
_STATISTICS = [const(name) for name in ("gamma", "beta", "mean", "variance")]


def _unbiased(linear: Term) -> Term:
    """Conv1D ends in a Squeeze, `tensordot` in a Reshape, and a dilated convolution in a BatchToSpaceND.

    Keras 2 and slim put the bias before these.
    """
    result = linear.exclusive().named("linear")
    result = op.BiasAdd(result, const("inner_bias")).exclusive().named("inner").optional()
    result = op.Squeeze(result).exclusive().named("squeezed").optional()
    result = op.Reshape(result, var("shape")).exclusive().named("reshaped").optional()
    result = op.BatchToSpaceND(result, var("block"), var("crops")).exclusive().named("gathered").optional()
    return op.Transpose(result, var("order")).exclusive().named("transposed").optional()


_BIASED = [(op.BiasAdd | _ADD)(_unbiased(one), const("bias")).exclusive().named("biased") for one in _LINEAR]
_LAYERS = [biased.optional() for biased in _BIASED]
_NORMALIZED_LAYERS = _LAYERS[:2]
"""No library puts a batch norm after an Einsum whose weights come first."""


class _Layer(NamedTuple):
    """A linear op with the views after it. Constants are float64, and broadcast against its result."""

    match: Match
    nodes: list[NodeOp]
    position: int
    """That of the weights among the linear op's inputs."""
    channels: Channels
    bias: Array | None
    inner: _Layer | None = None
    """The linear op with its own bias, if that comes before the views."""

    @classmethod
    def of(cls, match: Match) -> _Layer | None:
        bound = match.bound
        linear, weights = bound["linear"], bound["weights"]
        dtype = DType.from_numpy(weights.dtype)
        if dtype not in _TYPES or dtype != dtype_of(linear.results[0]) or weights.nbytes > MAX_TENSOR_BYTES:
            return None
        views = [bound[name] for name in _VIEWS if bound.get(name) is not None]
        position = int(linear.inputs[-1] is not bound["x"] or len(linear.inputs) > 2)
        channels = channels_of(linear, position, weights.shape, match.shape)
        inner = None
        if channels is not None and bound.get("inner") is not None:
            inner = cls(match, [linear], position, channels, None).with_bias(
                bound["inner"], bound["inner_bias"]
            )
            if inner is None or len(channels.weight_axes) != 1:
                return None
        for view in views:
            channels = channels and channels_after(view, channels, match.shape, match.constant)
        if channels is None:
            return None
        layer = cls(match, [linear, *views], position, channels, None, inner)
        return layer if bound.get("biased") is None else layer.with_bias(bound["biased"], bound["bias"])

    def with_bias(self, node: NodeOp, constant: Array) -> _Layer | None:
        bias = self.aligned(node, constant)
        return None if bias is None else self._replace(bias=bias)

    def aligned(self, node: NodeOp, constant: Array) -> Array | None:
        """The constant as `node` applies it, if that is along the channels and no other way."""
        channels = self.channels
        if not node.has_trait(Elementwise):  # A bias or a batch norm finds the channels by its format.
            is_first = node.attr("data_format")[1] == "C"
            if is_first:
                channels = channels.with_exact_rank(self.match.shape(self.nodes[-1].results[0]))
            axis = 1 - channels.rank if is_first else -1
            if (is_first and not channels.is_rank_exact) or axis not in channels.weight_axes:
                return None
            if constant.shape != (channels.size(axis),):
                return None
            constant = constant.reshape(-1, *[1] * (-1 - axis))
        elif constant.ndim > channels.rank:
            channels = channels.with_exact_rank(self.match.shape(self.nodes[-1].results[0]))
        return constant.astype(np.float64) if channels.fits(constant) else None

    def times_plus(self, scale: Array | None, shift: Array | None) -> Term | Value | None:
        """The linear op and one bias, for `(linear + bias) * scale + shift`."""
        weights: Array = self.match.bound["weights"]
        with np.errstate(all="ignore"):
            if self.bias is not None:
                old = self.bias if scale is None else self.bias * scale
                shift = old if shift is None else old + shift
            if self.inner is not None:
                return self._through_views(self.inner, scale, shift)
            bias = None if shift is None else np.asarray(shift).astype(weights.dtype)
            if bias is not None and not np.isfinite(bias).all():
                return None
        product = self.nodes[-1].results[0] if scale is None else self._scaled(weights, scale)
        return product if product is None or bias is None else self._plus(product, bias)

    def _through_views(self, inner: _Layer, scale: Array | None, shift: Array | None) -> Term | Value | None:
        """The bias stays next to the linear op, where runtimes and converters look for it."""
        moved = (
            c if c is None else self.channels.before_views(np.asarray(c), inner.channels)
            for c in (scale, shift)
        )
        result = inner.times_plus(*moved)
        return self._viewed(result) if isinstance(result, Term) else None

    def _viewed(self, result: Term) -> Term:
        for view in self.nodes[1:]:
            result = _again(view, [result, *view.inputs[1:]])
        return result

    def _scaled(self, weights: Array, scale: Array) -> Term | None:
        linear = self.nodes[0]
        source = linear.inputs[self.position]
        is_shared = source.has_more_than_one_use() or self.match.body.is_fetched(source)
        if (is_shared or not any(weights.strides)) and weights.nbytes > _MOST_COPIED_BYTES:
            return None
        factors = self.channels.along_weights(np.asarray(scale))
        if (scaled := scaled_weights(weights.reshape(self.channels.weight_shape), factors)) is None:
            return None
        inputs: list[object] = [*linear.inputs]
        inputs[self.position] = scaled.reshape(weights.shape)
        return self._viewed(_again(linear, [inputs] if linear.op_type == "Einsum" else inputs))

    def _plus(self, product: Term | Value, bias: Array) -> Term | None:
        """Runtimes and converters fuse a BiasAdd, so one is used wherever it can be."""
        channels = self.channels
        is_first = self.nodes[0].attr("data_format") in ("NCHW", "NCDHW") and -1 not in channels.weight_axes
        axis = 1 - channels.rank if is_first else -1
        is_vector = bias.size == (bias.shape[axis] if bias.ndim >= -axis > 0 else 1)
        if (
            channels.rank >= 2
            and axis in channels.weight_axes
            and is_vector
            and not self._may_fail_if_fused()
        ):
            vector = np.broadcast_to(bias.reshape(-1), channels.size(axis)).copy()
            return op.BiasAdd(product, vector, data_format="NCHW" if is_first else "NHWC")
        gains_nothing = not isinstance(product, Term) and self.bias is None
        return None if gains_nothing else op.AddV2(product, bias)

    def _may_fail_if_fused(self) -> bool:
        """See `grouped_convolutions.py`. A layer that had a BiasAdd or a fused batch norm has no new risk."""
        if (found := has_groups(self.nodes[0], self.match.shape)) is not None:
            return found
        steps = [self.match.root, *filter(None, map(self.match.bound.get, ("inner", "biased")))]
        return all(step.has_trait(Elementwise) for step in steps)


def _again(node: NodeOp, inputs: list[object]) -> Term:
    dropped = {"_class", "_output_shapes", *tolerated_attributes(node)}
    return op[node.op_type](
        *inputs, **{k: a for k, a in node.explicit_attributes.items() if k not in dropped}
    )


@rule(
    *((op.Mul | op.RealDiv | _ADD | op.Sub)(layer, const("c")) for layer in _LAYERS),
    *(op.BiasAdd(biased, const("c")) for biased in _BIASED),
    exact=False,
)
def fold_step(c: Array, match: Match) -> Term | Value | None:
    """One multiplication or addition, as a batch norm is spelled without its fused op."""
    layer, op_type = _Layer.of(match), match.root.op_type
    if layer is None or (step := layer.aligned(match.root, c)) is None:
        return None
    if op_type in ("Mul", "RealDiv"):
        with np.errstate(all="ignore"):
            return layer.times_plus(step if op_type == "Mul" else np.asarray(1 / step), None)
    return layer.times_plus(None, np.asarray(-step) if op_type == "Sub" else step)


@rule(*(_BATCH_NORM(layer, *_STATISTICS, is_training=False) for layer in _NORMALIZED_LAYERS), exact=False)
def fold_batch_norm(match: Match) -> Term | Value | None:
    layer, norm = _Layer.of(match), match.root
    if layer is None or any(v.first_use or match.body.is_fetched(v) for v in norm.outputs[1:]):
        return None
    gamma, beta, mean, variance = (layer.aligned(norm, match.bound[s.name]) for s in _STATISTICS)
    if gamma is None or beta is None or mean is None or variance is None:
        return None
    with np.errstate(all="ignore"):
        scale = gamma / np.sqrt(variance + norm.attr("epsilon"))
        return layer.times_plus(scale, beta - mean * scale)


def _widened_norm(layer: Term) -> Term:
    scaled = op.Mul(
        op.Cast(layer, SrcT=var("half"), DstT=DType.FLOAT32).exclusive(), const("scale")
    ).exclusive()
    shifted = _ADD(scaled.named("scaled"), const("shift")).exclusive().named("shifted")
    return op.Cast(shifted, DstT=var("half"), Truncate=False)


@rule(*map(_widened_norm, _NORMALIZED_LAYERS), exact=False, dtypes={"weights": _HALVES})
def fold_widened_norm(
    scaled: NodeOp, scale: Array, shifted: NodeOp, shift: Array, match: Match
) -> Term | Value | None:
    """Under mixed precision, Keras normalizes the result of a 16-bit layer in float32, and casts it back."""
    if (layer := _Layer.of(match)) is None:
        return None
    factors, terms = layer.aligned(scaled, scale), layer.aligned(shifted, shift)
    return None if factors is None or terms is None else layer.times_plus(factors, terms)


@dataclass(frozen=True)
class FoldWeights(RulePass):
    """Folds batch norms and biases into the weights of convolutions and matrix products.

    The pass folds a fused batch norm in inference mode. It also folds any chain of Mul, RealDiv, Add, Sub and
    BiasAdd whose constants vary only along the output channels, including the Rsqrt of a constant variance.
    Only the layer and one bias remain. This changes rounding.

    The layer may be a MatMul, a BatchMatMul, an Einsum, or a convolution in one to three dimensions,
    including depthwise, transposed and dilated ones. Its type may be any float of 16 bits or more.

    Nothing is folded if a scale is over 2^20 (2^8 in float16), if the new weights would overflow or
    underflow, if the layer's result has other users, or if the weights are over 64 KiB and another node uses
    them too.
    """

    name = "tfg-fold-weights"
    forms = Form.REGIONS
    rules = (fold_step, fold_batch_norm, fold_widened_norm)
    approximated = ("Rsqrt",)
    """What must be folded within rounding to make a batch norm's scale a constant."""

    fold_constants: bool = field(default=True, metadata={"help": "Run constant folding first."})

    def run(self, module: ModuleOp) -> bool:
        folding = FoldConstants(approximate=self.approximated, fold_quantization_emulation=False)
        has_folded = self.fold_constants and run_step(folding, module, convert=False)
        return super().run(module) or has_folded
