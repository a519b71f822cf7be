"""The `tfg-opt` command."""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.universe import Universe
from xdsl.utils.exceptions import DiagnosticException, ShrinkException
from xdsl.xdsl_opt_main import xDSLOptMain

from tfg_dialect.api.formats import FORMATS, MLIR, ONNX, ONNX_TEXT, format_of
from tfg_dialect.api.loading import InputFile, decode, read_input, read_op_lists, use_checkpoint
from tfg_dialect.api.pipeline import check_passes, find_pass, parse_passes, run_pipeline
from tfg_dialect.api.plugins import PLUGIN_PASSES
from tfg_dialect.api.saving import write
from tfg_dialect.api.verifying import verify
from tfg_dialect.dialect import new_context
from tfg_dialect.errors import LOG, ResultChanged, TfgError, TfgSyntaxError, within
from tfg_dialect.exporters.files import Chunk
from tfg_dialect.formats import Format
from tfg_dialect.importers.files import check_content
from tfg_dialect.model.keys import report_lost_keys
from tfg_dialect.proto.schemas import GraphDef, SavedModel
from tfg_dialect.tools.array_files import (
    add_array_arguments,
    input_files,
    read_assets,
    read_inputs,
    save_inputs,
)
from tfg_dialect.tools.command import (
    add_input_arguments,
    check_format,
    file_name,
    load_plugins,
    run_command,
    selection_of,
)
from tfg_dialect.tools.deferred_imports import import_numpy, import_onnx_ir_quickly, keep_numpy_small
from tfg_dialect.tools.inherited_flags import move_to_group
from tfg_dialect.tools.output import output_path, protect_inputs, stream_output
from tfg_dialect.tools.progress import Progress
from tfg_dialect.tools.upstream_flags import with_pass_flags_as_pipeline
from tfg_dialect.tools.watching import add_watching_arguments, watching

if TYPE_CHECKING:
    from tfg_dialect.api.onnx_export import OnnxExport

__all__ = ["main"]

_SEPARATOR = b"// -----"
_DESCRIPTION = """\
Reads a TensorFlow graph or SavedModel, runs passes on it, and writes it back
or exports it to ONNX or StableHLO. It does not need TensorFlow."""
_EPILOG = """\
formats:
  read and written   mlir (TFG text), pb, pbtxt, saved-model, saved-model-text,
                     meta, meta-text, function, function-text, library,
                     library-text, stablehlo
  only written       onnx, onnx-text, summary, dot, html
  A plugin that is given with --load can add others.

examples:
  List a model's inputs, outputs and ops:
    tfg-opt model/ -t summary
  Freeze and shrink it, and check that its results are unchanged:
    tfg-opt model/ -p tfg-freeze,tfg-optimize --check -o model.pb
  Export it to ONNX:
    tfg-opt model/ -o model.onnx"""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    arguments = with_pass_flags_as_pipeline(sys.argv[1:] if arguments is None else arguments)
    run_command("tfg-opt", lambda: TfgOpt(_DESCRIPTION, arguments).run())


