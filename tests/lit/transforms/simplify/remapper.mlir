// RUN: tfg-opt %s --split-input-file -p tfg-remapper | filecheck %s

// fuse_bias fires: a product and its bias become one op.
// CHECK-LABEL: producer = 101,
// CHECK: = _FusedMatMul({{.*}}) name("out") {{.*}}fused_ops = ["BiasAdd"]
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<*xf32>)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<*xf32>)
  %product, %product_ctl = MatMul(%x, %w) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %b, %b_ctl = Const name("b") {dtype = f32, value = dense<[1.0, -1.0]> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = BiasAdd(%product, %b) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// fuse_bias declines: the product has another user.
// CHECK-LABEL: producer = 102,
// CHECK: %[[INNER:\w+]], %{{.*}} = MatMul(
// CHECK: = BiasAdd({{.*}}%[[INNER]]{{.*}}) name("out")
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<*xf32>)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<*xf32>)
  %product, %product_ctl = MatMul(%x, %w) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %other, %other_ctl = Abs(%product) name("other") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %b, %b_ctl = Const name("b") {dtype = f32, value = dense<[1.0, -1.0]> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = BiasAdd(%product, %b) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// fuse_activation fires: a LeakyRelu brings its slope along.
// CHECK-LABEL: producer = 103,
// CHECK: = _FusedMatMul({{.*}}) name("out") {{.*}}fused_ops = ["BiasAdd", "LeakyRelu"], leakyrelu_alpha = 5.000000e-01
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<*xf32>)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<*xf32>)
  %product, %product_ctl = MatMul(%x, %w) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %b, %b_ctl = Const name("b") {dtype = f32, value = dense<[1.0, -1.0]> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %sum, %sum_ctl = BiasAdd(%product, %b) name("sum") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = LeakyRelu(%sum) name("out") {T = f32, alpha = 0.5 : f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// fuse_activation declines: the fused op has an activation already.
// CHECK-LABEL: producer = 104,
// CHECK: = _FusedMatMul({{.*}}fused_ops = ["BiasAdd", "Elu"]
// CHECK-NEXT: = Relu6({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<*xf32>)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<*xf32>)
  %b, %b_ctl = Const name("b") {dtype = f32, value = dense<[1.0, -1.0]> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %fused, %fused_ctl = _FusedMatMul(%x, %w, %b) name("fused") {T = f32, fused_ops = ["BiasAdd", "Elu"], num_args = 1} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = Relu6(%fused) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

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
