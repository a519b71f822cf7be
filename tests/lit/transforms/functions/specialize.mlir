// RUN: tfg-opt %s --split-input-file -p tfg-specialize,tfg-trim-functions 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=REMARK < %t

// A constant moves in and leaves its control edge. An unused output goes. A fed constant stays outside.
// CHECK-LABEL: producer = 1,
// CHECK: %[[BEFORE:.*]] = NoOp
// CHECK: %[[CALL:[^ ]*]], %{{.*}} = pair_specialized_for_scope_call(%Placeholder) [%[[BEFORE]]] name("scope/call") {_read_only_resource_inputs = [0
// CHECK-NEXT: Neg(%[[CALL]]) name("out")
// CHECK-NEXT: = pair(%Placeholder, %{{.*}}) name("kept")
// CHECK: tfg.func @pair_specialized_for_scope_call(%a: tensor<*xf32> {tfg.name = "a"})
// CHECK-NEXT: -> (tensor<*xf32> {tfg.name = "second"})
// CHECK: tf._GrapplerSpecializedFunc = true, tf._input_shapes = [#tf_type.shape<2>]
// CHECK-NEXT: Const name("k")
module attributes {tfg.interface = [{feeds = ["fed"], fetches = ["out", "kept:1"]}]} {
  tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
    %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %c1 = NoOp name("before")
    %k, %c2 = Const [%c1] name("k") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %fed, %c3 = Const name("fed") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %y:2, %c4 = pair(%k, %x) name("scope/call") {_read_only_resource_inputs = [1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
    %out, %c5 = Neg(%y#1) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %z:2, %c6 = pair(%x, %fed) name("kept") : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  }
  tfg.func @pair(%k: tensor<*xf32> {tfg.name = "k"}, %a: tensor<*xf32> {tfg.name = "a"})
      -> (tensor<*xf32> {tfg.name = "first"}, tensor<*xf32> {tfg.name = "second"})
      attributes {tf._input_shapes = [#tf_type.shape<>, #tf_type.shape<2>]} {
    return(%a, %k) : tensor<*xf32>, tensor<*xf32>
  }
}

// -----

// Attributes are bound. A function with a custom gradient is left alone.
// CHECK-LABEL: producer = 2,
// CHECK: f = #tf_type.func<@negate_specialized_for_a, {}>
// CHECK-NEXT: = forward(%Const)
// REMARK: function 'forward' has a custom gradient
tfg.graph #tf_type.version<producer = 2, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %k, %c1 = Const name("k") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %a, %c2 = PartitionedCall(%x) name("a") {Tin = [f32], Tout = [f32], f = #tf_type.func<@negate, {T = f32}>} : (tensor<*xf32>) -> (tensor<*xf32>)
  %b, %c3 = forward(%k) name("b") : (tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func generic @negate(%a: !tf_type.tensor {tfg.name = "a", tfg.type_attr = "T"})
    -> (!tf_type.tensor {tfg.name = "r", tfg.type_attr = "T"})
    attributes {tfg.func_attrs = {T = {function_type = "type"}}} {
  %n, %c = Neg(%a) name("n") {T = #tf_type.placeholder<"T">} : (!tf_type.tensor) -> (!tf_type.tensor)
  %0 = get_result(%n) "y" : 0
  return(%0) : !tf_type.tensor
}
tfg.func @forward(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) attributes {gradient = @negate} {
  return(%a) : tensor<*xf32>
}
