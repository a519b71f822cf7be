// RUN: tfg-opt %s --tfg-consolidate-attrs --tfg-lift-legacy-call --tfg-cse | filecheck %s
// RUN: tfg-opt %s --tfg-consolidate-attrs --tfg-prepare-attrs-export | filecheck %s --check-prefix STATED
// RUN: tfg-opt %s --tfg-consolidate-attrs --tfg-lift-legacy-call | tfg-opt -t pb | tfg-opt -f pb | filecheck %s --check-prefix STATED
// RUN: tfg-opt %s --tfg-drop-unregistered-output-shapes | filecheck %s --check-prefix DROPPED
// RUN: tfg-opt %s --tfg-drop-unregistered-output-shapes="skip=tfg.Abs,Neg" | filecheck %s --check-prefix STATED
// RUN: tfg-opt %s --tfg-lift-graph-to-func="feeds=x fetches=call:0 control_rets=if" | filecheck %s --check-prefix LIFTED
// RUN: tfg-opt %s --tfg-lift-graph-to-func="feeds=x fetches=call" -p tfg-prune --tfg-name-compress --tfg-lower-func-to-graph | filecheck %s --check-prefix SHORT
// RUN: not tfg-opt %s --tfg-lift-graph-to-func="fetches=cal" 2>&1 | filecheck %s --check-prefix MISSING
// RUN: not tfg-opt %s --tfg-cs 2>&1 | filecheck %s --check-prefix UNKNOWN

// CHECK: name("shaped") {T = f32, tfg.regenerate_output_shapes} : (tensor<*xf32>) -> (tensor<2xf32>)
// CHECK: name("if") {else_branch
// CHECK: name("call") {tfg.legacy_call = @f}
// STATED: name("shaped") {T = f32, _output_shapes = [#tf_type.shape<2>]}
// STATED: name("if") {Tcond = i1, Tin = [f32], Tout = [f32],
// STATED: name("call") :
// DROPPED: name("shaped") {T = f32}
// LIFTED: tfg.func @_mlir_lifted_graph(%x_0: tensor<*xf32> {tfg.lifted_value_attr = ["x", 0 : index], tfg.name = "x_0"})
// LIFTED: Abs(%x_0)
// LIFTED: return(%f) [%{{.*}} {tfg.name = "if"}]
// SHORT: tfg.graph
// SHORT-NEXT: name("x")
// SHORT-NEXT: Abs(%Placeholder) name("A")
// SHORT-NEXT: name("call")
// SHORT: @f(%A: tensor<*xf32> {tfg.name = "A"})
// SHORT: Neg(%A) name("C")
// MISSING: there is no node 'cal'
// UNKNOWN: there is no pass 'tfg-cs'
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %s, %s_ctl = Abs(%x) name("shaped") {T = f32, _output_shapes = [#tf_type.shape<2>]} : (tensor<*xf32>) -> (tensor<*xf32>)
  %r, %r_ctl = If(%p, %x) name("if") {Tcond = i1, Tin = [f32], Tout = [f32], then_branch = #tf_type.func<@f, {}>, else_branch = #tf_type.func<@f, {}>} : (tensor<*xi1>, tensor<*xf32>) -> (tensor<*xf32>)
  %call, %call_ctl = f(%s) name("call") : (tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @f(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %negated, %negated_ctl = Neg(%a) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%negated) : tensor<*xf32>
}
