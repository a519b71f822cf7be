"""Ops that TensorFlow's plain CPU kernels cannot run: a step of each, and a case that must give the same."""

from support.op_cases.steps import F32, FLOAT, Many, drawn, function, step

_image, _filters, _bias = drawn(1, (1, 3, 3, 2), F32), drawn(2, (2, 2, 2, 1), F32), drawn(3, (2,), F32)
_window = {"strides": [1, 2, 2, 1], "padding": "SAME"}
_statistics = [0.5, 2.0], _bias, [0.1, -0.3], [1.5, 0.2]

_branches = {
    "then_branch": function([FLOAT], step("Square", (0, 0))),
    "else_branch": function([FLOAT], step("Neg", (0, 0))),
}

STAND_INS = {
    "XlaIf": (step("XlaIf", False, Many([_image]), Tout=[FLOAT], **_branches), [step("Neg", _image)]),
    "TopK": (step("TopK", _image, k=1), [step("TopKV2", _image, 1)]),
    "_FusedDepthwiseConv2dNative": (
        step(
            "_FusedDepthwiseConv2dNative",
            _image,
            _filters,
            Many([_bias]),
            fused_ops=["BiasAdd", "Elu"],
            **_window,
        ),
        [
            step("DepthwiseConv2dNative", _image, _filters, **_window),
            step("BiasAdd", (0, 0), _bias),
            step("Elu", (1, 0)),
        ],
    ),
    "_FusedBatchNormEx": (
        step(
            "_FusedBatchNormEx",
            _image,
            *_statistics,
            Many([-_image]),
            activation_mode="Relu",
            is_training=False,
        ),
        [
            step("FusedBatchNormV3", _image, *_statistics, is_training=False),
            step("Sub", (0, 0), _image),
            step("Relu", (1, 0)),
        ],
    ),
}
