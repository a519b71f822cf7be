// RUN: tfg-opt %s -p tfg-inline-symbolic-gradient 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=REMARK < %t

// CHECK: name("x")
// CHECK-NEXT: %[[D:.*]], %{{.*}} = Neg(%Placeholder) name("derived/gradients/n/Neg")
// CHECK-NEXT: Identity(%[[D]]) name("derived")
// CHECK-NEXT: Neg(%Placeholder) name("custom/n")
// CHECK-NEXT: name("custom")
// CHECK-NEXT: SymbolicGradient({{.*}}) name("no_rule")
// CHECK-NEXT: SymbolicGradient({{.*}}) name("barred")
// CHECK-NEXT: SymbolicGradient({{.*}}) name("circular")
// REMARK-DAG: node 'no_rule' (SymbolicGradient): function 'dilogarithm': node 'n' (Spence): there is no gradient rule for Spence
// REMARK-DAG: node 'barred' (SymbolicGradient): function 'marked' is marked _noinline
// REMARK-DAG: node 'circular' (SymbolicGradient): function 'itself' is recursive
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %derived, %cderived = SymbolicGradient(%x, %x) name("derived") {Tin = [f32, f32], Tout = [f32], f = #tf_type.func<@negate, {}>} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %custom, %ccustom = SymbolicGradient(%x, %x) name("custom") {Tin = [f32, f32], Tout = [f32], f = #tf_type.func<@forward, {}>} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %no_rule, %cno_rule = SymbolicGradient(%x, %x) name("no_rule") {Tin = [f32, f32], Tout = [f32], f = #tf_type.func<@dilogarithm, {}>} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %barred, %cbarred = SymbolicGradient(%x, %x) name("barred") {Tin = [f32, f32], Tout = [f32], f = #tf_type.func<@marked, {}>} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %circular, %ccircular = SymbolicGradient(%x, %x) name("circular") {Tin = [f32, f32], Tout = [f32], f = #tf_type.func<@looped, {}>} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @negate(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %n, %c = Neg(%a) name("n") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%n) : tensor<*xf32>
}
tfg.func @forward(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) attributes {gradient = @backward} {
  return(%a) : tensor<*xf32>
}
tfg.func @backward(%x: tensor<*xf32> {tfg.name = "x"}, %a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %n, %c = Neg(%a) name("n") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%n) : tensor<*xf32>
}
tfg.func @dilogarithm(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %n, %c = Spence(%a) name("n") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%n) : tensor<*xf32>
}
tfg.func @marked(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) attributes {tf._noinline = true} {
  return(%a) : tensor<*xf32>
}
tfg.func @looped(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) attributes {gradient = @itself} {
  return(%a) : tensor<*xf32>
}
tfg.func @itself(%x: tensor<*xf32> {tfg.name = "x"}, %d: tensor<*xf32> {tfg.name = "d"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %again, %cagain = SymbolicGradient(%x, %x) name("again") {Tin = [f32, f32], Tout = [f32], f = #tf_type.func<@looped, {}>} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  return(%again) : tensor<*xf32>
}
