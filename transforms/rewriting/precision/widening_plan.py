"""Decides which nodes and which functions' signatures change from 16-bit floats to float32."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from xdsl.dialects.builtin import ArrayAttr, ModuleOp
from xdsl.ir import Block, Operation

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.ir.marks import is_protected
from tfg_dialect.ir.module import bodies_of, body_of, concrete_bodies, functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.python_values import to_python
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import (
    Check,
    Constant,
    Debugging,
    Feedable,
    HandlesItems,
    Random,
    ReadsVariable,
    Reinterprets,
    Switch,
    WritesVariable,
)
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.analysis.buffers import is_reference
from tfg_dialect.semantics.analysis.calls import referenced_names
from tfg_dialect.semantics.analysis.direct_calls import is_opaque, open_functions
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.list_groups import closed_list_groups
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.routes import routes_of
from tfg_dialect.semantics.ops.core.computing import has_kernel

__all__ = ["HALF_TYPES", "WideningPlan", "has_half_types"]

HALF_TYPES = DType.FLOAT16, DType.BFLOAT16


def _half_attributes(node: NodeOp) -> Iterator[str]:
    for name, spec in node.signature.attrs.items() if node.signature else ():
        if spec.kind in ("type", "list(type)"):
            stated = node.attr(name)
            if any(dtype in HALF_TYPES for dtype in (stated if isinstance(stated, tuple) else [stated])):
                yield name


def has_half_types(node: NodeOp) -> bool:
    values = (*node.inputs, *node.outputs)
    if any(dtype_of(value) in HALF_TYPES for value in values):
        return True
    return DType.VARIANT in map(dtype_of, values) and any(_half_attributes(node))


class WideningPlan:
    """`widened` has the nodes that change and `signatures` the functions. `reasons` says why a node does not.

    Fed nodes keep their types unless `changes_interface` is set.
    """

    def __init__(self, module: ModuleOp, *, changes_interface: bool) -> None:
        self._module, self._changes_interface = module, changes_interface
        self._effects = analyses_of(module).get(Effects)
        self.reasons: dict[NodeOp, str] = {}
        self.widened: set[NodeOp] = set()
        for op in concrete_bodies(module):
            body = Body(op)
            for node in filter(has_half_types, op.nodes):
                if self._belongs_to_interface(node, body):
                    continue
                if reason := self._obstacle(node):
                    self.reasons[node] = reason
                else:
                    self.widened.add(node)
        self.signatures = self._settle_calls()
        self.widened -= {node for node in self.widened if self._is_boundary_cast(node)}

    def _belongs_to_interface(self, node: NodeOp, body: Body) -> bool:
        if self._changes_interface:
            return False
        if node.has_trait(Feedable) or body.is_fed(node):
            return True
        # A SavedModel's object graph needs its Const, and no one node could stand in for a Switch.
        must_stay = node.has_trait(Constant) or node.has_trait(Switch)
        return must_stay and any(map(body.is_fetched, node.outputs))

    def _obstacle(self, node: NodeOp) -> str | None:
        if node.signature is None or is_opaque(node) or is_protected(node):
            return "its signature is not known, or a runtime looks for this node"
        if any(map(is_reference, (*node.inputs, *node.outputs))):
            return "it uses a variable; see tfg-freeze"
        if node.has_trait(Feedable) or routes_of(node, self._module) is not None:
            return None
        return self._obstacle_to_computing(node)

    def _obstacle_to_computing(self, node: NodeOp) -> str | None:
        dtypes = {dtype_of(value) for value in (*node.inputs, *node.outputs)}
        if node.has_trait(ReadsVariable) or node.has_trait(WritesVariable):
            return "it uses a variable; see tfg-freeze"
        if DType.RESOURCE in dtypes:
            return "it uses a resource"
        if DType.VARIANT in dtypes and not (node.has_trait(HandlesItems) and node in self._closed_lists):
            return "not all uses of its variant are known"
        only_reports = node.has_trait(Check) or node.has_trait(Debugging)
        if node.has_trait(Reinterprets) or (DType.STRING in dtypes and not only_reports):
            return "it depends on the bits of its type"
        has_effects = self._effects.has_side_effects(node) and not (only_reports or node.has_trait(Random))
        if has_effects or referenced_names(node) or not has_kernel(node.op_type):
            return "it has side effects, calls a function, or has no kernel in tfg-opt"
        if isinstance(value := node.attributes.get("value"), TensorAttr) and not value.is_readable:
            return "its elements cannot be read"
        return None if _takes_float32(node) else "its op does not take float32"

    @cached_property
    def _closed_lists(self) -> set[NodeOp]:
        """All nodes of a list change, or none."""
        groups = closed_list_groups(self._module)
        return {node for group in groups if not any(map(is_protected, group)) for node in group}

    def _settle_calls(self) -> set[FuncOp]:
        """A function's signature and all nodes that call it change together, or none of them does."""
        functions = functions_of(self._module)
        links = defaultdict[NodeOp | str, list[NodeOp | str]](list)
        for body in bodies_of(self._module):
            for node in body.nodes:
                for name in filter(functions.__contains__, referenced_names(node)):
                    if body.is_generic or has_half_types(node):
                        links[node].append(name)
                        links[name].append(node)
        opened = open_functions(self._module, self._followed_calls)
        fixed: list[NodeOp | str] = [name for name, f in functions.items() if f.is_generic or name in opened]
        fixed += (node for node in links if isinstance(node, NodeOp) and node not in self.widened)
        kept = reachable(fixed, links.__getitem__)
        for node in self.widened & kept:
            self.widened.remove(node)
            self.reasons[node] = "other callers need the signature of its function"
        return {function for name, function in functions.items() if name not in kept}

    def _followed_calls(self, node: NodeOp) -> int:
        routes = routes_of(node, self._module)
        return 0 if routes is None else len(routes.functions)

    def _is_boundary_cast(self, node: NodeOp) -> bool:
        """Whether it is just the Cast that would be put in its place."""
        if node.op_type != "Cast":
            return False
        (source,), (result,) = node.inputs, node.outputs
        if dtype_of(source) in HALF_TYPES:
            return dtype_of(result) not in HALF_TYPES and not self._changes(source.owner)
        if self._changes_interface and not isinstance(body_of(node), FuncOp):
            return False
        return not any(self._changes(use.operation) for use in result.uses)

    def _changes(self, subject: Operation | Block) -> bool:
        """A block stands for the arguments of its function, and its last op for the results."""
        return (
            subject in self.widened if isinstance(subject, NodeOp) else subject.parent_op() in self.signatures
        )


def _takes_float32(node: NodeOp) -> bool:
    signature = node.signature
    assert signature is not None
    if any(spec.dtype in HALF_TYPES for spec in (*signature.inputs, *signature.outputs)):
        return False
    limits = [signature.attrs[name].allowed for name in _half_attributes(node)]
    return all(DType.FLOAT32 in to_python(allowed) for allowed in limits if isinstance(allowed, ArrayAttr))
