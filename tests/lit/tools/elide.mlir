// RUN: tfg-opt %s --elide-constants 2 -o %t.mlir
// RUN: tfg-opt %t.mlir -p tfg-cse | filecheck %s
// RUN: tfg-opt %s --elide-constants 2 --print-op-generic | tfg-opt | filecheck %s
// RUN: not tfg-opt %t.mlir -t pb 2>&1 | filecheck %s --check-prefix=EXPORT

// Elided constants are unknown, so they are not merged.
// CHECK: name("small") {dtype = i32, value = dense<[1, 2]>
// CHECK: name("splat") {dtype = i32, value = dense<1>
// CHECK: name("a") {dtype = i32, value = dense_resource<__elided__> : tensor<3xi32>}
// CHECK: name("b") {dtype = i32, value = dense_resource<__elided__> : tensor<3xi32>}
// EXPORT: node 'a' (Const): a constant was elided from the text
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
  %0:2 = Const name("small") {dtype = i32, value = dense<[1, 2]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %1:2 = Const name("splat") {dtype = i32, value = dense<1> : tensor<9xi32>} : () -> (tensor<*xi32>)
  %2:2 = Const name("a") {dtype = i32, value = dense<[1, 2, 3]> : tensor<3xi32>} : () -> (tensor<*xi32>)
  %3:2 = Const name("b") {dtype = i32, value = dense<[4, 5, 6]> : tensor<3xi32>} : () -> (tensor<*xi32>)
  %4 = NoOp [%2#1, %3#1] name("user")
}
