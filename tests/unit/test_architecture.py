"""Rules of the source tree that no type checker or import linter sees."""

import ast
import inspect

import pytest
from support.commands import ROOT

from tfg_dialect.ir.signatures import tensorflow_op_names
from tfg_dialect.transforms.infrastructure.registry import PASSES

LAYERS = ["tfg_dialect", "importers", "exporters", "semantics", "transforms", "tools"]
SOURCES = {
    path.relative_to(ROOT).as_posix(): ast.parse(path.read_text())
    for layer in LAYERS
    for path in sorted((ROOT / layer).rglob("*.py"))
}
OP_NAMES = frozenset(tensorflow_op_names())
HELPER_FOLDERS = {"infrastructure", "proving", "rewriting", "rules"}

# Code that rewrites one particular op has to recognize it. That is a pattern, not a fact of the op.
PATTERNS = {
    "transforms/rules/terms.py": {"Add", "AddV2"},
    "tfg_dialect/ir/marks.py": {"_XlaCompile"},  # An attribute that has the name of an op.
    "tfg_dialect/stablehlo/attributes.py": {"FFT", "IFFT", "IRFFT", "RFFT"},  # StableHLO's words, not ops.
    "tfg_dialect/stablehlo/contractions.py": {"IRFFT", "RFFT"},
    "exporters/onnx/affine_forms.py": {"Slice", "Split"},  # These three name ONNX's ops.
    "exporters/onnx/movement.py": {"Reshape", "Squeeze"},
    "exporters/onnx/values.py": {
        "Add", "Equal", "Greater", "Less", "Max", "Min", "Mul", "Multinomial", "Neg", "RandomUniform", "Sub", "Where",
    },
    "exporters/onnx/loop_analysis.py": {"TensorListSetItem", "TensorListStack"},
    "exporters/onnx/regions.py": {"TensorListPushBack"},
    "semantics/analysis/item_shapes.py": {"TensorListFromTensor"},
    "semantics/running/checking/rounding.py": {"Sigmoid"},
    "transforms/cutting/tensor_list_const.py": {"EmptyTensorList"},
    "transforms/folding/fold_weights.py": {"Einsum", "Mul", "RealDiv", "Sub"},
    "transforms/rewriting/channels.py": {"BatchToSpaceND", "Reshape", "Squeeze"},
    "transforms/convolutions/grouped_to_depthwise.py": {"Conv2D"},
    "transforms/rewriting/batch_size/resizing.py": {"Reshape"},
    "transforms/rewriting/batch_size/tracking.py": {"Reshape", "TensorArrayScatterV2", "TensorArrayScatterV3"},
    "transforms/rewriting/grouped_convolutions.py": {
        "Conv2D", "FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3", "Squeeze",
    },
    "transforms/rewriting/block_margins.py": {"Add", "AddV2", "ConcatV2", "Pack", "Reshape", "StridedSlice"},
    "transforms/rewriting/dilations.py": {
        "BatchToSpace", "BatchToSpaceND", "Conv2D", "Conv3D", "DepthwiseConv2dNative", "ExpandDims", "SpaceToBatch",
        "SpaceToBatchND", "Squeeze",
    },
    "transforms/rewriting/precision/channel_axes.py": {
        "ExpandDims", "Gather", "GatherV2", "Reshape", "Squeeze", "Transpose",
    },
    "transforms/rewriting/precision/widening.py": {"Cast"},
    "transforms/rewriting/precision/widening_plan.py": {"Cast"},
    "transforms/rewriting/stale_shapes.py": {"Reshape"},
    "transforms/rewriting/unrolling/tensor_arrays.py": {
        "TensorArrayConcatV3", "TensorArrayGatherV3", "TensorArrayReadV3", "TensorArrayScatterV3",
        "TensorArraySizeV3", "TensorArrayV3", "TensorArrayWriteV3",
    },
    "transforms/rewriting/unrolling/tensor_lists.py": {
        "EmptyTensorList", "TensorListConcat", "TensorListConcatV2", "TensorListFromTensor", "TensorListGather",
        "TensorListGetItem", "TensorListLength", "TensorListPopBack", "TensorListPushBack", "TensorListReserve",
        "TensorListSetItem", "TensorListStack",
    },
    "transforms/rewriting/checked_form/emitting.py": {"Squeeze"},
    "transforms/rewriting/checked_form/gradient_sums.py": {"BroadcastGradientArgs", "Reshape", "Sum"},
    "transforms/rewriting/composites/activations.py": {"Abs", "ClipByValue", "Maximum", "Minimum", "Relu", "Relu6"},
    "transforms/rewriting/composites/expansion.py": {
        "Add", "AddV2", "BiasAdd", "Identity", "Mul", "Neg", "Pow", "RealDiv", "Square", "SquaredDifference",
        "StopGradient", "Sub",
    },
    "transforms/rewriting/composites/norms.py": {
        "Maximum", "Mean", "RealDiv", "Reciprocal", "Reshape", "Rsqrt", "Sqrt",
    },
    "transforms/rewriting/folding/evaluation.py": {"Cast", "Dequantize"},
    "transforms/rewriting/folding/folder.py": {"Reshape"},
    "transforms/rewriting/layout/building.py": {"Pack"},
    "transforms/rewriting/layout/followers.py": {
        "BatchToSpaceND", "ExpandDims", "Rank", "Reshape", "Shape", "Size", "SpaceToBatchND", "Squeeze", "StridedSlice",
    },
    "transforms/rewriting/layout/reshapes.py": {"MatMul", "_FusedMatMul"},
    "transforms/rewriting/layout/transposes.py": {"Transpose"},
    "semantics/analysis/restoring.py": {"Reshape"},
    "transforms/rewriting/freezing/handles_to_values.py": {
        "DisableCopyOnRead", "IsVariableInitialized", "ReadVariableOp", "ResourceGather", "ResourceGatherNd",
        "VarIsInitializedOp", "VariableShape", "_ReadVariablesOp",
    },
    "transforms/rewriting/freezing/updates.py": {"AssignAdd", "AssignSub"},
    "transforms/simplify/remapper.py": {"LeakyRelu", "MatMul"},
    "transforms/simplify/remove_dropout.py": {
        "Add", "AddV2", "Floor", "Greater", "GreaterEqual", "Less", "LessEqual", "Mul", "Shape", "Sub",
    },
    "transforms/simplify/simplify_arithmetic.py": {"Erfc", "Mul"},
}  # fmt: skip


