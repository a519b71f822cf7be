import re

from support.commands import run

from tfg_dialect.api.formats import FORMATS


def test_every_inherited_flag_is_listed_in_a_group():
    ungrouped = run("tfg-opt", "--help").stdout.partition("\noptions:\n")[2].partition("\n\n")[0]
    assert re.findall(r"--[\w-]+", ungrouped) == ["--help"]


def test_the_help_lists_every_format():
    listed = run("tfg-opt", "--help").stdout.partition("\nformats:\n")[2].partition("\n\n")[0]
    assert {*FORMATS} <= {*re.findall(r"[\w-]+", listed)}
