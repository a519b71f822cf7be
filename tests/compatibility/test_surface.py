"""What a release made public is still there, and can be called in the same way. Additions are fine."""

import json

import pytest
from support.commands import ROOT, run
from support.releases import RELEASES

BY_KEYWORD = ("keyword-only", "variadic keyword")


def changes(old_surface, new_surface):
    for name, old in old_surface.items():
        if name not in new_surface:
            yield f"{name} is gone"
            continue
        new = new_surface[name]
        for key, was in old.items():
            if key == "parameters":
                yield from (f"{name}: {change}" for change in parameter_changes(was, new.get(key, [])))
            elif not (set(was) <= set(new.get(key, was)) if isinstance(was, list) else new.get(key) == was):
                yield f"{name}: {key} was {was}, and is {new.get(key)}"
    for name in new_surface.keys() - old_surface.keys():
        new, owner = new_surface[name], name.rpartition(" ")[0]
        is_needed_option = new["kind"] == "option" and "default" not in new and owner in old_surface
        if is_needed_option or (new.get("is_required") and f"{name.split()[0]} --help" in old_surface):
            yield f"{name} is new, and must be given"


def parameter_changes(old, new):
    by_name = {parameter["name"]: parameter for parameter in new}
    for position, was in enumerate(old):
        now = by_name.pop(was["name"], {})
        if not was.items() <= now.items():
            yield f"parameter {was} is now {now or 'gone'}"
        elif was["kind"] not in BY_KEYWORD and new.index(now) != position:
            yield f"parameter {was['name']} has moved"
    for name, added in by_name.items():
        if "default" not in added and not added["kind"].startswith("variadic"):
            yield f"parameter {name} is new, and has no default"


@pytest.fixture(scope="module")
def surface():
    """From a process of its own, since looking at a command starts it."""
    program = (
        "import json, support.public_surface as s; print(json.dumps(s.public_surface(with_inherited=True)))"
    )
    return json.loads(run("warm-python", "-c", program, cwd=ROOT / "tests").stdout)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_nothing_is_removed_or_changed(release, surface):
    recorded = json.loads((release / "surface.json").read_text())
    assert {"function", "class", "flag", "pass", "option"} <= {entry["kind"] for entry in recorded.values()}
    assert list(changes(recorded, surface)) == []


def function(*parameters):
    listed = [
        dict(zip(("name", "default"), p.split("="), strict=False), kind="positional or keyword")
        for p in parameters
    ]
    return {"f": {"kind": "function", "parameters": listed}}


def flag(*choices, **more):
    return {"tfg-opt -t": {"kind": "flag", "choices": list(choices), **more}}


@pytest.mark.parametrize(
    ("old", "new", "is_compatible"),
    [
        (function("a"), function("a", "b=1"), True),
        (function("a"), function("a=1"), True),
        (function("a"), {}, False),
        (function("a"), function("b"), False),
        (function("a"), function("a", "b"), False),
        (function("a", "b"), function("b", "a"), False),
        (function("a=1"), function("a=2"), False),
        (function("a=1"), function("a"), False),
        (flag("pb"), flag("onnx", "pb"), True),
        (flag("pb", "mlir"), flag("pb"), False),
        (flag(default="1"), flag(default="2"), False),
        (
            {"pass p": {"kind": "pass"}},
            {"pass p": {"kind": "pass"}, "pass p size": {"kind": "option"}},
            False,
        ),
    ],
)
def test_the_comparison_tells_additions_from_changes(old, new, is_compatible):
    assert (not list(changes(old, new))) == is_compatible
