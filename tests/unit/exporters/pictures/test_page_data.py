"""What the HTML page is told: where it starts, what it marks, and how it folds."""

import json
import random
import re
from graphlib import TopologicalSorter

import numpy as np
import pytest
from support.commands import EXAMPLES, ROOT, run
from support.large_graphs import calls_made
from support.picture_models import chain, fan, mobile_network
from support.sketch import Sketch

import tfg_dialect as tfg

MODELS = ROOT / "tests/support/models"


def data_in(page):
    return json.loads(re.search('application/json">([^<]*)</script>', page)[1])


def data_of(module):
    return data_in(tfg.to_bytes(module, "html").decode())


def graph_data(g):
    return data_of(g.module)["bodies"][0]


def names_in(body, member):
    if isinstance(member, list):
        return [body["nodes"][member[0]]["name"]]
    return [name for inner in member["members"] for name in names_in(body, inner)]


def labels(scope):
    return [member[1] if isinstance(member, list) else member["label"] for member in scope["members"]]


def scopes_in(scope):
    return [scope, *(s for member in scope["members"] if isinstance(member, dict) for s in scopes_in(member))]


def parts(body, part):
    return [node["name"] for node in body["nodes"] if node.get("part") == part]


def assert_folds_without_a_cycle(body):
    nodes = {node["name"]: node for node in body["nodes"]}
    assert sorted(names_in(body, body["tree"])) == sorted(nodes)
    for scope in scopes_in(body["tree"]):
        assert len(scope["members"]) <= 310
        holder = {name: n for n, member in enumerate(scope["members"]) for name in names_in(body, member)}
        order = TopologicalSorter()
        for name, place in holder.items():
            for source in (body["nodes"][edge[0]] for edge in nodes[name].get("edges", ())):
                if holder.get(source["name"], place) != place and source.get("part") != "weight":
                    order.add(place, holder[source["name"]])
        order.prepare()


def test_layers_stand_at_the_top_with_their_weights_inside():
    body = graph_data(mobile_network(2))
    layers = [f"block_{n}_{kind}" for n in range(2) for kind in ("depthwise", "project", "add/add")]
    assert labels(body["tree"]) == ["image", *layers, "net/logits"]
    first = body["tree"]["members"][1]
    assert names_in(body, first) == ["weights/block_0_depthwise/kernel", "net/block_0_depthwise/op"]
    assert (parts(body, "input"), parts(body, "output")) == (["image"], ["net/logits"])


@pytest.mark.parametrize(
    "g", [mobile_network(120), chain(700, "a/"), fan(400)], ids=["network", "chain", "fan"]
)
def test_long_scopes_are_cut_in_the_order_of_the_flow(g):
    body = graph_data(g)
    assert_folds_without_a_cycle(body)
    first, *middle, last = body["tree"]["members"]
    assert body["nodes"][first[0]]["part"] == "input" and body["nodes"][last[0]]["part"] == "output"
    assert {member["kind"] for member in middle} == {"stretch"}


def test_a_layer_that_is_used_twice_is_split():
    g = Sketch()
    value = g.input("x")
    for name in ["shared/a", "shared/b", "other/a", "other/b", "shared/c", "shared/d", "y"]:
        value = g.Neg(value, name=name)
    assert labels(graph_data(g)["tree"]) == ["x", "shared (1 of 2)", "other", "shared (2 of 2)", "y"]


@pytest.mark.parametrize("seed", range(40))
def test_random_names_never_fold_into_a_cycle(seed):
    rng, g = random.Random(seed), Sketch()
    nodes = [g.input(f"x{n}") for n in range(rng.choice([1, 12]))]
    for n in range(rng.randrange(5, 60)):
        name = g.body.fresh_name("/".join(rng.choices("abc", k=rng.randrange(1, 4))))
        weight = [g.body.constant(np.float32(n), name=f"{rng.choice('abc')}/w{n}")] * rng.randrange(2)
        nodes.append(g.AddN(*rng.choices(nodes, k=2), *weight, name=name, after=rng.sample(nodes, n % 2)))
    assert_folds_without_a_cycle(graph_data(g))


