"""TensorFlow's answers to inputs of other sizes: tf-python zoo_answers.py ZOO FOLDER

Each FOLDER/NAME has an input.npz and an expected.npz, as a model of the zoo has.
"""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

BATCH = 3
OTHER_SIZES = {"unet": (40, 88, 3), "detector": (75, 50, 3), "bigru": (7,)}


def other_input(name, x, rng):
    """Rows of the zoo's input, or its elements in another order and shape."""
    if x.dtype.kind == "S":
        return x[np.arange(BATCH)[::-1] % len(x)]
    return rng.choice(x.ravel(), (BATCH, *OTHER_SIZES.get(name, x.shape[1:])))


def main(zoo, folder):
    for model in sorted(zoo.glob("*/saved_model")):
        name, rng = model.parent.name, np.random.default_rng(0)
        inputs = {key: other_input(name, x, rng) for key, x in np.load(model.with_name("input.npz")).items()}
        loaded = tf.saved_model.load(str(model))
        outputs = loaded.signatures["serving_default"](**{key: tf.constant(x) for key, x in inputs.items()})
        (folder / name).mkdir()
        np.savez(folder / name / "input.npz", **inputs)
        np.savez(folder / name / "expected.npz", **outputs)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
