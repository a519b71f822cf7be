"""Edits a graph or a function so that names, control edges, devices and colocation stay right."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import ModuleOp, UnknownLoc
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.block_index import BlockIndex, index_of
from tfg_dialect.editing.building import Input, copy_op_for, make_node
from tfg_dialect.editing.colocation import colocated_with
from tfg_dialect.errors import TfgError, did_you_mean
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.edges import CONTROL_PORT, TensorId
from tfg_dialect.ir.lookup import module_of
from tfg_dialect.ir.marks import DO_NOT_REMOVE, cluster_marks, join_cluster
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.node import NodeOp, nodes_in
from tfg_dialect.ir.ops import BodyOp, FuncOp, ReturnOp
from tfg_dialect.ir.regions import YieldOp, token_of
from tfg_dialect.ir.revision import Revision, revision_of
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.tokens import token_means_outputs
from tfg_dialect.ir.uses import holder_in, producer, redirect_uses, users
from tfg_dialect.model.interface import Interface, interface_of
from tfg_dialect.xdsl_internals import set_operand

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from xdsl.pattern_rewriter import PatternRewriter

__all__ = ["MAX_MOVED_CONTROLS", "Body"]

MAX_MOVED_CONTROLS = 16
"""More control edges than this are not handed along a chain, which would take quadratic time."""


class Body:
    """An editor for one `GraphOp` or `FuncOp`. Edits through xDSL or another editor do not confuse it."""

    def __init__(self, op: BodyOp, block: Block | None = None) -> None:
        """Edits `op`, a graph or a function. A `RegionBody` gives the `block` of a region in it."""
        self.op = op
        self.block = op.block if block is None else block
        self.changed = False
        """Whether anything was edited."""
        self.rewriter: PatternRewriter | None = None
        """Is told of every edit, while xDSL's pattern driver runs."""
        self._anchors: dict[SSAValue, NodeOp] = {}

    def __repr__(self) -> str:
        place = "" if self.block is self.op.block else "a region in "
        return f"<{type(self).__name__} of {place}{self.op.describe()}, with {len(self.nodes)} nodes>"

    @cached_property
    def _index(self) -> BlockIndex:
        """Made before the first edit, which most passes on most bodies never make."""
        return index_of(self.block, rebuilt=True)

    @cached_property
    def _names(self) -> NameScope:
        arguments = self.op.arguments if isinstance(self.op, FuncOp) and self.block is self.op.block else ()
        return NameScope((argument.name for argument in arguments), self._index.nodes)

    @cached_property
    def _revision(self) -> Revision:
        return revision_of(module_of(self.op))

    @property
    def is_graph(self) -> bool:
        """Whether it edits the graph itself, whose nodes can be fed and fetched, and not a function or region."""
        return not isinstance(self.op, FuncOp) and self.block is self.op.block

    @property
    def module(self) -> ModuleOp:
        if (module := module_of(self.op)) is None:
            raise TfgError(f"{self.op.describe()} is in no module")
        return module

    @property
    def nodes(self) -> list[NodeOp]:
        """A snapshot. A node that was erased since has no `parent`."""
        return nodes_in(self.block)

    def find(self, name: str) -> NodeOp | None:
        """The node called `name`, or None."""
        return self._index.nodes.get(name)

    def node(self, name: str) -> NodeOp:
        """The node called `name`. It is a `TfgError` if there is none."""
        if name not in self._index.nodes:
            raise TfgError(
                f"{self.op.describe()} has no node '{name}'{did_you_mean(name, self._index.nodes)}"
            )
        return self._index.nodes[name]

    def value(self, edge: str | TensorId) -> SSAValue:
        """The value for an `edge` such as `node`, `node:1` or `^node`."""
        name, port = TensorId.parse(edge) if isinstance(edge, str) else edge
        node = self.node(name)
        if port >= len(node.results) - 1:
            raise TfgError(f"{node.describe()} has {len(node.results) - 1} outputs, so no output {port}")
        return node.control if port == CONTROL_PORT else node.results[port]

    def fresh_name(self, hint: str) -> str:
        """A name like `hint` that no node or argument has or had. It is reserved from now on."""
        # A hint such as f"{node.node_name}/folded" may come from a nameless node, and TensorFlow refuses "/folded".
        return self._names.fresh(hint.lstrip("/") or hint)

    @cached_property
    def interface(self) -> Interface:
        """The module's interface for the graph, as it was on first use; an empty one for a function."""
        module = module_of(self.op)
        return Interface() if module is None or isinstance(self.op, FuncOp) else interface_of(module)

    @cached_property
    def _pinned_names(self) -> set[str]:
        return self.interface.node_names

    @cached_property
    def _fed_ports(self) -> dict[str, set[int]]:
        ports: dict[str, set[int]] = {}
        for tensor in self.interface.fed:
            ports.setdefault(tensor.node, set()).add(tensor.port)
        return ports

    @cached_property
    def _fetched(self) -> set[TensorId]:
        return {fetch.tensor for entry in self.interface.entries for fetch in entry.fetches}

    def is_fed(self, subject: SSAValue | NodeOp) -> bool:
        """Whether a caller may supply `subject`: a value, or any output of a node. Never look through it then."""
        if not self._fed_ports:
            return False
        if isinstance(subject, NodeOp):
            return subject.node_name in self._fed_ports
        node = producer(subject)
        return node is not None and getattr(subject, "index", None) in self._fed_ports.get(node.node_name, ())

    def is_fetched(self, value: SSAValue) -> bool:
        """Whether the interface fetches `value`."""
        node = producer(value)
        return node is not None and TensorId(node.node_name, getattr(value, "index", 0)) in self._fetched

    def is_pinned(self, node: NodeOp) -> bool:
        """Whether a node of this name must remain: the interface names it, its function must run it, or it is
        marked `_grappler_do_not_remove`.
        """
        if DO_NOT_REMOVE in node.attributes:
            return True
        if isinstance(self.op, FuncOp):
            return any(type(use.operation) is ReturnOp for use in node.control.uses)
        return node.node_name in self._pinned_names

    def add(
        self,
        op_type: str,
        inputs: Sequence[Input] = (),
        attrs: Mapping[str, Any] | None = None,
        *,
        name: str = "",
        controls: Sequence[SSAValue] = (),
        device: str = "",
        before: Operation | None = None,
        result_types: Sequence[Attribute] | None = None,
    ) -> NodeOp:
        """Adds a node. Attributes that the inputs determine are filled in.

        Args:
            op_type: The name of an op or a function.
            inputs: Values, or nodes for their first outputs. A list of them is a list input.
            attrs: Attributes by name, as Python values or as objects of the IR.
            name: It is made unique. By default it is the name of the op.
            controls: The tokens that the node waits for.
            device: The device that it asks for.
            before: The op ahead of which it goes. The node joins the XLA or TPU cluster of that op.
            result_types: The types of the outputs, for an op whose signature is not known.
        """
        node = make_node(self.op, op_type, inputs, attrs, controls, result_types)
        if isinstance(before, NodeOp):
            join_cluster(node, before)
        node.node_name, node.device = self.fresh_name(name or op_type.lstrip("_")), device
        return self.insert(node, before)

    def constant(self, values: ArrayLike | TensorAttr, dtype: DType | None = None, **options: Any) -> NodeOp:
        """Adds a Const that holds `values`, as `dtype` if that is given. The `options` are those of `add`."""
        tensor = values if isinstance(values, TensorAttr) else TensorAttr.of(values, dtype)
        return self.add("Const", (), {"dtype": tensor.dtype, "value": tensor}, **options)

    def insert(self, node: NodeOp, before: Operation | None = None) -> NodeOp:
        """Inserts a `node` that was made elsewhere, ahead of `before` or at the end. Its name must be free."""
        if (name := node.node_name) in self._index.nodes:
            raise TfgError(f"{self.op.describe()} already has a node '{name}'")
        last = self.block.last_op
        before = last if before is None and isinstance(last, ReturnOp | YieldOp) else before
        if before is None or before.parent is None:
            self.block.add_op(node)
        else:
            before.parent.insert_op_before(node, before)
        self.mark_modified(node)
        return node

    def note_inserted(self, op: Operation) -> None:
        """Keeps the name of an op that was inserted directly from being handed out, even once the op is gone."""
        if isinstance(op, NodeOp) and op.node_name:
            self._names.reserve(op.node_name)

    def note_erased(self, op: Operation) -> None:
        """Keeps the name of an op that is erased directly from being handed out again."""
        self.note_inserted(op)

    def mark_modified(self, op: Operation) -> None:
        """Call this after changing an op's attributes or operands directly."""
        self._note_change()
        if self.rewriter is not None:
            self.rewriter.notify_op_modified(op)

    def _note_change(self) -> None:
        self.changed = True
        self._revision.note_edit()

    def add_controls(self, node: NodeOp, controls: Iterable[SSAValue]) -> None:
        """Makes `node` wait for the tokens `controls` too."""
        wanted = dict.fromkeys(controls)
        present = set(node.control_inputs) if wanted else ()
        if added := [control for control in wanted if control not in present]:
            node.operands = [*node.operands, *added]
            self.mark_modified(node)

    def has_own_token(self, value: SSAValue) -> bool:
        """Whether the token of its node or argument stands for `value`, so that `control_of` adds no node.

        That of a fed node does not, since waiting for it would make the node run.
        """
        node = producer(value)
        return node is None or (token_means_outputs(node) and not self.is_fed(value))

    def control_of(self, value: SSAValue) -> SSAValue:
        """A token that is ready when `value` is, and dead when it is dead."""
        node = producer(value)
        if node is None:
            source = value.owner.source if isinstance(value.owner, GetResultOp) else value
            assert isinstance(source, BlockArgument)
            return token_of(source)
        if self.has_own_token(value):
            return node.control
        anchor = self._anchors.get(value)
        if anchor is None or anchor.parent is None or anchor.operands[0] is not value:
            name = f"{node.node_name}/output_{getattr(value, 'index', 0)}"
            anchor = make_node(self.op, "Identity", [value])
            anchor.node_name, anchor.device = self.fresh_name(name), node.device
            join_cluster(anchor, node)
            self._anchors[value] = self.insert(anchor, node.next_op)
        return anchor.control

    def redirect(self, old: SSAValue, new: SSAValue) -> None:
        """Makes the users of `old` use `new`, which may wait for `control_of(old)`. Nothing else moves."""
        anchor, source = self._anchors.get(old), producer(new)
        for user in redirect_uses(old, new):
            if anchor and source and user is anchor and anchor.control in source.control_inputs:
                set_operand(user, 0, old)
            else:
                self.mark_modified(user)

    def replace(self, old: NodeOp, new: NodeOp) -> NodeOp:
        """Puts `new`, a node of this body that nothing names yet, in the place of `old`, which is erased.

        It gets the name, control inputs, colocation, location and users of `old`, and its device and
        cluster unless it has its own. Outputs that `new` lacks must be unused.
        """
        join_cluster(new, old)
        if DO_NOT_REMOVE in old.attributes:
            new.attributes[DO_NOT_REMOVE] = old.attributes[DO_NOT_REMOVE]
        self.add_controls(new, old.control_inputs)
        new.device = new.device or old.device
        if colocated_with(old):
            self._index.colocation.join(new, colocated_with(old))
        if isinstance(new.location, UnknownLoc):
            new.location = old.location
        for before, after in [*zip(old.outputs, new.outputs, strict=False), (old.control, new.control)]:
            self.redirect(before, after)
        if old.node_name:
            old.node_name, new.node_name = new.node_name, old.node_name
        self._remove([old])
        self.mark_modified(new)
        return new

    def forward(self, old: NodeOp, values: Sequence[SSAValue], controls: Sequence[SSAValue] = ()) -> None:
        """Replaces a node whose outputs equal existing `values` once `controls` are ready.

        An Identity stands in for it if its name, device or ordering matters. Inputs of `old` that
        are dropped no longer order it or make it dead: pass their `control_of` if they must.
        """
        if controls or self.needs_stand_in(old, values):
            op_type = copy_op_for(len(values))
            inputs = [values] if values else []
            self.replace(
                old,
                self.add(op_type, inputs, name=f"{old.node_name}/{op_type}", controls=controls, before=old),
            )
            return
        for output, value in zip(old.outputs, values, strict=True):
            self.redirect(output, value)
        self.erase([old])

    def needs_stand_in(self, node: NodeOp, values: Sequence[SSAValue]) -> bool:
        """Whether the node's name, place or ordering would be lost if its users took `values` directly."""
        sources, cluster = [*map(producer, values)], cluster_marks(node)
        elsewhere = (node.device and any(n is None or n.device != node.device for n in sources)) or (
            cluster and any(n is None or cluster_marks(n) != cluster for n in sources)
        )
        is_waited_for = node.control.first_use is not None
        return bool(node.control_inputs or elsewhere or is_waited_for or self.is_pinned(node))

    def merge(self, duplicate: NodeOp, original: NodeOp) -> None:
        """Erases a node that computes the same as `original`, with the same control inputs.

        If `duplicate` is pinned, `original` must not be, and takes its name.
        """
        index = self._index.colocation
        if self.is_pinned(duplicate):
            duplicate.node_name, original.node_name = original.node_name, duplicate.node_name
        for before, after in zip(duplicate.results, original.results, strict=True):
            self.redirect(before, after)
        self._remove([duplicate])
        index.release(duplicate, original)

    def rename(self, node: NodeOp, name: str) -> None:
        """Gives a node a name that no node has. The interface and colocation go on naming the old one."""
        if name in self._index.nodes:
            raise TfgError(f"{self.op.describe()} already has a node '{name}'")
        self._names.reserve(node.node_name)
        node.node_name = name
        self.mark_modified(node)

    def erase(self, nodes: Iterable[NodeOp]) -> None:
        """Erases nodes that only each other use. What was colocated through them stays together."""
        if not (nodes := list(nodes)):
            return
        index = self._index.colocation
        self._remove(nodes)
        for node in nodes:
            index.release(node, next(filter(None, map(self.find, colocated_with(node))), None))

    def _remove(self, nodes: Sequence[NodeOp]) -> None:
        doomed: dict[Operation, None] = dict.fromkeys(nodes)
        if isinstance(self.op, FuncOp):
            picks = (u for node in nodes for u in users(node.results[0]) if type(u) is GetResultOp)
            doomed |= dict.fromkeys(picks)
        for op in doomed:
            for result in op.results:
                if result.first_use is not None:
                    self._refuse_outside_use(result, doomed)
        for node in nodes:
            self._names.reserve(node.node_name)
        self._note_change()
        for op in doomed:
            if self.rewriter is not None:
                self.rewriter.has_done_action = True
                self.rewriter.handle_operation_removal(op)
            op.detach()
            op.drop_all_references()

    @staticmethod
    def _refuse_outside_use(result: OpResult, doomed: Mapping[Operation, None]) -> None:
        for use in result.uses:
            if use.operation not in doomed and holder_in(result.op.parent, use.operation) not in doomed:
                owner, user = producer(result), use.operation
                described = user.describe() if isinstance(user, NodeOp) else user.name
                raise TfgError(f"cannot erase {owner.describe() if owner else 'a node'}: {described} uses it")
