"""Writes TFG text: the custom forms here, and the generic form through xDSL."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import StringIO
from typing import IO, Any

from xdsl.dialects.builtin import (
    ArrayAttr,
    Builtin,
    DenseArrayBase,
    IntegerAttr,
    ModuleOp,
    StringAttr,
    UnitAttr,
    UnknownLoc,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.printer import Printer
from xdsl.syntax_printer import SyntaxPrinter

from tfg_dialect.bulk import collector_paused
from tfg_dialect.ir import hooks
from tfg_dialect.ir.base_ops import GetResultOp, TfgOp
from tfg_dialect.ir.node import FAULT_MARKS, MALFORMED, TOLERATED, NodeOp
from tfg_dialect.ir.ops import BodyOp, FuncOp, GraphOp, Parameter, ReturnOp
from tfg_dialect.ir.regions import (
    SEGMENT_SIZES,
    ConditionOp,
    ForRegionOp,
    IfRegionOp,
    LoopRegionOp,
    RegionOp,
    WhileRegionOp,
    YieldOp,
)
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.model.parts import MODEL, elide_model
from tfg_dialect.proto.text_weights import with_weights
from tfg_dialect.proto.weights import Weights
from tfg_dialect.syntax.lexer import quote
from tfg_dialect.syntax.parser import BARE_CAST, NODE_KEYWORDS
from tfg_dialect.syntax.required_defaults import required_defaults_stated
from tfg_dialect.syntax.tensor_printer import tensor_text
from tfg_dialect.xdsl_internals import new_value_number, print_results, value_names_of

__all__ = ["BodyPrinter", "module_chunks", "module_text"]

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_$.]*")
_NOT_IN_VALUE_NAME = re.compile(r"[^A-Za-z0-9_]|^(?=[0-9])|^$")
_SIGNATURE_PROPERTIES = ("sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs", "generic")


@collector_paused()
def module_text(
    module: ModuleOp,
    elide_above: int | None = None,
    *,
    highlight: bool = False,
    weights: Weights | None = None,
    **options: Any,
) -> str:
    """`options` are those of xDSL's Printer. If `weights` are given, the text has stand-ins for them."""
    stream = StringIO()
    printer_class = type("HighlightingPrinter", (TfgPrinter, SyntaxPrinter), {}) if highlight else TfgPrinter
    with required_defaults_stated(module):
        printer_class(stream, elide_above, weights, **options).print_module(module)
    return stream.getvalue()


def module_chunks(module: ModuleOp, elide_above: int | None = None, **options: Any) -> Iterator[bytes]:
    """The encoded `module_text`. The digits of weights are made only as the pieces are taken."""
    weights = Weights()
    return with_weights(module_text(module, elide_above, weights=weights, **options), weights)


def _without_marks(attributes: Mapping[str, Attribute]) -> Mapping[str, Attribute]:
    if MALFORMED not in attributes and TOLERATED not in attributes:
        return attributes
    return {key: attribute for key, attribute in attributes.items() if key not in FAULT_MARKS}


