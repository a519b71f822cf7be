// Starts with x, and adds the matrix product x @ x to it n times.
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<*xf32>)
  %n, %c1 = Placeholder name("n") {dtype = i32, shape = #tf_type.shape<>} : () -> (tensor<*xi32>)
  %zero, %c2 = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
  %loop:2, %c3 = WhileRegion(%zero, %x) {
  ^bb0(%i: tensor<*xi32>, %sum: tensor<*xf32>, %i_ctl: !tf_type.control, %sum_ctl: !tf_type.control):
    %more, %c4 = Less(%i, %n) name("more") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
    condition %more : tensor<*xi1> (%i, %sum) : tensor<*xi32>, tensor<*xf32>
  } do {
  ^bb0(%i: tensor<*xi32>, %sum: tensor<*xf32>, %i_ctl: !tf_type.control, %sum_ctl: !tf_type.control):
    %one, %c4 = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %next, %c5 = AddV2(%i, %one) name("next") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %square, %c6 = MatMul(%x, %x) name("square") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %add, %c7 = AddV2(%sum, %square) name("add") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    yield(%next, %add) : tensor<*xi32>, tensor<*xf32>
  } {_mlir_name = "loop", parallel_iterations = 10} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xi32>, tensor<*xf32>)
  %y, %c8 = Identity(%loop#1) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}
