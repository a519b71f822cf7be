"""Carries out a plan. Moved nodes are changed in place, so they keep their names, devices and control edges."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute, Operation, SSAValue

from tfg_dialect.ir.attributes import ShapeAttr
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.uses import producer
from tfg_dialect.transforms.rewriting.layout.building import Builder, permuted_type
from tfg_dialect.transforms.rewriting.layout.moves import Move
from tfg_dialect.transforms.rewriting.layout.permutations import (
    UNCHANGED,
    Order,
    compose,
    inverse,
    moves_only_unit_axes,
    permuted,
)
from tfg_dialect.transforms.rewriting.layout.plan import Plan
from tfg_dialect.transforms.rewriting.orphans import erase_orphans
from tfg_dialect.xdsl_internals import set_operand, set_type

__all__ = ["apply_plan", "permute_outputs"]


class _Use(NamedTuple):
    user: Operation
    position: int
    order: Order
    """That of the source which it needs."""
    type: Attribute
    """What the operand had before."""


def apply_plan(plan: Plan) -> None:
    _Edits(plan).apply()


def permute_outputs(node: NodeOp, orders: dict[int, Order]) -> None:
    """Changes the shapes that the node states for its outputs."""
    for index, order in orders.items():
        set_type(node.outputs[index], permuted_type(node.outputs[index].type, order))
    stated: Any = node.attributes.get("_output_shapes")
    if isinstance(stated, ArrayAttr):
        shapes = list[Any](node.attr("_output_shapes"))
        for index, order in orders.items():
            if index < len(shapes) and isinstance(shapes[index], tuple) and order:
                shapes[index] = permuted(shapes[index], order) if len(shapes[index]) == len(order) else None
        node.attributes["_output_shapes"] = ArrayAttr(map(ShapeAttr.of, shapes))


class _Edits:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._transposes, self._values = plan, plan.transposes, plan.values
        self._body, self._builder = plan.values.body, Builder(plan.values)
        self._forms: dict[tuple[SSAValue, Order], SSAValue] = {}
        self._names: dict[NodeOp, str] = {}
        """The new nodes that take over fetched names."""

    def apply(self) -> None:
        uses = {source: self._uses_of(source) for source in self._changed_sources()}
        for node, move in self._plan.moves.items():
            self._restate(node, move)
        for source, its_uses in uses.items():
            self._connect(source, its_uses)
        for node, move in self._plan.moves.items():
            self._adapt_inputs(node, move)
            self._keep_fetched_outputs(node, move)
        self._remove([node for source in uses for node in self._transposes.after.get(source, ())])
        for node, name in self._names.items():
            self._body.rename(node, name)
        erase_orphans(self._body, self._values.effects, self._builder.replaced)

    def _changed_sources(self) -> list[SSAValue]:
        sources = [value for value, order in self._plan.computed.items() if order]
        for node, move in self._plan.moves.items():
            inputs = node.inputs
            sources += (self._transposes.source_of(inputs[i])[0] for i, order in move.inputs.items() if order)
        sources += filter(self._has_needless_transposes, self._transposes.after)
        return list(dict.fromkeys(sources))

    def _has_needless_transposes(self, source: SSAValue) -> bool:
        shape, nodes = self._values.shapes[source], self._transposes.after[source]
        orders = {self._transposes.source_of(node.outputs[0])[1] for node in nodes}
        if len(orders) < len(nodes) or any(node.inputs[0] is not source for node in nodes):
            return True
        return shape is not None and any(moves_only_unit_axes(order, shape) for order in orders)

    def _uses_of(self, source: SSAValue) -> list[_Use]:
        uses, moves = list[_Use](), self._plan.moves
        for value, order in self._transposes.forms_of(source):
            for use in value.uses:
                user = use.operation
                if user not in self._transposes.nodes:
                    move = moves.get(user) if isinstance(user, NodeOp) else None
                    wanted = move.inputs.get(use.index, UNCHANGED) if move else UNCHANGED
                    uses.append(_Use(user, use.index, compose(order, wanted), value.type))
        return uses

    def _restate(self, node: NodeOp, move: Move) -> None:
        shapes = self._values.shapes
        for index, order in move.outputs.items():
            shape = shapes[node.outputs[index]]
            shapes[node.outputs[index]] = None if shape is None else permuted(shape, order)
        permute_outputs(node, move.outputs)
        for name, value in move.attributes.items():
            node.set_attr(name, value)
        self._body.mark_modified(node)

    def _connect(self, source: SSAValue, uses: Sequence[_Use]) -> None:
        # While the source still has its users: they tell its type, if an unknown op gives it.
        forms = [self._in_order(source, use.order, use.user) for use in uses]
        for use, form in zip(uses, forms, strict=True):
            value = form
            if not isinstance(use.user, NodeOp) and form.type != use.type:  # A result keeps its very type.
                self._builder.place(use.user, "result", "")
                value = self._builder.copy([form], [use.type]).outputs[0]
            if use.user.operands[use.position] is not value:
                set_operand(use.user, use.position, value)
                self._body.mark_modified(use.user)

    def _in_order(self, source: SSAValue, order: Order, user: Operation) -> SSAValue:
        """It is made right after the source, which keeps a sorted block sorted."""
        computed = self._plan.computed.get(source, UNCHANGED)
        if order == computed:
            return source
        if (source, order) not in self._forms:
            node, block = producer(source), self._body.block
            is_local = isinstance(source.owner, Operation) and source.owner.parent is block
            before = (
                source.owner.next_op if is_local and isinstance(source.owner, Operation) else block.first_op
            )
            # The node that needs the Transpose gives it its device.
            cause = node if computed or not isinstance(user, NodeOp) else user
            scope = node.node_name if node else cause.node_name if cause else ""
            self._builder.place(before, scope, cause.device if cause else "")
            self._forms[source, order] = self._builder.transposed(source, compose(inverse(computed), order))
        return self._forms[source, order]

    def _adapt_inputs(self, node: NodeOp, move: Move) -> None:
        builder, inputs, new = self._builder, node.inputs, dict[int, SSAValue]()
        builder.place(node, node.node_name, node.device)
        for index, numbers in move.constants.items():
            new[index] = builder.changed_constant(
                inputs[index], lambda old, n=numbers: n if old.ndim else n[0]
            )
        for index, order in move.per_axis.items():
            new[index] = builder.with_entries_permuted(inputs[index], order)
        for index, axes in move.unit_axes.items():
            new[index] = builder.with_unit_axes(inputs[index], axes)
        for index, value in new.items():
            set_operand(node, index, value)
        if move.sizes:
            self._restore_sizes(node, move.sizes)
        for product in move.products:
            self._permute_weights(product, self._values.shapes[inputs[0]] or (), move.inputs[0])

    def _restore_sizes(self, node: NodeOp, order: Order) -> None:
        uses = list(node.outputs[0].uses)
        self._builder.place(node.next_op, node.node_name, node.device)
        sizes = self._builder.gathered(node.outputs[0], inverse(order))
        for use in uses:
            set_operand(use.operation, use.index, sizes)

    def _permute_weights(self, product: NodeOp, shape: Sequence[Any], order: Order) -> None:
        """`shape` is that of the tensor which is flattened, in its new `order`."""
        sizes = permuted(shape, inverse(order))[1:]
        rows = np.arange(np.prod(sizes)).reshape(1, *sizes).transpose(order).reshape(-1)

        def reordered(weights: Array) -> Array:
            return weights.take(rows, int(product.attr("transpose_b"))) if any(weights.strides) else weights

        self._builder.place(product, product.node_name, product.device)
        set_operand(product, 1, self._builder.changed_constant(product.inputs[1], reordered))
        self._body.mark_modified(product)

    def _keep_fetched_outputs(self, node: NodeOp, move: Move) -> None:
        """The node gives up its name to one that has the outputs in their old order."""
        fetched = [output for output in node.outputs if self._body.is_fetched(output)]
        if not any(move.outputs.get(output.index) for output in fetched):
            return
        kept = node.outputs[: fetched[-1].index + 1]
        self._name([self._in_order(v, UNCHANGED, node) if v in fetched else v for v in kept], node)
        self._body.rename(node, self._body.fresh_name(f"{node.node_name}/{node.op_type}"))

    def _remove(self, transposes: Sequence[NodeOp]) -> None:
        for node in transposes:
            if self._body.is_fetched(node.outputs[0]):
                self._name([self._in_order(*self._transposes.source_of(node.outputs[0]), node)], node)
            self._builder.replaced += map(producer, node.inputs)
        self._body.erase(transposes)

    def _name(self, outputs: Sequence[SSAValue], old: NodeOp) -> None:
        """Finds or makes a node with these outputs, which is to have the name of `old`."""
        node = producer(outputs[0])
        is_spare = node in self._builder.made and node not in self._names
        if node is None or len(outputs) > 1 or not is_spare:
            self._builder.place(None, old.node_name, old.device)
            node = self._builder.copy(outputs, [value.type for value in outputs])
        self._names[node] = old.node_name
