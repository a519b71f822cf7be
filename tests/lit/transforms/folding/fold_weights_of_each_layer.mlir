// RUN: tfg-opt %s --split-input-file -p tfg-fold-weights | filecheck %s

// fold_step fires: Conv1D is a Conv2D and a Squeeze.
// CHECK-LABEL: producer = 101,
// CHECK: [1.000000e+01, 2.000000e+02]
// CHECK-NEXT: = Conv2D(
// CHECK-NEXT: = Squeeze({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x1x4x1>} : () -> (tensor<*xf32>)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<[[[[1.0, 2.0]]]]> : tensor<1x1x1x2xf32>} : () -> (tensor<*xf32>)
  %conv, %conv_ctl = Conv2D(%x, %w) name("conv") {T = f32, padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %squeezed, %squeezed_ctl = Squeeze(%conv) name("squeezed") {T = f32, squeeze_dims = [-3]} : (tensor<*xf32>) -> (tensor<*xf32>)
  %scale, %scale_ctl = Const name("scale") {dtype = f32, value = dense<[10.0, 100.0]> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%squeezed, %scale) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// fold_step declines: the factors run along the steps of the sequence.
// CHECK-LABEL: producer = 102,
// CHECK: = Mul({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x1x4x1>} : () -> (tensor<*xf32>)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<[[[[1.0, 2.0]]]]> : tensor<1x1x1x2xf32>} : () -> (tensor<*xf32>)
  %conv, %conv_ctl = Conv2D(%x, %w) name("conv") {T = f32, padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %squeezed, %squeezed_ctl = Squeeze(%conv) name("squeezed") {T = f32, squeeze_dims = [-3]} : (tensor<*xf32>) -> (tensor<*xf32>)
  %scale, %scale_ctl = Const name("scale") {dtype = f32, value = dense<[[1.0], [2.0], [3.0], [4.0]]> : tensor<4x1xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%squeezed, %scale) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// fold_step fires: a dilated convolution ends in a BatchToSpaceND.
// CHECK-LABEL: producer = 103,
// CHECK: [1.000000e+01, 2.000000e+02]
// CHECK-NEXT: = Conv2D(
// CHECK-NEXT: = BatchToSpaceND({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<4x2x2x1>} : () -> (tensor<*xf32>)
  %block, %block_ctl = Const name("block") {dtype = i32, value = dense<2> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %crops, %crops_ctl = Const name("crops") {dtype = i32, value = dense<0> : tensor<2x2xi32>} : () -> (tensor<*xi32>)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<[[[[1.0, 2.0]]]]> : tensor<1x1x1x2xf32>} : () -> (tensor<*xf32>)
  %conv, %conv_ctl = Conv2D(%x, %w) name("conv") {T = f32, padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %image, %image_ctl = BatchToSpaceND(%conv, %block, %crops) name("image") {T = f32} : (tensor<*xf32>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xf32>)
  %scale, %scale_ctl = Const name("scale") {dtype = f32, value = dense<[10.0, 100.0]> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%image, %scale) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// fold_step fires: a transposed convolution has its output channels on the third axis of the filter.
// CHECK-LABEL: producer = 104,
// CHECK: [1.000000e+01, 2.000000e+01], [3.000000e+02, 4.000000e+02]
// CHECK-NEXT: = Conv2DBackpropInput({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x2x2x2>} : () -> (tensor<*xf32>)
  %sizes, %sizes_ctl = Const name("sizes") {dtype = i32, value = dense<[1, 2, 2, 2]> : tensor<4xi32>} : () -> (tensor<*xi32>)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<[[[[1.0, 2.0], [3.0, 4.0]]]]> : tensor<1x1x2x2xf32>} : () -> (tensor<*xf32>)
  %conv, %conv_ctl = Conv2DBackpropInput(%sizes, %w, %x) name("conv") {T = f32, padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<*xi32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %scale, %scale_ctl = Const name("scale") {dtype = f32, value = dense<[10.0, 100.0]> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%conv, %scale) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// With two groups, the filter has fewer output channels than the result, so no bias can be sized from it.
// CHECK-LABEL: producer = 105,
// CHECK: = AddV2({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 105, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x2x2x2>} : () -> (tensor<*xf32>)
  %sizes, %sizes_ctl = Const name("sizes") {dtype = i32, value = dense<[1, 2, 2, 2]> : tensor<4xi32>} : () -> (tensor<*xi32>)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<[[[[1.0, 2.0]]]]> : tensor<1x1x1x2xf32>} : () -> (tensor<*xf32>)
  %conv, %conv_ctl = Conv2DBackpropInput(%sizes, %w, %x) name("conv") {T = f32, padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<*xi32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %shift, %shift_ctl = Const name("shift") {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = AddV2(%conv, %shift) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// fold_step fires: the factors follow the labels of an Einsum.
// CHECK-LABEL: producer = 106,
// CHECK: [1.000000e+00, 2.000000e+02], [3.000000e+01, 4.000000e+03]
// CHECK-NEXT: = Einsum({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 106, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3x1>} : () -> (tensor<*xf32>)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<[[[1.0, 2.0], [3.0, 4.0]]]> : tensor<1x2x2xf32>} : () -> (tensor<*xf32>)
  %product, %product_ctl = Einsum(%x, %w) name("product") {N = 2, T = f32, equation = "ab,bcd->adc"} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %scale, %scale_ctl = Const name("scale") {dtype = f32, value = dense<[[1.0, 10.0], [100.0, 1000.0]]> : tensor<2x2xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%product, %scale) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// fold_step declines: the weights have no axis for the label of the examples.
// CHECK-LABEL: producer = 107,
// CHECK: = Mul({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 107, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3x1>} : () -> (tensor<*xf32>)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<[[[1.0, 2.0], [3.0, 4.0]]]> : tensor<1x2x2xf32>} : () -> (tensor<*xf32>)
  %product, %product_ctl = Einsum(%x, %w) name("product") {N = 2, T = f32, equation = "ab,bcd->adc"} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %scale, %scale_ctl = Const name("scale") {dtype = f32, value = dense<[[[1.0]], [[2.0]], [[3.0]]]> : tensor<3x1x1xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%product, %scale) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// fold_widened_norm fires: the casts go with the batch norm.
// CHECK-LABEL: producer = 108,
// CHECK: [2.000000e+00, 8.000000e+00]]> : tensor<1x2xf16>
// CHECK-NEXT: = MatMul(
// CHECK-NEXT: = Const
// CHECK-NEXT: = BiasAdd({{.*}}) name("out") {T = f16
tfg.graph #tf_type.version<producer = 108, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f16, shape = #tf_type.shape<2x1>} : () -> (tensor<*xf16>)
  %w, %w_ctl = Const name("w") {dtype = f16, value = dense<[[1.0, 2.0]]> : tensor<1x2xf16>} : () -> (tensor<*xf16>)
  %product, %product_ctl = MatMul(%x, %w) name("product") {T = f16} : (tensor<*xf16>, tensor<*xf16>) -> (tensor<*xf16>)
  %wide, %wide_ctl = Cast(%product) name("wide") {SrcT = f16, DstT = f32} : (tensor<*xf16>) -> (tensor<*xf32>)
  %scale, %scale_ctl = Const name("scale") {dtype = f32, value = dense<[2.0, 4.0]> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %scaled, %scaled_ctl = Mul(%wide, %scale) name("scaled") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %shift, %shift_ctl = Const name("shift") {dtype = f32, value = dense<[1.0, -1.0]> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %shifted, %shifted_ctl = AddV2(%scaled, %shift) name("shifted") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = Cast(%shifted) name("out") {SrcT = f32, DstT = f16} : (tensor<*xf32>) -> (tensor<*xf16>)
}

// -----

// fold_widened_norm declines: the result keeps more digits than float16 has.
// CHECK-LABEL: producer = 109,
// CHECK: = Mul(
// CHECK: = AddV2(
tfg.graph #tf_type.version<producer = 109, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f16, shape = #tf_type.shape<2x1>} : () -> (tensor<*xf16>)
  %w, %w_ctl = Const name("w") {dtype = f16, value = dense<[[1.0, 2.0]]> : tensor<1x2xf16>} : () -> (tensor<*xf16>)
  %product, %product_ctl = MatMul(%x, %w) name("product") {T = f16} : (tensor<*xf16>, tensor<*xf16>) -> (tensor<*xf16>)
  %wide, %wide_ctl = Cast(%product) name("wide") {SrcT = f16, DstT = f32} : (tensor<*xf16>) -> (tensor<*xf32>)
  %scale, %scale_ctl = Const name("scale") {dtype = f32, value = dense<[2.0, 4.0]> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %scaled, %scaled_ctl = Mul(%wide, %scale) name("scaled") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %shift, %shift_ctl = Const name("shift") {dtype = f32, value = dense<[1.0, -1.0]> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %shifted, %shifted_ctl = AddV2(%scaled, %shift) name("shifted") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = Cast(%shifted) name("out") {SrcT = f32, DstT = f64} : (tensor<*xf32>) -> (tensor<*xf64>)
}

// -----

// fold_step declines: in float16, the weights would lose most of their digits.
// CHECK-LABEL: producer = 110,
// CHECK: = Mul({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 110, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f16, shape = #tf_type.shape<2x1>} : () -> (tensor<*xf16>)
  %w, %w_ctl = Const name("w") {dtype = f16, value = dense<[[0.001, 0.002]]> : tensor<1x2xf16>} : () -> (tensor<*xf16>)
  %product, %product_ctl = MatMul(%x, %w) name("product") {T = f16} : (tensor<*xf16>, tensor<*xf16>) -> (tensor<*xf16>)
  %scale, %scale_ctl = Const name("scale") {dtype = f16, value = dense<0.001> : tensor<f16>} : () -> (tensor<*xf16>)
  %out, %out_ctl = Mul(%product, %scale) name("out") {T = f16} : (tensor<*xf16>, tensor<*xf16>) -> (tensor<*xf16>)
}
