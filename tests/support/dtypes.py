"""The element types that tests can make arrays of."""

import ml_dtypes

from tfg_dialect import DType

# TensorFlow 2.18 comes with a version of ml_dtypes that lacks these.
NEWEST = DType.INT2, DType.UINT2, DType.FLOAT4_E2M1FN
NUMERIC = [
    dtype for dtype in DType if dtype.is_numeric and (dtype not in NEWEST or hasattr(ml_dtypes, str(dtype)))
]
