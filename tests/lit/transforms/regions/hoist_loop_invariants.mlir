// RUN: tfg-opt %s --split-input-file -p tfg-hoist-loop-invariants | filecheck %s

// Constants show that the body runs.
// CHECK-LABEL: producer = 1001,
// CHECK-NOT: IfRegion
// CHECK: MatMul({{.*}}name("loop/product")
// CHECK-NEXT: WhileRegion
// CHECK-NOT: MatMul(
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %n, %n_ctl = Const name("n") {dtype = i32, value = dense<4> : tensor<i32>} : () -> (tensor<*xi32>)
  %one, %one_ctl = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
  %w:2, %w_ctl = WhileRegion(%one, %x) {
  ^bb0(%i: tensor<*xi32>, %v: tensor<*xf32>, %i_ctl: !tf_type.control, %v_ctl: !tf_type.control):
    %go, %c1 = Less(%i, %n) name("go") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
    condition %go : tensor<*xi1> (%i, %v) : tensor<*xi32>, tensor<*xf32>
  } do {
  ^bb0(%i: tensor<*xi32>, %v: tensor<*xf32>, %i_ctl: !tf_type.control, %v_ctl: !tf_type.control):
    %i2, %c2 = AddV2(%i, %i) name("next") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %m, %c3 = MatMul(%x, %x) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %v2, %c4 = Mul(%v, %m) name("step") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    yield(%i2, %v2) : tensor<*xi32>, tensor<*xf32>
  } {_mlir_name = "loop", parallel_iterations = 10} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xi32>, tensor<*xf32>)
  %out, %out_ctl = Neg(%w#1) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// The loop may run zero times, so the product is computed only if its first test holds.
// CHECK-LABEL: producer = 1002,
// CHECK: %[[RUNS:\w+]], %{{.*}} = Less(%Placeholder_2, %Placeholder_2)
// CHECK-NEXT: IfRegion %[[RUNS]] then {
// CHECK-NEXT: MatMul(
// CHECK: WhileRegion
// CHECK-NOT: MatMul(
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
    %m, %c3 = MatMul(%x, %x) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %v2, %c4 = Mul(%v, %m) name("step") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    yield(%i2, %v2) : tensor<*xi32>, tensor<*xf32>
  } {_mlir_name = "loop", parallel_iterations = 10} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xi32>, tensor<*xf32>)
  %out, %out_ctl = Neg(%w#1) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// A test with state cannot be run once more.
// CHECK-LABEL: producer = 1003,
// CHECK: } do {
// CHECK: MatMul(
tfg.graph #tf_type.version<producer = 1003, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %n, %n_ctl = Placeholder name("n") {dtype = i32} : () -> (tensor<*xi32>)
  %w:2, %w_ctl = WhileRegion(%n, %x) {
  ^bb0(%i: tensor<*xi32>, %v: tensor<*xf32>, %i_ctl: !tf_type.control, %v_ctl: !tf_type.control):
    %r, %c0 = RandomUniformInt(%n, %n, %n) name("r") {T = i32, Tout = i32} : (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %go, %c1 = Less(%i, %r) name("go") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
    condition %go : tensor<*xi1> (%i, %v) : tensor<*xi32>, tensor<*xf32>
  } do {
  ^bb0(%i: tensor<*xi32>, %v: tensor<*xf32>, %i_ctl: !tf_type.control, %v_ctl: !tf_type.control):
    %i2, %c2 = AddV2(%i, %i) name("next") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %m, %c3 = MatMul(%x, %x) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %v2, %c4 = Mul(%v, %m) name("step") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    yield(%i2, %v2) : tensor<*xi32>, tensor<*xf32>
  } {_mlir_name = "loop", parallel_iterations = 10} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xi32>, tensor<*xf32>)
  %out, %out_ctl = Neg(%w#1) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// The product waits for a side effect of each iteration.
// CHECK-LABEL: producer = 1004,
// CHECK: } do {
// CHECK: MatMul(
tfg.graph #tf_type.version<producer = 1004, min_consumer = 0> {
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
    %ok = Assert(%p, %i) name("assert") {T = [i32]} : tensor<*xi1>, tensor<*xi32>
    %m, %c3 = MatMul(%x, %x) [%ok] name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %v2, %c4 = Mul(%v, %m) name("step") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    yield(%i2, %v2) : tensor<*xi32>, tensor<*xf32>
  } {_mlir_name = "loop", parallel_iterations = 10} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xi32>, tensor<*xf32>)
  %out, %out_ctl = Neg(%w#1) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// A For tests its range.
// CHECK-LABEL: producer = 1005,
// CHECK: IfRegion %Select then {
// CHECK-NEXT: MatMul(
// CHECK: ForRegion
// CHECK-NOT: MatMul(
tfg.graph #tf_type.version<producer = 1005, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %n, %n_ctl = Placeholder name("n") {dtype = i32} : () -> (tensor<*xi32>)
  %f, %f_ctl = ForRegion(%x) from %n to %n by %n {
  ^bb0(%i: tensor<*xi32>, %v: tensor<*xf32>, %i_ctl: !tf_type.control, %v_ctl: !tf_type.control):
    %m, %c3 = MatMul(%x, %x) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %v2, %c4 = Mul(%v, %m) name("step") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    yield(%v2) : tensor<*xf32>
  } : (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>)
}