class TfgOpt(xDSLOptMain):
    """xDSL's driver, with TensorFlow's formats, an interface, and output that is written only on success."""

    version_format = "tfg-opt on xdsl {xdsl_version}"
    _exported: ModuleOp | None = None

    def register_all_dialects(self) -> None:
        self.ctx = new_context(self._universe.all_dialects)

    def register_all_passes(self) -> None:
        self.available_passes = dict(self._universe.all_passes)

    @cached_property
    def _universe(self) -> Universe:
        """Finding it reads the metadata of every installed package."""
        return Universe.get_multiverse()

    def register_all_frontends(self) -> None:
        self.available_frontends = dict.fromkeys(FORMATS)  # pyright: ignore[reportAttributeAccessIssue]

    def register_all_targets(self) -> None:
        self.available_targets = dict.fromkeys(FORMATS)  # pyright: ignore[reportAttributeAccessIssue]

    def register_all_arguments(self, arg_parser: argparse.ArgumentParser) -> None:
        self._arg_parser = arg_parser
        arg_parser.prog = "tfg-opt"
        arg_parser.usage = "%(prog)s [INPUT] [-p PASS,PASS{option=value}] [-o OUTPUT] [options]"
        arg_parser.epilog, arg_parser.formatter_class = _EPILOG, argparse.RawDescriptionHelpFormatter
        super().register_all_arguments(arg_parser)
        for action in arg_parser._actions:  # noqa: SLF001 (argparse has no other way to list them)
            if action.dest in ("input_file", "output_file"):
                action.type, action.metavar = file_name, "OUTPUT" if action.option_strings else "INPUT"

        def group(title: str, *inherited: str) -> Any:
            added = arg_parser.add_argument_group(title)
            move_to_group(arg_parser, added, *inherited)
            return added

        group("input and output", "input_file", "output_file", "frontend", "target")
        _defer_format_checks(arg_parser)
        passes = group("passes", "passes")
        passes.add_argument("--list-passes", action="store_true", help="list the TFG passes and exit")
        passes.add_argument("--help-pass", metavar="PASS", help="describe a pass and its options, and exit")
        add_input_arguments(arg_parser)
        _add_export_arguments(group("exporting to ONNX and StableHLO"))
        _add_checking_arguments(group("checking that passes preserve results"))
        add_watching_arguments(group("watching a pipeline, on standard error", "time_passes"))
        group(
            "reading and writing TFG text",
            "print_op_generic",
            "print_no_properties",
            "print_debuginfo",
            "syntax_highlight",
            "allow_unregistered_dialect",
            "no_implicit_module",
        ).add_argument(
            "--elide-constants",
            type=int,
            metavar="N",
            help="omit the values of constants with more than N elements; such text cannot be exported",
        )
        group(
            "testing passes, as with xdsl-opt",
            "split_input_file",
            "verify_diagnostics",
            "parsing_diagnostics",
            "print_between_passes",
            "disable_verify",
            "shrink",
            "version",
        )

    def setup_pipeline(self) -> None:
        args = self.args
        if args.passes or args.check or args.load:
            import_numpy()
        load_plugins(args)
        check_format(self._arg_parser, args.input_format)
        try:
            self._passes = parse_passes(args.passes)
            if args.help_pass is not None:
                self._described = find_pass(args.help_pass)
        except TfgError as error:
            self._arg_parser.error(str(error))
        self._output = output_path(args.output_file or "-")
        target = self._output_format()
        is_one_file = self._output is not None and not args.split_input_file
        self._validate_output_flags(target, is_one_file)
        is_export = bool(target.lowering) or target in (ONNX, ONNX_TEXT)
        if is_export:
            import_numpy()
        elif "numpy" not in sys.modules:
            keep_numpy_small()
        if target.lowering:
            option = "{weights-as-arguments=true}" if args.weights_as_arguments else ""
            self._passes += parse_passes(target.lowering + option)
        self._onnx = self._onnx_export() if target in (ONNX, ONNX_TEXT) else None
        if self._onnx is not None:
            self._passes.append(self._onnx)
        elif args.opset is not None or args.channels_first:
            self._arg_parser.error("--opset and --channels-first apply to ONNX only")
        self._validate_checking_flags()
        self._summaries: list[str] = []
        self._target = target
        self._writes_at_once = is_one_file and (target.file_writer is not None or is_export)

    def _output_format(self) -> Format:
        name = self.args.output_format
        check_format(self._arg_parser, name, "-t/--target")
        target = FORMATS[name]
        if isinstance(name, _Unchosen) and self._output is not None:
            target = format_of(str(self.args.output_file)) or (None if self._output.suffix else MLIR)
        if target is None:
            self._arg_parser.error(f"the name '{self._output}' does not tell the format; give one with -t")
        try:
            target.checked_writer()
        except TfgError as error:
            self._arg_parser.error(str(error))
        return target

    def _validate_output_flags(self, target: Format, is_one_file: bool) -> None:
        args = self.args
        if args.elide_constants is not None and (target != MLIR or args.elide_constants < 0):
            self._arg_parser.error("--elide-constants must be 0 or more, and applies to TFG text only")
        if target.message_class is SavedModel and self._output is None:
            self._arg_parser.error("a SavedModel is a folder; name it with -o")
        if args.split_input_file and (not target.is_text or target.message_class is SavedModel):
            self._arg_parser.error("--split-input-file needs a text format as output")
        if args.weights_as_arguments and not (target.lowering and is_one_file):
            self._arg_parser.error("--weights-as-arguments needs -t stablehlo, and a file given with -o")

    def _validate_checking_flags(self) -> None:
        args = self.args
        options = [
            args.input,
            args.asset and self._onnx is None,
            args.seed,
            args.tolerance is not None,
            args.strict,
            args.save_inputs,
        ]
        if not args.check and any(options):
            self._arg_parser.error(
                "--strict, --input, --asset, --seed, --tolerance and --save-inputs apply to --check only"
            )
        if args.save_inputs and Path(args.save_inputs).suffix != ".npz":
            self._arg_parser.error("--save-inputs takes the name of a .npz file")
        if args.tolerance is not None and not args.tolerance >= 0:
            self._arg_parser.error("--tolerance must be 0 or more")

    def _onnx_export(self) -> OnnxExport:
        from tfg_dialect.api.onnx_export import onnx_export  # Most runs need not load it.

        names = [name.strip() for listed in self.args.channels_first or () for name in listed.split(",")]
        try:
            export = onnx_export(self.args.opset, names, self.args.asset)
        except TfgError as error:
            self._arg_parser.error(str(error))
        import_onnx_ir_quickly()
        return export

    def run(self) -> int:  # pyright: ignore[reportIncompatibleMethodOverride]
        args = self.args
        if args.list_passes or args.help_pass is not None:
            print(self._help_on_passes())
            return 0
        try:
            parts = [part for result in self._results() for part in ([_SEPARATOR + b"\n"], result)][1:]
        except ShrinkException:
            print("Success, can shrink")
            return 0
        chunks = filter(None, chain.from_iterable(parts))
        first = next(chunks, b"")
        if first or not (args.verify_diagnostics or args.parsing_diagnostics or self._writes_at_once):
            stream_output(self._output, chain([first], chunks))
        if self._exported is not None and self._target.message_class is GraphDef:
            report_lost_keys(self._exported)
        for summary in self._summaries:
            LOG.info("check: %s", summary)
        return 1 if args.shrink else 0

    def _help_on_passes(self) -> str:
        from tfg_dialect.tools.pass_help import describe_pass, list_passes  # Most runs need not load it.

        if not self.args.list_passes:
            return describe_pass(self._described)
        own = {name: load for name, load in self.available_passes.items() if name.startswith("tfg-")}
        return list_passes(own | PLUGIN_PASSES)

    def _results(self) -> Iterator[Iterable[Chunk]]:
        args, op_defs = self.args, read_op_lists(self.args.op_list)
        if args.input_file in (None, "-"):
            name, file = "stdin", InputFile(sys.stdin.buffer.read(), FORMATS[args.input_format or "mlir"])
            if file.format.is_built_in:
                with within(name):
                    check_content(file.content, name)
        else:
            name, file = args.input_file, read_input(Path(args.input_file), args.input_format)
            if self._drops_content():
                protect_inputs(self._output, name)
        content, source, folder, weights = file
        if args.split_input_file and not source.is_text:
            raise TfgError(f"{name}: --split-input-file needs a text format as input")
        lines_before = 0
        for chunk in content.split(_SEPARATOR) if args.split_input_file else [content]:
            try:
                padded = b"\n" * lines_before + chunk if lines_before else chunk
                module = decode(
                    padded,
                    source,
                    name,
                    tags=args.tags,
                    op_defs=op_defs,
                    folder=folder,
                    weights=weights,
                    selection=replace(selection_of(args), keeps_support=self._target.holds_model),
                    context=self.ctx,
                    implicit_module=not args.no_implicit_module,
                    verify_text=not args.disable_verify,
                )
                use_checkpoint(module, args.checkpoint, Path(name))
                with within(name):
                    self._transform(module)
                yield self._export(module)
            except DiagnosticException as error:
                if not (
                    args.parsing_diagnostics if isinstance(error, TfgSyntaxError) else args.verify_diagnostics
                ):
                    raise
                print(error)
            lines_before += chunk.count(b"\n") if args.split_input_file else 0

    def _drops_content(self) -> bool:
        args = self.args
        is_view = self._target.message_class is None and self._target != MLIR
        return (
            is_view or args.elide_constants is not None or args.parsing_diagnostics or args.verify_diagnostics
        )

    def _transform(self, module: ModuleOp) -> None:
        self._started = time.perf_counter()
        with (
            Progress(module, self._passes) as self._progress,
            watching(self.args, module, self._text) as self._watcher,
        ):
            if self.args.check:
                self._check(module)
            else:
                run_pipeline(module, self._passes, self._between_passes, self.ctx)

    def _export(self, module: ModuleOp) -> Iterable[Chunk]:
        """A folder, or a file that may have another beside it, is written at once and leaves nothing more to write."""
        with within(self._output or "standard output"):
            if self._onnx is not None:
                if not self._writes_at_once or self._output is None:
                    return self._onnx.chunks(self._target.is_text)
                self._onnx.write(self._output, self._target.is_text)
                return []
            if self._writes_at_once and self._output is not None:
                if self._target.lowering:
                    _protect_from_values(module, self._output, input_files(self.args))
                write(module, self._output, self._target)
                return []
            if self._target == MLIR:
                return MLIR.encode(module, **self._text_options())
            self._exported = module
            return self._target.encode(module)

    def _check(self, module: ModuleOp) -> None:
        args = self.args
        protect_inputs(Path(args.save_inputs) if args.save_inputs else None, *input_files(args))
        assets, paths = read_assets(args.asset)
        try:
            report = check_passes(
                module,
                self._passes,
                read_inputs(args.input) | paths,
                seed=args.seed,
                tolerance=args.tolerance,
                strict=args.strict,
                assets=assets,
                between=self._between_passes,
                context=self.ctx,
            )
        except ResultChanged as error:
            if error.inputs:
                error.args = (f"{error}\n  {save_inputs(error.inputs, args.save_inputs)}",)
            raise
        self._summaries.append(report.summary())

    def _between_passes(
        self, previous: ModulePass | None, module: ModuleOp, following: ModulePass | None
    ) -> None:
        if previous is not None:
            if self.args.time_passes:
                print(
                    f"Pass {previous.name} took {time.perf_counter() - self._started:.3f} seconds",
                    file=sys.stderr,
                )
            self._watcher.after(previous.name)
            if not self.args.disable_verify:
                with within(f"after {previous.name}"):
                    verify(module)
            if self.args.print_between_passes and following is not None:
                print(f"IR after {previous.name}:\n{self._text(module)}")
        self._progress.step(following)
        self._started = time.perf_counter()

    def _text(self, module: ModuleOp) -> str:
        from tfg_dialect.syntax.printer import module_text  # Most runs write no text.

        return module_text(module, **self._text_options())

    def _text_options(self) -> dict[str, Any]:
        args = self.args
        return {
            "elide_above": args.elide_constants,
            "highlight": args.syntax_highlight,
            "print_generic_format": args.print_op_generic,
            "print_debuginfo": args.print_debuginfo,
            "print_properties_as_attributes": args.print_no_properties,
        }


