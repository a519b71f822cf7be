"""TensorFlow as a second opinion. It lives in another Python, so it is always a subprocess."""

import csv
import gzip
import json
import os
import pickle
import resource
import subprocess
import tempfile
from functools import cached_property, partial
from pathlib import Path

from support.cache import ANSWERS, digest, folder_digest, made_once, value_made_once
from support.commands import run
from support.warm_python import WarmPython

import tfg_dialect as tfg

GRAPH_RUNNER = Path(__file__).with_name("graph_runner.py")
TRAP_COUNT = 69


IS_FULL = bool(os.environ.get("TFG_FULL"))
LARGE_GRAPH_BYTES = 500_000


class ReferenceCrashed(Exception):
    """TensorFlow's C++ was ended by a signal. That may be the machine's fault, so it is never remembered."""


class Reference:
    def __init__(self, folder):
        self.folder = folder
        self._environment = {"PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}

    @cached_property
    def version(self):
        """Changes with the driver, the checkers and the version of TensorFlow that `tf-python` pins."""
        return digest(*sorted(path for path in self.folder.iterdir() if path.is_file()))

    @cached_property
    def _warm_python(self):
        modules, environment = ["tensorflow", "tensorflow.compat.v1"], {**os.environ, **self._environment}
        return WarmPython(self.folder / "tf-python", modules, environment).add_command("tf-python")

    @cached_property
    def _driver(self):
        """Its first call compiles it. A failure of that must not be remembered as its answer to some graph."""
        run(driver := self.folder / "tf-reference", "--ops", "-o", os.devnull, cold=True, timeout=1800)
        return driver

    def python(self, *arguments, cold=False, env=None, timeout=1800, **options):
        """Runs a Python that has TensorFlow, and can import the checkers. Unless `cold`, it has imported it."""
        if cold:
            env = {**self._environment, **(env or {})}
        command = self.folder / "tf-python" if cold else self._warm_python
        return run(command, *arguments, env=env, timeout=timeout, **options)

    def written_by(self, script, *arguments, depends_on=(), **options):
        """The folder that `tf-python SCRIPT ARGUMENT... FOLDER` fills. It is cached, so it must not be changed."""
        key = digest(self.version, script, *arguments, *depends_on)
        return made_once(ANSWERS / key, lambda folder: self.python(script, *arguments, folder, **options))

    def tfg(self, *arguments, output=None, check=True):
        """Runs TensorFlow's C++ TFG, unless it has had the same flags and the same input files before.

        Input files are given as paths, and the file for `-o` as `output`.
        """
        assert "-o" not in arguments
        suffixes = [path.suffix for path in (*arguments, output) if isinstance(path, Path)]
        key = digest(self.version, *arguments, *suffixes)
        answer = made_once(ANSWERS / key, lambda folder: self._record(arguments, output, folder))
        said = json.loads(gzip.decompress((answer / "process.json.gz").read_bytes()))
        done = subprocess.CompletedProcess(arguments, *said)
        assert not check or done.returncode == 0, done.stderr[-4000:]
        if output and done.returncode == 0:
            output.write_bytes((answer / f"output{output.suffix}").read_bytes())
        return done

    def _record(self, arguments, output, folder):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (10**10, 10**10))

        flags = ["-o", folder / f"output{output.suffix}"] if output else []
        done = run(self._driver, *arguments, *flags, check=False, cold=True, preexec_fn=cap)
        if done.returncode not in (0, 1):
            raise ReferenceCrashed(f"exit {done.returncode}\n{done.stderr[-4000:]}")
        said = json.dumps([done.returncode, done.stdout, done.stderr])
        (folder / "process.json.gz").write_bytes(gzip.compress(said.encode(), compresslevel=1))

    def answers(self, jobs, ask, depends_on, is_lasting):
        """`ask(jobs)`, but only for the jobs whose answer is not cached. A job must not refer to any file.

        An answer is cached if `is_lasting(answer)`, which a timeout or a crash must not be.
        """
        common = digest(self.version, *depends_on)
        folders = [ANSWERS / digest(common, pickle.dumps(job)) for job in jobs]
        new = {folder: job for folder, job in zip(folders, jobs, strict=True) if not folder.exists()}
        found = dict(zip(new, ask(list(new.values())) if new else [], strict=True))
        for folder in folders:
            if folder not in found or is_lasting(found[folder]):
                found[folder] = value_made_once(folder, partial(found.get, folder))
        return [found[folder] for folder in folders]

    def printed_by(self, script, *arguments):
        """What `tf-python SCRIPT ARGUMENT...` prints. It is cached by the names and contents of the paths."""
        parts = [
            part
            for a in arguments
            for part in ([a.name, folder_digest(a) if a.is_dir() else a] if isinstance(a, Path) else [a])
        ]
        key = digest(self.version, script, *parts)
        return value_made_once(ANSWERS / key, lambda: self.python(script, *arguments).stdout)

    def run_graphs(self, traps, mode, jobs):
        """For each job, what the function `mode` of `graph_runner.py` returns."""

        def ask(jobs):
            with tempfile.TemporaryDirectory() as folder:
                (file := Path(folder, "jobs.pickle")).write_bytes(pickle.dumps(jobs))
                self.python(GRAPH_RUNNER, traps, mode, file)
                return pickle.loads(file.read_bytes())

        if mode == "serve":  # It reads a model's folder.
            return ask(list(jobs))
        sources = [GRAPH_RUNNER, traps / "check_traps.py", mode]
        return self.answers(list(jobs), ask, sources, lambda answer: mode != "judge" or answer is None)

    def assert_traps_pass(self, traps, passes):
        """The passes run in this process, which spares a start-up for each case."""
        jobs = {}
        for source in sorted((traps / "cases").glob("*.pbtxt")):
            module, case = load_trap(source)
            tfg.run_passes(module, passes)
            jobs[source.stem] = tfg.to_bytes(module, "pb"), case
        assert len(jobs) >= TRAP_COUNT
        self.assert_as_expected(traps, jobs)

    def assert_as_expected(self, traps, jobs):
        """`jobs` has, by any name, a GraphDef's bytes and a trap's runs with their expected results."""
        verdicts = self.run_graphs(traps, "judge", jobs.values())
        faults = [f"{name}: {verdict}" for name, verdict in zip(jobs, verdicts, strict=True) if verdict]
        assert jobs and not faults, "\n".join(faults)

    def assert_command_passes_traps(self, traps, *command):
        """A share of the traps will do, since `assert_traps_pass` gives all of them to the same passes."""
        names = share(sorted(path.stem for path in (traps / "cases").glob("*.pbtxt")), 4)
        said = self.python(traps / "check_traps.py", "--only", *names, "--", *command).stdout
        assert f"{len(names)}/{len(names)} traps pass" in said


