module {
  tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<*xf32>)
    %Placeholder_0, %ctl_1 = Placeholder name("n") {dtype = i32, shape = #tf_type.shape<>} : () -> (tensor<*xi32>)
    %Const, %ctl_2 = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %WhileRegion:2, %ctl_3 = WhileRegion(%Const, %Placeholder) {
    ^bb0(%arg0: tensor<*xi32>, %arg1: tensor<*xf32>, %arg2: !tf_type.control, %arg3: !tf_type.control):
      %Less, %ctl_5 = Less(%arg0, %Placeholder_0) name("more") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
      condition %Less : tensor<*xi1> (%arg0, %arg1) : tensor<*xi32>, tensor<*xf32>
    } do {
    ^bb0(%arg0_6: tensor<*xi32>, %arg1_7: tensor<*xf32>, %arg2_8: !tf_type.control, %arg3_9: !tf_type.control):
      %Const_10, %ctl_11 = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
      %AddV2, %ctl_12 = AddV2(%arg0_6, %Const_10) name("next") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
      %MatMul, %ctl_13 = MatMul(%Placeholder, %Placeholder) name("square") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
      %AddV2_14, %ctl_15 = AddV2(%arg1_7, %MatMul) name("add") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
      yield(%AddV2, %AddV2_14) : tensor<*xi32>, tensor<*xf32>
    } {_mlir_name = "loop", parallel_iterations = 10 : i64} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xi32>, tensor<*xf32>)
    %Identity, %ctl_4 = Identity(%WhileRegion#1) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
