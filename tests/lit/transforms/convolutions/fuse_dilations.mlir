// RUN: tfg-opt %s --split-input-file --check -p 'tfg-fuse-dilations' | filecheck %s
// RUN: tfg-opt %s --split-input-file -p 'tfg-fuse-dilations' 2>&1 >/dev/null | filecheck %s --check-prefix=SAID
// RUN: tfg-opt %s --split-input-file --check -p 'tfg-fuse-dilations{cpu=false}' | filecheck %s --check-prefix=ANY

// The padding is that of SAME. The new node keeps the control edge and the device.
// CHECK-LABEL: producer = 101,
// CHECK-NOT: SpaceToBatchND
// CHECK: = Conv2D({{.*}}) [%{{.*}}] device("/cpu:0") name("out") {{.*}}dilations = [1, 2, 2, 1]{{.*}}padding = "SAME"
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x8x8x2>} : () -> (!f)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<3x3x2x2>} : () -> (!f)
  %first_ctl = NoOp name("first")
  %block, %block_ctl = Const name("block") {dtype = i32, value = dense<2> : tensor<2xi32>} : () -> (!i)
  %pad, %pad_ctl = Const name("pad") {dtype = i32, value = dense<2> : tensor<2x2xi32>} : () -> (!i)
  %crop, %crop_ctl = Const name("crop") {dtype = i32, value = dense<0> : tensor<2x2xi32>} : () -> (!i)
  %split, %split_ctl = SpaceToBatchND(%x, %block, %pad) [%first_ctl] name("split") {T = f32} : (!f, !i, !i) -> (!f)
  %conv, %conv_ctl = Conv2D(%split, %w) device("/cpu:0") name("conv") {T = f32, padding = "VALID", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  %out, %out_ctl = BatchToSpaceND(%conv, %block, %crop) name("out") {T = f32} : (!f, !i, !i) -> (!f)
}

// -----

// Other margins become explicit, and a bias and an activation follow the new convolution.
// CHECK-LABEL: producer = 102,
// CHECK: = Conv2D({{.*}}explicit_paddings = [0, 0, 2, 1, 2, 0, 0, 0], padding = "EXPLICIT"
// CHECK: = BiasAdd(
// CHECK: = Relu({{.*}}) name("out")
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x8x8x2>} : () -> (!f)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<3x3x2x2>} : () -> (!f)
  %block, %block_ctl = Const name("block") {dtype = i32, value = dense<2> : tensor<2xi32>} : () -> (!i)
  %pad, %pad_ctl = Const name("pad") {dtype = i32, value = dense<2> : tensor<2x2xi32>} : () -> (!i)
  %crop, %crop_ctl = Const name("crop") {dtype = i32, value = dense<[[0, 1], [0, 2]]> : tensor<2x2xi32>} : () -> (!i)
  %split, %split_ctl = SpaceToBatchND(%x, %block, %pad) name("split") {T = f32} : (!f, !i, !i) -> (!f)
  %conv, %conv_ctl = Conv2D(%split, %w) name("conv") {T = f32, padding = "VALID", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  %b, %b_ctl = Placeholder name("b") {dtype = f32, shape = #tf_type.shape<2>} : () -> (!f)
  %biased, %biased_ctl = BiasAdd(%conv, %b) name("biased") {T = f32} : (!f, !f) -> (!f)
  %relu, %relu_ctl = Relu(%biased) name("relu") {T = f32} : (!f) -> (!f)
  %out, %out_ctl = BatchToSpaceND(%relu, %block, %crop) name("out") {T = f32} : (!f, !i, !i) -> (!f)
}

// -----

// A depthwise convolution becomes one that the plain CPU kernels run.
// CHECK-LABEL: producer = 103,
// CHECK: = Conv2D({{.*}}) name("out") {{.*}}dilations = [1, 2, 2, 1]
// ANY-LABEL: producer = 103,
// ANY: = DepthwiseConv2dNative({{.*}}) name("out") {{.*}}dilations = [1, 2, 2, 1]
// SAID: node 'out' (Conv2D): it is a grouped Conv2D, {{.*}}; see the option cpu
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x8x8x2>} : () -> (!f)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<3x3x2x2>} : () -> (!f)
  %block, %block_ctl = Const name("block") {dtype = i32, value = dense<2> : tensor<2xi32>} : () -> (!i)
  %pad, %pad_ctl = Const name("pad") {dtype = i32, value = dense<2> : tensor<2x2xi32>} : () -> (!i)
  %crop, %crop_ctl = Const name("crop") {dtype = i32, value = dense<0> : tensor<2x2xi32>} : () -> (!i)
  %split, %split_ctl = SpaceToBatchND(%x, %block, %pad) name("split") {T = f32} : (!f, !i, !i) -> (!f)
  %conv, %conv_ctl = DepthwiseConv2dNative(%split, %w) name("conv") {T = f32, padding = "VALID", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  %out, %out_ctl = BatchToSpaceND(%conv, %block, %crop) name("out") {T = f32} : (!f, !i, !i) -> (!f)
}

