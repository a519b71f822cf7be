// RUN: tfg-opt --tfg-constant-folding="pattern-category=1" --tfg-shape-inference="graph-version=27" %s | filecheck %s
// RUN: tfg-opt --tfg-constant-folding="feeds=scope/c:0 fold-quantization-emulation=false" %s | filecheck %s --check-prefix KEPT
// RUN: tfg-opt --tfg-constant-folding="pattern-category=2" %s | filecheck %s --check-prefix KEPT
// RUN: not tfg-opt %s --tfg-cs 2>&1 | filecheck %s --check-prefix UNKNOWN

// CHECK: Const name("minus"){{.*}} -> (tensor<i32>)
// KEPT-NOT: tfg.interface
// KEPT: = Neg(
// UNKNOWN: there is no pass 'tfg-cs'
tfg.graph #tf_type.version<producer = 1000, min_consumer = 0> {
  %c, %c0 = Const name("scope/c") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
  %m, %c1 = Neg(%c) name("minus") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
}
