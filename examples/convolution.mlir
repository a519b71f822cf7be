!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
  %image, %c0 = Placeholder name("image") {dtype = f32, shape = #tf_type.shape<-1x8x8x3>} : () -> (!f)
  %filter, %c1 = Const name("filter") {dtype = f32, value = dense<0.5> : tensor<3x3x3x4xf32>} : () -> (!f)
  %conv, %c2 = Conv2D(%image, %filter) name("conv") {T = f32, padding = "SAME", strides = [1, 2, 2, 1]} : (!f, !f) -> (!f)
  %relu, %c3 = Relu(%conv) name("relu") {T = f32} : (!f) -> (!f)
  %axes, %c4 = Const name("axes") {dtype = i32, value = dense<[1, 2]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %mean, %c5 = Mean(%relu, %axes) name("mean") {T = f32} : (!f, tensor<*xi32>) -> (!f)
}
