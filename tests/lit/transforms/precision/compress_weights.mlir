// RUN: tfg-opt %s --split-input-file --check -p 'tfg-compress-weights{to=int8 min-size=8}' | filecheck %s
// RUN: tfg-opt %s --split-input-file -p 'tfg-compress-weights{to=int8 min-size=8}' 2>&1 >/dev/null | filecheck %s --check-prefix=SAID
// RUN: tfg-opt %s --split-input-file --check -p 'tfg-compress-weights{min-size=8}' | filecheck %s --check-prefix=HALF

// Each output channel gets a scale, and the weights keep their name.
// CHECK-LABEL: producer = 101,
// CHECK: = Const name("w/int8") {{.*}}[127, -64, 32, 13], [127, 64, -32, 13]
// CHECK: = Const name("w/scales") {{.*}}tensor<2x1xf32>
// CHECK: = Mul({{.*}}) name("w")
// HALF-LABEL: producer = 101,
// HALF: = Const name("w/float16")
// HALF-NEXT: = Cast({{.*}}) name("w")
// SAID: stored 1 tensor as int8, in 16 bytes instead of 32 bytes; the relative RMS error of the weights is 0.4
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x4>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<[[1.0, -0.5, 0.25, 0.1], [20.0, 10.0, -5.0, 2.0]]> : tensor<2x4xf32>} : () -> (!f)
  %out, %out_ctl = MatMul(%x, %w) name("out") {T = f32, transpose_b = true} : (!f, !f) -> (!f)
}

// -----

// A constant that no layer takes is not stored as int8.
// CHECK-LABEL: producer = 102,
// CHECK: = Const name("w") {dtype = f32
// HALF-LABEL: producer = 102,
// HALF: = Cast({{.*}}) name("w")
// SAID: not compressed: no layer uses it
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x4>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<[[1.0, -0.5, 0.25, 0.1], [20.0, 10.0, -5.0, 2.0]]> : tensor<2x4xf32>} : () -> (!f)
  %out, %out_ctl = AddV2(%x, %w) name("out") {T = f32} : (!f, !f) -> (!f)
}

// -----

// Weights stay if their scales would be nearly as large.
// CHECK-LABEL: producer = 103,
// CHECK: = Const name("w") {dtype = f32
// SAID: so few weights per channel that the scales would cancel the saving
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x1>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<[[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]]> : tensor<1x8xf32>} : () -> (!f)
  %out, %out_ctl = MatMul(%x, %w) name("out") {T = f32} : (!f, !f) -> (!f)
}

// -----

// Weights stay if one is infinite.
// CHECK-LABEL: producer = 104,
// CHECK: = Const name("w") {dtype = f32
// HALF-LABEL: producer = 104,
// HALF: = Const name("w") {dtype = f32
// SAID: it holds an infinity or a NaN
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x2>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<[[1.0, -0.5, 0.25, 0.1], [0x7F800000, 10.0, -5.0, 2.0]]> : tensor<2x4xf32>} : () -> (!f)
  %out, %out_ctl = MatMul(%x, %w) name("out") {T = f32} : (!f, !f) -> (!f)
}

// -----

// They are not stored as float16 if one is too large for it.
// HALF-LABEL: producer = 105,
// HALF: = Const name("w") {dtype = f32
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 105, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x2>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<[[1.0, -0.5, 0.25, 0.1], [70000.0, 10.0, -5.0, 2.0]]> : tensor<2x4xf32>} : () -> (!f)
  %out, %out_ctl = MatMul(%x, %w) name("out") {T = f32} : (!f, !f) -> (!f)
}

// -----

// Small weights stay.
// CHECK-LABEL: producer = 106,
// CHECK: = Const name("w") {dtype = f32
// HALF-LABEL: producer = 106,
// HALF: = Const name("w") {dtype = f32
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 106, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x4>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<[[1.0], [2.0], [3.0], [4.0]]> : tensor<4x1xf32>} : () -> (!f)
  %out, %out_ctl = MatMul(%x, %w) name("out") {T = f32} : (!f, !f) -> (!f)
}
