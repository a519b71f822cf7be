"""Saves each public Keras layer as a model, with inputs and TensorFlow's answers: `tf-python keras_layers.py FOLDER`.

A model has the signature `infer`, and `train` too if the layer's call takes `training`. `layers.json` lists every
layer, with the reason if TensorFlow itself cannot save it.
"""

import inspect
import json
import sys
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers as L

NOT_LAYERS_OF_THEIR_OWN = {
    "Layer": "a base class",
    "Wrapper": "a base class",
    "InputLayer": "it computes nothing",
}
NEED_ANOTHER_FRAMEWORK = {"FlaxLayer", "JaxLayer", "TorchModuleWrapper"}

generator = np.random.default_rng(0)


def floats(*shape):
    return generator.standard_normal(shape).astype("float32")


def image(*shape):
    return generator.uniform(0, 255, shape or (4, 12, 12, 3)).astype("float32")


def integers(*shape):
    return generator.integers(0, 8, shape).astype("int32")


def words():
    return np.array([[b"the film"], [b"A dull Plot!"], [b"film"]])


def saved_dense():
    folder = tempfile.mkdtemp()
    keras.Sequential([keras.Input((5, 4)), L.Dense(3)]).export(folder, verbose=False)
    return folder


REQUIRED = {
    "activation": lambda: "gelu",
    "axes": lambda: 2,
    "cell": lambda: L.GRUCell(3),
    "cells": lambda: [L.GRUCell(3), L.SimpleRNNCell(3)],
    "dims": lambda: (2, 1),
    "equation": lambda: "abc,cd->abd",
    "filepath": saved_dense,
    "function": lambda: keras.ops.square,
    "layer": lambda: L.Dense(3),
    "layers": lambda: [L.Rescaling(0.5), L.RandomFlip(seed=1)],
    "output_shape": lambda: (None, 3),
    "target_shape": lambda: (4, 5),
    **dict.fromkeys(["factor", "height_factor", "width_factor", "rate", "stddev", "scale"], lambda: 0.3),
    **dict.fromkeys(["height", "width", "input_dim", "num_bins"], lambda: 8),
    **dict.fromkeys(
        ["filters", "kernel_size", "units", "output_dim", "output_size", "key_dim", "n"], lambda: 3
    ),
    **dict.fromkeys(["pool_size", "num_heads", "num_query_heads", "head_dim", "max_number"], lambda: 2),
    "num_key_value_heads": lambda: 1,
}
OPTIONS = {
    "Bidirectional": lambda: {"layer": L.LSTM(3)},
    "CategoryEncoding": lambda: {"num_tokens": 8, "output_mode": "count"},
    "ContrastLimitedAdaptiveHistogramEqualization": lambda: {"tile_grid_size": (2, 2)},
    "Discretization": lambda: {"bin_boundaries": [-1.0, 0.0, 0.5]},
    "GroupNormalization": lambda: {"groups": 2},
    "IntegerLookup": lambda: {"vocabulary": [1, 3, 5]},
    "MaxNumBoundingBoxes": lambda: {"bounding_box_format": "xyxy"},
    "MelSpectrogram": lambda: {"fft_length": 64, "sequence_stride": 32, "num_mel_bins": 8},
    "Normalization": lambda: {"mean": 1.0, "variance": 4.0},
    "RandomColorJitter": lambda: dict.fromkeys(
        ["brightness_factor", "contrast_factor", "saturation_factor", "hue_factor"], 0.3
    ),
    "RandomPosterization": lambda: {"factor": 4},
    "RandomShear": lambda: {"x_factor": 0.2, "y_factor": 0.2},
    "Solarization": lambda: {"addition_factor": 0.2, "threshold_factor": 0.4},
    "STFTSpectrogram": lambda: {"frame_length": 32, "window": None},
    "StringLookup": lambda: {"vocabulary": ["film", "plot"], "num_oov_indices": 2},
    "TextVectorization": lambda: {"vocabulary": ["film", "plot", "the", "dull plot"], "ngrams": 2},
}
MERGING = ["Add", "Average", "Concatenate", "Dot", "Maximum", "Minimum", "Multiply", "Subtract"]
INPUTS = {
    **dict.fromkeys([*MERGING, "AdditiveAttention", "Attention"], lambda: [floats(2, 5, 4), floats(2, 5, 4)]),
    **dict.fromkeys(
        ["MultiHeadAttention", "GroupedQueryAttention"], lambda: [floats(2, 5, 4), floats(2, 6, 4)]
    ),
    **dict.fromkeys(["GRUCell", "SimpleRNNCell"], lambda: [floats(2, 4), floats(2, 3)]),
    **dict.fromkeys(["LSTMCell", "StackedRNNCells"], lambda: [floats(2, 4), floats(2, 3), floats(2, 3)]),
    **dict.fromkeys(["CategoryEncoding", "Embedding", "ReversibleEmbedding"], lambda: [integers(2, 5)]),
    **dict.fromkeys(["Hashing", "StringLookup", "TextVectorization"], lambda: [words()]),
    "HashedCrossing": lambda: [words(), integers(3, 1)],
    "IntegerLookup": lambda: [integers(2, 5).astype("int64")],
    "MaxNumBoundingBoxes": lambda: [image(), image(4, 3, 4), integers(4, 3).astype("float32")],
    "MelSpectrogram": lambda: [floats(2, 256)],
    "RepeatVector": lambda: [floats(2, 4)],
    "STFTSpectrogram": lambda: [floats(2, 256, 1)],
}


