// RUN: tfg-opt %s --split-input-file -p tfg-toposort | filecheck %s

// CHECK-LABEL: producer = 1,
// CHECK-NEXT: name("x")
// CHECK-NEXT: name("free")
// CHECK-NEXT: name("neg")
// CHECK-NEXT: name("waits")
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
  %c0 = NoOp [%c1] name("waits")
  %n, %c1 = Neg(%x) name("neg") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %x, %c2 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %c3 = NoOp name("free")
}

// -----

// A loop is broken at its back edge.
// CHECK-LABEL: producer = 2,
// CHECK-NEXT: name("x")
// CHECK-NEXT: name("merge")
// CHECK-NEXT: name("next")
tfg.graph #tf_type.version<producer = 2, min_consumer = 0> {
  %next, %c0 = NextIteration(%m#0) name("next") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %x, %c1 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %m:2, %c2 = Merge(%x, %next) name("merge") {N = 2, T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi32>)
}

// -----

// The return stays last, also when it waits for nothing and the rest is a cycle.
// CHECK-LABEL: @cycle
// CHECK-COUNT-2: NoOp
// CHECK-NEXT: return
tfg.func @cycle() {
  %a = NoOp [%b] name("a")
  %b = NoOp [%a] name("b")
  return
}

// -----

// A sorted body is not touched.
// CHECK-LABEL: @sorted
// CHECK-NEXT: name("b")
// CHECK-NEXT: name("user")
// CHECK-NEXT: name("a")
tfg.func @sorted() {
  %b = NoOp name("b")
  %u = NoOp [%b] name("user")
  %a = NoOp name("a")
  return
}
