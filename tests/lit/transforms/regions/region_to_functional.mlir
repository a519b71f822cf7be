// RUN: tfg-opt %s --split-input-file --tfg-region-to-functional | filecheck %s
// RUN: tfg-opt %s --split-input-file --tfg-functional-to-region --tfg-region-to-functional | filecheck %s
// RUN: tfg-opt %s --split-input-file --tfg-region-to-functional="force-control-capture" | filecheck %s --check-prefix CHAIN

// A captured token becomes a control input of the op, or of a constant that it takes.
// CHECK-LABEL: producer = 101,
// CHECK: %[[DONE:\w+]] = NoOp
// CHECK-NEXT: If(%Placeholder, %Placeholder_0) [%[[DONE]]]
// CHAIN: %[[DONE:\w+]] = NoOp
// CHAIN-NEXT: Const [%[[DONE]]]
// CHAIN-NEXT: If(%Placeholder, %Placeholder_0, %Const) name
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %done = NoOp name("done")
  %r, %r_ctl = IfRegion %p then {
    %t, %t_ctl = Neg(%x) [%done] name("t") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    yield(%t) : tensor<*xf32>
  } else {
    yield(%x) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> tensor<*xf32>
}

// -----

// An If that has no regions keeps its functions, and none is added.
// CHECK-LABEL: producer = 102,
// CHECK: else_branch = #tf_type.func<@f, {}>, then_branch = #tf_type.func<@f, {}>
// CHECK: tfg.func @f(
// CHECK-NOT: tfg.func
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %if, %if_ctl = If(%p, %x) name("if") {Tcond = i1, Tin = [f32], Tout = [f32], then_branch = #tf_type.func<@f, {}>, else_branch = #tf_type.func<@f, {}>} : (tensor<*xi1>, tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @f(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %negated, %negated_ctl = Neg(%a) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%negated) : tensor<*xf32>
}
