// RUN: tfg-opt %s --split-input-file -p tfg-layout | filecheck %s

// A chain gets a Transpose at each end. The last one takes the fetched name.
// CHECK-LABEL: producer = 101,
// CHECK: = Transpose(%Placeholder,
// CHECK: dense<{{\[}}[0, 0], [0, 0], [1, 1], [2, 2]]>
// CHECK-NEXT: = Pad(%Transpose,
// CHECK-NEXT: = Conv2D(%Pad, {{.*}}data_format = "NCHW"{{.*}}strides = [1, 1, 2, 1]
// CHECK-NEXT: = BiasAdd({{.*}}data_format = "NCHW"
// CHECK-NEXT: = Relu({{.*}} name("out/Relu")
// CHECK: = Transpose(%Relu, {{.*}} name("out")
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x4x4x3>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<1.0> : tensor<1x1x3x3xf32>} : () -> (!f)
  %b, %b_ctl = Const name("b") {dtype = f32, value = dense<1.0> : tensor<3xf32>} : () -> (!f)
  %ipads, %ipads_ctl = Const name("ipads") {dtype = i32, value = dense<[[0, 0], [1, 1], [2, 2], [0, 0]]> : tensor<4x2xi32>} : () -> (!i)
  %pad, %pad_ctl = Pad(%x, %ipads) name("pad") {T = f32} : (!f, !i) -> (!f)
  %conv, %conv_ctl = Conv2D(%pad, %w) name("conv") {T = f32, padding = "SAME", strides = [1, 2, 1, 1]} : (!f, !f) -> (!f)
  %bias, %bias_ctl = BiasAdd(%conv, %b) name("bias") {T = f32} : (!f, !f) -> (!f)
  %out, %out_ctl = Relu(%bias) name("out") {T = f32} : (!f) -> (!f)
}

// -----

// Operands that broadcast get further axes: a constant at once, and another by a Reshape.
// CHECK-LABEL: producer = 102,
// CHECK: = Conv2D(
// CHECK: tensor<3x1x1xf32>
// CHECK-NEXT: = Mul(%Conv2D,
// CHECK: dense<[3, 1, 1]>
// CHECK-NEXT: = Reshape(
// CHECK-NEXT: = AddV2(%Mul, %Reshape)
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x4x4x3>} : () -> (!f)
  %shift, %shift_ctl = Placeholder name("shift") {dtype = f32, shape = #tf_type.shape<3>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<1.0> : tensor<1x1x3x3xf32>} : () -> (!f)
  %scale, %scale_ctl = Const name("scale") {dtype = f32, value = dense<[1.0, 2.0, 3.0]> : tensor<3xf32>} : () -> (!f)
  %conv, %conv_ctl = Conv2D(%x, %w) name("conv") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  %mul, %mul_ctl = Mul(%conv, %scale) name("mul") {T = f32} : (!f, !f) -> (!f)
  %out, %out_ctl = AddV2(%mul, %shift) name("out") {T = f32} : (!f, !f) -> (!f)
}

// -----

// Squeeze-and-excite needs no Transpose, and nor does a mean that ends the network.
// CHECK-LABEL: producer = 103,
// CHECK: = Conv2D(
// CHECK-NOT: = Transpose
// CHECK: dense<[2, 3]>
// CHECK-NEXT: = Mean(%Conv2D,
// CHECK: dense<[-1, 3, 1, 1]>
// CHECK-NOT: = Transpose
// CHECK: = Mean(%Mul, {{.*}} name("out")
// CHECK-NOT: = Transpose
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x4x4x3>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<1.0> : tensor<1x1x3x3xf32>} : () -> (!f)
  %iaxes, %iaxes_ctl = Const name("iaxes") {dtype = i32, value = dense<[1, 2]> : tensor<2xi32>} : () -> (!i)
  %ishape, %ishape_ctl = Const name("ishape") {dtype = i32, value = dense<[-1, 1, 1, 3]> : tensor<4xi32>} : () -> (!i)
  %conv, %conv_ctl = Conv2D(%x, %w) name("conv") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  %mean, %mean_ctl = Mean(%conv, %iaxes) name("mean") {T = f32} : (!f, !i) -> (!f)
  %wide, %wide_ctl = Reshape(%mean, %ishape) name("wide") {T = f32} : (!f, !i) -> (!f)
  %gate, %gate_ctl = Conv2D(%wide, %w) name("gate") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  %mul, %mul_ctl = Mul(%conv, %gate) name("mul") {T = f32} : (!f, !f) -> (!f)
  %out, %out_ctl = Mean(%mul, %iaxes) name("out") {T = f32} : (!f, !i) -> (!f)
}

