from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial

from xdsl.dialects.builtin import ModuleOp
from xdsl.traits import OpTrait

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import LOG
from tfg_dialect.forms.checked_form import main_function
from tfg_dialect.forms.consolidation import restate_attributes
from tfg_dialect.forms.lifting import lifted_function, lower_function
from tfg_dialect.forms.obstacles import Obstacles
from tfg_dialect.forms.plain_form import Form, forms_of, untag_calls
from tfg_dialect.ir.module import find_graph, graph_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.revision import revision_of
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import NamedTable, OptionalInput, V1ControlFlow, Variable
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.model.interface import EntryPoint, Interface, Role, set_interface, stated_interface
from tfg_dialect.model.parts import model_of
from tfg_dialect.semantics.ops.core.record_table import record_of
from tfg_dialect.semantics.ops.kernel_support.tables import Table
from tfg_dialect.transforms.cleanup.prune import Prune
from tfg_dialect.transforms.functions.optimize_functions import OptimizeFunctions
from tfg_dialect.transforms.infrastructure.passes import TfgPass, run_step
from tfg_dialect.transforms.pipelines.freeze import Freeze
from tfg_dialect.transforms.pipelines.optimize import Optimize
from tfg_dialect.transforms.regions.functionalize import Functionalize
from tfg_dialect.transforms.rewriting.checked_form.conversion import checked_function, replace_content
from tfg_dialect.transforms.rewriting.checked_form.entry import sole_entry
from tfg_dialect.transforms.rewriting.checked_form.tracer import UNCONVERTED
from tfg_dialect.transforms.rewriting.checked_form.values import TableKey
from tfg_dialect.transforms.rewriting.remarks import Remark, without_remarks
from tfg_dialect.transforms.simplify.decompose import Decompose

__all__ = ["ToCheckedForm", "decompose_all_but"]

_FEWEST_WEIGHTS = 256
"""A smaller constant that was no variable may well be a setting, such as a scale that decides a shape."""


@dataclass(frozen=True)
class ToCheckedForm(TfgPass):
    """Converts the model into the single function `main` from which the exports start.

    This is called the checked form. Its nodes are sorted and have ranked types, and its control flow uses
    regions. It has no calls, no TF1 control flow and no control edges on pure nodes. The pass first freezes
    the graph, if it has a checkpoint, and optimizes it.

    - Variables that remain become arguments. Those that are written also become results.
    - Tensor lists of a known size become tensors. Other lists are kept, and TF1's tensor arrays become such
      lists.
    - A lookup in a table that is never written becomes a `_Lookup` op with constant keys and values.
    - Asserts and prints are removed, with a remark.

    One error lists everything that prevents the conversion, such as an unknown op or an input of unknown
    rank.
    """

    name = "tfg-to-checked-form"
    forms = ~Form.PLAIN

    optimize: bool = field(
        default=True, metadata={"help": "First run `tfg-optimize{level=deployment}`, which changes rounding."}
    )
    weights_as_arguments: bool = field(
        default=False,
        metadata={"help": "Make the weights arguments instead of constants. Nothing is folded into them."},
    )
    keep_lists: bool = field(
        default=False, metadata={"help": "Do not convert any tensor list into a tensor."}
    )
    assets: tuple[str, ...] = field(
        default=(),
        metadata={
            "help": "The files that fill the lookup tables of a GraphDef. Each is FILE or NAME=FILE, as for "
            "`--asset`."
        },
    )
    skip: tuple[str, ...] = field(
        default=(), metadata={"help": "The steps and rules of `tfg-optimize` to leave out."}
    )

    def run(self, module: ModuleOp) -> bool:
        obstacles = Obstacles()
        function = self.convert(module, obstacles)
        obstacles.refuse("the graph cannot be converted to the checked form")
        replace_content(module, function)
        return True

    def convert(
        self, module: ModuleOp, obstacles: Obstacles, unfolded: type[OpTrait] | None = None
    ) -> FuncOp:
        """Prepares the module, and gives the function that can take its place if there are no `obstacles`."""
        if (lifted := lifted_function(module)) is not None:
            lower_function(lifted, module)
        if Form.CONSOLIDATED in forms_of(module):
            restate_attributes(module)
        untag_calls(module)
        variables = {node.node_name for node in _variables_in(module)}
        tables: dict[TableKey, Table | str] = {}
        if find_graph(module) is not None:
            tables = self._tables(module)
            self._prepare(module, has_variables=bool(variables))
        refusals = _functionalize(module)  # Optimizing may have taken out what was in the way before.
        is_weight = partial(_is_weight, variables) if self.weights_as_arguments else None
        function = checked_function(
            module, obstacles, is_weight, keep_lists=self.keep_lists, tables=tables, unfolded=unfolded
        )
        for name, (op_type, reason) in obstacles.nodes.items():
            if reason == UNCONVERTED and refusals:
                obstacles.nodes[name] = op_type, f"{reason}: {refusals[0].reason.partition(': ')[2]}"
        return function

    def _tables(self, module: ModuleOp) -> dict[TableKey, Table | str]:
        """They are read first, since pruning drops the saver and the initializers that nothing names."""
        if not (nodes := [node for node in nested_nodes(module) if node.has_trait(NamedTable)]):
            return {}
        # Most models have no table, and need not load the interpreter.
        from tfg_dialect.transforms.rewriting.checked_form.table_contents import table_contents

        with without_remarks():
            return table_contents(module, sole_entry(module), nodes, self.assets)

    def _prepare(self, module: ModuleOp, *, has_variables: bool) -> None:
        with without_remarks():
            is_frozen = _keep_one_entry(module, has_variables=has_variables)
            _take_defaults(module)
            _functionalize(module)
            optimizes = self.optimize and not self.weights_as_arguments
            run_step(
                Optimize(level="deployment", skip=self.skip) if optimizes else OptimizeFunctions(), module
            )
        if not is_frozen and _variables_in(module) and not stated_interface(module).entries[0].variables:
            LOG.info("the graph has no checkpoint, so all its variables become arguments; see --checkpoint")