class TfgPrinter(Printer):
    """Keeps debug info without being asked to, and can leave out constants of over `elide_above` elements."""

    def __init__(
        self, stream: IO[str], elide_above: int | None = None, weights: Weights | None = None, **options: Any
    ) -> None:
        super().__init__(stream, **options)
        self.elide_above, self.weights = elide_above, weights

    def print_module(self, module: ModuleOp) -> None:
        if self.print_generic_format or module.sym_name is not None:
            self.print_op(module)
        else:
            self.print_string("module")
            self.print_op_attributes(module.attributes, print_keyword=True)
            self.print_string(" ")
            self.print_region(module.body, print_empty_block=False)
        self.print_metadata([Builtin])  # The data of another dialect's `dense_resource`.
        self.print_string("\n")

    def shown(self, attributes: Mapping[str, Attribute]) -> Mapping[str, Attribute]:
        attributes = _without_marks(attributes)
        if self.elide_above is None:
            return attributes
        return {key: elide_model(a) if key == MODEL else self._elided(a) for key, a in attributes.items()}

    def _elided(self, attribute: Attribute) -> Attribute:
        if isinstance(attribute, ArrayAttr):
            return ArrayAttr(map(self._elided, attribute))
        if isinstance(attribute, TensorAttr) and attribute.size > (self.elide_above or 0):
            without_repeats = attribute.data.without_repeats
            return (
                attribute if without_repeats is not None and len(without_repeats) == 1 else attribute.elided()
            )
        return attribute

    def print_op_attributes(self, attributes: Mapping[str, Attribute], **options: Any) -> bool:
        return super().print_op_attributes(self.shown(attributes), **options)

    def print_operation_type(self, op: Operation) -> None:
        super().print_operation_type(op)
        if not self.print_debuginfo and not isinstance(op.location, UnknownLoc):
            self.print_string(" ")
            self.print_attribute(op.location)

    def print_op(self, op: Operation) -> None:
        if self.print_generic_format and isinstance(op, RegionOp | YieldOp) and op.segment_sizes:
            op.properties[SEGMENT_SIZES] = DenseArrayBase.from_list(i32, op.segment_sizes)
            try:
                super().print_op(op)
            finally:
                del op.properties[SEGMENT_SIZES]
        elif isinstance(op, NodeOp) and self.print_generic_format:
            print_results(self, op)
            self.print_string(quote(op.name))  # A function's name may need escapes.
            self.print_op_with_default_format(op)
        else:
            super().print_op(op)

    def print_bytes_literal(self, bytestring: bytes) -> None:
        self.print_string(quote(bytestring))

    def print_attribute(self, attribute: Attribute) -> None:
        def print_item(item: Attribute) -> None:
            if isinstance(item, IntegerAttr) and item.type == i64:
                self.print_int(item.value.data)
            else:
                self.print_attribute(item)

        if isinstance(attribute, ArrayAttr):
            with self.in_square_brackets():
                self.print_list(attribute.data, print_item)
        elif type(attribute) is TensorAttr:
            self.print_string(tensor_text(attribute, self.weights))
        else:
            super().print_attribute(attribute)


