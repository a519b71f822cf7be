// RUN: tfg-opt %s --split-input-file --check -p tfg-cse | filecheck %s

// A node in a region is replaced by an equal one outside. Equal constants count as one, but stay in their region.
// CHECK-LABEL: tfg.graph
// CHECK: %[[OUTER:\w+]], %{{.*}} = Mul({{.*}} name("outer")
// CHECK: then {
// CHECK-NEXT: yield(%[[OUTER]])
// CHECK-NEXT: } else {
// CHECK-NEXT: Const name("alone")
module attributes {tfg.interface = [{name = "user", role = "user", fetches = ["if:0", "outer:0"]}]} {
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*xf32>)
  %two, %two_ctl = Const name("two") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %outer, %outer_ctl = Mul(%x, %two) name("outer") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %if, %if_ctl = IfRegion %p then {
    %same, %same_ctl = Const name("same") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %inner, %inner_ctl = Mul(%x, %same) name("inner") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    yield(%inner) : tensor<*xf32>
  } else {
    %alone, %alone_ctl = Const name("alone") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %sum, %sum_ctl = AddV2(%x, %alone) name("sum") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    yield(%sum) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> (tensor<*xf32>)
}
}

// -----

// The node outside belongs to another signature, and may fail where the branch is not taken.
// CHECK-LABEL: tfg.graph
// CHECK: then {
// CHECK-NEXT: Gather({{.*}} name("guarded")
module attributes {tfg.interface = [{name = "run0", role = "signature", fetches = ["if:0"]}, {name = "run1", role = "signature", fetches = ["unguarded:0"]}]} {
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3>} : () -> (tensor<*xf32>)
  %i, %i_ctl = Placeholder name("i") {dtype = i32, shape = #tf_type.shape<3>} : () -> (tensor<*xi32>)
  %unguarded, %unguarded_ctl = Gather(%x, %i) name("unguarded") {Tindices = i32, Tparams = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  %if, %if_ctl = IfRegion %p then {
    %guarded, %guarded_ctl = Gather(%x, %i) name("guarded") {Tindices = i32, Tparams = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    yield(%guarded) : tensor<*xf32>
  } else {
    yield(%x) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> (tensor<*xf32>)
}
}

// -----

// Both are fetched, but a caller may fetch only the guarded result. What cannot fail is shared all the same.
// CHECK-LABEL: tfg.graph
// CHECK: then {
// CHECK-NEXT: FloorDiv({{.*}} name("guarded")
// CHECK: } else {
// CHECK-NEXT: yield
module attributes {tfg.interface = [{name = "user", role = "user", fetches = ["if:0", "unguarded:0", "outer:0"]}]} {
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = i32, shape = #tf_type.shape<3>} : () -> (tensor<*xi32>)
  %y, %y_ctl = Const name("y") {dtype = i32, value = dense<[1,2,3]> : tensor<3xi32>} : () -> (tensor<*xi32>)
  %unguarded, %unguarded_ctl = FloorDiv(%x, %y) name("unguarded") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
  %outer, %outer_ctl = Neg(%x) name("outer") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
  %if, %if_ctl = IfRegion %p then {
    %guarded, %guarded_ctl = FloorDiv(%x, %y) name("guarded") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    yield(%guarded) : tensor<*xi32>
  } else {
    %inner, %inner_ctl = Neg(%x) name("inner") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    yield(%inner) : tensor<*xi32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> (tensor<*xi32>)
}
}

// -----

// The only result needs the node outside anyway.
// CHECK-LABEL: tfg.graph
// CHECK: then {
// CHECK-NEXT: yield
module attributes {tfg.interface = [{name = "user", role = "user", fetches = ["sum:0"]}]} {
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3x3>} : () -> (tensor<*xf32>)
  %outer, %outer_ctl = MatMul(%x, %x) name("outer") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %if, %if_ctl = IfRegion %p then {
    %inner, %inner_ctl = MatMul(%x, %x) name("inner") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    yield(%inner) : tensor<*xf32>
  } else {
    yield(%x) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> (tensor<*xf32>)
  %sum, %sum_ctl = AddV2(%if, %outer) name("sum") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}
}

// -----

// One branch does not see the other.
// CHECK-LABEL: tfg.graph
// CHECK: name("first")
// CHECK: name("second")
module attributes {tfg.interface = [{name = "user", role = "user", fetches = ["if:0"]}]} {
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*xf32>)
  %if, %if_ctl = IfRegion %p then {
    %first, %first_ctl = Neg(%x) name("first") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    yield(%first) : tensor<*xf32>
  } else {
    %second, %second_ctl = Neg(%x) name("second") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    yield(%second) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> (tensor<*xf32>)
}
}

// -----

// What a branch yields is overwritten, so it must not be the buffer of the node outside.
// CHECK-LABEL: tfg.graph
// CHECK: then {
// CHECK-NEXT: Neg({{.*}} name("inner")
module attributes {tfg.interface = [{name = "user", role = "user", fetches = ["write:0", "outer:0"]}]} {
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*xf32>)
  %rows, %rows_ctl = Const name("rows") {dtype = i32, value = dense<[0]> : tensor<1xi32>} : () -> (tensor<*xi32>)
  %step, %step_ctl = Const name("step") {dtype = f32, value = dense<[1.0]> : tensor<1xf32>} : () -> (tensor<*xf32>)
  %outer, %outer_ctl = Neg(%x) name("outer") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %if, %if_ctl = IfRegion %p then {
    %inner, %inner_ctl = Neg(%x) name("inner") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    yield(%inner) : tensor<*xf32>
  } else {
    %other, %other_ctl = Abs(%x) name("other") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    yield(%other) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> (tensor<*xf32>)
  %write, %write_ctl = InplaceAdd(%if, %rows, %step) name("write") {T = f32} : (tensor<*xf32>, tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>)
}
}