def public_layers():
    classes = (getattr(L, name) for name in dir(L))
    return {c.__name__: c for c in classes if inspect.isclass(c) and issubclass(c, L.Layer)}


def construct(name, kind):
    parameters = inspect.signature(kind.__init__).parameters
    options = {
        p.name: REQUIRED[p.name]() for p in parameters.values() if p.name in REQUIRED and p.default is p.empty
    }
    return kind(**options | OPTIONS.get(name, dict)() | ({"seed": 1} if "seed" in parameters else {}))


def inputs_of(name, kind):
    if name in INPUTS:
        return INPUTS[name]()
    if "image_preprocessing" in kind.__module__ or name in ("Pipeline", "Rescaling"):
        return [image()]
    axes = next((int(digit) for digit in "123" if f"{digit}D" in name), 0) + name.startswith("ConvLSTM")
    return [floats(2, *[6] * axes, 4) if axes else floats(2, 5, 4)]


def call(name, layer, tensors, **options):
    if name.endswith(("Cell", "Cells")):
        return layer(tensors[0], [*tensors[1:]], **options)
    if name == "MaxNumBoundingBoxes":
        boxes = {"boxes": tensors[1], "labels": tensors[2]}
        return layer({"images": tensors[0], "bounding_boxes": boxes}, **options)
    if name in ("MultiHeadAttention", "GroupedQueryAttention"):
        return layer(*tensors, **options)
    return layer(tensors[0] if len(tensors) == 1 else [*tensors], **options)


def write(name, kind, folder):
    layer, arrays = construct(name, kind), inputs_of(name, kind)
    call(name, layer, [*map(tf.constant, arrays)])
    root = tf.Module()
    tables = [getattr(part, "lookup_table", None) for part in (layer, getattr(layer, "_lookup_layer", None))]
    root.held = [*(getattr(v, "value", v) for v in layer.variables), *(t for t in tables if t is not None)]
    specs = [tf.TensorSpec(x.shape, tf.constant(x).dtype, f"x{index}") for index, x in enumerate(arrays)]
    modes = {"infer": {}}
    if "training" in inspect.signature(layer.call).parameters:
        modes = {"infer": {"training": False}, "train": {"training": True}}

    def signature(options):
        def function(*tensors):
            return {f"y{i}": y for i, y in enumerate(tf.nest.flatten(call(name, layer, tensors, **options)))}

        return tf.function(function).get_concrete_function(*specs)

    tf.saved_model.save(root, str(folder / "model"), {mode: signature(o) for mode, o in modes.items()})
    feeds, loaded = (
        {f"x{index}": x for index, x in enumerate(arrays)},
        tf.saved_model.load(str(folder / "model")),
    )
    np.savez(folder / "input.npz", **feeds)
    for mode in modes:
        np.savez(
            folder / f"{mode}.npz", **loaded.signatures[mode](**{k: tf.constant(x) for k, x in feeds.items()})
        )


def main(folder):
    reasons = {}
    for name, kind in public_layers().items():
        keras.utils.set_random_seed(0)
        reasons[name] = NOT_LAYERS_OF_THEIR_OWN.get(name)
        if name in NEED_ANOTHER_FRAMEWORK:
            reasons[name] = "it needs another framework"
        if reasons[name] is None:
            try:
                write(name, kind, folder / name)
            except Exception as error:
                reasons[name] = f"TensorFlow fails: {type(error).__name__}: {str(error)[-300:]}"
    (folder / "layers.json").write_text(json.dumps(reasons, indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
