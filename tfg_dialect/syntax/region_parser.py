"""Reads the custom forms of the region ops and their terminators."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Attribute, Block, SSAValue
from xdsl.parser import UnresolvedOperand

from tfg_dialect.ir.regions import (
    ConditionOp,
    ForRegionOp,
    IfRegionOp,
    LoopRegionOp,
    RegionOp,
    WhileRegionOp,
    YieldOp,
)
from tfg_dialect.ir.types import CONTROL
from tfg_dialect.syntax.attribute_parser import AttributeParser
from tfg_dialect.xdsl_internals import next_token_text

__all__ = ["RegionParser"]


class RegionParser(AttributeParser):
    def _parse_values(self) -> list[UnresolvedOperand]:
        return (
            self.parse_optional_comma_separated_list(self.Delimiter.PAREN, self.parse_unresolved_operand)
            or []
        )

    def _parse_controls(self) -> list[SSAValue]:
        names = self.parse_optional_comma_separated_list(self.Delimiter.SQUARE, self.parse_unresolved_operand)
        return [self.resolve_operand(name, CONTROL) for name in names or ()]

    def _parse_region_block(self) -> Block:
        """xDSL's own `parse_region` copies all names in scope, which is quadratic in a large graph."""
        block, known = Block(), len(self.ssa_values)
        self.parse_punctuation("{", " to open a region")
        if next_token_text(self).startswith("^"):
            self.skip_token()
            arguments = (
                self.parse_optional_comma_separated_list(self.Delimiter.PAREN, self.parse_argument) or []
            )
            block = Block(arg_types=[argument.type for argument in arguments])
            for argument, value in zip(arguments, block.args, strict=True):
                self.define_values(argument.name.text[1:], (value,), argument.name)
            self.parse_punctuation(":", " after a block's arguments")
        self.parse_ops_into(block)
        self.parse_punctuation("}", " or another op")
        while len(self.ssa_values) > known:
            self.ssa_values.popitem()
        return block

    def parse_region_op(self, op_class: type[RegionOp]) -> RegionOp:
        inputs = (
            self._parse_values() if issubclass(op_class, LoopRegionOp) else [self.parse_unresolved_operand()]
        )
        controls = self._parse_controls()
        if issubclass(op_class, ForRegionOp):
            for position, keyword in enumerate(("from", "to", "by")):
                self.parse_keyword(keyword)
                inputs.insert(position, self.parse_unresolved_operand())
        if issubclass(op_class, IfRegionOp):
            self.parse_keyword("then")
        blocks = [self._parse_region_block()]
        if issubclass(op_class, IfRegionOp | WhileRegionOp):
            self.parse_keyword("else" if issubclass(op_class, IfRegionOp) else "do")
            blocks.append(self._parse_region_block())
        while self.parse_optional_punctuation(","):
            blocks.append(self._parse_region_block())
        attributes, start = self.parse_optional_attr_dict(), self.pos
        input_types: Sequence[Attribute] = ()
        result_types: Sequence[Attribute] = ()
        if self.parse_optional_punctuation(":"):
            input_types = self.parse_comma_separated_list(self.Delimiter.PAREN, self.parse_type)
            if self.parse_optional_punctuation("->"):
                listed = self.parse_optional_comma_separated_list(self.Delimiter.PAREN, self.parse_type)
                result_types = [self.parse_type()] if listed is None else listed
        operands = [*self.resolve_operands(inputs, input_types, start), *controls]
        return op_class.of(operands, result_types, blocks, attributes)

    def parse_terminator(self, op_class: type[YieldOp]) -> YieldOp:
        predicate: list[SSAValue] = []
        if op_class is ConditionOp:
            name = self.parse_unresolved_operand()
            self.parse_punctuation(":", " after the predicate")
            predicate.append(self.resolve_operand(name, self.parse_type()))
        values, controls = self._parse_values(), self._parse_controls()
        attributes, start, types = self.parse_optional_attr_dict(), self.pos, []
        if self.parse_optional_punctuation(":"):
            types = self.parse_comma_separated_list(self.Delimiter.NONE, self.parse_type)
        op = op_class([*predicate, *self.resolve_operands(values, types, start)], controls)
        op.attributes = attributes
        return op