// -----

// Two Conv1D have no Transpose between them.
// CHECK-LABEL: producer = 104,
// CHECK: = Transpose(%Placeholder,
// CHECK-NOT: = Transpose
// CHECK: = Squeeze({{.*}}squeeze_dims = [2]
// CHECK-NOT: = Transpose
// CHECK: = Conv2D(
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<-1x-1x3>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<1.0> : tensor<1x1x3x3xf32>} : () -> (!f)
  %ione, %ione_ctl = Const name("ione") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (!i)
  %a, %a_ctl = ExpandDims(%x, %ione) name("a") {T = f32} : (!f, !i) -> (!f)
  %b, %b_ctl = Conv2D(%a, %w) name("b") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  %c, %c_ctl = Squeeze(%b) name("c") {T = f32, squeeze_dims = [1]} : (!f) -> (!f)
  %d, %d_ctl = Relu(%c) name("d") {T = f32} : (!f) -> (!f)
  %e, %e_ctl = ExpandDims(%d, %ione) name("e") {T = f32} : (!f, !i) -> (!f)
  %out, %out_ctl = Conv2D(%e, %w) name("out") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
}

// -----

// The weights after a flattening Reshape absorb the Transpose, even behind an Identity.
// CHECK-LABEL: producer = 105,
// CHECK: = MaxPool(
// CHECK-NOT: = Transpose
// CHECK: = Reshape(%MaxPool,
// CHECK-NEXT: [1.000000e+00], [3.000000e+00], [2.000000e+00], [4.000000e+00]
// CHECK-NEXT: = MatMul(
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 105, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<-1x1x2x2>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<[[1.0], [2.0], [3.0], [4.0]]> : tensor<4x1xf32>} : () -> (!f)
  %read, %read_ctl = Identity(%w) name("read") {T = f32} : (!f) -> (!f)
  %ishape, %ishape_ctl = Const name("ishape") {dtype = i32, value = dense<[-1, 4]> : tensor<2xi32>} : () -> (!i)
  %pool, %pool_ctl = MaxPool(%x) name("pool") {T = f32, ksize = [1, 1, 2, 1], padding = "SAME", strides = [1, 1, 1, 1]} : (!f) -> (!f)
  %flat, %flat_ctl = Reshape(%pool, %ishape) name("flat") {T = f32} : (!f, !i) -> (!f)
  %out, %out_ctl = MatMul(%flat, %read) name("out") {T = f32} : (!f, !f) -> (!f)
}

// -----

// The graph's own Transposes cancel.
// CHECK-LABEL: producer = 106,
// CHECK-NOT: = Transpose
// CHECK: = Conv2D(%Placeholder,
// CHECK-NEXT: = Identity(%Conv2D) name("out")
// CHECK-NOT: = Transpose
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 106, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3x4x4>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<1.0> : tensor<1x1x3x3xf32>} : () -> (!f)
  %ilast, %ilast_ctl = Const name("ilast") {dtype = i32, value = dense<[0, 2, 3, 1]> : tensor<4xi32>} : () -> (!i)
  %ifirst, %ifirst_ctl = Const name("ifirst") {dtype = i32, value = dense<[0, 3, 1, 2]> : tensor<4xi32>} : () -> (!i)
  %t, %t_ctl = Transpose(%x, %ilast) name("t") {T = f32} : (!f, !i) -> (!f)
  %conv, %conv_ctl = Conv2D(%t, %w) name("conv") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  %out, %out_ctl = Transpose(%conv, %ifirst) name("out") {T = f32} : (!f, !i) -> (!f)
}

// -----

// A single channel needs only a Reshape.
// CHECK-LABEL: producer = 107,
// CHECK-NOT: = Transpose
// CHECK: dense<[-1, 1, 4, 4]>
// CHECK-NEXT: = Reshape(%Placeholder,
// CHECK-NOT: = Transpose
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 107, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<-1x4x4x1>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<1.0> : tensor<1x1x1x1xf32>} : () -> (!f)
  %out, %out_ctl = Conv2D(%x, %w) name("out") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
}

// -----

