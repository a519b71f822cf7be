"""Decides which variables can be frozen, and puts their saved values in their place."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.errors import LOG, TfgError, some_of
from tfg_dialect.ir.module import body_of, functions_of, graph_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import BodyOp, FuncOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import AssignsVariable, Branching, ResourceVariable, Switch, Variable
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import predecessors, users
from tfg_dialect.model.interface import EntryPoint, Interface, Role, set_interface
from tfg_dialect.model.likely_ends import flags
from tfg_dialect.model.object_graph import is_source
from tfg_dialect.model.parts import model_of
from tfg_dialect.semantics.analysis.calls import reachable_functions, referenced_names
from tfg_dialect.semantics.analysis.constants import constant_of
from tfg_dialect.semantics.analysis.handle_flows import Flow, HandleFlows, Obstacle, variable_identity
from tfg_dialect.semantics.analysis.liveness import running_nodes
from tfg_dialect.semantics.analysis.manager import holding_analyses
from tfg_dialect.semantics.analysis.saved_values import SavedValues
from tfg_dialect.transforms.rewriting.freezing.entry_points import (
    support_entries,
)
from tfg_dialect.transforms.rewriting.freezing.handles_to_values import HandlesToValues
from tfg_dialect.transforms.rewriting.freezing.updates import drop_updates
from tfg_dialect.xdsl_internals import set_operand

__all__ = ["Freezing"]

_MAX_GRAPH_BYTES = 2**31 - 2**24
"""Protobuf's limit, less some room for the nodes themselves."""


class _Subgraph:
    """The nodes and functions that some entry points run."""

    def __init__(self, module: ModuleOp, graph_nodes: set[Operation]) -> None:
        self.graph_nodes = graph_nodes
        nodes, functions = (
            [node for node in graph_of(module).nodes if node in graph_nodes],
            functions_of(module),
        )
        named = [functions[name] for node in nodes for name in referenced_names(node) if name in functions]
        self.functions = {function.sym_name for function in named} | reachable_functions(
            module, dict.fromkeys(named)
        )
        self.nodes = nodes + [
            node for name, f in functions.items() if name in self.functions for node in f.nodes
        ]
        self.variables = [node for node in self.nodes if node.has_trait(Variable) and len(node.results) == 2]

    def flow(self, variable: NodeOp, flows: HandleFlows) -> Flow:
        in_graph = variable in self.graph_nodes
        flow = flows.of(variable.results[0], self.graph_nodes if in_graph else None)
        flow.block(Obstacle(variable, "returned") if flow.returned else None)
        return flow


