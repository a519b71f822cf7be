from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import LOG, TfgError, did_you_mean, some_of
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.attribute_kinds import declared_shape
from tfg_dialect.ir.attributes import ShapeAttr
from tfg_dialect.ir.module import find_graph, located
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import Placeholder
from tfg_dialect.model.interface import Port, restate_ports
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.running.intended_changes import note_redeclared
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_every_block
from tfg_dialect.transforms.rewriting.batch_size.resizing import resize
from tfg_dialect.transforms.rewriting.batch_size.tracking import BatchTracker
from tfg_dialect.transforms.rewriting.remarks import remark
from tfg_dialect.transforms.rewriting.stale_shapes import forget_shapes_after

__all__ = ["SetBatchSize"]

_MAX_WARNINGS = 5


@dataclass(frozen=True)
class SetBatchSize(TfgPass):
    """Changes the batch size of the inputs, and of the nodes that have it built in.

    The batch size is the first size of the inputs. The pass follows that axis through calls and loops, and
    into axes that it is merged with. It updates a size in a Reshape or a transposed convolution only where
    that size is the batch. Shapes that are recorded in the graph are removed.

    Warnings name the first five nodes that may still need the old size, and count the rest. An example is a
    node that adds a constant with one row for each example.
    """

    name = "tfg-set-batch-size"
    forms = Form.REGIONS

    size: int | Literal["any"] = field(
        default="any", metadata={"help": "The new batch size, or `any` to leave it open."}
    )
    inputs: tuple[str, ...] = field(
        default=(),
        metadata={
            "help": "The placeholders or signature keys that have a batch axis, if only some of the inputs do."
        },
    )

    def __post_init__(self) -> None:
        if self.size != "any" and (isinstance(self.size, bool) or not 0 < self.size < 2**31):
            raise ValueError(f"size is {self.size}, but it must be a positive 32-bit number or 'any'")

    def run(self, module: ModuleOp) -> bool:
        if (graph := find_graph(module)) is None:
            return False
        body, size = Body(graph), None if self.size == "any" else self.size
        inputs = _named(self.inputs, body) if self.inputs else _likely_inputs(body)
        old_sizes = {declared_shape(node)[0] for node in inputs} - {None}
        if not inputs:
            LOG.warning(
                "the batch size was not changed: no placeholder declares a batch axis; see tfg-feed-placeholders"
            )
            return False
        if len(old_sizes) > 1:
            sizes = some_of([f"'{node.node_name}' has {declared_shape(node)[0] or 'any'}" for node in inputs])
            LOG.warning(
                "the batch size was not changed: the inputs differ in their first dimension: %s; see the option inputs",
                sizes,
            )
            return False
        tracker = _track(module, inputs, min(old_sizes, default=None) or None)
        _warn(tracker.problems)
        for node in tracker.mixing:
            remark(node, "it combines or picks examples, so its result depends on the batch size")

        def edit(editor: Body) -> None:
            for node in filter(tracker.written.__contains__, editor.nodes):
                # A function may have callers that go on using the old size.
                resize(node, tracker.written[node], size if editor.op is graph else None, editor)

        changed = bool(tracker.written) and edit_every_block(module, edit, generic=False)
        redeclared = _redeclare(inputs, size, module)
        if changed or redeclared:
            forget_shapes_after(inputs, module)
        if size is not None:  # Otherwise the old inputs still fit, so the check can compare the results.
            note_redeclared(module, redeclared)
        return changed or bool(redeclared)


def _has_first_axis(node: NodeOp) -> bool:
    return node.has_trait(Placeholder) and bool(declared_shape(node))


def _likely_inputs(body: Body) -> list[NodeOp]:
    """A vector of another length than the other inputs, such as the size of an image, has no batch."""
    inputs = [*filter(_has_first_axis, body.nodes)]
    sizes = {declared_shape(node)[0] for node in inputs if len(declared_shape(node)) > 1}
    return [node for node in inputs if not sizes or declared_shape(node)[0] in sizes]


def _named(names: Sequence[str], body: Body) -> list[NodeOp]:
    known = {
        node.node_name + port: [node]
        for node in body.nodes
        if node.has_trait(Placeholder)
        for port in ("", ":0")
    }
    for feed in (feed for entry in body.interface.entries for feed in entry.feeds if feed.key):
        known.setdefault(feed.key, []).append(body.node(feed.tensor.node))
    for name in names:
        if name not in known:
            raise TfgError(f"there is no placeholder or signature key '{name}'{did_you_mean(name, known)}")
        if not all(map(_has_first_axis, known[name])):
            raise TfgError(f"input '{name}' is not a placeholder with a declared rank of at least 1")
    return [*dict.fromkeys(node for name in names for node in known[name])]


def _track(module: ModuleOp, inputs: Sequence[NodeOp], old_size: int | None) -> BatchTracker:
    shapes = analyses_of(module).get(ShapeAnalysis)
    tracker = BatchTracker(module, inputs, old_size, shapes)
    if tracker.has_ambiguity and (tracker.mixing or tracker.contradictions):
        return BatchTracker(module, inputs, old_size, shapes, trusts_ones=False)
    return tracker


def _warn(problems: Mapping[NodeOp, str]) -> None:
    for node, reason in [*problems.items()][:_MAX_WARNINGS]:
        LOG.warning("%s: it may still need the old batch size: %s", located(node), reason)
    if (more := len(problems) - _MAX_WARNINGS) > 0:
        LOG.warning("%d more nodes may still need the old batch size", more)


def _redeclare(inputs: Sequence[NodeOp], size: int | None, module: ModuleOp) -> set[str]:
    """Returns the names of the inputs that had another size."""
    old_sizes, changed = {node.node_name: declared_shape(node)[0] for node in inputs}, set[str]()
    for node in inputs:
        if old_sizes[node.node_name] != size:
            node.set_attr("shape", ShapeAttr.of((size, *declared_shape(node)[1:])))
            changed.add(node.node_name)

    def restated(port: Port) -> Port:
        if port.tensor.node not in old_sizes or not port.shape or port.shape[0] == size:
            return port
        if size is None and port.shape[0] != old_sizes[port.tensor.node]:  # The user has chosen one.
            return port
        changed.add(port.tensor.node)
        return replace(port, shape=(size, *port.shape[1:]))

    restate_ports(module, feed=restated)
    return changed
