"""Makes a concrete function from a generic one and the attributes of a call."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from xdsl.dialects.builtin import ArrayAttr, StringAttr
from xdsl.ir import Attribute, SSAValue

from tfg_dialect.editing.copying import place_beside
from tfg_dialect.errors import TfgError, within
from tfg_dialect.ir.attributes import FuncAttr, PlaceholderAttr, function_attributes
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.library import WHOLE_LISTS
from tfg_dialect.ir.lookup import find_signature, module_of
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp, Parameter, ReturnOp
from tfg_dialect.ir.signatures import Slot
from tfg_dialect.ir.types import is_control, tensor_type
from tfg_dialect.ir.verifier.ops import verify_dialect_op

__all__ = [
    "bind_attributes",
    "body_parameters",
    "body_placeholders",
    "has_parametrized_body",
    "has_parametrized_types",
    "instantiate",
    "type_parameters",
]

_MAX_NESTED_FUNCTIONS = 64
_GENERIC_KEYS = frozenset({"tfg.type", "tfg.type_attr", "tfg.number_attr", "tfg.type_list_attr"})


def _placeholders(attributes: Iterable[Attribute]) -> Iterator[str]:
    for attribute in attributes:
        if isinstance(attribute, PlaceholderAttr):
            yield attribute.data
        elif isinstance(attribute, FuncAttr):
            yield from _placeholders(attribute.attributes.values())
        elif isinstance(attribute, ArrayAttr):
            yield from _placeholders(attribute.data)


def body_placeholders(function: FuncOp) -> list[str]:
    return list(dict.fromkeys(_placeholders(a for node in function.nodes for a in node.attributes.values())))


def has_parametrized_types(function: FuncOp) -> bool:
    """Whether a call decides the type or the number of any arguments or results of `function`."""
    return bool(function.signature.layout_attrs)


def has_parametrized_body(function: FuncOp) -> bool:
    """Whether a call decides an attribute of any node of `function`."""
    return bool(body_placeholders(function))


def bind_attributes(
    function: FuncOp, names: Iterable[str], attributes: Mapping[str, Attribute]
) -> dict[str, Attribute]:
    bound: dict[str, Attribute] = {}
    for name in names:
        value = attributes.get(name, function.signature.defaults.get(name))
        if value is None or any(True for _ in _placeholders([value])):
            raise TfgError(f"the call gives no value to attribute '{name}' of {function.describe()}")
        # A function that passes itself an ever larger attribute would have no end of instances.
        for item in value.data if isinstance(value, ArrayAttr) else [value]:
            if any(True for _ in islice(function_attributes([item]), _MAX_NESTED_FUNCTIONS, None)):
                raise TfgError(f"attribute '{name}' nests more than {_MAX_NESTED_FUNCTIONS} functions")
        bound[name] = value
    return bound


def type_parameters(function: FuncOp, attributes: Mapping[str, Attribute]) -> dict[str, Attribute]:
    """Those of a call's `attributes` that the signature of `function` depends on: types and lengths."""
    return bind_attributes(function, function.signature.layout_attrs, attributes)


def body_parameters(function: FuncOp, attributes: Mapping[str, Attribute]) -> dict[str, Attribute]:
    """The values that a call's `attributes` give to the placeholders in the body of `function`."""
    return bind_attributes(function, body_placeholders(function), attributes)


def instantiate(function: FuncOp, attributes: Mapping[str, Attribute]) -> FuncOp:
    """The concrete `function` for a call's `attributes`, or a `TfgError`. A list `xs` becomes `xs_0`, `xs_1`...

    The result is not added to the module, but its nodes see the module's functions and op signatures.
    It has no gradient, since that of a generic function is generic too.
    """
    bindings = type_parameters(function, attributes) | body_parameters(function, attributes)
    with within(function.describe()):
        layout = function.signature.layout(bindings)
        node_names = [node.node_name for node in function.nodes]
        arguments = _expand(function.arguments, layout.inputs, node_names)
        results = _expand(function.returns, layout.outputs, ())
        instance = FuncOp(function.sym_name, _flat(arguments), _flat(results))
        instance.properties |= {
            key: value for key, value in function.properties.items() if key in ("description", "is_stateful")
        }
        instance.attributes = {
            key: _substitute(value, bindings)
            for key, value in function.attributes.items()
            if key not in ("tfg.func_attrs", WHOLE_LISTS)
        }
        if all(len(group) == 1 for group in arguments):
            instance.resource_ids = function.resource_ids
        else:
            instance.attributes.pop("tf._input_shapes", None)
        place_beside(instance, module_of(function))
        _BodyInstantiation(function, instance, bindings).run(arguments, results)
    verify_dialect_op(instance)
    return instance


def _flat(groups: Iterable[Sequence[Parameter]]) -> list[Parameter]:
    return [parameter for group in groups for parameter in group]