@pytest.mark.parametrize("model", sorted(p.name for p in MODELS.iterdir() if (p / "saved_model.pb").exists()))
def test_every_node_of_a_model_has_one_place(model):
    for body in data_of(tfg.load(MODELS / model))["bodies"]:
        assert sorted(names_in(body, body["tree"])) == sorted(node["name"] for node in body["nodes"])


def test_many_inputs_form_a_group():
    g = Sketch()
    g.AddN(*(g.input(f"x{n}") for n in range(20)), name="sum")
    tree = graph_data(g)["tree"]
    assert labels(tree) == ["inputs", "sum"] and tree["members"][0]["kind"] == "input"


def test_the_saver_and_the_initializers_are_set_aside():
    body = data_of(tfg.load(EXAMPLES / "model"))["bodies"][0]
    *model, setup = body["tree"]["members"]
    assert setup["label"] == "saver and setup"
    assert {"init", "w/Assign", "save/restore_all"} <= {*names_in(body, setup)}
    assert {"x", "w", "MatMul", "y"} <= {name for member in model for name in names_in(body, member)}


def test_the_ends_of_a_bare_graph_are_guessed_without_its_saver():
    module = tfg.from_proto(tfg.to_graph_def(tfg.load(EXAMPLES / "model")))
    body = data_of(module)["bodies"][0]
    assert (parts(body, "input"), parts(body, "output"), body["entries"][0]["name"]) == (["x"], ["y"], "")
    assert labels(body["tree"])[-1] == "saver and setup"


@pytest.mark.parametrize(("feeds", "inputs"), [([], ["x"]), (["logits", "gate"], ["gate", "logits"])])
def test_the_placeholders_that_fetches_need_are_inputs(feeds, inputs):
    body = data_of(tfg.load(EXAMPLES / "dense.pbtxt", feeds=feeds, fetches=["out"]))["bodies"][0]
    assert (sorted(parts(body, "input")), parts(body, "output")) == (inputs, ["out"])


def test_a_saved_model_starts_in_the_function_that_computes():
    data = data_of(tfg.load(MODELS / "keras_model"))
    main = data["bodies"][data["main"]]
    assert "MatMul" in {node["op"] for node in main["nodes"]}
    assert len(parts(main, "input")) == 1
    handles = [node for node in main["nodes"] if node["op"] == "argument" and node["part"] == "weight"]
    assert handles and all(re.fullmatch(r"variable of \w+ \d+(x\d+)*", n["outputs"][0]) for n in handles)


def test_a_variable_shows_its_own_shape():
    module = tfg.load(EXAMPLES / "model")
    (w,) = (node for node in data_of(module)["bodies"][0]["nodes"] if node["name"] == "w")
    assert w["outputs"] == ["variable of float32 2x1"]


def test_a_loop_passes_its_inputs_to_both_functions():
    data = data_of(tfg.load(EXAMPLES / "loop.mlir"))
    (loop,) = (node for node in data["bodies"][0]["nodes"] if node["name"] == "loop")
    assert data["main"] == 0 and sorted(call[1:] for call in loop["calls"]) == [["body", 0], ["cond", 0]]
    assert all(not parts(body, "weight") or parts(body, "weight") == ["one"] for body in data["bodies"][1:])


def test_a_changed_node_keeps_its_old_edges(tmp_path):
    run("tfg-opt", EXAMPLES / "dense.pbtxt", "-p", "tfg-cse", "-o", tmp_path / "new.pb")
    page = run("tfg-diff", EXAMPLES / "dense.pbtxt", tmp_path / "new.pb", "-t", "html", check=False).stdout
    nodes = data_in(page)["bodies"][0]["nodes"]
    (gate,) = (node for node in nodes if node["name"] == "gate")
    assert [(nodes[edge[0]]["name"], edge[3]) for edge in gate["edges"]] == [
        ("logits", "added"), ("logits_again", "removed"),
    ]  # fmt: skip


@pytest.mark.parametrize("text", ["", "module {}"])
def test_an_empty_module_has_a_page(text):
    (body,) = data_of(tfg.parse(text) if text else tfg.new_module())["bodies"]
    assert body["nodes"] == []


@pytest.mark.parametrize("build", [mobile_network, chain, fan])
def test_the_work_grows_linearly(build):
    small, large = (build(count).module for count in (100, 400))
    data_of(small)
    assert calls_made(lambda: data_of(large)) < 4.6 * calls_made(lambda: data_of(small))