// A Split stays behind, since each of its results would need a Transpose. The Relu before it moves.
// CHECK-LABEL: producer = 108,
// CHECK: = Relu(%Conv2D)
// CHECK: %[[BACK:\w+]], %{{.*}} = Transpose(%Relu,
// CHECK: = Split(%{{.*}}, %[[BACK]])
// CHECK-NOT: = Transpose
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 108, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x4x4x3>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<1.0> : tensor<1x1x3x3xf32>} : () -> (!f)
  %iaxis, %iaxis_ctl = Const name("iaxis") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (!i)
  %conv, %conv_ctl = Conv2D(%x, %w) name("conv") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  %relu, %relu_ctl = Relu(%conv) name("relu") {T = f32} : (!f) -> (!f)
  %parts:2, %parts_ctl = Split(%iaxis, %relu) name("parts") {T = f32, num_split = 2 : i64} : (!i, !f) -> (!f, !f)
  %a, %a_ctl = Neg(%parts#0) name("a") {T = f32} : (!f) -> (!f)
  %b, %b_ctl = Neg(%parts#1) name("b") {T = f32} : (!f) -> (!f)
}

// -----

// An unknown op gets the original layout. Its result may be a reference to a variable, so its user stays.
// CHECK-LABEL: producer = 109,
// CHECK: %[[BACK:\w+]], %{{.*}} = Transpose(%Conv2D,
// CHECK: = Mystery(%[[BACK]])
// CHECK-NEXT: = Conv2D(%Mystery, %{{.*}}) name("out") {T = f32, padding
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 109, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x4x4x3>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<1.0> : tensor<1x1x3x3xf32>} : () -> (!f)
  %a, %a_ctl = Conv2D(%x, %w) name("a") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  %mystery, %mystery_ctl = Mystery(%a) name("mystery") {T = f32} : (!f) -> (!f)
  %out, %out_ctl = Conv2D(%mystery, %w) name("out") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
}

// -----

// Devices, control edges and stated shapes are kept.
// CHECK-LABEL: producer = 110,
// CHECK: = Transpose(%Placeholder, {{.*}} device("/gpu:0")
// CHECK: %[[CONV:\w+]] = Conv2D({{.*}}) [%{{.*}}] device("/gpu:0") name("conv") {{.*}}shape<2x3x4x4>
// CHECK: = Transpose(%Conv2D, {{.*}} device("/gpu:0")
// CHECK: = Softmax({{.*}}) [%[[CONV]]]
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 110, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x4x4x3>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<1.0> : tensor<1x1x3x3xf32>} : () -> (!f)
  %conv, %conv_ctl = Conv2D(%x, %w) [%x_ctl] device("/gpu:0") name("conv") {T = f32, padding = "SAME", strides = [1, 1, 1, 1], _output_shapes = [#tf_type.shape<2x4x4x3>]} : (!f, !f) -> (!f)
  %out, %out_ctl = Softmax(%conv) [%conv_ctl] name("out") {T = f32} : (!f) -> (!f)
}

// -----

// In TF1 control flow a new constant waits for its tensor, which puts it in the same frame.
// CHECK-LABEL: producer = 111,
// CHECK: %Enter, %[[ENTER:\w+]] = Enter(
// CHECK-NEXT: = Const [%[[ENTER]]]
// CHECK-NEXT: = Transpose(%Enter,
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 111, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x4x4x3>} : () -> (!f)
  %enter, %enter_ctl = Enter(%x) name("enter") {T = f32, frame_name = "loop"} : (!f) -> (!f)
  %pool, %pool_ctl = MaxPool(%enter) name("pool") {T = f32, ksize = [1, 2, 2, 1], padding = "SAME", strides = [1, 1, 1, 1]} : (!f) -> (!f)
  %out, %out_ctl = Exit(%pool) name("out") {T = f32} : (!f) -> (!f)
}

// -----

// A region transposes what it captures, and yields the original layout.
// CHECK-LABEL: producer = 112,
// CHECK: IfRegion
// CHECK: = Transpose(%Placeholder,
// CHECK: = Conv2D(%Transpose,
// CHECK: %[[BACK:\w+]], %{{.*}} = Transpose(%Conv2D,
// CHECK-NEXT: yield(%[[BACK]])
!f = tensor<*xf32>
!b = tensor<*xi1>
tfg.graph #tf_type.version<producer = 112, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x4x4x3>} : () -> (!f)
  %p, %p_ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (!b)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<1.0> : tensor<1x1x3x3xf32>} : () -> (!f)
  %out, %out_ctl = IfRegion %p then {
    %conv, %conv_ctl = Conv2D(%x, %w) name("conv") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
    yield(%conv) : !f
  } else {
    yield(%x) : !f
  } {_mlir_name = "out"} : (!b) -> !f
}

