// RUN: tfg-opt %s --check -p tfg-cse,tfg-constant-folding,tfg-shape-inference,tfg-prune | filecheck %s

// Passes work inside a loop, and keep what only a region uses.
// CHECK: Placeholder name("x")
// CHECK: WhileRegion(%{{\w+}}, %{{\w+}}) {
// CHECK: } do {
// CHECK: Const name("minus"){{.*}}dense<-2.0
// CHECK: %[[A:\w+]], %{{.*}} = Neg(%Placeholder) name("a") {{.*}} -> (tensor<2xf32>)
// CHECK-NOT: Neg(
// CHECK: Sub(%[[A]], %[[A]])
// CHECK: yield
// CHECK-NOT: tfg.func
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*xf32>)
  %n, %n_ctl = Const name("n") {dtype = i32, value = dense<4> : tensor<i32>} : () -> (tensor<*xi32>)
  %one, %one_ctl = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
  %w:2, %w_ctl = WhileRegion(%one, %x) {
  ^bb0(%i: tensor<*xi32>, %v: tensor<*xf32>, %i_ctl: !tf_type.control, %v_ctl: !tf_type.control):
    %go, %c1 = Less(%i, %n) name("go") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
    condition %go : tensor<*xi1> (%i, %v) : tensor<*xi32>, tensor<*xf32>
  } do {
  ^bb0(%i: tensor<*xi32>, %v: tensor<*xf32>, %i_ctl: !tf_type.control, %v_ctl: !tf_type.control):
    %i2, %c2 = AddV2(%i, %i) name("next") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %two, %c5 = Const name("two") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %minus, %minus_ctl = Neg(%two) name("minus") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %a, %a_ctl = Neg(%x) name("a") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %b, %b_ctl = Neg(%x) name("b") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %d, %c6 = Sub(%a, %b) name("d") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %v2, %c7 = AddV2(%d, %minus) name("step") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    yield(%i2, %v2) : tensor<*xi32>, tensor<*xf32>
  } {_mlir_name = "loop", parallel_iterations = 10} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xi32>, tensor<*xf32>)
  %out, %out_ctl = Neg(%w#1) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}
