"""Where ONNX Runtime may differ from TensorFlow. The manual's page on ONNX lists each of these."""

import numpy as np

IGNORE_NAN = "ArgMax", "ArgMin", "Max", "Min", "MaxPool", "CumulativeLogsumexp"
FAIL_WHEN_EMPTY = "Conv2D", "DepthwiseConv2dNative", "Reshape"


def has_nan(call):
    return any(x.dtype.kind in "fV" and np.isnan(x).any() for x in call.inputs)


def excuse(call, expected):
    """Which elements may differ from those `expected`. For None, whether the run may fail."""
    if expected is None:
        return is_grouped(call) or (call.op in FAIL_WHEN_EMPTY and not call.outputs[0].size)
    first = call.inputs[0] if call.inputs else None
    if call.op == "FloorDiv" and first.dtype.kind in "fV":
        return rounded_between(*call.inputs)
    if call.op == "Cast" and first.dtype.name == "bfloat16":
        return (first != 0) & (np.abs(first.astype(float)) < 2**-126)
    return (
        (call.op in IGNORE_NAN and has_nan(call))
        or (call.op in ("Mean", "Max", "Min") and not first.size)
        or (call.op in ("Sum", "Mean") and first.dtype == np.int64 and np.abs(first / 2**53).sum() > 1)
    )


def rounded_between(x, y):
    """ONNX Runtime neither rounds a quotient to 16 bits before the next op, nor takes a subnormal one for zero."""
    with np.errstate(all="ignore"):
        exact = x.astype(float) / y.astype(float)
        is_subnormal = (exact != 0) & (np.abs(exact) < 2**-126)
        return is_subnormal | (x.itemsize == 2 and np.floor(x / y) != np.floor(exact).astype(x.dtype))


def is_grouped(call):
    """With an unknown number of channels, a convolution is taken to have one group."""
    if call.op not in ("Conv2D", "Conv3D"):
        return False
    return call.inputs[0].shape[call.attrs["data_format"].index("C")] != call.inputs[1].shape[-2]
