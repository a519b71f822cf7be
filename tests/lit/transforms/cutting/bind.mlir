// RUN: tfg-opt %s --feeds x,net/training --fetches out -p 'tfg-bind{values="net/training=false"},tfg-optimize' | filecheck %s
// RUN: tfg-opt %s -p 'tfg-bind{x=2}' | filecheck %s --check-prefix=FILLED
// RUN: tfg-opt %s -p tfg-optimize 2>&1 | filecheck %s --check-prefix=UNBOUND
// RUN: not tfg-opt %s -p 'tfg-bind{values="net/training=2"}' 2>&1 | filecheck %s --check-prefix=TYPE
// RUN: not tfg-opt %s -p 'tfg-bind{x=1,2,3}' 2>&1 | filecheck %s --check-prefix=SHAPE
// RUN: not tfg-opt %s -p 'tfg-bind{out=1}' 2>&1 | filecheck %s --check-prefix=NODE
!f = tensor<*xf32>

// CHECK: feeds = ["x:0"]
// CHECK: Placeholder name("x")
// CHECK-NEXT: Exp({{.*}}) name("out")
// CHECK-NEXT: }
// CHECK-NEXT: }
// FILLED: Const name("x") {dtype = f32, value = dense<2.000000e+00> : tensor<2xf32>}
// FILLED-NEXT: Placeholder name("net/training")
// UNBOUND: remark: some branches were not removed, since they depend on 'net/training'; see tfg-bind
// TYPE: node 'net/training' (Placeholder): '2' is not a valid bool
// SHAPE: it has the shape [2], but the value has [3]
// NODE: only a placeholder can be bound
tfg.graph #tf_type.version<producer = 30, min_consumer = 0> {
  %x:2 = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (!f)
  %t:2 = Placeholder name("net/training") {dtype = i1} : () -> (tensor<*xi1>)
  %o:2 = If(%t#0, %x#0) name("out") {Tcond = i1, Tin = [f32], Tout = [f32], then_branch = #tf_type.func<@train, {}>, else_branch = #tf_type.func<@infer, {}>} : (tensor<*xi1>, !f) -> (!f)
}
tfg.func @train(%x: !f {tfg.name = "x"}) -> (!f {tfg.name = "y"}) {
  return(%x) : !f
}
tfg.func @infer(%x: !f {tfg.name = "x"}) -> (!f {tfg.name = "y"}) {
  %e:2 = Exp(%x) name("exp") {T = f32} : (!f) -> (!f)
  return(%e#0) : !f
}
