"""Reads TFG text: the custom forms here, and the generic form through xDSL."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, FunctionType, ModuleOp
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.utils.exceptions import ParseError, VerifyException
from xdsl.utils.lexer import Input, Span

from tfg_dialect.errors import TfgSyntaxError, did_you_mean, within
from tfg_dialect.ir import hooks
from tfg_dialect.ir.attributes import VersionAttr, name_attr, string_attr
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.node import ASSIGNED_DEVICE, DEVICE, NAME, NodeOp, node_class_for_ir_name
from tfg_dialect.ir.ops import BodyOp, FuncOp, GraphOp, Parameter, ReturnOp
from tfg_dialect.ir.regions import RegionOp, YieldOp
from tfg_dialect.ir.types import CONTROL, OPAQUE, dtype_of, tensor_type
from tfg_dialect.ir.verifier.tolerance import tolerate_faults, warn_of
from tfg_dialect.proto.text_weights import digits_of, with_weights
from tfg_dialect.proto.weights import Weights
from tfg_dialect.syntax.lexer import SPACE, STRING, unquote
from tfg_dialect.syntax.region_parser import RegionParser
from tfg_dialect.syntax.required_defaults import unstate_required_defaults
from tfg_dialect.xdsl_internals import append_new_ops, connect_operands, next_token_text, resume_from, type_of

__all__ = ["BARE_CAST", "NODE_KEYWORDS", "describe_syntax_error", "parse_module"]

NODE_KEYWORDS = {"device": DEVICE, "assigned_device": ASSIGNED_DEVICE, "name": NAME}
BARE_CAST = "unrealized_conversion_cast"
"""Without a prefix, this is the builtin op and not a call of a function."""

_ID = r"(?:[0-9]++|[A-Za-z$._-][A-Za-z0-9$._-]*+)"
_RESULT = rf"%{_ID}(?:{SPACE}:{SPACE}[0-9]{{1,9}})?{SPACE}"
_OPERAND = rf"%{_ID}(?:#[0-9]{{1,9}})?{SPACE}"
_OPERANDS = rf"{SPACE}(?:{_OPERAND}(?:,{SPACE}{_OPERAND})*+)?"
_NODE_HEAD = re.compile(
    rf"(?:(?P<results>{_RESULT}(?:,{SPACE}{_RESULT})*+)={SPACE})?(?P<op>[A-Za-z_][A-Za-z0-9_$.]*+){SPACE}"
    rf"(?:\((?P<inputs>{_OPERANDS})\){SPACE})?(?:\[(?P<controls>{_OPERANDS})\]{SPACE})?"
)
_KEYWORD = re.compile(rf"({'|'.join(NODE_KEYWORDS)}){SPACE}\({SPACE}({STRING}){SPACE}\){SPACE}")
_VALUE = re.compile(rf"//[^\n]*+|%({_ID})(?:{SPACE}[:#]{SPACE}([0-9]++))?")
_TYPES = re.compile(rf':(?:[^\n{{}}"/%l]++|l(?!oc\())++(?!{SPACE}(?:,|->))')

_LINE_END = re.compile(r"([^\n]{1,2000}+)\n\s*+(?=[%}])")

_Types = tuple[Sequence[Attribute], Sequence[Attribute]]
_Details = tuple[dict[str, Attribute], _Types]


def parse_module(
    text: str, name: str, context: Context, *, implicit_module: bool = True, weights: Weights | None = None
) -> ModuleOp:
    """The module is not verified. Raises xDSL's ParseError, which `describe_syntax_error` words.

    The text may have stand-ins for `weights`.
    """
    if weights:
        parser = _TfgParser(context, Input(text, name))
        parser.weights = weights
        with suppress(ParseError):
            module = _parse_with(parser, name, implicit_module)
            if len(parser.weights_read) == text.count(digits_of(weights.mark)):
                return module
        # An error shows the real text. A string, or a tensor of another dialect, needs its digits too.
        text = b"".join(with_weights(text, weights)).decode()
    return _parse_with(_TfgParser(context, Input(text, name)), name, implicit_module)


def _parse_with(parser: _TfgParser, name: str, implicit_module: bool) -> ModuleOp:
    try:
        module = parser.parse_module(implicit_module)
    except RecursionError:
        parser.raise_error("the text is nested too deeply")
    except (ValueError, NotImplementedError, VerifyException) as error:
        parser.raise_error(str(error))
    with within(name):
        unstate_required_defaults(module)
    return module


def describe_syntax_error(error: ParseError) -> TfgSyntaxError:
    """`file:line:column: cause` and an excerpt. A line with weights can be megabytes long."""
    source, start = error.span.input, error.span.start
    left = max(source.get_start_of_line(start), start - 70)
    excerpt = str(source.content[left : min(source.get_end_of_line(start), start + 40)]).rstrip()
    return TfgSyntaxError(f"{error.span.get_location()}: {error.msg}\n  {excerpt}\n  {' ' * (start - left)}^")


@hooks.parse_op.implementation
def parse_custom_form(op_class: type[Operation], parser: Parser) -> Operation:
    """What follows the name of one of the dialect's own ops, with our parser or with xDSL's."""
    if isinstance(parser, _TfgParser):
        return parser.parse_dialect_op(op_class)
    own = _TfgParser(parser.ctx, parser.lexer.input, parser.pos)
    own.attribute_aliases = parser.attribute_aliases
    own.dialect_stack.append("tfg")
    if not issubclass(op_class, BodyOp):
        own.ssa_values, own.forward_ssa_references = parser.ssa_values, parser.forward_ssa_references
    op = own.parse_dialect_op(op_class)
    resume_from(parser, own.pos)
    if isinstance(op, BodyOp):  # xDSL's own commands verify next, and know nothing of faulty input.
        warn_of(tolerate_faults(op))
    return op


def _values_in(text: str | None) -> list[tuple[str, str]]:
    """The name of each value in a list, and the digits after its `#` or `:`."""
    if not text:
        return []
    values = _VALUE.findall(text)
    return [value for value in values if value[0]] if "//" in text else values


class _TfgParser(RegionParser):
    def __init__(self, ctx: Context, source: Input[str], position: int = 0) -> None:
        super().__init__(ctx, source, position)
        self._first_uses: dict[str, Span[str]] = {}
        self._defined_last: Iterable[str] = ()
        self._op_name_start = position
        self._line_ends: dict[str, _Details] = {}
        """What stood between a node's name and the end of its line. Most nodes repeat another's."""

    def _span(self, start: int, end: int) -> Span[str]:
        return Span(start, end, self.lexer.input)

    def _node_class(self, name: str) -> type[NodeOp] | None:
        in_body = self.dialect_stack[-1] == "tfg" and name != BARE_CAST
        return (
            node_class_for_ir_name(name) if name.startswith("tfg.") or (in_body and "." not in name) else None
        )

    def parse_result_names(self) -> list[tuple[Span[str], int]]:
        results = super().parse_result_names()
        self._op_name_start = self.pos
        return results

    def op_class_named(self, name: str) -> type[Operation]:
        try:
            op_class = self._node_class(name) or super().op_class_named(name)
        except ParseError as error:  # xDSL points at the token after the name, which may be lines later.
            self.raise_error(error.msg, self._op_name_start)
        self.in_other_dialect = not op_class.name.startswith("tfg.")
        return op_class

    def resolve_operand(self, operand: UnresolvedOperand, type: Any) -> SSAValue[Any]:
        self._first_uses.setdefault(operand.operand_name, operand.span)
        return super().resolve_operand(operand, type)

    def define_values(self, name: str, values: Sequence[SSAValue], span: Span[str]) -> None:
        super().define_values(name, values, span)
        for value in values:
            if value.name_hint == "":  # What xDSL makes of `%_1`, and then refuses to clone.
                value.name_hint = None

    def parse_ops_into(self, block: Block) -> None:
        self._read_nodes_into(block)
        while (op := self.parse_optional_operation()) is not None:
            block.add_op(op)
            self._read_nodes_into(block)
        self._defined_last = self.ssa_values if self.forward_ssa_references else ()

    def _end_scope(self) -> None:
        for name in self.forward_ssa_references:
            hint = did_you_mean(f"%{name}", [f"%{known}" for known in self._defined_last])
            self.raise_error(f"%{name} is not defined{hint}", self._first_uses[name])
        self._first_uses.clear()

    def _read_nodes_into(self, block: Block) -> None:
        """Reads nodes in the custom form for as long as they follow, without xDSL's lexer in between."""
        nodes, position, outer = list[NodeOp](), self.pos, self.in_other_dialect
        classes: dict[str, type[NodeOp] | None] = {}
        self.in_other_dialect = False
        while head := _NODE_HEAD.match(self.text, position):
            name = head["op"]
            if (node_class := classes.get(name) or classes.setdefault(name, self._node_class(name))) is None:
                break
            node, position = self._read_node(head, node_class)
            nodes.append(node)
        self.in_other_dialect = outer
        if nodes:
            append_new_ops(block, nodes)
            resume_from(self, position)

    def parse_operation(self) -> Operation:
        head, outer = _NODE_HEAD.match(self.text, self.pos), self.in_other_dialect
        if head is not None and (node_class := self._node_class(head["op"])) is not None:
            self.in_other_dialect = False
            op, end = self._read_node(head, node_class)
            resume_from(self, end)
        else:
            op = super().parse_operation()
            if isinstance(op, BodyOp):
                self._end_scope()
        self.in_other_dialect = outer
        return op

    def _read_node(self, head: re.Match[str], node_class: type[NodeOp]) -> tuple[NodeOp, int]:
        text, position = self.text, head.end()
        if text.startswith(("(", "["), position):
            self.raise_error(
                "expected operands such as (%a, %b#1), then control operands such as [%c]", position
            )
        attributes: dict[str, Attribute] = {}
        while keyword := _KEYWORD.match(text, position):
            literal = keyword[2]
            attributes[NODE_KEYWORDS[keyword[1]]] = (
                string_attr(unquote(literal)) if "\\" in literal else name_attr(literal[1:-1])
            )
            position = keyword.end()
        (entries, (input_types, result_types)), position = self._read_details(position)
        attributes |= entries
        node, end = node_class(result_types, attributes), position
        if text.startswith("loc", position):
            resume_from(self, position)
            node.location, end = self.parse_optional_location() or node.location, self.pos

        inputs = _values_in(head["inputs"])
        if len(inputs) != len(input_types):
            message = f"{len(inputs)} data operands need as many types, not {len(input_types)}"
            self.raise_error(message, position if input_types else head.start("op"))
        operands = self._resolved(head, "inputs", inputs, input_types)
        if controls := _values_in(head["controls"]):
            operands += self._resolved(head, "controls", controls, [CONTROL] * len(controls))
        connect_operands(node, operands)
        self._bind_results(head, node)
        return node, end

    def _read_details(self, position: int) -> tuple[_Details, int]:
        """A node's attributes and types."""
        line = _LINE_END.match(self.text, position)
        if line is not None and (known := self._line_ends.get(line[1])) is not None:
            return known, line.end()
        entries, types = {}, ((), (CONTROL,))
        if self.text.startswith("{", position):
            entries, position = self.read_dictionary(position)
        if self.text.startswith(":", position):
            types, position = self.read_remembered(_TYPES, position, self._parse_types)
        # Two elided constants look alike, but must not become one attribute.
        if line is not None and position == line.end() and "__elided__" not in line[1]:
            self._line_ends[line[1]] = entries, types
        return (entries, types), position

    def _spans_in(self, head: re.Match[str], group: str) -> list[Span[str]]:
        """Where the values stand that `_values_in` gives."""
        values = _VALUE.finditer(self.text, *head.span(group))
        return [self._span(value.start(), value.end(1)) for value in values if value[1]]

    def _parse_types(self) -> _Types:
        """`: (operands) -> (results)`, or `: operands` for a node without data results."""

        def shared(type_: Attribute) -> Attribute:
            common = tensor_type(dtype_of(type_))
            return common if common == type_ else type_

        self.parse_punctuation(":")
        inputs, outputs = self.parse_comma_separated_list(self.Delimiter.NONE, self.parse_type), ()
        if len(inputs) == 1 and isinstance(inputs[0], FunctionType):
            inputs, outputs = inputs[0].inputs.data, inputs[0].outputs.data
        return tuple(map(shared, inputs)), (*map(shared, outputs), CONTROL)

    def _resolved(
        self, head: re.Match[str], group: str, values: list[tuple[str, str]], types: Sequence[Attribute]
    ) -> list[SSAValue]:
        operands: list[SSAValue] = []
        spans = None
        for place, (name, number) in enumerate(values):
            index, defined = int(number) if number else 0, self.ssa_values.get(name, ())
            if index < len(defined) and type_of(defined[index]) is types[place]:
                operands.append(defined[index])
            else:
                spans = spans or self._spans_in(head, group)
                operands.append(self.resolve_operand(UnresolvedOperand(spans[place], index), types[place]))
        return operands

    def _bind_results(self, head: re.Match[str], node: NodeOp) -> None:
        results, names = (*node.results,), _values_in(head["results"])
        counts = [int(count) if count else 1 for _, count in names]
        if names and sum(counts) != len(results):
            message = (
                f"{sum(counts)} results are named, but the node has {len(results)} with its control token"
            )
            self.raise_error(message, head.start("results"))
        start, spans = 0, None
        for place, (name, _) in enumerate(names):
            values = results[start : (start := start + counts[place])]
            if name in self.ssa_values or name in self.forward_ssa_references:
                spans = spans or self._spans_in(head, "results")
                self.define_values(name, values, spans[place])
            else:
                self.ssa_values[name] = values

    def parse_dialect_op(self, op_class: type[Operation]) -> Operation:
        if issubclass(op_class, RegionOp):
            return self.parse_region_op(op_class)
        if issubclass(op_class, YieldOp):
            return self.parse_terminator(op_class)
        parse = {
            GraphOp: self._parse_graph,
            FuncOp: self._parse_function,
            ReturnOp: self._parse_return,
            GetResultOp: self._parse_get_result,
        }
        return parse[op_class]()

    def _parse_body(self, body: BodyOp, argument_names: Sequence[Span[str]] = ()) -> None:
        outer, self.ssa_values = self.ssa_values, {}
        for index, name in enumerate(argument_names):
            for suffix, value in zip(("", ".ctl"), body.block.args[2 * index : 2 * index + 2], strict=True):
                self.define_values(name.text[1:] + suffix, (value,), name)
        self.parse_punctuation("{", " to open the body")
        self.parse_ops_into(body.block)
        self.parse_punctuation("}", " or another op")
        self._end_scope()
        self.ssa_values = outer

    def _parse_graph(self) -> GraphOp:
        start, version = (
            self.pos,
            self.parse_optional_attribute() if next_token_text(self) != "{" else None,
        )
        if not isinstance(version, VersionAttr):
            self.raise_error("expected #tf_type.version<producer = ..., min_consumer = ...>", start)
        graph = GraphOp(version.data)
        if self.parse_optional_keyword("attributes"):
            graph.attributes = self.parse_optional_attr_dict()
        self._parse_body(graph)
        return graph

    def _parse_function(self) -> FuncOp:
        def parameter() -> Parameter:
            return Parameter(self.parse_type(), self.parse_optional_attr_dict())

        def argument() -> Parameter:
            names.append(self.parse_argument(expect_type=False).name)
            self.parse_punctuation(":", " after the argument's name")
            parsed = parameter()
            self.parse_optional_location()
            return parsed

        names: list[Span[str]] = []
        visibility = self.parse_optional_visibility_keyword()
        generic = self.parse_optional_keyword("generic") is not None
        name = self.parse_symbol_name().data
        arguments, results = self.parse_comma_separated_list(self.Delimiter.PAREN, argument), []
        if self.parse_optional_punctuation("->"):
            listed = self.parse_optional_comma_separated_list(self.Delimiter.PAREN, parameter)
            results = [Parameter(self.parse_type(), {})] if listed is None else listed
        function = FuncOp(name, arguments, results, generic=generic)
        if visibility is not None:
            function.properties["sym_visibility"] = visibility
        if self.parse_optional_keyword("attributes"):
            for key, value in self.parse_optional_attr_dict().items():
                (function.properties if key in FuncOp.property_names else function.attributes)[key] = value
        self._parse_body(function, names)
        return function

    def _parse_return(self) -> Operation:
        def control() -> tuple[SSAValue, DictionaryAttr]:
            token = self.resolve_operand(self.parse_unresolved_operand(), CONTROL)
            return token, DictionaryAttr(self.parse_optional_attr_dict())

        values = self.parse_optional_comma_separated_list(self.Delimiter.PAREN, self.parse_unresolved_operand)
        controls = self.parse_optional_comma_separated_list(self.Delimiter.SQUARE, control) or []
        attributes, start, types = self.parse_optional_attr_dict(), self.pos, []
        if self.parse_optional_punctuation(":"):
            types = self.parse_comma_separated_list(self.Delimiter.NONE, self.parse_type)
        return ReturnOp.create(
            operands=[*self.resolve_operands(values or [], types, start), *(token for token, _ in controls)],
            properties={"control_ret_attrs": ArrayAttr(entry for _, entry in controls)},
            attributes=attributes,
        )

    def _parse_get_result(self) -> GetResultOp:
        with self.in_parens():
            source = self.resolve_operand(self.parse_unresolved_operand(), OPAQUE)
        output = self.parse_str_literal()
        self.parse_punctuation(":")
        op = GetResultOp(source, output, self.parse_integer(allow_boolean=False, allow_negative=False))
        op.attributes = self.parse_optional_attr_dict()
        return op
