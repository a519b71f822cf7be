// RUN: tfg-opt %s --split-input-file -p tfg-simplify-arithmetic | filecheck %s
// RUN: tfg-opt %s --split-input-file -p 'tfg-simplify-arithmetic{fast-math=true}' | filecheck %s

// neutral_operand fires: x * 1 is x.
// CHECK-LABEL: producer = 101,
// CHECK: Identity(%Placeholder) name("out")
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %one, %one_ctl = Const name("one") {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%x, %one) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// neutral_operand declines: the ones give the product more rows than x has.
// CHECK-LABEL: producer = 102,
// CHECK: = Mul({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3>} : () -> (tensor<*xf32>)
  %ones, %ones_ctl = Const name("ones") {dtype = f32, value = dense<1.0> : tensor<2x3xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%x, %ones) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// neutral_operand declines: x - (-0.0) turns -0.0 into 0.0.
// CHECK-LABEL: producer = 103,
// CHECK: = Sub({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %zero, %zero_ctl = Const name("zero") {dtype = f32, value = dense<-0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Sub(%x, %zero) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// neutral_integer fires: x + 0 is x for integers.
// CHECK-LABEL: producer = 104,
// CHECK: Identity(%Placeholder) name("out")
tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = i32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xi32>)
  %zero, %zero_ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = AddV2(%x, %zero) name("out") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
}

// -----

// neutral_integer declines: a float's FloorDiv by 1 rounds it down.
// CHECK-LABEL: producer = 105,
// CHECK: = FloorDiv({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 105, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %one, %one_ctl = Const name("one") {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = FloorDiv(%x, %one) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// involution fires: two negations cancel.
// CHECK-LABEL: producer = 106,
// CHECK: Identity(%Placeholder) name("out")
tfg.graph #tf_type.version<producer = 106, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %inner, %inner_ctl = Neg(%x) name("inner") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = Neg(%inner) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// involution declines: Invert does not undo Neg.
// CHECK-LABEL: producer = 107,
// CHECK: %[[INNER:\w+]], %{{.*}} = Neg(
// CHECK: = Invert({{.*}}%[[INNER]]{{.*}}) name("out")
tfg.graph #tf_type.version<producer = 107, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = i32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xi32>)
  %inner, %inner_ctl = Neg(%x) name("inner") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
  %out, %out_ctl = Invert(%inner) name("out") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
}

// -----

// idempotence fires: the second Relu changes nothing.
// CHECK-LABEL: producer = 108,
// CHECK: = Relu(%Placeholder)
// CHECK-NOT: = Relu(
tfg.graph #tf_type.version<producer = 108, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %inner, %inner_ctl = Relu(%x) name("inner") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = Relu(%inner) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// idempotence declines: Relu6 caps what Relu lets through.
// CHECK-LABEL: producer = 109,
// CHECK: %[[INNER:\w+]], %{{.*}} = Relu(
// CHECK: = Relu6({{.*}}%[[INNER]]{{.*}}) name("out")
tfg.graph #tf_type.version<producer = 109, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %inner, %inner_ctl = Relu(%x) name("inner") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = Relu6(%inner) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// sum_of_one fires: an AddN of one term is that term.
// CHECK-LABEL: producer = 110,
// CHECK: Identity(%Placeholder) name("out")
tfg.graph #tf_type.version<producer = 110, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %out, %out_ctl = AddN(%x) name("out") {N = 1, T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// sum_of_one declines: the same value twice is two terms.
// CHECK-LABEL: producer = 111,
// CHECK: = AddN({{.*}}) name("out")
tfg.graph #tf_type.version<producer = 111, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %out, %out_ctl = AddN(%x, %x) name("out") {N = 2, T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// add_negation fires: -y + x is x - y.
// CHECK-LABEL: producer = 112,
// CHECK: %[[Y:\w+]], %{{.*}} = Placeholder name("y")
// CHECK-NEXT: = Sub(%Placeholder, %[[Y]]) name("out")
tfg.graph #tf_type.version<producer = 112, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %y, %y_ctl = Placeholder name("y") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %negated, %negated_ctl = Neg(%y) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = AddV2(%negated, %x) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// add_negation declines: the negation has another user, so nothing would be saved.
// CHECK-LABEL: producer = 113,
// CHECK: %[[INNER:\w+]], %{{.*}} = Neg(
// CHECK: = AddV2({{.*}}%[[INNER]]{{.*}}) name("out")
tfg.graph #tf_type.version<producer = 113, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %y, %y_ctl = Placeholder name("y") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %negated, %negated_ctl = Neg(%y) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %other, %other_ctl = Abs(%negated) name("other") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = AddV2(%x, %negated) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// subtract_negation fires: x - (-y) is x + y.
// CHECK-LABEL: producer = 114,
// CHECK: %[[Y:\w+]], %{{.*}} = Placeholder name("y")
// CHECK-NEXT: = AddV2(%Placeholder, %[[Y]]) name("out")
tfg.graph #tf_type.version<producer = 114, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %y, %y_ctl = Placeholder name("y") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %negated, %negated_ctl = Neg(%y) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = Sub(%x, %negated) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// subtract_negation declines: -x - y is not a sum of x and y.
// CHECK-LABEL: producer = 115,
// CHECK: %[[INNER:\w+]], %{{.*}} = Neg(
// CHECK: = Sub({{.*}}%[[INNER]]{{.*}}) name("out")
tfg.graph #tf_type.version<producer = 115, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %negated, %negated_ctl = Neg(%x) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %y, %y_ctl = Placeholder name("y") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Sub(%negated, %y) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// negate_the_factor fires: -x * 2 is x * -2.
// CHECK-LABEL: producer = 116,
// CHECK-NOT: = Neg
// CHECK: %[[FACTOR:\w+]], %{{.*}} = Const {{.*}}dense<-2.000000e+00>
// CHECK-NEXT: = Mul(%Placeholder, %[[FACTOR]]) name("out")
tfg.graph #tf_type.version<producer = 116, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %negated, %negated_ctl = Neg(%x) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %two, %two_ctl = Const name("two") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%negated, %two) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// negate_the_factor declines: a factor of several elements is not copied.
// CHECK-LABEL: producer = 117,
// CHECK: %[[INNER:\w+]], %{{.*}} = Neg(
// CHECK: = Mul({{.*}}%[[INNER]]{{.*}}) name("out")
tfg.graph #tf_type.version<producer = 117, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %negated, %negated_ctl = Neg(%x) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %factors, %factors_ctl = Const name("factors") {dtype = f32, value = dense<[2.0, 3.0, 4.0]> : tensor<3xf32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%negated, %factors) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// Several rules in a row, in functions.
!f = tensor<*xf32>
!i = tensor<*xi32>

