"builtin.module"() ({
  "tfg.graph"() <{version = #tf_type.version<producer = 2474, min_consumer = 0>}> ({
    %0, %1 = "tfg.Placeholder"() {_mlir_name = "x", dtype = f32, shape = #tf_type.shape<-1x2>} : () -> (tensor<*xf32>, !tf_type.control)
    %2, %3 = "tfg.Const"() {_mlir_name = "w", dtype = f32, value = dense<[[5.000000e-01], [-2.000000e+00]]> : tensor<2x1xf32>} : () -> (tensor<*xf32>, !tf_type.control)
    %4, %5 = "tfg.MatMul"(%0, %2) {_mlir_name = "logits", T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, !tf_type.control)
    %6, %7 = "tfg.MatMul"(%0, %2) {_mlir_name = "logits_again", T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, !tf_type.control)
    %8, %9 = "tfg.Sigmoid"(%6) {_mlir_name = "gate", T = f32} : (tensor<*xf32>) -> (tensor<*xf32>, !tf_type.control)
    %10, %11 = "tfg.Mul"(%4, %8) {_mlir_name = "out", T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, !tf_type.control)
    %12, %13 = "tfg.L2Loss"(%10) {_mlir_name = "loss", T = f32} : (tensor<*xf32>) -> (tensor<*xf32>, !tf_type.control)
  }) : () -> ()
}) : () -> ()
