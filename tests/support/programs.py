"""Builds small programs with functions."""

import itertools

from tfg_dialect import (
    Backward,
    Body,
    DType,
    FuncAttr,
    FuncOp,
    Parameter,
    ReturnOp,
    dtype_of,
    graph_of,
    new_module,
    tensor_type,
)

F32 = DType.FLOAT32


def define(module, name, dtypes, build, **attrs):
    """Adds a function. `build(g, *arguments)` returns its results; nodes among them are control results."""
    arguments = [Parameter.of(f"arg{index}", tensor_type(dtype)) for index, dtype in enumerate(dtypes)]
    function = FuncOp(name, arguments)
    module.body.block.add_op(function)
    built = build(Backward(Body(function), "n"), *function.argument_values)
    built = built if isinstance(built, list | tuple) else [built]
    values = [item for item in built if not hasattr(item, "control")]
    controls = {f"done{index}": item.control for index, item in enumerate(built) if hasattr(item, "control")}
    function.block.add_op(ReturnOp(values, controls))
    results = [
        Parameter.of(f"out{index}", tensor_type(dtype_of(value))) for index, value in enumerate(values)
    ]
    function.set_parameters(arguments, results)
    for key, value in attrs.items():
        function.set_attr(key, value)
    return function


def graph_builder(module):
    body = Body(graph_of(module))
    return body, Backward(body, "n")


def partitioned_call(g, function, *inputs):
    dtypes = [dtype_of(result.type) for result in function.returns]
    return g.node("StatefulPartitionedCall", list(inputs), f=FuncAttr.of(function.sym_name), Tout=dtypes)


def function_calling(callee, gradient):
    tensor = tensor_type(F32)
    function = FuncOp("f", [Parameter.of("x", tensor)], [Parameter.of("y", tensor)])
    call = Body(function).add(callee, function.argument_values, name="call", result_types=[tensor])
    function.block.add_op(ReturnOp(call.outputs))
    function.gradient = gradient
    return function


class ControlFlowProgram:
    """Builds a graph with loops and branches."""

    def __init__(self):
        self.module, self.numbers = new_module(), itertools.count()
        self.body, self.g = graph_builder(self.module)

    def input(self, dtype=F32, shape=(2,)):
        return self.g.Placeholder(dtype=dtype, shape=shape)

    def function(self, values, build):
        name = f"f{next(self.numbers)}"
        define(self.module, name, [*map(dtype_of, values)], build)
        return FuncAttr.of(name)

    def repeat(self, g, count, step, *values):
        """`step(g, i, *values)` gives the next values."""
        carried = [g.constant(0), *values]
        cond = self.function(carried, lambda g, i, *_: g.Less(i, count))
        body = self.function(carried, lambda g, i, *rest: [g.AddV2(i, 1), *step(g, i, *rest)])
        return g.node("While", carried, cond=cond, body=body).outputs[1:]

    def branch(self, then, otherwise, dtypes, *values, op="If"):
        functions = {
            "then_branch": self.function(values, then),
            "else_branch": self.function(values, otherwise),
        }
        return self.g.node(op, self.input(DType.BOOL, ()), [*values], Tout=dtypes, **functions).outputs
