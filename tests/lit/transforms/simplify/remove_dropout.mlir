// RUN: tfg-opt %s --split-input-file --fetches out -p tfg-remove-dropout | filecheck %s

// TensorFlow 2 selects where the number is at least the rate.
// CHECK-LABEL: producer = 101,
// CHECK-NEXT: = Placeholder
// CHECK-NEXT: = Identity(%Placeholder) name("out")
// CHECK-NEXT: }
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<-1x3>} : () -> (tensor<*xf32>)
  %shape, %shape_ctl = Shape(%x) name("shape") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
  %u, %u_ctl = RandomUniform(%shape) name("u") {T = i32, dtype = f32} : (tensor<*xi32>) -> (tensor<*xf32>)
  %rate, %rate_ctl = Const name("rate") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %keep, %keep_ctl = GreaterEqual(%u, %rate) name("keep") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xi1>)
  %zero, %zero_ctl = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = SelectV2(%keep, %x, %zero) name("out") {T = f32} : (tensor<*xi1>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// TensorFlow 1 rounds the sum with keep_prob down. Here the rank is unknown.
// CHECK-LABEL: producer = 102,
// CHECK-NEXT: = Placeholder
// CHECK-NEXT: = Identity(%Placeholder) name("out")
// CHECK-NEXT: }
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
  %shape, %shape_ctl = Shape(%x) name("shape") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
  %u, %u_ctl = RandomUniform(%shape) name("u") {T = i32, dtype = f32} : (tensor<*xi32>) -> (tensor<*xf32>)
  %one, %one_ctl = Const name("one") {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %zero, %zero_ctl = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %scaled, %scaled_ctl = Mul(%u, %one) name("scaled") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %shifted, %shifted_ctl = Add(%scaled, %zero) name("shifted") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %sum, %sum_ctl = Add(%one, %shifted) name("sum") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %mask, %mask_ctl = Floor(%sum) name("mask") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%x, %mask) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// A stateless draw with a noise shape, whose comparison is cast.
// CHECK-LABEL: producer = 103,
// CHECK-NEXT: = Placeholder
// CHECK-NEXT: = Identity(%Placeholder) name("out")
// CHECK-NEXT: }
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %shape, %shape_ctl = Const name("shape") {dtype = i32, value = dense<[2, 1]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %seed, %seed_ctl = Const name("seed") {dtype = i32, value = dense<[4, 5]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %u, %u_ctl = StatelessRandomUniform(%shape, %seed) name("u") {T = i32, Tseed = i32, dtype = f32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xf32>)
  %rate, %rate_ctl = Const name("rate") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %keep, %keep_ctl = GreaterEqual(%u, %rate) name("keep") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xi1>)
  %mask, %mask_ctl = Cast(%keep) name("mask") {SrcT = i1, DstT = f32} : (tensor<*xi1>) -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%x, %mask) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// What waited for the draw still waits for what the draw did.
// CHECK-LABEL: producer = 104,
// CHECK-NOT: RandomUniform
// CHECK: %[[DONE:\w+]] = NoOp [{{.*}}] name("u")
// CHECK: = Identity(%Placeholder) [{{.*}}%[[DONE]]{{.*}}] name("out")
tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<-1x3>} : () -> (tensor<*xf32>)
  %shape, %shape_ctl = Shape(%x) name("shape") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
  %u, %u_ctl = RandomUniform(%shape) name("u") {T = i32, dtype = f32} : (tensor<*xi32>) -> (tensor<*xf32>)
  %rate, %rate_ctl = Const name("rate") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %keep, %keep_ctl = GreaterEqual(%u, %rate) name("keep") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xi1>)
  %zero, %zero_ctl = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = SelectV2(%keep, %x, %zero) [%u_ctl] name("out") {T = f32} : (tensor<*xi1>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// A rate above 0 drops some elements.
// CHECK-LABEL: producer = 105,
// CHECK: = RandomUniform(
// CHECK-NOT: Fill
tfg.graph #tf_type.version<producer = 105, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<-1x3>} : () -> (tensor<*xf32>)
  %shape, %shape_ctl = Shape(%x) name("shape") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
  %u, %u_ctl = RandomUniform(%shape) name("u") {T = i32, dtype = f32} : (tensor<*xi32>) -> (tensor<*xf32>)
  %rate, %rate_ctl = Const name("rate") {dtype = f32, value = dense<0.001> : tensor<f32>} : () -> (tensor<*xf32>)
  %keep, %keep_ctl = GreaterEqual(%u, %rate) name("keep") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xi1>)
  %zero, %zero_ctl = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = SelectV2(%keep, %x, %zero) name("out") {T = f32} : (tensor<*xi1>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// A rate that is fed may be anything.
// CHECK-LABEL: producer = 106,
// CHECK: = RandomUniform(
// CHECK-NOT: Fill
tfg.graph #tf_type.version<producer = 106, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<-1x3>} : () -> (tensor<*xf32>)
  %shape, %shape_ctl = Shape(%x) name("shape") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
  %u, %u_ctl = RandomUniform(%shape) name("u") {T = i32, dtype = f32} : (tensor<*xi32>) -> (tensor<*xf32>)
  %rate, %rate_ctl = Placeholder name("rate") {dtype = f32, shape = #tf_type.shape<>} : () -> (tensor<*xf32>)
  %keep, %keep_ctl = GreaterEqual(%u, %rate) name("keep") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xi1>)
  %zero, %zero_ctl = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = SelectV2(%keep, %x, %zero) name("out") {T = f32} : (tensor<*xi1>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// The number 0 can be drawn, and is not greater than the rate.
// CHECK-LABEL: producer = 107,
// CHECK: = RandomUniform(
// CHECK-NOT: Fill
tfg.graph #tf_type.version<producer = 107, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<-1x3>} : () -> (tensor<*xf32>)
  %shape, %shape_ctl = Shape(%x) name("shape") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
  %u, %u_ctl = RandomUniform(%shape) name("u") {T = i32, dtype = f32} : (tensor<*xi32>) -> (tensor<*xf32>)
  %rate, %rate_ctl = Const name("rate") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %keep, %keep_ctl = Greater(%u, %rate) name("keep") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xi1>)
  %zero, %zero_ctl = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = SelectV2(%keep, %x, %zero) name("out") {T = f32} : (tensor<*xi1>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// The random numbers have another user.
// CHECK-LABEL: producer = 108,
// CHECK: = RandomUniform(
// CHECK-NOT: Fill
tfg.graph #tf_type.version<producer = 108, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<-1x3>} : () -> (tensor<*xf32>)
  %shape, %shape_ctl = Shape(%x) name("shape") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
  %u, %u_ctl = RandomUniform(%shape) name("u") {T = i32, dtype = f32} : (tensor<*xi32>) -> (tensor<*xf32>)
  %rate, %rate_ctl = Const name("rate") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %keep, %keep_ctl = GreaterEqual(%u, %rate) name("keep") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xi1>)
  %zero, %zero_ctl = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = SelectV2(%keep, %x, %zero) name("out") {T = f32} : (tensor<*xi1>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %other, %other_ctl = Neg(%u) name("other") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// keep_everything fires: the mask is all ones.
// CHECK-LABEL: producer = 109,
// CHECK-NEXT: = Placeholder
// CHECK-NEXT: = Identity(%Placeholder) name("out")
// CHECK-NEXT: }
tfg.graph #tf_type.version<producer = 109, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<-1x3>} : () -> (tensor<*xf32>)
  %shape, %shape_ctl = Shape(%x) name("shape") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
  %one, %one_ctl = Const name("one") {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %mask, %mask_ctl = Fill(%shape, %one) name("mask") {T = f32, index_type = i32} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%x, %mask) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// keep_everything declines: the mask is larger than the input.
// CHECK-LABEL: producer = 110,
// CHECK: = Mul({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 110, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3>} : () -> (tensor<*xf32>)
  %shape, %shape_ctl = Const name("shape") {dtype = i32, value = dense<[2, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %one, %one_ctl = Const name("one") {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %mask, %mask_ctl = Fill(%shape, %one) name("mask") {T = f32, index_type = i32} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%x, %mask) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// select_the_first fires: the condition is true throughout.
// CHECK-LABEL: producer = 111,
// CHECK-NEXT: = Placeholder
// CHECK-NEXT: = Identity(%Placeholder) name("out")
// CHECK-NEXT: }
tfg.graph #tf_type.version<producer = 111, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3>} : () -> (tensor<*xf32>)
  %all, %all_ctl = Const name("all") {dtype = i1, value = dense<true> : tensor<3xi1>} : () -> (tensor<*xi1>)
  %zero, %zero_ctl = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = SelectV2(%all, %x, %zero) name("out") {T = f32} : (tensor<*xi1>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// select_the_first declines: the condition is larger than the input.
// CHECK-LABEL: producer = 112,
// CHECK: = SelectV2({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 112, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3>} : () -> (tensor<*xf32>)
  %all, %all_ctl = Const name("all") {dtype = i1, value = dense<true> : tensor<2x3xi1>} : () -> (tensor<*xi1>)
  %zero, %zero_ctl = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = SelectV2(%all, %x, %zero) name("out") {T = f32} : (tensor<*xi1>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}
