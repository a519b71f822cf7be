"""Each public object says what it is, and each public function explains its arguments."""

import dataclasses
import inspect
import re

import numpy as np
import pytest
from support.commands import ROOT
from xdsl.ir import Operation

import tfg_dialect as tfg
from tfg_dialect import analysis, lowering, proving, rewriting, rules, traits


def _is_own(found):
    return (inspect.isclass(found) or inspect.isfunction(found)) and found.__module__.startswith(
        "tfg_dialect"
    )


PUBLIC = {
    name: getattr(m, name)
    for m in (tfg, analysis, lowering, proving, rewriting, rules, traits)
    for name in m.__all__
}
OWN = {name: found for name, found in PUBLIC.items() if _is_own(found)}
CLASSES = {name: found for name, found in OWN.items() if inspect.isclass(found)}


def explanations(found):
    """Each function that is or belongs to `found`, with its documentation. An override has that of its base."""
    if not inspect.isclass(found):
        yield found, found.__doc__
        return
    for owner in (base for base in found.__mro__ if base.__module__.startswith("tfg_dialect")):
        for name, member in vars(owner).items():
            function = getattr(member, "__func__", member)
            if not inspect.isfunction(function):
                continue
            if name == "__init__":
                yield function, f"{owner.__doc__} {function.__doc__}"
            elif not name.startswith("_") and not any(name in vars(base) for base in owner.__mro__[1:]):
                yield function, function.__doc__


def gaps(found):
    if inspect.isclass(found) and (found.__doc__ or f"{found.__name__}(").startswith(f"{found.__name__}("):
        yield f"{found.__name__} has no docstring"
    for function, text in explanations(found):
        if not text:
            yield f"{function.__qualname__} has no docstring"
            continue
        for name, parameter in inspect.signature(function).parameters.items():
            is_obvious = name in ("self", "cls") or (parameter.kind, name[:3]) == (
                parameter.VAR_POSITIONAL,
                "op_",
            )
            if not is_obvious and not re.search(rf"\b{name}\b", text, re.IGNORECASE):
                yield f"{function.__qualname__} does not explain `{name}`"


def test_docstrings_explain_all_arguments():
    found = {gap for public in OWN.values() for gap in gaps(public)}
    assert sorted(found) == []


def test_gaps_are_noticed():
    def scale(tensor, factor):
        """Scales `tensor`."""

    assert [gap.split()[-1] for gap in gaps(scale)] == ["`factor`"]
    assert list(gaps(dataclasses.make_dataclass("Bare", ["size"]))) == ["Bare has no docstring"]


def test_no_class_has_the_default_repr():
    default = (object.__repr__, Operation.__repr__)
    plain = {name for name, found in CLASSES.items() if found.__repr__ in default}
    assert plain == set()


class Anything(analysis.ForwardAnalysis):
    top = True

    def join(self, a, b):
        return a or b

    def transfer(self, node, *inputs):
        return None


@pytest.fixture(scope="module")
def samples():
    module = tfg.load(ROOT / "tests/support/models/signatures")
    body = tfg.Body(tfg.graph_of(module))
    report = tfg.check_passes(module, "tfg-cse")
    large = body.constant(np.arange(250).reshape(5, 50))
    ops = [op for name in ("loop", "functions") for op in tfg.load(ROOT / f"examples/{name}.mlir").walk()]
    interface, function = tfg.interface_of(module), next(iter(tfg.functions_of(module).values()))
    made_from_modules = [tfg.analyses_of, tfg.Effects, tfg.Interpreter, tfg.LoopInvariance, tfg.ShapeAnalysis]
    made_from_modules += [analysis.CallGraph, analysis.Costs, analysis.Hazards, Anything]
    return [
        *(make(module) for make in made_from_modules),
        *(op for op in [*ops, *module.walk()] if op.name.startswith("tfg.")),
        *filter(None, map(tfg.resolve_call, body.nodes)),
        *(found for node in body.nodes for found in tfg.associated_functions(node)),
        *(port for entry in interface.entries for port in entry.feeds),
        *interface.entries,
        *large.results,
        *function.arguments,
        large.attrs,
        large.attribute("value"),
        tfg.TensorInfo.of_constant(large.attr("value")),
        analysis.Costs(module).total(),
        tfg.FuncAttr.of("f"),
        tfg.FunctionEdges(function),
        tfg.Builder(body, "scope"),
        tfg.Instances(),
        interface,
        report,
        body,
    ]


def test_reprs_are_short_and_hold_no_address(samples):
    texts = [repr(sample) for sample in samples]
    assert [
        text for text in texts if len(text) > 200 or "\n" in text or re.search(r"0x\w{8}|\d{12}", text)
    ] == []


def test_reprs_name_the_thing():
    body = tfg.Body(tfg.graph_of(tfg.load(ROOT / "examples/dense.pbtxt")))
    assert repr(body.node("x")) == "<Placeholder 'x'>"
    assert repr(body.value("x")) == "<output 0 of Placeholder 'x': tensor<*xf32>>"
    assert repr(tfg.TensorAttr.of(np.arange(10**6))) == "<TensorAttr int64[1000000]: 0, 1, 2, 3, 4, 5, ...>"
