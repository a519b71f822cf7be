// RUN: tfg-opt %s --split-input-file -p tfg-simplify-chains | filecheck %s

// reshape_twice fires: only the last shape matters.
// CHECK-LABEL: producer = 101,
// CHECK-NOT: name("inner")
// CHECK: = Reshape(%Placeholder, %{{.*}}) name("out")
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %flat, %flat_ctl = Const name("flat") {dtype = i32, value = dense<6> : tensor<1xi32>} : () -> (tensor<*xi32>)
  %inner, %inner_ctl = Reshape(%x, %flat) name("inner") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  %shape, %shape_ctl = Const name("shape") {dtype = i32, value = dense<[3, 2]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = Reshape(%inner, %shape) name("out") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// reshape_twice declines: beside a 0, the -1 is 2 after the first Reshape, and would be 6 without it.
// CHECK-LABEL: producer = 131,
// CHECK: %[[INNER:\w+]], %{{.*}} = Reshape({{.*}}) name("inner")
// CHECK: = Reshape(%[[INNER]], {{.*}}) name("out")
tfg.graph #tf_type.version<producer = 131, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<0x6>} : () -> (tensor<*xf32>)
  %half, %half_ctl = Const name("half") {dtype = i32, value = dense<[0, 2]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %inner, %inner_ctl = Reshape(%x, %half) name("inner") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  %shape, %shape_ctl = Const name("shape") {dtype = i32, value = dense<[-1, 0]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = Reshape(%inner, %shape) name("out") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// reshape_once fires: an axis of size 1 changes nothing for a Reshape.
// CHECK-LABEL: producer = 132,
// CHECK-NOT: name("inner")
// CHECK: = Reshape(%Placeholder, %{{.*}}) name("out")
tfg.graph #tf_type.version<producer = 132, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x1x3>} : () -> (tensor<*xf32>)
  %inner, %inner_ctl = Squeeze(%x) name("inner") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %shape, %shape_ctl = Const name("shape") {dtype = i32, value = dense<[3, 2]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = Reshape(%inner, %shape) name("out") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// reshape_once declines: a Transpose moves elements.
// CHECK-LABEL: producer = 102,
// CHECK: %[[INNER:\w+]], %{{.*}} = Transpose(
// CHECK: = Reshape({{.*}}%[[INNER]]{{.*}}) name("out")
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %swap, %swap_ctl = Const name("swap") {dtype = i32, value = dense<[1, 0]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %inner, %inner_ctl = Transpose(%x, %swap) name("inner") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  %shape, %shape_ctl = Const name("shape") {dtype = i32, value = dense<6> : tensor<1xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = Reshape(%inner, %shape) name("out") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// same_shape fires: x has that shape already.
// CHECK-LABEL: producer = 103,
// CHECK: Identity(%Placeholder) name("out")
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %shape, %shape_ctl = Const name("shape") {dtype = i32, value = dense<[-1, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = Reshape(%x, %shape) name("out") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// same_shape declines: the sizes are swapped.
// CHECK-LABEL: producer = 104,
// CHECK: = Reshape({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %shape, %shape_ctl = Const name("shape") {dtype = i32, value = dense<[3, 2]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = Reshape(%x, %shape) name("out") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// back_to_the_same_shape fires: Squeeze takes away the axis that ExpandDims added.
// CHECK-LABEL: producer = 105,
// CHECK: Identity(%Placeholder) name("out")
tfg.graph #tf_type.version<producer = 105, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %axis, %axis_ctl = Const name("axis") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
  %inner, %inner_ctl = ExpandDims(%x, %axis) name("inner") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  %out, %out_ctl = Squeeze(%inner) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// back_to_the_same_shape declines: Squeeze also takes away an axis of x.
// CHECK-LABEL: producer = 106,
// CHECK: %[[INNER:\w+]], %{{.*}} = ExpandDims(
// CHECK: = Squeeze({{.*}}%[[INNER]]{{.*}}) name("out")
tfg.graph #tf_type.version<producer = 106, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x3>} : () -> (tensor<*xf32>)
  %axis, %axis_ctl = Const name("axis") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
  %inner, %inner_ctl = ExpandDims(%x, %axis) name("inner") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  %out, %out_ctl = Squeeze(%inner) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// no_padding fires: all margins are 0.
// CHECK-LABEL: producer = 107,
// CHECK: Identity(%Placeholder) name("out")
tfg.graph #tf_type.version<producer = 107, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %margins, %margins_ctl = Const name("margins") {dtype = i32, value = dense<0> : tensor<2x2xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = Pad(%x, %margins) name("out") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// no_padding declines: one margin is not 0.
// CHECK-LABEL: producer = 108,
// CHECK: = Pad({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 108, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %margins, %margins_ctl = Const name("margins") {dtype = i32, value = dense<[[0, 0], [0, 1]]> : tensor<2x2xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = Pad(%x, %margins) name("out") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// transpose_in_place fires: each axis stays where it is.
// CHECK-LABEL: producer = 109,
// CHECK: Identity(%Placeholder) name("out")
tfg.graph #tf_type.version<producer = 109, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %order, %order_ctl = Const name("order") {dtype = i32, value = dense<[0, 1]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = Transpose(%x, %order) name("out") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// transpose_in_place declines: a square matrix keeps its shape, but not its elements.
// CHECK-LABEL: producer = 110,
// CHECK: = Transpose({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 110, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3x3>} : () -> (tensor<*xf32>)
  %order, %order_ctl = Const name("order") {dtype = i32, value = dense<[1, 0]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = Transpose(%x, %order) name("out") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// transpose_once fires: the permutations are composed, in the right order.
// CHECK-LABEL: producer = 111,
// CHECK: %[[ORDER:\w+]], %{{.*}} = Const {{.*}}dense<[1, 2, 0]>
// CHECK-NEXT: = Transpose(%Placeholder, %[[ORDER]]) name("out")
tfg.graph #tf_type.version<producer = 111, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3x4>} : () -> (tensor<*xf32>)
  %first, %first_ctl = Const name("first") {dtype = i32, value = dense<[1, 0, 2]> : tensor<3xi32>} : () -> (tensor<*xi32>)
  %inner, %inner_ctl = Transpose(%x, %first) name("inner") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  %second, %second_ctl = Const name("second") {dtype = i32, value = dense<[0, 2, 1]> : tensor<3xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = Transpose(%inner, %second) name("out") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// transpose_once declines: the first permutation is computed.
// CHECK-LABEL: producer = 112,
// CHECK: %[[INNER:\w+]], %{{.*}} = Transpose(
// CHECK: = Transpose({{.*}}%[[INNER]]{{.*}}) name("out")
tfg.graph #tf_type.version<producer = 112, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %axes, %axes_ctl = Const name("axes") {dtype = i32, value = dense<[0, 1]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %axis, %axis_ctl = Const name("axis") {dtype = i32, value = dense<0> : tensor<1xi32>} : () -> (tensor<*xi32>)
  %first, %first_ctl = ReverseV2(%axes, %axis) name("first") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
  %inner, %inner_ctl = Transpose(%x, %first) name("inner") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  %second, %second_ctl = Const name("second") {dtype = i32, value = dense<[1, 0]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = Transpose(%inner, %second) name("out") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// cast_to_itself fires: x has that type already.
// CHECK-LABEL: producer = 113,
// CHECK: Identity(%Placeholder) name("out")
tfg.graph #tf_type.version<producer = 113, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Cast(%x) name("out") {DstT = f32, SrcT = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// cast_to_itself declines: the type has the same width, but is another.
// CHECK-LABEL: producer = 114,
// CHECK: = Cast({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 114, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Cast(%x) name("out") {DstT = i32, SrcT = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
}

// -----

// cast_once fires: int32 holds every int8.
// CHECK-LABEL: producer = 115,
// CHECK-NOT: name("inner")
// CHECK: = Cast(%Placeholder) name("out") {DstT = f32, SrcT = i8
tfg.graph #tf_type.version<producer = 115, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = i8, shape = #tf_type.shape<2x3>} : () -> (tensor<*xi8>)
  %inner, %inner_ctl = Cast(%x) name("inner") {DstT = i32, SrcT = i8} : (tensor<*xi8>) -> (tensor<*xi32>)
  %out, %out_ctl = Cast(%inner) name("out") {DstT = f32, SrcT = i32} : (tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// cast_once declines: the first cast rounds.
// CHECK-LABEL: producer = 116,
// CHECK: %[[INNER:\w+]], %{{.*}} = Cast(
// CHECK: = Cast({{.*}}%[[INNER]]{{.*}}) name("out")
tfg.graph #tf_type.version<producer = 116, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %inner, %inner_ctl = Cast(%x) name("inner") {DstT = f16, SrcT = f32} : (tensor<*xf32>) -> (tensor<*xf16>)
  %out, %out_ctl = Cast(%inner) name("out") {DstT = f32, SrcT = f16} : (tensor<*xf16>) -> (tensor<*xf32>)
}

// -----

// split_in_one fires: the only part is the whole.
// CHECK-LABEL: producer = 117,
// CHECK: Identity(%Placeholder) name("out")
tfg.graph #tf_type.version<producer = 117, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %axis, %axis_ctl = Const name("axis") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = Split(%axis, %x) name("out") {T = f32, num_split = 1} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// split_in_one declines: there are two parts.
// CHECK-LABEL: producer = 118,
// CHECK: = Split({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 118, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %axis, %axis_ctl = Const name("axis") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
  %out:2, %out_ctl = Split(%axis, %x) name("out") {T = f32, num_split = 2} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
}

// -----

// Longer chains, in functions.
!f = tensor<*xf32>
!i = tensor<*xi32>

// CHECK-LABEL: @reshapes
// CHECK-NOT: Squeeze
// CHECK: Reshape(%x, %{{.*}}) name("last")
tfg.func @reshapes(%x: !f {tfg.name = "x"}, %s: !i {tfg.name = "s"}) -> (!f) {
  %a:2 = Squeeze(%x) {T = f32} : (!f) -> (!f)
  %b:2 = Reshape(%a#0, %s) {T = f32} : (!f, !i) -> (!f)
  %rows:2 = Const {dtype = i32, value = dense<[-1, 2]> : tensor<2xi32>} : () -> (!i)
  %c:2 = Reshape(%b#0, %rows#0) name("last") {T = f32} : (!f, !i) -> (!f)
  return(%c#0) : !f
}

// Two rotations are one rotation, and three are none.
// CHECK-LABEL: @transposes
// CHECK: dense<[2, 0, 1]>
// CHECK-NEXT: %[[TWICE:.*]], %{{.*}} = Transpose(%x,
// CHECK-NEXT: return(%[[TWICE]], %x)
tfg.func @transposes(%x: !f {tfg.name = "x"}) -> (!f, !f) {
  %p:2 = Const {dtype = i32, value = dense<[1, 2, 0]> : tensor<3xi32>} : () -> (!i)
  %a:2 = Transpose(%x, %p#0) {T = f32} : (!f, !i) -> (!f)
  %b:2 = Transpose(%a#0, %p#0) {T = f32} : (!f, !i) -> (!f)
  %c:2 = Transpose(%b#0, %p#0) {T = f32} : (!f, !i) -> (!f)
  return(%b#0, %c#0) : !f, !f
}

// Only the trip through the wider type is harmless.
// CHECK-LABEL: @casts
// CHECK: Cast(%x) {DstT = f16
// CHECK-NEXT: Cast({{.*}}SrcT = f16
// CHECK-NEXT: return
tfg.func @casts(%x: !f {tfg.name = "x"}) -> (!f) {
  %a:2 = Cast(%x) {SrcT = f32, DstT = f64} : (!f) -> (tensor<*xf64>)
  %b:2 = Cast(%a#0) {SrcT = f64, DstT = f32} : (tensor<*xf64>) -> (!f)
  %c:2 = Cast(%b#0) {SrcT = f32, DstT = f16} : (!f) -> (tensor<*xf16>)
  %d:2 = Cast(%c#0) {SrcT = f16, DstT = f32} : (tensor<*xf16>) -> (!f)
  return(%d#0) : !f
}

// `_output_shapes` is no proof.
// CHECK-LABEL: @stale
// CHECK: = Reshape
tfg.func @stale(%x: !f {tfg.name = "x"}) -> (!f) {
  %s:2 = Const {dtype = i32, value = dense<6> : tensor<1xi32>} : () -> (!i)
  %a:2 = Exp(%x) {T = f32, _output_shapes = [#tf_type.shape<6>]} : (!f) -> (!f)
  %b:2 = Reshape(%a#0, %s#0) {T = f32} : (!f, !i) -> (!f)
  return(%b#0) : !f
}
