// RUN: tfg-opt %s --split-input-file --verify-diagnostics | filecheck %s

// CHECK: node 'if' (IfRegion): region 0: yielded value 0 is bool, but must be float32
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %r, %r_ctl = IfRegion %p then {

    yield(%p) : tensor<*xi1>
  } else {
    yield(%x) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> tensor<*xf32>
}

// -----

// CHECK: region 0: it must end with tfg.yield
tfg.graph #tf_type.version<producer = 1002, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %r, %r_ctl = IfRegion %p then {
    %t, %t_ctl = Neg(%x) name("t") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  } else {
    yield(%x) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> tensor<*xf32>
}

// -----

// CHECK: its regions use its own results
tfg.graph #tf_type.version<producer = 1003, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %r, %r_ctl = IfRegion %p then {
    %t, %t_ctl = Neg(%r) name("t") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    yield(%t) : tensor<*xf32>
  } else {
    yield(%x) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> tensor<*xf32>
}

// -----

// CHECK: is not a value of this graph or function
tfg.graph #tf_type.version<producer = 1004, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %leak, %leak_ctl = Neg(%t) name("leak") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %r, %r_ctl = IfRegion %p then {
    %t, %t_ctl = Neg(%x) name("t") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    yield(%t) : tensor<*xf32>
  } else {
    yield(%x) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> tensor<*xf32>
}

// -----

// CHECK: tfg.condition must return a predicate, then the region's data arguments unchanged
tfg.graph #tf_type.version<producer = 1005, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %n, %n_ctl = Placeholder name("n") {dtype = i32} : () -> (tensor<*xi32>)
  %w:2, %w_ctl = WhileRegion(%n, %x) {
  ^bb0(%i: tensor<*xi32>, %v: tensor<*xf32>, %i_ctl: !tf_type.control, %v_ctl: !tf_type.control):
    %go, %c1 = Less(%i, %n) name("go") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
    condition %go : tensor<*xi1> (%n, %v) : tensor<*xi32>, tensor<*xf32>
  } do {
  ^bb0(%i: tensor<*xi32>, %v: tensor<*xf32>, %i_ctl: !tf_type.control, %v_ctl: !tf_type.control):
    %i2, %c2 = AddV2(%i, %i) name("next") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %m, %c3 = MatMul(%x, %x) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %v2, %c4 = Mul(%v, %m) name("step") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    yield(%i2, %v2) : tensor<*xi32>, tensor<*xf32>
  } {_mlir_name = "loop", parallel_iterations = 10} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xi32>, tensor<*xf32>)
  %out, %out_ctl = Neg(%w#1) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}
