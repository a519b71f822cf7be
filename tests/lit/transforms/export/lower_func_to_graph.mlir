// RUN: tfg-opt %s --tfg-lift-graph-to-func="feeds=x fetches=call" --tfg-lower-func-to-graph | filecheck %s --check-prefixes CHECK,INTERFACE
// RUN: tfg-opt %s --tfg-lower-func-to-graph | filecheck %s

// The lifted function is the graph again, with its interface. A graph and other functions stay as they are.
// INTERFACE: feeds = ["x:0"], fetches = ["call:0"]
// CHECK: tfg.graph #tf_type.version<producer = 1001,
// CHECK-NEXT: Placeholder name("x")
// CHECK-NEXT: Abs(%Placeholder) name("size")
// CHECK-NEXT: f(%Abs) name("call")
// CHECK-NOT: _mlir_lifted_graph
// CHECK: tfg.func @f(
// CHECK-NOT: _mlir_lifted_graph
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %size, %size_ctl = Abs(%x) name("size") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %call, %call_ctl = f(%size) name("call") : (tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @f(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %negated, %negated_ctl = Neg(%a) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%negated) : tensor<*xf32>
}
