"""The ops that create tensors: constants, iota and random numbers."""

from __future__ import annotations

from typing import ClassVar, Self

from xdsl.dialects.builtin import I64, DenseIntOrFPElementsAttr, IntegerAttr
from xdsl.interfaces import HasFolderInterface
from xdsl.ir import Attribute
from xdsl.irdl import irdl_op_definition, operand_def, prop_def, result_def, traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import ConstantLike, MemoryAllocEffect, Pure

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array, TensorAttr
from tfg_dialect.stablehlo.attributes import RngDistributionAttr
from tfg_dialect.stablehlo.base import StableHloOp, StaticType, array_of, check, check_axes, dense_attribute
from tfg_dialect.stablehlo.constant_text import print_dense
from tfg_dialect.syntax.attribute_parser import AttributeParser

__all__ = ["ConstantOp", "IotaOp", "RngOp"]


@irdl_op_definition
class ConstantOp(StableHloOp, HasFolderInterface):
    name = "stablehlo.constant"

    value = prop_def(DenseIntOrFPElementsAttr)
    result = result_def()
    traits = traits_def(Pure(), ConstantLike())

    @classmethod
    def infer(cls, *, value: Array) -> StaticType:
        return StaticType(value.shape, DType.from_numpy(value.dtype))

    def fold(self) -> list[Attribute]:
        return [self.value]

    def print(self, printer: Printer) -> None:
        printer.print_op_attributes(self.attributes)
        printer.print_string(" ")
        print_dense(array_of(self.value), printer)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        attributes = parser.parse_optional_attr_dict()
        if isinstance(parser, AttributeParser):
            parser.in_other_dialect = False  # Its own reader is quicker, and knows infinities.
        start, value = parser.pos, parser.parse_attribute()
        if isinstance(value, TensorAttr):
            value = dense_attribute(value.numpy())
        if not isinstance(value, DenseIntOrFPElementsAttr):
            parser.raise_error("expected `dense<...> : tensor<...>`", start)
        return cls.create(result_types=[value.type], properties={"value": value}, attributes=attributes)


@irdl_op_definition
class IotaOp(StableHloOp):
    name = "stablehlo.iota"
    FROM_RESULTS: ClassVar = ("shape", "dtype")

    iota_dimension = prop_def(IntegerAttr[I64])
    result = result_def()
    traits = traits_def(Pure())

    @classmethod
    def infer(cls, *, iota_dimension: int, shape: tuple[int, ...], dtype: DType) -> StaticType:
        check_axes([iota_dimension], len(shape), "iota_dimension")
        check(dtype != DType.BOOL, "the result cannot be of type bool")
        return StaticType(shape, dtype)


@irdl_op_definition
class RngOp(StableHloOp):
    """Two equal ones draw different numbers, so they must not be merged. One that nothing uses may go."""

    name = "stablehlo.rng"
    FROM_RESULTS: ClassVar = ("shape",)

    a = operand_def()
    b = operand_def()
    sizes = operand_def()
    rng_distribution = prop_def(RngDistributionAttr)
    result = result_def()
    traits = traits_def(MemoryAllocEffect())

    @classmethod
    def infer(
        cls, a: StaticType, b: StaticType, sizes: StaticType, *, shape: tuple[int, ...], **_: str
    ) -> StaticType:
        check(a == b and not a.shape, "the two parameters must be scalars of one type")
        check(
            sizes.shape == (len(shape),) and sizes.dtype.is_integer,
            f"the shape operand must be {len(shape)} integers, but is {sizes}",
        )
        return StaticType(shape, a.dtype)
