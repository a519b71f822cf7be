// RUN: tfg-opt %s --split-input-file -p tfg-fold-weights | filecheck %s
// RUN: tfg-opt %s --split-input-file -p 'tfg-optimize{fold-weights=false}' | filecheck %s --check-prefix=OFF

// fold_step fires: a factor for each column goes into the weights.
// CHECK-LABEL: producer = 101,
// CHECK: %[[W:\w+]], %{{.*}} = Const {{.*}}[1.000000e+01, 2.000000e+02], [3.000000e+01, 4.000000e+02]
// CHECK-NEXT: = MatMul(%Placeholder, %[[W]]) name("out")
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<*xf32>)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>} : () -> (tensor<*xf32>)
  %product, %product_ctl = MatMul(%x, %w) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %scale, %scale_ctl = Const name("scale") {dtype = f32, value = dense<[10.0, 100.0]> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%product, %scale) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// fold_step declines: a factor for each row depends on the example, not on the channel.
// CHECK-LABEL: producer = 102,
// CHECK: %[[INNER:\w+]], %{{.*}} = MatMul(
// CHECK: = Mul({{.*}}%[[INNER]]{{.*}}) name("out")
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<*xf32>)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>} : () -> (tensor<*xf32>)
  %product, %product_ctl = MatMul(%x, %w) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %scale, %scale_ctl = Const name("scale") {dtype = f32, value = dense<[[10.0], [100.0]]> : tensor<2x1xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%product, %scale) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// fold_batch_norm fires: the scale is 4 / sqrt(4), and the shift 4 - 4 * 2.
