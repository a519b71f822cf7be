// RUN: tfg-opt %s --split-input-file -p tfg-cse | filecheck %s

// Equal nodes merge transitively, in any order, and an absent attribute equals its default.
// CHECK-LABEL: producer = 1,
// CHECK: %[[M:.*]], %{{.*}} = MatMul
// CHECK-NOT: MatMul(
// CHECK: Sub(%[[M]], %[[M]]) name("out")
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
  %m1, %c0 = MatMul(%a, %a) name("m1") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %m2, %c1 = MatMul(%b, %b) name("m2") {T = f32, transpose_a = false} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %a, %c2 = Const name("a") {dtype = f32, value = dense<1.0> : tensor<1x2xf32>} : () -> (tensor<*xf32>)
  %b, %c3 = Const name("b") {dtype = f32, value = dense<[[1.0, 1.0]]> : tensor<1x2xf32>} : () -> (tensor<*xf32>)
  %o, %c4 = Sub(%m1, %m2) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// A fetched duplicate gives its name to the survivor. Two fetched nodes both stay, and so does a fed one.
// CHECK-LABEL: producer = 2,
// CHECK-NEXT: name("fetched")
// CHECK-NEXT: name("also_fetched")
// CHECK-NEXT: name("fed")
// CHECK-NEXT: NoOp name("follower") {_class = ["loc:@fetched"]}
module attributes {tfg.interface = [{feeds = ["fed"], fetches = ["fetched", "also_fetched"]}]} {
  tfg.graph #tf_type.version<producer = 2, min_consumer = 0> {
    %a, %c0 = Const name("plain") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %b, %c1 = Const name("fetched") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %c, %c2 = Const name("also_fetched") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %d, %c3 = Const name("fed") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %c4 = NoOp name("follower") {_class = ["loc:@plain"]}
  }
}

// -----

// Nothing here may merge.
// CHECK-LABEL: producer = 3,
// CHECK-COUNT-2: = Placeholder
// CHECK-COUNT-2: = Const
// CHECK-COUNT-3: = Neg
// CHECK-COUNT-2: = RandomUniform
// CHECK-COUNT-2: = Custom
// CHECK-COUNT-2: = Maximum
// CHECK-COUNT-2: = Square
// CHECK-COUNT-2: = noisy
// CHECK-COUNT-2: = Abs
module attributes {tfg.interface = [{fetches = ["p1"]}]} {
  tfg.graph #tf_type.version<producer = 3, min_consumer = 0> {
    %p1, %c0 = Placeholder name("p1") {dtype = f32} : () -> (tensor<*xf32>)
    %p2, %c1 = Placeholder name("p2") {dtype = f32} : () -> (tensor<*xf32>)
    %z1, %c2 = Const {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %z2, %c3 = Const {dtype = f32, value = dense<-0.0> : tensor<f32>} : () -> (tensor<*xf32>)
    %n1, %c4 = Neg(%p1) {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %n2, %c5 = Neg(%p1) device("/gpu:0") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %n3, %c6 = Neg(%p1) [%c1] {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %s, %c7 = Shape(%p1) {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
    %r1, %c8 = RandomUniform(%s) {T = i32, dtype = f32} : (tensor<*xi32>) -> (tensor<*xf32>)
    %r2, %c9 = RandomUniform(%s) {T = i32, dtype = f32} : (tensor<*xi32>) -> (tensor<*xf32>)
    %c10 = Custom(%p1) : tensor<*xf32>
    %c11 = Custom(%p1) : tensor<*xf32>
    %m1, %c12 = Maximum(%z1, %z2) {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %m2, %c13 = Maximum(%z2, %z1) {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %v, %c14 = VariableV2 {dtype = f32, shape = #tf_type.shape<>} : () -> (tensor<*xf32>)
    %q1, %c15 = Square(%v) {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %q2, %c16 = Square(%v) {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %c17 = noisy
    %c18 = noisy
    %a1, %c19 = Abs(%p1) {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %a2, %c20 = Abs(%p1) {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %u, %c21 = InplaceAdd(%a2, %s, %p2) {T = f32} : (tensor<*xf32>, tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @noisy() {
    %t, %c = Timestamp name("now") : () -> (tensor<*xf64>)
    return
  }
}

// -----

// Integer operands commute.
// CHECK-LABEL: @commutes
// CHECK: return(%[[SUM:.*]], %[[SUM]])
tfg.func @commutes(%x: tensor<*xi32> {tfg.name = "x"}, %y: tensor<*xi32> {tfg.name = "y"})
    -> (tensor<*xi32> {tfg.name = "a"}, tensor<*xi32> {tfg.name = "b"}) {
  %a, %c0 = AddV2(%x, %y) name("a") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
  %b, %c1 = AddV2(%y, %x) name("b") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
  return(%a, %b) : tensor<*xi32>, tensor<*xi32>
}
