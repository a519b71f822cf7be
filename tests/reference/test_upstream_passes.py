"""Each of TensorFlow's 19 passes, here and there. docs/switching.md explains each kind of difference.

With `-s` it prints, for each pass, how many graphs agree and how many differ in each way.
TFG_FULL=1 adds the large graphs, and runs each pass on all its graphs instead of a sample.
"""

from collections import Counter
from pathlib import Path

import pytest
from support.reference import IS_FULL, share, small_corpus_graphs
from support.upstream import LIFT, LOWER, after, batches, outcomes, outcomes_by_importer, their_results

import tfg_dialect as tfg
from tfg_dialect.bulk import collector_paused
from tfg_dialect.ir.module import bodies_of, find_graph
from tfg_dialect.ir.regions import REGION_CLASSES, nested_nodes

MAX_NODES = 20_000 if IS_FULL else 500
NOT_PARSED = "function_functional_while.pbtxt"  # TensorFlow imports it, but refuses its text.
TO = "tfg-functional-to-region"
TYPE_LISTS = ("T", "Tcond", "Tin", "Tout", "output_shapes")
BY_POSITION = ("_output_shapes", "_read_only_resource_inputs", "_num_original_outputs", "_mlir_fulltype")
OF_PARAMETERS = ("tfg.regenerate_output_shapes", "tf._input_shapes", "tf._output_shapes", "tfg.handle_data")


def is_small(module):
    """A SavedModel's functions may have many more nodes than its graph, which is all that the manifest counts."""
    return len(nested_nodes(module)) <= 2 * MAX_NODES


def same_without(*ignored):
    return lambda outcome: outcome.agree(*ignored)


def namesakes(outcome):
    """Pairs of our node and theirs."""

    def by_name(module):
        return {(b.describe(), node.node_name): node for b in bodies_of(module) for node in b.nodes}

    theirs = by_name(outcome.theirs)
    return [(node, theirs[key]) for key, node in by_name(outcome.ours).items() if key in theirs]


def shapes_are_compatible(outcome):
    def fit(a, b):
        if a is None or b is None:
            return True
        return len(a) == len(b) and all(
            None in sizes or sizes[0] == sizes[1] for sizes in zip(a, b, strict=True)
        )

    pairs = (pair for a, b in namesakes(outcome) for pair in zip(a.outputs, b.outputs, strict=True))
    return outcome.agree("shapes") and all(fit(*map(tfg.shape_of, pair)) for pair in pairs)


def constants_are_equal(outcome):
    pairs = [
        (a.attr("value"), b.attr("value")) for a, b in namesakes(outcome) if a.op_type == b.op_type == "Const"
    ]
    return all(
        a.shape == b.shape and (a.size > 2**24 or a.tobytes() == b.tobytes() or (a == b).all())
        for a, b in pairs
    )


def only_we_merge(outcome):
    ignored = ("copies", "controls", "_output_shapes")
    ours, theirs = (outcome.form(module, ignored).total() for module in (outcome.ours, outcome.theirs))
    return ours <= theirs and outcome.agree(*ignored)


def we_fuse_no_less(outcome):
    ours, theirs = (Counter(n.op_type for n in nested_nodes(m)) for m in (outcome.ours, outcome.theirs))
    fused = {"_FusedMatMul", "_FusedConv2D"}
    parts = {"MatMul", "Conv2D", "BiasAdd", "Relu", "Relu6", "Elu", "LeakyRelu"}
    return (ours - theirs).keys() <= fused and (theirs - ours).keys() <= parts


def loop_is_fetched(outcome):
    fetched = tfg.interface_of(outcome.given).node_names
    return any(
        isinstance(n, tfg.LoopRegionOp) and n.node_name in fetched for n in tfg.graph_of(outcome.given).nodes
    )


def only_we_sink(outcome):
    is_untouched = outcome.form(outcome.theirs) == outcome.form(outcome.given)
    return is_untouched and outcome.agree("nesting")


def only_we_state_defaults_in_generic_functions(outcome):
    extra = [(a, key) for a, b in namesakes(outcome) for key in a.attributes.keys() - b.attributes.keys()]
    return all(
        getattr(node.parent_op(), "is_generic", False)
        and node.attributes[key] == node.signature.defaults.get(key)
        for node, key in extra
    ) and outcome.agree("_mlir_fulltype", *(key for _, key in extra))


OF_DEFAULTS = {
    "full types": same_without("_mlir_fulltype"),
    "empty entries": same_without("_mlir_fulltype", "tfg.empty_arg_attr"),
    "generic functions": only_we_state_defaults_in_generic_functions,
}
STALE = same_without(*TYPE_LISTS, *BY_POSITION, *OF_PARAMETERS, "copies", "controls", "shapes")

