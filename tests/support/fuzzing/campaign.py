"""Tries one seed: builds its program, optimizes it, lets TensorFlow judge, and reduces what fails."""

import pickle
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import tensorflow as tf
from google.protobuf import text_format
from support.cache import ANSWERS, digest
from tensorflow.python.util import deprecation

from .generator.program import build_program
from .pipelines import random_pipeline
from .sessions import Failure, all_nodes, difference, run_program
from .workers import Lost, OptimizerWorker, TensorFlowWorker

v1 = tf.compat.v1
HERE = Path(__file__).parent
PROGRAMS = ANSWERS / digest(tf.__version__, HERE / "sessions.py", *sorted((HERE / "generator").glob("*.py")))


@dataclass(frozen=True)
class Program:
    graph: bytes
    runs: list  # Each has feeds, fetches and targets. They share a session.
    steps: dict  # The kind of each step by its path.
    answers: list

    @property
    def interface(self):
        parts = zip(("feeds", "fetches", "targets"), zip(*self.runs, strict=True), strict=True)
        return {part: list(dict.fromkeys(name for names in runs for name in names)) for part, runs in parts}


def _answered(graph, runs, steps):
    return Program(graph, runs, steps, run_program(graph, runs))


def _built(seed, skipped):
    return _answered(**build_program(seed, skipped))


class Campaign:
    def __init__(self, python, scratch):
        self.tensorflow, self.optimizer = TensorFlowWorker(scratch), OptimizerWorker(scratch, python)

    def close(self):
        self.tensorflow.stop()
        self.optimizer.stop()

    @cached_property
    def _pass_names(self):
        return self.optimizer.ask("pass_names")

    def program(self, seed):
        """The seed's program with TensorFlow's answers, which are cached. None if TensorFlow crashes on it."""
        file = PROGRAMS / str(seed)
        if file.exists():
            PROGRAMS.touch()  # CI removes what has not been used for long.
            return pickle.loads(zlib.decompress(file.read_bytes()))
        if program := self._try(_built, seed, ()):
            PROGRAMS.mkdir(parents=True, exist_ok=True)
            unfinished = file.with_suffix(f".{Path(self.tensorflow.folder).name}")
            unfinished.write_bytes(zlib.compress(pickle.dumps(program)))
            unfinished.replace(file)
        return program

    def _try(self, function, *arguments):
        try:
            return self.tensorflow.ask(function, *arguments)
        except Lost:
            return None

    def try_seed(self, seed, passes, folder, reduces):
        """The outcome, and for a difference a line that describes it. Its files go into `folder`."""
        program = self.program(seed)
        if program is None or isinstance(program.answers[0], Failure):
            return "invalid", ""
        nodes = all_nodes(v1.GraphDef.FromString(program.graph))
        passes = passes or random_pipeline(seed, nodes, self._pass_names)
        if (found := self._judge(program, passes)) is None:
            return ("same, up to an error" if isinstance(program.answers[-1], Failure) else "same"), ""
        if found[0] != "refused" and not self._is_determined(program):
            return "racy", ""
        _save(program, folder / str(seed), "original")
        passes = _fewer(passes, lambda fewer: fewer and self._fails_alike(program, fewer, found))
        if reduces:
            program = self._reduced(seed, program, passes, found)
            passes = _fewer(passes, lambda fewer: fewer and self._fails_alike(program, fewer, found))
            _save(program, folder / str(seed), "reduced")
        kind, text = self._judge(program, passes) or found
        steps = " ".join(program.steps.values())
        line = f"{kind} after {','.join(passes)} [{steps}] {' '.join(text.split())}"
        flags = " ".join(f"--{part} {','.join(names)}" for part, names in program.interface.items() if names)
        (folder / str(seed) / "README").write_text(
            f"{line}\n{flags} -p '{','.join(passes)}'\n{program.runs}\n"
        )
        return "different", line

    def _judge(self, program, passes):
        try:
            graph = self.optimizer.ask("optimize", program.graph, program.interface, passes)
        except Lost as error:
            graph = str(error)
        if isinstance(graph, str):
            return "refused", graph
        answers = self._try(run_program, graph, program.runs) or [Failure("TensorFlow crashed or hung")]
        return difference(program.runs, program.answers, answers)

    def _fails_alike(self, program, passes, found):
        return program is not None and (self._judge(program, passes) or [None])[0] == found[0]

    def _is_determined(self, program):
        """Programs are meant to be, so this guards against a mistake in the generator or in TensorFlow."""
        for order in range(6):
            answers = self._try(run_program, program.graph, program.runs, 1 + order % 2 * 3, order)
            if answers is None or difference(program.runs, program.answers, answers):
                return False
        return True

    def _reduced(self, seed, program, passes, found):
        """Leaves out steps and then fetches. Unlike the removal of nodes or edges, that cannot cause a race."""
        skipped = []
        for path in sorted(program.steps, key=lambda path: (path.count("/"), [-ord(c) for c in path])):
            if path in program.steps:
                smaller = self._try(_built, seed, [*skipped, path])
                if self._fails_alike(smaller, passes, found):
                    program, skipped = smaller, [*skipped, path]

        def fetching(names):
            runs = [
                (feeds, [f for f in fetches if f in names], targets)
                for feeds, fetches, targets in program.runs
            ]
            return self._try(
                _answered, program.graph, [run for run in runs if run[1] or run[2]], program.steps
            )

        names = _fewer(
            program.interface["fetches"], lambda names: self._fails_alike(fetching(names), passes, found)
        )
        program = fetching(names) or program
        pruned = replace(program, graph=_pruned(program))
        return pruned if self._fails_alike(pruned, passes, found) else program


def _fewer(items, still_fails):
    for index in reversed(range(len(items))):
        if still_fails(fewer := items[:index] + items[index + 1 :]):
            items = fewer
    return items


def _pruned(program):
    names = [name.split(":")[0] for part in program.interface.values() for name in part]
    with deprecation.silence():
        graph = v1.graph_util.extract_sub_graph(v1.GraphDef.FromString(program.graph), names)
    return graph.SerializeToString()


def _save(program, folder, name):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.pbtxt").write_text(text_format.MessageToString(v1.GraphDef.FromString(program.graph)))
