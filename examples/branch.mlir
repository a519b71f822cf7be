tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*xf32>)
  %half, %half_ctl = Const name("half") {dtype = f32, value = dense<0.5> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = IfRegion %p then {
    %one, %one_ctl = AddV2(%half, %half) name("one") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %same, %same_ctl = Mul(%x, %one) name("same") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    yield(%same) : tensor<*xf32>
  } else {
    %less, %less_ctl = Mul(%x, %half) name("less") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    yield(%less) : tensor<*xf32>
  } {_mlir_name = "out"} : (tensor<*xi1>) -> (tensor<*xf32>)
}