# For each pass: the passes that prepare its input, and the known kinds of difference.
PASSES = {
    "tfg-add-default-attrs": ("", OF_DEFAULTS),
    "tfg-cf-sink": (f"{TO},{LIFT}", {"more sinking": only_we_sink}),
    "tfg-consolidate-attrs": ("", {}),
    "tfg-constant-folding": ("", {"other folds": constants_are_equal}),
    "tfg-cse": (LIFT, {"more merges": only_we_merge}),
    "tfg-dedupe-hoist-constant": (
        "",
        {"control edges": same_without("controls", "copies", "_output_shapes")},
    ),
    "tfg-drop-unregistered-output-shapes": ("", {}),
    "tfg-eliminate-passthrough-iter-args": (TO, {"loop results": STALE, "fetched loops": loop_is_fetched}),
    TO: ("", {"type attributes": same_without("output_shapes")}),
    LIFT: ("", {}),
    "tfg-lift-legacy-call": ("", {}),
    LOWER: (LIFT, {}),
    "tfg-name-compress": (LIFT, {"resource names": same_without("shared_name")}),
    "tfg-prepare-attrs-export": (
        "tfg-consolidate-attrs",
        {"type attributes": same_without(*TYPE_LISTS)},
    ),
    "tfg-region-to-functional": (TO, {"type attributes": STALE}),
    "tfg-remapper": (LIFT, {"more fusions": we_fuse_no_less}),
    "tfg-shape-inference": ("", {"other shapes": shapes_are_compatible}),
    "tfg-strip-default-attrs": ("", OF_DEFAULTS),
    "tfg-toposort": ("", {}),
}
# These treat nearly every graph in the same way, so each gets half of them unless the run is full.
IN_HALVES = [
    "tfg-consolidate-attrs",
    "tfg-dedupe-hoist-constant",
    "tfg-drop-unregistered-output-shapes",
    "tfg-lift-legacy-call",
    "tfg-name-compress",
    "tfg-prepare-attrs-export",
    "tfg-toposort",
]


@pytest.fixture(scope="module")
def graphs(reference, corpus, models, tmp_path_factory):
    """Those that TensorFlow's parser accepts, with the default attributes that its importer adds."""
    rows = [row for row in small_corpus_graphs(corpus) if row["cpp_tfg"] == "accepted"]
    paths = [row["path"] for row in rows if int(row["nodes"]) <= MAX_NODES]
    benchmarks = [path for path in sorted(models.glob("*/graph.pb")) if "100k" not in path.parent.name]
    paths += [models / "small_cnn/frozen.pb", *(benchmarks if IS_FULL else [models / "lstm/graph.pb"])]
    modules = {str(path): tfg.from_proto(tfg.to_graph_def(tfg.load(path))) for path in paths}
    modules = {key: after(m, "tfg-add-default-attrs") for key, m in modules.items() if find_graph(m)}
    text = tmp_path_factory.mktemp("parsed") / "batch.mlir"
    parsed = [key for batch in batches(modules) for key in their_results(reference, batch, [], text)]
    assert [Path(key).name for key in modules.keys() - parsed] == [NOT_PARSED]
    return {key: modules[key] for key in parsed}


@pytest.mark.parametrize("name", PASSES)
def test_each_difference_is_of_a_known_kind(reference, graphs, name, tmp_path):
    preparation, kinds = PASSES[name]
    if TO in (name, preparation.partition(",")[0]):
        graphs = {
            k: m for k, m in graphs.items() if any(n.op_type in REGION_CLASSES for n in nested_nodes(m))
        }
    elif not IS_FULL:
        graphs = {key: module for key, module in graphs.items() if is_small(module)}
    compare = outcomes_by_importer if name.endswith("-default-attrs") else outcomes
    if name in (LIFT, LOWER) or compare is outcomes_by_importer:
        graphs = dict(share(graphs.items(), 6))
    elif name in IN_HALVES:
        graphs = dict(share(graphs.items(), 2, IN_HALVES.index(name)))
    counts, unexplained = Counter(), []
    with collector_paused():
        inputs = {key: after(module, preparation) for key, module in graphs.items()}
        for key, outcome in compare(reference, inputs, name, tmp_path):
            kind = (
                "agree" if outcome.agree() else next((k for k, fits in kinds.items() if fits(outcome)), "?")
            )
            counts[kind] += 1
            unexplained += [key] * (kind == "?")
    others = ", ".join(f"{kind} ({count})" for kind, count in counts.items() if kind != "agree")
    agreeing = f"{counts['agree']} of {counts.total()} ({counts['agree'] / max(counts.total(), 1):.0%})"
    print(f"\n| `{name}` | {agreeing} | {others} | {len(graphs) - counts.total()} |")
    assert not unexplained
    assert counts.total() == len(graphs) > 0, "TensorFlow's pass failed on some graphs"
