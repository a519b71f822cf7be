"""xDSL's private names are used in one package, and each still exists in xDSL."""

import ast
import importlib
import inspect
from io import StringIO

import pytest
from support.commands import ROOT
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, i32
from xdsl.ir import Block, Operation
from xdsl.parser import Parser
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker
from xdsl.printer import Printer

import tfg_dialect as tfg
from tfg_dialect import xdsl_internals
from tfg_dialect.xdsl_internals import parsing, walking

INTERNALS = [xdsl_internals, parsing, walking]
LAYERS = ["tfg_dialect", "importers", "exporters", "semantics", "transforms", "tools"]


def xdsl_objects():
    parser = Parser(Context(), "")
    walker = PatternRewriteWalker(GreedyRewritePatternApplier([]))
    block = Block(arg_types=[i32])
    return [ModuleOp([]), block, block.args[0], parser, parser.lexer, Printer(StringIO()), walker]


def is_private(name):
    return name.isidentifier() and name.startswith("_") and not name.endswith("__") and name[1:2].islower()


def private_names(source):
    """Those of attributes and methods, also where they are spelled as strings."""
    tree = ast.parse(source)
    names = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    names |= {
        node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }
    classes = (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    names |= {method.name for node in classes for method in node.body if isinstance(method, ast.FunctionDef)}
    return set(filter(is_private, names))


@pytest.mark.parametrize("name", sorted(private_names("".join(map(inspect.getsource, INTERNALS)))))
def test_each_private_name_exists_in_xdsl(name):
    assert any(hasattr(found, name) for found in xdsl_objects())


def test_each_override_takes_the_parameters_of_the_method_that_it_overrides():
    classes = [found for module in INTERNALS for found in vars(module).values() if inspect.isclass(found)]
    overrides = [
        (method, getattr(own.__base__, name))
        for own in classes
        if own.__module__.startswith(xdsl_internals.__name__) and own.__base__.__module__.startswith("xdsl")
        for name, method in vars(own).items()
        if is_private(name) and inspect.isfunction(method)
    ]
    assert len(overrides) >= 7
    for method, original in overrides:
        assert list(inspect.signature(method).parameters) == list(inspect.signature(original).parameters)


def test_no_other_module_uses_a_private_name_of_xdsl():
    """Ruff finds `op._name`. This finds what a subclass of one of xDSL's classes inherits or overrides."""
    of_xdsl = {name for found in xdsl_objects() for name in dir(found) if is_private(name)}
    for path in (path.relative_to(ROOT) for layer in LAYERS for path in (ROOT / layer).rglob("[a-z]*.py")):
        name = ".".join(path.with_suffix("").parts).removeprefix("tfg_dialect.")
        module = importlib.import_module(f"tfg_dialect.{name}")
        for found in vars(module).values() if module not in INTERNALS else ():
            is_own = inspect.isclass(found) and found.__module__ == module.__name__
            if is_own and any(base.__module__.startswith("xdsl") for base in found.__mro__):
                assert not private_names(inspect.getsource(found)) & of_xdsl, found


def test_a_node_has_every_field_that_xdsl_would_have_set():
    """`NodeOp.__init__` skips `Operation.__init__`, for speed."""
    node_class = tfg.node_class("NoOp")
    quick, usual = node_class([], {}), node_class.__new__(node_class)
    Operation.__init__(usual)
    assert {name: getattr(quick, name) for name in vars(usual)} == vars(usual)
