"""Handles inputs that name no tensor. They are harmless if the interface does not need their nodes."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.editing.building import make_node
from tfg_dialect.errors import LOG, TfgError, some_of
from tfg_dialect.ir.edges import CONTROL_PORT, TensorId
from tfg_dialect.ir.lookup import find_signature
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import GraphOp
from tfg_dialect.semantics.analysis.liveness import running_nodes

__all__ = ["DanglingInputs"]


class DanglingInputs:
    """Fills each with a stand-in during import, and judges them once the interface is known."""

    def __init__(self) -> None:
        self._stand_ins: dict[NodeOp, tuple[str, Callable[[], TfgError]]] = {}

    def fill(
        self, edge: str, user: NodeOp, index: int, graph: GraphOp, fault: Callable[[], TfgError]
    ) -> SSAValue:
        if TensorId.parse(edge).port == CONTROL_PORT:
            stand_in = make_node(graph, "NoOp")
        else:
            signature = find_signature(graph, user.op_type)
            slots = (signature and signature.layout(user.attributes).inputs) or ()
            dtype = slots[index].dtype if index < len(slots) else None
            stand_in = make_node(graph, "Placeholder", attrs={"dtype": dtype or DType.FLOAT32})
        graph.block.add_op(stand_in)
        self._stand_ins[stand_in] = edge, fault
        return stand_in.results[0]

    def settle(self, graph: GraphOp | None) -> None:
        """Raises the error of a dangling input that the interface needs. The other stand-ins get their names."""
        if graph is None or not self._stand_ins:
            return
        body = Body(graph)
        running = running_nodes(body)
        for stand_in, (edge, fault) in self._stand_ins.items():
            if stand_in in running:
                raise fault()
            body.rename(stand_in, body.fresh_name(TensorId.parse(edge).node or "missing"))
        edges = [f"'{edge}'" for edge, _ in self._stand_ins.values()]
        LOG.info("the graph lacks %s, which the interface does not need", some_of(edges, 5))