def decompose_all_but(
    kept: Collection[str],
    module: ModuleOp,
    obstacles: Obstacles,
    *,
    keep_lists: bool = False,
    unfolded: type[OpTrait] | None = None,
) -> None:
    """For a back end that has rules for the `kept` ops. New steps have no shapes, so the form is made again."""
    records = map(record_of, {node.op_type for node in nested_nodes(main_function(module))}.difference(kept))
    if not any(record and record.decomposition for record in records):
        return
    revision_of(module).note_edit()
    if run_step(Decompose(keep=tuple(filter(record_of, kept))), module):
        # Known obstacles would only be found again, together with the stand-ins for their operands.
        found = Obstacles() if obstacles.nodes else obstacles
        replace_content(module, checked_function(module, found, keep_lists=keep_lists, unfolded=unfolded))


def _variables_in(module: ModuleOp) -> list[NodeOp]:
    return [node for node in nested_nodes(module) if node.has_trait(Variable)]


def _keep_one_entry(module: ModuleOp, *, has_variables: bool) -> bool:
    """Freezes or prunes the graph for it, and returns whether it froze. The initializer tells the saved values."""

    def entries(*roles: Role) -> list[EntryPoint]:
        return [entry for entry in stated_interface(module).entries if entry.role in roles]

    entry, model = sole_entry(module), model_of(module)
    can_freeze = has_variables and model is not None and model.checkpoint is not None
    if can_freeze:
        set_interface(module, Interface((entry, *entries(Role.INITIALIZER, Role.SAVER))))
        kept = tuple(port.tensor.node for port in entry.variables)
        run_step(Freeze(keep_written=True, keep=kept, any_size=True), module)
    set_interface(module, Interface((entry, *entries(Role.INITIALIZER))))
    if not can_freeze:
        run_step(Prune(), module)
    return can_freeze


def _take_defaults(module: ModuleOp) -> None:
    """An input that the export does not take has its default, such as a `keep_prob` of 1, which can then be folded."""
    graph = Body(graph_of(module))
    for node in graph.nodes:
        if node.has_trait(OptionalInput) and not graph.is_fed(node) and not is_malformed(node):
            graph.replace(node, graph.add("Identity", node.inputs, before=node))


def _functionalize(module: ModuleOp) -> list[Remark]:
    """Gives the reasons why some control flow stays. The tracer takes the conditionals among that."""
    with without_remarks() as refusals:
        if any(node.has_trait(V1ControlFlow) for node in nested_nodes(module)):
            run_step(Functionalize(), module)
    return [*refusals]


def _is_weight(variables: set[str], constant: NodeOp) -> bool:
    """Freezing leaves a constant of each variable's name."""
    value = constant.attributes["value"]
    assert isinstance(value, TensorAttr)
    return value.dtype.is_floating and (constant.node_name in variables or value.size >= _FEWEST_WEIGHTS)
