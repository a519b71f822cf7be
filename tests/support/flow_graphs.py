"""Builds graphs with calls and TF1 control flow."""

import random

import tfg_dialect as tfg
from tfg_dialect.xdsl_internals import set_operand

F32 = tfg.DType.FLOAT32


def graph(shape=()):
    body = tfg.Body(tfg.graph_of(tfg.new_module()))
    return body, body.add("Placeholder", attrs={"dtype": F32, "shape": shape}, name="x").outputs[0]


def add_function(module, name, build):
    tensor = tfg.tensor_type(F32)
    function = tfg.FuncOp(name, [tfg.Parameter.of("a", tensor)], [tfg.Parameter.of("r", tensor)])
    module.body.block.add_op(function)
    function.block.add_op(tfg.ReturnOp(build(tfg.Body(function), function.argument_values[0]).outputs))


def loop(body, start, trips, step):
    """A TF1 loop. `step` gets the value and gives the next one."""
    frame = {"frame_name": body.fresh_name("frame")}
    zero = body.constant(0, controls=[body.control_of(start)])
    merges = [body.add("Merge", [[body.add("Enter", [value], frame)] * 2]) for value in (zero, start)]
    limit = body.add("Enter", [body.constant(trips, controls=[zero.control])], {**frame, "is_constant": True})
    go_on = body.add("LoopCond", [body.add("Less", [merges[0], limit])])
    switches = [body.add("Switch", [merge, go_on]) for merge in merges]
    count, value = (body.add("Identity", [switch.outputs[1]]) for switch in switches)
    updates = body.add("AddV2", [count, body.constant(1, controls=[count.control])]), step(value.outputs[0])
    for merge, update in zip(merges, updates, strict=True):
        set_operand(merge, 1, body.add("NextIteration", [update]).outputs[0])
    return body.add("Exit", [switches[1].outputs[0]]).outputs[0]


def generated(seed):
    """Conditions, loops and calls nested at random, around values whose shapes are measured and change."""
    chance, (body, x) = random.Random(seed), graph((None, 2))
    fed = body.add("Placeholder", attrs={"dtype": tfg.DType.BOOL, "shape": ()}, name="p")
    add_function(body.module, "double", lambda f, a: f.add("ConcatV2", [[a, a], f.constant(1)]))
    add_function(body.module, "measure", lambda f, a: f.add("Cast", [f.add("Size", [a])], {"DstT": F32}))

    def step(value, depth, in_loop):
        def constant(values):
            return body.constant(values, controls=[body.control_of(value)])

        def size(axis):
            return body.add("Gather", [body.add("Shape", [value]), constant(axis)])

        match chance.randrange(8 if depth else 5):
            case 0:
                return body.add("AddV2", [value, body.add("Neg", [constant(chance.random())])]).outputs[0]
            case 1:
                return body.add("Mul", [value, body.add("measure", [value])]).outputs[0]
            case 2:
                return body.add("Transpose", [value, constant([1, 0])]).outputs[0]
            case 3:
                return body.add("Reshape", [value, body.add("Pack", [[size(1), size(0)]])]).outputs[0]
            case 4:
                return value if in_loop else body.add("double", [value]).outputs[0]
            case 5:
                return loop(body, value, chance.randrange(3), lambda v: steps(v, depth - 1, True))
        measured = body.add("Equal", [size(1), constant(2)])
        predicate = chance.choice([constant(True), constant(False), measured, measured if in_loop else fed])
        sides = body.add("Switch", [value, predicate]).outputs
        merge = body.add("Merge", [[steps(side, depth - 1, in_loop) for side in sides]])
        if chance.random() < 0.5:
            return merge.outputs[0]
        return body.add("AddV2", [merge, body.add("Cast", [merge.outputs[1]], {"DstT": F32})]).outputs[0]

    def steps(value, depth, in_loop):
        for _ in range(chance.randint(1, 3)):
            value = step(value, depth, in_loop)
        return value

    body.add("Identity", [steps(x, 3, False)], name="out")
    tfg.choose_interface(body.module, fetches=["out"])
    return body.module
