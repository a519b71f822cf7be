"""Runs what a graph is exported to: its checked form in the interpreter, its StableHLO in XLA, and ONNX."""

import numpy as np
import onnx

import tfg_dialect as tfg
from tfg_dialect.forms.checked_form import TENSOR, VARIABLE, lowered_main, main_function, parameter_attributes
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.traits import V1ControlFlow
from tfg_dialect.semantics.running.checking.exports import graph_around_main
from tfg_dialect.semantics.running.onnx_runtime import OnnxProgram
from tfg_dialect.semantics.running.xla_runtime import XlaProgram
from tfg_dialect.stablehlo.text import argument_values, module_pieces


def assert_checked_form(module):
    (function,) = module.ops
    effects, seen = tfg.Effects(module), set()
    for op in function.walk(region_first=True):
        sources = [value.owner for value in op.operands if isinstance(value.owner, tfg.NodeOp)]
        assert seen.issuperset(sources), "it is not sorted"
        seen.add(op)
    for node in nested_nodes(function):
        assert not node.has_trait(V1ControlFlow) and tfg.resolve_call(node) is None
        assert all(tfg.shape_of(value) is not None for value in node.outputs if value.uses)
        assert effects.has_side_effects(node) or not (node.control_inputs or node.control.first_use)


def names_of(module):
    """Those of the arguments and those of the results."""
    sides = parameter_attributes(lowered_main(module) or main_function(module))
    return [[attributes["tfg.name"].data for attributes in side] for side in sides]


class Export:
    """Runs a converted module as a session runs a graph: variables keep their values."""

    def __init__(self, module, **variables):
        function = lowered_main(module)
        self.arguments, self.results = parameter_attributes(function or main_function(module))
        if function:
            self._run = XlaProgram(b"".join(module_pieces(module)), optimize=False).run
            self.variables = argument_values(module) | variables
            self._types = function.function_type.inputs.data
        else:
            interpreter, function = tfg.Interpreter(graph_around_main(module)), main_function(module)
            names = names_of(module)[0]
            self._run = lambda values: [*interpreter.run(dict(zip(names, values, strict=True))).values()]
            saved = {a["tfg.name"].data: a["tfg.value"].numpy() for a in self.arguments if "tfg.value" in a}
            self.variables, self._types = (
                saved | variables,
                [argument.type for argument in function.arguments],
            )

    def run(self, feeds=()):
        """`feeds` are by the names of arguments or of tensors. A variable without a value gets zeros."""
        feeds, values = dict(feeds), []
        for attributes, type_ in zip(self.arguments, self._types, strict=True):
            name, dtype = attributes["tfg.name"].data, tfg.dtype_of(type_).numpy
            if TENSOR in attributes:
                tensor = attributes[TENSOR].data
                given = next(feeds[key] for key in (name, tensor, tensor.removesuffix(":0")) if key in feeds)
                values.append(np.asarray(given, dtype))
            else:
                values.append(np.asarray(self.variables.get(name, np.zeros(tfg.shape_of(type_))), dtype))
        fetched = {}
        for attributes, value in zip(self.results, self._run(values), strict=True):
            (self.variables if VARIABLE in attributes else fetched)[attributes["tfg.name"].data] = value
        return fetched


class Onnx:
    """A module as an ONNX model, which the checker accepts and ONNX Runtime loads."""

    def __init__(self, module, **options):
        content = tfg.to_bytes(module, "onnx", **options)
        self.model, self._program = onnx.load_from_string(content), OnnxProgram(content)
        onnx.checker.check_model(self.model, full_check=True)

    @property
    def ends(self):
        """The sizes of each input and output, by its name."""
        values = *self.model.graph.input, *self.model.graph.output
        return {v.name: [d.dim_param or d.dim_value for d in v.type.tensor_type.shape.dim] for v in values}

    @property
    def ops(self):
        """Also those in branches and loops."""
        graphs, ops = [self.model.graph], []
        for graph in graphs:
            ops += [node.op_type for node in graph.node]
            graphs += [a.g for node in graph.node for a in node.attribute if a.HasField("g")]
        return ops

    def run(self, feeds):
        """Feeds that the model does not take are left out."""
        names = {value.name for value in self.model.graph.input}
        arrays = {name.removesuffix(":0"): np.asarray(x) for name, x in dict(feeds).items()}
        given = {
            name: x.astype(object) if x.dtype.kind == "S" else x
            for name, x in arrays.items()
            if name in names
        }
        return dict(
            zip((value.name for value in self.model.graph.output), self._program.run(given), strict=True)
        )