def is_record(path):
    """The table of facts, the families of ops and of their ONNX rules, and the classes of the ops with regions."""
    is_family = path.rpartition("/")[0] in ("semantics/ops", "exporters/onnx/rules")
    return is_family or path in ("tfg_dialect/ir/op_facts.py", "tfg_dialect/ir/regions.py")


def op_names_in(nodes):
    strings = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    return {string for string in strings if string in OP_NAMES}


def is_op_name(node):
    return getattr(node, "attr", getattr(node, "id", "")) in ("op_type", "op_name", "op")


def scattered_facts(tree):
    """The op names that stand in a collection or a comparison, and each test of a part of an op's name."""
    exported = [
        n.value for n in tree.body if isinstance(n, ast.Assign) and ast.unparse(n.targets[0]) == "__all__"
    ]
    found = set()
    for node in ast.walk(tree):
        match node:
            case ast.Set(elts=items) | ast.Dict(keys=items):
                found |= op_names_in(items)
            case ast.Tuple(elts=items) | ast.List(elts=items) if node not in exported:
                found |= op_names_in(items) if len(op_names_in(items)) > 1 else set()
            case ast.Compare(
                left=ast.Constant(value=str(part)), ops=[ast.In() | ast.NotIn()], comparators=[name]
            ) if is_op_name(name):
                found.add(f"{part!r} in an op's name")
            case ast.Compare(left=left, comparators=others):
                found |= op_names_in([left, *others])
                if is_op_name(left):
                    found |= op_names_in(part for other in others for part in ast.walk(other))
            case ast.MatchValue(value=value):
                found |= op_names_in([value])
            case ast.Call(func=ast.Attribute(value=ast.Constant(value=str(text)), attr="split")):
                found |= OP_NAMES.intersection(text.split())
            case ast.Call(func=ast.Attribute(value=name, attr="startswith" | "endswith"), args=[affix]) if (
                is_op_name(name)
                and any(isinstance(n, ast.Constant) and n.value[:1].isupper() for n in ast.walk(affix))
            ):
                found.add(ast.unparse(node))
    return found


def test_what_is_known_of_an_op_stands_in_its_record():
    found = {path: scattered_facts(tree) for path, tree in SOURCES.items() if not is_record(path)}
    assert {path: names for path, names in found.items() if names} == PATTERNS


@pytest.mark.parametrize(
    "source",
    [
        'PASS_THROUGH = frozenset({"Identity"})',
        'ROUNDING = ("Floor", "Ceil")',
        'FILLS = {"ZerosLike": 0}',
        'SIZED = "Fill Tile".split()',
        'node.op_type == "Identity"',
        'node.op_type in ["Identity"]',
        '"Conv" in node.op_type',
        'node.op_type.startswith("Ref")',
        'match node.op_type:\n case "Neg": pass',
    ],
)
def test_each_way_to_scatter_a_fact_is_seen(source):
    assert scattered_facts(ast.parse(source))


@pytest.mark.parametrize("name", PASSES)
def test_a_built_in_pass_states_its_forms_and_is_not_wrapped(name):
    pass_class = PASSES[name]()
    assert pass_class.name == name
    assert "forms" in vars(pass_class)
    assert inspect.unwrap(pass_class.run) is pass_class.run


def test_a_family_holds_only_passes():
    in_families = {
        path
        for path in SOURCES
        if path.startswith("transforms/")
        and path.split("/")[1] not in HELPER_FOLDERS
        and not path.endswith("__init__.py")
    }
    of_passes = {
        load().__module__.removeprefix("tfg_dialect.").replace(".", "/") + ".py" for load in PASSES.values()
    }
    assert in_families == of_passes
