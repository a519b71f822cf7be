// RUN: tfg-opt %s --split-input-file --tfg-functional-to-region 2>&1 | filecheck %s
// RUN: tfg-opt %s --split-input-file --tfg-functional-to-region --tfg-region-to-functional | filecheck %s --check-prefix BACK

// CHECK: remark: node 'if' (If): function 'f' has a gradient function

// Arguments become captures, and unchanged regions call their functions again.
// CHECK-LABEL: producer = 1001,
// CHECK: IfRegion %Placeholder then {
// CHECK-NEXT: Neg(%Placeholder_0)
// BACK: else_branch = #tf_type.func<@f, {}>, then_branch = #tf_type.func<@f, {}>
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %r, %r_ctl = If(%p, %x) name("if") {Tcond = i1, Tin = [f32], Tout = [f32], then_branch = #tf_type.func<@f, {}>, else_branch = #tf_type.func<@f, {}>} : (tensor<*xi1>, tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @f(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %negated, %negated_ctl = Neg(%a) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%negated) : tensor<*xf32>
}

// -----

// A function with a gradient stays a function.
// CHECK-LABEL: producer = 1002,
// CHECK: = If(
tfg.graph #tf_type.version<producer = 1002, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %r, %r_ctl = If(%p, %x) name("if") {Tcond = i1, Tin = [f32], Tout = [f32], then_branch = #tf_type.func<@f, {}>, else_branch = #tf_type.func<@f, {}>} : (tensor<*xi1>, tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @f(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) attributes {gradient = @f} {
  %negated, %negated_ctl = Neg(%a) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%negated) : tensor<*xf32>
}
