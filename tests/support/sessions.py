"""Asks TensorFlow what graphs compute."""

import pickle
import tempfile
from pathlib import Path

from support import session_reference
from support.session_reference import pack, unpack


def tensorflow_answers(reference, jobs, timed_runs=0, env=None):
    """For each GraphDef's bytes, feeds and fetches: the arrays and the warm time, or the text of an error."""
    packed = [
        (graph, {k: pack(v) for k, v in feeds.items()}, names, timed_runs) for graph, feeds, names in jobs
    ]
    script = Path(session_reference.__file__)

    def ask(jobs):
        with tempfile.TemporaryDirectory() as folder:
            asked, answered = Path(folder, "jobs"), Path(folder, "answers")
            asked.write_bytes(pickle.dumps(jobs))
            reference.python(script, asked, answered, cold=bool(env), env=env)
            return pickle.loads(answered.read_bytes())

    sources = [script, str(env)] if env else [script]
    answers = reference.answers(packed, ask, sources, lambda a: not (timed_runs or isinstance(a, str)))
    return [a if isinstance(a, str) else ([*map(unpack, a[0])], a[1]) for a in answers]
