"""Where ONNX Runtime may differ from TensorFlow. The manual's page on ONNX lists each of these."""

import numpy as np

IGNORE_NAN = "ArgMax", "ArgMin", "MaxPool", "CumulativeLogsumexp"
REDUCTIONS = "Mean", "Max", "Min"


def has_nan(call):
    return any(x.dtype.kind in "fV" and np.isnan(x).any() for x in call.inputs)


def excuse(call, expected):
    """Which elements may differ from those `expected`. For None, whether the run may fail."""
    if expected is None:
        return is_grouped(call) or (call.op.endswith(("Conv2D", "Conv2dNative")) and not call.outputs[0].size)
    first = call.inputs[0] if call.inputs else None
    return (
        (call.op in IGNORE_NAN and has_nan(call))
        or (call.op in REDUCTIONS and not first.size)
        or (call.op == "Sum" and first.dtype == np.int64 and np.abs(first.astype(float)).sum() > 2**53)
    )


def is_grouped(call):
    """With an unknown number of channels, a convolution is taken to have one group."""
    if call.op not in ("Conv2D", "Conv3D"):
        return False
    return call.inputs[0].shape[call.attrs["data_format"].index("C")] != call.inputs[1].shape[-2]
