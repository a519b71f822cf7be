"""A module shows as a picture in IPython."""

import sys

from support.commands import DENSE, run


def test_a_module_displays_in_ipython():
    program = f"""
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
import tfg_dialect as tfg
print(shell.display_formatter.format(tfg.load({str(DENSE)!r}))[0]["text/html"])
"""
    shown = run(sys.executable, "-c", program).stdout
    assert shown.startswith("<iframe") and "logits_again" in shown and "<script" not in shown
