// RUN: tfg-opt %s --split-input-file -p tfg-remapper | filecheck %s

// CHECK-LABEL: producer = 1001,
// CHECK: _FusedMatMul(%Placeholder, %Placeholder_0, %Const) name("relu") {{.*}}fused_ops = ["BiasAdd", "Relu"]
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<*xf32>)
  %b, %b_ctl = Const name("b") {dtype = f32, value = dense<1.0> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %m, %c0 = MatMul(%x, %w) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %s, %c1 = BiasAdd(%m, %b) name("sum") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %r, %c2 = Relu(%s) name("relu") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// The sum has another user.
// CHECK-LABEL: producer = 1002,
// CHECK: name("sum") {{.*}}fused_ops = ["BiasAdd"]
// CHECK-NEXT: Relu(
tfg.graph #tf_type.version<producer = 1002, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<*xf32>)
  %b, %b_ctl = Const name("b") {dtype = f32, value = dense<1.0> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %m, %c0 = MatMul(%x, %w) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %s, %c1 = BiasAdd(%m, %b) name("sum") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %r, %c2 = Relu(%s) name("relu") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %other, %other_ctl = Neg(%s) name("other") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// The fused kernel would drop the bias of an empty product.
// CHECK-LABEL: producer = 1003,
// CHECK: = BiasAdd(
tfg.graph #tf_type.version<producer = 1003, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<?x2>} : () -> (tensor<*xf32>)
  %b, %b_ctl = Const name("b") {dtype = f32, value = dense<1.0> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %m, %c0 = MatMul(%x, %w) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %s, %c1 = BiasAdd(%m, %b) name("sum") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %r, %c2 = Relu(%s) name("relu") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// CHECK-LABEL: producer = 1004,
// CHECK: = BiasAdd(
tfg.graph #tf_type.version<producer = 1004, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<*xf32>)
  %b, %b_ctl = Const name("b") {dtype = f32, value = dense<1.0> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %m, %c0 = MatMul(%x, %w) device("/device:GPU:0") name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %s, %c1 = BiasAdd(%m, %b) device("/device:GPU:0") name("sum") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %r, %c2 = Relu(%s) device("/device:GPU:0") name("relu") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}
