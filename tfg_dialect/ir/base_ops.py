"""The base classes of the dialect's ops, and `get_result`, which nodes build themselves."""

from __future__ import annotations

from abc import ABCMeta
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

from xdsl.dialects.builtin import IntegerAttr, UnitAttr, i32
from xdsl.ir import Attribute, Operation, OpTraits, SSAValue
from xdsl.printer import Printer

from tfg_dialect.ir import hooks
from tfg_dialect.ir.attributes import name_attr, text_of
from tfg_dialect.ir.python_values import to_python
from tfg_dialect.ir.stock_attributes import adopt_attribute
from tfg_dialect.ir.types import OPAQUE

if TYPE_CHECKING:
    from xdsl.parser import Parser

__all__ = ["DialectOp", "GetResultOp", "Scope", "TfgOp"]


class _PlainClass(ABCMeta):
    """No op is a virtual subclass, so `isinstance` can skip ABCMeta's slow search for one."""

    __instancecheck__ = type.__instancecheck__


class TfgOp(Operation, metaclass=_PlainClass):
    """Compared by identity like every op, but without a call into Python for each lookup in a set."""

    __eq__ = object.__eq__  # pyright: ignore[reportAssignmentType]
    __hash__ = object.__hash__


class DialectOp(TfgOp):
    """One of the dialect's own ops, which no TensorFlow op stands behind."""

    property_names: frozenset[str] = frozenset()

    @classmethod
    def create(
        cls,
        *,
        properties: Mapping[str, Attribute] = {},
        attributes: Mapping[str, Attribute] = {},
        **parts: Any,
    ) -> Self:
        """Older MLIR writes properties among the attributes, so both are sorted out again."""
        given = {key: adopt_attribute(value) for key, value in {**properties, **attributes}.items()}
        own = {key: given.pop(key) for key in list(given) if key in cls.property_names}
        return super().create(properties=own, attributes=given, **parts)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cast(Self, hooks.parse_op(cls, parser))

    def print(self, printer: Printer) -> None:
        hooks.print_op(self, printer)

    def verify(self, verify_nested_ops: bool = True) -> None:
        hooks.verify_op(self)


class Scope(DialectOp):
    """The graph or a function, as far as its nodes need to know it."""

    is_function: ClassVar[bool] = False

    @property
    def is_generic(self) -> bool:
        return "generic" in self.properties


class GetResultOp(DialectOp):
    """Picks `output:position` from `source`, a bundled node, or `position` from a list argument (`output` is "").

    Without a position it picks the whole list.
    """

    name = "tfg.get_result"
    traits = OpTraits(tuple)
    property_names = frozenset({"name", "number"})

    def __init__(self, source: SSAValue, output: str, position: int | None = 0) -> None:
        super().__init__(
            operands=[source],
            result_types=[OPAQUE],
            properties={"name": name_attr(output), "number": IntegerAttr(position or 0, i32)},
            attributes={"tfg.whole_list": UnitAttr()} if position is None else {},
        )

    def __repr__(self) -> str:
        return f"<GetResultOp of output {self.output!r} at position {self.position}>"

    @property
    def source(self) -> SSAValue:
        return self.operands[0]

    @property
    def output(self) -> str:
        return text_of(self.properties["name"])

    @property
    def position(self) -> int | None:
        return None if "tfg.whole_list" in self.attributes else to_python(self.properties["number"])
