"""Which nodes ran in any trial, and which of those that never did were rewritten by a pass."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from tfg_dialect.ir.module import bodies_of, body_of, functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import BodyOp, FuncOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.traits import Check, Constant, DoesNothing, Forwards, Switch, V1ControlFlow
from tfg_dialect.ir.uses import followers, predecessors, producer
from tfg_dialect.semantics.analysis.calls import referenced_names
from tfg_dialect.semantics.analysis.ordering import nodes_run_by_a_call
from tfg_dialect.semantics.running.checking.fixed_predicates import FixedPredicates
from tfg_dialect.semantics.running.checking.stand_ins import op_key

__all__ = ["Coverage", "rewritten_nodes", "untested_rewrites"]


class Coverage:
    """A branch that a constant rules out does not count as missed.

    `is_outlined` says that the module's regions were turned into functions, whose names and arguments are chance.
    """

    def __init__(self, module: ModuleOp, fixed: FixedPredicates, is_outlined: bool) -> None:
        self._fixed, self.is_outlined = fixed, is_outlined
        self.module, self._functions = module, functions_of(module)
        self.ran: set[NodeOp] = set()
        self.dead: set[NodeOp] = set()
        """Those on a side of a Switch that some trial did not take."""
        self.entered: set[str] = set()

    def never_entered(self) -> set[str]:
        """The functions that the entry points need on some branch, which no trial has taken."""

        def callees(name: str) -> list[str]:
            nodes = self._functions[name].nodes if name in self._functions else ()
            return [
                callee for node in nodes for callee in referenced_names(node) if callee not in self.entered
            ]

        callers = [node for node in self.ran | self._missed_sides() if referenced_names(node)]
        callers = [node for node in callers if node not in self.ran or not self._fixed.decide(node)]
        named = {name for node in callers for name in referenced_names(node)}
        return reachable(named - self.entered, callees) & self._functions.keys()

    def never_ran(self) -> set[NodeOp]:
        """The nodes of those functions, and those behind a side of a Switch that no trial has taken."""
        inner = (op for name in self.never_entered() for op in nodes_run_by_a_call(self._functions[name]))
        return self._missed_sides() | {op for op in inner if isinstance(op, NodeOp)}

    def _missed_sides(self) -> set[NodeOp]:
        if not (missed := self.dead - self.ran):
            return missed
        fixed = [node for node in self.ran if node.has_trait(Switch) and self._fixed.decide(node)]
        return missed - _behind(fixed, missed)


def _behind(switches: Iterable[Operation], missed: set[NodeOp]) -> set[Operation]:
    return reachable(switches, lambda op: (user for user in followers(op) if user in missed))


def untested_rewrites(before: Coverage, after: Coverage) -> list[NodeOp]:
    """The nodes that a pass wrote into a branch that never ran, or else those that it removed from one."""
    missed = after.never_ran()
    found = missed and (missed - _guards(missed)) & rewritten_nodes(before, after)
    if not found and (missed := before.never_ran()):
        # A branch that is gone as a whole is taken to be one that a constant ruled out.
        functions = after.never_entered()
        switches = {_place(node) for node in after.ran if node.has_trait(Switch)}
        kept = [node for node in before.ran if node.has_trait(Switch) and _place(node) in switches]
        behind = _behind(kept, missed)
        removed = filter(_computes, missed & rewritten_nodes(after, before))
        found = {node for node in removed if node in behind or _place(node)[0] in functions}
    return sorted(found, key=lambda node: (not _computes(node), node.node_name))


def _guards(missed: set[NodeOp]) -> set[Operation]:
    """The branches that only raise an error. A model is built so that no input takes them."""

    def neighbours(op: Operation) -> list[Operation]:
        return [other for other in (*followers(op), *predecessors(op)) if other in missed]

    guards = reachable([node for node in missed if node.has_trait(Check)], neighbours)
    return guards - reachable([n for n in missed if _computes(n) and not n.has_trait(Check)], neighbours)


def _place(node: NodeOp) -> tuple[str | None, str]:
    return _name_of(body_of(node)), node.node_name


def rewritten_nodes(before: Coverage, after: Coverage) -> set[NodeOp]:
    """The nodes of one module that the one before lacks, or has with other attributes or inputs."""
    is_loose = before.is_outlined or after.is_outlined
    old = {
        _name_of(body): {key for _, key in _fingerprints(body, is_loose)} for body in bodies_of(before.module)
    }
    anywhere = {key for keys in old.values() for key in keys}
    # A function under a new name may be a copy of any other.
    return {
        node
        for body in bodies_of(after.module)
        for node, key in _fingerprints(body, is_loose)
        if key not in (anywhere if is_loose else old.get(_name_of(body), anywhere))
    }


def _name_of(body: BodyOp | None) -> str | None:
    return body.sym_name if isinstance(body, FuncOp) else None


def _fingerprints(body: BodyOp, is_loose: bool) -> Iterator[tuple[NodeOp, Hashable]]:
    returned: dict[NodeOp | None, list[int]] = {}
    for position, value in enumerate(body.return_op.values if isinstance(body, FuncOp) else ()):
        returned.setdefault(producer(value), []).append(position)
    for node in body.nodes:
        sources = tuple(_source(value, is_loose) for value in node.inputs)
        yield node, (op_key(node), node.node_name, sources, *returned.get(node, ()))


def _source(value: SSAValue, is_loose: bool) -> Hashable:
    node = producer(value)
    return None if node is None and is_loose else (node and node.node_name, getattr(value, "index", 0))


def _computes(node: NodeOp) -> bool:
    return not any(map(node.has_trait, (Constant, DoesNothing, Forwards, Switch, V1ControlFlow)))
