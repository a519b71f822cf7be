module {
  tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %twice, %ctl_0 = twice(%Placeholder) name("y") {tfg.legacy_call = @twice} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @twice(%a: tensor<*xf32> {tfg.name = "a"})
      -> (tensor<*xf32> {tfg.name = "r"}) {
    %negate, %ctl = negate(%a) name("first") {T = f32, tfg.legacy_call = @negate} : (tensor<*xf32>) -> (tensor<*xf32>)
    %negate_0, %ctl_1 = negate(%negate) name("second") {T = f32, tfg.legacy_call = @negate} : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%negate_0) : tensor<*xf32>
  }
  tfg.func generic @negate(%a: !tf_type.tensor {tfg.name = "a", tfg.type_attr = "T"})
      -> (!tf_type.tensor {tfg.name = "r", tfg.type_attr = "T"})
      attributes {tfg.func_attrs = {T = {function_type = "type"}}} {
    %Neg, %ctl = Neg(%a) name("n") {T = #tf_type.placeholder<"T">} : (!tf_type.tensor) -> (!tf_type.tensor)
    %0 = get_result(%Neg) "y" : 0
    return(%0) : !tf_type.tensor
  }
}
