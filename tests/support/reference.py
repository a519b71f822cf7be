"""TensorFlow as a second opinion. It lives in another Python, so it is always a subprocess."""

import csv
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.commands import run

import tfg_dialect as tfg


@dataclass(frozen=True)
class Reference:
    folder: Path

    def python(self, *arguments, **options):
        """Runs a Python that has TensorFlow, and can import the checkers."""
        environment = {
            "PYTHONPATH": str(self.folder),
            "PYTHONDONTWRITEBYTECODE": "1",
            **options.pop("env", {}),
        }
        return run(self.folder / "tf-python", *arguments, env=environment, **{"timeout": 1800, **options})

    def tfg(self, *arguments, **options):
        """Runs TensorFlow's C++ TFG."""
        return run(self.folder / "tf-reference", *arguments, **options)

    def assert_traps_pass(self, traps, passes):
        """The passes run in this process, which spares a start-up for each case."""
        with tempfile.TemporaryDirectory() as folder:
            for source in (traps / "cases").glob("*.pbtxt"):
                case, module = json.loads(source.with_suffix(".json").read_text()), tfg.load(source)
                feeds = [name for one_run in case["runs"] for name in one_run["feeds"]]
                tfg.choose_interface(module, feeds=feeds, fetches=case["fetches"], targets=case["targets"])
                tfg.run_passes(module, passes)
                tfg.save(module, Path(folder, source.name), "pb")
            copy = 'cp "$0/$(basename "$1")" "$2"'
            self.assert_command_passes_traps(traps, "sh", "-c", copy, folder, "{input}", "{output}")

    def assert_command_passes_traps(self, traps, *command):
        count = len(list((traps / "cases").glob("*.pbtxt")))
        assert f"{count}/{count} traps pass" in self.python(traps / "check_traps.py", "--", *command).stdout


def corpus_graphs(corpus):
    """The manifest's rows for everything that holds a graph, each with its full `path`."""
    with (corpus / "MANIFEST.tsv").open() as manifest:
        rows = [{**row, "path": corpus / row["path"]} for row in csv.DictReader(manifest, delimiter="\t")]
    return [row for row in rows if row["kind"] != "tf2xla_config"]
