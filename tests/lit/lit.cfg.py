# ruff: noqa: F821
import os
import sysconfig
from pathlib import Path

import lit.formats

config.name = "tfg-opt"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".pbtxt", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = lit_config.params.get("output", str(Path(__file__).parents[2] / "build" / "lit"))
commands = lit_config.params.get("commands", sysconfig.get_path("scripts"))
config.environment["PATH"] = os.pathsep.join([commands, os.environ["PATH"]])
config.substitutions.append(("%examples", str(Path(__file__).parents[2] / "examples")))
