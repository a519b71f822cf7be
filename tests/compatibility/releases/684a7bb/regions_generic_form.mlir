"builtin.module"() ({
  "tfg.graph"() <{version = #tf_type.version<producer = 2474, min_consumer = 0>}> ({
    %0, %1 = "tfg.Placeholder"() {_mlir_name = "x", dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<*xf32>, !tf_type.control)
    %2, %3 = "tfg.Placeholder"() {_mlir_name = "n", dtype = i32, shape = #tf_type.shape<>} : () -> (tensor<*xi32>, !tf_type.control)
    %4, %5 = "tfg.Const"() {_mlir_name = "zero", dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>, !tf_type.control)
    %loop, %loop_1, %c3 = "tfg.WhileRegion"(%4, %0) <{operandSegmentSizes = array<i32: 2, 0>}> ({
    ^bb0(%i: tensor<*xi32>, %sum: tensor<*xf32>, %i_ctl: !tf_type.control, %sum_ctl: !tf_type.control):
      %6, %7 = "tfg.Less"(%i, %2) {_mlir_name = "more", T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>, !tf_type.control)
      "tfg.condition"(%6, %i, %sum) <{operandSegmentSizes = array<i32: 1, 2, 0>}> : (tensor<*xi1>, tensor<*xi32>, tensor<*xf32>) -> ()
    }, {
    ^bb0(%i_1: tensor<*xi32>, %sum_1: tensor<*xf32>, %i_ctl_1: !tf_type.control, %sum_ctl_1: !tf_type.control):
      %8, %9 = "tfg.Const"() {_mlir_name = "one", dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>, !tf_type.control)
      %10, %11 = "tfg.AddV2"(%i_1, %8) {_mlir_name = "next", T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>, !tf_type.control)
      %12, %13 = "tfg.MatMul"(%0, %0) {_mlir_name = "square", T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, !tf_type.control)
      %14, %15 = "tfg.AddV2"(%sum_1, %12) {_mlir_name = "add", T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, !tf_type.control)
      "tfg.yield"(%10, %14) <{operandSegmentSizes = array<i32: 2, 0>}> : (tensor<*xi32>, tensor<*xf32>) -> ()
    }) {_mlir_name = "loop", parallel_iterations = 10 : i64} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xi32>, tensor<*xf32>, !tf_type.control)
    %16, %17 = "tfg.Identity"(%loop_1) {_mlir_name = "y", T = f32} : (tensor<*xf32>) -> (tensor<*xf32>, !tf_type.control)
  }) : () -> ()
}) : () -> ()
