// RUN: tfg-opt %s --split-input-file --verify-diagnostics -p 'tfg-to-checked-form{optimize=false}' | filecheck %s

!f = tensor<*xf32>

// All that stands in the way is listed at once.
// CHECK-LABEL: the graph cannot be converted to the checked form:
// CHECK-NEXT: input 'x' has an unknown rank; state its sizes with --feeds x=SIZES
// CHECK-NEXT: MatMul (1 node, 'product'): it fails on inputs of these shapes:
// CHECK-NEXT: Mystery (2 nodes, such as 'm1'): the op is not known
// CHECK-NEXT: again (1 node, 'call'): function 'again' calls itself
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (!f)
  %y, %c1 = Placeholder name("y") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (!f)
  %m1, %c2 = Mystery(%x) name("m1") : (!f) -> (!f)
  %m2, %c3 = Mystery(%m1) name("m2") : (!f) -> (!f)
  %p, %c4 = MatMul(%y, %y) name("product") {T = f32} : (!f, !f) -> (!f)
  %r, %c5 = again(%y) name("call") : (!f) -> (!f)
}
tfg.func @again(%v: !f {tfg.name = "v"}) -> (!f {tfg.name = "w"}) {
  %r, %c0 = again(%v) name("call") : (!f) -> (!f)
  return(%r) : !f
}

// -----

!f = tensor<*xf32>

// CHECK-LABEL: the graph cannot be converted to the checked form:
// CHECK-NEXT: AddV2 (1 node, 'a'): it lies on a cycle, or after one
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (!f)
  %a, %c1 = AddV2(%x, %b) name("a") {T = f32} : (!f, !f) -> (!f)
  %b, %c2 = Sin(%a) name("b") {T = f32} : (!f) -> (!f)
  %y, %c3 = Neg(%b) name("y") {T = f32} : (!f) -> (!f)
}
