module attributes {tfg.interface = [{name = "user", role = "user", fetches = ["out:0"]}]} {
  tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<-1x2>} : () -> (tensor<*xf32>)
    %Const, %ctl_0 = Const name("w") {dtype = f32, value = dense<[[5.000000e-01], [-2.000000e+00]]> : tensor<2x1xf32>} : () -> (tensor<*xf32>)
    %MatMul, %ctl_1 = MatMul(%Placeholder, %Const) name("logits") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %Sigmoid, %ctl_2 = Sigmoid(%MatMul) name("gate") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Mul, %ctl_3 = Mul(%MatMul, %Sigmoid) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
