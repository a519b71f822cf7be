// RUN: tfg-opt %s --split-input-file --check -p tfg-prune | filecheck %s

// What a region does not need goes, and so does what only that captured. A write stays.
// CHECK-LABEL: tfg.graph
// CHECK-NOT: name("only_captured")
// CHECK: then {
// CHECK-NEXT: AssignVariableOp
// CHECK-NEXT: yield
module attributes {tfg.interface = [{name = "user", role = "user", fetches = ["if:0"]}]} {
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*xf32>)
  %v, %v_ctl = VarHandleOp name("v") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*x!tf_type.resource>)
  %only_captured, %only_captured_ctl = Exp(%x) name("only_captured") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %if, %if_ctl = IfRegion %p then {
    %unused, %unused_ctl = Neg(%only_captured) name("unused") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %write_ctl = AssignVariableOp(%v, %x) name("write") {dtype = f32} : tensor<*x!tf_type.resource>, tensor<*xf32>
    yield(%x) : tensor<*xf32>
  } else {
    yield(%x) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> (tensor<*xf32>)
}
}

// -----

// The op waited for a write through a value that it no longer captures, so it gets a control edge.
// CHECK-LABEL: tfg.graph
// CHECK: AssignVariableOp
// CHECK: %[[AFTER:\w+]] = Neg({{.*}} name("after_write")
// CHECK: IfRegion %{{\w+}} [%[[AFTER]]] then {
// CHECK-NEXT: yield
module attributes {tfg.interface = [{name = "user", role = "user", fetches = ["if:0"]}]} {
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*xf32>)
  %v, %v_ctl = VarHandleOp name("v") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*x!tf_type.resource>)
  %write_ctl = AssignVariableOp(%v, %x) name("write") {dtype = f32} : tensor<*x!tf_type.resource>, tensor<*xf32>
  %after_write, %after_write_ctl = Neg(%x) [%write_ctl] name("after_write") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %if, %if_ctl = IfRegion %p then {
    %unused, %unused_ctl = Abs(%after_write) name("unused") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    yield(%x) : tensor<*xf32>
  } else {
    yield(%x) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> (tensor<*xf32>)
}
}
