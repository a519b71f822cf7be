"""Finds TF1 conditionals, and converts them to If and Case."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import TypeGuard

from xdsl.ir import Block, Operation, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.editing.region_body import RegionBody
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import post_order, reachable
from tfg_dialect.ir.regions import CaseRegionOp, IfRegionOp, YieldOp, terminator_of
from tfg_dialect.ir.traits import Identity, ReferenceTwin, Switch, SwitchN, V1ControlFlow
from tfg_dialect.ir.types import dtype_of, tensor_type
from tfg_dialect.ir.uses import predecessors, producer
from tfg_dialect.transforms.rewriting.v1_control_flow.construct import Construct, copy_into, require_movable
from tfg_dialect.transforms.rewriting.v1_control_flow.flow_contexts import Choice, FlowContexts

__all__ = ["Conditional", "merge_groups"]


def _inside(op: Operation, key: Hashable, contexts: FlowContexts) -> list[Operation]:
    """The predecessors of `op` that lie in a branch of `key`."""
    return [p for p in predecessors(op) if any(choice.key == key for choice in contexts.of_node(p))]


def _is_flow(op: Operation) -> TypeGuard[NodeOp]:
    return isinstance(op, NodeOp) and op.has_trait(V1ControlFlow)


def merge_groups(
    contexts: FlowContexts, needs: Mapping[Operation, int], *, by_switch: bool
) -> list[list[NodeOp]]:
    """Merges belong together if their branches share a node or, with `by_switch`, a Switch."""
    links: dict[Hashable, list[Hashable]] = {}

    def link(first: Hashable, second: Hashable) -> None:
        links.setdefault(first, []).append(second)
        links.setdefault(second, []).append(first)

    pending = [(merge, contexts.key_of[merge]) for merge in contexts.ports_of]
    starts, seen = [*pending], set[Hashable](pending)
    while pending:
        op, key = item = pending.pop()
        for source in _inside(op, key, contexts):
            link(item, step := (source, key))
            if step not in seen and isinstance(source, NodeOp) and not _is_flow(source):
                seen.add(step)
                pending.append((source, key))
        for source in map(producer, op.inputs) if by_switch else ():
            if source is not None and source.has_trait(Switch) and contexts.key_of.get(source) == key:
                link(item, (source, needs.get(op), None))
    groups: dict[Hashable, list[NodeOp]] = {}
    leaders: dict[Hashable, Hashable] = {}
    for start in starts:
        if start not in leaders:
            leaders |= dict.fromkeys(reachable([start], lambda item: links.get(item, ())), start)
        groups.setdefault(leaders[start], []).append(start[0])
    return [*groups.values()]


class Conditional(Construct):
    """Some Merges, and the nodes that run only on their behalf. The Switches stay while anything else uses them."""

    def __init__(self, merges: Sequence[NodeOp], contexts: FlowContexts, body: Body) -> None:
        self._merges, self._ports, key = merges, contexts.ports_of, contexts.key_of[merges[0]]
        group = set[Operation](merges)
        found = post_order(
            list[Operation](merges),
            lambda op: _inside(op, key, contexts) if op in group or not _is_flow(op) else [],
        )
        inner = [op for op in found if op not in group]
        if blocker := next(filter(_is_flow, inner), None):
            raise TfgError(f"{blocker.describe()} inside it could not be converted")
        require_movable(inner, body)
        nodes = [op for op in inner if isinstance(op, NodeOp)]
        self.members = [*nodes, *merges]
        group.update(nodes)
        for node in nodes:
            if any(use.operation not in group for result in node.results for use in result.uses):
                raise TfgError(f"{node.describe()} in one of its branches is also used outside")
        if len({contexts.of_node(merge) for merge in merges}) > 1:
            raise TfgError("its results are live under different conditions")
        if any(body.is_fed(merge) or merge.has_trait(ReferenceTwin) or merge.is_bundled for merge in merges):
            raise TfgError("one of its results is fed, or is a reference to a variable")
        sources = (producer(value) for node in self.members for value in node.inputs)
        self.switches = [
            node
            for node in dict.fromkeys(sources)
            if node and node.has_trait(Switch) and contexts.key_of.get(node) == key
        ]
        if not self.switches or any(
            s.has_trait(ReferenceTwin) or body.is_fed(s) or s.is_bundled for s in self.switches
        ):
            raise TfgError("one of its Switches is fed, or passes on a reference to a variable")
        if not all(dtype_of(value) for node in [*merges, *self.switches] for value in node.inputs):
            raise TfgError("one of its values is of unknown type")
        self._branches = [
            [node for node in nodes if Choice(key, port) in contexts.of_node(node)]
            for port in range(len(merges[0].inputs))
        ]

    def convert(self, body: Body) -> None:
        first, merges = self.switches[0], self._merges
        indexed = [m for m in merges if m.outputs[1].first_use is not None or body.is_fetched(m.outputs[1])]
        blocks = [Block() for _ in self._branches]
        is_case = first.has_trait(SwitchN)
        types = [tensor_type(dtype_of(merge.outputs[0])) for merge in merges]
        types += [tensor_type(DType.INT32)] * len(indexed)
        op = (CaseRegionOp if is_case else IfRegionOp).of(
            [first.inputs[1], *self._waits(body)], types, blocks if is_case else blocks[::-1]
        )
        for port, (block, nodes) in enumerate(zip(blocks, self._branches, strict=True)):
            values = copy_into(block, nodes, {s.outputs[port]: s.inputs[0] for s in self.switches})
            block.add_op(YieldOp())
            region, positions = RegionBody(block, body), {m: self._ports[m].index(port) for m in merges}
            results = [values.get(value := merge.inputs[positions[merge]], value) for merge in merges]
            results += (
                region.constant(positions[m], DType.INT32, name="value_index").results[0] for m in indexed
            )
            terminator_of(block).operands = results
        scope = merges[0].node_name.rpartition("/")[0] or merges[0].node_name or "cond"
        node = self.install(op, f"{scope}/{op.functional_type}", body, merges[0])
        indices = dict(zip(indexed, node.outputs[len(merges) :], strict=True))
        for merge, result in zip(merges, node.outputs, strict=False):
            op_type, inputs = (
                ("IdentityN", [result, indices[merge]]) if merge in indices else ("Identity", [result])
            )
            body.replace(merge, body.add(op_type, [inputs], before=merge))
        body.erase(node for nodes in self._branches for node in nodes)

    def _waits(self, body: Body) -> list[SSAValue]:
        """The control inputs of the Switches, and of the Identities that lead to their predicates."""

        def copied_from(node: NodeOp) -> list[NodeOp]:
            source = producer(node.inputs[-1])
            return (
                [source]
                if source and source.has_trait(Identity) and source.inputs and not body.is_fed(source)
                else []
            )

        return [
            *dict.fromkeys(t for node in post_order(self.switches, copied_from) for t in node.control_inputs)
        ]
