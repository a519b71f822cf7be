"""Frozen and rewritten models give in TensorFlow, OpenCV and tf2onnx what the originals do."""

import json
import re
import shutil
from collections import Counter

import pytest
from support.cache import digest, folder_digest, made_once
from support.commands import ROOT, run
from support.reference import IS_FULL, small_corpus_graphs

import tfg_dialect as tfg
from tfg_dialect.model.parts import model_of

SCRIPT = ROOT / "tests/support/saved_models_in_tensorflow.py"
MOST_NODES = {"small_cnn": 24, "lstm": 150, "transformer": 950, "mobilenet_v2": 275, "resnet50": 300}


@pytest.fixture(scope="module")
def frozen(models, folder_of_this_run):
    def freeze(folder):
        for name in MOST_NODES:
            source, output = models / name / "saved_model", folder / f"{name}.pb"
            run("tfg-opt", source, "-p", "tfg-freeze,tfg-optimize", "-o", output)

    return made_once(folder_of_this_run / "frozen", freeze)


@pytest.mark.parametrize("name", MOST_NODES)
def test_benchmark_models(reference, models, frozen, name):
    checked = reference.printed_by(
        reference.folder / "check_model.py", models / name / "saved_model", frozen / f"{name}.pb"
    )
    assert int(checked.removesuffix(" nodes\n")) <= MOST_NODES[name]


def test_real_clients(reference, clients, frozen, tmp_path):
    # Keras spells GELU with Erfc, which ONNX lacks, whoever freezes the model.
    respelling = ["--load", ROOT / "examples/erfc_as_erf.py", "-p", "erfc-as-erf"]
    run("tfg-opt", frozen / "transformer.pb", *respelling, "-o", tmp_path / "with_erf.pb")
    graphs = [*sorted(frozen.glob("*.pb")), tmp_path / "with_erf.pb"]
    versions = sorted(path.name for path in clients.glob("*.dist-info"))

    def ask(jobs):
        said = reference.python(SCRIPT, "clients", clients, *(path_of[job] for job in jobs)).stdout
        return [json.loads(said.splitlines()[-1])[path_of[job].stem] for job in jobs]

    path_of = {digest(path.stem, path): path for path in graphs}
    answers = reference.answers([*path_of], ask, [SCRIPT, *versions], lambda _: True)
    report = {path.stem: answer for path, answer in zip(graphs, answers, strict=True)}
    unconverted = {name: ["Erfc"] if name == "transformer" else [] for name in [*MOST_NODES, "with_erf"]}
    assert {name: found["unconverted"] for name, found in report.items()} == unconverted
    errors = {name: found["opencv_error"] for name, found in report.items() if "opencv_error" in found}
    assert errors.keys() == {"small_cnn", "mobilenet_v2", "resnet50"}
    assert max(errors.values()) < 1e-4


def rewritten(source, passes, target, **options):
    module = tfg.load(source, **options)
    tfg.run_passes(module, passes)
    tfg.save(module, f"{target}/")
    return module


def assert_same_answers(reference, jobs, tmp_path):
    """A job is a model, its tags, and copies of it, each with the signatures that it must have."""

    def key_of(original, tags, copies):
        return json.dumps([folder_digest(original), tags, [(folder_digest(c), names) for c, names in copies]])

    def ask(keys):
        (tmp_path / "jobs.json").write_text(json.dumps([jobs_by_key[key] for key in keys], default=str))
        return json.loads(reference.python(SCRIPT, "compare", tmp_path / "jobs.json").stdout.splitlines()[-1])

    keys = [key_of(*job) for job in jobs]
    jobs_by_key = dict(zip(keys, jobs, strict=True))
    reports = reference.answers(keys, ask, [SCRIPT], lambda report: not report["faults"])
    faults = [fault for report in reports for fault in report["faults"]]
    assert not faults, "\n".join(faults)
    return sum(report["answered"] for report in reports)


def variables(module):
    return [
        node.node_name for node in tfg.graph_of(module).nodes if node.op_type in ("VarHandleOp", "VariableV2")
    ]


