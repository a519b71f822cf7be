"""Makes inputs take the target layout. A Transpose back follows each, which the plan can then cancel."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from xdsl.dialects.builtin import DenseArrayBase, ModuleOp, i64
from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError, did_you_mean
from tfg_dialect.forms.checked_form import (
    INITIAL_VALUE,
    PERMUTATION,
    PLACEHOLDER_PERMUTATION,
    TENSOR,
    VARIABLE,
    main_function,
    permutation_of,
)
from tfg_dialect.ir.attributes import ShapeAttr, text_of
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.module import find_graph
from tfg_dialect.ir.ops import FuncOp, Parameter
from tfg_dialect.ir.traits import Placeholder
from tfg_dialect.ir.uses import producer
from tfg_dialect.model.interface import Port, set_interface, stated_interface
from tfg_dialect.transforms.rewriting.layout.applying import permute_outputs
from tfg_dialect.transforms.rewriting.layout.building import Builder, permuted_type
from tfg_dialect.transforms.rewriting.layout.permutations import Order, compose, inverse, permuted
from tfg_dialect.transforms.rewriting.layout.values import Shapes, Values
from tfg_dialect.xdsl_internals import set_operand, set_type

__all__ = ["permute_inputs"]

_ALL = "all"
_RANKS = (4, 5)


def permute_inputs(module: ModuleOp, names: Sequence[str], shapes: Shapes, *, channels_first: bool) -> bool:
    """Returns whether anything changed. An input that has been given this layout already is left alone."""
    op = find_graph(module) or main_function(module)
    values = Values(Body(op), shapes, channels_first=channels_first)
    if isinstance(op, FuncOp):
        for value in _chosen(names, _arguments_by_name(op), values):
            _permute_argument(op, value, values)
    else:
        chosen = _chosen(names, _feeds_by_name(values.body), values)
        for value, name in chosen.items():
            _require_placeholder(value, name, values.body)
        for value in chosen:
            _permute_placeholder(value, values)
    return values.body.changed


def _arguments_by_name(function: FuncOp) -> dict[str, list[SSAValue]]:
    """Weights and variables are no inputs."""
    found: dict[str, list[SSAValue]] = {}
    for argument, value in zip(function.arguments, function.argument_values, strict=True):
        if INITIAL_VALUE not in argument.attributes and VARIABLE not in argument.attributes:
            tensor = text_of(argument.attributes.get(TENSOR))
            found[argument.name] = [value]
            for name in filter(None, (tensor, tensor.removesuffix(":0"))):
                found.setdefault(name, [value])
    return found


def _feeds_by_name(body: Body) -> dict[str, list[SSAValue]]:
    """A key may stand for a feed of each signature."""
    ports = [port for entry in body.interface.entries for port in entry.feeds]
    found: dict[str, list[SSAValue]] = {}
    for port in (port for port in ports if port.key):
        found.setdefault(port.key, []).append(body.value(port.tensor))
    placeholders = [TensorId(node.node_name) for node in body.nodes if node.has_trait(Placeholder)]
    for tensor in [*(port.tensor for port in ports), *placeholders]:
        for name in (str(tensor), tensor.with_port()):
            found.setdefault(name, [body.value(tensor)])
    return found


def _chosen(
    names: Sequence[str], inputs: Mapping[str, list[SSAValue]], values: Values
) -> dict[SSAValue, str]:
    chosen: dict[SSAValue, str] = {}
    for name in names:
        if name == _ALL:
            chosen |= {v: key for key, found in inputs.items() for v in found if values.rank(v) in _RANKS}
            continue
        if name not in inputs:
            raise TfgError(f"there is no input '{name}'{did_you_mean(name, inputs)}")
        for value in inputs[name]:
            if (rank := values.rank(value)) not in _RANKS:
                has = "an unknown rank" if rank is None else f"rank {rank}"
                raise TfgError(f"input '{name}' has {has}, but only inputs of rank 4 or 5 have a layout")
            chosen[value] = name
    return chosen


def _require_placeholder(value: SSAValue, name: str, body: Body) -> None:
    node = producer(value)
    if node is None or not node.has_trait(Placeholder):
        raise TfgError(f"input '{name}' is not a Placeholder; tfg-feed-placeholders makes it one")
    if body.is_fetched(value) and value.first_use is not None:
        raise TfgError(f"input '{name}' is fetched too, so it must keep its layout")


def _permute_argument(function: FuncOp, value: SSAValue, values: Values) -> None:
    position, arguments = function.argument_values.index(value), function.arguments
    attributes, order = dict(arguments[position].attributes), values.target(values.rank(value) or 0)
    if (earlier := permutation_of(attributes)) == order:
        return
    attributes.pop(PERMUTATION, None)
    if total := compose(earlier, order):
        attributes[PERMUTATION] = DenseArrayBase.from_list(i64, total)
    attributes.pop("tf._output_shapes", None)
    _note_shape(value, order, values)
    set_type(value, permuted_type(value.type, order))
    arguments[position] = Parameter(value.type, attributes)
    function.set_parameters(arguments, function.returns)
    builder = Builder(values)
    builder.place(function.block.first_op, arguments[position].name, "")
    _transpose_back(value, order, builder, values)


def _permute_placeholder(value: SSAValue, values: Values) -> None:
    node, order, module = producer(value), values.target(values.rank(value) or 0), values.body.module
    assert node is not None
    if (earlier := node.attr(PLACEHOLDER_PERMUTATION, ())) == order:
        return
    node.attributes.pop(PLACEHOLDER_PERMUTATION, None)
    if total := compose(earlier, order):
        node.set_attr(PLACEHOLDER_PERMUTATION, total)
    _note_shape(value, order, values)
    permute_outputs(node, {0: order})
    if len(stated := node.attr("shape") or ()) == len(order):
        node.set_attr("shape", ShapeAttr.of(permuted(stated, order)))

    def restated(port: Port) -> Port:
        is_affected = port.tensor == TensorId(node.node_name) and len(port.shape or ()) == len(order)
        return replace(port, shape=permuted(port.shape or (), order)) if is_affected else port

    interface = stated_interface(module)
    entries = tuple(replace(entry, feeds=tuple(map(restated, entry.feeds))) for entry in interface.entries)
    set_interface(module, replace(interface, entries=entries))
    builder = Builder(values)
    builder.place(node.next_op, node.node_name, node.device)
    _transpose_back(value, order, builder, values)


def _note_shape(value: SSAValue, order: Order, values: Values) -> None:
    values.shapes[value] = permuted(values.shapes[value] or (), order)


def _transpose_back(value: SSAValue, order: Order, builder: Builder, values: Values) -> None:
    values.body.mark_modified(values.body.op)
    if uses := list(value.uses):
        restored = builder.transposed(value, inverse(order), may_reshape=False)
        for use in uses:
            set_operand(use.operation, use.index, restored)
