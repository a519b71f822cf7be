"""Printing the IR and counting rewrites between passes."""

import re

from support.commands import DENSE, EXAMPLES, run


def test_watching():
    flags = ["--load", EXAMPLES / "fuse_swish.py", "-p", "tfg-cse,tfg-cse,fuse-swish", "--count-rewrites"]
    said = run("tfg-opt", DENSE, *flags, "--print-after-change").stderr
    assert re.findall("IR after (.*)", said) == ["tfg-cse", "fuse-swish"]
    assert said.endswith("Rewrites in fuse-swish\n      1 fuse_swish\n")
    assert run("tfg-opt", DENSE, *flags, "--print-after-all").stderr.count("IR after") == 3
