"""The elementwise ops."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, Self

from xdsl.dialects.builtin import FunctionType
from xdsl.interfaces import HasFolderInterface
from xdsl.irdl import irdl_op_definition, operand_def, opt_prop_def, prop_def, result_def, traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Commutative, Pure

from tfg_dialect.dtypes import DType
from tfg_dialect.stablehlo.attributes import ComparisonDirectionAttr, ComparisonTypeAttr
from tfg_dialect.stablehlo.base import StableHloOp, StaticType, check

__all__ = [
    "BINARY",
    "PARTS",
    "UNARY",
    "BitcastConvertOp",
    "ClampOp",
    "CompareOp",
    "ConvertOp",
    "SelectOp",
    "kind_of",
]

PARTS = {DType.COMPLEX64: DType.FLOAT32, DType.COMPLEX128: DType.FLOAT64}
"""The type of the two parts of each complex type."""
_COMPLEX_OF = {part: whole for whole, part in PARTS.items()}


def kind_of(dtype: DType) -> str:
    """`b`, `i`, `u`, `f` or `c`, for booleans, signed and unsigned integers, floats and complex numbers."""
    if dtype.is_integer:
        return "u" if dtype.name.startswith("U") else "i"
    return "f" if dtype.is_floating else "c" if dtype.is_complex else "b"


class _ShortForm(StableHloOp):
    """Written `%a, %b : type`, or with a function type if the result's differs from the operands'."""

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_list(self.operands, printer.print_ssa_value)
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        if all(type_ == self.results[0].type for type_ in self.operand_types):
            printer.print_attribute(self.results[0].type)
        else:
            printer.print_function_type(self.operand_types, self.result_types)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        names = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_unresolved_operand)
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        start, type_ = parser.pos, parser.parse_type()
        inputs, outputs = [type_] * len(names), [type_]
        if isinstance(type_, FunctionType):
            inputs, outputs = [*type_.inputs], [*type_.outputs]
        operands = parser.resolve_operands(names, inputs, start)
        return cls.create(operands=operands, result_types=outputs, attributes=attributes)


class _Elementwise(_ShortForm):
    KINDS: ClassVar[str]
    RESULT_DTYPE: ClassVar[Callable[[DType], DType | None]]

    result = result_def()
    traits = traits_def(Pure())

    @classmethod
    def infer(cls, *operands: StaticType) -> StaticType:
        first = operands[0]
        check(operands[-1] == first, f"the operands {first} and {operands[-1]} differ in type")
        dtype = cls.RESULT_DTYPE(first.dtype) if kind_of(first.dtype) in cls.KINDS else None
        check(dtype, f"{cls.name} does not accept {first.dtype}")
        return StaticType(first.shape, dtype or first.dtype)


class _Unary(_Elementwise):
    operand = operand_def()


class _Binary(_Elementwise):
    lhs = operand_def()
    rhs = operand_def()


class _CommutativeBinary(_Binary):
    traits = traits_def(Pure(), Commutative())


def _define(
    base: type[_Elementwise], kinds: str, names: str, result_dtype: Callable[[DType], Any] = lambda same: same
) -> dict[str, type[StableHloOp]]:
    def one(name: str) -> type[StableHloOp]:
        fields = {"name": f"stablehlo.{name}", "KINDS": kinds, "RESULT_DTYPE": staticmethod(result_dtype)}
        annotations = {"KINDS": ClassVar[str], "RESULT_DTYPE": ClassVar[Any]}
        class_name = f"{name.title().replace('_', '')}Op"
        return irdl_op_definition(type(class_name, (base,), {**fields, "__annotations__": annotations}))

    return {name: one(name) for name in names.split()}


def _part(dtype: DType) -> DType:
    return PARTS.get(dtype, dtype)


UNARY = {
    **_define(_Unary, "ifc", "abs", _part),
    **_define(_Unary, "fc", "real imag", _part),
    **_define(_Unary, "f", "is_finite", lambda _: DType.BOOL),
    **_define(_Unary, "f", "ceil floor round_nearest_afz round_nearest_even"),
    **_define(_Unary, "fc", "cbrt cosine exponential exponential_minus_one log log_plus_one"),
    **_define(_Unary, "fc", "logistic rsqrt sine sqrt tan tanh"),
    **_define(_Unary, "iu", "count_leading_zeros popcnt"),
    **_define(_Unary, "iufc", "negate"),
    **_define(_Unary, "ifc", "sign"),
    **_define(_Unary, "biu", "not"),
}
BINARY = {
    **_define(_CommutativeBinary, "biufc", "add multiply maximum minimum"),
    **_define(_CommutativeBinary, "biu", "and or xor"),
    **_define(_Binary, "iufc", "divide power subtract"),
    **_define(_Binary, "iuf", "remainder"),
    **_define(_Binary, "iu", "shift_left shift_right_arithmetic shift_right_logical"),
    **_define(_Binary, "fc", "atan2"),
    **_define(_Binary, "f", "complex", _COMPLEX_OF.get),
}


@irdl_op_definition
class CompareOp(StableHloOp):
    name = "stablehlo.compare"

    lhs = operand_def()
    rhs = operand_def()
    comparison_direction = prop_def(ComparisonDirectionAttr)
    compare_type = opt_prop_def(ComparisonTypeAttr)
    result = result_def()
    traits = traits_def(Pure())

    @classmethod
    def infer(cls, lhs: StaticType, rhs: StaticType, **_: str) -> StaticType:
        check(lhs == rhs, f"the operands {lhs} and {rhs} differ in type")
        return StaticType(lhs.shape, DType.BOOL)


@irdl_op_definition
class SelectOp(_ShortForm):
    name = "stablehlo.select"

    pred = operand_def()
    on_true = operand_def()
    on_false = operand_def()
    result = result_def()
    traits = traits_def(Pure())

    def print(self, printer: Printer) -> None:
        """MLIR would take a single type for the start of two."""
        printer.print_string(" ")
        printer.print_list(self.operands, printer.print_ssa_value)
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        printer.print_function_type(self.operand_types, self.result_types)

    @classmethod
    def infer(cls, pred: StaticType, on_true: StaticType, on_false: StaticType) -> StaticType:
        check(on_true == on_false, f"the choices {on_true} and {on_false} differ in type")
        check(
            pred.dtype == DType.BOOL and pred.shape in ((), on_true.shape),
            f"the predicate must be a bool scalar or have the shape of the choices, but is {pred}",
        )
        return on_true


@irdl_op_definition
class ClampOp(_ShortForm):
    name = "stablehlo.clamp"

    min = operand_def()
    operand = operand_def()
    max = operand_def()
    result = result_def()
    traits = traits_def(Pure())

    @classmethod
    def infer(cls, low: StaticType, operand: StaticType, high: StaticType) -> StaticType:
        check({low, high} <= {operand, operand.scalar}, f"a bound must be {operand} or a scalar")
        return operand


@irdl_op_definition
class ConvertOp(_ShortForm, HasFolderInterface):
    name = "stablehlo.convert"
    FROM_RESULTS: ClassVar = ("dtype",)

    operand = operand_def()
    result = result_def()
    traits = traits_def(Pure())

    def fold(self) -> list[Any] | None:
        return [self.operand] if self.operand.type == self.result.type else None

    @classmethod
    def infer(cls, operand: StaticType, *, dtype: DType) -> StaticType:
        return StaticType(operand.shape, dtype)


@irdl_op_definition
class BitcastConvertOp(StableHloOp):
    name = "stablehlo.bitcast_convert"
    FROM_RESULTS: ClassVar = ("dtype",)

    operand = operand_def()
    result = result_def()
    traits = traits_def(Pure())

    @classmethod
    def infer(cls, operand: StaticType, *, dtype: DType) -> StaticType:
        before, after = operand.dtype.numpy.itemsize, dtype.numpy.itemsize
        check(
            operand.dtype.is_complex == dtype.is_complex, "complex and real numbers cannot be reinterpreted"
        )
        if before < after:
            check(operand.shape[-1:] == (after // before,), f"the last size must be {after // before}")
            return StaticType(operand.shape[:-1], dtype)
        return StaticType(operand.shape + ((before // after,) if before > after else ()), dtype)