class Freezing:
    """A survey of the variables that the `serving` entry points use. Call `decide`, and then `rewrite`."""

    def __init__(
        self, module: ModuleOp, serving: list[EntryPoint], averages: bool | None, average_name: str
    ) -> None:
        self._module, self._serving = module, serving
        self._support = support_entries(module, serving)
        initializers = [entry for entry in self._support if entry.role == Role.INITIALIZER]
        self._graph = Body(graph_of(module))
        self._graph.interface = Interface(tuple(serving))
        self._saved = SavedValues(model_of(module), self._graph, averages, average_name)
        self._fetched = _Subgraph(module, running_nodes(self._graph))
        roots = [self._graph.node(name) for entry in initializers for name in entry.roots]
        self._initializing = _Subgraph(module, reachable(list[Operation](roots), predecessors))
        self._whole = _Subgraph(module, self._fetched.graph_nodes | self._initializing.graph_nodes)
        self._flows = HandleFlows(module, self._whole.functions)
        self._frozen: dict[Hashable, NodeOp] = {}
        self._embedded: dict[Hashable, NodeOp] = {}
        self._needs_initializer = self._needs_saver = False

    @property
    def entries(self) -> list[EntryPoint]:
        """Those that serve, and the initializers and the saver that they may need."""
        return [*self._serving, *self._support]

    def _obstacles(self, part: _Subgraph) -> dict[Hashable, Obstacle]:
        found: dict[Hashable, Flow] = {}
        interface, values = self._graph.interface, self._graph.value
        named = {
            values(port.tensor)
            for e in interface.entries
            for port in e.fetches
            if self._is_handle(port.tensor.node)
        }
        for variable in part.variables:
            flow = part.flow(variable, self._flows)
            flow.block(None if named.isdisjoint(flow.values) else Obstacle(variable, "fetched as a handle"))
            found.setdefault(variable_identity(variable), Flow()).block(flow.obstacle)
        return {identity: flow.obstacle for identity, flow in found.items() if flow.obstacle}

    def may_have_dead_obstacle(self) -> bool:
        has_branch = any(node.has_trait(Switch) or node.has_trait(Branching) for node in self._fetched.nodes)
        return has_branch and bool(self._obstacles(self._fetched))

    def drop_updates(self) -> None:
        loading = _Subgraph(self._module, self._initializing.graph_nodes | self._saved.restoring)
        among = set(self._fetched.nodes).difference(loading.nodes)
        functions = [f for name, f in functions_of(self._module).items() if name in self._fetched.functions]
        with holding_analyses(self._module):
            for body in [self._graph, *map(Body, functions)]:
                drop_updates(body, among)

    def _is_handle(self, name: str) -> bool:
        outputs = self._graph.node(name).outputs
        return bool(outputs) and all(dtype_of(value) == DType.RESOURCE for value in outputs)

    def _overwritten(self) -> set[Hashable]:
        """A loader runs the initializer after restoring, so the checkpoint lacks these variables' values."""
        part = self._initializing
        return {
            variable_identity(variable)
            for variable in part.variables
            if (obstacle := part.flow(variable, self._flows).obstacle)
            and obstacle.verb == "written"
            and not self._only_gets_saved_value(variable)
        }

    def _only_gets_saved_value(self, variable: NodeOp) -> bool:
        found = [user for user in users(variable.results[0]) if user in self._initializing.graph_nodes]
        match found:
            case [NodeOp(inputs=[_, value]) as writer] if writer.has_trait(AssignsVariable):
                is_last = all(output.first_use is None for output in writer.outputs)
                tensor = constant_of(value, self._graph) if is_last else None
                is_comparable = tensor is not None and self._saved.is_restored(variable)
                return is_comparable and tensor == self._saved.read(variable)
            case _:
                return False

    def decide(self, keep_written: bool, max_bytes: int | None, kept_names: Iterable[str]) -> None:
        """Sorts the variables into frozen and kept ones. It changes nothing, and reads few values."""
        in_fetched, anywhere = self._obstacles(self._fetched), self._obstacles(self._whole)
        kept = {variable_identity(node): Obstacle(node, "kept") for node in map(self._variable, kept_names)}
        in_fetched, anywhere = in_fetched | kept, anywhere | kept
        fetched = {variable_identity(variable): variable for variable in self._fetched.variables}
        resources = [node for node in self._fetched.nodes if _makes_resource(node)]
        overwritten = self._overwritten()
        self._needs_initializer = bool(resources) or any(
            i in overwritten or (i in anywhere and not self._is_saved(v)) for i, v in fetched.items()
        )
        for node in resources:
            if node.signature and "shared_name" not in node.signature.attrs and self._saved.is_object(node):
                raise TfgError(
                    f"{node.describe()} makes a new, empty resource in each run, so only the object graph can "
                    "hold it; save the model again without experimental_is_anonymous"
                )
            if node not in self._saved.restoring and self._saved.has_saved_state(node):
                raise TfgError(
                    f"{node.describe()} would lose its content, which only the object graph restores; "
                    "save the model again with a saver"
                )
        self._needs_saver = not set(resources).isdisjoint(self._saved.restoring)
        if not self._needs_initializer:
            self._whole, anywhere = self._fetched, in_fetched
        for variable in self._whole.variables:
            identity = variable_identity(variable)
            if identity in in_fetched and not keep_written and identity not in kept:
                raise _refusal(variable, in_fetched[identity], flags(self._fetched.nodes))
            is_initialized = identity in overwritten or (
                identity in anywhere and not self._is_saved(variable)
            )
            if is_initialized and self._needs_initializer and not self._saved.is_restored(variable):
                continue
            if max_bytes is not None and self._saved.byte_size(variable) > max_bytes:
                self._leave_to_saver(variable)
            elif (
                identity in in_fetched and identity not in overwritten and variable in self._whole.graph_nodes
            ):
                self._embedded[identity] = variable
            elif identity in anywhere:
                self._leave_to_saver(variable)
            else:
                self._frozen[identity] = variable
        if self._needs_saver:  # It restores the written variables too.
            self._embedded = {i: v for i, v in self._embedded.items() if not self._saver_suffices(v)}

    def _variable(self, name: str) -> NodeOp:
        if not (node := self._graph.node(name)).has_trait(Variable):
            raise TfgError(f"{node.describe()} is not a variable")
        return node

    def _is_saved(self, variable: NodeOp) -> bool:
        return self._saved.is_restored(variable) or self._saved.has_saved_state(variable)

    def _saver_suffices(self, variable: NodeOp) -> bool:
        return self._saved.is_restored(variable) and not self._saved.differs_from_saver(variable)

    def _leave_to_saver(self, variable: NodeOp) -> None:
        if not self._saver_suffices(variable):
            what = "the value that was asked for"
            if not self._saved.is_restored(variable):
                what = "it; save the model with a saver, as Keras's `model.export` does"
            raise TfgError(
                f"variable '{variable.node_name}' cannot stay in the checkpoint: no saver restores {what}"
            )
        self._needs_saver = True

    def check_averages(self, wanted: bool | None, name: str) -> None:
        variables = (self._frozen | self._embedded).values()
        if wanted and not any(map(self._saved.is_averaged, variables)):
            raise TfgError(
                f"the checkpoint has no average of these variables, which would be called 'VARIABLE/{name}'; "
                "give another suffix with the option average-name"
            )
        if wanted is None and any(map(self._saved.has_unused_average, variables)):
            LOG.info("the checkpoint also has averaged weights; tfg-freeze{averages=true} takes those")

    def check_size(self) -> None:
        sizes = {v.node_name: self._saved.byte_size(v) for v in (self._frozen | self._embedded).values()}
        tensors = (a for node in self._whole.nodes for a in node.attributes.values() if type(a) is TensorAttr)
        total = sum(sizes.values()) + sum(
            t.data.leading.nbytes for t in tensors if t.data.leading is not None
        )
        if sizes and total > _MAX_GRAPH_BYTES:
            largest = max(sizes, key=sizes.__getitem__)
            raise TfgError(
                f"the frozen graph would take {total} bytes, over protobuf's limit of 2 GB; leave variables such as "
                f"'{largest}' ({sizes[largest]} bytes) in the checkpoint with tfg-freeze{{max-variable-bytes=N}}"
            )

    def rewrite(self) -> None:
        tensors = {i: self._saved.read(variable) for i, variable in (self._frozen | self._embedded).items()}
        by_body: dict[BodyOp | None, list[NodeOp]] = {}
        for variable in self._whole.variables:
            if variable_identity(variable) in self._frozen:
                by_body.setdefault(body_of(variable), []).append(variable)
        conversion = HandlesToValues(self._module, self._flows)
        # Functions come first, so that the copies made for the graph's variables include their changes.
        for op in sorted(by_body, key=lambda op: not isinstance(op, FuncOp)):
            body = Body(op) if isinstance(op, FuncOp) else self._graph
            self._substitute(body, {v: tensors[variable_identity(v)] for v in by_body[op]}, conversion)
        conversion.finish()

        wanted = {Role.INITIALIZER: self._needs_initializer, Role.SAVER: self._needs_saver}
        entries = [entry for entry in self._support if wanted[entry.role]]
        if self._embedded:
            entries = self._with_initializer(entries, ((v, tensors[i]) for i, v in self._embedded.items()))
        set_interface(self._module, Interface((*self._serving, *entries)))

    def _substitute(self, body: Body, tensors: dict[NodeOp, TensorAttr], conversion: HandlesToValues) -> None:
        among = self._whole.graph_nodes if body is self._graph else None
        values: dict[SSAValue, DType] = {}
        for variable, tensor in tensors.items():
            carried = [*self._whole.flow(variable, self._flows).values][1:]
            constant = body.constant(tensor, name=f"{variable.node_name}/value", before=variable)
            if self._needs_saver and among is not None:
                constant.device = variable.device
                for use in [use for use in variable.results[0].uses if use.operation in among]:
                    set_operand(use.operation, use.index, constant.results[0])
            else:
                body.replace(variable, constant)
            values |= dict.fromkeys([constant.results[0], *carried], tensor.dtype)
        conversion.convert(body, values, among)

    def _with_initializer(
        self, entries: list[EntryPoint], values: Iterable[tuple[NodeOp, TensorAttr]]
    ) -> list[EntryPoint]:
        body, assigned = self._graph, list[SSAValue]()
        for variable, tensor in values:
            name, is_resource = variable.node_name, variable.has_trait(ResourceVariable)
            inputs = [variable, body.constant(tensor, name=f"{name}/saved_value")]
            attrs = {} if is_resource else {"validate_shape": False}
            assigned.append(
                body.add(
                    "AssignVariableOp" if is_resource else "Assign", inputs, attrs, name=f"{name}/initialize"
                ).control
            )
        old = next(
            (e for e in entries if e.role == Role.INITIALIZER), EntryPoint("initializer", Role.INITIALIZER)
        )
        done = body.add(
            "NoOp", name="initialize", controls=[*assigned, *(body.node(n).control for n in old.targets)]
        )
        return [replace(old, targets=(done.node_name,)), *(entry for entry in entries if entry is not old)]


def _makes_resource(node: NodeOp) -> bool:
    """Whether the node stands for state other than a variable, such as a table. An unknown op may."""
    if (
        node.has_trait(Variable)
        or not is_source(node)
        or referenced_names(node)[:1] not in ([], [node.op_type])
    ):
        return False
    signature = node.signature
    return signature is None or (
        signature.is_stateful and any(arg.is_ref or arg.dtype == DType.RESOURCE for arg in signature.outputs)
    )


def _refusal(variable: NodeOp, obstacle: Obstacle, switches: list[NodeOp]) -> TfgError:
    body = body_of(obstacle.node)
    culprit = "" if obstacle.node is variable else f" by {obstacle.node.describe()}"
    place = f" in {body.describe()}" if isinstance(body, FuncOp) else ""
    ways = ["keep such variables with tfg-freeze{keep-written=true}"]
    if obstacle.verb == "written":
        ways.append("drop the writes with tfg-freeze{drop-updates=true}")
    if switches:
        ways.append(f"first set {some_of([repr(node.node_name) for node in switches], 3)} with tfg-bind")
    return TfgError(
        f"variable '{variable.node_name}' is {obstacle.verb}{culprit}{place}, so it cannot be frozen; "
        + ", or ".join(ways)
    )
