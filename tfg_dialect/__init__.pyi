from .api.formats import add_format
from .api.loading import choose_interface, from_proto, load, parse
from .api.pipeline import check_passes, run_passes
from .api.plugins import load_plugin
from .api.saving import save, to_bytes, to_text
from .api.verifying import verify
from .dtypes import DType
from .editing.body import Body
from .editing.region_body import RegionBody, editors_within
from .errors import OpBug, ResultChanged, TfgError
from .exporters.graphdef.edge_names import edge_name
from .exporters.graphdef.function import add_to_library, to_function_def
from .exporters.graphdef.graph import to_graph_def
from .exporters.graphdef.nodes import to_node_def
from .forms.function_edges import FunctionEdges
from .forms.instantiation import (
    body_parameters,
    has_parametrized_body,
    has_parametrized_types,
    instantiate,
    type_parameters,
)
from .forms.plain_form import Form
from .ir.attributes import FuncAttr, PlaceholderAttr, ShapeAttr
from .ir.base_ops import GetResultOp
from .ir.edges import TensorId
from .ir.module import functions_of, graph_of, new_module
from .ir.node import NodeOp, node_class
from .ir.ops import FuncOp, GraphOp, Parameter, ReturnOp
from .ir.plugin_ops import register_op
from .ir.regions import (
    CaseRegionOp,
    ConditionOp,
    ForRegionOp,
    IfRegionOp,
    LoopRegionOp,
    RegionOp,
    WhileRegionOp,
    YieldOp,
)
from .ir.tensor import TensorAttr
from .ir.types import dtype_of, shape_of, tensor_type
from .ir.uses import producer, users
from .model.interface import EntryPoint, Interface, Port, Role, interface_of, set_interface
from .semantics.analysis.calls import Call, reachable_functions, resolve_call
from .semantics.analysis.effects import Effects
from .semantics.analysis.instances import Instances
from .semantics.analysis.loops import LoopInvariance
from .semantics.analysis.manager import Analyses, analyses_of
from .semantics.analysis.shapes import ShapeAnalysis
from .semantics.errors import KernelError, Unsupported
from .semantics.ops.core.builders import Backward, Builder
from .semantics.ops.core.record_table import decomposition, gradient_rule, kernel, shape_rule
from .semantics.ops.shape_support.dims import Symbol
from .semantics.ops.shape_support.tensor_info import TensorInfo
from .semantics.running.checker import CheckReport
from .semantics.running.interpreter import Interpreter
from .transforms.cutting.feed_placeholders import insert_feed_placeholders
from .transforms.infrastructure.passes import BodyPass, TfgPass
from .transforms.infrastructure.patterns import NodePattern, apply_patterns
from .transforms.rewriting.functions.associated import (
    AssociatedFunction,
    Association,
    associated_functions,
    rewrite_associated_function,
)
from .transforms.rewriting.functions.parameters import remove_outputs, replace_inputs_with_constants
from .transforms.rewriting.functions.standalone import function_from_graph, function_to_graph
from .xla import add_dtype_to_kernel_constraint, random_seed

__all__ = [
    "Analyses",
    "AssociatedFunction",
    "Association",
    "Backward",
    "Body",
    "BodyPass",
    "Builder",
    "Call",
    "CaseRegionOp",
    "CheckReport",
    "ConditionOp",
    "DType",
    "Effects",
    "EntryPoint",
    "ForRegionOp",
    "Form",
    "FuncAttr",
    "FuncOp",
    "FunctionEdges",
    "GetResultOp",
    "GraphOp",
    "IfRegionOp",
    "Instances",
    "Interface",
    "Interpreter",
    "KernelError",
    "LoopInvariance",
    "LoopRegionOp",
    "NodeOp",
    "NodePattern",
    "OpBug",
    "Parameter",
    "PlaceholderAttr",
    "Port",
    "RegionBody",
    "RegionOp",
    "ResultChanged",
    "ReturnOp",
    "Role",
    "ShapeAnalysis",
    "ShapeAttr",
    "Symbol",
    "TensorAttr",
    "TensorId",
    "TensorInfo",
    "TfgError",
    "TfgPass",
    "Unsupported",
    "WhileRegionOp",
    "YieldOp",
    "add_dtype_to_kernel_constraint",
    "add_format",
    "add_to_library",
    "analyses_of",
    "apply_patterns",
    "associated_functions",
    "body_parameters",
    "check_passes",
    "choose_interface",
    "decomposition",
    "dtype_of",
    "edge_name",
    "editors_within",
    "from_proto",
    "function_from_graph",
    "function_to_graph",
    "functions_of",
    "gradient_rule",
    "graph_of",
    "has_parametrized_body",
    "has_parametrized_types",
    "insert_feed_placeholders",
    "instantiate",
    "interface_of",
    "kernel",
    "load",
    "load_plugin",
    "new_module",
    "node_class",
    "parse",
    "producer",
    "random_seed",
    "reachable_functions",
    "register_op",
    "remove_outputs",
    "replace_inputs_with_constants",
    "resolve_call",
    "rewrite_associated_function",
    "run_passes",
    "save",
    "set_interface",
    "shape_of",
    "shape_rule",
    "tensor_type",
    "to_bytes",
    "to_function_def",
    "to_graph_def",
    "to_node_def",
    "to_text",
    "type_parameters",
    "users",
    "verify",
]
