// RUN: tfg-opt %s --tfg-dedupe-hoist-constant | filecheck %s
// RUN: tfg-opt %s --tfg-dedupe-hoist-constant="max-size=1" | filecheck %s --check-prefix SMALL

// The user waits in place of the constant. A constant in a branch of a Switch stays.
// CHECK: %[[FIRST:\w+]] = NoOp
// CHECK: Const name("a")
// CHECK-NOT: name("b")
// CHECK: Const [%{{.*}}] name("in_branch")
// CHECK: Sub(%Const, %Const) [%[[FIRST]]]
// SMALL: name("b")
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %s:2, %s_ctl = Switch(%x, %p) name("switch") {T = f32} : (tensor<*xf32>, tensor<*xi1>) -> (tensor<*xf32>, tensor<*xf32>)
  %t, %t_ctl = Neg(%s#1) name("t") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %first = NoOp name("first")
  %a, %a_ctl = Const name("a") {dtype = f32, value = dense<1.0> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %b, %b_ctl = Const [%first] name("b") {dtype = f32, value = dense<1.0> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %in_branch, %in_branch_ctl = Const [%t_ctl] name("in_branch") {dtype = f32, value = dense<1.0> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %d, %c = Sub(%a, %b) name("d") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}
