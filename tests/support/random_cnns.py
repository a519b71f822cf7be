"""Random graphs of convolutions in both layouts, with the ops that are found between them."""

import math
import random

import numpy as np
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect.semantics.ops.core.inference import infer
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

MAX_SIZE = 3000


def random_cnn(seed, steps=14, formats=("NHWC", "NHWC", "NCHW")):
    """A module with an interface, its feeds and its fetches."""
    maker = _Maker(seed, formats)
    for _ in range(steps):
        maker.step()
    return maker.finish()


class _Maker:
    """Each step takes a tensor and its shape, and returns a node, or None if it does not fit the tensor."""

    def __init__(self, seed, formats):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.g, self.formats, self.infos, self.feeds = Sketch(), formats, {}, {}
        shape = [
            self.random.choice([1, 2, 2, 3, 4, 4]) for _ in range(self.random.choice([3, 4, 4, 4, 4, 5]))
        ]
        self.tensors = [self.input(shape)]

    def input(self, shape):
        name, unknown = f"x{len(self.feeds)}", self.random.choice([0, 0, 1, 3])
        self.feeds[name] = self.floats(shape)
        value = self.g.input(name, [None if i < unknown else size for i, size in enumerate(shape)]).outputs[0]
        self.infos[value] = TensorInfo.of_shape(tuple(shape))
        return value

    def floats(self, shape):
        return self.numbers.uniform(-1, 1, shape).astype(np.float32)

    def add(self, op_type, *inputs, **attrs):
        """Arrays and numbers become constants. It gives the outputs."""
        node = getattr(self.g, op_type)(*map(self.value, inputs), **attrs)
        infos = infer(op_type, [self.infos[value] for value in node.inputs], node.attrs)
        self.infos |= zip(node.outputs, infos, strict=True)
        return node.outputs

    def value(self, given):
        if not isinstance(given, np.ndarray | int | float | list):
            return given
        value = (node := self.g.body.constant(given)).outputs[0]
        if self.random.random() < 0.1:
            value = self.g.Identity(value).outputs[0]
        self.infos[value] = TensorInfo.of_constant(node.attr("value"))
        return value

    def shape(self, value):
        return self.infos[value].shape

    def step(self):
        steps = [self.convolution] * 4 + [self.elementwise, self.broadcast] * 2
        steps += [self.pool, self.normalize, self.bias, self.deconvolution, self.blocks, self.pad, self.join]
        steps += [self.split, self.slice, self.reduce, self.unit_axes, self.transpose, self.dense, self.other]
        while True:
            x = self.random.choice(self.tensors[-self.random.choice([1, 1, 1, 3, 20]) :])
            if math.prod(self.shape(x)) < MAX_SIZE and (made := self.random.choice(steps)(x, self.shape(x))):
                self.tensors += [value for value in made if len(self.shape(value)) in range(1, 6)]
                return

    def finish(self):
        nodes = [node for node in self.g.body.nodes if node.inputs]
        ends = [node.outputs[0] for node in nodes if not any(value.first_use for value in node.outputs)]
        ends += [value for value in self.tensors[1:] if self.random.random() < 0.08]
        fetches = list(dict.fromkeys(f"{value.owner.node_name}:{value.index}" for value in ends))
        tfg.choose_interface(self.g.module, feeds=list(self.feeds), fetches=fetches)
        return self.g.module, self.feeds, fetches

    def layout(self, rank):
        """A format, the axis of its channels, and a function that spreads spatial entries over all axes."""
        first = self.random.choice(self.formats) == "NCHW"
        name = "NC" + "DHW"[5 - rank :] if first else "N" + "DHW"[5 - rank :] + "C"
        return (
            name,
            1 if first else rank - 1,
            lambda xs, rest=1: [rest, rest, *xs] if first else [rest, *xs, rest],
        )

    def some(self, count, *options):
        return [self.random.choice(options) for _ in range(count)]

    def axis(self, shape):
        return self.random.randrange(-len(shape), len(shape))

    def convolution(self, x, shape):
        if len(shape) == 3:
            (y,) = self.add("ExpandDims", x, self.random.choice([1, 2, -3]))
            (y,) = self.convolution(y, self.shape(y))
            units = [axis for axis, size in enumerate(self.shape(y)) if size == 1]
            return self.add("Squeeze", y, squeeze_dims=units[-1:]) if units else [y]
        if len(shape) < 3:
            return None
        name, channels, spread = self.layout(len(shape))
        filters = self.floats(
            [*self.some(len(shape) - 2, 1, 2, 3), shape[channels], self.random.choice([1, 2, 4])]
        )
        attrs = {
            "strides": spread(self.some(len(shape) - 2, 1, 1, 2)),
            "padding": "SAME",
            "data_format": name,
        }
        if len(shape) == 5:
            return self.add("Conv3D", x, filters, **attrs)
        if self.random.random() < 0.2:
            return self.add("DepthwiseConv2dNative", x, filters, **attrs | {"strides": [1] * 4})
        if self.random.random() < 0.3:
            pads = [size for pair in spread([(2, 3), (1, 2)], (0, 0)) for size in pair]
            attrs |= {"padding": "EXPLICIT", "explicit_paddings": pads, "dilations": spread([2, 1])}
        return self.add("Conv2D", x, filters, **attrs)

    def deconvolution(self, x, shape):
        if len(shape) < 4:
            return None
        name, channels, spread = self.layout(len(shape))
        strides = spread(self.some(len(shape) - 2, 1, 2))
        sizes = [2 if i == channels else size * strides[i] for i, size in enumerate(shape)]
        if (way := self.random.randrange(3)) == 1:
            (sizes,) = self.add("Pack", *sizes)
        elif way == 2:
            (sizes,) = self.add("Abs", sizes)
        op_type = "Conv2DBackpropInput" if len(shape) == 4 else "Conv3DBackpropInputV2"
        filters = self.floats([2] * (len(shape) - 1) + [shape[channels]])
        (y,) = self.add(op_type, sizes, filters, x, strides=strides, padding="SAME", data_format=name)
        full = tuple(2 if i == channels else size * strides[i] for i, size in enumerate(shape))
        self.infos[y] = TensorInfo.of_shape(full)
        return [y]

    def pool(self, x, shape):
        if len(shape) < 4:
            return None
        name, _, spread = self.layout(len(shape))
        ksize, strides = (spread(self.some(len(shape) - 2, 1, 2)) for _ in range(2))
        op_type = self.random.choice(["MaxPool", "AvgPool"]) + "3D" * (len(shape) == 5)
        if op_type == "MaxPool" and self.random.random() < 0.5:
            return self.add("MaxPoolV2", x, ksize, strides, padding="SAME", data_format=name)
        return self.add(op_type, x, ksize=ksize, strides=strides, padding="SAME", data_format=name)

    def normalize(self, x, shape):
        if len(shape) < 4:
            return None
        name, channels, _ = self.layout(len(shape))
        vectors = [self.floats([shape[channels]]) + 2 for _ in range(4)]
        return self.add("FusedBatchNormV3", x, *vectors, is_training=False, data_format=name)[:1]

    def bias(self, x, shape):
        name = self.random.choice(self.formats)
        if len(shape) < 2:
            return None
        return self.add("BiasAdd", x, self.floats([shape[1 if name == "NCHW" else -1]]), data_format=name)

    def blocks(self, x, shape):
        if len(shape) != 4:
            return None
        name, channels, _ = self.layout(4)
        if shape[channels] % 4 == 0:
            return self.add("DepthToSpace", x, block_size=2, data_format=name)
        if all(size % 2 == 0 for axis, size in enumerate(shape) if axis not in (0, channels)):
            return self.add("SpaceToDepth", x, block_size=2, data_format=name)
        block = [2, 3][: self.random.choice([1, 2])]
        margins = [[0, -size % step] for size, step in zip(shape[1:], block, strict=False)]
        (y,) = self.add("SpaceToBatchND", x, block, margins)
        filters = self.floats([2, 1, shape[3], 2])
        (y,) = self.add("Conv2D", y, filters, strides=[1] * 4, padding="SAME")
        return self.add("BatchToSpaceND", y, block, margins)

    def elementwise(self, x, shape):
        if self.random.random() < 0.2:
            return self.add("ClipByValue", x, -0.5, 0.75)
        after = [self.random.choice(self.tensors).owner] if self.random.random() < 0.2 else []
        return self.add(self.random.choice(["Relu", "Tanh", "Neg", "Identity"]), x, after=after)

    def broadcast(self, x, shape):
        def fits(other):
            return all(a in (1, b) for a, b in zip(self.shape(other)[::-1], shape[::-1], strict=False))

        sizes = [self.random.choice([1, size, size]) for size in shape[self.random.randint(0, len(shape)) :]]
        way = self.random.randrange(4)
        other = self.random.choice([*filter(fits, self.tensors)]) if way > 1 else self.floats(sizes)
        operands = [x, self.input(sizes) if way == 0 else other]
        self.random.shuffle(operands)
        return self.add(self.random.choice(["AddV2", "Sub", "Mul", "Maximum"]), *operands)

    def pad(self, x, shape):
        if self.random.random() < 0.3:
            return self.add("Tile", x, self.some(len(shape), 1, 1, 2))
        paddings = [self.some(2, 0, 0, 1) for _ in shape]
        if self.random.random() < 0.5:
            return self.add("MirrorPad", x, paddings, mode="SYMMETRIC")
        return self.add("PadV2", x, paddings, 0.5)

    def join(self, x, shape):
        other = self.random.choice([value for value in self.tensors if self.shape(value) == shape])
        if self.random.random() < 0.2:
            return self.add("AddN", x, other)
        return self.add("ConcatV2", x, other, self.axis(shape))

    def split(self, x, shape):
        if shape[axis := self.axis(shape)] % 2 == 0:
            return self.add("Split", axis, x, num_split=2)
        return self.add("SplitV", x, [1, -1], axis, num_split=2) if shape[axis] > 1 else None

    def slice(self, x, shape):
        begin = [self.random.randrange(size) for size in shape]
        if self.random.random() < 0.3:
            return self.add("Slice", x, begin, self.some(len(shape), -1, -1, 1))
        count = self.random.randint(1, len(shape))
        masks = {name: self.random.getrandbits(count) for name in ("begin_mask", "end_mask")}
        if self.random.random() < 0.3:
            masks["shrink_axis_mask"] = 1 << (count - 1)
        if count > 1 and self.random.random() < 0.4:
            masks["ellipsis_mask"], begin = 1, begin[-count:]
        begin = begin[:count]
        return self.add("StridedSlice", x, begin, [b + 2 for b in begin], self.some(count, 1, 1, 2), **masks)

    def reduce(self, x, shape):
        axes = self.random.sample(range(-len(shape), 0), self.random.randint(1, min(2, len(shape))))
        if self.random.random() < 0.15:
            return self.add("Cast", *self.add("ArgMax", x, axes[0]), DstT=tfg.DType.FLOAT32)
        op_type = self.random.choice(["Sum", "Mean", "Max"])
        return self.add(op_type, x, axes, keep_dims=self.random.random() < 0.6)

    def unit_axes(self, x, shape):
        sizes = [size for size in shape if size != 1]
        while len(sizes) < 5 and self.random.random() < 0.6:
            sizes.insert(self.random.randint(0, len(sizes)), 1)
        return self.add("Reshape", x, sizes) if sizes else None

    def transpose(self, x, shape):
        axes = list(range(len(shape)))
        usual = [[0, *axes[-1:], *axes[1:-1]], [0, *axes[2:], 1]] if len(axes) > 1 else []
        return self.add("Transpose", x, self.random.choice([self.random.sample(axes, len(axes)), *usual]))

    def dense(self, x, shape):
        size, is_transposed = math.prod(shape[1:]), self.random.random() < 0.5
        weights = self.floats([3, size] if is_transposed else [size, 3]) / size
        return self.add("MatMul", *self.add("Reshape", x, [-1, size]), weights, transpose_b=is_transposed)

    def other(self, x, shape):
        way = self.random.randrange(4)
        if way == 0:
            return self.add("Cast", *self.add("Shape", x), DstT=tfg.DType.FLOAT32)
        if way == 1:
            return self.add("ReverseV2", x, [self.axis(shape)])
        return self.add("Cumsum", x, self.axis(shape)) if way == 2 else self.add("Softmax", x)
