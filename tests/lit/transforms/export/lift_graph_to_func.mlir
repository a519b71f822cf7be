// RUN: tfg-opt %s --tfg-lift-graph-to-func="feeds=x fetches=call:0 control_rets=if" | filecheck %s
// RUN: not tfg-opt %s --tfg-lift-graph-to-func="fetches=cal" 2>&1 | filecheck %s --check-prefix MISSING

// The feed becomes an argument, the fetch a result and the target a control result. A placeholder that is
// not fed stays a node.
// CHECK: tfg.func @_mlir_lifted_graph(%x_0: tensor<*xf32> {tfg.lifted_value_attr = ["x", 0 : index], tfg.name = "x_0"})
// CHECK: Placeholder name("p")
// CHECK: Abs(%x_0)
// CHECK: return(%f) [%{{.*}} {tfg.name = "if"}]
// MISSING: there is no node 'cal'
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %size, %size_ctl = Abs(%x) name("size") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %if, %if_ctl = If(%p, %x) name("if") {Tcond = i1, Tin = [f32], Tout = [f32], then_branch = #tf_type.func<@f, {}>, else_branch = #tf_type.func<@f, {}>} : (tensor<*xi1>, tensor<*xf32>) -> (tensor<*xf32>)
  %call, %call_ctl = f(%size) name("call") : (tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @f(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %negated, %negated_ctl = Neg(%a) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%negated) : tensor<*xf32>
}