def _defer_format_checks(parser: argparse.ArgumentParser) -> None:
    """xDSL's driver checks `-f` and `-t` before plugins are loaded, so their values get names that it ignores."""
    renamed = {"frontend": "input_format", "target": "output_format"}
    for action in parser._actions:  # noqa: SLF001 (argparse has no other way to list them)
        if action.dest in renamed:
            action.dest, action.type, action.choices, action.metavar = (
                renamed[action.dest],
                None,
                None,
                "FORMAT",
            )
    parser.set_defaults(frontend=None, target="mlir", output_format=_Unchosen("mlir"))


def _add_export_arguments(group: Any) -> None:
    group.add_argument(
        "--opset", type=int, metavar="N", help="the ONNX opset version, from 14 to 23 (default: 20)"
    )
    group.add_argument(
        "--channels-first",
        action="append",
        metavar="NAME,...",
        help="make these ONNX inputs take NCHW instead of NHWC; `all` means every input of rank 4 or 5",
    )
    group.add_argument(
        "--weights-as-arguments",
        action="store_true",
        help="with -t stablehlo, make the weights arguments and write them to a .npz file beside the output",
    )


def _add_checking_arguments(group: Any) -> None:
    group.add_argument(
        "--check",
        action="store_true",
        help="run the graph before and after each pass, and fail if a result changes",
    )
    group.add_argument(
        "--strict",
        action="store_true",
        help="also try edge values such as NaN and empty tensors, and fail if anything could not be checked",
    )
    add_array_arguments(group)
    group.add_argument(
        "--save-inputs", metavar="FILE", help="if a result changes, write the inputs to this .npz file"
    )
    group.add_argument(
        "--tolerance",
        type=float,
        metavar="X",
        help="the relative error allowed in floats; 0 requires equal values (default: 1e-4 for float32)",
    )


def _protect_from_values(module: ModuleOp, output: Path, inputs: Sequence[str | Path]) -> None:
    from tfg_dialect.exporters.stablehlo import values_path  # Most runs need not load these.
    from tfg_dialect.stablehlo.text import argument_values

    protect_inputs(values_path(output) if argument_values(module) else None, *inputs)


class _Unchosen(str):
    """The default of `-t`, which gives way to the output's name."""
