"""What TF1 conditionals and loops have in common while they are converted."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence

from xdsl.ir import Block, Operation, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.editing.copying import unconnected_copy
from tfg_dialect.errors import TfgError
from tfg_dialect.forms.outlining import Outliner
from tfg_dialect.ir.marks import LOWER_CONTROL_FLOW
from tfg_dialect.ir.node import NodeOp, node_class
from tfg_dialect.ir.regions import RegionOp
from tfg_dialect.ir.traits import FunctionBoundary, Placeholder, Trigger, V1ControlFlow
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.analysis.buffers import is_reference
from tfg_dialect.transforms.rewriting.functions.relocation import keep_resource_name

__all__ = ["Construct", "copy_into", "require_movable"]


class Construct(ABC):
    """Its constructor raises a `TfgError` if it cannot be converted."""

    members: list[NodeOp]
    """The nodes that one If, Case or While replaces."""

    @abstractmethod
    def convert(self, body: Body) -> None: ...

    @staticmethod
    def install(op: RegionOp, name: str, body: Body, before: NodeOp) -> NodeOp:
        op.node_name = body.fresh_name(name)
        # TensorFlow then runs it as Switch and Merge again, across devices as before.
        op.set_attr(LOWER_CONTROL_FLOW, True)
        body.insert(op, before)
        return Outliner().outline(op, body)


def require_movable(nodes: Iterable[Operation], body: Body) -> None:
    """Raises a `TfgError` unless the nodes can live in a function."""
    for node in nodes:
        if not isinstance(node, NodeOp) or node.layout.outputs is None or node.is_bundled:
            raise TfgError("it holds an op whose signature is not known")
        if body.is_pinned(node):
            raise TfgError(
                f"{node.describe()} inside it is fetched, fed or run; name the real outputs with --fetches"
            )
        if node.has_trait(Placeholder) or node.has_trait(FunctionBoundary):
            raise TfgError(
                f"{node.describe()} inside it is a placeholder, or an argument or a result of a function"
            )
        if any(map(is_reference, [*node.inputs, *node.outputs])):
            raise TfgError(f"{node.describe()} uses a reference to a variable, which a function cannot take")
        if not all(map(dtype_of, [*node.inputs, *node.outputs])):
            raise TfgError(f"{node.describe()} has a value of unknown type")


def copy_into(
    block: Block, nodes: Sequence[NodeOp], outer: Mapping[SSAValue, SSAValue]
) -> dict[SSAValue, SSAValue]:
    """Copies sorted nodes. What `outer` lacks is captured. Returns `outer` with the results added."""
    values = dict(outer)
    for node in nodes:
        copy = unconnected_copy(node)
        if node.has_trait(Trigger):  # Nothing is dead in a function without Switches.
            copy = node_class("NoOp")([node.control.type], copy.attributes, node.location)
        elif node.has_trait(V1ControlFlow):  # LoopCond and NextIteration only pass their input on.
            copy = node_class("Identity")(
                [result.type for result in node.results], copy.attributes, node.location
            )
            copy.set_attr("T", dtype_of(node.outputs[0]))
        keep_resource_name(copy, node)
        controls = dict.fromkeys(values.get(token, token) for token in node.control_inputs)
        copy.connect([*(values.get(value, value) for value in node.inputs), *controls])
        values.update(zip(node.results, copy.results, strict=True))
        block.add_op(copy)
    return values
