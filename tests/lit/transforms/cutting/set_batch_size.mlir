// RUN: tfg-opt %s --split-input-file --check -p 'tfg-set-batch-size' | filecheck %s
// RUN: tfg-opt %s --split-input-file -p 'tfg-set-batch-size' 2>&1 >/dev/null | filecheck %s --check-prefix=SAID
// RUN: tfg-opt %s --split-input-file --check -p 'tfg-set-batch-size{size=5}' | filecheck %s --check-prefix=FIVE

// The input and the Reshape change together, and the stated shapes go.
// CHECK-LABEL: producer = 101,
// CHECK: shape = #tf_type.shape<-1x2x3>
// CHECK: dense<[-1, 6]>
// CHECK-NOT: _output_shapes
// FIVE-LABEL: producer = 101,
// FIVE: shape = #tf_type.shape<5x2x3>
// FIVE: dense<[5, 6]>
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<4x2x3>} : () -> (!f)
  %shape, %shape_ctl = Const name("shape") {dtype = i32, value = dense<[4, -1]> : tensor<2xi32>} : () -> (!i)
  %out, %out_ctl = Reshape(%x, %shape) name("out") {T = f32, _output_shapes = [#tf_type.shape<4x6>]} : (!f, !i) -> (!f)
}

// -----

// The batch is followed into a merged axis and out again, though another size equals it.
// CHECK-LABEL: producer = 102,
// CHECK: dense<[-1, 3]>
// CHECK: dense<[4, -1, 3]>
// FIVE-LABEL: producer = 102,
// FIVE: dense<[20, 3]>
// FIVE: dense<[4, 5, 3]>
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<4x4x3>} : () -> (!f)
  %order, %order_ctl = Const name("order") {dtype = i32, value = dense<[1, 0, 2]> : tensor<3xi32>} : () -> (!i)
  %steps, %steps_ctl = Transpose(%x, %order) name("steps") {T = f32} : (!f, !i) -> (!f)
  %flat, %flat_ctl = Const name("flat") {dtype = i32, value = dense<[16, 3]> : tensor<2xi32>} : () -> (!i)
  %rows, %rows_ctl = Reshape(%steps, %flat) name("rows") {T = f32} : (!f, !i) -> (!f)
  %shape, %shape_ctl = Const name("shape") {dtype = i32, value = dense<[4, 4, 3]> : tensor<3xi32>} : () -> (!i)
  %out, %out_ctl = Reshape(%rows, %shape) name("out") {T = f32} : (!f, !i) -> (!f)
}

// -----

// Beside another unknown size, the batch size is measured.
// CHECK-LABEL: producer = 103,
// CHECK: = Shape(
// CHECK: = SelectV2(
// FIVE-LABEL: producer = 103,
// FIVE: dense<[5, -1]>
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x?x3>} : () -> (!f)
  %shape, %shape_ctl = Const name("shape") {dtype = i32, value = dense<[1, -1]> : tensor<2xi32>} : () -> (!i)
  %out, %out_ctl = Reshape(%x, %shape) name("out") {T = f32} : (!f, !i) -> (!f)
}

// -----

// A function takes any size, since it may have other callers.
// FIVE-LABEL: producer = 104,
// FIVE: dense<[-1, 6]>
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<4x2x3>} : () -> (!f)
  %out, %out_ctl = PartitionedCall(%x) name("out") {Tin = [f32], Tout = [f32], f = #tf_type.func<@flatten, {}>} : (!f) -> (!f)
}
tfg.func @flatten(%a: !f {tfg.name = "a"}) -> (!f {tfg.name = "result0"}) {
  %shape, %shape_ctl = Const name("shape") {dtype = i32, value = dense<[4, 6]> : tensor<2xi32>} : () -> (!i)
  %rows, %rows_ctl = Reshape(%a, %shape) name("rows") {T = f32} : (!f, !i) -> (!f)
  return(%rows) : !f
}

// -----

// A size that only equals the batch size stays.
// CHECK-LABEL: producer = 105,
// CHECK: dense<[4, 1]>
// FIVE-LABEL: producer = 105,
// FIVE: dense<[4, 1]>
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 105, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<4x4>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>} : () -> (!f)
  %shape, %shape_ctl = Const name("shape") {dtype = i32, value = dense<[4, 1]> : tensor<2xi32>} : () -> (!i)
  %column, %column_ctl = Reshape(%w, %shape) name("column") {T = f32} : (!f, !i) -> (!f)
  %out, %out_ctl = MatMul(%x, %column) name("out") {T = f32} : (!f, !f) -> (!f)
}

// -----

// A Reshape that cuts through the batch stays.
// CHECK-LABEL: producer = 106,
// CHECK: dense<[2, 2, 6]>
// SAID: warning: node 'out' (Reshape): it may still need the old batch size: no single axis
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 106, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<4x6>} : () -> (!f)
  %shape, %shape_ctl = Const name("shape") {dtype = i32, value = dense<[2, 2, 6]> : tensor<3xi32>} : () -> (!i)
  %out, %out_ctl = Reshape(%x, %shape) name("out") {T = f32} : (!f, !i) -> (!f)
}

// -----

// A Reshape that drops a batch of 1 stays if what follows is meant for one example.
// CHECK-LABEL: producer = 107,
// CHECK: dense<[2, 3]>
// SAID: warning: node 'image' (Reshape): {{.*}}may expect a single example
!f = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 107, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x2x3>} : () -> (!f)
  %shape, %shape_ctl = Const name("shape") {dtype = i32, value = dense<[2, 3]> : tensor<2xi32>} : () -> (!i)
  %image, %image_ctl = Reshape(%x, %shape) name("image") {T = f32} : (!f, !i) -> (!f)
  %axis, %axis_ctl = Const name("axis") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (!i)
  %out, %out_ctl = Sum(%image, %axis) name("out") {T = f32} : (!f, !i) -> (!f)
}

// -----

// A warning names a constant with a row for each example.
// SAID: warning: node 'out' (AddV2): it may still need the old batch size: sizes [2, batch] differ
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 108, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x1>} : () -> (!f)
  %rows, %rows_ctl = Const name("rows") {dtype = f32, value = dense<[[1.0], [2.0]]> : tensor<2x1xf32>} : () -> (!f)
  %out, %out_ctl = AddV2(%x, %rows) name("out") {T = f32} : (!f, !f) -> (!f)
}

// -----

// Nothing changes if the inputs disagree.
// CHECK-LABEL: producer = 109,
// CHECK: shape<2x1>
// SAID: the inputs differ in their first dimension: 'x' has 2, 'y' has 1; see the option inputs
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 109, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x1>} : () -> (!f)
  %y, %y_ctl = Placeholder name("y") {dtype = f32, shape = #tf_type.shape<1x3>} : () -> (!f)
  %out, %out_ctl = MatMul(%x, %y) name("out") {T = f32} : (!f, !f) -> (!f)
}
