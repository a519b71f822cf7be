"""xDSL's lexer and parser, with public names for the steps that a subclass needs."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.context import Context
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.parser import Parser, ParserState
from xdsl.utils.lexer import Span
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRToken

__all__ = ["ExtensibleLexer", "ExtensibleParser"]


class ExtensibleLexer(MLIRLexer):
    def lex_string(self, start: int) -> MLIRToken:
        return super()._lex_string_literal(start)

    def _lex_string_literal(self, start_pos: int) -> MLIRToken:
        return self.lex_string(start_pos)


class ExtensibleParser(Parser):
    """Gives public names to the steps of xDSL's parser that a subclass calls or overrides."""

    def __init__(self, ctx: Context, lexer: MLIRLexer) -> None:
        super().__init__(ctx, "", lexer.input.name)
        self._parser_state = ParserState(lexer)

    @property
    def dialect_stack(self) -> list[str]:
        return self._parser_state.dialect_stack

    def skip_token(self) -> None:
        self._consume_token()

    def parse_attribute_entry(self) -> tuple[str, Attribute]:
        return self._parse_attribute_entry()

    def parse_alias_definition(self) -> None:
        super()._parse_alias_def()

    def _parse_alias_def(self) -> None:
        self.parse_alias_definition()

    def parse_result_names(self) -> list[tuple[Span[str], int]]:
        return super()._parse_op_result_list()

    def _parse_op_result_list(self) -> list[tuple[Span[str], int]]:
        return self.parse_result_names()

    def op_class_named(self, name: str) -> type[Operation]:
        return super()._get_op_by_name(name)

    def _get_op_by_name(self, name: str) -> type[Operation]:
        return self.op_class_named(name)

    def define_values(self, name: str, values: Sequence[SSAValue], span: Span[str]) -> None:
        super()._register_ssa_definition(name, values, span)

    def _register_ssa_definition(self, name: str, values: Sequence[SSAValue], span: Span[str]) -> None:
        self.define_values(name, values, span)

    def parse_ops_into(self, block: Block) -> None:
        super()._parse_block_body(block)

    def _parse_block_body(self, block: Block) -> None:
        self.parse_ops_into(block)
