// RUN: tfg-opt %s -t pbtxt | filecheck %s

// A node without a name gets one that is free.
// CHECK: name: "Unique_1"
// CHECK: name: "Unique"
// CHECK: input: "Unique_1"
// CHECK-NEXT: input: "Unique_1:1"
// CHECK-NEXT: input: "^Unique_1"
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
  %u:2, %c0 = Unique(%x) {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi32>)
  %c1 = Custom(%u#0, %u#1) [%c0] name("Unique") : tensor<*xf32>, tensor<*xi32>
  %x, %c2 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
}

// Positions count within each output, across lists of both kinds, and through calls by name.
// CHECK: name: "use"
// CHECK: input: "parse:sparse_indices:1"
// CHECK-NEXT: input: "parse:sparse_values:0"
// CHECK-NEXT: input: "parse:dense_values:0"
// CHECK-NEXT: input: "call:second:0"
// CHECK: control_ret {
// CHECK-NEXT: key: "done"
// CHECK-NEXT: value: "use"
// CHECK: resource_arg_unique_id {
// CHECK: value: 7
tfg.func @f(%s: tensor<*x!tf_type.string> {tfg.name = "s"}) attributes {gradient = @pair,
    resource_arg_unique_ids_keys = dense<0> : tensor<1xi32>, resource_arg_unique_ids_values = dense<7> : tensor<1xi32>} {
  %p:7, %c0 = ParseSingleExample(%s, %s) name("parse")
      {num_sparse = 2, sparse_types = [f32, f32], Tdense = [!tf_type.string]}
      : (tensor<*x!tf_type.string>, tensor<*x!tf_type.string>)
      -> (tensor<*xi64>, tensor<*xi64>, tensor<*xf32>, tensor<*xf32>, tensor<*xi64>, tensor<*xi64>, tensor<*x!tf_type.string>)
  %r:2, %c1 = pair(%p#2) name("call") : (tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  %c2 = Custom(%p#1, %p#2, %p#6, %r#1) name("use") : tensor<*xi64>, tensor<*xf32>, tensor<*x!tf_type.string>, tensor<*xf32>
  return [%c2 {tfg.name = "done"}]
}

// CHECK: gradient {
// CHECK-NEXT: function_name: "f"
// CHECK-NEXT: gradient_func: "pair"
tfg.func @pair(%x: tensor<*xf32> {tfg.name = "x"}) -> (tensor<*xf32> {tfg.name = "first"}, tensor<*xf32> {tfg.name = "second"}) {
  return(%x, %x) : tensor<*xf32>, tensor<*xf32>
}
