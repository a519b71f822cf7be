"""Ops that play the same part under several names. Passes test membership here, not names."""

__all__ = [
    "CASE",
    "CHECK",
    "CONSTANT",
    "ENTER",
    "EXIT",
    "FEEDABLE",
    "FOR",
    "IDENTITY",
    "IF",
    "MERGE",
    "NEXT_ITERATION",
    "PARTITIONED_CALL",
    "PLACEHOLDER",
    "SWITCH",
    "SYMBOLIC_GRADIENT",
    "TRIGGER",
    "V1_CONTROL_FLOW",
    "VARIABLE",
    "WHILE",
]

CONSTANT = frozenset({"Const", "HostConst"})
CHECK = frozenset({"Assert", "CheckNumerics", "CheckNumericsV2", "EnsureShape"})
IDENTITY = frozenset({"Identity"})
PLACEHOLDER = frozenset({"Placeholder", "PlaceholderV2"})
FEEDABLE = PLACEHOLDER | {"PlaceholderWithDefault"}
VARIABLE = frozenset({"VarHandleOp", "VariableV2", "Variable"})

PARTITIONED_CALL = frozenset({"PartitionedCall", "StatefulPartitionedCall"})
SYMBOLIC_GRADIENT = frozenset({"SymbolicGradient"})
IF = frozenset({"If", "StatelessIf"})
CASE = frozenset({"Case", "StatelessCase"})
WHILE = frozenset({"While", "StatelessWhile"})
FOR = frozenset({"For"})

SWITCH = frozenset({"Switch", "RefSwitch", "_SwitchN"})
MERGE = frozenset({"Merge", "RefMerge", "_XlaMerge"})
ENTER = frozenset({"Enter", "RefEnter"})
EXIT = frozenset({"Exit", "RefExit"})
NEXT_ITERATION = frozenset({"NextIteration", "RefNextIteration"})
TRIGGER = "ControlTrigger"
V1_CONTROL_FLOW = SWITCH | MERGE | ENTER | EXIT | NEXT_ITERATION | {"LoopCond", TRIGGER}
