from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache

from google.protobuf.message import DecodeError
from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.editing.colocation import colocated_with
from tfg_dialect.errors import TfgError, within
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.attributes import text_of
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.module import bodies_of, graph_of
from tfg_dialect.ir.node import ASSIGNED_DEVICE, DEVICE, NodeOp
from tfg_dialect.ir.uses import producer, users
from tfg_dialect.proto.schemas import message_class
from tfg_dialect.transforms.infrastructure.passes import TfgPass

__all__ = ["ShardFromNeighbors"]

_SHARDING = "_XlaSharding"
_PLACEMENT = (DEVICE, ASSIGNED_DEVICE, _SHARDING)
_REPLICATED_CORE = re.compile(r"(?:^|/)device:\w*REPLICATED_CORE\w*:([0-9]{1,18})(?:/|$)")


@dataclass(frozen=True)
class ShardFromNeighbors(TfgPass):
    """Gives nodes the device and sharding of their neighbor on the lowest-numbered core.

    By default, a node's neighbors are the producers of its data inputs. A neighbor is on a core if its
    `_XlaSharding` is maximal, or else if its device is a `REPLICATED_CORE`. The neighbor's devices and
    `_XlaSharding` are copied to the node. Each run of the pass spreads the placement by one edge.

    A node that already has a device, a sharding or a colocation is changed only if `nodes` names it.
    """

    name = "tfg-shard-from-neighbors"
    forms = Form.PLAIN

    out_edges: bool = field(
        default=False, metadata={"help": "Use a node's users as its neighbors, instead of its inputs."}
    )
    nodes: tuple[str, ...] = field(default=(), metadata={"help": "Place only these nodes of the graph."})

    def run(self, module: ModuleOp) -> bool:
        if self.nodes:
            candidates = [*map(Body(graph_of(module)).node, self.nodes)]
        else:
            candidates = [node for body in bodies_of(module) for node in body.nodes if not _is_placed(node)]
        core_of, placements = cache(_core), {}
        for node in candidates:
            neighbors = _consumers(node) if self.out_edges else filter(None, map(producer, node.inputs))
            if on_cores := [neighbor for neighbor in neighbors if core_of(neighbor) is not None]:
                model = min(on_cores, key=lambda neighbor: core_of(neighbor) or 0).attributes
                placements[node] = {key: model[key] for key in _PLACEMENT if key in model}
        changed = False
        for node, placement in placements.items():
            old = {key: node.attributes.pop(key) for key in _PLACEMENT if key in node.attributes}
            changed |= placement != old
            node.attributes |= placement
        return changed


def _is_placed(node: NodeOp) -> bool:
    return bool(colocated_with(node)) or not node.attributes.keys().isdisjoint(_PLACEMENT)


def _consumers(node: NodeOp) -> list[NodeOp]:
    direct = [user for output in node.outputs for user in users(output)]
    picked = [user for op in direct if isinstance(op, GetResultOp) for user in users(op.results[0])]
    return [user for user in direct + picked if isinstance(user, NodeOp)]


def _core(node: NodeOp) -> int | None:
    with within(node.describe()):
        if _SHARDING not in node.attributes:
            match = _REPLICATED_CORE.search(text_of(node.attributes.get(ASSIGNED_DEVICE)) or node.device)
            return None if match is None else int(match[1])
        encoded = text_of(node.attributes[_SHARDING]).encode(errors="surrogateescape")
        try:
            sharding = message_class("xla.OpSharding").FromString(encoded)
        except DecodeError:
            raise TfgError(f"its '{_SHARDING}' is not an encoded OpSharding") from None
        return (
            next(iter(sharding.tile_assignment_devices), None) if sharding.type == sharding.MAXIMAL else None
        )
