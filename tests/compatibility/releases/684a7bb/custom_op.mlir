module attributes {tfg.op_list = "CicKCkZ1c2VkU3dpc2gSBgoBeCIBVBoGCgF5IgFUIgkKAVQSBHR5cGU="} {
  tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<-1x2>} : () -> (tensor<*xf32>)
    %Const, %ctl_0 = Const name("w") {dtype = f32, value = dense<[[5.000000e-01], [-2.000000e+00]]> : tensor<2x1xf32>} : () -> (tensor<*xf32>)
    %MatMul, %ctl_1 = MatMul(%Placeholder, %Const) name("logits") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %FusedSwish, %ctl_2 = FusedSwish(%MatMul) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %L2Loss, %ctl_3 = L2Loss(%FusedSwish) name("loss") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
