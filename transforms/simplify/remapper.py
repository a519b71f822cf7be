from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.dtypes import DType
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.signatures import tensorflow_signature
from tfg_dialect.semantics.analysis.runtime import Runtime
from tfg_dialect.transforms.infrastructure.passes import ignored_option
from tfg_dialect.transforms.rules import Match, RulePass, Term, Value, op, rule, var, x

__all__ = ["Remapper"]

_WEIGHTS, _BIAS = var("weights"), var("bias")
_ACTIVATION = op.Relu | op.Relu6 | op.Elu | op.LeakyRelu
_CONVOLUTION_LISTS: dict[str, Any] = {
    "T": DType.FLOAT32,
    "num_args": 1,
    "TArgs": [DType.FLOAT32],
    "num_host_args": 0,
}


def _is_on_one_cpu(*nodes: NodeOp) -> bool:
    device = nodes[0].device
    return all(node.device == device for node in nodes) and (not device or "cpu" in device.lower())


def _kernel_fits(linear: NodeOp, x: Value, weights: Value, bias: Value, match: Match) -> bool:
    """The fused kernels have no groups, do not check the bias's size, and drop it if the inputs are empty."""
    shape, source = match.shape(weights), match.shape(x)
    if linear.attr("T") != DType.FLOAT32 or not shape or not all(isinstance(n, int) and n > 0 for n in shape):
        return False
    if linear.op_type == "MatMul":
        return len(shape) == 2 and match.shape(bias) == (shape[0 if linear.attr("transpose_b") else 1],)
    has_one_group = len(shape) == 4 and source is not None and source[3:] == shape[2:3]
    return has_one_group and linear.attr("data_format") == "NHWC" and match.shape(bias) == shape[3:]


def _attributes_for(fused_type: str, linear: NodeOp) -> dict[str, Any]:
    """Those of `linear` that the fused op has too."""
    signature = tensorflow_signature(fused_type)
    assert signature is not None
    return {name: found for name in signature.attrs if (found := linear.attribute(name)) is not None}


@rule(op.BiasAdd((op.MatMul | op.Conv2D)(x, _WEIGHTS).exclusive().named("linear"), _BIAS, data_format="NHWC"))
def fuse_bias(x: Value, weights: Value, bias: Value, linear: NodeOp, match: Match) -> Term | None:
    if not _is_on_one_cpu(linear, match.root) or not _kernel_fits(linear, x, weights, bias, match):
        return None
    if match.analyses.get(Runtime).is_compiled(linear):
        return None
    if linear.op_type == "MatMul":
        fused, lists = "_FusedMatMul", {}
    else:
        fused, lists = "_FusedConv2D", _CONVOLUTION_LISTS
    attrs = _attributes_for(fused, linear) | lists | {"fused_ops": ["BiasAdd"]}
    return op[fused](x, weights, [bias], **attrs)


@rule(_ACTIVATION((op["_FusedMatMul"] | op["_FusedConv2D"])(x, _WEIGHTS, _BIAS).exclusive().named("fused")))
def fuse_activation(x: Value, weights: Value, bias: Value, fused: NodeOp, match: Match) -> Term | None:
    activation = match.root
    if fused.attr("fused_ops") != ("BiasAdd",) or not _is_on_one_cpu(fused, activation):
        return None
    attrs: dict[str, Any] = {
        k: a for k, a in _attributes_for(fused.op_type, fused).items() if k in fused.attributes
    }
    attrs["fused_ops"] = ["BiasAdd", activation.op_type]
    if activation.op_type == "LeakyRelu":
        attrs["leakyrelu_alpha"] = activation.attr("alpha")
    return op[fused.op_type](x, weights, [bias], **attrs)


@dataclass(frozen=True)
class Remapper(RulePass):
    """Fuses a MatMul or Conv2D with its BiasAdd and activation, for TensorFlow's CPU runtime.

    The result is a `_FusedMatMul` or `_FusedConv2D`. The activation may be Relu, Relu6, Elu or LeakyRelu.
    Converters do not know the fused ops, so `tfg-optimize` never runs this pass.

    The nodes must be float32, be on the same CPU or have no device, and have no other users. The shapes of
    the weights and the bias must be known, and a convolution must be NHWC with one group. Nodes that XLA
    compiles are not fused, because XLA has no kernels for the fused ops.
    """

    name = "tfg-remapper"
    forms = Form.REGIONS
    rules = (fuse_bias, fuse_activation)

    enable_onednn_patterns: bool = ignored_option(False)
    verify_pdll_patterns_only: bool = field(
        default=False,
        metadata={
            "help": "Accepted for compatibility with TensorFlow's tfg-opt. If it is set, nothing is fused."
        },
    )
    xla_auto_clustering: bool = field(
        default=False, metadata={"help": "Fuse nothing, because XLA's auto-clustering will do the fusing."}
    )

    def run(self, module: ModuleOp) -> bool:
        return not (self.xla_auto_clustering or self.verify_pdll_patterns_only) and super().run(module)
