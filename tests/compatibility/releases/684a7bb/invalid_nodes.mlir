module {
  tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %Placeholder_0, %ctl_1 = Placeholder name("n") {dtype = i32} : () -> (tensor<*xi32>)
    %AddV2, %ctl_2 = AddV2(%Placeholder, %Placeholder_0) name("mixed_types") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %Sqrt, %ctl_3 = Sqrt(%Placeholder_0) name("integer_root") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    %Conv2D, %ctl_4 = Conv2D(%Placeholder, %Placeholder) name("no_strides") {T = f32, padding = "SAME"} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %MatMul, %ctl_5 = MatMul(%Placeholder, %Placeholder) name("misspelt") {T = f32, transpos_a = true} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