// CHECK-LABEL: @neutral
// CHECK-NOT: = {{Mul|Neg|AddV2|Const}}
// CHECK: return(%x, %n)
tfg.func @neutral(%x: !f {tfg.name = "x"}, %n: !i {tfg.name = "n"}) -> (!f, !i) {
  %one:2 = Const {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (!f)
  %a:2 = Mul(%one#0, %x) {T = f32} : (!f, !f) -> (!f)
  %b:2 = Neg(%a#0) {T = f32} : (!f) -> (!f)
  %c:2 = Neg(%b#0) {T = f32} : (!f) -> (!f)
  %zero:2 = Const {dtype = i32, value = dense<0> : tensor<i32>} : () -> (!i)
  %d:2 = AddV2(%n, %zero#0) {T = i32} : (!i, !i) -> (!i)
  return(%c#0, %d#0) : !f, !i
}

// CHECK-LABEL: @may_broadcast
// CHECK: = Mul(%x
tfg.func @may_broadcast(%x: !f {tfg.name = "x"}) -> (!f) {
  %ones:2 = Const {dtype = f32, value = dense<1.0> : tensor<3xf32>} : () -> (!f)
  %a:2 = Mul(%x, %ones#0) {T = f32} : (!f, !f) -> (!f)
  return(%a#0) : !f
}

// CHECK-LABEL: @negations
// CHECK: Const {{.*}}dense<-2.000000e+00>
// CHECK: %[[P:.*]], %{{.*}} = Mul(%x,
// CHECK: Sub(%x, %[[P]])
tfg.func @negations(%x: !f {tfg.name = "x"}) -> (!f) {
  %two:2 = Const {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (!f)
  %n:2 = Neg(%x) {T = f32} : (!f) -> (!f)
  %p:2 = Mul(%n#0, %two#0) {T = f32} : (!f, !f) -> (!f)
  %m:2 = Neg(%p#0) {T = f32} : (!f) -> (!f)
  %s:2 = AddV2(%m#0, %x) {T = f32} : (!f, !f) -> (!f)
  return(%s#0) : !f
}

// -----

// negate_the_factor declines: LiteRT knows Keras's GELU by the Neg before its Erfc.
// CHECK-LABEL: producer = 901,
// CHECK: = Neg(
// CHECK: = Erfc(
tfg.graph #tf_type.version<producer = 901, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3>} : () -> (tensor<*xf32>)
  %negated, %negated_ctl = Neg(%x) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %root, %root_ctl = Const name("root") {dtype = f32, value = dense<0.70710678> : tensor<f32>} : () -> (tensor<*xf32>)
  %scaled, %scaled_ctl = Mul(%negated, %root) name("scaled") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = Erfc(%scaled) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}
