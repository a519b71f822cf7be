// RUN: tfg-opt %s --split-input-file -p 'tfg-simplify-arithmetic{fast-math=true}' | filecheck %s
// RUN: tfg-opt %s --split-input-file -p tfg-simplify-arithmetic | filecheck %s --check-prefix=EXACT

// add_zero fires: x + 0.0 is x, but for the sign of a zero.
// CHECK-LABEL: producer = 101,
// CHECK: Identity(%Placeholder) name("out")
// EXACT-LABEL: producer = 101,
// EXACT: = AddV2({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %zero, %zero_ctl = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = AddV2(%x, %zero) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// add_zero declines: the zeros give the sum more rows than x has.
// CHECK-LABEL: producer = 102,
// CHECK: = AddV2({{.*}}) name("out")
// EXACT-LABEL: producer = 102,
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3>} : () -> (tensor<*xf32>)
  %zeros, %zeros_ctl = Const name("zeros") {dtype = f32, value = dense<0.0> : tensor<2x3xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = AddV2(%x, %zeros) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// multiply_by_zero fires: x * 0 is zeros, unless x is NaN or infinite.
// CHECK-LABEL: producer = 103,
// CHECK: = ZerosLike(%Placeholder) name("out")
// EXACT-LABEL: producer = 103,
// EXACT: = Mul({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %zero, %zero_ctl = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%x, %zero) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// multiply_by_zero declines: the product has the shape of the zeros, not that of x.
// CHECK-LABEL: producer = 104,
// CHECK: = Mul({{.*}}) name("out")
// EXACT-LABEL: producer = 104,
tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3>} : () -> (tensor<*xf32>)
  %zeros, %zeros_ctl = Const name("zeros") {dtype = f32, value = dense<0.0> : tensor<2x3xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%x, %zeros) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// double_reciprocal fires: 1 / (1 / x) is x within rounding.
// CHECK-LABEL: producer = 105,
// CHECK: Identity(%Placeholder) name("out")
// EXACT-LABEL: producer = 105,
// EXACT: = Reciprocal({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 105, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %inner, %inner_ctl = Reciprocal(%x) name("inner") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = Reciprocal(%inner) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// double_reciprocal declines: the inner op is not a Reciprocal.
// CHECK-LABEL: producer = 106,
// CHECK: %[[INNER:\w+]], %{{.*}} = Neg(
// CHECK: = Reciprocal({{.*}}%[[INNER]]{{.*}}) name("out")
// EXACT-LABEL: producer = 106,
tfg.graph #tf_type.version<producer = 106, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %inner, %inner_ctl = Neg(%x) name("inner") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = Reciprocal(%inner) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// gather_constants fires: (x * 2) * 3 is x * 6.
// CHECK-LABEL: producer = 107,
// CHECK: %[[SIX:\w+]], %{{.*}} = Const {{.*}}dense<6.000000e+00>
// CHECK-NEXT: = Mul(%Placeholder, %[[SIX]]) name("out")
// EXACT-LABEL: producer = 107,
// EXACT-COUNT-2: = Mul(
tfg.graph #tf_type.version<producer = 107, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %two, %two_ctl = Const name("two") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %inner, %inner_ctl = Mul(%x, %two) name("inner") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %three, %three_ctl = Const name("three") {dtype = f32, value = dense<3.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%inner, %three) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// gather_constants declines: a row and a column would grow into a matrix.
// CHECK-LABEL: producer = 108,
// CHECK: %[[INNER:\w+]], %{{.*}} = Mul(
// CHECK: = Mul({{.*}}%[[INNER]]{{.*}}) name("out")
// EXACT-LABEL: producer = 108,
tfg.graph #tf_type.version<producer = 108, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %row, %row_ctl = Const name("row") {dtype = f32, value = dense<[2.0, 3.0, 4.0]> : tensor<3xf32>} : () -> (tensor<*xf32>)
  %inner, %inner_ctl = Mul(%x, %row) name("inner") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %column, %column_ctl = Const name("column") {dtype = f32, value = dense<[[5.0], [6.0]]> : tensor<2x1xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%inner, %column) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

!f = tensor<*xf32>

// -0.0 + 0.0 is 0.0, and NaN * 0 is NaN.
// EXACT-LABEL: @zeros
// EXACT: = AddV2
// EXACT: = Mul
// CHECK-LABEL: @zeros
// CHECK: = ZerosLike(%x)
tfg.func @zeros(%x: !f {tfg.name = "x"}) -> (!f) {
  %zero:2 = Const {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (!f)
  %a:2 = AddV2(%x, %zero#0) {T = f32} : (!f, !f) -> (!f)
  %b:2 = Mul(%a#0, %zero#0) {T = f32} : (!f, !f) -> (!f)
  return(%b#0) : !f
}

// -----

// zero_bias fires: the bias is all zeros.
// CHECK-LABEL: producer = 901,
// CHECK: = Identity(%Placeholder) name("out")
tfg.graph #tf_type.version<producer = 901, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %bias, %bias_ctl = Const name("bias") {dtype = f32, value = dense<0.0> : tensor<3xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = BiasAdd(%x, %bias) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// zero_bias declines: one channel has a bias.
// CHECK-LABEL: producer = 902,
// CHECK: = BiasAdd(
tfg.graph #tf_type.version<producer = 902, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %bias, %bias_ctl = Const name("bias") {dtype = f32, value = dense<[0.0, 1.0, 0.0]> : tensor<3xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = BiasAdd(%x, %bias) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}
