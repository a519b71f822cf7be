"""Runs StableHLO in XLA, on the CPU. JAX's wheels supply XLA."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.ops.kernel_support.libraries import library

__all__ = ["XlaError", "XlaProgram"]


class XlaError(TfgError):
    """XLA refuses a module, or fails while it runs."""


class XlaProgram:
    """The function `main` of a module's `text`, compiled.

    Without `optimize` it compiles sooner, and XLA does not simplify `x + 0` or `1 / (1 / x)`.
    """

    def __init__(self, text: bytes, *, optimize: bool = True) -> None:
        self._jax, backends = library("jax", "xla"), library("jax.extend.backend", "xla")
        self._device = self._jax.devices("cpu")[0]
        options = backends.get_compile_options(num_replicas=1, num_partitions=1)
        # Or XLA would skip the rounding of a cast to 16 bits and back.
        options.env_option_overrides = [("xla_allow_excess_precision", False)]
        if not optimize:
            settings = options.executable_build_options.debug_options
            settings.xla_backend_optimization_level, settings.xla_disable_hlo_passes = 0, "algsimp"
        try:
            self._executable = backends.get_backend("cpu").compile_and_load(text, [self._device], options)
        except RuntimeError as error:
            raise XlaError(f"XLA refuses the module: {_first_line(error)}") from None

    def run(self, arguments: Sequence[Array]) -> list[Array]:
        try:
            with self._jax.enable_x64():
                buffers = [self._jax.device_put(argument, self._device) for argument in arguments]
                return [np.asarray(result) for result in self._executable.execute(buffers)]
        except RuntimeError as error:
            raise XlaError(f"XLA fails: {_first_line(error)}") from None


def _first_line(error: Exception) -> str:
    """The rest may quote all the weights."""
    return str(error).partition("\n")[0][:300]
