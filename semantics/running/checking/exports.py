"""Compares the checked form, and what it is lowered to, with the graph that it was made from."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

import numpy as np
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Attribute

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.errors import ResultChanged, TfgError
from tfg_dialect.forms.checked_form import (
    INITIAL_VALUE,
    TENSOR,
    VARIABLE,
    is_checked_form,
    lowered_main,
    main_function,
    parameter_attributes,
    permutation_of,
)
from tfg_dialect.forms.plain_form import Form, forms_of
from tfg_dialect.ir.attributes import ShapeAttr, text_of
from tfg_dialect.ir.attributes import Version as GraphVersion
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.lookup import CURRENT_PRODUCER
from tfg_dialect.ir.ops import GraphOp
from tfg_dialect.ir.stock_attributes import adopt_attribute
from tfg_dialect.ir.tensor import Array, TensorAttr
from tfg_dialect.ir.types import dtype_of, fits, shape_of
from tfg_dialect.model.interface import EntryPoint, Interface, Port, Role, set_interface
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.running.checking.changes import Comparer
from tfg_dialect.semantics.running.checking.report import CheckReport
from tfg_dialect.semantics.running.checking.rounding import noisy_results
from tfg_dialect.semantics.running.checking.trials import Result, Trial
from tfg_dialect.semantics.running.checking.version import Version
from tfg_dialect.semantics.running.interpreter import Interpreter
from tfg_dialect.semantics.running.onnx_runtime import OnnxRuntimeError
from tfg_dialect.semantics.running.xla_runtime import XlaError, XlaProgram
from tfg_dialect.stablehlo.text import module_pieces

__all__ = ["Export", "ExportCheck", "can_be_wrapped", "exported_entries", "graph_around_main"]

_Attributes = Mapping[str, Attribute]
_Runner = Callable[[Sequence[Array]], Sequence[Any]]


@runtime_checkable
class Export(Protocol):
    """A pass that makes a file of the checked form which it leaves."""

    def runtime(self) -> tuple[str, _Runner]:
        """The name of what runs that file, and a function from its inputs to its outputs."""
        ...


def can_be_wrapped(module: ModuleOp) -> bool:
    """Whether the module is a checked form whose arguments the check can make."""
    if not is_checked_form(module):
        return False
    dtypes = [dtype_of(argument.type) for argument in main_function(module).arguments]
    return all(dtype is not None and (dtype.is_numeric or dtype == DType.STRING) for dtype in dtypes)


def graph_around_main(module: ModuleOp) -> ModuleOp:
    """A copy with a graph that calls the main function. Its feeds have the names of the arguments."""
    copy = module.clone()
    function = main_function(copy)
    copy.body.block.add_op(graph := GraphOp(GraphVersion(CURRENT_PRODUCER)))
    body, feeds, inputs = Body(graph), list[Port](), list[Any]()
    for argument in function.arguments:
        stated = {"dtype": dtype_of(argument.type), "shape": ShapeAttr.of(shape_of(argument.type))}
        inputs.append(body.add("Placeholder", (), stated, name="argument"))
        feeds.append(Port(TensorId(inputs[-1].node_name), argument.name))
    call = body.add(function.sym_name, inputs, name="call")
    fetches = [
        Port(TensorId(call.node_name, index), result.name) for index, result in enumerate(function.returns)
    ]
    set_interface(copy, Interface((EntryPoint("user", Role.USER, tuple(feeds), tuple(fetches)),)))
    return copy


def exported_entries(version: Version, module: ModuleOp) -> dict[int, EntryPoint]:
    """Those whose inputs and outputs the main function of `module` has."""
    sides = parameter_attributes(lowered_main(module) or main_function(module))
    fed, fetched = ({text_of(attributes.get(TENSOR)) for attributes in side} for side in sides)

    def needed(feeds: Sequence[Port]) -> Sequence[Port]:
        """The user's own feeds may cut off those of a signature."""
        return [port for port in feeds if not port.key] or feeds

    return {
        number: entry
        for number, entry in version.entries.items()
        if fed.issuperset(port.tensor.with_port() for port in needed(entry.feeds))
        and fetched.issuperset(port.tensor.with_port() for port in entry.fetches)
    }


def _runtime(module: ModuleOp) -> tuple[str, _Runner]:
    if lowered_main(module) is not None:
        return "XLA", XlaProgram(b"".join(module_pieces(module))).run
    if Form.MIXED in forms_of(module):
        raise Unsupported(
            "the function is only partly lowered, so neither the interpreter nor XLA can run it"
        )
    interpreter = Interpreter(graph_around_main(module), seed=None)
    entry = interpreter.graph.interface.entries[0]

    def run(arguments: Sequence[Array]) -> list[Any]:
        values = interpreter.run_entry(
            entry, {str(p.tensor): x for p, x in zip(entry.feeds, arguments, strict=True)}
        )
        return [values[port.tensor.with_port()] for port in entry.fetches]

    return "", run


