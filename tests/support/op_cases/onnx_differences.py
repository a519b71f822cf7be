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
    return (
        (call.op in IGNORE_NAN and has_nan(call))
        or (call.op in ("Mean", "Max", "Min") and not first.size)
        or (call.op in ("Sum", "Mean") and first.dtype == np.int64 and np.abs(first / 2**53).sum() > 1)
        or (call.op == "FloorDiv" and first.dtype == np.float16 and near_whole_quotients(*call.inputs))
    )


def near_whole_quotients(x, y):
    """ONNX Runtime does not round to 16 bits between two ops."""
    with np.errstate(all="ignore"):
        return np.floor(x / y) != np.floor(x.astype(np.float32) / y).astype(np.float16)


def is_grouped(call):
    """With an unknown number of channels, a convolution is taken to have one group."""
    if call.op not in ("Conv2D", "Conv3D"):
        return False
    return call.inputs[0].shape[call.attrs["data_format"].index("C")] != call.inputs[1].shape[-2]
