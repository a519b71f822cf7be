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

tfg-opt can read, keep and write a node of any op. To run, fold or export the node, it needs a
[record](concepts.md#op-records) of the op. Use this page to look up what it can do with each of the {count} ops that
have one. The [interpreter](running.md) also runs control flow and calls, which are not listed here.

The ops are grouped by their files in `semantics/ops/`. `scripts/write_op_reference.py` generates this page from that
code. An empty cell means "no".

| column | meaning |
|---|---|
| runs by | Whether the interpreter runs the op with a [kernel or a decomposition](kernels.md). |
| shape, gradient | Whether the op's shapes can be inferred, and whether it can be differentiated. |
| SMT | Whether the op has an [SMT meaning](adding-an-op.md#the-smt-meaning), which proofs of rules need. |
| folds | Which of the op's results constant folding [folds by default](running.md#what-folds). |
| StableHLO, ONNX | Whether the op can be exported to [StableHLO](stablehlo.md), and to [ONNX](onnx.md). |

| entry | meaning |
|---|---|
| by its steps | The op is decomposed into other ops, its steps, and the answer is the same as for those. |
| uninterpreted | A proof knows only that the op is some elementwise function of floats. |
| all | Results of every type are folded. |
| no floats | Only integer, boolean and string results are folded. |
| exact floats | Floats are folded too, for inputs on which they are certain to equal TensorFlow's bit for bit. |
| traced | The op disappears when the [checked form](stablehlo.md#the-steps) is made, before the export. |
| left out | The op only prints or asserts, and the export drops it. |

An entry describes the usual case. A kernel or an export may reject rare inputs, types or attributes, with an error that
says so, and some ops are folded only with certain attributes. A node that can run and has only constant inputs is
computed when the checked form is made, so it can be exported even if its cell is empty.
"""
COLUMNS = "| op | runs by | shape | gradient | SMT | folds | StableHLO | ONNX |\n|---|---|---|---|---|---|---|---|\n"
EXTRA = "To run some of these ops, install the extra `ops`, which provides {}."
ACRONYMS = {"ctc", "wav", "xla"}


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
    return any(dtype.is_inexact for dtype in map(tfg.DType, dtypes))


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
        summary += "\n" + EXTRA.format(" and ".join(f"`{name}`" for name in needed))
    rows = "".join(row(records[name]) for name in op_names(family))
    title = " ".join(word.upper() if word in ACRONYMS else word for word in file.stem.split("_"))
    title = title[0].upper() + title[1:]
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