def test_models_with_control_flow_tables_and_writes(reference, tmp_path):
    shutil.copytree(reference.written_by(SCRIPT, "write_models"), tmp_path, dirs_exist_ok=True)
    cases = [
        ("module", "serving_default", "", 0),
        ("module", "serving_default", "{signature-names=true}", 0),
        ("module", "lookup", "", 1),  # The initializer keeps the asset's path in a variable.
        ("module", "counting", "{keep-written=true}", 1),
        ("module", "serving_default", "{max-variable-bytes=20}", 3),
        ("refs", "serving_default", "", 0),
        ("refs", "serving_default", "{max-variable-bytes=20}", 3),
        ("resources", "serving_default", "", 0),
    ]
    jobs = []
    for number, (name, signature, options, kept) in enumerate(cases):
        copies = [(tmp_path / f"{number}{label}", [signature]) for label in ("frozen", "optimized")]
        for (copy, _), more in zip(copies, ("", ",tfg-optimize"), strict=True):
            module = rewritten(tmp_path / name, f"tfg-freeze{options}{more}", copy, signature=signature)
            assert len(variables(module)) == kept, (name, signature, options)
        jobs.append((tmp_path / name, ["serve"], copies))
    assert assert_same_answers(reference, jobs, tmp_path) >= 30

    with pytest.raises(tfg.TfgError, match=r"variable 'Variable.*' is written by node 'AssignAddVariableOp'"):
        rewritten(tmp_path / "module", "tfg-freeze", tmp_path / "refused", signature="counting")
    for name in ("refs", "resources"):
        from_meta, from_model = (
            tfg.load(tmp_path / f"{name}.ckpt.meta", fetches=["y"]),
            tfg.load(tmp_path / name),
        )
        for module in (from_meta, from_model):
            tfg.run_passes(module, "tfg-freeze")
        assert tfg.to_graph_def(from_meta).node[0].op == "Placeholder"
        assert constants(from_meta) == constants(from_model)


def test_the_loaders_rules(reference, tmp_path):
    shutil.copytree(reference.written_by(SCRIPT, "write_loader_cases"), tmp_path, dirs_exist_ok=True)
    jobs = []
    for model in [tmp_path / name for name in ("shadowed", "swapped", "no_saver")]:
        rewritten(model, "tfg-optimize", f"{model}_optimized")
        assert not variables(rewritten(model, "tfg-freeze", f"{model}_frozen"))
        jobs.append((model, ["serve"], [(f"{model}_optimized", None), (f"{model}_frozen", None)]))
    assert assert_same_answers(reference, jobs, tmp_path) == 12


def constants(module):
    return {n.node_name: n.attribute("value") for n in tfg.graph_of(module).nodes if n.op_type == "Const"}


def test_corpus(reference, corpus, tmp_path):
    """Each model is optimized, and each that has variables is frozen for each of its signatures."""
    jobs, outcomes = [], Counter()
    for number, row in enumerate(r for r in small_corpus_graphs(corpus) if r["kind"] == "saved_model"):
        original = tfg.load(row["path"])
        tags = list(model_of(original).meta_graph.meta_info_def.tags)
        rewritten(row["path"], "tfg-optimize", copy := tmp_path / f"{number}_{row['path'].name}")
        copies = [(copy, None)]
        signatures = [
            entry.name for entry in tfg.interface_of(original).entries if entry.role == tfg.Role.SIGNATURE
        ]
        for index, signature in enumerate((signatures or [None]) if variables(original) else ()):
            try:
                rewritten(row["path"], "tfg-freeze,tfg-optimize", f"{copy}_{index}", signature=signature)
                copies.append((f"{copy}_{index}", [signature]))
                outcomes["frozen"] += 1
            except tfg.TfgError as error:
                reason = re.search("is written|has no signature|no checkpoint", str(error))
                assert reason, (row["path"], error)
                outcomes[reason[0]] += 1
        jobs.append((row["path"], tags, copies))
    answered = assert_same_answers(reference, jobs, tmp_path)
    print(f"{len(jobs)} models, {answered} answers compared, signatures: {dict(outcomes)}")
    assert outcomes["frozen"] >= (30 if IS_FULL else 20)
    assert answered >= (150 if IS_FULL else 100)
