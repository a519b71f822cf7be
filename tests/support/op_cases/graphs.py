"""A recorded case as a graph."""

from support.op_cases.judging import LIBRARY, with_all_attributes
from support.programs import graph_builder

import tfg_dialect as tfg


def graph_of_case(steps, answer, *, is_dynamic=False):
    """The steps run in order. Floats are fed, so that not everything is folded."""
    completed = with_all_attributes(steps)
    module = LIBRARY.clone() if "FuncAttr" in repr(completed) else tfg.new_module()
    (body, g), nodes, feeds, expected, before = graph_builder(module), [], {}, {}, []

    def operand(x):
        if isinstance(x, list):
            return [*map(operand, x)]
        if isinstance(x, tuple):
            return nodes[x[0]].outputs[x[1]]
        if x.dtype.kind != "f":
            return g.constant(x, None)
        stated = {
            "dtype": tfg.DType.from_numpy(x.dtype),
            "shape": tfg.ShapeAttr.of([None] * x.ndim if is_dynamic else x.shape),
        }
        feeds[(fed := body.add("Placeholder", (), stated)).node_name] = x
        return fed.outputs[0]

    for (op, inputs, attrs), outputs in zip(completed, answer["outputs"], strict=True):
        nodes.append(body.add(op, operand(inputs), attrs, controls=before))
        before = [nodes[-1].control]
        for value, array in zip(nodes[-1].outputs, outputs, strict=True):
            if array is not None and not op.startswith("TensorArrayV"):
                copy = body.add("DeepCopy", [value], {"T": tfg.dtype_of(value).base})
                expected[copy.node_name], before = array, [*before, copy.control]
    tfg.choose_interface(module, fetches=expected, targets=[nodes[-1].node_name])
    return module, feeds, expected
