from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache

from xdsl.dialects.builtin import ModuleOp, TensorType, UnrankedTensorType
from xdsl.ir import Attribute

from tfg_dialect.errors import LOG, TfgError
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import located
from tfg_dialect.ir.regions import data_arguments, nested_nodes
from tfg_dialect.ir.types import Shape, dtype_of, tensor_type
from tfg_dialect.semantics.analysis.calls import CallGraph
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.transforms.infrastructure.passes import TfgPass, ignored_option
from tfg_dialect.xdsl_internals import set_type

__all__ = ["InferShapes"]

_tensor_type = lru_cache(maxsize=4096)(tensor_type)


@dataclass(frozen=True)
class InferShapes(TfgPass):
    """Infers the shape of each node's results, and writes it into their types.

    The pass follows calls, branches and loops, and shapes that the graph computes as values. Inside a
    function it writes the shapes that hold for all callers. It starts from the shapes of placeholders,
    variables and constants. It ignores existing result types and `_output_shapes`, which may be out of date.

    If a node cannot succeed with the shapes of its inputs, the shapes of its results remain unknown. This is
    only a warning, because the node may never run.
    """

    name = "tfg-shape-inference"
    forms = Form.REGIONS
    preserves = (CallGraph, Effects, Hazards, ShapeAnalysis)

    strict: bool = field(
        default=False, metadata={"help": "Fail instead of warning if shapes contradict each other."}
    )
    graph_version: int = ignored_option(0)

    def run(self, module: ModuleOp) -> bool:
        analysis, changed = analyses_of(module).get(ShapeAnalysis), False
        for node, reason in analysis.contradictions.items():
            message = f"{located(node)}: shapes contradict: {reason}"
            if self.strict:
                raise TfgError(message)
            LOG.warning("%s", message)
        for node in nested_nodes(module):
            arguments = [value for region in node.regions for value in data_arguments(region.block)]
            for value in [*node.outputs, *arguments]:
                refined = _with_shape(value.type, analysis.info(value).static_shape)
                if refined is not value.type and refined != value.type:
                    set_type(value, refined)
                    changed = True
        return changed


def _with_shape(type_: Attribute, shape: Shape) -> Attribute:
    dtype = dtype_of(type_)
    if dtype is None or not isinstance(type_, TensorType | UnrankedTensorType):
        return type_
    plain = _tensor_type(
        dtype, shape and tuple(size if size is None or size < 2**63 else None for size in shape)
    )
    assert isinstance(plain, TensorType | UnrankedTensorType)
    element = type_.element_type
    if element is plain.element_type or element == plain.element_type:
        return plain
    # A resource or a variant keeps the types that it says it holds.
    return (
        TensorType(element, plain.get_shape())
        if isinstance(plain, TensorType)
        else UnrankedTensorType(element)
    )
