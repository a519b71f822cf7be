"""Builds small programs with functions."""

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
