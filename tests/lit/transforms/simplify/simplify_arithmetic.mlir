// RUN: tfg-opt %s -p tfg-simplify-arithmetic | filecheck %s --check-prefixes=CHECK,EXACT
// RUN: tfg-opt %s -p 'tfg-simplify-arithmetic{fast-math=true}' | filecheck %s --check-prefixes=CHECK,FAST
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

// -0.0 + 0.0 is 0.0, and NaN * 0 is NaN.
// CHECK-LABEL: @zeros
// EXACT: = AddV2
// EXACT: = Mul
// FAST: = ZerosLike(%x)
tfg.func @zeros(%x: !f {tfg.name = "x"}) -> (!f) {
  %zero:2 = Const {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (!f)
  %a:2 = AddV2(%x, %zero#0) {T = f32} : (!f, !f) -> (!f)
  %b:2 = Mul(%a#0, %zero#0) {T = f32} : (!f, !f) -> (!f)
  return(%b#0) : !f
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
