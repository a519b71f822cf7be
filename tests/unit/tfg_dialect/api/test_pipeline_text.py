"""A pass gets each option as it was typed, in the type that it declares."""

from dataclasses import dataclass

import pytest
from xdsl.passes import ModulePass

from tfg_dialect import TfgError
from tfg_dialect.api.pipeline import parse_passes
from tfg_dialect.api.pipeline_text import split_pipeline
from tfg_dialect.tools.upstream_flags import with_pass_flags_as_pipeline


@dataclass(frozen=True)
class Options(ModulePass):
    name = "options"
    text: str = "default"
    texts: tuple[str, ...] = ()
    count: int = 0
    rate: float = 0.0
    is_on: bool = False

    def apply(self, ctx, op):
        pass


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("text=007", Options(text="007")),
        ("text=true", Options(text="true")),
        ("text=net/dense_1/x:0", Options(text="net/dense_1/x:0")),
        ("text=größe", Options(text="größe")),
        ("text=", Options()),
        ('text=""', Options(text="")),
        ('text="a, {b} \\"c\\"\\n"', Options(text='a, {b} "c"\n')),
        ("text='a b'", Options(text="a b")),
        (r"text=C:\new\table.npy", Options(text=r"C:\new\table.npy")),
        (r'text="C:\new things\table.npy"', Options(text=r"C:\new things\table.npy")),
        (r'text="C:\\new\\table.npy"', Options(text=r"C:\new\table.npy")),
        (r'text="\\server\share\new"', Options(text=r"\\server\share\new")),
        ("texts=1.10,^a,b:1", Options(texts=("1.10", "^a", "b:1"))),
        ("count=-3  rate=-1e-3", Options(count=-3, rate=-0.001)),
        ("rate=1e+3", Options(rate=1000.0)),
        ("rate=.5", Options(rate=0.5)),
        ("is-on", Options(is_on=True)),
        ("is_on=True", Options(is_on=True)),
    ],
)
def test_options(typed, wanted):
    (text,) = split_pipeline(f"options{{{typed}}}")
    assert Options.from_spec(text.spec(Options)) == wanted


def test_spaces_may_stand_around_passes():
    passes = parse_passes(" tfg-cse ,\n tfg-inline { aggressive=true } ")
    assert [step.name for step in passes] == ["tfg-cse", "tfg-inline"]
    assert passes[1].aggressive


def test_a_pass_as_a_flag_takes_the_same_text():
    (flag,) = with_pass_flags_as_pipeline([r"--tfg-bind=a/b=False s=007 x=@C:\new\x.npy"])
    (bind,) = parse_passes(flag.removeprefix("--passes="))
    assert bind.values == ("a/b=False", "s=007", r"x=@C:\new\x.npy")


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("tfg-cse tfg-prune", "a comma before the next pass"),
        ("tfg-bind{a=1", "not closed"),
        ('tfg-bind{a="1}', "not closed"),
        ("tfg-bind{a=1,}", "each side of a comma"),
        ("tfg-bind{a=1,b=2}", "a space between options"),
        ("tfg-bind{a}", "NAME=VALUE"),
        ("tfg-inline{max-nodes=many}", "tfg-inline: max-nodes must be a whole number, not 'many'"),
        ("tfg-inline{compiled=3}", "compiled must be true or false, not '3'"),
        ("tfg-compress-weights{to=int4}", "to must be 'float16' or 'int8', not 'int4'"),
        ("tfg-set-batch-size{size=2.5}", "size must be a whole number or 'any', not '2.5'"),
    ],
)
def test_mistakes(typed, cause):
    with pytest.raises(TfgError, match=cause):
        parse_passes(typed)


def test_the_last_of_a_repeated_option_counts(caplog):
    (configured,) = parse_passes("tfg-inline{max-nodes=1 max-nodes=2}")
    assert configured.max_nodes == 2 and "'max-nodes' is given twice" in caplog.text
