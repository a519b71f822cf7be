tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %y, %c1 = twice(%x) name("y") : (tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @twice(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %once, %c0 = negate(%a) name("first") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %again, %c1 = negate(%once) name("second") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%again) : tensor<*xf32>
}
tfg.func generic @negate(%a: !tf_type.tensor {tfg.name = "a", tfg.type_attr = "T"})
    -> (!tf_type.tensor {tfg.name = "r", tfg.type_attr = "T"})
    attributes {tfg.func_attrs = {T = {function_type = "type"}}} {
  %n, %c = Neg(%a) name("n") {T = #tf_type.placeholder<"T">} : (!tf_type.tensor) -> (!tf_type.tensor)
  %0 = get_result(%n) "y" : 0
  return(%0) : !tf_type.tensor
}
