"""Changes of element type, and the parts of complex numbers."""

from __future__ import annotations

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.kernel_support.philox import MANTISSA_BITS
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.elementwise import PARTS, kind_of
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import conjugate, is_nan
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []

lowering("Complex")(lambda real, imaginary: hlo.complex(real, imaginary))
lowering("Real")(lambda x: hlo.real(x))
lowering("Imag")(lambda x: hlo.imag(x))
lowering("Conj")(lambda x: conjugate(x))


@lowering("Cast")
def cast(x: Value, *, DstT: DType, Truncate: bool) -> Value:
    if x.dtype == DstT:
        return x
    if DstT == DType.BOOL:
        return hlo.not_equal(x, 0)
    if Truncate and kind_of(x.dtype) in "fc" and kind_of(DstT) in "fc":
        x = _truncated(x, PARTS.get(DstT, DstT))
    if x.dtype.is_complex and not DstT.is_complex:
        x = hlo.real(x)
    if DstT.is_floating and DstT.numpy.itemsize == 2 and x.dtype.numpy.itemsize > 2:
        x = hlo.convert(x, DType.FLOAT32)  # TensorFlow rounds twice too.
    return hlo.convert(x, DstT)


def _truncated(x: Value, target: DType) -> Value:
    """Clears the bits of the mantissa that the `target` has no room for."""
    if x.dtype.is_complex:
        return hlo.complex(_truncated(hlo.real(x), target), _truncated(hlo.imag(x), target))
    if target.numpy.itemsize > x.dtype.numpy.itemsize or target == x.dtype:
        return x
    if x.dtype.numpy.itemsize < 4 or target not in MANTISSA_BITS:
        raise Unsupported(f"a truncating cast from {x.dtype} to {target} is not implemented")
    bits, mantissa = (DType.INT64, 52) if x.dtype == DType.FLOAT64 else (DType.INT32, 23)
    kept = hlo.bitcast_convert(x, bits) & -(2 ** (mantissa - MANTISSA_BITS[target]))
    return hlo.select(is_nan(x), x, hlo.bitcast_convert(kept, x.dtype))


@lowering("Bitcast")
def bitcast(x: Value, *, type: DType) -> Value:
    if x.dtype != type and (x.dtype.is_complex or type.is_complex):
        raise Unsupported("the bits of complex numbers cannot be reinterpreted")
    return hlo.bitcast_convert(x, type)
