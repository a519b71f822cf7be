from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.errors import LOG, TfgError
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.marks import is_protected
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.tensor import Array, TensorAttr
from tfg_dialect.ir.traits import Constant, Variable
from tfg_dialect.semantics.analysis.constants import lasting_constant_of
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.running.intended_changes import note_changed_results
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_every_block
from tfg_dialect.transforms.rewriting.precision.channel_axes import Axes, channel_axes
from tfg_dialect.transforms.rewriting.precision.narrow_weights import NarrowWeights, as_float16, as_int8
from tfg_dialect.transforms.rewriting.remarks import remark

__all__ = ["CompressWeights"]

_LARGEST_SHARE = 0.75
"""A tensor that would keep more of its bytes is not worth the error."""
_LARGEST_FLOAT16_ERROR = 0.01
"""Rounding gives less than a tenth of this. More means that the weights are beyond the range of float16."""


@dataclass(frozen=True)
class CompressWeights(TfgPass):
    """Stores large float32 weights as float16 or int8, to make the file smaller.

    A Cast converts each weight back to float32, so the model still computes in float32. For int8, a Mul then
    applies one scale for each output channel. Run this pass after `tfg-freeze` and `tfg-optimize`, because
    batch norms cannot be folded into compressed weights.

    The pass changes results on purpose. A remark reports the sizes and the error of the weights, and
    `--check` reports the error of the results.

    int8 is used only for the weights of convolutions, matrix products, Einsum and embeddings. A constant is
    left unchanged if it is fed or fetched, is not finite, or is beyond the range of float16.
    """

    name = "tfg-compress-weights"
    forms = Form.REGIONS

    to: Literal["float16", "int8"] = field(
        default="float16", metadata={"help": "The type in which weights are stored: `float16` or `int8`."}
    )
    min_size: int = field(
        default=1024, metadata={"help": "Compress only constants with at least this many elements."}
    )

    def __post_init__(self) -> None:
        if self.min_size < 0:
            raise ValueError(f"min-size is {self.min_size}, but it cannot be negative")

    def run(self, module: ModuleOp) -> bool:
        compressor = _Compressor(module, self)
        if changed := edit_every_block(module, compressor.compress_all, generic=False):
            note_changed_results(module)
            _report(compressor.done, self.to)
        if any(node.has_trait(Variable) for node in nested_nodes(module)):
            LOG.info("variables are not compressed; see tfg-freeze")
        elif not changed:
            LOG.info("no float32 constant of %d or more elements was compressed", self.min_size)
        return changed


class _Compressed(NamedTuple):
    """`norm` and `error` are roots of sums of squares."""

    name: str
    bytes_before: int
    bytes_after: int
    norm: float
    error: float


class _Compressor:
    def __init__(self, module: ModuleOp, options: CompressWeights) -> None:
        self._module, self._options = module, options
        self.done: list[_Compressed] = []

    @cached_property
    def _channel_axes(self) -> dict[SSAValue, Axes]:
        """It is first needed before the first edit."""
        return channel_axes(self._module, analyses_of(self._module).get(ShapeAnalysis))

    def compress_all(self, body: Body) -> None:
        effects = analyses_of(self._module).get(Effects)
        for node in body.nodes:
            if not node.has_trait(Constant) or not node.outputs:
                continue
            tensor = lasting_constant_of(node.outputs[0], body, effects)
            if tensor is None or not self._is_large(tensor):
                continue
            if self._options.to == "int8" and len(tensor.shape) < 2:  # Nobody wonders why a bias stays.
                continue
            try:
                self._compress(node, tensor, body)
            except TfgError as error:
                remark(node, f"not compressed: {error}")

    def _is_large(self, tensor: TensorAttr) -> bool:
        """Repeats at the end, as in a tensor of zeros, need not be stored."""
        if not tensor.dtype.is_floating or not tensor.is_readable or tensor.size < self._options.min_size:
            return False
        is_stored_narrow = tensor.dtype.numpy.itemsize < 4 and self._options.to == "float16"
        stored = tensor.data.without_repeats
        return not is_stored_narrow and stored is not None and len(stored) > max(1, tensor.size // 2)

    def _compress(self, node: NodeOp, tensor: TensorAttr, body: Body) -> None:
        if tensor.dtype is not DType.FLOAT32:
            remedy = "; see tfg-float16-to-float32" if tensor.dtype.numpy.itemsize == 2 else ""
            raise TfgError(f"it is {tensor.dtype}, not float32{remedy}")
        if is_protected(node) or (body.is_graph and body.is_pinned(node)):
            raise TfgError("the model's interface or a runtime needs it as it is")
        weights = tensor.numpy()
        if not np.isfinite(weights).all():
            raise TfgError("it holds an infinity or a NaN")
        narrow = self._narrowed(node, weights)
        norm, error = float(np.sqrt(np.square(weights, dtype=np.float64).sum())), narrow.error(weights)
        if not math.isfinite(error) or (narrow.scales is None and error > _LARGEST_FLOAT16_ERROR * norm):
            raise TfgError(f"its numbers are beyond the range of {self._options.to}")
        self.done.append(_Compressed(node.node_name, weights.nbytes, narrow.nbytes, norm, error))
        _store(node, narrow, body)

    def _narrowed(self, node: NodeOp, weights: Array) -> NarrowWeights:
        if self._options.to == "float16":
            return as_float16(weights)
        axes = self._channel_axes.get(node.outputs[0])
        if axes is None or min(axes, default=0) < -weights.ndim:
            raise TfgError("no layer uses it as weights")
        narrow = as_int8(weights, axes)
        if narrow.nbytes > _LARGEST_SHARE * weights.nbytes:
            raise TfgError("it has so few weights per channel that the scales would cancel the saving")
        return narrow


def _store(node: NodeOp, narrow: NarrowWeights, body: Body) -> None:
    def place(suffix: str) -> dict[str, Any]:
        return {"name": f"{node.node_name}/{suffix}", "device": node.device, "before": node}

    values = body.constant(narrow.values, controls=node.control_inputs, **place(narrow.values.dtype.name))
    result = body.add("Cast", [values], {"DstT": DType.FLOAT32}, **place("Cast"))
    if narrow.scales is not None:
        scales = body.constant(narrow.scales, controls=node.control_inputs, **place("scales"))
        result = body.add("Mul", [result, scales], **place("Mul"))
    body.replace(node, result)


def _report(done: list[_Compressed], type_name: str) -> None:
    def percent(error: float, norm: float) -> float:
        return 100 * error / norm if norm else 0.0

    worst = max(done, key=lambda tensor: percent(tensor.error, tensor.norm))
    LOG.info(
        "stored %s as %s, in %s instead of %s; the relative RMS error of the weights is %.2g%%%s",
        "1 tensor" if len(done) == 1 else f"{len(done)} tensors",
        type_name,
        _in_units(sum(tensor.bytes_after for tensor in done)),
        _in_units(sum(tensor.bytes_before for tensor in done)),
        percent(
            math.hypot(*(tensor.error for tensor in done)), math.hypot(*(tensor.norm for tensor in done))
        ),
        f", and at most {percent(worst.error, worst.norm):.2g}%, in '{worst.name}'" if len(done) > 1 else "",
    )


def _in_units(count: int) -> str:
    if count < 10**3:
        return f"{count} bytes"
    return f"{count / 10**3:.1f} kB" if count < 10**6 else f"{count / 10**6:.1f} MB"
