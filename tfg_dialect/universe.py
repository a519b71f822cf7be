"""What stock `xdsl-opt` finds through the `xdsl.universe` entry point."""

from __future__ import annotations

from dataclasses import dataclass
from importlib.util import find_spec
from typing import IO, ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.universe import Universe
from xdsl.utils.frontend import Frontend

from tfg_dialect.api.formats import format_named
from tfg_dialect.api.loading import decode
from tfg_dialect.dialect import TF_TYPE, stablehlo_dialect, tfg_with_tensorflow_ops
from tfg_dialect.transforms.infrastructure.registry import PASSES

__all__ = ["UNIVERSE"]


@dataclass(frozen=True)
class _TextFrontend(Frontend):
    """Unlike xDSL's parser, this reads every tensor and every op name in the generic form too."""

    name = "tfg"
    format: ClassVar[str] = "mlir"

    def parse(self, ctx: Context, input: IO[bytes], input_name: str) -> ModuleOp:
        return decode(input.read(), format_named(self.format), input_name)


class _BinaryGraphFrontend(_TextFrontend):
    name = format = "pb"


class _TextGraphFrontend(_TextFrontend):
    name = format = "pbtxt"


# xDSL refuses two dialects of one name, so stock tools get that of xdsl-jax if it is installed.
_STABLEHLO = {} if find_spec("xdsl_jax") else {"stablehlo": stablehlo_dialect}

UNIVERSE = Universe(
    all_dialects={"tfg": tfg_with_tensorflow_ops, "tf_type": lambda: TF_TYPE, **_STABLEHLO},
    all_passes=PASSES,
    all_frontends={
        "tfg": lambda: _TextFrontend,
        "pb": lambda: _BinaryGraphFrontend,
        "pbtxt": lambda: _TextGraphFrontend,
    },
)
