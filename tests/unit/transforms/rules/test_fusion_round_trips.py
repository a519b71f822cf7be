"""Decomposing one of TensorFlow's ops and fusing its steps gives the node back."""

import pytest

import tfg_dialect as tfg
from tfg_dialect import DType
from tfg_dialect.ir.own_ops import OWN_OPS
from tfg_dialect.rules import RulePass, fusion
from tfg_dialect.semantics.ops.core.record_table import all_records

F16, F32, F64, C64 = DType.FLOAT16, DType.FLOAT32, DType.FLOAT64, DType.COMPLEX64
I32, I64 = DType.INT32, DType.INT64
WINDOW = {"strides": [1, 2, 2, 1], "padding": "VALID"}
BIAS = {"num_args": 1, "fused_ops": ["BiasAdd", "LeakyRelu"], "leakyrelu_alpha": 0.125}

# An input is a type, or a shape of floats.
CASES = [
    ("AccumulateNV2", [(2,)] * 3, {"N": 3, "shape": (2,)}),
    ("Angle", [DType.COMPLEX128], {"Tout": F64}),
    ("ApproximateEqual", [F32, F32], {"tolerance": 0.1}),
    ("BatchToSpace", [F32, I64], {"block_size": 7}),
    ("BiasAddV1", [I32, I32], {}),
    ("ConjugateTranspose", [C64, I32], {}),
    ("Conv", [F32, F32], {**WINDOW, "dilations": [1, 1, 1, 1]}),
    ("Conv", [F32, F32], {"strides": [1, 4, 4, 4, 1], "padding": "SAME", "dilations": [1] * 5}),
    ("Cross", [(2, 3), (2, 3)], {}),
    *(("EuclideanNorm", [dtype, I32], {"keep_dims": True}) for dtype in (F16, F32, I32, C64)),
    ("FusedPadConv2D", [F32, I32, F32], {**WINDOW, "mode": "SYMMETRIC"}),
    (
        "FusedResizeAndPadConv2D",
        [F64, I32, I32, F64],
        {**WINDOW, "mode": "REFLECT", "resize_align_corners": True},
    ),
    ("GRUBlockCell", [F32] * 6, {}),
    ("InTopK", [F32, I64], {"k": 9}),
    ("L2Loss", [F16], {}),
    ("MatrixDiag", [DType.BOOL], {}),
    ("MatrixDiagPart", [F32], {}),
    ("MatrixSetDiag", [F32, F32], {}),
    ("Softsign", [F32], {}),
    ("SpaceToBatch", [F32, I32], {"block_size": 5}),
    ("SparseMatMul", [DType.BFLOAT16, F32], {"transpose_b": True}),
    *((f"SparseSegment{kind}GradV2", [F32, I32, I64, I32], {}) for kind in ("Mean", "SqrtN", "Sum")),
    *(("SquaredDifference", [dtype, dtype], {}) for dtype in (F32, C64)),
    ("UniqueV2", [F32, I32], {"out_idx": I64}),
    *((name, [F32, F32], {}) for name in ("Xdivy", "Xlog1py", "Xlogy")),
    ("_FusedConv2D", [(1, 4, 4, 2), (1, 1, 2, 3), (3,)], {**WINDOW, **BIAS, "T": F32, "TArgs": [F32]}),
    ("_FusedMatMul", [(2, 3), (2, 4), (4,)], {**BIAS, "transpose_a": True}),
    ("_UnaryOpsComposition", [F32], {"op_names": ["Neg", "Abs"]}),
]

# The first two ops need these. For the last they only save time.
FEW = {"T": [F32], "num_args": [1], "padding": ["VALID"], "data_format": ["NHWC"]}
STATED = {
    "AccumulateNV2": {"shape": [(2,)]},
    "_FusedConv2D": {**FEW, "TArgs": [[F32]], "num_host_args": [0]},
    "_FusedMatMul": {"T": [F32], "num_args": [1]},
}

REFUSED = {
    "BatchNormWithGlobalNormalization": "from GraphDef version 9 on",
    "QuantizedReshape": "not computed from a common value",
    "TopK": "from GraphDef version 7 on",
    "XlaEinsum": "cannot run it on a CPU",
    "_FusedBatchNormEx": "cannot run it on a CPU",
    "_FusedDepthwiseConv2dNative": "cannot run it on a CPU",
}


def test_every_decomposition_has_a_case():
    decomposable = {name for name, record in all_records().items() if record.decomposition}
    assert decomposable - {case[0] for case in CASES} - OWN_OPS.keys() == REFUSED.keys()


@pytest.mark.parametrize("op_type", REFUSED)
def test_the_others_get_an_error(op_type):
    with pytest.raises(tfg.TfgError, match=REFUSED[op_type]):
        fusion(op_type)


@pytest.mark.parametrize(("op_type", "inputs", "attrs"), CASES, ids=[case[0] for case in CASES])
def test_round_trip(g, op_type, inputs, attrs):
    kinds = [(None, kind) if isinstance(kind, DType) else (kind, F32) for kind in inputs]
    values = [g.input(f"x{index}", *kind) for index, kind in enumerate(kinds)]
    node = g.body.add(op_type, values, attrs)
    before = dict(node.attrs)
    for position, output in enumerate(node.outputs):
        g.Identity(output, name=f"y{position}")
    tfg.choose_interface(g.module, fetches=[f"y{position}" for position in range(len(node.outputs))])
    others = [other for other in g.body.nodes if other is not node]

    tfg.run_passes(g.module, f"tfg-decompose{{ops={op_type}}}")
    assert node.parent is None
    rule = fusion(op_type, attrs=STATED.get(op_type))
    tfg.run_passes(g.module, [type("Fuse", (RulePass,), {"name": "fuse", "rules": [rule]})()])

    (fused,) = (other for other in g.body.nodes if other not in others)
    assert (fused.op_type, dict(fused.attrs)) == (op_type, before)
    assert [*fused.inputs] == [value.outputs[0] for value in values]
    assert [other.inputs[0] for other in others if other.inputs] == [*fused.outputs]
