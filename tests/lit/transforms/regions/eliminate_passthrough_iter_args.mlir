// RUN: tfg-opt %s -p tfg-eliminate-passthrough-iter-args --split-input-file | filecheck %s
// RUN: tfg-opt %s -p tfg-eliminate-passthrough-iter-args --split-input-file --fetches loop:1 | filecheck %s --check-prefix FETCHED

// CHECK-LABEL: producer = 1001,
// CHECK: WhileRegion(%Placeholder_2) {
// CHECK: Neg(%Placeholder_0) name("out")
// FETCHED: WhileRegion(%Placeholder_2, %Placeholder_0)
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %n, %n_ctl = Placeholder name("n") {dtype = i32} : () -> (tensor<*xi32>)
  %w:2, %w_ctl = WhileRegion(%n, %x) {
  ^bb0(%i: tensor<*xi32>, %v: tensor<*xf32>, %i_ctl: !tf_type.control, %v_ctl: !tf_type.control):
    %go, %c1 = Less(%i, %n) name("go") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
    condition %go : tensor<*xi1> (%i, %v) : tensor<*xi32>, tensor<*xf32>
  } do {
  ^bb0(%i: tensor<*xi32>, %v: tensor<*xf32>, %i_ctl: !tf_type.control, %v_ctl: !tf_type.control):
    %i2, %c2 = AddV2(%i, %i) name("next") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)

    yield(%i2, %v) : tensor<*xi32>, tensor<*xf32>
  } {_mlir_name = "loop", parallel_iterations = 10} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xi32>, tensor<*xf32>)
  %out, %out_ctl = Neg(%w#1) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// The user of a result still waits for a loop with side effects.
// CHECK-LABEL: producer = 1002,
// CHECK: %[[DONE:\w+]] = WhileRegion(%Placeholder_2) {
// CHECK: Identity(%Placeholder_0) [%[[DONE]]]
tfg.graph #tf_type.version<producer = 1002, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %n, %n_ctl = Placeholder name("n") {dtype = i32} : () -> (tensor<*xi32>)
  %w:2, %w_ctl = WhileRegion(%n, %x) {
  ^bb0(%i: tensor<*xi32>, %v: tensor<*xf32>, %i_ctl: !tf_type.control, %v_ctl: !tf_type.control):
    %go, %c1 = Less(%i, %n) name("go") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
    condition %go : tensor<*xi1> (%i, %v) : tensor<*xi32>, tensor<*xf32>
  } do {
  ^bb0(%i: tensor<*xi32>, %v: tensor<*xf32>, %i_ctl: !tf_type.control, %v_ctl: !tf_type.control):
    %i2, %c2 = AddV2(%i, %i) name("next") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %c = Assert(%p, %i) name("assert") {T = [i32]} : tensor<*xi1>, tensor<*xi32>
    yield(%i2, %v) : tensor<*xi32>, tensor<*xf32>
  } {_mlir_name = "loop", parallel_iterations = 10} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xi32>, tensor<*xf32>)
  %out, %out_ctl = Neg(%w#1) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}
