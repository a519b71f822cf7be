"""Input past a limit is refused, in a process that has too little memory to do otherwise."""

import pytest
from support.commands import capped
from support.protos import FLOAT, placeholder

GRAPH = "tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {{\n{}\n}}\n"
DEEP = 100_000


def doubling_functions(levels):
    def function(name, nodes):
        sides = 'input_arg { name: "a" type: DT_FLOAT } output_arg { name: "r" type: DT_FLOAT }'
        return f'function {{ signature {{ name: "{name}" {sides} }} {nodes} }}'

    leaf = f'node_def {{ name: "n" op: "Neg" input: "a" {FLOAT} }} ret {{ key: "r" value: "n:y:0" }}'
    twice = (
        'node_def {{ name: "m" op: "f{0}" input: "a" }} node_def {{ name: "n" op: "f{0}" input: "m:r:0" }}'
    )
    library = [function("f0", leaf)] + [
        function(f"f{level + 1}", twice.format(level) + 'ret { key: "r" value: "n:r:0" }')
        for level in range(levels)
    ]
    return f'{placeholder("x")} node {{ name: "y" op: "f{levels}" input: "x" }} library {{ {" ".join(library)} }}'


TOO_MUCH = {
    "messages.pbtxt": ('node { name: "n" op: "A" ' + 'attr { key: "f" value { func { ' * DEEP, "deep"),
    "attributes.mlir": (GRAPH.format('%ctl = A name("n") {a = ' + "[" * DEEP), "nest"),
    "types.mlir": (GRAPH.format('%ctl = A name("n") {a = ' + "tuple<" * DEEP), "nest"),
    "modules.mlir": ("module {" * DEEP, "nest"),
    "generic.mlir": ('"tfg.graph"() ({' * DEEP, "nest"),
    "outputs.pbtxt": (
        f'node {{ name: "n" op: "Unpack" {FLOAT} attr {{ key: "num" value {{ i: 2000000000 }} }} }}',
        "1048576",
    ),
    "results.mlir": (GRAPH.format('%n:2000000000, %ctl = A name("n") : () -> (tensor<*xf32>)'), "results"),
    "inlined.pbtxt": (doubling_functions(60), "max-nodes"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_refused(name, tmp_path):
    text, cause = TOO_MUCH[name]
    (tmp_path / name).write_text(text)
    done = capped("tfg-opt", name, "-p", "tfg-optimize", cwd=tmp_path)
    assert done.returncode == 1
    assert done.stderr.startswith(f"tfg-opt: error: {name}")
    assert cause in done.stderr
    assert len(done.stderr) < 1000


@pytest.mark.parametrize(("name", "size"), [("big.pb", 2**31), ("big.pbtxt", 2**33 + 1)])
def test_a_file_that_is_too_large_is_not_read(name, size, tmp_path):
    with (tmp_path / name).open("wb") as file:
        file.truncate(size)
    assert "larger than the limit" in capped("tfg-opt", tmp_path / name).stderr
