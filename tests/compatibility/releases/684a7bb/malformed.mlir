module attributes {tfg.malformed = ["out"]} {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %Neg, %ctl_0 = Neg(%Placeholder, %Placeholder) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
