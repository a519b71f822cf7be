// RUN: tfg-opt %s --tfg-lift-graph-to-func="feeds=x fetches=call" -p tfg-prune --tfg-name-compress --tfg-lower-func-to-graph | filecheck %s
// RUN: tfg-opt %s --tfg-name-compress | filecheck %s --check-prefix UNLIFTED

// Names shrink, except those of the interface.
// CHECK: tfg.graph
// CHECK-NEXT: name("x")
// CHECK-NEXT: Abs(%Placeholder) name("A")
// CHECK-NEXT: name("call")
// CHECK: @f(%A: tensor<*xf32> {tfg.name = "A"})
// CHECK: Neg(%A) name("C")

// A graph that is not lifted keeps all its names.
// UNLIFTED: Abs({{.*}}) name("size")
// UNLIFTED: Neg(%A) name("C")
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