def _expand(
    parameters: Sequence[Parameter], slots: Sequence[Slot] | None, taken: Iterable[str]
) -> list[list[Parameter]]:
    """For each parameter, those that stand for its tensors."""
    if slots is None or any(slot.dtype is None for slot in slots):
        raise TfgError("the call's attributes do not give every argument and result a type")
    names = NameScope([*taken, *(parameter.name for parameter in parameters)])
    by_name = {parameter.name: parameter for parameter in parameters}
    if len(by_name) != len(parameters):
        raise TfgError("its arguments and results need names")
    groups: dict[str, list[Parameter]] = {name: [] for name in by_name}
    for slot in slots:
        parameter = by_name[slot.name]
        kept = {key: value for key, value in parameter.attributes.items() if key not in _GENERIC_KEYS}
        if parameter.spec().is_list:
            kept["tfg.name"] = StringAttr(names.fresh(f"{slot.name}_{slot.position}"))
        groups[slot.name].append(Parameter(tensor_type(slot.dtype), kept))
    return list(groups.values())


def _substitute(attribute: Attribute, bindings: Mapping[str, Attribute]) -> Attribute:
    if isinstance(attribute, PlaceholderAttr):
        return bindings.get(attribute.data, attribute)
    if not any(True for _ in _placeholders([attribute])):
        return attribute
    if isinstance(attribute, FuncAttr):
        nested = attribute.attributes
        return FuncAttr.of(attribute.callee, {key: _substitute(nested[key], bindings) for key in nested})
    assert isinstance(attribute, ArrayAttr)
    return ArrayAttr(_substitute(item, bindings) for item in attribute.data)


class _BodyInstantiation:
    """One value of the generic body may stand for any number of values of the instance."""

    def __init__(self, generic: FuncOp, instance: FuncOp, bindings: Mapping[str, Attribute]) -> None:
        self._generic, self._instance, self._bindings = generic, instance, bindings
        self._values: dict[SSAValue, Sequence[SSAValue]] = {}

    def run(self, arguments: Sequence[Sequence[Parameter]], results: Sequence[Sequence[Parameter]]) -> None:
        generic, block = self._generic, self._instance.block
        start, new_values, new_controls = 0, block.args[::2], block.args[1::2]
        for value, control, group in zip(
            generic.argument_values, generic.argument_controls, arguments, strict=True
        ):
            span = slice(start, start := start + len(group))
            self._values[value], self._values[control] = new_values[span], new_controls[span]
        copies = {node: self._copy(node) for node in generic.nodes}
        for op in generic.block.ops:
            if isinstance(op, GetResultOp):
                self._values[op.results[0]] = self._pick(op, copies)
        for node, copy in copies.items():
            copy.connect([value for operand in node.operands for value in self._values[operand]])
        end = generic.return_op
        counts = [*map(len, results), *(1 for _ in end.controls)]
        if counts != [len(self._values[operand]) for operand in end.operands]:
            raise TfgError("the number of tensors that it returns does not match its signature")
        operands = [value for operand in end.operands for value in self._values[operand]]
        block.add_op(ReturnOp.create(operands=operands, properties=end.properties))

    def _copy(self, node: NodeOp) -> NodeOp:
        attributes = {key: _substitute(value, self._bindings) for key, value in node.attributes.items()}
        signature = find_signature(self._instance, node.op_type)
        layout = None if signature is None else signature.layout(attributes)
        types = node.result_types if layout is None or layout.outputs is None else layout.result_types
        copy = type(node)(types, attributes, node.location)
        self._instance.block.add_op(copy)
        if node.is_bundled:
            self._values |= {node.results[0]: copy.outputs, node.control: [copy.control]}
        elif len(node.results) == len(copy.results):
            self._values |= {old: [new] for old, new in zip(node.results, copy.results, strict=True)}
        else:
            raise TfgError(
                f"{node.describe()} has {len(node.outputs)} outputs, but its attributes call for {len(copy.outputs)}"
            )
        return copy

    def _pick(self, pick: GetResultOp, copies: Mapping[NodeOp, NodeOp]) -> Sequence[SSAValue]:
        owner, candidates = pick.source.owner, self._values[pick.source]
        what = "a list argument"
        if isinstance(owner, NodeOp):
            copy, what = copies[owner], f"output '{pick.output}' of {owner.describe()}"
            if copy.layout.outputs is None:
                kept = GetResultOp(copy.results[0], pick.output, pick.position)
                self._instance.block.insert_op_after(kept, copy)
                return kept.results
            candidates = [copy.results[index] for index in copy.layout.output_indices.get(pick.output, ())]
        if pick.position is None:
            return candidates
        if pick.position >= len(candidates) or is_control(candidates[pick.position]):
            raise TfgError(f"{what} has {len(candidates)} tensors, so no position {pick.position}")
        return [candidates[pick.position]]