class BodyPrinter:
    """Builds each node's line as one string, and the text of a repeated attribute or type only once."""

    def __init__(self, printer: Printer, *, numbers_only: bool = False) -> None:
        """`numbers_only` is for text within another dialect's op, where the names in use are not known."""
        self._printer, self._numbers_only = printer, numbers_only
        self._names = value_names_of(printer)
        self._texts: dict[int, tuple[str, Attribute]] = {}
        self._buffer = StringIO()
        self._attribute_printer = TfgPrinter(
            self._buffer, weights=printer.weights if isinstance(printer, TfgPrinter) else None
        )
        self._taken: set[str] = set()
        self._conflicts = 0

    def _text(self, attribute: Attribute) -> str:
        if (known := self._texts.get(id(attribute))) is not None:
            return known[0]
        self._buffer.seek(0)
        self._buffer.truncate()
        self._attribute_printer.print_attribute(attribute)
        text = self._buffer.getvalue()
        if not isinstance(attribute, TensorAttr):
            self._texts[id(attribute)] = text, attribute
        return text

    def _types(self, values: Iterable[SSAValue]) -> str:
        return ", ".join([self._text(value.type) for value in values])

    def _values(self, values: Iterable[SSAValue]) -> str:
        names = self._names
        return ", ".join([f"%{names[value] if value in names else self._number(value)}" for value in values])

    def _dictionary(self, attributes: Mapping[str, Attribute]) -> str:
        entries = [
            (key if _IDENTIFIER.fullmatch(key) else quote(key))
            + ("" if type(attributes[key]) is UnitAttr else f" = {self._text(attributes[key])}")
            for key in sorted(attributes)
        ]
        return f" {{{', '.join(entries)}}}" if entries else ""

    def _number(self, value: SSAValue) -> str:
        self._names[value] = new_value_number(self._printer)
        return self._names[value]

    def _fresh(self, hint: str) -> str:
        if self._numbers_only:
            return new_value_number(self._printer)
        name = hint
        while name in self._taken:
            name, self._conflicts = f"{hint}_{self._conflicts}", self._conflicts + 1
        self._taken.add(name)
        return name

    def _name_results(self, node: NodeOp) -> str:
        """Names the results after the op, and returns the text that binds them."""
        *outputs, control = node.results
        bound = ""
        if outputs:
            name = self._fresh(_NOT_IN_VALUE_NAME.sub("_", node.op_type))
            bound = f"%{name}:{len(outputs)}, " if len(outputs) > 1 else f"%{name}, "
            for output in outputs:
                self._names[output] = f"{name}#{output.index}" if len(outputs) > 1 else name
        self._names[control] = self._fresh("ctl")
        return f"{bound}%{self._names[control]} = "

    def _name_foreign_values(self, op: Operation) -> None:
        """xDSL would give them their hints without regard to the names of the nodes."""
        results = (value for inner in op.walk() for value in inner.results)
        for value in [*results, *(argument for block in op.walk_blocks() for argument in block.args)]:
            if value.name_hint:
                self._names[value] = self._fresh(value.name_hint)

    def _shown(self, op: Operation) -> dict[str, Attribute]:
        printer = self._printer
        return dict(
            printer.shown(op.attributes) if isinstance(printer, TfgPrinter) else _without_marks(op.attributes)
        )

    def node_details(self, node: NodeOp) -> str:
        """The custom form of a node, from after its op name to before its location."""
        inputs, controls, outputs, attributes = (
            node.inputs,
            node.control_inputs,
            node.outputs,
            self._shown(node),
        )
        text = f"({self._values(inputs)})" if inputs else ""
        if controls:
            text += f" [{self._values(controls)}]"
        for keyword, key in NODE_KEYWORDS.items():
            if type(field := attributes.get(key)) is StringAttr and field.data:
                text += f" {keyword}({quote(field.data)})"
                del attributes[key]
        text += self._dictionary(attributes)
        if outputs:
            return f"{text} : ({self._types(inputs)}) -> ({self._types(outputs)})"
        return f"{text} : {self._types(inputs)}" if inputs else text

    def _node(self, node: NodeOp) -> str:
        if _IDENTIFIER.fullmatch(node.name):
            is_clear = node.name.count(".") == 1 and _IDENTIFIER.fullmatch(node.op_type)
            return (
                node.op_type if is_clear and node.op_type != BARE_CAST else node.name
            ) + self.node_details(node)
        return (
            f"{quote(node.name)}({self._values(node.operands)}){self._dictionary(self._shown(node))}"
            f" : ({self._types(node.operands)}) -> ({self._types(node.results)})"
        )

    def _return(self, op: ReturnOp) -> str:
        controls = [
            self._values([control]) + self._dictionary(attributes)
            for control, attributes in zip(op.controls, op.control_attributes, strict=True)
        ]
        text = f"({self._values(op.values)})" if op.values else ""
        text += f" [{', '.join(controls)}]" if controls else ""
        return text + self._dictionary(op.attributes) + (f" : {self._types(op.values)}" if op.values else "")

    def _listed(self, values: Sequence[SSAValue], controls: Sequence[SSAValue]) -> str:
        return (f"({self._values(values)})" if values else "") + (
            f" [{self._values(controls)}]" if controls else ""
        )

    def _yield(self, op: YieldOp) -> str:
        text, values = "", op.values
        if isinstance(op, ConditionOp):
            text, values = f" {self._values(values[:1])} : {self._types(values[:1])} ", values[1:]
        text = (text + self._listed(values, op.controls)).rstrip() + self._dictionary(op.attributes)
        return text + (f" : {self._types(values)}" if values else "")

    def print_region_op(self, op: RegionOp) -> None:
        """Prints what follows the op's name."""
        write, steering = self._printer.print_string, [self._values([v]) for v in op.inputs[: op.leading]]
        if isinstance(op, LoopRegionOp):
            write(self._listed(op.initial_values, op.control_inputs))
            write(" from {} to {} by {}".format(*steering) if isinstance(op, ForRegionOp) else "")
        else:
            write(f" {steering[0]}{self._listed((), op.control_inputs)}")
            if isinstance(op, IfRegionOp):
                write(" then")
        separator = " else" if isinstance(op, IfRegionOp) else " do" if isinstance(op, WhileRegionOp) else ","
        for index, block in enumerate(op.blocks):
            write(f"{separator if index else ''} {{")
            if block.args:
                self._names.update((a, self._fresh(f"arg{a.index}")) for a in block.args)
                write(
                    f"\n^bb0({', '.join(f'{self._values([a])}: {self._text(a.type)}' for a in block.args)}):"
                )
            self._print_ops(block)
        write(self._dictionary(self._shown(op)))
        if op.inputs:
            write(f" : ({self._types(op.inputs)})")
            write(f" -> ({self._types(op.outputs)})" if op.outputs or not isinstance(op, ForRegionOp) else "")

    def _get_result(self, op: GetResultOp) -> str:
        return f"({self._values([op.source])}) {quote(op.output)} : {op.position or 0}" + self._dictionary(
            op.attributes
        )

    def _function_header(self, function: FuncOp) -> str:
        def listed(parameters: Sequence[Parameter], prefixes: Sequence[str]) -> str:
            lines = [
                prefix + self._text(parameter.type) + self._dictionary(parameter.attributes)
                for prefix, parameter in zip(prefixes, parameters, strict=True)
            ]
            return "(" + ",\n        ".join(lines) + ")"

        arguments, results = function.arguments, function.returns
        for argument, value, control in zip(
            arguments, function.argument_values, function.argument_controls, strict=True
        ):
            self._names[value] = self._fresh(_NOT_IN_VALUE_NAME.sub("_", argument.name or "arg"))
            self._names[control] = f"{self._names[value]}.ctl"
            self._taken.add(self._names[control])
        visibility, name = function.properties.get("sym_visibility"), function.sym_name
        text = f" {visibility.data}" if isinstance(visibility, StringAttr) else ""
        if function.is_generic:
            text += " generic"
        text += f" @{name if _IDENTIFIER.fullmatch(name) else quote(name)}"
        text += listed(arguments, [f"{self._values([value])}: " for value in function.argument_values])
        if results:
            text += f"\n    -> {listed(results, [''] * len(results))}"
        attributes = {key: a for key, a in function.properties.items() if key not in _SIGNATURE_PROPERTIES}
        if attributes := attributes | self._shown(function):
            text += f"\n    attributes{self._dictionary(attributes)}"
        return text

    def print_custom_form(self, op: Operation) -> None:
        """Prints what follows the name of one of the dialect's own ops."""
        write = self._printer.print_string
        if isinstance(op, GraphOp):
            write(f" {self._text(op.properties['version'])}")
            write(f" attributes{self._dictionary(op.attributes)}" if op.attributes else "")
        elif isinstance(op, FuncOp):
            write(self._function_header(op))
        elif isinstance(op, ReturnOp):
            write(self._return(op))
        elif isinstance(op, GetResultOp):
            write(self._get_result(op))
        elif isinstance(op, YieldOp):
            write(self._yield(op))
        if isinstance(op, BodyOp):
            write(" {")
            self._print_ops(op.block)

    def _print_ops(self, block: Block) -> None:
        printer = self._printer
        bindings = {op: self._name_results(op) for op in block.ops if isinstance(op, NodeOp)}
        for op in block.ops:
            if not isinstance(op, TfgOp) and not self._numbers_only:
                self._name_foreign_values(op)
        with printer.indented():
            for op in block.ops:
                printer.print_string("\n")
                if isinstance(op, RegionOp):
                    printer.print_string(bindings[op] + op.op_type)
                    self.print_region_op(op)
                elif isinstance(op, NodeOp):
                    printer.print_string(bindings[op] + self._node(op))
                elif isinstance(op, ReturnOp | GetResultOp | YieldOp):
                    printer.print_string(f"{self._values(op.results)} = " if op.results else "")
                    printer.print_string(op.name.removeprefix("tfg."))
                    self.print_custom_form(op)
                else:
                    printer.print_op(op)
                    continue
                if printer.print_debuginfo or type(op.location) is not UnknownLoc:
                    printer.print_string(f" {self._text(op.location)}")
        printer.print_string("\n}")


@hooks.print_op.implementation
def _print_custom_form(op: Operation, printer: Printer) -> None:
    if isinstance(op, RegionOp):
        BodyPrinter(printer, numbers_only=True).print_region_op(op)
    elif isinstance(op, NodeOp):
        printer.print_string(BodyPrinter(printer).node_details(op))
    else:
        BodyPrinter(printer).print_custom_form(op)
