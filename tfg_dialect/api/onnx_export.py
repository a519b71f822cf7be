"""The steps from any graph to an ONNX file."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.api.inner_names import InnerNames
from tfg_dialect.api.pipeline import run_passes
from tfg_dialect.dtypes import DType
from tfg_dialect.errors import LOG, TfgError
from tfg_dialect.exporters.files import Chunk, write_file
from tfg_dialect.exporters.onnx.files import OnnxFile
from tfg_dialect.exporters.onnx.function import convert_main
from tfg_dialect.exporters.onnx.rules.composites import composites_in
from tfg_dialect.exporters.onnx.schemas import DEFAULT_OPSET, OPSETS, onnx_library
from tfg_dialect.exporters.onnx.table import all_rules, has_rule_for_lists
from tfg_dialect.forms.checked_form import lowered_main, main_function
from tfg_dialect.forms.cuts import ways_to_cut
from tfg_dialect.forms.obstacles import Obstacles
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.revision import revision_of
from tfg_dialect.ir.traits import StatesQuantization
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.running.onnx_runtime import OnnxProgram
from tfg_dialect.transforms.backends.to_checked_form import ToCheckedForm, decompose_all_but
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_every_block, run_step
from tfg_dialect.transforms.layout.layout import Layout
from tfg_dialect.transforms.rewriting.checked_form.conversion import replace_content
from tfg_dialect.transforms.rewriting.checked_form.dilations import fuse_dilations
from tfg_dialect.transforms.rewriting.checked_form.gradient_sums import keep_summed_axes
from tfg_dialect.transforms.simplify.fuse_composites import FuseComposites

__all__ = ["OnnxExport", "export_copy", "onnx_export"]


@dataclass(frozen=True)
class OnnxExport(TfgPass):
    """The last step of a pipeline. It leaves the checked form that it has converted, and keeps the `file`."""

    name = "the export to ONNX"
    forms = ~Form.PLAIN

    opset: int = DEFAULT_OPSET
    channels_first: tuple[str, ...] = ()
    assets: tuple[str, ...] = ()
    _files: list[OnnxFile] = field(default_factory=list, init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.opset not in OPSETS:
            raise TfgError(f"the opset must be from {OPSETS[0]} to {OPSETS[-1]}, not {self.opset}")

    @property
    def file(self) -> OnnxFile:
        return self._files[0]

    def chunks(self, is_text: bool) -> Sequence[Chunk]:
        return [self.file.text().encode()] if is_text else self.file.chunks()

    def write(self, path: Path, is_text: bool) -> None:
        if is_text:
            write_file(path, *self.chunks(is_text))
        elif data := self.file.write(path):
            LOG.info("%s has the weights, and must stay beside the model", data)

    def run(self, module: ModuleOp) -> bool:
        onnx_library("onnx_ir")  # A missing extra is named before any work is done.
        if lowered_main(module) is not None:
            raise TfgError("the module is lowered to StableHLO; export the graph that it was made from")
        names = InnerNames(module)
        edit_every_block(module, keep_summed_axes, generic=False)
        function, obstacles = self._checked_form(module)
        replace_content(module, function)
        revision_of(module).note_edit()
        if not obstacles:
            edit_every_block(module, fuse_dilations, generic=False)
            run_step(FuseComposites(ops=composites_in(self.opset)), module)
        decompose_all_but(
            _kept_whole(module, self.opset), module, obstacles, keep_lists=True, unfolded=StatesQuantization
        )
        nodes = nested_nodes(main_function(module))
        is_permuted = not obstacles and all(node.regions or node.op_type in all_rules() for node in nodes)
        if is_permuted:
            run_step(Layout(to="NCHW", inputs=self.channels_first), module)
        model = convert_main(module, self.opset, obstacles)
        if obstacles:
            cuts = ways_to_cut(main_function(module), obstacles, names.has, is_permuted=is_permuted)
            obstacles.refuse("the graph has no ONNX form", cuts)
        self._files[:] = [OnnxFile(model)]
        return True

    def _checked_form(self, module: ModuleOp) -> tuple[FuncOp, Obstacles]:
        """Loops run fastest on lists. But a loop's gradient nests lists and adds them up, which takes tensors."""

        def attempt(*, keep_lists: bool) -> tuple[FuncOp, Obstacles]:
            conversion, obstacles = ToCheckedForm(keep_lists=keep_lists, assets=self.assets), Obstacles()
            return conversion.convert(module, obstacles, StatesQuantization), obstacles

        with_lists = attempt(keep_lists=True)
        if not _is_stuck_on_lists(*with_lists):
            return with_lists
        with_tensors = attempt(keep_lists=False)
        return with_lists if _is_stuck_on_lists(*with_tensors) else with_tensors

    def runtime(self) -> tuple[str, Callable[[Sequence[Any]], Sequence[Any]]]:
        """For the check: the name of what runs the file, and a function from its inputs to its outputs."""
        if self.file.exchanges_bfloat16:
            raise Unsupported("ONNX Runtime's Python interface does not support bfloat16 inputs or outputs")
        with TemporaryDirectory() as folder:
            if self.file.needs_data_file:
                self.file.write(Path(folder, "model.onnx"))
            model = Path(folder, "model.onnx") if self.file.needs_data_file else self.file.content()
            program = OnnxProgram(model, keeps_floats=True)
        return "ONNX Runtime", lambda values: program.run(
            dict(zip(self.file.input_names, values, strict=True))
        )


def onnx_export(
    opset: int | None = None, channels_first: str | Iterable[str] = (), assets: Iterable[str] = ()
) -> OnnxExport:
    names = channels_first.split(",") if isinstance(channels_first, str) else channels_first
    return OnnxExport(DEFAULT_OPSET if opset is None else opset, (*names,), (*assets,))


def export_copy(module: ModuleOp, **options: Any) -> OnnxExport:
    """Runs the export on a copy of `module`. The `options` are those of `onnx_export`."""
    run_passes(module.clone(), [export := onnx_export(**options)])
    return export


def _is_stuck_on_lists(function: FuncOp, obstacles: Obstacles) -> bool:
    users = [n for n in nested_nodes(function) if not n.regions and DType.VARIANT in map(dtype_of, n.inputs)]
    return any(node.node_name in obstacles.nodes or not has_rule_for_lists(node.op_type) for node in users)


def _kept_whole(module: ModuleOp, opset: int) -> set[str]:
    """The ops that have a rule. A composite that the opset or the runtime lacks is spelled out again."""
    composites = {*composites_in(OPSETS[-1])}
    nodes = (node for node in nested_nodes(module) if node.op_type in composites)
    in_float64 = {node.op_type for node in nodes if dtype_of(node.results[0]) == DType.FLOAT64}
    return {*all_rules()} - composites.difference(composites_in(opset)) - in_float64
