"""What the comparison with ONNX Runtime needs for complex numbers, images and quantization."""

import numpy as np

from tfg_dialect.exporters.onnx.rules.complex_parts import BY_PARTS

TWINS_PER_OP = 3


def complex_twins(calls):
    """Few cases have complex numbers. An op that is linear gives a multiple of its result for one of its input."""

    def turned(arrays):
        return [np.asarray(x * np.complex64(1 - 2j)) if x.dtype == np.float32 else x for x in arrays]

    def fits(call):
        floats = [x for x in call.inputs if x.dtype == np.float32]
        return floats and all(x.size and (np.abs(x) < 100).all() for x in floats)

    chosen = (
        [call for call in calls if call.op == op and fits(call)][:TWINS_PER_OP]
        for op in (*BY_PARTS, "Shape", "Size")
    )
    return [
        call._replace(inputs=turned(call.inputs), outputs=turned(call.outputs))
        for group in chosen
        for call in group
    ]