// CHECK-LABEL: producer = 103,
// CHECK: dense<6.000000e+00>
// CHECK-NEXT: = Conv2D(%Placeholder,
// CHECK: dense<-4.000000e+00>
// CHECK-NEXT: = BiasAdd({{.*}}) name("norm")
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x2x2x1>} : () -> (tensor<*xf32>)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<3.0> : tensor<1x1x1x1xf32>} : () -> (tensor<*xf32>)
  %product, %product_ctl = Conv2D(%x, %w) name("product") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %four, %four_ctl = Const name("four") {dtype = f32, value = dense<4.0> : tensor<1xf32>} : () -> (tensor<*xf32>)
  %norm:6, %norm_ctl = FusedBatchNormV3(%product, %four, %four, %four, %four) name("norm") {T = f32, U = f32, epsilon = 0.0 : f32, is_training = false} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
  %out, %out_ctl = Identity(%norm#0) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// fold_batch_norm declines: in training the statistics come from the batch.
// CHECK-LABEL: producer = 104,
// CHECK: dense<3.000000e+00>
// CHECK: = FusedBatchNormV3(
tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x2x2x1>} : () -> (tensor<*xf32>)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<3.0> : tensor<1x1x1x1xf32>} : () -> (tensor<*xf32>)
  %product, %product_ctl = Conv2D(%x, %w) name("product") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %four, %four_ctl = Const name("four") {dtype = f32, value = dense<4.0> : tensor<1xf32>} : () -> (tensor<*xf32>)
  %norm:6, %norm_ctl = FusedBatchNormV3(%product, %four, %four, %four, %four) name("norm") {T = f32, U = f32, epsilon = 0.0 : f32, is_training = true} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
  %out, %out_ctl = Identity(%norm#0) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// Longer chains, in functions.
!f = tensor<*xf32>

// ((x W + 1) * [2, 4] - 3), with W transposed.
// CHECK-LABEL: @spelled
// CHECK: dense<{{\[\[}}2.000000e+00], [8.000000e+00]]>
// CHECK: = MatMul(%x,{{.*}}transpose_b = true
// CHECK: dense<[-1.000000e+00, 1.000000e+00]>
// CHECK-NEXT: = BiasAdd({{.*}}name("out")
// CHECK-NEXT: return
// OFF-LABEL: @spelled
// OFF: = Mul
tfg.func @spelled(%x: !f {tfg.name = "x"}) -> (!f) {
  %w:2 = Const {dtype = f32, value = dense<[[1.0], [2.0]]> : tensor<2x1xf32>} : () -> (!f)
  %m:2 = MatMul(%x, %w#0) {T = f32, transpose_b = true} : (!f, !f) -> (!f)
  %b:2 = Const {dtype = f32, value = dense<1.0> : tensor<2xf32>} : () -> (!f)
  %a:2 = BiasAdd(%m#0, %b#0) {T = f32} : (!f, !f) -> (!f)
  %s:2 = Const {dtype = f32, value = dense<[[2.0, 4.0]]> : tensor<1x2xf32>} : () -> (!f)
  %p:2 = Mul(%s#0, %a#0) {T = f32} : (!f, !f) -> (!f)
  %t:2 = Const {dtype = f32, value = dense<3.0> : tensor<f32>} : () -> (!f)
  %o:2 = Sub(%p#0, %t#0) name("out") {T = f32} : (!f, !f) -> (!f)
  return(%o#0) : !f
}

// The scale is 4 / sqrt(4) and the shift 4 - 4 * 2.
// CHECK-LABEL: @fused
// CHECK: dense<6.000000e+00>
// CHECK: = DepthwiseConv2dNative
// CHECK: dense<-4.000000e+00>
// CHECK: = BiasAdd({{.*}}name("norm") {T = f32, data_format = "NCHW"}
// CHECK: = FusedBatchNorm({{.*}}name("training")
tfg.func @fused(%x: !f {tfg.name = "x"}) -> (!f) {
  %w:2 = Const {dtype = f32, value = dense<3.0> : tensor<1x1x1x1xf32>} : () -> (!f)
  %k:2 = Const {dtype = f32, value = dense<4.0> : tensor<1xf32>} : () -> (!f)
  %c:2 = DepthwiseConv2dNative(%x, %w#0) {T = f32, data_format = "NCHW", padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  %n:6 = FusedBatchNorm(%c#0, %k#0, %k#0, %k#0, %k#0) name("norm") {T = f32, data_format = "NCHW", epsilon = 0.0 : f32, is_training = false} : (!f, !f, !f, !f, !f) -> (!f, !f, !f, !f, !f)
  %d:2 = Conv2D(%n#0, %w#0) {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  %t:6 = FusedBatchNorm(%d#0, %k#0, %k#0, %k#0, %k#0) name("training") {T = f32} : (!f, !f, !f, !f, !f) -> (!f, !f, !f, !f, !f)
  return(%t#0) : !f
}

// Not along the channels; not finite; and a product that has another user.
// CHECK-LABEL: @stays
// CHECK-COUNT-3: = Mul(
tfg.func @stays(%x: !f {tfg.name = "x"}) -> (!f, !f) {
  %w:2 = Const {dtype = f32, value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>} : () -> (!f)
  %rows:2 = Const {dtype = f32, value = dense<[[2.0], [3.0]]> : tensor<2x1xf32>} : () -> (!f)
  %huge:2 = Const {dtype = f32, value = dense<3.0e+38> : tensor<f32>} : () -> (!f)
  %two:2 = Const {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (!f)
  %m1:2 = MatMul(%x, %w#0) {T = f32} : (!f, !f) -> (!f)
  %a:2 = Mul(%m1#0, %rows#0) {T = f32} : (!f, !f) -> (!f)
  %m2:2 = MatMul(%a#0, %w#0) {T = f32} : (!f, !f) -> (!f)
  %b:2 = Mul(%m2#0, %huge#0) {T = f32} : (!f, !f) -> (!f)
  %m3:2 = MatMul(%b#0, %w#0) {T = f32} : (!f, !f) -> (!f)
  %c:2 = Mul(%m3#0, %two#0) {T = f32} : (!f, !f) -> (!f)
  return(%c#0, %m3#0) : !f, !f
}
