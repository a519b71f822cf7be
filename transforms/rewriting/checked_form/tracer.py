"""Walks a graph and the functions that it calls, in the order in which they run."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Generator, Hashable, Mapping, MutableMapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp, UnrealizedConversionCastOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import ConstantLike, OpTrait, is_side_effect_free

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir import traits
from tfg_dialect.ir.base_ops import TfgOp
from tfg_dialect.ir.foreign import outer_values
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp, TerminatorOp
from tfg_dialect.ir.regions import MAX_REGION_DEPTH, ConditionOp
from tfg_dialect.ir.stock_attributes import adopt_attribute
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.types import dtype_of, is_control, shape_of
from tfg_dialect.semantics.analysis.calls import Call, CallGraph, referenced_names, resolve_call
from tfg_dialect.semantics.analysis.direct_calls import is_opaque
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.instances import Instances
from tfg_dialect.semantics.errors import KernelError, Unsupported
from tfg_dialect.semantics.ops.kernel_support.tables import Table
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.trampoline import Task
from tfg_dialect.transforms.rewriting.checked_form.recorder import Recorder
from tfg_dialect.transforms.rewriting.checked_form.rules import Rule
from tfg_dialect.transforms.rewriting.checked_form.schedule import schedule
from tfg_dialect.transforms.rewriting.checked_form.trace import Step, Tensor, Trace, constant_tensor
from tfg_dialect.transforms.rewriting.checked_form.values import (
    Absent,
    KeepsLists,
    Reference,
    Resource,
    TableHandle,
    TableKey,
    Traced,
    UnknownSize,
)

__all__ = ["UNCONVERTED", "Callee", "Frame", "Tracer"]

UNCONVERTED = "this TF1 control flow cannot be converted"
_MAX_TRACED = 2_000_000


class Frame(NamedTuple):
    """One call: what its values are, and what the names of its steps start with."""

    values: dict[SSAValue, Traced]
    guards: dict[SSAValue, Any]
    """For the values in and after TF1 conditionals, when they are live."""
    prefix: str = ""


class Callee(NamedTuple):
    """A function, or a region together with the `frame` whose values it captures."""

    block: Block
    arguments: Sequence[SSAValue]
    frame: Frame | None = None


class Tracer:
    """Rules use `g` to compute, and `read` and `write` for what a resource holds."""

    def __init__(
        self,
        module: ModuleOp,
        rules: Mapping[str, Rule],
        is_weight: Callable[[NodeOp], bool] | None,
        *,
        keeps_lists: bool,
        tables: Mapping[TableKey, Table | str],
        unfolded: type[OpTrait] | None = None,
    ) -> None:
        self.module, self.g, self.keeps_lists = module, Recorder(module, unfolded), keeps_lists
        self.frame = Frame({}, {})
        self.state: MutableMapping[Resource, Traced] = ChainMap()
        self.variables: dict[Hashable, tuple[NodeOp, Resource]] = {}
        self.tables, self.table_handles = tables, dict[TableKey, TableHandle]()
        self.weights: dict[NodeOp, Tensor] = {}
        self.dropped: dict[NodeOp, None] = {}
        """The asserts and prints."""
        self.branches = frozenset[tuple[Tensor, int]]()
        """Those around the node that is being traced, each by its selector and its number."""
        self.varying: dict[NodeOp, set[Any]] = {}
        """What changes from one iteration of a loop to the next, as far as earlier visits have shown."""
        self._is_weight, self._effects, self._instances = is_weight, Effects(module), Instances()
        self._rules, self._recursive = rules, CallGraph(module).recursive()
        self._orders: dict[Block, list[Operation]] = {}
        self._views: dict[Tensor, tuple[Resource, Traced]] = {}
        self._count = self._depth = 0
        self._has_v1_flow = False

    def read(self, resource: Resource | Reference) -> Any:
        resource = resource.resource if isinstance(resource, Reference) else resource
        return self.state.get(resource, resource.initial)

    def write(self, resource: Resource | Reference, value: Traced) -> None:
        self.state[resource.resource if isinstance(resource, Reference) else resource] = value

    def settled(self, value: Traced) -> Any:
        """`value`, or for a reference what its variable holds now."""
        if isinstance(value, Reference):
            return self.read(value)
        if self._views and isinstance(value, Tensor) and value in self._views:
            resource, seen = self._views[value]
            if self.read(resource) is not seen:
                raise Unsupported("its input may share the buffer of a TF1 variable that was written since")
        return value

    @contextmanager
    def nested(self, arguments: Sequence[Tensor] = ()) -> Generator[tuple[Trace, dict[Resource, Traced]]]:
        """Gives the trace of a region, and what is written in it. Outside, those writes have not happened."""
        if self._depth == MAX_REGION_DEPTH:
            raise TfgError(f"branches and loops are nested more than {MAX_REGION_DEPTH} deep")
        outer, written = (self.g.trace, self.state, self._depth, self.branches), dict[Resource, Traced]()
        self.g.trace, self.state, self._depth = (
            Trace(arguments),
            ChainMap(written, self.state),
            self._depth + 1,
        )
        try:
            yield self.g.trace, written
        finally:
            self.g.trace, self.state, self._depth, self.branches = outer

    def callee(self, call: Call | None) -> Callee:
        if call is None:
            raise Unsupported("the module lacks a function that it calls")
        if call.function.sym_name in self._recursive:
            raise Unsupported(f"{call.function.describe()} calls itself")
        function = self._instances.get(call)
        return Callee(function.block, function.argument_values)

    def call(self, callee: Callee, inputs: Sequence[Traced], name: str = "") -> Task[list[Traced]]:
        block, end = callee.block, callee.block.last_op
        assert isinstance(end, TerminatorOp)
        if len(inputs) != len(callee.arguments):
            raise KernelError(f"it passes {len(inputs)} values to a function of {len(callee.arguments)}")
        frame = callee.frame or Frame({}, {}, name and f"{name}/")
        frame.values.update(zip(callee.arguments, map(self.settled, inputs), strict=True))
        if block not in self._orders:
            self._orders[block] = schedule(block, [end, *filter(_always_runs, block.ops)], self.may_write)
        yield self.run(self._orders[block], frame)
        results = end.values[:1] if isinstance(end, ConditionOp) else end.values
        return [self.settled(_value_in(frame, value)) for value in results]

    def may_write(self, op: Operation) -> bool:
        if not isinstance(op, NodeOp) or op.has_trait(traits.ReadsState) or op.has_trait(traits.Variable):
            return False
        return self._effects.has_side_effects(op)

    def run(self, order: Sequence[Operation], frame: Frame, fed: Any = ()) -> Task[None]:
        """`fed` are values that `frame` has already, whatever their nodes give."""
        self._count += len(order)
        if self._count > _MAX_TRACED:
            raise TfgError(f"with its calls inlined, the graph has more than {_MAX_TRACED} nodes")
        for op in order:
            if isinstance(op, NodeOp):
                outputs, values = op.outputs, (yield from self._node(op, frame))
            elif not isinstance(op, TfgOp):
                outputs, values = op.results, self._foreign(op, frame)
            else:
                continue
            frame.values.update(pair for pair in zip(outputs, values, strict=True) if pair[0] not in fed)

    def _node(self, node: NodeOp, frame: Frame) -> Task[Sequence[Traced]]:
        inputs = [_value_in(frame, value) for value in node.inputs]
        self.frame, self.g.scope = frame, (name := frame.prefix + (node.node_name or node.op_type))
        try:
            if is_opaque(node):
                raise Unsupported("it does not match a known signature")
            self._has_v1_flow |= node.has_trait(traits.V1ControlFlow)
            for given, value in zip(inputs, node.inputs, strict=True):
                if not self._has_v1_flow and value not in frame.values and isinstance(value.owner, NodeOp):
                    raise Unsupported("it lies on a cycle, or after one")
                _require_dtype(given, value)
            return (yield from self.outputs_of(node, inputs, frame))
        except (Unsupported, KernelError, ValueError, KeepsLists) as reason:
            if isinstance(reason, KeepsLists) and not self.keeps_lists:
                reason.culprit = reason.culprit or name
                raise
            tensors = [value if isinstance(value, Tensor) else Tensor(None) for value in inputs]
            acts = self._effects.has_side_effects(node)
            step = self.g.add(node, tensors, name, has_effects=acts, obstacle=str(reason))
            step.lacks_size = isinstance(reason, UnknownSize | KeepsLists) or any(
                isinstance(source, Step) and source.lacks_size
                for tensor in tensors
                for source in tensor.needs
            )
            return step.outputs

    def outputs_of(self, node: NodeOp, inputs: Sequence[Traced], frame: Frame) -> Task[Sequence[Traced]]:
        name = self.g.scope
        if (found := self._by_rule(node, inputs, name)) is NotImplemented:
            return self._plain(node, inputs, name)
        found = (yield from found) if isinstance(found, Generator) else found
        outputs = [*found] if isinstance(found, Sequence) else [] if found is None else [found]
        if len(outputs) != len(node.outputs):
            raise KernelError(f"its function returns {len(outputs)} results, not {len(node.outputs)}")
        return outputs

    def _by_rule(self, node: NodeOp, inputs: Sequence[Traced], name: str) -> Any:
        if node.has_trait(traits.Constant) and isinstance(value := node.attributes.get("value"), TensorAttr):
            if self._is_weight and self._is_weight(node):
                return self.weights.setdefault(node, Tensor(value.dtype, TensorInfo(value.shape)))
            return constant_tensor(value, name)
        if (rule := self._rules.get(node.op_type)) and (
            not inputs or isinstance(inputs[0], rule.first_input)
        ):
            kept = len([slot for slot in node.layout.inputs or () if slot.is_ref])
            return rule.function(self, node, *inputs[:kept], *map(self.settled, inputs[kept:]))
        if node.has_trait(traits.Debugging):
            self.dropped[node] = None
            return inputs[: len(node.outputs)]
        if any(map(node.has_trait, (traits.Forwards, traits.OptionalInput, traits.DoesNothing))):
            return inputs
        if (call := resolve_call(node)) is not None or node.has_trait(traits.PartitionedCall):
            return self.call(self.callee(call), inputs, name)
        return NotImplemented

    def _plain(self, node: NodeOp, inputs: Sequence[Traced], name: str) -> Sequence[Tensor]:
        if node.has_trait(traits.V1ControlFlow):
            raise Unsupported(UNCONVERTED)
        if node.has_trait(traits.Placeholder):
            raise Unsupported("it is a placeholder that is not an input of the export")
        if node.signature is None:
            raise Unsupported("the op is not known; a plugin or --op-list can describe it")
        if node.regions or referenced_names(node):
            raise Unsupported("its functions cannot become regions")
        if node.has_trait(traits.WritesInPlace) or node.signature.has_references:
            raise Unsupported("it modifies a tensor in place, or uses a reference")
        if DType.RESOURCE in map(dtype_of, [*node.inputs, *node.outputs]):
            raise Unsupported("it works on state that cannot become a tensor")
        tensors = [self._as_tensor(self.settled(value)) for value in inputs]
        if self._effects.has_side_effects(node):
            is_needless = node.has_trait(traits.Random)  # Unless something uses its numbers.
            return self.g.add(node, tensors, name, has_effects=not is_needless).outputs
        outputs = self.g.apply(node, tensors, name)
        if node.has_trait(traits.SharesBuffer) and inputs:
            first = inputs[0]
            view = (
                (first.resource, tensors[0]) if isinstance(first, Reference) else self._views.get(tensors[0])
            )
            self._views.update(dict.fromkeys(outputs, view) if view else {})
        return outputs

    @staticmethod
    def _as_tensor(value: Traced) -> Tensor:
        if isinstance(value, Absent) and value.stand_in is not None:
            return value.stand_in
        if not isinstance(value, Tensor):
            raise KeepsLists("it needs the tensor list itself, not its items")
        return value

    def _foreign(self, op: Operation, frame: Frame) -> Sequence[Traced]:
        inputs = [self.settled(_value_in(frame, value)) for value in outer_values(op)]
        if isinstance(op, UnrealizedConversionCastOp) and _changes_only_sizes(op):
            return inputs
        stated = ConstantLike.get_constant_value(op.results[0]) if len(op.results) == 1 else None
        if stated is not None and isinstance(value := adopt_attribute(stated), TensorAttr):
            return [constant_tensor(value)]
        step = Step(op, op.name, inputs, has_effects=not is_side_effect_free(op), needs=[*inputs])
        if any(map(is_control, outer_values(op))) or not all(isinstance(value, Tensor) for value in inputs):
            raise TfgError(f"{op.name} takes a token, a variable or a list, which the checked form lacks")
        step.outputs = [
            Tensor(dtype_of(value), TensorInfo.of_shape(shape_of(value)), [step], stated_type=value.type)
            for value in op.results
        ]
        self.g.trace.steps.append(step)
        return step.outputs


def _value_in(frame: Frame, value: SSAValue) -> Traced:
    """Nothing is known of what comes round a TF1 loop, or is picked from an unknown op."""
    return frame.values.get(value) or Tensor(dtype_of(value))


def _require_dtype(given: Traced, value: SSAValue) -> None:
    """The verifier does not hold a call against the types of its function."""
    stated = dtype_of(value)
    if isinstance(given, Tensor) and given.dtype and stated and given.dtype != stated.base:
        raise KernelError(f"it is given {given.dtype} for an input of {stated}")


def _always_runs(op: Operation) -> bool:
    """TensorFlow runs the stateful nodes of a function even if nothing needs them."""
    if isinstance(op, NodeOp):
        return op.signature is None or op.signature.is_stateful
    return not isinstance(op, TfgOp | FuncOp) and not is_side_effect_free(op)


def _changes_only_sizes(cast: UnrealizedConversionCastOp) -> bool:
    sides = [[dtype_of(value) for value in side] for side in (cast.inputs, cast.outputs)]
    return len(sides[0]) == 1 and sides[0] == sides[1] and None not in sides[0]
