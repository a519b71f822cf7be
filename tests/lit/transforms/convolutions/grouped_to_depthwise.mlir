// RUN: tfg-opt %s --split-input-file -p tfg-grouped-to-depthwise | filecheck %s
// RUN: tfg-opt %s --split-input-file -p 'tfg-grouped-to-depthwise' 2>&1 >/dev/null | filecheck %s --check-prefix=SAID
// RUN: tfg-opt %s --split-input-file --check -p 'tfg-grouped-to-depthwise{cpu=false}' | filecheck %s --check-prefix=ANY

// groups_to_depthwise fires: each of three channels has two filters.
// CHECK-LABEL: producer = 101,
// CHECK: dense<[2, 2, 3, 2]>
// CHECK: = DepthwiseConv2dNative({{.*}}) name("out") {{.*}}strides = [1, 2, 2, 1]
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x4x4x3>} : () -> (!f)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<2x2x1x6>} : () -> (!f)
  %out, %out_ctl = Conv2D(%x, %w) name("out") {T = f32, padding = "SAME", strides = [1, 2, 2, 1]} : (!f, !f) -> (!f)
}

// -----

// groups_to_depthwise fires: the stride across a single row does not matter.
// CHECK-LABEL: producer = 102,
// CHECK: = DepthwiseConv2dNative({{.*}}) name("out") {{.*}}strides = [1, 2, 2, 1]
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x1x6x3>} : () -> (!f)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<1x2x1x3>} : () -> (!f)
  %out, %out_ctl = Conv2D(%x, %w) name("out") {T = f32, padding = "SAME", strides = [1, 1, 2, 1]} : (!f, !f) -> (!f)
}

// -----

// groups_to_depthwise declines: a group has two channels.
// CHECK-LABEL: producer = 103,
// CHECK: = Conv2D(
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x4x4x4>} : () -> (!f)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<2x2x2x4>} : () -> (!f)
  %out, %out_ctl = Conv2D(%x, %w) name("out") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
}

// -----

// groups_to_depthwise declines: there is only one group.
// CHECK-LABEL: producer = 104,
// CHECK: = Conv2D(
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x4x4x1>} : () -> (!f)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<2x2x1x4>} : () -> (!f)
  %out, %out_ctl = Conv2D(%x, %w) name("out") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
}

// -----

// groups_to_depthwise declines: the strides differ.
// CHECK-LABEL: producer = 105,
// CHECK: = Conv2D(
// SAID: has one stride for both axes
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 105, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x4x4x3>} : () -> (!f)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<2x2x1x3>} : () -> (!f)
  %out, %out_ctl = Conv2D(%x, %w) name("out") {T = f32, padding = "SAME", strides = [1, 1, 2, 1]} : (!f, !f) -> (!f)
}

// -----

// groups_to_depthwise declines: the plain CPU kernel takes no dilations.
// CHECK-LABEL: producer = 106,
// CHECK: = Conv2D(
// ANY-LABEL: producer = 106,
// ANY: = DepthwiseConv2dNative({{.*}}dilations = [1, 2, 2, 1]
// SAID: takes no dilations; see the option cpu
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 106, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x4x4x3>} : () -> (!f)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<2x2x1x3>} : () -> (!f)
  %out, %out_ctl = Conv2D(%x, %w) name("out") {T = f32, padding = "SAME", strides = [1, 1, 1, 1], dilations = [1, 2, 2, 1]} : (!f, !f) -> (!f)
}

// -----

// It stays if the number of channels is not known.
// CHECK-LABEL: producer = 107,
// CHECK: = Conv2D(
// SAID: the number of its input channels is not known
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 107, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x4x4x?>} : () -> (!f)
  %w, %w_ctl = Placeholder name("w") {dtype = f32, shape = #tf_type.shape<2x2x1x3>} : () -> (!f)
  %out, %out_ctl = Conv2D(%x, %w) name("out") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
}
