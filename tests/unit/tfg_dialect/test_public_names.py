"""The package's names load on first use."""

import sys

import pytest
from support.commands import run

EACH_NAME_FIRST = """
import os, numpy, tfg_dialect.dialect  # Every name loads the dialect first.
for name in tfg_dialect.__all__:
    if not os.fork():
        getattr(tfg_dialect, name)
        os._exit(0)
    assert os.wait()[1] == 0, name
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_any_public_name_can_be_the_first_to_load():
    run(sys.executable, "-c", EACH_NAME_FIRST)


def test_importing_the_package_loads_no_kernels():
    run("python", "-c", "import sys, tfg_dialect; assert 'tfg_dialect.semantics.ops' not in sys.modules")