// -----

// A fed tensor is not looked through, and a node that is fed stays.
// CHECK-LABEL: producer = 113,
// CHECK: name("fed") {T = f32, padding
// CHECK: = Transpose(%Conv2D,
// CHECK: name("out/Conv2D") {T = f32, data_format = "NCHW"
!f = tensor<*xf32>
module attributes {tfg.interface = [{name = "user", role = "user", feeds = [{tensor = "fed:0"}], fetches = [{tensor = "out:0"}]}]} {
tfg.graph #tf_type.version<producer = 113, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x4x4x3>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<1.0> : tensor<1x1x3x3xf32>} : () -> (!f)
  %fed, %fed_ctl = Conv2D(%x, %w) name("fed") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  %out, %out_ctl = Conv2D(%fed, %w) name("out") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
}
}

// -----

// These stay: a node in a TPU cluster, a protected one, pooling across channels, and a bias on its own.
// CHECK-LABEL: producer = 114,
// CHECK-NOT: = Transpose
// CHECK-NOT: NCHW
// CHECK: name("bias")
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 114, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x4x4x3>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<1.0> : tensor<1x1x3x3xf32>} : () -> (!f)
  %b, %b_ctl = Const name("b") {dtype = f32, value = dense<1.0> : tensor<3xf32>} : () -> (!f)
  %tpu, %tpu_ctl = Conv2D(%x, %w) name("tpu") {T = f32, padding = "SAME", strides = [1, 1, 1, 1], _tpu_replicate = "cluster"} : (!f, !f) -> (!f)
  %kept, %kept_ctl = Conv2D(%x, %w) name("kept") {T = f32, padding = "SAME", strides = [1, 1, 1, 1], _grappler_do_not_remove = true} : (!f, !f) -> (!f)
  %pool, %pool_ctl = MaxPool(%x) name("pool") {T = f32, ksize = [1, 1, 1, 3], padding = "VALID", strides = [1, 1, 1, 3]} : (!f) -> (!f)
  %bias, %bias_ctl = BiasAdd(%x, %b) name("bias") {T = f32} : (!f, !f) -> (!f)
}

// -----

// A Transpose stays where it is if moving it gains nothing.
// CHECK-LABEL: producer = 115,
// CHECK: = Transpose(%Placeholder, %Const) name("t")
// CHECK-NEXT: = Relu(%Transpose) name("out")
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 115, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x4x4x3>} : () -> (!f)
  %iperm, %iperm_ctl = Const name("iperm") {dtype = i32, value = dense<[0, 2, 1, 3]> : tensor<4xi32>} : () -> (!i)
  %t, %t_ctl = Transpose(%x, %iperm) name("t") {T = f32} : (!f, !i) -> (!f)
  %out, %out_ctl = Relu(%t) name("out") {T = f32} : (!f) -> (!f)
}

// -----

// A Transpose that waits for something does not cancel.
// CHECK-LABEL: producer = 116,
// CHECK: = Transpose({{.*}}) [%{{.*}}] name("t")
// CHECK: = Transpose(%Transpose,
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 116, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3x4x4>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<1.0> : tensor<1x1x3x3xf32>} : () -> (!f)
  %ilast, %ilast_ctl = Const name("ilast") {dtype = i32, value = dense<[0, 2, 3, 1]> : tensor<4xi32>} : () -> (!i)
  %t, %t_ctl = Transpose(%x, %ilast) [%w_ctl] name("t") {T = f32} : (!f, !i) -> (!f)
  %out, %out_ctl = Conv2D(%t, %w) name("out") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
}

// -----

// An operand of unknown rank keeps its user in the original layout.
// CHECK-LABEL: producer = 117,
// CHECK: %[[BACK:\w+]], %{{.*}} = Transpose(%Conv2D,
// CHECK: = AddV2(%[[BACK]],
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 117, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x4x4x3>} : () -> (!f)
  %y, %y_ctl = Placeholder name("y") {dtype = f32, shape = #tf_type.shape<*>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<1.0> : tensor<1x1x3x3xf32>} : () -> (!f)
  %a, %a_ctl = Conv2D(%x, %w) name("a") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  %sum, %sum_ctl = AddV2(%a, %y) name("sum") {T = f32} : (!f, !f) -> (!f)
  %out, %out_ctl = Conv2D(%sum, %w) name("out") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
}
