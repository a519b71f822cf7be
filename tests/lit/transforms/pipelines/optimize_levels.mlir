// RUN: tfg-opt %s --split-input-file -p 'tfg-optimize{level=deployment}' | filecheck %s
// RUN: tfg-opt %s --split-input-file -p tfg-optimize | filecheck %s --check-prefix USUAL

// Only the deployment level folds an op whose last bits may differ from TensorFlow's.
// CHECK-LABEL: producer = 101,
// CHECK-NEXT: = Const name("ratio")
// USUAL-LABEL: producer = 101,
// USUAL: = Log(
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %eight, %eight_ctl = Const name("eight") {dtype = f32, value = dense<8.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %two, %two_ctl = Const name("two") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %a, %a_ctl = Log(%eight) name("a") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %b, %b_ctl = Log(%two) name("b") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %ratio, %ratio_ctl = RealDiv(%a, %b) name("ratio") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// It does not where they decide a whole step: this may be 2 or 3.
// CHECK-LABEL: producer = 102,
// CHECK: = Log(
// CHECK: = Floor(
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %eight, %eight_ctl = Const name("eight") {dtype = f32, value = dense<8.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %two, %two_ctl = Const name("two") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %a, %a_ctl = Log(%eight) name("a") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %b, %b_ctl = Log(%two) name("b") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %ratio, %ratio_ctl = RealDiv(%a, %b) name("ratio") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = Floor(%ratio) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// Nor where they decide an integer.
// CHECK-LABEL: producer = 103,
// CHECK: = Log(
// CHECK: = Cast(
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %eight, %eight_ctl = Const name("eight") {dtype = f32, value = dense<8.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %two, %two_ctl = Const name("two") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %a, %a_ctl = Log(%eight) name("a") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %b, %b_ctl = Log(%two) name("b") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %ratio, %ratio_ctl = RealDiv(%a, %b) name("ratio") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = Cast(%ratio) name("out") {SrcT = f32, DstT = i32} : (tensor<*xf32>) -> (tensor<*xi32>)
}

// -----

// A threshold for an input may move by its last bit.
// CHECK-LABEL: producer = 104,
// CHECK-NOT: = Log(
// CHECK: = Less(
tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
  %eight, %eight_ctl = Const name("eight") {dtype = f32, value = dense<8.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %two, %two_ctl = Const name("two") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %a, %a_ctl = Log(%eight) name("a") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %b, %b_ctl = Log(%two) name("b") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %ratio, %ratio_ctl = RealDiv(%a, %b) name("ratio") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Less(%x, %ratio) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xi1>)
}

// -----

// A bias of zeros goes.
// CHECK-LABEL: producer = 105,
// CHECK-NOT: = BiasAdd(
// USUAL-LABEL: producer = 105,
// USUAL: = BiasAdd(
tfg.graph #tf_type.version<producer = 105, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %bias, %bias_ctl = Const name("bias") {dtype = f32, value = dense<0.0> : tensor<3xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = BiasAdd(%x, %bias) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// A product with zero stays, since the input may be NaN.
// CHECK-LABEL: producer = 106,
// CHECK: = Mul(
tfg.graph #tf_type.version<producer = 106, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3>} : () -> (tensor<*xf32>)
  %zero, %zero_ctl = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%x, %zero) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// Weights that are stored as int8 stay so.
// CHECK-LABEL: producer = 107,
// CHECK: = Const {{.*}}tensor<90xi8>
// CHECK: = Cast(
tfg.graph #tf_type.version<producer = 107, min_consumer = 0> {
  %stored, %stored_ctl = Const name("stored") {dtype = i8, value = dense<[0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 4, 5]> : tensor<90xi8>} : () -> (tensor<*xi8>)
  %wide, %wide_ctl = Cast(%stored) name("wide") {SrcT = i8, DstT = f32} : (tensor<*xi8>) -> (tensor<*xf32>)
  %scale, %scale_ctl = Const name("scale") {dtype = f32, value = dense<0.5> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%wide, %scale) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// A few small numbers are no weights.
// CHECK-LABEL: producer = 108,
// CHECK-NEXT: = Const name("out") {dtype = f32
tfg.graph #tf_type.version<producer = 108, min_consumer = 0> {
  %stored, %stored_ctl = Const name("stored") {dtype = i8, value = dense<[1, 2]> : tensor<2xi8>} : () -> (tensor<*xi8>)
  %out, %out_ctl = Cast(%stored) name("out") {SrcT = i8, DstT = f32} : (tensor<*xi8>) -> (tensor<*xf32>)
}

// -----

// Fake quantization of weights tells a converter their range.
// CHECK-LABEL: producer = 109,
// CHECK: = FakeQuantWithMinMaxArgs(
tfg.graph #tf_type.version<producer = 109, min_consumer = 0> {
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<[0.3, 0.7]> : tensor<2xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = FakeQuantWithMinMaxArgs(%w) name("out") : (tensor<*xf32>) -> (tensor<*xf32>)
}
