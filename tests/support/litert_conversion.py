"""Converts a SavedModel for LiteRT, and runs it: `tf-python litert_conversion.py MODEL INPUT.npz EXPECTED.npz`.

The last line of the output is JSON with the `ops` and the relative `error`, or else with a `refusal`.
"""

import json
import sys
from collections import Counter

import numpy as np
import tensorflow as tf
from tensorflow.lite.python import schema_py_generated as schema

OP_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}


def report(folder, inputs, expected):
    try:
        content = tf.lite.TFLiteConverter.from_saved_model(folder, ["serving_default"]).convert()
    except Exception as error:
        return {"refusal": str(error)[-2000:]}
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    names = [OP_NAMES[max(code.builtinCode, code.deprecatedBuiltinCode)] for code in model.operatorCodes]
    ops = Counter(names[op.opcodeIndex] for graph in model.subgraphs for op in graph.operators or ())
    found = tf.lite.Interpreter(model_content=content).get_signature_runner()(**np.load(inputs))
    errors = [np.abs(found[key] - y).max() / np.abs(y).max() for key, y in np.load(expected).items()]
    return {"ops": ops, "error": float(max(errors))}


print(json.dumps(report(*sys.argv[1:])))