class ExportCheck:
    """`version` is the last that had a graph, and `trials` are those that told something of it.

    With `is_wrapped` that graph is a `graph_around_main`, whose inputs and outputs go by position.
    """

    def __init__(
        self, version: Version, trials: Sequence[Trial], comparer: Comparer, *, is_wrapped: bool
    ) -> None:
        self._version, self._comparer, self._is_wrapped = version, comparer, is_wrapped
        self._trials = [replace(trial, is_one_run=True) for trial in trials]
        self._compared: dict[str, None] = {}
        self._unchecked: dict[str, str] = {}
        self._input_sets, self._runtime = 0, ""

    def amended(self, report: CheckReport) -> CheckReport:
        """`report` is that of the passes on the graph. Only what the export was compared on stays checked."""
        missed = [name for name in report.checked if name not in self._compared and not name.startswith("^")]
        unchecked = report.unchecked | (
            self._unchecked or dict.fromkeys(missed, "the export was not compared on it")
        )
        checked = [name for name in self._compared if name not in unchecked]
        return replace(
            report,
            checked=checked,
            unchecked=unchecked,
            input_sets=self._input_sets,
            runtime=self._runtime if checked else "",
            rewritten_nodes_run=0,
        )

    def compare(self, module: ModuleOp, pass_name: str, export: Export | None) -> None:
        """Raises `ResultChanged` on a difference. Each result is compared with the graph, so only the last counts."""
        self._compared, self._unchecked, self._input_sets, self._runtime = {}, {}, 0, ""
        try:
            function = lowered_main(module) or main_function(module)
            self._runtime, run = export.runtime() if export else _runtime(module)
        except (XlaError, OnnxRuntimeError) as error:
            raise ResultChanged(f"{pass_name} produced a module that cannot run: {error}") from None
        except TfgError as error:
            self._unchecked[f"the result of {pass_name}"] = str(error)
            return
        arguments, results = parameter_attributes(function)
        types = [value.type for value in function.regions[0].block.args[:: 1 if lowered_main(module) else 2]]
        reason = "the interpreter could not run the graph"
        for trial in self._trials:
            expected = self._version.run(trial, keeps_values=True)
            if expected.stand_ins.op_types or expected.stand_ins.log.draws:
                reason = "the graph has random ops, or ops without a kernel"
            elif expected.failures:
                continue
            elif (values := self._arguments(trial, arguments, types)) is None:
                reason = "no inputs of the graph fit the function's arguments"
            else:
                try:
                    found = self._run(run, values, results, expected)
                except Unsupported as error:
                    reason = str(error)
                except TfgError as error:
                    raise self._changed(trial, f"{pass_name} makes the graph fail: {error}") from None
                else:
                    self._judge_trial(trial, expected, found, pass_name)
        if not self._compared:
            self._unchecked[f"the result of {pass_name}"] = reason

    def _arguments(
        self, trial: Trial, arguments: Sequence[_Attributes], types: Sequence[Attribute]
    ) -> list[Array] | None:
        """None if the trial does not fit the function."""
        fed, values = self._version.inputs_of(trial), list[Array]()
        feeds = self._version.entries[trial.entry].feeds
        for position, type_ in enumerate(types):
            attributes = arguments[position] if arguments else {}
            saved = attributes.get(INITIAL_VALUE)
            if self._is_wrapped:
                value = fed.get(feeds[position].tensor.with_port()) if position < len(feeds) else None
            elif saved is not None and isinstance(tensor := adopt_attribute(saved), TensorAttr):
                value = tensor.numpy()
            elif VARIABLE in attributes:
                value = self._version.initial_variables.get(text_of(attributes[VARIABLE]))
            else:
                value = fed.get(text_of(attributes.get(TENSOR)))
            if value is not None:
                value = self._in_layout(value, position, attributes)
            if value is None or not fits(np.shape(value), shape_of(type_)):
                return None
            values.append(value)
        return values

    def _in_layout(self, value: Array, position: int, attributes: _Attributes) -> Array:
        """Transposes an input as its argument asks. A wrapped function may have asked for that already."""
        if self._is_wrapped:
            earlier = permutation_of(main_function(self._version.module).arguments[position].attributes)
            value = np.transpose(value, np.argsort(earlier)) if earlier else value
        permutation = permutation_of(attributes)
        return np.transpose(value, permutation) if permutation else value

    def _run(
        self, run: _Runner, values: list[Array], results: Sequence[_Attributes], expected: Result
    ) -> Result:
        first_names = {new: old for old, new in self._version.renamed.items()}
        found = Result(expected.stand_ins)
        for position, value in enumerate(run(values)):
            attributes = {TENSOR: StringAttr(f"call:{position}")} if self._is_wrapped else results[position]
            name = text_of(attributes.get(TENSOR)) or f"variable {text_of(attributes.get(VARIABLE))}"
            if (name := first_names.get(name, name)) not in expected.values and VARIABLE in attributes:
                expected.values[name] = self._version.initial_variables.get(text_of(attributes[VARIABLE]))
            found.values[name] = value
        # A target gives no value, and another entry point's fetches are compared in its own trials.
        found.values = {name: value for name, value in found.values.items() if name in expected.values}
        found.values |= {name: None for name, value in expected.values.items() if value is None}
        return found

    def _judge_trial(self, trial: Trial, expected: Result, found: Result, pass_name: str) -> None:
        version, comparer = self._version, self._comparer
        changes = comparer.changes(expected, found)
        if changes:
            raced = (version.run(trial, expected, writes_first=first) for first in (True, False))
            changes = comparer.beyond_noise(changes, expected, found, raced)
        if changes and comparer.tolerance != 0:
            noisy = noisy_results(
                version, None, trial, expected, None if trial.is_tame else comparer.tolerance
            )
            changes = comparer.beyond_noise(changes, expected, found, noisy)
        for name, how in changes.items():
            raise self._changed(trial, f"{pass_name} changed '{name}': {how}")
        self._compared |= dict.fromkeys(
            name for name, value in found.values.items() if name in expected.telling and value is not None
        )
        self._input_sets += 1

    @staticmethod
    def _changed(trial: Trial, message: str) -> ResultChanged:
        error = ResultChanged(f"{message}\n  inputs: {trial.describe()}")
        error.inputs = dict(trial.feeds)
        return error
