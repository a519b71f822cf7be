// RUN: tfg-opt %s --split-input-file --check -p tfg-simplify-arithmetic,tfg-simplify-chains | filecheck %s

// A rule looks through what a region captures: an op, a constant and a shape.
// CHECK-LABEL: tfg.graph
// CHECK: %[[X:\w+]], %{{.*}} = Placeholder name("x")
// CHECK-NEXT: then {
// CHECK-NEXT: yield(%[[X]])
// CHECK-NEXT: } else {
// CHECK-NEXT: yield(%[[X]])
module attributes {tfg.interface = [{name = "user", role = "user", fetches = ["if:0"]}]} {
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*xf32>)
  %one, %one_ctl = Const name("one") {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %shape, %shape_ctl = Const name("shape") {dtype = i32, value = dense<[2]> : tensor<1xi32>} : () -> (tensor<*xi32>)
  %minus, %minus_ctl = Neg(%x) name("minus") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %if, %if_ctl = IfRegion %p then {
    %plus, %plus_ctl = Neg(%minus) name("plus") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    yield(%plus) : tensor<*xf32>
  } else {
    %same, %same_ctl = Mul(%x, %one) name("same") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %flat, %flat_ctl = Reshape(%same, %shape) name("flat") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    yield(%flat) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> (tensor<*xf32>)
}
}

// -----

// The node outside waited for a write, so what takes its place does, and with that the op.
// CHECK-LABEL: tfg.graph
// CHECK: %[[WRITE:\w+]] = AssignVariableOp
// CHECK: then {
// CHECK-NEXT: Identity(%{{\w+}}) [%[[WRITE]]] name("plus")
module attributes {tfg.interface = [{name = "user", role = "user", fetches = ["if:0"]}]} {
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*xf32>)
  %v, %v_ctl = VarHandleOp name("v") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*x!tf_type.resource>)
  %write_ctl = AssignVariableOp(%v, %x) name("write") {dtype = f32} : tensor<*x!tf_type.resource>, tensor<*xf32>
  %minus, %minus_ctl = Neg(%x) [%write_ctl] name("minus") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %if, %if_ctl = IfRegion %p then {
    %plus, %plus_ctl = Neg(%minus) name("plus") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    yield(%plus) : tensor<*xf32>
  } else {
    yield(%x) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> (tensor<*xf32>)
}
}

// -----

// A captured node that is fed is not looked through.
// CHECK-LABEL: tfg.graph
// CHECK: then {
// CHECK-NEXT: Neg({{.*}} name("plus")
module attributes {tfg.interface = [{name = "user", role = "user", feeds = ["minus:0"], fetches = ["if:0"]}]} {
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*xf32>)
  %minus, %minus_ctl = Neg(%x) name("minus") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %if, %if_ctl = IfRegion %p then {
    %plus, %plus_ctl = Neg(%minus) name("plus") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    yield(%plus) : tensor<*xf32>
  } else {
    yield(%x) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> (tensor<*xf32>)
}
}
