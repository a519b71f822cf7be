// RUN: tfg-opt %s --split-input-file --check -p tfg-constant-folding | filecheck %s

// A region sees the constants and the shapes that it captures.
// CHECK-LABEL: tfg.graph
// CHECK-NOT: name("two")
// CHECK: then {
// CHECK-NEXT: Const name("four") {{.*}}dense<4>
// CHECK: } else {
// CHECK-NEXT: Const name("size") {{.*}}dense<6>
module attributes {tfg.interface = [{name = "user", role = "user", fetches = ["if:0"]}]} {
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %two, %two_ctl = Const name("two") {dtype = i32, value = dense<2> : tensor<i32>} : () -> (tensor<*xi32>)
  %if, %if_ctl = IfRegion %p then {
    %four, %four_ctl = AddV2(%two, %two) name("four") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    yield(%four) : tensor<*xi32>
  } else {
    %size, %size_ctl = Size(%x) name("size") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
    yield(%size) : tensor<*xi32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> (tensor<*xi32>)
}
}

// -----

// A captured constant that is fed is not looked through.
// CHECK-LABEL: tfg.graph
// CHECK: then {
// CHECK-NEXT: Neg(
module attributes {tfg.interface = [{name = "user", role = "user", feeds = ["two:0"], fetches = ["if:0"]}]} {
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
  %two, %two_ctl = Const name("two") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %if, %if_ctl = IfRegion %p then {
    %minus, %minus_ctl = Neg(%two) name("minus") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    yield(%minus) : tensor<*xf32>
  } else {
    yield(%two) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> (tensor<*xf32>)
}
}

// -----

// An op on a constant calls the branch that it takes, and the other branch is gone.
// CHECK-LABEL: tfg.graph
// CHECK: PartitionedCall({{.*}} name("if")
// CHECK-NOT: name("skipped")
// CHECK: tfg.func
// CHECK-NOT: name("skipped")
// CHECK: name("taken")
// CHECK-NOT: name("skipped")
module attributes {tfg.interface = [{name = "user", role = "user", fetches = ["if:0"]}]} {
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Const name("p") {dtype = i1, value = dense<true> : tensor<i1>} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*xf32>)
  %if, %if_ctl = IfRegion %p then {
    %taken, %taken_ctl = Neg(%x) name("taken") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    yield(%taken) : tensor<*xf32>
  } else {
    %skipped, %skipped_ctl = Abs(%x) name("skipped") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    yield(%skipped) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> (tensor<*xf32>)
}
}

// -----

// An op that captures a dead value is dead, and goes with the rest of its TF1 branch.
// CHECK-LABEL: tfg.graph
// CHECK-NOT: IfRegion
// CHECK: Identity({{.*}} name("merge")
module attributes {tfg.interface = [{name = "user", role = "user", fetches = ["merge:0"]}]} {
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*xf32>)
  %always, %always_ctl = Const name("always") {dtype = i1, value = dense<true> : tensor<i1>} : () -> (tensor<*xi1>)
  %switch:2, %switch_ctl = Switch(%x, %always) name("switch") {T = f32} : (tensor<*xf32>, tensor<*xi1>) -> (tensor<*xf32>, tensor<*xf32>)
  %if, %if_ctl = IfRegion %p then {
    yield(%switch#0) : tensor<*xf32>
  } else {
    yield(%x) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> (tensor<*xf32>)
  %merge:2, %merge_ctl = Merge(%if, %switch#1) name("merge") {N = 2 : i64, T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi32>)
}
}

// -----

// The constant for a node without a name gets a name that TensorFlow takes.
// CHECK-LABEL: tfg.graph
// CHECK: Const name("folded")
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %p, %c0 = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
  %k, %c1 = Const name("k") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %y, %c2 = IfRegion %p then {
    %a, %c3 = Neg(%k) {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    yield(%a) : tensor<*xf32>
  } else {
    yield(%k) : tensor<*xf32>
  } {_mlir_name = "y"} : (tensor<*xi1>) -> (tensor<*xf32>)
}
