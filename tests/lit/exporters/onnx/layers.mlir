// RUN: tfg-opt %s --split-input-file -t onnx-text | filecheck %s

!f = tensor<*xf32>

// A bias joins its convolution. The Transposes stand at the two ends, and the odd padding comes last.
// CHECK-LABEL: main (float[image_dim0,8,8,3] image) => (float[image_dim0,2,2,4] pool)
// CHECK: = Transpose <perm: ints = [0, 3, 1, 2]> (image)
// CHECK-NOT: = Transpose
// CHECK: = Conv <pads: ints = [0, 0, 1, 1],
// CHECK-NEXT: = Relu
// CHECK-NEXT: = MaxPool
// CHECK-NEXT: pool = Transpose <perm: ints = [0, 2, 3, 1]>
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %image, %c0 = Placeholder name("image") {dtype = f32, shape = #tf_type.shape<-1x8x8x3>} : () -> (!f)
  %w, %c1 = Const name("w") {dtype = f32, value = dense<0.5> : tensor<3x3x3x4xf32>} : () -> (!f)
  %b, %c2 = Const name("b") {dtype = f32, value = dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>} : () -> (!f)
  %conv, %c3 = Conv2D(%image, %w) name("conv") {T = f32, padding = "SAME", strides = [1, 2, 2, 1]} : (!f, !f) -> (!f)
  %sum, %c4 = BiasAdd(%conv, %b) name("sum") {T = f32} : (!f, !f) -> (!f)
  %relu, %c5 = Relu(%sum) name("relu") {T = f32} : (!f) -> (!f)
  %pool, %c6 = MaxPool(%relu) name("pool") {T = f32, ksize = [1, 2, 2, 1], padding = "VALID", strides = [1, 2, 2, 1]} : (!f) -> (!f)
}

// -----

!f = tensor<*xf32>

// A product that has another user does not take the bias in.
// CHECK-LABEL: main (float[x_dim0,2] x)
// CHECK: = MatMul (x, w)
// CHECK-NEXT: = Add
// CHECK-NEXT: y = Mul
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<-1x2>} : () -> (!f)
  %w, %c1 = Const name("w") {dtype = f32, value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>} : () -> (!f)
  %b, %c2 = Const name("b") {dtype = f32, value = dense<[1.0, 2.0]> : tensor<2xf32>} : () -> (!f)
  %product, %c3 = MatMul(%x, %w) name("product") {T = f32} : (!f, !f) -> (!f)
  %sum, %c4 = BiasAdd(%product, %b) name("sum") {T = f32} : (!f, !f) -> (!f)
  %y, %c5 = Mul(%sum, %product) name("y") {T = f32} : (!f, !f) -> (!f)
}
