// RUN: tfg-opt %s -t pbtxt --split-input-file --verify-diagnostics | filecheck %s

// CHECK: more than one tfg.graph
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {}
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {}
// -----
// CHECK: the module holds builtin.module, which is not a TensorFlow op and cannot be exported
module {
  module {}
}
// -----
// CHECK: function 'f': argument 0: it has no 'tfg.name'
tfg.func @f(%x: tensor<*xf32>) {
  return
}
// -----
// CHECK: control result 0 has no 'tfg.name'
tfg.func @f() {
  %c = NoOp name("n")
  return [%c]
}
// -----
// CHECK: 'resource_arg_unique_ids_keys' is given without 'resource_arg_unique_ids_values'
tfg.func @f() attributes {resource_arg_unique_ids_keys = dense<0> : tensor<1xi32>} {
  return
}
// -----
// CHECK: must be i32 tensors of the same size
tfg.func @f() attributes {resource_arg_unique_ids_keys = dense<0> : tensor<1xi32>,
                          resource_arg_unique_ids_values = dense<0> : tensor<2xi32>} {
  return
}
// -----
// CHECK: node 'n' (Custom) is neither a known op nor a function
tfg.func @f() -> (tensor<*xf32> {tfg.name = "y"}) {
  %n, %c = Custom name("n") : () -> (tensor<*xf32>)
  return(%n) : tensor<*xf32>
}
// -----
// CHECK: node 'n' (Unpack) lacks a value for 'num'
tfg.func @f(%x: tensor<*xf32> {tfg.name = "x"}) -> (tensor<*xf32> {tfg.name = "y"}) {
  %n, %c = Unpack(%x) name("n") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%n) : tensor<*xf32>
}