def share(items, parts, part=0):
    """One of so many fixed shares of repetitive cases, or all of them in a full run."""
    return list(items) if IS_FULL else list(items)[part % parts :: parts]


def load_trap(source):
    """The module with the trap's interface, and the trap's runs."""
    case, module = json.loads(source.with_suffix(".json").read_text()), tfg.load(source)
    feeds = [name for one_run in case["runs"] for name in one_run["feeds"]]
    targets = [*case["targets"], *case.get("init", [])]
    tfg.choose_interface(module, feeds=feeds, fetches=case["fetches"], targets=targets)
    return module, case


def corpus_graphs(corpus):
    """The manifest's rows for everything that holds a graph, each with its full `path`."""
    with (corpus / "MANIFEST.tsv").open() as manifest:
        rows = [{**row, "path": corpus / row["path"]} for row in csv.DictReader(manifest, delimiter="\t")]
    return [row for row in rows if row["kind"] != "tf2xla_config"]


def small_corpus_graphs(corpus):
    """Without the few large graphs, which take most of the time, unless this is a full run."""

    def size(path):
        return (next(path.glob("saved_model.pb*")) if path.is_dir() else path).stat().st_size

    return [row for row in corpus_graphs(corpus) if IS_FULL or size(row["path"]) < LARGE_GRAPH_BYTES]
