"""Steps with tensor lists and TensorArrays."""

import tensorflow as tf

from .scope import COMMON_TYPES, add_node, ints


def _element_shape(scope, shape):
    return ints(scope.rng.choice([-1, -1, [-1] * len(shape), shape]))


def tensor_list(scope):
    """A list whose items need not all have one shape, unless it declares that."""
    rng, x = scope.rng, scope.pick()
    declared, dtype = _element_shape(scope, x.shape), {"element_dtype": x.dtype}
    items = rng.choice(
        [
            lambda: scope.op("TensorListFromTensor", scope.op("Pack", [x, scope.like(x)]), declared),
            lambda: scope.op("TensorListReserve", declared, ints(2), **dtype),
            lambda: scope.op("EmptyTensorList", declared, ints(-1), **dtype),
        ]
    )()
    versions = [items]
    for _ in range(rng.randint(1, 3)):
        item = scope.like(x)
        if declared.shape == () and scope.chance(0.5):
            item = scope.program.hidden(scope.array(x.dtype, scope.any_shape()))
        if scope.chance(0.5) or items.tensor.op.type == "EmptyTensorList":
            items = scope.op("TensorListPushBack", items, item)
        else:
            items = scope.op("TensorListSetItem", items, ints(0), item)
        versions.append(items)
    wanted = ints(-1) if scope.chance(0.7) else _element_shape(scope, x.shape)
    result = rng.choice(
        [
            lambda: scope.op("TensorListGetItem", items, ints(0), wanted, **dtype),
            lambda: scope.op("TensorListPopBack", items, wanted, **dtype)[1],
            lambda: scope.op("TensorListStack", items, wanted, **dtype),
            lambda: scope.op("TensorListGather", items, ints([0, 0]), wanted, **dtype),
        ]
    )()
    return [scope.op("TensorListLength", rng.choice(versions)), scope.measured(result.tensor), result]


def tensor_array(scope):
    x = scope.pick(lambda v: v.dtype in COMMON_TYPES)
    rows, grows = [x, scope.like(x)], scope.chance(0.5)
    shape = x.shape if scope.chance(0.5) else None
    handle, flow = add_node(
        "TensorArrayV3", 0 if grows else 2, dtype=x.dtype, element_shape=shape, dynamic_size=grows
    )
    for index, row in enumerate(rows):
        flow = add_node("TensorArrayWriteV3", handle, index, row.tensor, flow)
    if scope.chance(0.5):
        return [
            x.carried_by(add_node("TensorArrayReadV3", handle, scope.rng.randrange(2), flow, dtype=x.dtype))
        ]
    indices = add_node("Range", 0, add_node("TensorArraySizeV3", handle, flow), 1)
    stacked = add_node("TensorArrayGatherV3", handle, indices, flow, dtype=x.dtype)
    return [scope.op("Pack", rows).carried_by(tf.identity(stacked))]
