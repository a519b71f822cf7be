// RUN: tfg-opt %s --split-input-file -p tfg-optimize-functions 2>&1 | filecheck %s
// RUN: tfg-opt %s --split-input-file -p 'tfg-optimize-functions{inline=false specialize=false trim=false}' | filecheck %s --check-prefix=OFF

// Inlining brings the constant to the call that stays, which is then specialized. Each remark is made once.
// CHECK: function 'marked' is marked _noinline
// CHECK-NOT: function 'marked' is marked _noinline
// CHECK: = marked_specialized_for_call_inner name("call/inner")
// CHECK-NEXT: Identity
// CHECK-NEXT: }
// CHECK-NEXT: tfg.func @marked_specialized_for_call_inner()
// CHECK-NOT: tfg.func
// OFF: = outer(%Const)
// OFF: tfg.func @unused
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
  %k, %c0 = Const name("k") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %y, %c1 = outer(%k) name("call") : (tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @outer(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %r, %c = marked(%a) name("inner") : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%r) : tensor<*xf32>
}
tfg.func @marked(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) attributes {tf._noinline = true} {
  %n, %c = Neg(%a) name("n") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%n) : tensor<*xf32>
}
tfg.func @unused(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  return(%a) : tensor<*xf32>
}

// -----

// A recursive function stays a call.
// CHECK-LABEL: producer = 2,
// CHECK: = endless(%Placeholder) name("call")
// CHECK: tfg.func @endless(
tfg.graph #tf_type.version<producer = 2, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %call, %call_ctl = endless(%x) name("call") : (tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @endless(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %call, %call_ctl = endless(%a) name("call") : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%call) : tensor<*xf32>
}
