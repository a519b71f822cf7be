// RUN: xdsl-opt %s -p tfg-cse | filecheck %s

// xDSL's own parser reads the generic form of TensorFlow's ops.
// CHECK: %[[C:.*]], %{{.*}} = Const name("a") {dtype = i32, value = dense<[1, 2]> : tensor<2xi32>}
// CHECK-NEXT: Sub(%[[C]], %[[C]])
"tfg.graph"() <{version = #tf_type.version<producer = 1, min_consumer = 0>}> ({
  %0:2 = "tfg.Const"() {_mlir_name = "a", dtype = i32, value = dense<[1, 2]> : tensor<2xi32>} : () -> (tensor<*xi32>, !tf_type.control)
  %1:2 = "tfg.Const"() {_mlir_name = "b", dtype = i32, value = dense<[1, 2]> : tensor<2xi32>} : () -> (tensor<*xi32>, !tf_type.control)
  %2:2 = "tfg.Sub"(%0#0, %1#0) {_mlir_name = "c", T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>, !tf_type.control)
}) : () -> ()