// -----

// It stays if more is cropped than was padded.
// CHECK-LABEL: producer = 104,
// CHECK: = BatchToSpaceND(
// SAID: not fused: the crops after it are not known to be a part of the paddings
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x8x8x2>} : () -> (!f)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<3x3x2x2>} : () -> (!f)
  %block, %block_ctl = Const name("block") {dtype = i32, value = dense<2> : tensor<2xi32>} : () -> (!i)
  %pad, %pad_ctl = Const name("pad") {dtype = i32, value = dense<2> : tensor<2x2xi32>} : () -> (!i)
  %crop, %crop_ctl = Const name("crop") {dtype = i32, value = dense<[[0, 3], [0, 0]]> : tensor<2x2xi32>} : () -> (!i)
  %split, %split_ctl = SpaceToBatchND(%x, %block, %pad) name("split") {T = f32} : (!f, !i, !i) -> (!f)
  %conv, %conv_ctl = Conv2D(%split, %w) name("conv") {T = f32, padding = "VALID", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  %out, %out_ctl = BatchToSpaceND(%conv, %block, %crop) name("out") {T = f32} : (!f, !i, !i) -> (!f)
}

// -----

// It stays if a node in between treats the pixels differently.
// CHECK-LABEL: producer = 105,
// CHECK: = BatchToSpaceND(
// SAID: not fused: node 'sum' (AddV2) stands between
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 105, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x8x8x2>} : () -> (!f)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<3x3x2x2>} : () -> (!f)
  %block, %block_ctl = Const name("block") {dtype = i32, value = dense<2> : tensor<2xi32>} : () -> (!i)
  %pad, %pad_ctl = Const name("pad") {dtype = i32, value = dense<2> : tensor<2x2xi32>} : () -> (!i)
  %crop, %crop_ctl = Const name("crop") {dtype = i32, value = dense<0> : tensor<2x2xi32>} : () -> (!i)
  %split, %split_ctl = SpaceToBatchND(%x, %block, %pad) name("split") {T = f32} : (!f, !i, !i) -> (!f)
  %conv, %conv_ctl = Conv2D(%split, %w) name("conv") {T = f32, padding = "VALID", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  %m, %m_ctl = Placeholder name("m") {dtype = f32, shape = #tf_type.shape<4x4x2>} : () -> (!f)
  %sum, %sum_ctl = AddV2(%conv, %m) name("sum") {T = f32} : (!f, !f) -> (!f)
  %out, %out_ctl = BatchToSpaceND(%sum, %block, %crop) name("out") {T = f32} : (!f, !i, !i) -> (!f)
}

// -----

// It stays if another node or a fetch uses the blocks.
// CHECK-LABEL: producer = 106,
// CHECK: = BatchToSpaceND(
// SAID: not fused: another node or a fetch uses the result of node 'conv'
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 106, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x8x8x2>} : () -> (!f)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<3x3x2x2>} : () -> (!f)
  %block, %block_ctl = Const name("block") {dtype = i32, value = dense<2> : tensor<2xi32>} : () -> (!i)
  %pad, %pad_ctl = Const name("pad") {dtype = i32, value = dense<2> : tensor<2x2xi32>} : () -> (!i)
  %crop, %crop_ctl = Const name("crop") {dtype = i32, value = dense<0> : tensor<2x2xi32>} : () -> (!i)
  %split, %split_ctl = SpaceToBatchND(%x, %block, %pad) name("split") {T = f32} : (!f, !i, !i) -> (!f)
  %conv, %conv_ctl = Conv2D(%split, %w) name("conv") {T = f32, padding = "VALID", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  %out, %out_ctl = BatchToSpaceND(%conv, %block, %crop) name("out") {T = f32} : (!f, !i, !i) -> (!f)
  %other, %other_ctl = Neg(%conv) name("other") {T = f32} : (!f) -> (!f)
}
