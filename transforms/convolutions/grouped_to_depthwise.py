from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import concrete_bodies
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.calls import reachable_functions
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.runtime import Runtime
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.ops.core.computing import cpu_refuses
from tfg_dialect.transforms.rewriting.grouped_convolutions import channels_and_depth
from tfg_dialect.transforms.rewriting.remarks import remark
from tfg_dialect.transforms.rules import FLOATS, Match, Rule, RulePass, Term, Value, op, rule, var, x

__all__ = ["GroupedToDepthwise"]

_CONVOLUTION = op.Conv2D(x, var("filters"))
_SHARED_ATTRIBUTES = "padding", "explicit_paddings", "data_format", "dilations"


def _depthwise_filter_shape(convolution: NodeOp, shapes: ShapeAnalysis) -> list[int] | None:
    """None unless the convolution is known to have several groups of one input channel each."""
    channels, depth = channels_and_depth(convolution, shapes.shape)
    sizes = [size for size in shapes.info(convolution.inputs[1]).static_shape or () if size]
    if depth != 1 or channels is None or channels < 2 or len(sizes) != 4:
        return None
    height, width, _, outputs = sizes
    return None if outputs % channels else [height, width, channels, outputs // channels]


def _equal_strides(convolution: NodeOp, shapes: ShapeAnalysis) -> list[int] | None:
    """A depthwise convolution has one stride. That of an axis with a single row, as in a Conv1D, is free."""
    layout, strides = convolution.attr("data_format"), [*convolution.attr("strides")]
    image, window = (shapes.info(value).static_shape or () for value in convolution.inputs)
    axes = [layout.index("H"), layout.index("W")]
    is_padded = convolution.attr("padding") == "EXPLICIT"
    free = [
        axis for axis, size in zip(axes, window, strict=False) if image[axis] == size == 1 and not is_padded
    ]
    binding = {strides[axis] for axis in axes if axis not in free} or {1}
    if len(binding) > 1:
        return None
    return [min(binding) if axis in axes else stride for axis, stride in enumerate(strides)]


def _needs_other_kernel(convolution: NodeOp) -> bool:
    """Whether TensorFlow's plain CPU kernels run it now, and would refuse it as a depthwise convolution."""
    attrs = convolution.attrs
    return cpu_refuses("DepthwiseConv2dNative", attrs) and not cpu_refuses(convolution.op_type, attrs)


@rule(_CONVOLUTION, dtypes=FLOATS, exact=False)
def groups_to_depthwise(x: Value, filters: Value, match: Match) -> Term | None:
    convolution, shapes = match.root, match.analyses.get(ShapeAnalysis)
    shape = _depthwise_filter_shape(convolution, shapes)
    if shape is None or (strides := _equal_strides(convolution, shapes)) is None:
        return None
    attrs: dict[str, Any] = {name: convolution.attribute(name) for name in _SHARED_ATTRIBUTES}
    return op.DepthwiseConv2dNative(x, op.Reshape(filters, shape), strides=strides, **attrs)


def _runs_on_cpu(match: Match) -> bool:
    return not _needs_other_kernel(match.root)


@dataclass(frozen=True)
class GroupedToDepthwise(RulePass):
    """Converts a Conv2D with one input channel per group into a DepthwiseConv2dNative.

    The number of channels and the shape of the filter must be known, and both axes must have the same stride.
    Sums may be rounded differently.

    Keras wraps each grouped convolution in a call that XLA compiles, so run `tfg-inline{compiled=true}`
    first.
    """

    name = "tfg-grouped-to-depthwise"
    forms = Form.REGIONS

    cpu: bool = field(
        default=True, metadata={"help": "Create only nodes that TensorFlow's plain CPU kernels can run."}
    )

    def active_rules(self) -> list[Rule]:
        if not self.cpu:
            return [groups_to_depthwise]
        function, claim = groups_to_depthwise.function, groups_to_depthwise.claim
        return [Rule([_CONVOLUTION], function, commute=False, where=_runs_on_cpu, claim=claim)]

    def run(self, module: ModuleOp) -> bool:
        changed = super().run(module)
        analyses, needed = analyses_of(module), reachable_functions(module)
        for body in concrete_bodies(module):
            is_used = not isinstance(body, FuncOp) or body.sym_name in needed
            for node in nested_nodes(body) if is_used else ():
                if node.op_type == "Conv2D" and not is_malformed(node):
                    self._explain(node, analyses.get(ShapeAnalysis), analyses.get(Runtime))
        return changed

    def _explain(self, convolution: NodeOp, shapes: ShapeAnalysis, runtime: Runtime) -> None:
        if _depthwise_filter_shape(convolution, shapes) is not None:
            if _equal_strides(convolution, shapes) is None:
                remark(convolution, "not converted: a depthwise convolution has one stride for both axes")
            elif self.cpu and _needs_other_kernel(convolution):
                reason = "TensorFlow's plain CPU kernel for a depthwise convolution takes no dilations"
                remark(convolution, f"not converted: {reason}; see the option cpu")
            return
        channels, depth = channels_and_depth(convolution, shapes.shape)
        if depth == 1 and channels is None:
            remark(convolution, "not converted: the number of its input channels is not known")
        elif depth is None and runtime.is_compiled(convolution):  # Keras compiles only those with groups.
            remark(convolution, "not converted: the shape of its filter is not known; see tfg-freeze")
