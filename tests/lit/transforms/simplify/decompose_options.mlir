// RUN: tfg-opt %s -p 'tfg-decompose{ops=Softsign}' | filecheck %s
// RUN: tfg-opt %s -p 'tfg-decompose{keep=L2Loss,SquaredDifference,Relu}' | filecheck %s
// RUN: not tfg-opt %s -p 'tfg-decompose{ops=SoftSign}' 2>&1 | filecheck %s --check-prefix=OPS
// RUN: not tfg-opt %s -p 'tfg-decompose{keep=L2loss}' 2>&1 | filecheck %s --check-prefix=KEEP

!f = tensor<*xf32>

// CHECK: RealDiv({{.*}}) name("s")
// CHECK-NEXT: L2Loss({{.*}}) name("loss")
// OPS: 'SoftSign' has no decomposition; did you mean 'Softsign'?
// KEEP: there is no op 'L2loss'; did you mean 'L2Loss'
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (!f)
  %s, %c1 = Softsign(%x) name("s") {T = f32} : (!f) -> (!f)
  %l, %c2 = L2Loss(%s) name("loss") {T = f32} : (!f) -> (!f)
}
