"""Writes docs/ops.md from the records of the ops. With --check, fails if it is out of date."""

import ast
import re
import sys
from collections.abc import Container
from pathlib import Path

import tfg_dialect as tfg
from tfg_dialect.exporters.onnx.table import all_rules
from tfg_dialect.ir import traits
from tfg_dialect.ir.signatures import tensorflow_op_def
from tfg_dialect.semantics.ops.core.meanings import MeaningKind, meaning_kind
from tfg_dialect.semantics.ops.core.record_table import all_records
from tfg_dialect.semantics.ops.core.records import OpRecord
from tfg_dialect.semantics.ops.kernel_support.attribute_tests import always
from tfg_dialect.transforms.rewriting.checked_form.rule_files import RULES
from tfg_dialect.transforms.rewriting.stablehlo.table import all_lowerings

ROOT = Path(__file__).resolve().parents[1]
HEAD = """# Ops

The tools read, keep and write any op. This page lists the {count} ops of which they know more, by their family in
`semantics/ops/`. The [interpreter](running.md) runs control flow and calls by itself, so those are not listed.
`scripts/write_op_reference.py` writes the page from the code.

| column | meaning |
|---|---|
| runs by | A [kernel or a decomposition](kernels.md). Some decline rare inputs or attributes, and say so. |
| shape, gradient | Whether the op has such a rule, or gets one from the steps of its decomposition. |
| SMT | Whether the op has an [SMT meaning](adding-an-op.md#the-smt-meaning), with which rules about it can be proved. |
| folds | Which results [fold by default](running.md#what-folds). Some ops fold only with some attributes. |
| StableHLO, ONNX | Whether the op can be [lowered](stablehlo.md) or [exported](onnx.md). Some decline rare types. |

"No floats" means that only integers, booleans and strings fold. "Exact floats" adds the floats that are sure to have
TensorFlow's bits on the inputs at hand. A decomposition folds as far as its steps do.
Of an "uninterpreted" op, a proof knows only that it is an elementwise function of floats.
A "traced" op is gone from the [checked form](stablehlo.md#the-steps).
An op whose inputs are all constants is computed there, and needs no lowering.
"""
COLUMNS = "| op | runs by | shape | gradient | SMT | folds | StableHLO | ONNX |\n|---|---|---|---|---|---|---|---|\n"
EXTRA = "Some of these need the extra `ops`, for {}."


def op_names(family: ast.Module) -> list[str]:
    calls = (node for node in ast.walk(family) if isinstance(node, ast.Call))
    defines = (call for call in calls if getattr(call.func, "id", "") == "define")
    return sorted(ast.literal_eval(name) for call in defines for name in call.args)


def libraries(file: Path) -> set[str]:
    """Those that the family loads, by itself or through a module of kernel support."""
    source = file.read_text()
    helpers = re.findall(r"ops\.kernel_support\.(\w+) import", source)
    texts = [source, *((file.parent / "kernel_support" / f"{name}.py").read_text() for name in helpers)]
    return {name for text in texts for name in re.findall(r'\blibrary\(f?"(\w+)', text)}


def folding(record: OpRecord) -> str:
    op_def, node_class = tensorflow_op_def(record.name), tfg.node_class(record.name)
    has_state = op_def.is_stateful or any(arg.is_ref for arg in op_def.input_arg)
    stays = has_state or node_class.has_trait(traits.HasEffects) or node_class.has_trait(traits.Irreplaceable)
    tests = [test for test in (record.cpu_refuses, record.varies_by_runtime) if test]
    if stays or not (record.kernel or record.decomposition) or any(test is always for test in tests):
        return "no"
    if record.kernel is None:
        return "no" if record.exact is False else "by its steps"
    if record.exact or not may_give_floats(record.name):
        return "all"
    return "exact floats" if record.exact_if else "no floats"


def may_give_floats(name: str) -> bool:
    op_def = tensorflow_op_def(name)
    allowed = {attr.name: attr.allowed_values.list.type or [tfg.DType.FLOAT32] for attr in op_def.attr}
    dtypes = (
        t for arg in op_def.output_arg for t in allowed.get(arg.type_attr or arg.type_list_attr, [arg.type])
    )
    return any(dtype.is_floating or dtype.is_complex for dtype in map(tfg.DType, dtypes))


def meaning(record: OpRecord) -> str:
    kind = meaning_kind(record)
    if kind is MeaningKind.STEPS:
        return "if its steps have one"
    return {MeaningKind.STATED: "yes", MeaningKind.UNINTERPRETED: "uninterpreted", None: ""}[kind]


def lowering(record: OpRecord, converted: Container[str]) -> str:
    node_class = tfg.node_class(record.name)
    if node_class.has_trait(traits.Debugging):
        return "left out"
    if record.name in converted:
        return "yes"
    is_gone = any(map(node_class.has_trait, (traits.Forwards, traits.MeasuresShape, traits.FillsLike)))
    if is_gone or record.name in RULES or node_class.has_trait(traits.Feedable):
        return "traced"
    return "by its steps" if record.decomposition else ""


def row(record: OpRecord) -> str:
    derived = "by its steps" if record.decomposition else ""
    runs_by = "kernel" if record.kernel else "decomposition" if record.decomposition else ""
    rules = ["yes" if rule else derived for rule in (record.shape, record.gradient)]
    exports = [lowering(record, converted) for converted in (all_lowerings(), all_rules())]
    return f"| {' | '.join([record.name, runs_by, *rules, meaning(record), folding(record), *exports])} |\n"


def section(file: Path, records: dict[str, OpRecord]) -> str:
    family = ast.parse(file.read_text())
    summary = (ast.get_docstring(family) or "").split("\n\n")[0]
    if needed := sorted(libraries(file), key=str.lower):
        summary += "\n" + EXTRA.format(", ".join(f"`{name}`" for name in needed))
    rows = "".join(row(records[name]) for name in op_names(family))
    title = file.stem.replace("_", " ").capitalize()
    return f"\n## {title}\n\n{summary}\n\n{COLUMNS}{rows}"


def main() -> None:
    records, page = all_records(), ROOT / "docs" / "ops.md"
    families = sorted((ROOT / "semantics" / "ops").glob("[!_]*.py"))
    text = HEAD.format(count=len(records)) + "".join(section(file, records) for file in families)
    if sys.argv[1:] != ["--check"]:
        page.write_text(text)
    elif page.read_text() != text:
        sys.exit(f"{page} is out of date; run {sys.argv[0]}")


if __name__ == "__main__":
    main()
