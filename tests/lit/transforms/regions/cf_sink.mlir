// RUN: tfg-opt %s --split-input-file -p tfg-cf-sink | filecheck %s

// A chain that one branch uses moves into it.
// CHECK-LABEL: producer = 1001,
// CHECK: then {
// CHECK-NEXT: name("a")
// CHECK-NEXT: name("b")
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %a, %a_ctl = Neg(%x) name("a") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %b, %b_ctl = Neg(%a) name("b") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %r, %r_ctl = IfRegion %p then {
    %t, %t_ctl = Neg(%b) name("t") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    yield(%t) : tensor<*xf32>
  } else {
    yield(%x) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> tensor<*xf32>
}

// -----

// What both branches use stays, and so does a node with state.
// CHECK-LABEL: producer = 1002,
// CHECK: name("both")
// CHECK: name("random")
// CHECK: IfRegion
tfg.graph #tf_type.version<producer = 1002, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %n, %n_ctl = Placeholder name("n") {dtype = i32} : () -> (tensor<*xi32>)
  %both, %both_ctl = Neg(%x) name("both") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %random, %c = RandomUniform(%n) name("random") {T = i32, dtype = f32} : (tensor<*xi32>) -> (tensor<*xf32>)
  %r, %r_ctl = IfRegion %p then {
    %t, %t_ctl = Neg(%random) [%both_ctl] name("t") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    yield(%t) : tensor<*xf32>
  } else {
    yield(%both) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> tensor<*xf32>
}
