"""Special functions, from SciPy."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import chain_rule
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.libraries import library
from tfg_dialect.semantics.ops.kernel_support.type_sets import WIDE_FLOATS, type_set
from tfg_dialect.semantics.ops.shape_support.common_rules import broadcasting, like_first_input

__all__: list[str] = []


_TYPES = WIDE_FLOATS | type_set("float16")


def _special(name: str, *inputs: Array) -> Any:
    return getattr(library("scipy.special"), name)(*inputs)


def _in_double_precision(function: Callable[..., Array]) -> Callable[..., Array]:
    @arithmetic
    def kernel(*inputs: Array) -> Array:
        return np.asarray(function(*(x.astype(np.float64) for x in inputs))).astype(inputs[0].dtype)

    return kernel


def _scipy(name: str) -> Callable[..., Array]:
    return _in_double_precision(partial(_special, name))


def _singular_at_zero(name: str, limit: float) -> Callable[..., Array]:
    """TensorFlow continues these functions to negative numbers with their limit at zero."""
    return _in_double_precision(lambda x: np.where(x < 0, limit, _special(name, x)))


def log_gamma(x: Array) -> Array:
    return np.where(np.isinf(x), np.inf, _special("gammaln", x))


def digamma(x: Array) -> Array:
    return np.where(x == 0, -np.inf, _special("digamma", x))


def polygamma(order: Array, x: Array) -> Array:
    is_signless_pole = (order % 2 == 0) & (x <= 0) & (x == np.floor(x))
    is_undefined = (order < 0) | (order != np.floor(order)) | is_signless_pole
    return np.where(is_undefined, np.nan, _special("polygamma", order, x))


def zeta(x: Array, q: Array) -> Array:
    """At a pole the sign is known only for an even power."""
    is_pole = (x > 1) & (q <= 0) & (q == np.floor(q))
    return np.where(is_pole & (x % 2 != 0), np.nan, _special("zeta", x, q))


define(
    "Lgamma",
    kernel=_in_double_precision(log_gamma),
    types=_TYPES,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Mul(dy, g.Digamma(x))),
)
define(
    "Digamma",
    kernel=_in_double_precision(digamma),
    types=_TYPES,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Mul(dy, g.Polygamma(1, x))),
)
define("Polygamma", kernel=_in_double_precision(polygamma), types=WIDE_FLOATS, shape=broadcasting)
define("Zeta", kernel=_in_double_precision(zeta), types=WIDE_FLOATS, shape=broadcasting)


def lower_gamma(a: Array, x: Array) -> Array:
    return np.select([x == 0, a <= 0], [0, np.nan], _special("gammainc", a, x))


def upper_gamma(a: Array, x: Array) -> Array:
    return np.where(a <= 0, np.nan, _special("gammaincc", a, x))


define("Igamma", kernel=_in_double_precision(lower_gamma), types=WIDE_FLOATS, shape=broadcasting)
define("Igammac", kernel=_in_double_precision(upper_gamma), types=WIDE_FLOATS, shape=broadcasting)


def incomplete_beta(a: Array, b: Array, x: Array) -> Array:
    require(
        len({operand.shape for operand in (a, b, x)} - {()}) <= 1,
        "the operands must be scalars or have the same shape",
    )
    return _special("betainc", a, b, x)


define("Betainc", kernel=_in_double_precision(incomplete_beta), types=WIDE_FLOATS, shape=broadcasting)


def exponential_integral(x: Array) -> Array:
    return np.where((x < 0) | np.isinf(x), np.nan, _special("expi", x))


def fresnel_sine(x: Array) -> Array:
    return _special("fresnel", x)[0]


def fresnel_cosine(x: Array) -> Array:
    return _special("fresnel", x)[1]


define("Expint", kernel=_in_double_precision(exponential_integral), types=WIDE_FLOATS, shape=like_first_input)
define("FresnelSin", kernel=_in_double_precision(fresnel_sine), types=WIDE_FLOATS, shape=like_first_input)
define("FresnelCos", kernel=_in_double_precision(fresnel_cosine), types=WIDE_FLOATS, shape=like_first_input)
define("Erfinv", kernel=_scipy("erfinv"), types=WIDE_FLOATS, shape=like_first_input)
define("Ndtri", kernel=_scipy("ndtri"), types=WIDE_FLOATS, shape=like_first_input)
define("Dawsn", kernel=_scipy("dawsn"), types=WIDE_FLOATS, shape=like_first_input)
define("Spence", kernel=_scipy("spence"), types=WIDE_FLOATS, shape=like_first_input)
define("BesselI0", kernel=_scipy("i0"), types=_TYPES, shape=like_first_input)
define("BesselI0e", kernel=_scipy("i0e"), types=_TYPES, shape=like_first_input)
define("BesselI1", kernel=_scipy("i1"), types=_TYPES, shape=like_first_input)
define("BesselI1e", kernel=_scipy("i1e"), types=_TYPES, shape=like_first_input)
define("BesselJ0", kernel=_scipy("j0"), types=_TYPES, shape=like_first_input)
define("BesselJ1", kernel=_scipy("j1"), types=_TYPES, shape=like_first_input)
define("BesselK0", kernel=_singular_at_zero("k0", np.inf), types=_TYPES, shape=like_first_input)
define("BesselK0e", kernel=_singular_at_zero("k0e", np.inf), types=_TYPES, shape=like_first_input)
define("BesselK1", kernel=_singular_at_zero("k1", np.inf), types=_TYPES, shape=like_first_input)
define("BesselK1e", kernel=_singular_at_zero("k1e", np.inf), types=_TYPES, shape=like_first_input)
define("BesselY0", kernel=_singular_at_zero("y0", -np.inf), types=_TYPES, shape=like_first_input)
define("BesselY1", kernel=_singular_at_zero("y1", -np.inf), types=_TYPES, shape=like_first_input)
