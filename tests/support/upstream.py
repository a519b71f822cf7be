"""Runs one of TensorFlow's passes here and there, over many graphs."""

from dataclasses import dataclass

from support.canonical import Canonical
from xdsl.dialects.builtin import ModuleOp

import tfg_dialect as tfg
from tfg_dialect.dialect import new_context
from tfg_dialect.forms.lifting import LIFTED
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.semantics.analysis.calls import referenced_names
from tfg_dialect.syntax.parser import parse_module

LIFT, LOWER = "tfg-lift-graph-to-func", "tfg-lower-func-to-graph"


def main_of(module):
    return tfg.functions_of(module).get(LIFTED) or tfg.graph_of(module)


def library_of(module):
    return [name for name in tfg.functions_of(module) if name != LIFTED]


def after(module, passes):
    copy = module.clone()
    tfg.run_passes(copy, passes)
    return copy


def batches(modules):
    """One start of TensorFlow serves all graphs whose functions have different names."""
    packed = []
    for key, module in modules.items():
        names = {*library_of(module), *(n for node in nested_nodes(module) for n in referenced_names(node))}
        fitting = next((batch for batch in packed if names.isdisjoint(batch[0])), None)
        if fitting is None:
            packed.append(fitting := (set(), {}))
        fitting[0].update(names)
        fitting[1][key] = module
    return [batch for _, batch in packed]


def their_results(reference, modules, flags, path):
    """A module for each graph that TensorFlow's passes do not fail on."""
    ops = []
    for number, module in enumerate(modules.values()):
        for op in module.ops:
            ops.append(copy := op.clone())
            if isinstance(copy, tfg.FuncOp):
                copy.attributes.pop("tfg.interface", None)
                copy.sym_name += f"_{number}" * (copy.sym_name == LIFTED and len(modules) > 1)
    path.write_text(tfg.to_text(ModuleOp(ops)))
    done = reference.tfg(path, *flags, check=False)
    if done.returncode:
        items, half = [*modules.items()], len(modules) // 2
        parts = [items[:half], items[half:]] if half else []
        return {k: v for part in parts for k, v in their_results(reference, dict(part), flags, path).items()}
    result = parse_module(done.stdout, str(path), new_context())
    mains = [op for op in result.ops if isinstance(op, tfg.GraphOp) or op.sym_name.startswith(LIFTED)]
    return {key: _taken_from(result, main, modules[key]) for key, main in zip(modules, mains, strict=True)}


def _taken_from(batch, main, original):
    """One graph of a batch, as a module with the interface that it had."""
    functions = tfg.functions_of(batch)
    own = [functions[name] for name in library_of(original) if name in functions]
    names = {function.sym_name for function in own} | tfg.reachable_functions(batch, [main, *own])
    module = ModuleOp([main := main.clone(), *(functions[name].clone() for name in sorted(names))])
    if isinstance(main, tfg.FuncOp):
        main.sym_name = LIFTED
    return module


def interface_flags(module):
    (entry,) = tfg.interface_of(module).entries
    fetches = ",".join(str(port.tensor) for port in entry.fetches)
    return ["--fetches", fetches, "--control-rets", ",".join(entry.targets)]


@dataclass
class Outcome:
    given: ModuleOp
    ours: ModuleOp
    theirs: ModuleOp

    def form(self, module, ignored=()):
        """Functions that a pass made count through their callers."""
        functions = tfg.functions_of(module)
        own = [functions[name] for name in library_of(self.given) if name in functions]
        return Canonical(module, ignored).of([main_of(module), *own])

    def agree(self, *ignored):
        ours, theirs = self.form(self.ours, ignored), self.form(self.theirs, ignored)
        return ours.keys() == theirs.keys() if "copies" in ignored else ours == theirs


def outcomes_by_importer(reference, modules, name, folder):
    """tf-reference cannot run the passes on default attributes, but its importer adds the same ones."""
    for key, module in modules.items():
        stripped = after(module, "tfg-strip-default-attrs")
        tfg.save(stripped, path := folder / "stripped.pb")
        ours = module if name == "tfg-strip-default-attrs" else after(stripped, name)
        yield key, Outcome(module, ours, parse_module(reference.tfg(path).stdout, key, new_context()))


def outcomes(reference, modules, name, folder):
    """For each graph that TensorFlow's pass does not fail on."""
    path = folder / "batch.mlir"
    options = "{force-control-capture=true}" * (name == "tfg-region-to-functional")  # As tf-reference has it.
    for batch in [{key: m} for key, m in modules.items()] if name in (LIFT, LOWER) else batches(modules):
        flags = ["-p", name, *(interface_flags(*batch.values()) if name == LIFT else ())]
        for key, theirs in their_results(reference, batch, flags, path).items():
            yield key, Outcome(batch[key], after(batch[key], name + options), theirs)
