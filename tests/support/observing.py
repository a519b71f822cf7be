"""Records what each node takes and gives in a run, also inside functions and loops."""

from collections import defaultdict

import numpy as np

from tfg_dialect.semantics.running.interpreter import main_entry


class Recorder:
    """A probe for the executor. `arrays` has, for each value, all the arrays that it held."""

    changes_values, writes_first = False, None

    def __init__(self):
        self.arrays = defaultdict(list)

    def before(self, node, inputs, scope):
        return None

    def after(self, node, inputs, outputs):
        for values, held in [(node.inputs, inputs), (node.outputs, outputs)]:
            for value, array in zip(values, held or (), strict=False):
                if isinstance(array, np.ndarray):
                    self.arrays[value].append(array.copy())
        return outputs

    def scope_of(self, caller, scope):
        return scope

    def enter(self, function):
        pass


def observed_run(interpreter, feeds):
    interpreter.executor.probe = recorder = Recorder()
    assert not interpreter.attempt(main_entry(interpreter.module), feeds).failures
    return recorder.arrays
