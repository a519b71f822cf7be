"""StableHLO's own attributes, with the text that MLIR gives them."""

from __future__ import annotations

from typing import Any, ClassVar, NamedTuple

from xdsl.ir import Data, SpacedOpaqueSyntaxAttribute
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

__all__ = [
    "ATTRIBUTES",
    "ComparisonDirectionAttr",
    "ComparisonTypeAttr",
    "ConvAttr",
    "ConvLayout",
    "DotAttr",
    "DotDimensions",
    "FftTypeAttr",
    "GatherAttr",
    "GatherDimensions",
    "RngDistributionAttr",
    "ScatterAttr",
    "ScatterDimensions",
]

Axes = tuple[int, ...]


class _Keyword(Data[str], SpacedOpaqueSyntaxAttribute):
    choices: ClassVar[tuple[str, ...]]

    def verify(self) -> None:
        if self.data not in self.choices:
            raise VerifyException(f"a {self.name} is one of {', '.join(self.choices)}, not {self.data}")

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        return parser.parse_identifier()

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(self.data)


class ComparisonDirectionAttr(_Keyword):
    name = "stablehlo.comparison_direction"
    choices = "EQ", "NE", "GE", "GT", "LE", "LT"


class ComparisonTypeAttr(_Keyword):
    name = "stablehlo.comparison_type"
    choices = "NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"


class FftTypeAttr(_Keyword):
    name = "stablehlo.fft_type"
    choices = "FFT", "IFFT", "RFFT", "IRFFT"


class RngDistributionAttr(_Keyword):
    name = "stablehlo.rng_distribution"
    choices = "UNIFORM", "NORMAL"


class DotDimensions(NamedTuple):
    lhs_batching_dimensions: Axes = ()
    rhs_batching_dimensions: Axes = ()
    lhs_contracting_dimensions: Axes = ()
    rhs_contracting_dimensions: Axes = ()


class GatherDimensions(NamedTuple):
    offset_dims: Axes = ()
    collapsed_slice_dims: Axes = ()
    start_index_map: Axes = ()
    index_vector_dim: int = 0


class ScatterDimensions(NamedTuple):
    update_window_dims: Axes = ()
    inserted_window_dims: Axes = ()
    scatter_dims_to_operand_dims: Axes = ()
    index_vector_dim: int = 0


class _Fields(Data[Any]):
    """Written `<key = [0, 1], other = 2>`, without the empty lists."""

    fields: ClassVar[Any]

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Any:
        def field() -> tuple[str, int | Axes]:
            key = parser.parse_identifier()
            if key not in cls.fields._fields:
                parser.raise_error(f"{cls.name} has no field '{key}' here")
            parser.parse_punctuation("=")
            if key == "index_vector_dim":
                return key, parser.parse_integer()
            return key, tuple(
                parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_integer)
            )

        return cls.fields(**dict(parser.parse_comma_separated_list(parser.Delimiter.ANGLE, field)))

    def print_parameter(self, printer: Printer) -> None:
        stated = [
            f"{key} = {value if isinstance(value, int) else list(value)}"
            for key, value in self.data._asdict().items()
            if value != ()
        ]
        printer.print_string(f"<{', '.join(stated)}>")


class DotAttr(_Fields):
    name = "stablehlo.dot"
    fields = DotDimensions


class GatherAttr(_Fields):
    name = "stablehlo.gather"
    fields = GatherDimensions


class ScatterAttr(_Fields):
    name = "stablehlo.scatter"
    fields = ScatterDimensions


class ConvLayout(NamedTuple):
    """A letter for each axis, as in `b01f`, `01io`, `b01f`.

    Digits number the spatial axes, `b` is the batch, `f` the features, and `i` and `o` the kernel's inputs and outputs.
    """

    input: str
    kernel: str
    output: str


class ConvAttr(Data[ConvLayout]):
    name = "stablehlo.conv"

    def verify(self) -> None:
        digits = [str(axis) for axis in range(len(self.data.input) - 2)]
        for letters, named in zip(self.data, ("bf", "io", "bf"), strict=True):
            if sorted(letters) != [*digits, *named]:
                raise VerifyException(f"the layout [{', '.join(letters)}] does not name each axis once")

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> ConvLayout:
        def letter() -> str:
            return parser.parse_optional_identifier() or str(parser.parse_integer())

        def letters() -> str:
            return "".join(parser.parse_comma_separated_list(parser.Delimiter.SQUARE, letter))

        with parser.in_angle_brackets():
            image = letters()
            parser.parse_keyword("x")
            kernel = letters()
            parser.parse_punctuation("->")
            return ConvLayout(image, kernel, letters())

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string("<[{}]x[{}]->[{}]>".format(*map(", ".join, self.data)))


ATTRIBUTES = [
    ComparisonDirectionAttr,
    ComparisonTypeAttr,
    ConvAttr,
    DotAttr,
    FftTypeAttr,
    GatherAttr,
    RngDistributionAttr,
    ScatterAttr,
]
