module attributes {tfg.consolidated} {
  tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<*xf32>)
    %Placeholder_0, %ctl_1 = Placeholder name("n") {dtype = i32, shape = #tf_type.shape<>} : () -> (tensor<*xi32>)
    %Const, %ctl_2 = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %While:4, %ctl_3 = While(%Const, %Placeholder, %Placeholder_0, %Placeholder) name("loop") {body = #tf_type.func<@loop_body, {}>, cond = #tf_type.func<@loop_cond, {}>, parallel_iterations = 10 : i64} : (tensor<*xi32>, tensor<*xf32>, tensor<*xi32>, tensor<*xf32>) -> (tensor<*xi32>, tensor<*xf32>, tensor<*xi32>, tensor<*xf32>)
    %Identity, %ctl_4 = Identity(%While#1) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @loop_cond(%arg: tensor<*xi32> {tfg.name = "arg"},
          %arg_1: tensor<*xf32> {tfg.name = "arg_1"},
          %n: tensor<*xi32> {tfg.name = "n"},
          %x: tensor<*xf32> {tfg.name = "x"})
      -> (tensor<*xi1> {tfg.name = "result"}) {
    %Less, %ctl = Less(%arg, %n) name("more") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
    return(%Less) : tensor<*xi1>
  }
  tfg.func @loop_body(%arg: tensor<*xi32> {tfg.name = "arg"},
          %arg_1: tensor<*xf32> {tfg.name = "arg_1"},
          %n: tensor<*xi32> {tfg.name = "n"},
          %x: tensor<*xf32> {tfg.name = "x"})
      -> (tensor<*xi32> {tfg.name = "result"},
          tensor<*xf32> {tfg.name = "result_1"},
          tensor<*xi32> {tfg.name = "result_2"},
          tensor<*xf32> {tfg.name = "result_3"}) {
    %Const, %ctl = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %AddV2, %ctl_0 = AddV2(%arg, %Const) name("next") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %MatMul, %ctl_1 = MatMul(%x, %x) name("square") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %AddV2_2, %ctl_3 = AddV2(%arg_1, %MatMul) name("add") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    return(%AddV2, %AddV2_2, %n, %x) : tensor<*xi32>, tensor<*xf32>, tensor<*xi32>, tensor<*xf32>
  }
}
