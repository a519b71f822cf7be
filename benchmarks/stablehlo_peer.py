"""TensorFlow's route to StableHLO: tf-python stablehlo_peer.py SAVED_MODEL INPUT.npz OUT.mlir"""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

model, inputs, output = sys.argv[1:]
loaded = tf.saved_model.load(model)
frozen = convert_variables_to_constants_v2(loaded.signatures["serving_default"], lower_control_flow=False)
arguments = [tf.constant(array) for _, array in sorted(np.load(inputs).items())]
compiled = tf.function(frozen, jit_compile=True)
Path(output).write_text(compiled.experimental_get_compiler_ir(*arguments)(stage="stablehlo"))
